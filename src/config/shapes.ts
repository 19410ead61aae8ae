/** Checks of the library's arguments, for callers without a type checker. */
import { UserError } from '../host/errors.ts';
import { closestName, nearestName, quote } from '../host/wording.ts';

export type Fields = Record<string, unknown>;

/** So many can be listed in a message. */
const FEW_NAMES = 4;

export function badOption(message: string): UserError {
  return new UserError('OTTLA_BAD_OPTION', message);
}

/** Never the value itself, which may be a secret. */
function kindOf(value: unknown): string {
  if (value === null) return 'null';
  if (value === undefined) return 'missing';
  // By tag, because Jest runs tests in another realm, where instanceof fails.
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1).toLowerCase();
  return `${/^[aeiou]/.test(kind) ? 'an' : 'a'} ${kind}`;
}

export function wrongType(what: string, value: unknown, expected: string): UserError {
  return badOption(`${what} is ${kindOf(value)}; pass ${expected}.`);
}

/** Its entries, without those that are undefined. */
export function entriesOf(what: string, value: unknown, expected: string): [string, unknown][] {
  if (value === undefined) return [];
  if (kindOf(value) !== 'an object') throw wrongType(what, value, expected);
  return Object.entries(value as Fields).filter(([, each]) => each !== undefined);
}

export function knownFields(owner: string, entries: [string, unknown][], names: string[]): Fields {
  for (const [name] of entries) {
    if (names.includes(name)) continue;
    const meant =
      closestName(name, names) ??
      names.find((each) => name.length > 2 && (each.startsWith(name) || name.startsWith(each)));
    const fix = meant === undefined ? `its options are ${names.join(', ')}.` : `did you mean ${meant}?`;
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

/** The fields of an optional last argument. */
export function optionsOf(owner: string, options: unknown, names: string[]): Fields {
  return knownFields(owner, entriesOf(`${owner}'s options`, options, 'an object'), names);
}

export function required(what: string, value: unknown): string {
  if (typeof value !== 'string') throw wrongType(what, value, 'a string');
  return value;
}

export function wholeNumber(what: string, value: unknown, least: number): number | undefined {
  const number = optional(what, value, 'number');
  if (number === undefined || (Number.isSafeInteger(number) && number >= least)) return number;
  throw badOption(`${what} is ${number}; pass a whole number from ${least}.`);
}

export function oneOf<Name extends string>(
  what: string,
  value: unknown,
  names: readonly Name[],
): Name | undefined {
  const name = optional(what, value, 'string') as Name | undefined;
  if (name === undefined || names.includes(name)) return name;
  const meant = names.length > FEW_NAMES ? nearestName(name, names) : closestName(name, names);
  const fix = meant === undefined ? `use ${names.join(' or ')}.` : `did you mean ${meant}?`;
  throw badOption(`${what} cannot be ${quote(name)}; ${fix}`);
}
