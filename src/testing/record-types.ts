// These types are published, so this file may import only types that need nothing from Node.
import type { ContentFormat } from './schema-types.ts';

/** Node's `Buffer`, or `Uint8Array` in a project that does not have Node's types. */
export type Bytes = typeof globalThis extends { Buffer: { alloc(size: number): infer Type } }
  ? Type
  : Uint8Array;

/** A key, a value or a header's value. A string is stored as UTF-8. */
export type Content = string | Uint8Array | null;

/** A record to pass to `produce()`. */
export interface NewRecord<Value = Content, Key = Content> {
  key?: Key | null | undefined;
  /** The record's value. Null makes the record a tombstone. */
  value: Value | null;
  /** The headers, by name. An array gives one header of that name for each of its values. */
  headers?: Record<string, Content | readonly Content[] | undefined> | undefined;
  /**
   * The partition to write to. By default it follows from the key's hash, as in Kafka's producer, and all
   * records of one call that have no key go to one partition. If you pass a record that `records()` returned
   * for another topic, and it has a key, its partition is ignored.
   */
  partition?: number | undefined;
  /** The timestamp, in milliseconds since 1970. The default is the broker's current time. */
  timestamp?: number | undefined;
}

/** Where a record is stored, and its timestamp in milliseconds since 1970. */
export interface RecordPlace {
  topic: string;
  partition: number;
  offset: number;
  timestamp: number;
}

/**
 * A record that was read from a topic. A key, value or header that is not UTF-8 is returned as a Buffer even
 * without `encoding: 'buffer'`, so `Buffer.from(record.value)` always gives the stored bytes. For binary
 * data, pass that option so that the type is right too.
 */
export interface StoredRecord<Value = string> extends RecordPlace {
  key: Value | null;
  value: Value | null;
  /** The headers, by name. A name that occurs more than once has an array of its values. */
  headers: Record<string, Value | null | (Value | null)[]>;
}

/** What a key or a value is decoded to, unless the caller names its type. As with `JSON.parse`, it can be anything. */
// oxlint-disable-next-line typescript/no-explicit-any
export type DecodedValue = any;

/**
 * A record that was read with `encoding: 'decoded'`. An integer beyond 2^53 is a bigint, a decimal and a time are
 * strings, and bytes are a Buffer. `produce()` takes such a record as it is, or with a changed key or value.
 */
export interface DecodedRecord<Value = DecodedValue, Key = DecodedValue> extends RecordPlace {
  key: Key | null;
  value: Value | null;
  headers: StoredRecord['headers'];
  /** How the key was decoded, or why it was not. It is null if there is no key. */
  keyFormat: ContentFormat | null;
  /** How the value was decoded, or why it was not. It is null for a tombstone. */
  valueFormat: ContentFormat | null;
}

/** The options of `waitForRecords()`. */
export interface RecordsWait<Value = string, Tested = StoredRecord<Value>> {
  /** The number of matching records to wait for. The default is 1. */
  count?: number | undefined;
  /**
   * Only records for which this returns a truthy value match. It may be async. Each record is tested once, one at a
   * time, in the order of its partition. If the function throws or rejects, so does the wait.
   */
  where?: ((record: Tested) => unknown) | undefined;
  /** How long to wait before rejecting with an explanation. The default is 4,000 ms. */
  timeoutMs?: number | undefined;
}
