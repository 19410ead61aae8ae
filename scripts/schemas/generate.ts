/**
 * Writes src/protocol/messages, which holds the facts of Kafka's schemas as tables, and a TypeScript type for each
 * struct.
 */
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { KAFKA_VERSION } from '../../compat/kafka/jars.ts';
import { type JarField, type JarSchema, readJarSchemas } from './jar-schemas.ts';
import { APIS, RECORDS } from './wanted.ts';

const OUTPUT = new URL('../../src/protocol/messages/', import.meta.url);

const SCALAR_TYPES: Record<string, string> = {
  bool: 'boolean',
  int8: 'number',
  int16: 'number',
  uint16: 'number',
  int32: 'number',
  float64: 'number',
  int64: 'bigint',
  uuid: 'Uuid',
  string: 'string',
  bytes: 'Buffer',
  records: 'Buffer',
};

/** The members of each interface of one output file. */
type Interfaces = Map<string, string>;

function defaultOf(field: JarField): string | undefined {
  if (field.type === 'records') return 'null';
  const text = String(field.default ?? '');
  if (text === '' || text === '0' || text === 'false') return undefined;
  if (text === 'null' || text === 'true') return text;
  if (field.type === 'string') return JSON.stringify(text);
  return field.type === 'int64' ? `${BigInt(text)}n` : String(Number(text));
}

/** A tagged field may leave its versions to those of its tag. */
function versionsOf(field: JarField): string | undefined {
  return field.versions ?? field.taggedVersions;
}

function optionsOf(field: JarField): string {
  if (field.flexibleVersions) throw new Error(`The codec cannot vary flexibility by field: ${field.name}`);
  if (field.tag !== undefined && (field.taggedVersions ?? field.versions) !== versionsOf(field)) {
    throw new Error(`The codec cannot tag a field at only some of its versions: ${field.name}`);
  }
  const options = Object.entries({
    nullable: field.nullableVersions && `'${field.nullableVersions}'`,
    tag: field.tag,
    default: defaultOf(field),
  }).filter(([, value]) => value !== undefined);
  return options.length === 0 ? '' : `, { ${options.map(([key, value]) => `${key}: ${value}`).join(', ')} }`;
}

/** Returns the struct's type and table, and adds its interface and those of the structs inside it. */
function struct(
  schema: JarSchema,
  name: string,
  fields: JarField[],
  interfaces: Interfaces,
): { type: string; layout: string } {
  const members = [];
  const rows = [];
  for (const field of fields) {
    const fieldName = field.name.replace(/^./, (first) => first.toLowerCase());
    const item = field.type.replace('[]', '');
    let type = SCALAR_TYPES[item];
    let layout = `'${item}'`;
    if (type === undefined) {
      const inner = field.fields ?? schema.commonStructs?.find((common) => common.name === item)?.fields;
      if (!inner) throw new Error(`${schema.name} does not define ${item}`);
      const nested = struct(schema, item, inner, interfaces);
      [type, layout] = [nested.type, `{ struct: ${nested.layout} }`];
    }
    if (field.type.startsWith('[]')) [type, layout] = [`${type}[]`, `{ array: ${layout} }`];
    const nullable = field.nullableVersions !== undefined || field.type === 'records';
    members.push(`${fieldName}: ${type}${nullable ? ' | null' : ''};`);
    rows.push(`['${fieldName}', ${layout}, '${versionsOf(field)}'${optionsOf(field)}]`);
  }
  const body = `{\n${members.join('\n')}\n}`;
  // Two schemas of one file may give one name to different structs.
  const type = (interfaces.get(name) ?? body) === body ? name : schema.name + name;
  interfaces.set(type, body);
  return { type, layout: `[${rows.join(', ')}]` };
}

function table(schema: JarSchema, interfaces: Interfaces, extra = ''): string {
  const [minVersion, last = minVersion] = schema.validVersions.split('-');
  const maxVersion = Number(last) - (schema.latestVersionUnstable ? 1 : 0);
  const flexibleFrom = schema.flexibleVersions === 'none' ? Infinity : parseInt(schema.flexibleVersions);
  return `{ name: '${schema.name}', ${extra} minVersion: ${minVersion}, maxVersion: ${maxVersion},
    flexibleFrom: ${flexibleFrom}, fields: ${struct(schema, schema.name, schema.fields, interfaces).layout} }`;
}

function writeModule(fileName: string, declare: (interfaces: Interfaces) => string[]): void {
  const interfaces: Interfaces = new Map();
  const constants = declare(interfaces);
  const body = [
    ...[...interfaces].map(([name, members]) => `export interface ${name} ${members}`),
    ...constants,
  ].join('\n\n');
  const used = ['Api', 'Schema', 'StoredSchema'].filter((name) => body.includes(`: ${name}<`));
  const lines = [
    `// Written by \`npm run schemas\` from the schemas of Kafka ${KAFKA_VERSION}. Do not edit.`,
    `import type { ${used.join(', ')} } from '../codec/schema.ts';`,
    body.includes(': Uuid') ? `import type { Uuid } from '../uuid.ts';\n` : '',
    body,
  ];
  writeFileSync(new URL(`${fileName}.ts`, OUTPUT), `${lines.join('\n')}\n`);
}

const schemas = readJarSchemas();

function named(name: string): JarSchema {
  const schema = schemas.get(name);
  if (!schema) throw new Error(`Kafka ${KAFKA_VERSION} has no schema named ${name}`);
  return schema;
}

const words = (text: string): string[] => text.trim().split(/\s+/);

const fileNameOf = (api: string): string => api.replace(/\B[A-Z]/g, '-$&').toLowerCase();

// Only stale files are deleted, so that a schema which cannot be converted does not leave the folder empty.
const wanted = new Set([...words(APIS).map(fileNameOf), ...Object.keys(RECORDS)].map((name) => `${name}.ts`));
mkdirSync(OUTPUT, { recursive: true });
for (const name of readdirSync(OUTPUT)) if (!wanted.has(name)) rmSync(new URL(name, OUTPUT));

for (const name of words(APIS)) {
  const request = named(`${name}Request`);
  const response = { ...named(`${name}Response`), latestVersionUnstable: request.latestVersionUnstable };
  writeModule(fileNameOf(name), (interfaces) => [
    `export const ${name}: Api<${request.name}, ${response.name}> = { name: '${name}', key: ${request.apiKey},
      request: ${table(request, interfaces)}, response: ${table(response, interfaces)} };`,
  ]);
}

for (const [fileName, names] of Object.entries(RECORDS)) {
  writeModule(fileName, (interfaces) =>
    words(names).map((name) => {
      const schema = named(name);
      return schema.apiKey === undefined
        ? `export const ${name}: Schema<${name}> = ${table(schema, interfaces)};`
        : `export const ${name}: StoredSchema<${name}> = ${table(schema, interfaces, `type: ${schema.apiKey},`)};`;
    }),
  );
}
