/** The rules for objects. As in Confluent's registry, `propertyNames` and the patterns themselves are not compared. */
import type { Json, JsonObject } from '../../json/parse.ts';
import { tagsFirst } from '../document.ts';
import { escapePointer, excerpt } from '../wording.ts';
import type { Comparison } from './comparison.ts';
import {
  compareAdded,
  compareContentModels,
  compareRemoved,
  type ContentModel,
  contentModel,
} from './content.ts';
import { compareBounds } from './scalars.ts';
import { hasDefault, type Shape } from './shape.ts';

function members({ json }: Shape, keyword: string): JsonObject {
  return (json.get(keyword) as JsonObject | undefined) ?? new Map();
}

function setOf(comparison: Comparison, list: Json | undefined): Set<Json> {
  const set = new Set(list as Json[] | undefined);
  comparison.spend(set.size / 10);
  return set;
}

/** Returns what a schema says of a property that it does not name. */
function modelFor(comparison: Comparison, shape: Shape, name: string): ContentModel {
  const patterns = members(shape, 'patternProperties');
  for (const [pattern, json] of patterns) {
    if (comparison.matches(pattern, name)) return comparison.child(shape, json);
  }
  const model = contentModel(comparison, shape, shape.json.get('additionalProperties'));
  // Confluent's registry does not count an object with patterns as open.
  return model === 'open' && patterns.size > 0 ? 'closed' : model;
}

function compareProperties(comparison: Comparison): void {
  const { writer, reader } = comparison;
  const [was, is] = [members(writer, 'properties'), members(reader, 'properties')];
  const wasRequired = setOf(comparison, writer.json.get('required'));
  const isRequired = setOf(comparison, reader.json.get('required'));
  const pathOf = (name: string): string => `/properties/${escapePointer(name)}`;
  comparison.spend((was.size + is.size) / 2);

  for (const [name, json] of was) {
    if (is.has(name)) continue;
    const [shape, others] = [comparison.child(writer, json), modelFor(comparison, reader, name)];
    compareRemoved(comparison, { noun: 'property', path: pathOf(name), shape, others });
  }
  // Tags come first, so that a wrong branch of a union fails before its recursive properties are compared.
  for (const [name, json] of tagsFirst(is)) {
    const [path, shape] = [pathOf(name), comparison.child(reader, json)];
    const isDemanded = isRequired.has(name) && !hasDefault(shape);
    if (was.has(name)) {
      comparison.descend(path, comparison.child(writer, was.get(name)!), shape);
      if (!isDemanded || wasRequired.has(name)) continue;
      comparison.report(
        'REQUIRED_ATTRIBUTE_ADDED',
        path,
        (sides) =>
          `${sides.reader} requires this property and gives it no default, and ${sides.writer} does not require it`,
      );
      continue;
    }
    const others = modelFor(comparison, writer, name);
    const need = isDemanded
      ? 'REQUIRED_PROPERTY'
      : isRequired.has(name)
        ? 'REQUIRED_PROPERTY_WITH_DEFAULT'
        : 'OPTIONAL_PROPERTY';
    compareAdded(
      comparison,
      { noun: 'property', path, shape, others },
      `${need}_ADDED_TO_OPEN_CONTENT_MODEL`,
    );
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

function compareDependencies(comparison: Comparison, areLists: boolean): void {
  const { writer, reader } = comparison;
  const keywordOf = ({ document }: Shape): string =>
    document.draft < 2019 ? 'dependencies' : areLists ? 'dependentRequired' : 'dependentSchemas';
  const written = members(writer, keywordOf(writer));
  for (const [name, read] of members(reader, keywordOf(reader))) {
    comparison.spend(1);
    if (Array.isArray(read) !== areLists) continue;
    const path = `/${keywordOf(reader)}/${escapePointer(name)}`;
    const counterpart = Array.isArray(written.get(name)) === areLists ? written.get(name) : undefined;
    if (areLists) {
      const [was, is] = [setOf(comparison, counterpart), setOf(comparison, read)];
      const added = [...is].find((each) => !was.has(each));
      if (typeof added !== 'string') continue;
      const how = was.size === 0 ? 'ADDED' : [...was].every((each) => is.has(each)) ? 'EXTENDED' : 'CHANGED';
      comparison.report(
        `DEPENDENCY_ARRAY_${how}`,
        path,
        (sides) =>
          `${sides.reader} requires ${excerpt(added)} wherever this property is present, and ${sides.writer} does not`,
      );
    } else if (counterpart === undefined) {
      comparison.report(
        'DEPENDENCY_SCHEMA_ADDED',
        path,
        (sides) =>
          `${sides.reader} applies a schema wherever this property is present, and ${sides.writer} does not`,
      );
    } else comparison.descend(path, comparison.child(writer, counterpart), comparison.child(reader, read));
  }
}

export function compareObjects(comparison: Comparison): void {
  const modelOf = (shape: Shape): ContentModel =>
    contentModel(comparison, shape, shape.json.get('additionalProperties'));
  compareProperties(comparison);
  compareDependencies(comparison, true);
  compareDependencies(comparison, false);
  compareContentModels(comparison, 'properties', modelOf(comparison.writer), modelOf(comparison.reader));
  compareBounds(comparison, 'maxProperties', 'minProperties');
}
