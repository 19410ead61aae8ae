/** Converts between JSON text and the values that codecs take and give, without rounding a number. */
import { JsonNumber, type Value } from '../value.ts';
import { compareDecimals, toDecimal } from './decimal.ts';
import { type Json, type JsonOptions, parseJson } from './parse.ts';

/** A longer integer stays a JsonNumber, because converting a bigint to and from text takes more than linear time. */
const MAX_BIGINT_DIGITS = 1000;

function numberValue(number: JsonNumber): Value {
  const { text } = number;
  const double = Number(text);
  if (!/[.eE]/.test(text)) {
    if (Number.isSafeInteger(double)) return double;
    return text.length <= MAX_BIGINT_DIGITS ? BigInt(text) : number;
  }
  if (!Number.isFinite(double)) return number;
  const printed = String(double);
  return printed === text || compareDecimals(toDecimal(printed), toDecimal(text)) === 0 ? double : number;
}

export function toValue(json: Json): Value {
  if (json instanceof JsonNumber) return numberValue(json);
  if (Array.isArray(json)) return json.map(toValue);
  // `fromEntries` defines its members, so `__proto__` is a name like any other.
  if (json instanceof Map)
    return Object.fromEntries(Array.from(json, ([name, member]) => [name, toValue(member)]));
  return json;
}

/**
 * An integer becomes a number if it is safe, and otherwise a bigint. A number with a fraction or an exponent becomes a
 * number if that prints with the same value, and otherwise a JsonNumber. Throws JsonSyntaxError.
 */
export function parseValue(text: string, options?: JsonOptions): Value {
  return toValue(parseJson(text, options));
}

/** Prints compact JSON with exact digits. Bytes become a base64 string, and NaN and the infinities become strings. */
export function printValue(value: Value): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'number' && !Number.isFinite(value)) return `"${value}"`;
  if (typeof value !== 'object' || value === null) return Object.is(value, -0) ? '-0' : String(value);
  if (value instanceof JsonNumber) return value.text;
  if (Buffer.isBuffer(value)) return `"${value.toString('base64')}"`;
  if (Array.isArray(value)) return `[${value.map(printValue).join(',')}]`;
  const members = Object.entries(value).map(
    ([name, member]) => `${JSON.stringify(name)}:${printValue(member)}`,
  );
  return `{${members.join(',')}}`;
}
