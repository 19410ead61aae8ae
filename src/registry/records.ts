/**
 * The records of `_schemas`, in Confluent's format. Keys and values are JSON. Compaction compares the bytes of keys, so
 * the members of a key must stay in this order:
 *
 *   {"keytype":"SCHEMA","subject":S,"version":1,"magic":1}            one version; a tombstone is a hard delete
 *   {"keytype":"CONFIG","subject":S,"magic":0}                        without a subject, it is the default context's
 *   {"keytype":"MODE","subject":S,"magic":0}                          likewise
 *   {"keytype":"DELETE_SUBJECT","subject":S,"magic":0}                soft-deletes the versions up to the value's
 *   {"keytype":"CLEAR_SUBJECT","subject":S,"magic":0}                 forgets soft-deleted versions, before an import
 *   {"keytype":"CONTEXT","tenant":"default","context":".c","magic":0}
 *   {"keytype":"ASSOC",...}                                           ties a subject to a topic; Ottla only reads these
 *   {"keytype":"NOOP","magic":0}                                      Confluent writes it to find the end of the log
 */
import { quote } from '../host/wording.ts';
import { SCHEMA_TYPES, type SchemaType } from '../schemas/format.ts';
import { COMPATIBILITY_LEVELS } from '../schemas/levels.ts';
import type { SchemaReference } from '../schemas/source.ts';
import {
  FieldError,
  type Fields,
  isAbsent,
  readArray,
  readBoolean,
  readInteger,
  readObject,
  readString,
  required,
} from './fields.ts';
import { type Metadata, readMetadata } from './metadata.ts';

export const MODES = ['READWRITE', 'READONLY', 'READONLY_OVERRIDE', 'IMPORT'] as const;
export type Mode = (typeof MODES)[number];

/** What an id stands for. The members have the names and the order that they have in records and in responses. */
export interface SchemaContent {
  readonly schemaType: SchemaType;
  /** An empty list is left out. */
  readonly references?: readonly SchemaReference[] | undefined;
  readonly metadata?: Metadata | undefined;
  /** Only Confluent's commercial registry writes rules. Ottla serves them as they are, and applies none. */
  readonly ruleSet?: Fields | undefined;
  readonly schema: string;
}

export interface SchemaValue {
  readonly id: number;
  readonly content: SchemaContent;
  readonly isDeleted: boolean;
}

function oneOf<T extends string>(names: readonly T[]): (name: string, value: unknown) => T | undefined {
  return (name, value) => {
    const text = readString(name, value);
    if (text === undefined || names.includes(text as T)) return text as T | undefined;
    throw new FieldError(`${quote(name)} must be one of ${names.join(', ')}`);
  };
}

/** The members of a config, in their stored order. */
const CONFIG_READERS = {
  alias: readString,
  aliasForDeks: readString,
  normalize: readBoolean,
  validateFields: readBoolean,
  validateNewSchemas: readBoolean,
  validateRules: readBoolean,
  compatibilityLevel: oneOf(COMPATIBILITY_LEVELS),
  compatibilityPolicy: readString,
  compatibilityGroup: readString,
  defaultMetadata: readMetadata,
  overrideMetadata: readMetadata,
  defaultRuleSet: readObject,
  overrideRuleSet: readObject,
};

export type Config = {
  readonly [Name in keyof typeof CONFIG_READERS]?: ReturnType<(typeof CONFIG_READERS)[Name]>;
};

/** Returns every member of a config, of which the absent ones are undefined. Throws FieldError. */
export function readConfig(fields: Fields): Config {
  const entries = Object.entries(CONFIG_READERS).map(([name, read]) => [name, read(name, fields[name])]);
  return Object.fromEntries(entries) as Config;
}

/** The subject of a config, a mode or a clearing may be a whole context, as subject-names.ts says. */
export type RegistryRecord =
  | { kind: 'SCHEMA'; subject: string; version: number; value: SchemaValue | null }
  | { kind: 'CONFIG'; subject: string; value: Config | null }
  | { kind: 'MODE'; subject: string; value: { readonly mode: Mode } | null }
  | { kind: 'DELETE_SUBJECT'; subject: string; value: { readonly version: number } }
  | { kind: 'CLEAR_SUBJECT'; subject: string; value: Fields }
  | { kind: 'CONTEXT'; context: string; value: Fields | null };

export interface AssociationRecord {
  readonly kind: 'ASSOC';
  readonly key: string;
  readonly value: Fields | null;
}

/** A record is not in Confluent's format. The message never repeats the record, which may hold anything. */
export class JunkRecordError extends Error {}

/** Prints the same bytes as Jackson, which escapes every surrogate, and writes hexadecimal digits in upper case. */
function printRecord(fields: object): string {
  return JSON.stringify(fields).replace(/\\u([\da-f]{4})|\\\\|[\ud800-\udfff]/g, (text, digits?: string) =>
    text === '\\\\' ? text : `\\u${(digits ?? text.charCodeAt(0).toString(16)).toUpperCase()}`,
  );
}

export function encodeRecord(record: RegistryRecord): { key: string; value: string | null } {
  const isSchema = record.kind === 'SCHEMA';
  const names =
    record.kind === 'CONTEXT'
      ? { tenant: 'default', context: record.context }
      : { subject: record.subject || undefined, ...(isSchema && { version: record.version }) };
  const value = isSchema
    ? record.value && { id: record.value.id, ...record.value.content, deleted: record.value.isDeleted }
    : record.value;
  return {
    key: printRecord({ keytype: record.kind, ...names, magic: isSchema ? 1 : 0 }),
    value: value && printRecord({ ...names, ...value }),
  };
}

/** Returns undefined for an empty list. A member that an entry lacks is undefined. Throws FieldError. */
export function readReferences(value: unknown): Partial<SchemaReference>[] | undefined {
  const references = readArray('references', value)?.map((each) => {
    const fields = readObject('references[]', each) ?? {};
    return {
      name: readString('references[].name', fields.name),
      subject: readString('references[].subject', fields.subject),
      version: readInteger('references[].version', fields.version),
    };
  });
  return references?.length ? references : undefined;
}

export const isWholeReference = (reference: Partial<SchemaReference>): reference is SchemaReference =>
  !Object.values(reference).some(isAbsent);

function readSchemaValue(fields: Fields): SchemaValue {
  const references = readReferences(fields.references);
  if (references && !references.every(isWholeReference)) throw new FieldError('a reference lacks a member');
  const id = required('id', readInteger('id', fields.id));
  if (id < 0) throw new FieldError('"id" is negative');
  const content = {
    schemaType: oneOf(SCHEMA_TYPES)('schemaType', fields.schemaType) ?? 'AVRO',
    references,
    metadata: readMetadata('metadata', fields.metadata),
    ruleSet: readObject('ruleSet', fields.ruleSet),
    schema: required('schema', readString('schema', fields.schema)),
  };
  return { id, content, isDeleted: readBoolean('deleted', fields.deleted) ?? false };
}

function readRecord(key: Fields, value: Fields | null): RegistryRecord | AssociationRecord | undefined {
  const subject = readString('subject', key.subject) ?? '';
  const kind = key.keytype;
  switch (kind) {
    case 'SCHEMA': {
      const version = required('version', readInteger('version', key.version));
      if (subject === '' || version < 1) throw new FieldError('the key has no subject, or a version below 1');
      return { kind, subject, version, value: value && readSchemaValue(value) };
    }
    case 'CONFIG':
      return { kind, subject, value: value && readConfig(value) };
    case 'MODE':
      return { kind, subject, value: value && { mode: required('mode', oneOf(MODES)('mode', value.mode)) } };
    case 'DELETE_SUBJECT':
      if (!value) return undefined;
      return {
        kind,
        subject,
        value: { version: required('version', readInteger('version', value.version)) },
      };
    case 'CLEAR_SUBJECT':
      return value ? { kind, subject, value } : undefined;
    case 'CONTEXT':
      return { kind, context: required('context', readString('context', key.context)), value };
    case 'ASSOC':
      return { kind, key: JSON.stringify(key), value };
    case 'NOOP':
      return undefined;
    default:
      throw new FieldError('"keytype" is not one that the registry knows');
  }
}

function parseObject(name: string, text: string): Fields {
  let json: unknown;
  try {
    json = JSON.parse(text);
    // Parts of a value are served as they are, and printing overflows the stack at a depth that parsing takes.
    if (text.includes('uleSet"') || text.includes('"resourceName"')) JSON.stringify(json);
  } catch {
    throw new FieldError(`the ${name} is not JSON`);
  }
  return required(name, readObject(name, json));
}

/** Returns undefined for a record that changes nothing. Throws JunkRecordError. */
export function decodeRecord(
  key: string | null,
  value: string | null,
): RegistryRecord | AssociationRecord | undefined {
  try {
    return readRecord(parseObject('key', key ?? ''), value === null ? null : parseObject('value', value));
  } catch (error) {
    throw error instanceof FieldError ? new JunkRecordError(error.message) : error;
  }
}
