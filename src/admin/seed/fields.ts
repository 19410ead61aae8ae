/** Reads the maps and scalars of a seed's tree, with errors that say what was expected. */
import { closestName, quote } from '../../host/wording.ts';
import { badSeed, type SourceLocation } from './source.ts';
import type { SeedNode } from './tree.ts';

/** Copies only an item's path and line, so that the parsed tree can be garbage collected. */
export const copyPlace = ({ path, line }: SourceLocation): SourceLocation => ({ path, line });

export function wrongValue(what: string, item: SeedNode, expected: string): Error {
  const found =
    item.kind === 'text'
      ? quote(item.text)
      : { null: 'empty', bytes: 'binary', list: 'a list', map: 'a map' }[item.kind];
  return badSeed(item, `${what} cannot be ${found}; use ${expected}.`);
}

export function readMap(what: string, item: SeedNode | undefined, expected: string): [string, SeedNode][] {
  if (item === undefined || item.kind === 'null') return [];
  if (item.kind !== 'map') throw wrongValue(what, item, expected);
  return [...item.fields];
}

/** Reads a map that may have only the given fields. A field whose value is null counts as absent. */
export function readFields<Name extends string>(
  what: string,
  item: SeedNode,
  names: readonly Name[],
): Partial<Record<Name, SeedNode>> {
  const fields: Partial<Record<string, SeedNode>> = {};
  for (const [name, field] of readMap(what, item, `a map with ${names.join(', ')}`)) {
    if (!names.includes(name as Name)) {
      const suggestion = closestName(name, names);
      const fix = suggestion
        ? `did you mean ${suggestion}?`
        : `it takes ${names.join(', ')}. Check the indentation too.`;
      throw badSeed(field, `${what} has no field ${quote(name)}; ${fix}`);
    }
    if (field.kind !== 'null') fields[name] = field;
  }
  return fields;
}

export function wholeNumber(what: string, item: SeedNode, expected = 'a whole number'): number {
  if (item.kind === 'text' && /^\d{1,15}(\.0+)?$/.test(item.text)) return Number(item.text);
  throw wrongValue(what, item, expected);
}

export function readText(what: string, item: SeedNode, expected = 'a name'): string {
  if (item.kind === 'text' && item.text !== '') return item.text;
  throw wrongValue(what, item, expected);
}

/** Reads one of a few names, in any letter case. */
export function readChoice<Name extends string>(what: string, item: SeedNode, names: readonly Name[]): Name {
  const name = names.find((each) => item.kind === 'text' && each.toLowerCase() === item.text.toLowerCase());
  if (name === undefined) throw wrongValue(what, item, `one of ${names.join(', ')}`);
  return name;
}

/** Reads the version of a subject, which counts from 1. */
export function readVersion(what: string, item: SeedNode): number | 'latest' {
  if (item.kind === 'text' && item.text === 'latest') return 'latest';
  const expected = 'a number from 1, or latest';
  const version = wholeNumber(what, item, expected);
  if (version === 0 || version >= 2 ** 31) throw wrongValue(what, item, expected);
  return version;
}
