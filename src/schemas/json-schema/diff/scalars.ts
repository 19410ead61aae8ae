/** The rules for bounds, strings, numbers and enums. A reader may loosen any of them, and tighten none. */
import { compareDecimals, isMultipleOf, toDecimal } from '../../json/decimal.ts';
import type { Json } from '../../json/parse.ts';
import { printJson } from '../../json/print.ts';
import { JsonNumber } from '../../value.ts';
import { quote } from '../document.ts';
import type { Comparison } from './findings.ts';
import type { Shape } from './shape.ts';

function numberAt({ json }: Shape, keyword: string): string | undefined {
  const value = json.get(keyword);
  return value instanceof JsonNumber ? value.text : undefined;
}

const ruleOf = (keyword: string): string => keyword.replace(/[A-Z]/g, '_$&').toUpperCase();

function reportAdded(comparison: Comparison, keyword: string, value: string): void {
  comparison.report(
    `${ruleOf(keyword)}_ADDED`,
    `/${keyword}`,
    ({ reader, writer }) => `${reader} sets ${keyword} to ${value}, and ${writer} does not set it`,
  );
}

function reportChanged(comparison: Comparison, keyword: string, how: string, was: string, is: string): void {
  comparison.report(
    `${ruleOf(keyword)}_${how}`,
    `/${keyword}`,
    ({ reader, writer }) => `${keyword} is ${is} in ${reader}, and ${was} in ${writer}`,
  );
}

export function compareBounds(comparison: Comparison, ...keywords: string[]): void {
  for (const keyword of keywords) {
    const [was, is] = [numberAt(comparison.writer, keyword), numberAt(comparison.reader, keyword)];
    if (is === undefined) continue;
    if (was === undefined) reportAdded(comparison, keyword, is);
    else if (/max/i.test(keyword) ? Number(is) < Number(was) : Number(is) > Number(was)) {
      reportChanged(comparison, keyword, /max/i.test(keyword) ? 'DECREASED' : 'INCREASED', was, is);
    }
  }
}

export function compareStrings(comparison: Comparison): void {
  compareBounds(comparison, 'maxLength', 'minLength');
  const [was, is] = [comparison.writer.json.get('pattern'), comparison.reader.json.get('pattern')];
  if (typeof is !== 'string' || is === was) return;
  if (typeof was === 'string') reportChanged(comparison, 'pattern', 'CHANGED', quote(was), quote(is));
  else reportAdded(comparison, 'pattern', quote(is));
}

export function compareNumbers(comparison: Comparison): void {
  compareBounds(comparison, 'maximum', 'minimum', 'exclusiveMaximum', 'exclusiveMinimum');
  const [was, is] = [numberAt(comparison.writer, 'multipleOf'), numberAt(comparison.reader, 'multipleOf')];
  if (is !== undefined && was === undefined) reportAdded(comparison, 'multipleOf', is);
  else if (is !== undefined && was !== undefined && !isMultipleOf(toDecimal(was), toDecimal(is))) {
    reportChanged(
      comparison,
      'multipleOf',
      isMultipleOf(toDecimal(is), toDecimal(was)) ? 'EXPANDED' : 'CHANGED',
      was,
      is,
    );
  }
  if (comparison.reader.isInteger && !comparison.writer.isInteger) {
    comparison.report(
      'TYPE_NARROWED',
      '',
      ({ reader, writer }) => `${reader} allows only integers, and ${writer} any number`,
    );
  }
}

function valuesOf({ kind, json }: Shape): Set<string> {
  const values = kind === 'const' ? [json.get(kind)!] : (json.get(kind) as Json[]);
  return new Set(values.map(printJson));
}

export function compareValues(comparison: Comparison): void {
  const [was, is] = [valuesOf(comparison.writer), valuesOf(comparison.reader)];
  const lost = [...was].find((value) => !is.has(value));
  if (lost === undefined) return;
  const rule = [...is].every((value) => was.has(value)) ? 'ENUM_ARRAY_NARROWED' : 'ENUM_ARRAY_CHANGED';
  comparison.report(
    rule,
    `/${comparison.reader.kind}`,
    ({ reader, writer }) => `${reader} does not allow the value ${lost.slice(0, 200)}, which ${writer} does`,
  );
}
