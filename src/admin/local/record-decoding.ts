/**
 * Decodes records by the registry for the HTTP API. A decoded key or value is given as JSON text, because a client's JSON
 * parser would round its 64-bit numbers, and because text can be cut short. Records that name no schema are left alone,
 * and load no schema code.
 */
import { UserError } from '../../host/errors.ts';
import type { ContentFormat } from '../../schemas/content-format.ts';
import { type Field, looksFramed, type RecordContent } from '../../schemas/framing.ts';
import type { RecordDecoder } from '../../schemas/record-decoder.ts';
import type { Serde } from '../../schemas/serde.ts';
import type { RecordMatcher } from '../record-filter.ts';

/** The most JSON that one whole key or value gives, and that a filter sees of it. */
export const MAX_DECODED_LENGTH = 16 * 1024 * 1024;

export type LazySerde = () => Promise<Serde>;

export interface ShownDecoding extends ContentFormat {
  /** It is null if `reason` says why. */
  json: string | null;
  isTruncated: boolean;
}

/** A member is absent unless the key or the value names a schema. */
export interface DecodedParts {
  decodedKey?: ShownDecoding;
  decodedValue?: ShownDecoding;
}

const BOTH_FIELDS: readonly Field[] = ['key', 'value'];

export const mayNameSchema = (record: RecordContent, fields = BOTH_FIELDS): boolean =>
  fields.some((field) => looksFramed(record, field));

const lengthOf = (part: ShownDecoding | undefined): number => (part?.json ?? part?.reason)?.length ?? 0;

export const decodedLength = ({ decodedKey, decodedValue }: DecodedParts): number =>
  lengthOf(decodedKey) + lengthOf(decodedValue);

export function matchesDecoded(matcher: RecordMatcher, record: RecordContent, parts: DecodedParts): boolean {
  return matcher.matches(record, { key: parts.decodedKey?.json, value: parts.decodedValue?.json });
}

export class RecordDecoding {
  readonly #serde: LazySerde;
  readonly #topic: string;
  #loaded: [RecordDecoder, typeof import('../../schemas/json-preview.ts')] | undefined;
  /** Why the registry could not be asked. It is not asked again, since each attempt may wait for a failover. */
  #outage: string | undefined;

  constructor(serde: LazySerde, topic: string) {
    this.#serde = serde;
    this.#topic = topic;
  }

  /** Forgets what the ids stood for. A long read calls this for each part of the log, since a restore may come between. */
  refresh(): void {
    this.#loaded = undefined;
  }

  /** Gives at most `maxLength` characters each of the key and of the value. */
  async decode(record: RecordContent, maxLength: number, fields = BOTH_FIELDS): Promise<DecodedParts> {
    const isWanted = (field: Field): boolean => fields.includes(field) && looksFramed(record, field);
    const decodedKey = isWanted('key') && (await this.#show(record, 'key', maxLength));
    const decodedValue = isWanted('value') && (await this.#show(record, 'value', maxLength));
    return { ...(decodedKey && { decodedKey }), ...(decodedValue && { decodedValue }) };
  }

  async #show(record: RecordContent, field: Field, maxLength: number): Promise<ShownDecoding | undefined> {
    if (this.#outage) return { type: 'bytes', reason: this.#outage, json: null, isTruncated: false };
    try {
      const [decoder, { previewJson }] = (this.#loaded ??= [
        (await this.#serde()).decoder(this.#topic),
        await import('../../schemas/json-preview.ts'),
      ]);
      const { value, format, framing } = (await decoder.decode(record, field))!;
      // A search runs this for each record, and V8 spreads two objects several times more slowly.
      if (framing) return Object.assign({}, format, previewJson(value, maxLength));
      return format.reason ? { ...format, json: null, isTruncated: false } : undefined;
    } catch (error) {
      // The records can be shown even while the registry's own topic has no leader.
      if (!(error instanceof UserError)) throw error;
      this.#outage = `The registry cannot be read: ${error.message}`;
      return this.#show(record, field, maxLength);
    }
  }
}
