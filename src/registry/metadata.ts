/** The metadata of a schema: tags by path, properties, and the names of the properties that are sensitive. */
import { compareNames } from '../admin/names.ts';
import { readArray, readObject, readString, required } from './fields.ts';

/** No member is empty, and each list is sorted. */
export interface Metadata {
  readonly tags?: Readonly<Record<string, readonly string[]>>;
  readonly properties?: Readonly<Record<string, string>>;
  readonly sensitive?: readonly string[];
}

/** A registration that names its version stores that version in this property, and so do all later ones. */
export const VERSION_PROPERTY = 'confluent:version';

/** An object lists names such as "10" in the order of their numbers, so whatever needs the order of text sorts again. */
export const sortedEntries = <T>(object: Readonly<Record<string, T>> = {}): [string, T][] =>
  Object.entries(object).sort(([a], [b]) => compareNames(a, b));

function createMetadata({ tags, properties, sensitive = [] }: Metadata): Metadata {
  const [tagEntries, propertyEntries] = [sortedEntries(tags), sortedEntries(properties)];
  return {
    ...(tagEntries.length > 0 && { tags: Object.fromEntries(tagEntries) }),
    ...(propertyEntries.length > 0 && { properties: Object.fromEntries(propertyEntries) }),
    ...(sensitive.length > 0 && { sensitive: [...new Set(sensitive)].sort() }),
  };
}

/** Throws FieldError. */
export function readMetadata(name: string, value: unknown): Metadata | undefined {
  const fields = readObject(name, value);
  if (!fields) return undefined;
  const readText = (path: string, text: unknown): string => required(path, readString(path, text));
  const readTexts = (path: string, list: unknown): string[] =>
    [...new Set(readArray(path, list)?.map((text) => readText(path, text)))].sort();
  function readEach<T>(member: string, read: (path: string, value: unknown) => T): Record<string, T> {
    const entries = Object.entries(readObject(`${name}.${member}`, fields![member]) ?? {});
    return Object.fromEntries(entries.map(([key, each]) => [key, read(`${name}.${member}.${key}`, each)]));
  }
  return createMetadata({
    tags: readEach('tags', readTexts),
    properties: readEach('properties', readText),
    sensitive: readTexts(`${name}.sensitive`, fields.sensitive),
  });
}

/** A tag's path or a property of a later layer replaces that of an earlier one. */
export function mergeMetadata(...layers: (Metadata | undefined)[]): Metadata | undefined {
  return layers.reduce((lower, upper) =>
    lower && upper
      ? createMetadata({
          tags: { ...lower.tags, ...upper.tags },
          properties: { ...lower.properties, ...upper.properties },
          sensitive: [...(lower.sensitive ?? []), ...(upper.sensitive ?? [])],
        })
      : (lower ?? upper),
  );
}

export function propertyOf(metadata: Metadata | undefined, name: string): string | undefined {
  const properties = metadata?.properties;
  return properties && Object.hasOwn(properties, name) ? properties[name] : undefined;
}

/** Metadata that had nothing but the version property becomes undefined. */
function withoutVersion(metadata: Metadata | undefined): Metadata | undefined {
  if (propertyOf(metadata, VERSION_PROPERTY) === undefined) return metadata;
  const { [VERSION_PROPERTY]: _version, ...properties } = metadata!.properties!;
  const rest = createMetadata({ ...metadata, properties });
  return Object.keys(rest).length > 0 ? rest : undefined;
}

/** A stored version property counts only if the request has one too. Otherwise, empty metadata differs from none. */
export function matchesMetadata(requested: Metadata | undefined, stored: Metadata | undefined): boolean {
  const ignoresVersion =
    propertyOf(requested, VERSION_PROPERTY) === undefined &&
    propertyOf(stored, VERSION_PROPERTY) !== undefined;
  return ignoresVersion
    ? JSON.stringify(requested ?? {}) === JSON.stringify(withoutVersion(stored) ?? {})
    : JSON.stringify(requested) === JSON.stringify(stored);
}
