/** Checks the test kit's arguments that concern schemas. This file loads at every start, so it imports no schema code. */
import {
  badOption,
  knownFields,
  objectEntries,
  oneOf,
  optional,
  readOptionsArgument,
  required,
  wholeNumber,
  wrongType,
} from '../config/argument-checks.ts';
import type { SchemaType } from '../schemas/format.ts';
import type { Field } from '../schemas/framing.ts';
import type { EncodeOptions } from '../schemas/serde.ts';
import type { SchemaReference } from '../schemas/source.ts';

/** The registry's own limit is lower. This one only ends a value that contains itself. */
const MAX_COPIED_DEPTH = 1000;
const LATEST_VERSION = -1;

const OPTION_NAMES = {
  key: { subject: 'keySubject', version: 'keyVersion', message: 'keyMessage' },
  value: { subject: 'subject', version: 'version', message: 'message' },
} as const;

/** The schemas that a call of `produce` has chosen. */
export type ChosenSchemas = { readonly [Name in Field]?: EncodeOptions | undefined };

export interface NewSchema {
  readonly subject: string;
  /** The text, or the JSON of an Avro or JSON schema as an object. */
  readonly schema: unknown;
  readonly type: SchemaType | undefined;
  readonly references: readonly SchemaReference[];
}

/** The toString tag is used because Jest runs tests in another realm, where instanceof fails. */
export const tagOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);

/**
 * Copies a value, because the caller may change it before the queued call encodes it. An instance of one of the user's
 * own classes cannot be copied, and is kept.
 */
export function copyValue(what: string, value: unknown, depth = 0): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (depth > MAX_COPIED_DEPTH) throw badOption(`${what} contains itself, or is nested too deeply.`);
  const copy = (each: unknown): unknown => copyValue(what, each, depth + 1);
  if (Array.isArray(value)) return value.map(copy);
  if (tagOf(value) === 'Uint8Array') return Buffer.from(value as Uint8Array);
  if (tagOf(value) === 'Date') return new Date(value as Date);
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype !== null && Object.getPrototypeOf(prototype) !== null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, copy(member)]));
}

export function readProduceOptions(options: unknown): ChosenSchemas {
  const names = [...Object.values(OPTION_NAMES.value), ...Object.values(OPTION_NAMES.key), 'framing'];
  const fields = readOptionsArgument('produce', options, names);
  const framing = oneOf('The framing option', fields.framing, ['prefix', 'header']);
  const read = (name: (typeof OPTION_NAMES)[Field]): EncodeOptions | undefined => {
    const subject = optional(`The ${name.subject} option`, fields[name.subject], 'string');
    const message = optional(`The ${name.message} option`, fields[name.message], 'string');
    const given = fields[name.version];
    const version = given === 'latest' ? given : wholeNumber(`The ${name.version} option`, given, 1);
    if (subject !== undefined) return { subject, version, message, framing };
    const idle = [name.version, name.message].find((each) => fields[each] !== undefined);
    if (idle) throw badOption(`The ${idle} option needs the ${name.subject} option; pass that too.`);
    return undefined;
  };
  const chosen = { key: read(OPTION_NAMES.key), value: read(OPTION_NAMES.value) };
  if (framing && !chosen.key && !chosen.value)
    throw badOption('The framing option needs the subject or the keySubject option; pass one of them too.');
  return chosen;
}

function readReference(given: unknown, index: number): SchemaReference {
  const owner = `Reference ${index}`;
  const entries = objectEntries(owner, given, 'an object with a name and a subject');
  const fields = knownFields(owner, entries, ['name', 'subject', 'version']);
  const version = fields.version === LATEST_VERSION ? undefined : fields.version;
  return {
    name: required(`The name of reference ${index}`, fields.name),
    subject: required(`The subject of reference ${index}`, fields.subject),
    version: wholeNumber(`The version of reference ${index}`, version, 1) ?? LATEST_VERSION,
  };
}

export function readNewSchema(subject: unknown, schema: unknown, options: unknown): NewSchema {
  const name = required('The subject', subject);
  if (!['String', 'Object', 'Array', 'Uint8Array'].includes(tagOf(schema)))
    throw wrongType('The schema', schema, 'its text, or an Avro or JSON schema as an object');
  const { type, references = [] } = readOptionsArgument('registerSchema', options, ['type', 'references']);
  if (!Array.isArray(references)) throw wrongType('The references option', references, 'an array');
  return {
    subject: name,
    schema: copyValue('The schema', schema),
    type: oneOf('The type option', type, ['AVRO', 'JSON', 'PROTOBUF']),
    references: Array.from(references, readReference),
  };
}
