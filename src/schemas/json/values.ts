/** Converts between JSON text and the values that codecs take and give, without rounding a number. */
import { JsonNumber, type Members, setMember, type Value } from '../value.ts';
import { Walk } from '../walk.ts';
import { compareDecimals, isShortNumber, toDecimal } from './decimal.ts';
import { type Json, parseJson } from './parse.ts';

/** A longer number stays a JsonNumber, because converting a bigint to and from text takes more than linear time. */
const MAX_DIGITS = 1000;

export function numberValue(number: JsonNumber): Value {
  const { text } = number;
  const double = Number(text);
  if (isShortNumber(text)) return double;
  if (text.length > MAX_DIGITS) return number;
  if (!/[.eE]/.test(text)) return Number.isSafeInteger(double) ? double : BigInt(text);
  if (!Number.isFinite(double)) return number;
  const printed = String(double);
  return printed === text || compareDecimals(toDecimal(printed), toDecimal(text)) === 0 ? double : number;
}

function toValue(json: Json, convert = numberValue): Value {
  if (json instanceof JsonNumber) return convert(json);
  if (Array.isArray(json)) return json.map((item) => toValue(item, convert));
  if (!(json instanceof Map)) return json;
  const members: Members = {};
  for (const [name, member] of json) setMember(members, name, toValue(member, convert));
  return members;
}

/**
 * An integer becomes a number if it is safe, and otherwise a bigint. A number with a fraction or an exponent becomes a
 * number if that prints with the same value, and otherwise a JsonNumber. Throws JsonSyntaxError.
 */
export function parseValue(text: string): Value {
  return toValue(parseJson(text));
}

/** Like `parseValue`, but a number such as `24.50` stays a JsonNumber, because its last zero is part of a decimal's scale. */
export function parseTypedValue(text: string): Value {
  return toValue(parseJson(text), (number) => (/\.\d*0$/.test(number.text) ? number : numberValue(number)));
}

/** Parses a stored key or value, which must be UTF-8. Throws JsonSyntaxError, or ValueError past the limit of its size. */
export function decodeJson(payload: Buffer): Value {
  const walk = new Walk();
  walk.countPayload(payload);
  return toValue(parseJson(payload.toString(), { walk }));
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
