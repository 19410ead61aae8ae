/** The options of normalized text: sorted by name, with full names for extensions and one spelling for each number. */
import { formatDecimal, parseDecimal } from '../../decimals.ts';
import { shortestFloat } from '../../floats.ts';
import { ValueError } from '../../format.ts';
import { SCHEMA_LIMITS } from '../../limits.ts';
import {
  append,
  byName,
  compareText,
  integerLiteral,
  itemsOf,
  type Option,
  type OptionValue,
  schemaError,
  valueWithPath,
} from '../file.ts';
import type { LinkedFile, MessageType } from '../symbols.ts';

const FRACTION_DIGITS = 3;
const DOUBLE_DIGITS = 15;

/** The digits that Confluent rounds. It reads a number as a float or a double if one can spell it, with that type's error. */
function javaDigits(text: string): string {
  const double = Number(text);
  const float = Math.fround(double);
  // Between these bounds Java 17 spells a float with more digits than it needs, so it does not take the number for one.
  const isFloat = shortestFloat(float) === double && (Math.abs(float) < 1e7 || Math.abs(float) > 2 ** 63);
  const value = isFloat ? float : double;
  if (!isFloat && text.replace(/e.*|\D/gi, '').length > DOUBLE_DIGITS) return text;
  // Only a tie is decided by the binary value.
  // oxlint-disable-next-line number-arg-out-of-range -- Node allows 100 digits.
  return /\.\d{3}5$/.test(String(value)) ? value.toFixed(100) : String(value);
}

/** Integers become decimal, and other numbers are rounded to three places, half to even. Any other word stays. */
export function normalNumber(word: string): string {
  if (word.length > SCHEMA_LIMITS.decimalDigits) return word;
  const integer = integerLiteral(word);
  if (integer !== undefined) return String(integer);
  const digits = word.replace(/[dfl]$/i, '');
  if (/^-?\d+$/.test(word) || !Number.isFinite(Number(digits))) return word;
  try {
    const { unscaled, scale } = parseDecimal(javaDigits(digits));
    const magnitude = unscaled < 0n ? -unscaled : unscaled;
    const unit = 10n ** BigInt(Math.max(0, scale - FRACTION_DIGITS));
    const [whole, twiceRest] = [magnitude / unit, (magnitude % unit) * 2n];
    const roundsUp = twiceRest > unit || (twiceRest === unit && whole % 2n === 1n);
    const rounded = formatDecimal({
      unscaled: whole + BigInt(roundsUp),
      scale: Math.min(scale, FRACTION_DIGITS),
    });
    return (word.startsWith('-') ? '-' : '') + (scale > 0 ? rounded.replace(/\.?0{1,3}$/, '') : rounded);
  } catch (error) {
    if (error instanceof ValueError) return word;
    throw error;
  }
}

function normalValue(value: OptionValue, isWhole = false): OptionValue {
  if (value.kind === 'list') {
    const items = value.items.map((item) => normalValue(item));
    return items.length === 1 && !isWhole ? items[0]! : { kind: 'list', items };
  }
  if (value.kind === 'map') {
    const entries = [...value.entries]
      .filter(([, member]) => member.kind !== 'list' || member.items.length > 0)
      .sort(([a], [b]) => compareText(a, b));
    return { kind: 'map', entries: new Map(entries.map(([name, member]) => [name, normalValue(member)])) };
  }
  return value.kind === 'word' && /^[-\d]/.test(value.text)
    ? { kind: 'word', text: normalNumber(value.text) }
    : value;
}

/** A text that is the same for equal values, whatever the order of their fields. */
function identity(value: OptionValue): string {
  if (value.kind === 'list') return `[${value.items.map(identity).join()}]`;
  if (value.kind !== 'map') return value.kind === 'string' ? JSON.stringify(value.text) : value.text;
  const members = Array.from(value.entries, ([name, member]) => `${name}:${identity(member)}`);
  return `{${members.sort().join()}}`;
}

/** Messages are merged, and a field that several of them set becomes a list without repeats. Of other values, the last counts. */
function merged(values: readonly OptionValue[]): OptionValue {
  const maps = values
    .slice(values.findLastIndex(({ kind }) => kind !== 'map') + 1)
    .filter((map) => map.kind === 'map');
  if (maps.length === 0) return values.at(-1)!;
  const members = new Map<string, OptionValue[]>();
  for (const { entries } of maps) for (const [name, member] of entries) append(members, name, member);
  const distinct = (given: OptionValue[]): OptionValue => {
    if (given.length === 1) return given[0]!;
    return {
      kind: 'list',
      items: [...new Map(given.flatMap(itemsOf).map((item) => [identity(item), item])).values()],
    };
  };
  return { kind: 'map', entries: new Map(Array.from(members, ([name, given]) => [name, distinct(given)])) };
}

export function normalOptions(
  options: readonly Option[],
  file: LinkedFile,
  scope: MessageType | undefined,
): Option[] {
  const result: Option[] = [];
  const singular = new Map<string, OptionValue[]>();
  for (const option of options) {
    const extension = option.isCustom ? file.findExtension(option.name, scope) : undefined;
    if (extension && option.path.includes(''))
      throw schemaError(option, `the option (${extension.fullName}) has a dot too many`);
    if (!extension) result.push(option);
    else if (extension.field.label === 'repeated') {
      result.push({ name: extension.fullName, isCustom: true, path: [], value: valueWithPath(option) });
    } else append(singular, extension.fullName, valueWithPath(option));
  }
  for (const [name, values] of singular)
    result.push({ name, isCustom: true, path: [], value: merged(values) });
  return result.map((option) => ({ ...option, value: normalValue(option.value, true) })).sort(byName);
}
