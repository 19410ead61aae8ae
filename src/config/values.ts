import { type Definition, SettingType, type Value } from './definition.ts';

const WHOLE_NUMBER = /^[+-]?\d+$/;
const JAVA_DOUBLE = /^[+-]?(NaN|Infinity|(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?[fFdD]?)$/;

/** Like Java's, which takes control characters too and leaves Unicode's other blanks. */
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

function inBounds({ min = -Infinity, max = Infinity, also }: Definition, value: number): boolean {
  // Written so that NaN passes, as it does in Kafka.
  return value === also || !(value < min || value > max);
}

function wholeNumberExpectation(definition: Definition, text: string, bits: number): string | undefined {
  // Past leading zeros no long has over 19 digits, and BigInt takes quadratic time.
  const isWhole = WHOLE_NUMBER.test(text) && Math.abs(Number(text)) < 1e19;
  if (isWhole && BigInt.asIntN(bits, BigInt(text)) === BigInt(text) && inBounds(definition, Number(text))) {
    return undefined;
  }
  const { min, max = 2n ** BigInt(bits - 1) - 1n, also } = definition;
  const range = min === undefined ? `up to ${max}` : `from ${min} to ${max}`;
  return `a whole number ${range}${also === undefined ? '' : `, or ${also}`}`;
}

function listExpectation({ choices, filled, form }: Definition, text: string): string | undefined {
  const items = splitList(text);
  if (form) return form.pattern.test(items.join(',')) ? undefined : form.words;
  const isLegal = (item: string): boolean => (choices ? choices.includes(item) : item !== '');
  if (items.every(isLegal) && !(filled && items.length === 0)) return undefined;
  return choices
    ? `a comma-separated list of ${choices.join(', ')}`
    : 'a comma-separated list with no empty item';
}

/** What the setting takes, in words that follow "use", or undefined if the text is legal. */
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
      const { choices, anyCase, filled } = definition;
      if (!choices) return filled && text === '' ? 'a value that is not empty' : undefined;
      return choices.some((choice) =>
        anyCase ? choice.toUpperCase() === text.toUpperCase() : choice === text,
      )
        ? undefined
        : `one of ${choices.join(', ')}`;
    }
  }
}

/** The text must be legal. */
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

/** As Java prints it: always with a fraction, and with an exponent outside 0.001 to 10 million. */
function renderDouble(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  const size = Math.abs(value);
  const isPlain = size === 0 || (size >= 1e-3 && size < 1e7);
  const [digits = '', exponent] = (isPlain ? String(value) : value.toExponential()).split('e');
  return `${digits}${digits.includes('.') ? '' : '.0'}${isPlain ? '' : `E${Number(exponent)}`}`;
}

/** The spelling that DescribeConfigs gives a legal text: " +05" is "5". */
export function renderValue(definition: Definition, text: string): string {
  if (definition.type === SettingType.LONG) return BigInt(trim(text)).toString();
  const value = parseValue(definition, text);
  return definition.type === SettingType.DOUBLE ? renderDouble(Number(value)) : String(value);
}
