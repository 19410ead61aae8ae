/** Reads the `schemas` of a seed, with the files that they name. */
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf, systemErrorCode } from '../../host/errors.ts';
import { quote } from '../../host/wording.ts';
import { SCHEMA_TYPES, SchemaError, type SchemaType } from '../../schemas/format.ts';
import { guessSchemaType } from '../../schemas/guess-type.ts';
import { SCHEMA_LIMITS } from '../../schemas/limits.ts';
import { checkSchemaFileSize, isSchemaFileName, readSchemaFile } from '../../schemas/schema-file.ts';
import { copyPlace, readChoice, readFields, readMap, readText, readVersion } from './fields.ts';
import { badSeed, type SourceLocation } from './source.ts';
import { type SeedNode, toJson } from './tree.ts';

export interface SeedReference {
  readonly name: string;
  readonly subject: string;
  /** The default is the last version that the seed lists for that subject, or else the latest. */
  readonly version: number | 'latest' | undefined;
}

export interface SeedSchema {
  readonly place: SourceLocation;
  /** The path as the seed gives it, unless the schema stands in the seed itself. */
  readonly file?: string;
  readonly type: SchemaType;
  readonly text: string;
  readonly references: readonly SeedReference[];
}

export interface SeedSubject {
  readonly name: string;
  readonly place: SourceLocation;
  readonly compatibility: string | undefined;
  /** The oldest comes first. */
  readonly versions: readonly SeedSchema[];
}

export const describeSchema = ({ file }: Pick<SeedSchema, 'file'>): string =>
  file === undefined ? 'this schema' : quote(file);

const SCHEMA_FIELDS = ['file', 'schema', 'type', 'references'] as const;
type SchemaFields = Partial<Record<(typeof SCHEMA_FIELDS)[number], SeedNode>>;
type Content = Pick<SeedSchema, 'file' | 'type' | 'text'>;

function readFile(item: SeedNode, directory: string | undefined, type: SchemaType | undefined): Content {
  const file = readText('file', item, 'a path, as order.avsc');
  if (/^\s*[[{"]|[\n;\0]/.test(file))
    throw badSeed(item, "This must be the path of a file; put a schema's own text under schema.");
  if (directory === undefined)
    throw badSeed(item, "A request cannot name a file; give the schema's text as schema.");
  // A seed that was written on Windows must also work in a container.
  const path = resolve(directory, file.replaceAll('\\', '/'));
  const badFile = (problem: string): Error => badSeed(item, `The schema file ${quote(file)} ${problem}.`);
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw badFile('is a directory or a device; name one file');
    checkSchemaFileSize(stats.size);
    return { file, ...readSchemaFile(file, readFileSync(path), type) };
  } catch (error) {
    if (error instanceof SchemaError) throw badFile(error.message);
    const code = systemErrorCode(error);
    if (code === 'ENOENT') throw badFile(`does not exist at ${quote(path)}; check the path`);
    throw code === undefined ? error : badFile(`cannot be read: ${messageOf(error)}`);
  }
}

/** YAML has taken the quotes off a schema such as "string", which is JSON only with them. */
function readInline(item: SeedNode, type: SchemaType | undefined): Content {
  if (item.kind === 'text' && isSchemaFileName(item.text))
    throw badSeed(item, `${quote(item.text)} is a file's name; put it under file, and not under schema.`);
  const text = item.kind === 'text' && !/^[a-z]+$/.test(item.text) ? item.text : toJson(item);
  try {
    return { type: type ?? guessSchemaType(text), text };
  } catch (error) {
    throw error instanceof SchemaError ? badSeed(item, `This schema ${error.message}.`) : error;
  }
}

function readReference(item: SeedNode): SeedReference {
  const fields =
    item.kind === 'text'
      ? { subject: item }
      : readFields('A reference', item, ['name', 'subject', 'version']);
  const { subject, name = subject, version }: Partial<Record<string, SeedNode>> = fields;
  if (!subject || !name) throw badSeed(item, 'This reference has no subject; add one, as subject: money.');
  return {
    name: readText("A reference's name", name),
    subject: readText("A reference's subject", subject),
    version: version && readVersion("A reference's version", version),
  };
}

function readReferences(item: SeedNode | undefined): SeedReference[] {
  if (item?.kind === 'list') return item.items.map(readReference);
  return readMap('references', item, 'a map of names and subjects, as { shop.Money: money }').map(
    ([name, subject]) => ({ name, subject: readText("A reference's subject", subject), version: undefined }),
  );
}

function readSchema(place: SeedNode, fields: SchemaFields, directory: string | undefined): SeedSchema {
  const { file, schema, references } = fields;
  const type = fields.type && readChoice('type', fields.type, SCHEMA_TYPES);
  if (file && schema)
    throw badSeed(schema, 'A version has either a file or a schema; remove one of the two.');
  const content = file ? readFile(file, directory, type) : schema && readInline(schema, type);
  if (!content) throw badSeed(place, 'This names no schema; add its path, as file: order.avsc.');
  return {
    ...content,
    place: copyPlace(file ?? schema!),
    references: readReferences(references),
  };
}

function readVersions(item: SeedNode, directory: string | undefined): SeedSchema[] {
  const items = item.kind === 'list' ? item.items : [item];
  if (items.length === 0) throw badSeed(item, 'This list has no versions; add one, as [order.avsc].');
  return items.map((each) => {
    const fields = each.kind === 'text' ? { file: each } : readFields('A version', each, SCHEMA_FIELDS);
    return readSchema(each, fields, directory);
  });
}

function readSubject(name: string, item: SeedNode, directory: string | undefined): SeedSubject {
  const place = copyPlace(item);
  if (item.kind !== 'map')
    return { name, place, compatibility: undefined, versions: readVersions(item, directory) };
  if (['fields', 'properties', '$schema'].some((member) => item.fields.has(member)))
    throw badSeed(item, `This is a schema itself; put it under schema, as ${quote(name)}: { schema: ... }.`);
  const names = [...SCHEMA_FIELDS, 'versions', 'compatibility'] as const;
  const { versions, compatibility, ...own } = readFields(`The subject ${quote(name)}`, item, names);
  const [stray] = versions ? Object.entries(own) : [];
  if (stray) throw badSeed(stray[1], `${stray[0]} belongs to a version; move it into an item of versions.`);
  return {
    name,
    place,
    compatibility:
      compatibility && readText('compatibility', compatibility, 'a level, such as FULL').toUpperCase(),
    versions: versions ? readVersions(versions, directory) : [readSchema(item, own, directory)],
  };
}

/** Keeps the seed's order, except that a subject comes after those that it refers to. The registry refuses a circle. */
function inReferenceOrder(subjects: readonly SeedSubject[]): SeedSubject[] {
  const unvisited = new Map(subjects.map((subject) => [subject.name, subject]));
  const ordered: SeedSubject[] = [];
  function visit(name: string, depth: number): void {
    const subject = unvisited.get(name);
    if (!subject) return;
    if (depth > SCHEMA_LIMITS.referenceDepth)
      throw badSeed(
        subject.place,
        `A chain of references may have ${SCHEMA_LIMITS.referenceDepth} links; shorten it.`,
      );
    unvisited.delete(name);
    for (const { references } of subject.versions)
      for (const each of references) visit(each.subject, depth + 1);
    ordered.push(subject);
  }
  for (const { name } of subjects) visit(name, 0);
  return ordered;
}

/** The paths of files count in `directory`. If that is undefined, a file is refused before it is touched. */
export function readSubjects(item: SeedNode | undefined, directory: string | undefined): SeedSubject[] {
  const entries = readMap('schemas', item, 'a map of subjects and files, as { orders-value: order.avsc }');
  return inReferenceOrder(entries.map(([name, each]) => readSubject(name, each, directory)));
}
