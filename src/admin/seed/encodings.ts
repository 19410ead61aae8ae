/** Reads which schemas encode a seed's keys and values. The fields have the names of the test kit's options for `produce`. */
import { type Field, FRAMINGS, type Framing } from '../../schemas/framing.ts';
import type { EncodeOptions } from '../../schemas/serde.ts';
import type { RecordToAppend } from '../local/produce.ts';
import { copyPlace, readChoice, readText, readVersion } from './fields.ts';
import { badSeed, type SourceLocation } from './source.ts';
import { type SeedNode, toJson } from './tree.ts';

export const ENCODING_NAMES = {
  key: { subject: 'keySubject', version: 'keyVersion', message: 'keyMessage' },
  value: { subject: 'subject', version: 'version', message: 'message' },
} as const;

export const ENCODING_FIELDS = [
  ...Object.values(ENCODING_NAMES.value),
  ...Object.values(ENCODING_NAMES.key),
  'framing',
] as const;

export interface Encoding extends Omit<EncodeOptions, 'framing'> {
  /** Where the seed chooses the schema. This is undefined if the subject follows from the topic's name. */
  readonly place?: SourceLocation;
}

/** What applies to a topic, or to one record. */
export interface Encodings extends Readonly<Record<Field, Encoding | undefined>> {
  readonly framing?: Framing | undefined;
}

export interface ValueToEncode {
  readonly field: Field;
  /** The key or the value, with its numbers as they were written. */
  readonly json: string;
  readonly place: SourceLocation;
  readonly by: Encoding & EncodeOptions;
}

/** The registry's part in applying a seed. */
export interface SeedRegistry {
  /** Fills in the keys and values that have a subject, as they will be once the seed's schemas are registered. */
  encode(topics: readonly { records: readonly RecordToEncode[] }[]): Promise<void>;
  /** Registers the seed's schemas. Nothing is stored before this call. */
  register(): Promise<void>;
}

export type RecordToEncode = RecordToAppend & { readonly toEncode: readonly ValueToEncode[] };

type Fields = Partial<Record<string, SeedNode>>;

function readEncoding(field: Field, fields: Fields, outer: Encoding | undefined): Encoding | undefined {
  const names = ENCODING_NAMES[field];
  const [subject, version, message] = [fields[names.subject], fields[names.version], fields[names.message]];
  const first = subject ?? version ?? message;
  if (!first) return outer;
  // The version and the message of another subject mean nothing for this one.
  const base = subject ? { subject: readText(names.subject, subject) } : outer;
  if (!base) {
    const name = version ? names.version : names.message;
    throw badSeed(first, `${name} applies to ${names.subject}; add that, or remove this field.`);
  }
  return {
    ...base,
    ...(version && { version: readVersion(names.version, version) }),
    ...(message && { message: readText(names.message, message) }),
    place: copyPlace(first),
  };
}

/** The fields of a record outrank `outer`, which is what applies to its topic. */
export function readEncodings(fields: Fields, outer: Encodings): Encodings {
  return {
    key: readEncoding('key', fields, outer.key),
    value: readEncoding('value', fields, outer.value),
    framing: fields.framing ? readChoice('framing', fields.framing, FRAMINGS) : outer.framing,
  };
}

/** A binary key or value is left out, so that a seed can also hold a record that does not decode. */
export function toEncode(items: Record<Field, SeedNode | undefined>, encodings: Encodings): ValueToEncode[] {
  return (['key', 'value'] as const).flatMap((field) => {
    const [item, encoding] = [items[field], encodings[field]];
    if (!item || !encoding || item.kind === 'bytes') return [];
    const by = { ...encoding, framing: encodings.framing };
    return { field, json: toJson(item, true), place: copyPlace(item), by };
  });
}
