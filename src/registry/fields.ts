/**
 * Reads the members of a request's body, or of a record in `_schemas`, as leniently as Confluent's registry does. A null
 * member is an absent one, a number or a boolean may stand for a string, and a string for either of them.
 */
import { quote } from '../host/wording.ts';

/** A member has the wrong type. The message is a clause that names it. */
export class FieldError extends Error {}

export type Fields = Readonly<Record<string, unknown>>;

export const MAX_INT32 = 2 ** 31 - 1;

const wrongType = (name: string, expected: string): FieldError =>
  new FieldError(`${quote(name)} must be ${expected}`);

export const isAbsent = (value: unknown): value is null | undefined => value === null || value === undefined;

export function required<T>(name: string, value: T | undefined): T {
  if (value === undefined) throw new FieldError(`${quote(name)} is missing`);
  return value;
}

export function readObject(name: string, value: unknown): Fields | undefined {
  if (isAbsent(value)) return undefined;
  if (typeof value !== 'object' || Array.isArray(value)) throw wrongType(name, 'an object');
  return value as Fields;
}

export function readArray(name: string, value: unknown): unknown[] | undefined {
  if (isAbsent(value)) return undefined;
  if (!Array.isArray(value)) throw wrongType(name, 'an array');
  return value;
}

export function readString(name: string, value: unknown): string | undefined {
  if (isAbsent(value)) return undefined;
  if (typeof value === 'string') return value;
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  throw wrongType(name, name === 'schema' ? "a string; put the schema's text in quotes" : 'a string');
}

/** Returns undefined unless the text is a whole number that fits in 32 bits. */
export function parseInt32(text: string): number | undefined {
  return /^[+-]?\d+$/.test(text) && (Number(text) | 0) === Number(text) ? Number(text) | 0 : undefined;
}

export function readInteger(name: string, value: unknown): number | undefined {
  if (isAbsent(value)) return undefined;
  const integer = typeof value === 'object' ? undefined : parseInt32(readString(name, value)!);
  if (integer === undefined) throw wrongType(name, `a whole number up to ${MAX_INT32}`);
  return integer;
}

export function readBoolean(name: string, value: unknown): boolean | undefined {
  if (isAbsent(value)) return undefined;
  if (typeof value === 'boolean') return value;
  if (typeof value === 'string' && /^(?:true|false)$/i.test(value)) return value.toLowerCase() === 'true';
  throw wrongType(name, 'true or false');
}
