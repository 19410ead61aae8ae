/**
 * The filter of `ottla consume` and of the HTTP API's search. A filter is plain data, and is never run as code. A record
 * must pass every condition that is given.
 */
import type { LogRecord } from '../protocol/records/batch.ts';
import { type FieldCondition, fieldMatcher } from './json-field.ts';

export interface HeaderCondition {
  readonly name: string;
  /** One header of that name must have exactly this value. Without it, the header only has to exist. */
  readonly value?: string | Buffer;
}

export interface RecordFilter {
  /** The whole key, byte for byte. */
  readonly key?: string | Buffer;
  readonly headers?: readonly HeaderCondition[];
  /** Text that must occur in the key, in the value, or in a header's name or value. */
  readonly text?: string;
  /** Whether `text` is compared without regard to case. The other conditions are always exact. */
  readonly ignoreCase?: boolean;
  /** Fields of a value that is JSON. */
  readonly fields?: readonly FieldCondition[];
}

type Content = Pick<LogRecord, 'key' | 'value' | 'headers'>;

export interface RecordMatcher {
  matches(record: Content): boolean;
  /**
   * Tests a batch's uncompressed records all at once. If this is false, none of them matches, so a search need not
   * decode them.
   */
  mayMatchIn(records: Buffer): boolean;
}

/** Splits a condition as users type it, `name=value` or `name`, at its first equals sign. */
export function parseCondition(text: string): { name: string; value?: string } {
  const at = text.indexOf('=');
  return at < 0 ? { name: text } : { name: text.slice(0, at), value: text.slice(at + 1) };
}

function textFinder(text: string, ignoreCase: boolean): (bytes: Buffer) => boolean {
  // Upper case is used because a letter's lower case can depend on its neighbours, as that of the Greek sigma does.
  const [wanted, upperCase] = [Buffer.from(text), text.toUpperCase()];
  return ignoreCase
    ? (bytes) => bytes.toString().toUpperCase().includes(upperCase)
    : (bytes) => bytes.includes(wanted);
}

export function compileFilter({
  key,
  headers = [],
  text,
  ignoreCase = false,
  fields = [],
}: RecordFilter): RecordMatcher {
  const recordTests: ((record: Content) => boolean)[] = [];
  const batchTests: ((records: Buffer) => boolean)[] = [];

  if (key !== undefined) {
    const wanted = Buffer.from(key);
    recordTests.push((record) => record.key?.length === wanted.length && wanted.equals(record.key));
    batchTests.push((records) => records.includes(wanted));
  }
  for (const { name, value } of headers) {
    const wanted = value === undefined ? undefined : Buffer.from(value);
    recordTests.push((record) =>
      record.headers.some((header) => header.key === name && (!wanted || header.value?.equals(wanted))),
    );
    if (wanted) batchTests.push((records) => records.includes(wanted));
  }
  if (text) {
    const occursIn = textFinder(text, ignoreCase);
    const has = (bytes: Buffer | null): boolean => bytes !== null && occursIn(bytes);
    recordTests.push(
      (record) =>
        has(record.value) ||
        has(record.key) ||
        record.headers.some((header) => has(header.value) || has(Buffer.from(header.key))),
    );
    batchTests.push(occursIn);
  }
  for (const field of fields) {
    const hasField = fieldMatcher(field);
    recordTests.push(({ value }) => value !== null && hasField(value.toString()));
  }

  return {
    matches: (record) => recordTests.every((test) => test(record)),
    mayMatchIn: (records) => batchTests.every((test) => test(records)),
  };
}
