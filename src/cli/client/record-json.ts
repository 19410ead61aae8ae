/**
 * Converts between a record and the line of JSON that `consume --json` prints and `produce --json` reads. The
 * reference page of the commands documents the format.
 */
import { isUtf8 } from 'node:buffer';
import { fromBase64 } from '@exodus/bytes/base64.js';
import type { TopicRecord } from '../../admin/remote/fetched-records.ts';
import type { OutgoingRecord } from '../../admin/remote/producer.ts';
import { closestName, quote } from '../../host/wording.ts';
import type { RecordHeader } from '../../protocol/records/batch.ts';
import { headersByName, inHeaderOrder } from '../../protocol/records/headers.ts';
import type { ContentFormat } from '../../schemas/content-format.ts';
import type { Field } from '../../schemas/framing.ts';
import { compactJson, membersOf } from './json-members.ts';
import { BadLineError } from './lines.ts';

/** The members that stand beside a key or a value that names a schema. */
const DECODED_NAMES = {
  key: { json: 'decodedKey', format: 'keyFormat' },
  value: { json: 'decodedValue', format: 'valueFormat' },
} as const;
const FIELDS = ['topic', 'partition', 'offset', 'timestamp', 'key', 'value', 'headers', 'headerOrder'].concat(
  Object.values(DECODED_NAMES).flatMap(({ json, format }) => [json, format]),
);
const WITHOUT_JSON_HINT = 'to send each line as it is, leave out --json';

/**
 * These bounds recognize a timestamp in the wrong unit. For dates from 1973 on, a count of seconds is in the
 * first range, a count of microseconds is above the second bound, and a count of milliseconds lies between
 * them.
 */
const LIKELY_SECONDS = { min: 1e8, below: 1e11 };
const MIN_LIKELY_MICROSECONDS = 1e14;

/** The topic, partition and offset from which `consume --json` read a record. */
export interface RecordOrigin {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number | undefined;
}

export interface InputRecord extends OutgoingRecord {
  /**
   * Where the record was read from, if the JSON line names a topic. The line's partition is then stored here and not in
   * `partition`, because it may not apply to the target topic.
   */
  origin?: RecordOrigin;
  /**
   * What a line of JSON gives a subject's schema to encode. A key or a value without an entry is encoded from its bytes,
   * like a line of text.
   */
  toEncode?: Partial<Record<Field, JsonToEncode>>;
}

/** JSON text with its numbers as they were written, or the mark of a key or a value that `consume` left as bytes. */
export type JsonToEncode = { readonly json: string } | 'undecoded';

/** A key or a value that names a schema. It has no `json` if the format has a reason. */
export interface DecodedContent {
  readonly format: ContentFormat;
  readonly json?: string;
}

export type DecodedFields = Readonly<Record<Field, DecodedContent | undefined>>;

type JsonBytes = string | { base64: string } | null;

function bytesToJson(bytes: Buffer | null): JsonBytes {
  if (bytes === null) return null;
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') };
}

function decodedMembers(field: Field, content: DecodedContent | undefined): string {
  if (!content) return '';
  const names = DECODED_NAMES[field];
  const json = content.json === undefined ? '' : `,"${names.json}":${content.json}`;
  return `${json},"${names.format}":${JSON.stringify(content.format)}`;
}

/** `key` and `value` always hold the stored bytes, so that `produce --json` copies a record without a registry. */
export function formatRecord(record: TopicRecord, decoded?: DecodedFields): string {
  const { topic, partition, offset } = record;
  const headers = headersByName(record.headers, bytesToJson);
  const [timestamp, key, value] = [
    Number(record.timestamp),
    bytesToJson(record.key),
    bytesToJson(record.value),
  ];
  // A JSON object groups the values of a repeated name, and lists numeric names first. If that changes the
  // order of the headers, `headerOrder` records the original order.
  const printed = Object.entries(headers).flatMap(([name, values]) => [values].flat().map(() => name));
  const names = record.headers.map((header) => header.key);
  const headerOrder = names.some((name, index) => name !== printed[index]) ? names : undefined;
  const line = JSON.stringify({ topic, partition, offset, timestamp, key, value, headers, headerOrder });
  if (!decoded) return line;
  return `${line.slice(0, -1)}${decodedMembers('key', decoded.key)}${decodedMembers('value', decoded.value)}}`;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Returns the text of each member of an object. `JSON.parse` would silently keep only the last of a repeated name. */
function uniqueMembers(object: string): Map<string, string> {
  const members = new Map<string, string>();
  for (const [name, text] of membersOf(object)) {
    if (members.has(name))
      throw new BadLineError(`it has ${quote(name)} twice; keep one, or give a repeated header an array`);
    members.set(name, text);
  }
  return members;
}

const isBase64Object = (json: unknown): json is { base64: string } =>
  isObject(json) && typeof json.base64 === 'string' && Object.keys(json).length === 1;

/** Accepts a string, null or `{"base64": ...}`. */
function parseBytes(what: string, json: unknown): Buffer | null {
  if (json === null) return null;
  if (typeof json === 'string') {
    if (!json.isWellFormed())
      throw new BadLineError(`${what} has half of a surrogate pair; use {"base64": "..."}`);
    return Buffer.from(json);
  }
  if (!isBase64Object(json))
    throw new BadLineError(
      `${what} must be a string, null or {"base64": "..."}; put other JSON inside a string`,
    );
  try {
    return fromBase64(json.base64, { format: 'buffer' });
  } catch {
    throw new BadLineError(`${what} is not valid base64; use the standard alphabet, without spaces`);
  }
}

/**
 * Parses a key or a value. JSON other than `parseBytes` takes is stored as JSON. It is copied from `text`, the line's own
 * spelling, because parsing has rounded its numbers and may have reordered its names.
 */
function parseContent(what: string, json: unknown, text = 'null'): Buffer | null {
  if (isBase64Object(json)) uniqueMembers(text);
  else if (json !== null && typeof json !== 'string') return Buffer.from(compactJson(text));
  return parseBytes(what, json);
}

function parseHeaders(json: unknown, text = '{}'): RecordHeader[] {
  if (!isObject(json)) throw new BadLineError('"headers" must be an object, as in {"trace": "7f"}');
  uniqueMembers(text);
  if (Object.keys(json).some((name) => !name.isWellFormed()))
    throw new BadLineError("a header's name has half of a surrogate pair; rename it");
  return Object.entries(json).flatMap(([key, values]) =>
    [values].flat().map((value) => ({ key, value: parseBytes(`header ${quote(key)}`, value) })),
  );
}

function applyHeaderOrder(headers: RecordHeader[], order: unknown): RecordHeader[] {
  if (order === undefined || order === null) return headers;
  if (!Array.isArray(order) || order.some((name) => typeof name !== 'string'))
    throw new BadLineError('"headerOrder" must be an array of names, as in ["a", "b", "a"]');
  return inHeaderOrder(headers, order as string[]);
}

function parseWholeNumber(field: string, json: unknown, min: number): number | undefined {
  if (json === undefined || json === null) return undefined;
  if (typeof json === 'number' && Number.isSafeInteger(json) && json >= min) return json;
  throw new BadLineError(`"${field}" must be a whole number, ${min} or more`);
}

/**
 * Refuses a timestamp that seems to be in the wrong unit. Retention would delete a record dated in seconds at
 * its next check, and would never delete one dated in microseconds.
 */
function parseTimestamp(json: unknown): number | undefined {
  if (typeof json === 'number' && json >= LIKELY_SECONDS.min && json < LIKELY_SECONDS.below)
    throw new BadLineError(
      `"timestamp" is ${json}, which looks like seconds, and Kafka counts milliseconds; multiply it by 1000, or leave it out`,
    );
  if (typeof json === 'number' && json >= MIN_LIKELY_MICROSECONDS)
    throw new BadLineError(
      `"timestamp" looks like microseconds or nanoseconds, and Kafka counts milliseconds; divide it, or leave it out`,
    );
  // In Kafka, -1 means that a record has no timestamp.
  return parseWholeNumber('timestamp', json, -1);
}

function parsePartitionFields(json: Record<string, unknown>): Pick<InputRecord, 'partition' | 'origin'> {
  const { topic, offset } = json;
  const partition = parseWholeNumber('partition', json.partition, 0);
  if (partition === undefined || typeof topic !== 'string') return { partition };
  const isOffset = typeof offset === 'number' && Number.isSafeInteger(offset) && offset >= 0;
  return { origin: { topic, partition, offset: isOffset ? offset : undefined } };
}

function parseObject(line: string): Record<string, unknown> {
  try {
    const json: unknown = JSON.parse(line);
    if (isObject(json)) return json;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  throw new BadLineError(`it is not a JSON object such as {"key": "a", "value": "b"}; ${WITHOUT_JSON_HINT}`);
}

function jsonToEncode(
  field: Field,
  line: Record<string, unknown>,
  texts: ReadonlyMap<string, string>,
): JsonToEncode | undefined {
  const names = DECODED_NAMES[field];
  // A script that sets the value to null means a tombstone, also if it leaves the decoded value in the line.
  if (line[field] === null) return undefined;
  const decoded = texts.get(names.json);
  if (decoded !== undefined) return { json: decoded };
  if (isObject(line[names.format])) return 'undecoded';
  // A string in a line from `consume` is the text that was stored, which may be JSON itself.
  const isStored = typeof line[field] === 'string' && typeof line.topic === 'string';
  const json = isStored || isBase64Object(line[field]) ? undefined : texts.get(field);
  return json === undefined ? undefined : { json };
}

/**
 * Parses a line of JSON, which the caller has checked to be UTF-8. `encodedFields` are those that have a subject. Throws
 * BadLineError.
 */
export function parseRecord(line: Buffer, encodedFields: readonly Field[] = []): InputRecord {
  const text = line.toString();
  const json = parseObject(text);
  const texts = uniqueMembers(text);
  const unknown = Object.keys(json).find((field) => !FIELDS.includes(field));
  if (unknown !== undefined) {
    const closest = closestName(unknown, FIELDS);
    throw new BadLineError(
      `a record has no field ${quote(unknown)}; ${closest ? `write "${closest}"` : WITHOUT_JSON_HINT}`,
    );
  }
  for (const field of ['key', 'value'] as const) {
    const { json: name } = DECODED_NAMES[field];
    if (json[field] !== undefined || json[name] === undefined || encodedFields.includes(field)) continue;
    const flag = field === 'key' ? '--key-subject' : '--subject';
    throw new BadLineError(`it has "${name}" but no "${field}"; add ${flag} to encode it`);
  }
  if (json.value === undefined && json.decodedValue === undefined)
    throw new BadLineError('it has no "value"; give it one, or null for a tombstone');
  return {
    key: parseContent('"key"', json.key ?? null, texts.get('key')),
    value: parseContent('"value"', json.value ?? null, texts.get('value')),
    headers: applyHeaderOrder(parseHeaders(json.headers ?? {}, texts.get('headers')), json.headerOrder),
    timestamp: parseTimestamp(json.timestamp),
    ...parsePartitionFields(json),
    toEncode: Object.fromEntries(encodedFields.map((field) => [field, jsonToEncode(field, json, texts)])),
  };
}
