/** Reads the values that users give to an encoder. Each function throws ValueError for a value of another kind. */
import { types } from 'node:util';
import { fromBase64 } from '@exodus/bytes/base64.js';
import { count, quote } from '../host/wording.ts';
import { ValueError } from './format.ts';
import { JsonNumber } from './value.ts';

export const DIGITS = /^-?\d+$/;
/** JSON has no numbers for these, so they travel as strings. */
export const NOT_FINITE = /^(?:NaN|-?Infinity)$/;

/** Tests with `toString` and `node:util` also hold for values from another realm, such as those of a Jest test. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]' && !(value instanceof JsonNumber);
}

export function isNumeric(value: unknown): value is number | bigint | JsonNumber {
  return typeof value === 'number' || typeof value === 'bigint' || value instanceof JsonNumber;
}

/** As in JSON, a member that is undefined is absent. */
export function memberNames(object: Record<string, unknown>): string[] {
  return Object.keys(object).filter((name) => object[name] !== undefined);
}

export function describeValue(value: unknown): string {
  if (typeof value === 'string') return `the string ${quote(value)}`;
  if (isNumeric(value))
    return `the number ${(value instanceof JsonNumber ? value.text : String(value)).slice(0, 60)}`;
  if (value === null || value === undefined || typeof value === 'boolean') return String(value);
  if (types.isUint8Array(value)) return count(value.length, 'byte');
  if (Array.isArray(value)) return 'an array';
  return isObject(value)
    ? 'an object'
    : `a value of the type ${Object.prototype.toString.call(value).slice(8, -1)}`;
}

export function mismatch(expected: string, value: unknown): ValueError {
  return new ValueError(`expected ${expected}, but got ${describeValue(value)}`);
}

export function exactDigits(value: number | bigint | JsonNumber): string {
  if (typeof value === 'number' && Number.isInteger(value) && !Number.isSafeInteger(value)) {
    throw new ValueError(
      `the number ${value} is too large to be exact; give it as a bigint or a string of digits`,
    );
  }
  return value instanceof JsonNumber ? value.text : String(value);
}

/** Most fractions have no exact binary form, so a float or a double takes the nearest one that it has. */
export function toFloatingPoint(value: unknown, kind: 'float' | 'double'): number {
  if (typeof value === 'string' && NOT_FINITE.test(value)) return Number(value);
  if (!isNumeric(value)) throw mismatch(`a number (${kind})`, value);
  if (typeof value === 'number' && !Number.isFinite(value)) return value;
  const double = Number(value instanceof JsonNumber ? value.text : value);
  const nearest = kind === 'float' ? Math.fround(double) : double;
  if (!Number.isFinite(nearest)) throw new ValueError(`${describeValue(value)} is too large for a ${kind}`);
  return nearest;
}

export function toBytes(value: unknown): Uint8Array {
  if (types.isUint8Array(value)) return value;
  try {
    if (typeof value === 'string') return fromBase64(value);
  } catch {
    // The error below names both forms.
  }
  throw mismatch('bytes, as a Buffer or in base64', value);
}
