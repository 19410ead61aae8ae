/**
 * The rules for objects and arrays. Each names some of its properties or items, and has a content model for the others:
 * open if they may be anything, closed if there may be none, and partially open if a schema describes them.
 */
import type { Json, JsonObject } from '../../json/parse.ts';
import { escapePointer, quote } from '../document.ts';
import type { Comparison } from './findings.ts';
import { compareBounds } from './scalars.ts';
import type { Shape } from './shape.ts';

function members({ json }: Shape, keyword: string): JsonObject {
  const value = json.get(keyword);
  return value instanceof Map ? value : new Map();
}

/** Compares `additionalProperties` or `additionalItems`. `noun` is `properties` or `items`. */
function compareAdditional(comparison: Comparison, noun: string, was: Json, is: Json): void {
  const rule = `ADDITIONAL_${noun.toUpperCase()}`;
  const path = `/additional${noun[0]!.toUpperCase()}${noun.slice(1)}`;
  if (was === false || is === true) return;
  if (is === false) {
    comparison.report(
      `${rule}_REMOVED`,
      path,
      ({ reader, writer }) => `${reader} forbids additional ${noun}, which ${writer} allows`,
    );
  } else if (was === true) {
    comparison.report(
      `${rule}_NARROWED`,
      path,
      ({ reader, writer }) => `${reader} restricts additional ${noun}, which may be anything in ${writer}`,
    );
  } else
    comparison.descend(
      path,
      comparison.child(comparison.writer, was),
      comparison.child(comparison.reader, is),
    );
}

/** A property or an item that only one of the schemas names. */
interface Member {
  readonly noun: 'PROPERTY' | 'ITEM';
  readonly path: string;
  readonly shape: Shape;
  /** What the other schema says of members that it does not name. */
  readonly others: Shape | 'open' | 'closed';
}

function compareRemoved(comparison: Comparison, { noun, path, shape, others }: Member): void {
  const what = noun.toLowerCase();
  if (others === 'open') return;
  if (others === 'closed') {
    if (shape.kind === 'nothing') return;
    comparison.report(
      `${noun}_REMOVED_FROM_CLOSED_CONTENT_MODEL`,
      path,
      ({ reader, writer }) =>
        `${writer} has this ${what}, and ${reader} neither has it nor allows additional ones`,
    );
  } else if (comparison.attempt(shape, others).length > 0) {
    comparison.descend(path, shape, others);
    comparison.report(
      `${noun}_REMOVED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL`,
      path,
      ({ reader, writer }) =>
        `only ${writer} has this ${what}, and it does not fit what ${reader} allows for additional ones`,
    );
  }
}

function compareAdded(comparison: Comparison, { noun, path, shape, others }: Member, prefix = ''): void {
  const what = noun.toLowerCase();
  if (others === 'closed') return;
  if (others === 'open') {
    if (shape.kind === 'anything') return;
    comparison.report(
      `${prefix}${noun}_ADDED_TO_OPEN_CONTENT_MODEL`,
      path,
      ({ reader, writer }) =>
        `only ${reader} has this ${what}, and ${writer} is open, so its records may hold any value there`,
    );
  } else if (comparison.attempt(others, shape).length > 0) {
    comparison.descend(path, others, shape);
    comparison.report(
      `${noun}_ADDED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL`,
      path,
      ({ reader, writer }) =>
        `only ${reader} has this ${what}, and it does not accept all that ${writer} allows for additional ones`,
    );
  }
}

function otherProperties(comparison: Comparison, shape: Shape, name: string): Member['others'] {
  const patterns = members(shape, 'patternProperties');
  const additional = shape.json.get('additionalProperties') ?? true;
  if (patterns.size === 0 && additional === true) return 'open';
  for (const [pattern, json] of patterns)
    if (comparison.matches(pattern, name)) return comparison.child(shape, json);
  return additional instanceof Map ? comparison.child(shape, additional) : 'closed';
}

function compareProperties(comparison: Comparison): void {
  const { writer, reader } = comparison;
  const [was, is] = [members(writer, 'properties'), members(reader, 'properties')];
  const [wasRequired, isRequired] = [writer, reader].map(
    ({ json }) => new Set([json.get('required')].flat()),
  );
  for (const name of new Set([...was.keys(), ...is.keys()])) {
    const path = `/properties/${escapePointer(name)}`;
    const written = was.has(name) ? comparison.child(writer, was.get(name)!) : undefined;
    const read = is.has(name) ? comparison.child(reader, is.get(name)!) : undefined;
    const isDemanded = isRequired!.has(name) && !read?.hasDefault;
    if (!read) {
      compareRemoved(comparison, {
        noun: 'PROPERTY',
        path,
        shape: written!,
        others: otherProperties(comparison, reader, name),
      });
    } else if (written) {
      comparison.descend(path, written, read);
      if (isDemanded && !wasRequired!.has(name)) {
        comparison.report(
          'REQUIRED_ATTRIBUTE_ADDED',
          `/required/${escapePointer(name)}`,
          (sides) =>
            `${sides.reader} requires the property and gives it no default, and ${sides.writer} does not require it`,
        );
      }
    } else {
      const others = otherProperties(comparison, writer, name);
      const prefix = isDemanded
        ? 'REQUIRED_'
        : isRequired!.has(name)
          ? 'REQUIRED_WITH_DEFAULT_'
          : 'OPTIONAL_';
      compareAdded(comparison, { noun: 'PROPERTY', path, shape: read, others }, prefix);
      if (isDemanded && others !== 'open') {
        comparison.report(
          'REQUIRED_PROPERTY_ADDED_TO_UNOPEN_CONTENT_MODEL',
          path,
          (sides) =>
            `${sides.reader} requires this property and gives it no default, and ${sides.writer} does not have it`,
        );
      }
    }
  }
}

function dependencies(shape: Shape, areLists: boolean): JsonObject {
  if (shape.document.draft >= 2019)
    return members(shape, areLists ? 'dependentRequired' : 'dependentSchemas');
  return new Map([...members(shape, 'dependencies')].filter(([, json]) => Array.isArray(json) === areLists));
}

function compareDependencies(comparison: Comparison): void {
  const { writer, reader } = comparison;
  const lists = dependencies(writer, true);
  for (const [name, json] of dependencies(reader, true)) {
    const [was, is] = [new Set([lists.get(name) ?? []].flat()), new Set([json].flat())];
    const added = [...is].find((each) => !was.has(each));
    if (typeof added !== 'string') continue;
    const how = was.size === 0 ? 'ADDED' : [...was].every((each) => is.has(each)) ? 'EXTENDED' : 'CHANGED';
    comparison.report(
      `DEPENDENCY_ARRAY_${how}`,
      `/dependencies/${escapePointer(name)}`,
      (sides) =>
        `${sides.reader} requires ${quote(added)} wherever this property is present, and ${sides.writer} does not`,
    );
  }
  const schemas = dependencies(writer, false);
  for (const [name, json] of dependencies(reader, false)) {
    const path = `/dependencies/${escapePointer(name)}`;
    if (schemas.has(name))
      comparison.descend(path, comparison.child(writer, schemas.get(name)!), comparison.child(reader, json));
    else
      comparison.report(
        'DEPENDENCY_SCHEMA_ADDED',
        path,
        (sides) =>
          `${sides.reader} applies a schema wherever this property is present, and ${sides.writer} does not`,
      );
  }
}

export function compareObjects(comparison: Comparison): void {
  const { writer, reader } = comparison;
  compareProperties(comparison);
  compareDependencies(comparison);
  compareAdditional(
    comparison,
    'properties',
    writer.json.get('additionalProperties') ?? true,
    reader.json.get('additionalProperties') ?? true,
  );
  compareBounds(comparison, 'maxProperties', 'minProperties');
}

function itemsOf({ json, document }: Shape): { all?: Json; tuple: Json[]; additional: Json } {
  const items = json.get('items');
  if (document.draft >= 2019)
    return {
      all: items,
      tuple: (json.get('prefixItems') ?? []) as Json[],
      additional: json.get('unevaluatedItems') ?? true,
    };
  const additional = json.get('additionalItems') ?? true;
  return Array.isArray(items) ? { tuple: items, additional } : { all: items, tuple: [], additional };
}

export function compareArrays(comparison: Comparison): void {
  const { writer, reader } = comparison;
  const [was, is] = [itemsOf(writer), itemsOf(reader)];
  if (is.all !== undefined) {
    if (was.all !== undefined)
      comparison.descend('/items', comparison.child(writer, was.all), comparison.child(reader, is.all));
    else
      comparison.report(
        'SCHEMA_ADDED',
        '/items',
        (sides) => `${sides.reader} has a schema for all items, and ${sides.writer} has none`,
      );
  }
  const others = (shape: Shape, additional: Json): Member['others'] =>
    additional instanceof Map ? comparison.child(shape, additional) : additional ? 'open' : 'closed';
  for (let index = 0; index < Math.max(was.tuple.length, is.tuple.length); index++) {
    const path = `/items/${index}`;
    const written = index < was.tuple.length ? comparison.child(writer, was.tuple[index]!) : undefined;
    const read = index < is.tuple.length ? comparison.child(reader, is.tuple[index]!) : undefined;
    if (written && read) comparison.descend(path, written, read);
    else if (written)
      compareRemoved(comparison, {
        noun: 'ITEM',
        path,
        shape: written,
        others: others(reader, is.additional),
      });
    else
      compareAdded(comparison, { noun: 'ITEM', path, shape: read!, others: others(writer, was.additional) });
  }
  compareAdditional(comparison, 'items', was.additional, is.additional);
  compareBounds(comparison, 'maxItems', 'minItems');
  if (reader.json.get('uniqueItems') === true && writer.json.get('uniqueItems') !== true) {
    comparison.report(
      'UNIQUE_ITEMS_ADDED',
      '/uniqueItems',
      (sides) => `${sides.reader} requires unique items, and ${sides.writer} does not`,
    );
  }
}
