/** Validates, parses and formats the values of settings, by the same rules as Kafka's `ConfigDef`. */
import { type Definition, SettingType, type Value } from './definition.ts';

const WHOLE_NUMBER = /^[+-]?\d+$/;
const JAVA_DOUBLE = /^[+-]?(NaN|Infinity|(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?[fFdD]?)$/;

/** Trims as Java's `String.trim` does: it removes spaces and control characters, but no other Unicode white space. */
function trim(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && text.charCodeAt(start) <= 0x20) start++;
  while (end > start && text.charCodeAt(end - 1) <= 0x20) end--;
  return text.slice(start, end);
}

export function splitList(text: string): string[] {
  return trim(text) === '' ? [] : text.split(',').map(trim);
}

function inBounds({ min = -Infinity, max = Infinity, alsoValid }: Definition, value: number): boolean {
  // The comparison is negated so that NaN passes, as it does in Kafka.
  return value === alsoValid || !(value < min || value > max);
}

function wholeNumberExpectation(definition: Definition, text: string, bits: number): string | undefined {
  // Check the size first, because BigInt parses in quadratic time. No long has more than 19 significant digits.
  const isWhole = WHOLE_NUMBER.test(text) && Math.abs(Number(text)) < 1e19;
  if (isWhole && BigInt.asIntN(bits, BigInt(text)) === BigInt(text) && inBounds(definition, Number(text))) {
    return undefined;
  }
  const { min, max = 2n ** BigInt(bits - 1) - 1n, alsoValid } = definition;
  const range = min === undefined ? `up to ${max}` : `from ${min} to ${max}`;
  return `a whole number ${range}${alsoValid === undefined ? '' : `, or ${alsoValid}`}`;
}

function listExpectation({ choices, nonEmpty, form }: Definition, text: string): string | undefined {
  const items = splitList(text);
  if (form) return form.pattern.test(items.join(',')) ? undefined : form.words;
  const isLegal = (item: string): boolean => (choices ? choices.includes(item) : item !== '');
  if (items.every(isLegal) && !(nonEmpty && items.length === 0)) return undefined;
  return choices
    ? `a comma-separated list of ${choices.join(', ')}`
    : 'a comma-separated list with no empty item';
}

/**
 * Validates a value. Returns undefined if it is valid. Otherwise returns a description of the valid values, such as
 * "true or false", which the caller puts after the word "use" in an error.
 */
export function unmetExpectation(definition: Definition, rawText: string): string | undefined {
  const text = trim(rawText);
  switch (definition.type) {
    case SettingType.BOOLEAN:
      return /^(true|false)$/i.test(text) ? undefined : 'true or false';
    case SettingType.SHORT:
      return wholeNumberExpectation(definition, text, 16);
    case SettingType.INT:
      return wholeNumberExpectation(definition, text, 32);
    case SettingType.LONG:
      return wholeNumberExpectation(definition, text, 64);
    case SettingType.DOUBLE:
      if (JAVA_DOUBLE.test(text) && inBounds(definition, Number.parseFloat(text))) return undefined;
      return definition.min === undefined
        ? 'a number'
        : `a number from ${definition.min} to ${definition.max}`;
    case SettingType.LIST:
      return listExpectation(definition, text);
    default: {
      const { choices, ignoreCase, nonEmpty } = definition;
      if (!choices) return nonEmpty && text === '' ? 'a value that is not empty' : undefined;
      return choices.some((choice) =>
        ignoreCase ? choice.toUpperCase() === text.toUpperCase() : choice === text,
      )
        ? undefined
        : `one of ${choices.join(', ')}`;
    }
  }
}

/** Parses a value that `unmetExpectation` has already accepted. */
export function parseValue({ type }: Definition, text: string): Value {
  switch (type) {
    case SettingType.BOOLEAN:
      return trim(text).toLowerCase() === 'true';
    case SettingType.SHORT:
    case SettingType.INT:
    case SettingType.LONG:
    case SettingType.DOUBLE:
      return Number.parseFloat(trim(text));
    case SettingType.LIST:
      return [...new Set(splitList(text))];
    default:
      return trim(text);
  }
}

/**
 * Formats a double as Java does: always with a fraction, and with an exponent outside the range 0.001 to 10 million.
 */
function renderDouble(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  const size = Math.abs(value);
  const isPlain = size === 0 || (size >= 1e-3 && size < 1e7);
  const [digits = '', exponent] = (isPlain ? String(value) : value.toExponential()).split('e');
  return `${digits}${digits.includes('.') ? '' : '.0'}${isPlain ? '' : `E${Number(exponent)}`}`;
}

/** Formats a valid value as DescribeConfigs shows it. For example, " +05" becomes "5". */
export function renderValue(definition: Definition, text: string): string {
  if (definition.type === SettingType.LONG) return BigInt(trim(text)).toString();
  const value = parseValue(definition, text);
  return definition.type === SettingType.DOUBLE ? renderDouble(Number(value)) : String(value);
}
