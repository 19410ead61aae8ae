/**
 * Decodes a topic's keys and values: by the registry, else as JSON, else as text, else as bytes.
 *
 * The id prefix is only a zero byte and a number, so much binary data seems to have one: a Java Long, a length in front
 * of a message, or what Kafka Streams writes to its own topics. Such data is bytes without a reason, and nothing is wrong
 * with it. A reason is given only if the registry has the subject `<topic>-key` or `<topic>-value`, or if the data has
 * none of those shapes.
 */
import { realClock } from '../host/clock.ts';
import { Pacer } from '../host/pacer.ts';
import type { ContentFormat } from './content-format.ts';
import { type Codec, SchemaError, type SchemaType, ValueError } from './format.ts';
import {
  type Field,
  type Frame,
  type Framing,
  readFrames,
  type RecordContent,
  type SchemaName,
} from './framing.ts';
import { decodePlain } from './plain-content.ts';
import { contextPrefix } from './resolve.ts';
import type { SchemaLookups, SchemaText } from './source.ts';
import type { Value } from './value.ts';

const FORMAT_TYPES = { AVRO: 'avro', PROTOBUF: 'protobuf', JSON: 'json-schema' } as const;

/** Confluent Cloud counts its ids from 100,001, and every other registry from 1. */
const MAX_LIKELY_ID = 10_000_000;
const LONG_BYTES = 8;
/** Kafka Streams appends a window's start to a key. A changelog adds a sequence number, and a session its end. */
const WINDOW_SUFFIX_BYTES = [8, 12, 16];
/** Kafka Streams wraps the user's bytes in formats of its own in these topics, though their subjects exist. */
const STREAMS_TOPIC = /-(?:changelog|repartition|subscription-(?:registration|response)-topic)$/;
/** Random bytes name ever more ids, so a decoder forgets its lookups when it has this many. */
const MAX_LOOKUPS = 1000;
/** A decoder lets the event loop turn this often, so that Kafka's clients are served meanwhile. */
const SLICE_MS = 10;

export type DecodeFailure = 'unknown-schema' | 'unusable-schema' | 'wrong-data';

export interface Decoded {
  /** It shares no memory with the record. */
  readonly value: Value;
  readonly format: ContentFormat;
  /** This is set if the format has a reason. */
  readonly failure?: DecodeFailure;
  /** This is set if a schema has decoded it. */
  readonly framing?: Framing;
  /** Gives a new copy of the value. It is set unless the value is the stored text or bytes. */
  readonly decodeAgain?: () => Value;
}

interface Failed {
  readonly failure: DecodeFailure;
  readonly reason: string;
}

interface Usable {
  readonly type: SchemaType;
  readonly codec: Codec;
}

const describe = (name: SchemaName): string =>
  'schemaId' in name ? `id ${name.schemaId}` : `GUID ${name.schemaGuid}`;

/** Whether the bytes are explained as well by a number, or by a length in front of data, as by an id. */
function hasOtherShape(bytes: Buffer): boolean {
  const id = bytes.readInt32BE(1);
  // gRPC writes a zero byte and then the length. Most other formats begin with the length.
  const startsWithLength = id === bytes.length - 5 || bytes.readInt32BE(0) === bytes.length - 4;
  return bytes.length === LONG_BYTES || id > MAX_LIKELY_ID || startsWithLength;
}

function decodeFrame({ framing, name, payload }: Frame, { type, codec }: Usable): Decoded | Failed {
  try {
    // A codec's values may be views of its input, which may be a view of a buffer that is used again.
    const decode = (): ReturnType<Codec['decode']> => codec.decode(Buffer.from(payload));
    const { value, message } = decode();
    const format = { type: FORMAT_TYPES[type], ...name, ...(message && { message }) };
    return { value, format, framing, decodeAgain: () => decode().value };
  } catch (error) {
    if (!(error instanceof ValueError || error instanceof SchemaError)) throw error;
    const reason = `The data does not decode by the schema with the ${describe(name)}: ${error.message}`;
    return { failure: 'wrong-data', reason };
  }
}

/** Protobuf skips what it does not know, so it decodes many a number. A serializer would have written other bytes. */
function encodesBack({ value, format }: Decoded, { payload }: Frame, { codec }: Usable): boolean {
  try {
    return codec.encode(value, format.message).subarray(-payload.length).equals(payload);
  } catch (error) {
    if (!(error instanceof ValueError || error instanceof SchemaError)) throw error;
    return false;
  }
}

export class RecordDecoder {
  readonly #topic: string;
  readonly #source: SchemaLookups;
  readonly #codecOf: (schema: SchemaText) => Promise<Codec>;
  readonly #lookups = new Map<string, Usable | Failed>();
  #pauseAtMs = realClock.monotonicMs() + SLICE_MS;
  #fieldsWithSubject: Promise<Field[]> | undefined;

  constructor(topic: string, source: SchemaLookups, codecOf: (schema: SchemaText) => Promise<Codec>) {
    this.#topic = topic;
    this.#source = source;
    this.#codecOf = codecOf;
  }

  /**
   * Resolves to null for a missing key or a tombstone. The record's buffers must not change until then. It rejects only
   * if the registry cannot be asked.
   */
  async decode(record: RecordContent, field: Field): Promise<Decoded | null> {
    const bytes = record[field];
    if (!bytes) return null;
    if (this.#isPauseDue()) await this.#pause();
    let first: (Failed & Frame) | undefined;
    for (const frame of readFrames(record, field)) {
      const outcome = await this.#tryFrame(bytes, frame, field);
      if (outcome && 'value' in outcome) return outcome;
      if (this.#isPauseDue()) await this.#pause();
      first ??= outcome && { ...outcome, ...frame };
    }
    if (!first) {
      const plain = decodePlain(bytes);
      return plain.format.type === 'json' ? { ...plain, decodeAgain: () => decodePlain(bytes).value } : plain;
    }
    const { failure, reason, name } = first;
    const format = { type: 'bytes', ...name, reason: /[.?]$/.test(reason) ? reason : `${reason}.` } as const;
    return { value: Buffer.from(bytes), format, failure };
  }

  /** Whether the registry, in any context, has the subject that serializers use for this field by default. */
  async hasSubject(field: Field): Promise<boolean> {
    this.#fieldsWithSubject ??= this.#source.subjects().then((subjects) => {
      const names = subjects.map((subject) => subject.slice(contextPrefix(subject).length));
      return (['key', 'value'] as const).filter((each) => names.includes(`${this.#topic}-${each}`));
    });
    return (await this.#fieldsWithSubject).includes(field);
  }

  /** A few bytes can decode to a million values, so the work is timed and not counted. */
  #isPauseDue(): boolean {
    return realClock.monotonicMs() >= this.#pauseAtMs;
  }

  async #pause(): Promise<void> {
    await new Pacer(realClock).sleep(0);
    this.#pauseAtMs = realClock.monotonicMs() + SLICE_MS;
  }

  /** Resolves to undefined if the bytes only look like a frame. */
  async #tryFrame(bytes: Buffer, frame: Frame, field: Field): Promise<Decoded | Failed | undefined> {
    const isDoubtful = frame.framing === 'prefix' && hasOtherShape(bytes) && !(await this.hasSubject(field));
    const mayBeLong = isDoubtful && bytes.length === LONG_BYTES;
    // Otherwise a topic of large numbers would cost a lookup for each record.
    if (mayBeLong && bytes.readInt32BE(1) > MAX_LIKELY_ID) return undefined;
    const schema = await this.#lookUp(frame.name, field);
    const isExcused = isDoubtful || STREAMS_TOPIC.test(this.#topic);
    if ('failure' in schema) return isExcused ? undefined : schema;
    const outcome = decodeFrame(frame, schema);
    if ('value' in outcome) return mayBeLong && !encodesBack(outcome, frame, schema) ? undefined : outcome;
    return isExcused || (field === 'key' && (await this.#hasWindow(frame, schema))) ? undefined : outcome;
  }

  async #hasWindow(frame: Frame, schema: Usable): Promise<boolean> {
    for (const suffixBytes of WINDOW_SUFFIX_BYTES.filter((each) => each < frame.payload.length)) {
      if (this.#isPauseDue()) await this.#pause();
      if ('value' in decodeFrame({ ...frame, payload: frame.payload.subarray(0, -suffixBytes) }, schema))
        return true;
    }
    return false;
  }

  async #lookUp(name: SchemaName, field: Field): Promise<Usable | Failed> {
    const key = `${field} ${describe(name)}`;
    const found = this.#lookups.get(key) ?? (await this.#ask(name, field));
    if (this.#lookups.size >= MAX_LOOKUPS) this.#lookups.clear();
    this.#lookups.set(key, found);
    return found;
  }

  async #ask(name: SchemaName, field: Field): Promise<Usable | Failed> {
    const schema = await ('schemaId' in name
      ? this.#source.byId(name.schemaId, `${this.#topic}-${field}`)
      : this.#source.byGuid(name.schemaGuid));
    if (!schema)
      return { failure: 'unknown-schema', reason: `The registry has no schema with the ${describe(name)}` };
    try {
      return { type: schema.type, codec: await this.#codecOf(schema) };
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      const reason = `The schema with the ${describe(name)} cannot be used: ${error.message}`;
      return { failure: 'unusable-schema', reason };
    }
  }
}
