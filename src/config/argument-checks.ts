/** Checks the arguments of the library's functions, for callers without a type checker. */
import { UserError } from '../host/errors.ts';
import { closestName, nearestName, quote } from '../host/wording.ts';

export type Fields = Record<string, unknown>;

/** An error lists the valid names only if there are at most this many. Otherwise it suggests the nearest one. */
const MAX_LISTED_NAMES = 4;

export function badOption(message: string): UserError {
  return new UserError('OTTLA_BAD_OPTION', message);
}

/** Names the type of a value for an error. The value itself is never shown, because it may be a secret. */
function describeType(value: unknown): string {
  if (value === null) return 'null';
  if (value === undefined) return 'missing';
  if (typeof value === 'function') return 'a function';
  // Use the toString tag, because Jest runs tests in another realm, where instanceof fails.
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1).toLowerCase();
  return `${/^[aeiou]/.test(kind) ? 'an' : 'a'} ${kind}`;
}

export function wrongType(what: string, value: unknown, expected: string): UserError {
  return badOption(`${what} is ${describeType(value)}; pass ${expected}.`);
}

/** Returns an object's entries, without those whose value is undefined. Throws if the value is not a plain object. */
export function objectEntries(what: string, value: unknown, expected: string): [string, unknown][] {
  if (value === undefined) return [];
  if (describeType(value) !== 'an object') throw wrongType(what, value, expected);
  return Object.entries(value as Fields).filter(([, each]) => each !== undefined);
}

/** Turns entries into an object. Throws if an entry's name is not in `names`. */
export function knownFields(owner: string, entries: [string, unknown][], names: string[]): Fields {
  for (const [name] of entries) {
    if (names.includes(name)) continue;
    const suggestion =
      closestName(name, names) ??
      names.find((each) => name.length > 2 && (each.startsWith(name) || name.startsWith(each)));
    const fix =
      suggestion === undefined ? `its options are ${names.join(', ')}.` : `did you mean ${suggestion}?`;
    throw badOption(`${owner} has no option ${quote(name)}; ${fix}`);
  }
  return Object.fromEntries(entries);
}

export function optional<Type extends 'string' | 'number' | 'boolean'>(
  what: string,
  value: unknown,
  type: Type,
): { string: string; number: number; boolean: boolean }[Type] | undefined {
  if (value !== undefined && typeof value !== type) throw wrongType(what, value, `a ${type}`);
  return value as ReturnType<typeof optional<Type>>;
}

/** Returns the fields of an optional options argument. Throws if it has a field that is not in `names`. */
export function readOptionsArgument(owner: string, options: unknown, names: string[]): Fields {
  return knownFields(owner, objectEntries(`${owner}'s options`, options, 'an object'), names);
}

export function required(what: string, value: unknown): string {
  if (typeof value !== 'string') throw wrongType(what, value, 'a string');
  return value;
}

export function wholeNumber(what: string, value: unknown, min: number): number | undefined {
  const number = optional(what, value, 'number');
  if (number === undefined || (Number.isSafeInteger(number) && number >= min)) return number;
  throw badOption(`${what} is ${number}; pass a whole number from ${min}.`);
}

export function oneOf<Name extends string>(
  what: string,
  value: unknown,
  names: readonly Name[],
): Name | undefined {
  const name = optional(what, value, 'string') as Name | undefined;
  if (name === undefined || names.includes(name)) return name;
  const suggestion = names.length > MAX_LISTED_NAMES ? nearestName(name, names) : closestName(name, names);
  const fix = suggestion === undefined ? `use ${names.join(' or ')}.` : `did you mean ${suggestion}?`;
  throw badOption(`${what} cannot be ${quote(name)}; ${fix}`);
}
