/** The rules for bounds, strings, numbers and enums. A reader may loosen any of them, and tighten none. */
import { isMultipleOf, toDecimal } from '../../json/decimal.ts';
import type { Json } from '../../json/parse.ts';
import { JsonNumber } from '../../value.ts';
import { excerpt } from '../wording.ts';
import type { Comparison } from './comparison.ts';
import type { Shape } from './shape.ts';

function numberAt({ json, document, isWhole }: Shape, keyword: string): JsonNumber | undefined {
  const value = json.get(keyword);
  if (keyword.endsWith('Contains')) {
    // In the older drafts these two are annotations, which Confluent's registry compares all the same.
    if (document.draft < 2019 ? !isWhole : !json.has('contains')) return undefined;
    if (document.draft >= 2019 && keyword === 'minContains' && value === undefined)
      return new JsonNumber('1');
  }
  return value instanceof JsonNumber ? value : undefined;
}

const ruleOf = (keyword: string): string => keyword.replace(/[A-Z]/g, '_$&').toUpperCase();

function reportAdded(comparison: Comparison, keyword: string, value: Json): void {
  comparison.report(
    `${ruleOf(keyword)}_ADDED`,
    `/${keyword}`,
    ({ reader, writer }) => `${reader} sets ${keyword} to ${excerpt(value)}, and ${writer} does not set it`,
  );
}

function reportChanged(comparison: Comparison, keyword: string, how: string, was: Json, is: Json): void {
  comparison.report(
    `${ruleOf(keyword)}_${how}`,
    `/${keyword}`,
    ({ reader, writer }) => `${keyword} is ${excerpt(is)} in ${reader}, and ${excerpt(was)} in ${writer}`,
  );
}

/** Bounds are compared as doubles, as in Confluent's registry. */
export function compareBounds(comparison: Comparison, ...keywords: string[]): void {
  for (const keyword of keywords) {
    const [was, is] = [numberAt(comparison.writer, keyword), numberAt(comparison.reader, keyword)];
    if (is === undefined) continue;
    const isUpper = /max/i.test(keyword);
    if (was === undefined) reportAdded(comparison, keyword, is);
    else if (isUpper ? Number(is.text) < Number(was.text) : Number(is.text) > Number(was.text)) {
      reportChanged(comparison, keyword, isUpper ? 'DECREASED' : 'INCREASED', was, is);
    }
  }
}

export function compareStrings(comparison: Comparison): void {
  compareBounds(comparison, 'maxLength', 'minLength');
  const [was, is] = [comparison.writer.json.get('pattern'), comparison.reader.json.get('pattern')];
  if (is === undefined) return;
  if (was === undefined) reportAdded(comparison, 'pattern', is);
  else if (comparison.identity(was) !== comparison.identity(is))
    reportChanged(comparison, 'pattern', 'CHANGED', was, is);
}

/** Returns the low 32 bits of a number's whole part, as Java's `intValue` does. */
function intValue({ text }: JsonNumber): number {
  const { sign, digits, exponent } = toDecimal(text);
  const whole =
    exponent < 0n ? digits.slice(0, Number(exponent)) : digits + '0'.repeat(Math.min(32, Number(exponent)));
  return Number(BigInt.asIntN(32, BigInt(sign) * BigInt(whole.slice(-32))));
}

/**
 * Returns how `multipleOf` was tightened, if it was. Confluent's registry divides the whole parts of the two numbers, and
 * fails where that divides by zero. There the exact numbers decide.
 */
function multipleChange(was: JsonNumber, is: JsonNumber): 'EXPANDED' | 'CHANGED' | undefined {
  const [wholeWas, wholeIs] = [intValue(was), intValue(is)];
  if (wholeWas !== 0)
    return wholeIs % wholeWas === 0 ? 'EXPANDED' : wholeWas % wholeIs === 0 ? undefined : 'CHANGED';
  const [exactWas, exactIs] = [toDecimal(was.text), toDecimal(is.text)];
  if (isMultipleOf(exactWas, exactIs)) return undefined;
  return isMultipleOf(exactIs, exactWas) ? 'EXPANDED' : 'CHANGED';
}

export function compareNumbers(comparison: Comparison): void {
  compareBounds(comparison, 'maximum', 'minimum', 'exclusiveMaximum', 'exclusiveMinimum');
  const [was, is] = [numberAt(comparison.writer, 'multipleOf'), numberAt(comparison.reader, 'multipleOf')];
  if (is && !was) reportAdded(comparison, 'multipleOf', is);
  else if (is && was && comparison.identity(was) !== comparison.identity(is)) {
    comparison.spend(was.text.length + is.text.length);
    const how = multipleChange(was, is);
    if (how) reportChanged(comparison, 'multipleOf', how, was, is);
  }
  if (comparison.reader.isInteger && !comparison.writer.isInteger) {
    comparison.report(
      'TYPE_NARROWED',
      '',
      ({ reader, writer }) => `${reader} allows only integers, and ${writer} any number`,
    );
  }
}

function valuesOf(comparison: Comparison, { kind, json }: Shape): Map<number, Json> {
  const values = kind === 'const' ? [json.get(kind)!] : (json.get(kind) as Json[]);
  comparison.spend(values.length / 5);
  return new Map(values.map((value) => [comparison.identity(value), value]));
}

export function compareValues(comparison: Comparison): void {
  const [was, is] = [valuesOf(comparison, comparison.writer), valuesOf(comparison, comparison.reader)];
  const lost = [...was].find(([identity]) => !is.has(identity));
  if (!lost) return;
  const rule = [...is.keys()].every((identity) => was.has(identity))
    ? 'ENUM_ARRAY_NARROWED'
    : 'ENUM_ARRAY_CHANGED';
  comparison.report(
    rule,
    `/${comparison.reader.kind}`,
    ({ reader, writer }) => `${reader} does not allow the value ${excerpt(lost[1])}, which ${writer} does`,
  );
}
