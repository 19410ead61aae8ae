/**
 * The filter of `ottla consume` and of the HTTP API's search. A filter is plain data, and is never run as code. A record
 * must pass every condition that is given.
 */
import { isUtf8 } from 'node:buffer';
import type { Field, RecordContent } from '../schemas/framing.ts';
import { type FieldCondition, fieldMatcher, fieldQuickTest } from './json-field.ts';
import { anyCaseFinder, anyCaseQuickTest } from './text-search.ts';

export interface HeaderCondition {
  readonly name: string;
  /** One header of that name must have exactly this value. Without it, the header only has to exist. */
  readonly value?: string | Buffer;
}

export interface RecordFilter {
  /** The whole key, byte for byte, or its decoded JSON. */
  readonly key?: string | Buffer;
  readonly headers?: readonly HeaderCondition[];
  /** Text that must occur in the key, in the value, or in a header's name or value. */
  readonly text?: string;
  /** Whether `text` is compared without regard to case. The other conditions are always exact. */
  readonly ignoreCase?: boolean;
  /** Fields of a value that is JSON, or that a schema has decoded. */
  readonly fields?: readonly FieldCondition[];
}

/** The JSON of a key and of a value that a schema has decoded. */
export interface DecodedJson {
  readonly key?: string | null | undefined;
  readonly value?: string | null | undefined;
}

export interface RecordMatcher {
  /** The fields whose decoded JSON can change the verdict. The others need not be decoded. */
  readonly decodedFields: readonly Field[];
  /** A condition on the key or the value holds if it holds for the stored bytes or for the decoded JSON. */
  matches(record: RecordContent, decoded?: DecodedJson): boolean;
  /**
   * Tests a batch's uncompressed records all at once. If this is false, none of them matches by its stored bytes, so a
   * search need not read them.
   */
  mayMatchIn(records: Buffer): boolean;
}

/** Splits a condition as users type it, `name=value` or `name`, at its first equals sign. */
export function parseCondition(text: string): { name: string; value?: string } {
  const at = text.indexOf('=');
  return at < 0 ? { name: text } : { name: text.slice(0, at), value: text.slice(at + 1) };
}

export function compileFilter({
  key,
  headers = [],
  text,
  ignoreCase = false,
  fields = [],
}: RecordFilter): RecordMatcher {
  const recordTests: ((record: RecordContent, decoded: DecodedJson | undefined) => boolean)[] = [];
  const batchTests: ((records: Buffer) => boolean)[] = [];

  if (key !== undefined) {
    const wanted = Buffer.from(key);
    // A decoded key that is a string may be given without its quotes.
    const spellings: unknown[] = isUtf8(wanted) ? [wanted.toString(), JSON.stringify(wanted.toString())] : [];
    recordTests.push(
      (record, decoded) =>
        (record.key?.length === wanted.length && wanted.equals(record.key)) ||
        (decoded !== undefined && spellings.includes(decoded.key)),
    );
    batchTests.push((records) => records.includes(wanted));
  }
  for (const { name, value } of headers) {
    const wanted = value === undefined ? undefined : Buffer.from(value);
    recordTests.push((record) =>
      record.headers.some((header) => header.key === name && (!wanted || header.value?.equals(wanted))),
    );
    // A name that is not UTF-8 is read with replacement characters, which its bytes do not hold.
    const stored = wanted ?? Buffer.from(name.split('\ufffd')[0]!);
    batchTests.push((records) => records.includes(stored));
  }
  if (text) {
    const wanted = Buffer.from(text);
    const occursIn = ignoreCase ? anyCaseFinder(text) : (bytes: Buffer): boolean => bytes.includes(wanted);
    const has = (bytes: Buffer | null): boolean => bytes !== null && occursIn(bytes);
    const hasJson = (json: DecodedJson['key']): boolean => !!json && occursIn(Buffer.from(json));
    recordTests.push(
      (record, decoded) =>
        has(record.value) ||
        has(record.key) ||
        hasJson(decoded?.value) ||
        hasJson(decoded?.key) ||
        record.headers.some((header) => has(header.value) || has(Buffer.from(header.key))),
    );
    batchTests.push(ignoreCase ? anyCaseQuickTest(text) : occursIn);
  }
  for (const field of fields) {
    const hasField = fieldMatcher(field);
    recordTests.push(({ value }, decoded) => value !== null && hasField(decoded?.value ?? value.toString()));
    batchTests.push(fieldQuickTest(field));
  }

  const readsDecoded = { key: key !== undefined || !!text, value: fields.length > 0 || !!text };
  return {
    decodedFields: (['key', 'value'] as const).filter((field) => readsDecoded[field]),
    matches: (record, decoded) => recordTests.every((test) => test(record, decoded)),
    mayMatchIn: (records) => batchTests.every((test) => test(records)),
  };
}
