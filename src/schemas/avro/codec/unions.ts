/**
 * Chooses the branch of a union for a value, which is bare or wrapped as `{"<branch>": value}`. The choice looks only at
 * the value's top level, so nested unions never cause backtracking. The decoder asks the same question, and wraps a value
 * that would go to another branch.
 */
import { types } from 'node:util';
import { shortestFloat } from '../../floats.ts';
import { DIGITS, isNumeric, isObject, memberNames, NOT_FINITE } from '../../input.ts';
import { numberValue } from '../../json/values.ts';
import { JsonNumber } from '../../value.ts';
import type { Walk } from '../../walk.ts';
import type { AvroType, FixedType, PrimitiveType, RecordType, UnionType } from '../types.ts';
import { bytesConversion, integerConversion } from './logical-values.ts';

/** How well a value fits a type. The best fit wins, and among equals the first branch. */
const NONE = 0;
/** The type takes this form, but never decodes to it: digits for a long, base64 for bytes, or a raw count for a time. */
const CONVERTED = 1;
/** The text of a logical type. It ranks below a string, since text that only resembles a date must remain a valid string. */
const LOGICAL = 2;
const NATURAL = 3;
/** The type takes only some values of this kind: integers among numbers, symbols among strings, records among objects. */
const SPECIFIC = 4;

export interface Choice {
  readonly index: number;
  /** The value without its wrapper. */
  readonly value: unknown;
}

function integerFit(type: PrimitiveType, value: unknown): number {
  const conversion = integerConversion(type);
  if (conversion?.resembles(value)) return LOGICAL;
  if (typeof value === 'string') return type.kind === 'long' && DIGITS.test(value) ? CONVERTED : NONE;
  if (typeof value !== 'bigint' && !(typeof value === 'number' && Number.isSafeInteger(value))) return NONE;
  const bound = type.kind === 'int' ? 2 ** 31 : 2 ** 63;
  if (value < -bound || value >= bound) return NONE;
  return conversion ? CONVERTED : SPECIFIC;
}

function floatingPointFit(kind: 'float' | 'double', value: unknown): number {
  if (typeof value === 'string') return NOT_FINITE.test(value) ? CONVERTED : NONE;
  if (typeof value !== 'number') return isNumeric(value) ? CONVERTED : NONE;
  return kind === 'double' || Object.is(shortestFloat(Math.fround(value)), value) ? NATURAL : CONVERTED;
}

function bytesFit(type: PrimitiveType | FixedType, value: unknown): number {
  const conversion = bytesConversion(type);
  const hasSize = (size: number): boolean => type.kind !== 'fixed' || type.size === size;
  if (types.isUint8Array(value)) return hasSize(value.length) ? (conversion ? CONVERTED : NATURAL) : NONE;
  if (conversion) return conversion.resembles(value) ? LOGICAL : NONE;
  const isBase64 = typeof value === 'string' && /^[A-Za-z\d+/]*={0,2}$/.test(value);
  return isBase64 && hasSize(Buffer.byteLength(value, 'base64')) ? CONVERTED : NONE;
}

function recordFit(type: RecordType, names: readonly string[]): number {
  let requiredCount = 0;
  for (const name of names) {
    const field = type.fields.get(name);
    if (!field) return NONE;
    if (field.default === undefined) requiredCount++;
  }
  if (names.length === type.fields.size) return SPECIFIC;
  return requiredCount === type.requiredFieldCount ? NATURAL : NONE;
}

/** `names` are the value's members, if it is an object. */
function fit(type: AvroType, given: unknown, names: readonly string[] | undefined): number {
  // The number 0.10 must go to the same branch as 0.1.
  const value = given instanceof JsonNumber ? numberValue(given) : given;
  switch (type.kind) {
    case 'null':
      return value === null ? NATURAL : NONE;
    case 'boolean':
    case 'string':
      return typeof value === type.kind ? NATURAL : NONE;
    case 'int':
    case 'long':
      return integerFit(type, value);
    case 'float':
    case 'double':
      return floatingPointFit(type.kind, value);
    case 'bytes':
    case 'fixed':
      return bytesFit(type, value);
    case 'enum':
      return typeof value === 'string' && type.indexes.has(value) ? SPECIFIC : NONE;
    case 'array':
      return Array.isArray(value) ? NATURAL : NONE;
    case 'map':
      return names || types.isMap(value) ? NATURAL : NONE;
    case 'record':
      return names ? recordFit(type, names) : NONE;
    case 'union':
      return NONE;
  }
}

function namesOf(value: unknown): string[] | undefined {
  return isObject(value) ? memberNames(value) : undefined;
}

function unwrap(union: UnionType, value: unknown, names: readonly string[] | undefined): Choice | undefined {
  const index = names?.length === 1 ? union.indexes.get(names[0]!) : undefined;
  return index === undefined ? undefined : { index, value: (value as Record<string, unknown>)[names![0]!] };
}

/** A value that fits no branch goes to the one that was clearly meant, if there is one, whose error then says more. */
export function chooseBranch(union: UnionType, value: unknown, walk: Walk): Choice | undefined {
  const { branches } = union;
  const names = namesOf(value);
  const unwrapped = unwrap(union, value, names);
  if (unwrapped && fit(branches[unwrapped.index]!, unwrapped.value, namesOf(unwrapped.value)) !== NONE)
    return unwrapped;

  // Each branch may look at all of the value's names or characters, and the limit must see that work too. A number, a
  // string or bytes is the most work, because it is tested for the forms of each logical type.
  const work = names ? 4 + names.length : 10 + (typeof value === 'string' ? value.length >> 3 : 0);
  walk.count(Math.floor(((branches.length - 1) * work) / 16));
  let best = { index: -1, fit: NONE };
  for (const [index, branch] of branches.entries()) {
    const branchFit = fit(branch, value, names);
    if (branchFit > best.fit) best = { index, fit: branchFit };
  }
  if (best.fit !== NONE) return { index: best.index, value };
  if (unwrapped) return unwrapped;

  const meant = branches.filter(({ kind }) => (names ? kind === 'record' : kind !== 'null'));
  return meant.length === 1 ? { index: branches.indexOf(meant[0]!), value } : undefined;
}
