/** A record as a line of JSON: what `consume --json` prints and `produce --json` reads. docs/commands.md has the shape. */
import { isUtf8 } from 'node:buffer';
import { fromBase64 } from '@exodus/bytes/base64.js';
import type { TopicRecord } from '../../admin/remote/fetched-records.ts';
import type { OutgoingRecord } from '../../admin/remote/producer.ts';
import { closestName, quote } from '../../host/wording.ts';
import type { RecordHeader } from '../../protocol/records/batch.ts';
import { headersByName } from '../../protocol/records/headers.ts';
import { BadLine } from './lines.ts';
import { repeatedName } from './repeated-name.ts';

const FIELDS = ['topic', 'partition', 'offset', 'timestamp', 'key', 'value', 'headers', 'headerOrder'];
const AS_VALUES = 'to send each line as it is, leave out --json';

/** Times from 1973 on have these sizes in seconds, and in microseconds. In milliseconds they lie between the two. */
const SECONDS = { least: 1e8, below: 1e11 };
const LEAST_MICROSECONDS = 1e14;

/** Where a record was read. */
export interface Origin {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number | undefined;
}

export interface InputRecord extends OutgoingRecord {
  /** A line that names a topic has this in place of `partition`. */
  origin?: Origin;
}

type JsonBytes = string | { base64: string } | null;

function jsonOf(bytes: Buffer | null): JsonBytes {
  if (bytes === null) return null;
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') };
}

export function formatRecord(record: TopicRecord): string {
  const { topic, partition, offset } = record;
  const headers = headersByName(record.headers, jsonOf);
  const [timestamp, key, value] = [Number(record.timestamp), jsonOf(record.key), jsonOf(record.value)];
  // An object groups the values of one name, and puts names that are numbers first.
  const printed = Object.entries(headers).flatMap(([name, values]) => [values].flat().map(() => name));
  const names = record.headers.map((header) => header.key);
  const headerOrder = names.some((name, index) => name !== printed[index]) ? names : undefined;
  return JSON.stringify({ topic, partition, offset, timestamp, key, value, headers, headerOrder });
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Other JSON is refused, since parsing has already rounded its numbers. */
function bytesOf(what: string, json: unknown): Buffer | null {
  if (json === null) return null;
  if (typeof json === 'string') {
    if (!json.isWellFormed())
      throw new BadLine(`${what} has half of a surrogate pair; use {"base64": "..."}`);
    return Buffer.from(json);
  }
  if (!isObject(json) || typeof json.base64 !== 'string' || Object.keys(json).length > 1)
    throw new BadLine(`${what} must be a string, null or {"base64": "..."}; put other JSON inside a string`);
  try {
    return fromBase64(json.base64, { format: 'buffer' });
  } catch {
    throw new BadLine(`${what} is not valid base64; use the standard alphabet, without spaces`);
  }
}

function headersOf(json: unknown): RecordHeader[] {
  if (!isObject(json)) throw new BadLine('"headers" must be an object, as in {"trace": "7f"}');
  if (Object.keys(json).some((name) => !name.isWellFormed()))
    throw new BadLine("a header's name has half of a surrogate pair; rename it");
  return Object.entries(json).flatMap(([key, values]) =>
    [values].flat().map((value) => ({ key, value: bytesOf(`header ${quote(key)}`, value) })),
  );
}

/** A script may have changed `headers` since: a name that is gone is passed over, and new headers come last. */
function inOrder(headers: RecordHeader[], order: unknown): RecordHeader[] {
  if (order === undefined || order === null) return headers;
  if (!Array.isArray(order) || order.some((name) => typeof name !== 'string'))
    throw new BadLine('"headerOrder" must be an array of names, as in ["a", "b", "a"]');
  const byName = new Map<unknown, RecordHeader[]>();
  for (const header of headers.toReversed())
    if (!byName.get(header.key)?.push(header)) byName.set(header.key, [header]);
  const named = order.flatMap((name) => byName.get(name)?.pop() ?? []);
  return [...new Set([...named, ...headers])];
}

function numberOf(field: string, json: unknown, least: number): number | undefined {
  if (json === undefined || json === null) return undefined;
  if (typeof json === 'number' && Number.isSafeInteger(json) && json >= least) return json;
  throw new BadLine(`"${field}" must be a whole number, ${least} or more`);
}

/** Retention would delete a record that is dated in seconds at its next check, and never one in microseconds. */
function timestampOf(json: unknown): number | undefined {
  if (typeof json === 'number' && json >= SECONDS.least && json < SECONDS.below)
    throw new BadLine(
      `"timestamp" is ${json}, which looks like seconds, and Kafka counts milliseconds; multiply it by 1000, or leave it out`,
    );
  if (typeof json === 'number' && json >= LEAST_MICROSECONDS)
    throw new BadLine(
      `"timestamp" looks like microseconds or nanoseconds, and Kafka counts milliseconds; divide it, or leave it out`,
    );
  // -1 is Kafka's mark of a record without a time.
  return numberOf('timestamp', json, -1);
}

function placeOf(json: Record<string, unknown>): Pick<InputRecord, 'partition' | 'origin'> {
  const { topic, offset } = json;
  const partition = numberOf('partition', json.partition, 0);
  if (partition === undefined || typeof topic !== 'string') return { partition };
  const isOffset = typeof offset === 'number' && Number.isSafeInteger(offset) && offset >= 0;
  return { origin: { topic, partition, offset: isOffset ? offset : undefined } };
}

function objectIn(line: Buffer): Record<string, unknown> {
  try {
    const json: unknown = JSON.parse(line.toString());
    if (isObject(json)) return json;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  throw new BadLine(`it is not a JSON object such as {"key": "a", "value": "b"}; ${AS_VALUES}`);
}

/** The line must be UTF-8. Throws BadLine. */
export function parseRecord(line: Buffer): InputRecord {
  const json = objectIn(line);
  const repeated = repeatedName(line.toString());
  if (repeated !== undefined)
    throw new BadLine(`it has ${quote(repeated)} twice; keep one, or give a repeated header an array`);
  const unknown = Object.keys(json).find((field) => !FIELDS.includes(field));
  if (unknown !== undefined) {
    const meant = closestName(unknown, FIELDS);
    throw new BadLine(`a record has no field ${quote(unknown)}; ${meant ? `write "${meant}"` : AS_VALUES}`);
  }
  if (json.value === undefined) throw new BadLine('it has no "value"; give it one, or null for a tombstone');
  return {
    key: bytesOf('"key"', json.key ?? null),
    value: bytesOf('"value"', json.value),
    headers: inOrder(headersOf(json.headers ?? {}), json.headerOrder),
    timestamp: timestampOf(json.timestamp),
    ...placeOf(json),
  };
}
