/**
 * The test kit's use of the registry. It runs in the caller's process, over the broker's own registry or over the HTTP
 * API, so both kits give the same values and errors. This file loads at its first use.
 */
import { isDeepStrictEqual } from 'node:util';
import type { RecordToAppend } from '../admin/local/produce.ts';
import { badOption, wrongType } from '../config/argument-checks.ts';
import { UserError } from '../host/errors.ts';
import { decodeText, isUndecoded, NOT_UTF8 } from '../host/text.ts';
import { quote } from '../host/wording.ts';
import { headersByName } from '../protocol/records/headers.ts';
import { SchemaError, type SchemaType } from '../schemas/format.ts';
import { type Field, ID_HEADERS, idHeader, type RecordContent, withIdHeader } from '../schemas/framing.ts';
import { guessSchemaType } from '../schemas/guess-type.ts';
import { explainIncompatibility } from '../schemas/incompatibility.ts';
import { printValue } from '../schemas/json/values.ts';
import { SCHEMA_LIMITS } from '../schemas/limits.ts';
import type { Decoded } from '../schemas/record-decoder.ts';
import { isSchemaFileName } from '../schemas/schema-file.ts';
import { type Encoder, Serde } from '../schemas/serde.ts';
import type { SchemaSource, SubjectVersion } from '../schemas/source.ts';
import { JsonNumber, type Value } from '../schemas/value.ts';
import { type NewSchema, tagOf } from './schema-arguments.ts';
import type { ContentFormat, DecodedRecord } from './types.ts';
import {
  headerList,
  type Original,
  ORIGINAL,
  type PendingRecord,
  textOrBytes,
  type Unencoded,
  type UserRecord,
} from './user-records.ts';

/** Does what `JSON.stringify` does before it prints, but keeps bigints and exact numbers. */
function toJsonValue(what: string, given: unknown, depth = 0): Value {
  if (given instanceof JsonNumber || Buffer.isBuffer(given)) return given;
  const { toJSON } = (given ?? {}) as { toJSON?: () => unknown };
  const value = typeof given === 'object' && typeof toJSON === 'function' ? toJSON.call(given) : given;
  if (depth > SCHEMA_LIMITS.depth) throw badOption(`${what} contains itself, or is nested too deeply.`);
  const convert = (each: unknown): Value => toJsonValue(what, each, depth + 1);
  if (Array.isArray(value)) return Array.from(value, convert);
  if (['Null', 'Boolean', 'Number', 'BigInt', 'String'].includes(tagOf(value))) return value as Value;
  if (tagOf(value) !== 'Object')
    throw wrongType(`A part of ${what.toLowerCase()}`, value, 'only what JSON has');
  const members = Object.entries(value as object).filter(([, member]) => member !== undefined);
  return Object.fromEntries(members.map(([name, member]) => [name, convert(member)]));
}

const encodeJson: Encoder = (value, what) => ({ bytes: Buffer.from(printValue(toJsonValue(what, value))) });

/** Returns a format that also holds the stored bytes, where `toEqual` and `console.log` do not look. */
function formatWithOriginal(
  record: RecordContent,
  field: Field,
  decoded: Decoded | null,
): ContentFormat | null {
  if (!decoded) return null;
  const { format, decodeAgain, framing } = decoded;
  if (!decodeAgain) return format;
  const header = framing === 'header' ? idHeader(record.headers, field) : undefined;
  const original: Original = {
    bytes: record[field]!,
    header: header && { key: ID_HEADERS[field], value: Buffer.from(header) },
    isUnchanged: (value) => isDeepStrictEqual(value, decodeAgain()),
  };
  return Object.defineProperty(format, ORIGINAL, { value: original });
}

function schemaText(schema: unknown): string {
  if (typeof schema === 'string') {
    if (isSchemaFileName(schema))
      throw badOption(
        `The schema ${quote(schema)} is a file's name; pass its text, such as readFileSync gives.`,
      );
    // The name of an Avro type, such as string, is JSON only in quotes.
    return /^[a-z]+$/.test(schema) ? `"${schema}"` : schema.replace(/^\ufeff/, '');
  }
  if (!Buffer.isBuffer(schema)) return printValue(toJsonValue('The schema', schema));
  const text = decodeText(schema);
  if (isUndecoded(text)) throw badOption(`The schema ${NOT_UTF8}.`);
  return text;
}

function typeOfText(text: string): SchemaType {
  try {
    return guessSchemaType(text);
  } catch (error) {
    throw error instanceof SchemaError ? badOption(`The schema ${error.message}.`) : error;
  }
}

export class SchemaKit {
  readonly serde: Serde;

  constructor(source: SchemaSource) {
    this.serde = new Serde(source);
  }

  async register({ subject, schema, type, references }: NewSchema): Promise<SubjectVersion> {
    const text = schemaText(schema);
    try {
      return await this.serde.source.register(subject, { type: type ?? typeOfText(text), text, references });
    } catch (error) {
      if (error instanceof UserError) error.message = explainIncompatibility(error.message);
      throw error;
    }
  }

  /** Encodes all the records before any is stored. Rejects with UserError. */
  async encode(records: readonly PendingRecord[]): Promise<RecordToAppend[]> {
    const encoders = new Map<string, Encoder>();
    const encoded: RecordToAppend[] = [];
    for (const [index, { unencoded, ...record }] of records.entries()) {
      for (const { field, value, by } of unencoded) {
        const name = JSON.stringify(by);
        const encode = encoders.get(name) ?? (await this.#encoder(by));
        encoders.set(name, encode);
        const content = encode(
          value,
          records.length === 1 ? `The ${field}` : `The ${field} of record ${index}`,
        );
        record[field] = content.bytes;
        record.headers = withIdHeader(record.headers, field, content);
      }
      encoded.push(record);
    }
    return encoded;
  }

  /** Returns what decodes one page of records that were read as Buffers. */
  pageDecoder(topic: string): (stored: UserRecord) => Promise<DecodedRecord> {
    const decoder = this.serde.decoder(topic);
    return async (stored) => {
      const record = { ...stored, headers: headerList(stored) } as RecordContent;
      const [key, value] = [await decoder.decode(record, 'key'), await decoder.decode(record, 'value')];
      return {
        ...stored,
        key: key && key.value,
        value: value && value.value,
        headers: headersByName(record.headers, textOrBytes) as DecodedRecord['headers'],
        keyFormat: formatWithOriginal(record, 'key', key),
        valueFormat: formatWithOriginal(record, 'value', value),
      };
    };
  }

  async #encoder(by: Unencoded['by']): Promise<Encoder> {
    if (by === 'json') return encodeJson;
    return 'name' in by ? this.serde.encoderByName(by.name, by.subject, by.message) : this.serde.encoder(by);
  }
}
