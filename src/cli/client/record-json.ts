/** A record as a line of JSON: what `consume --json` prints and `produce --json` reads. docs/commands.md has the shape. */
import { isUtf8 } from 'node:buffer';
import type { TopicRecord } from '../../client/fetched.ts';
import type { OutgoingRecord } from '../../client/producer.ts';
import { closestName, quote } from '../../config/wording.ts';
import type { RecordHeader } from '../../protocol/records/batch.ts';
import { headersByName } from '../../protocol/records/headers.ts';
import { fromBase64, hasHalfPair } from '../lossless.ts';
import { BadLine } from './lines.ts';
import { repeatedName } from './repeated-name.ts';

const FIELDS = ['topic', 'partition', 'offset', 'timestamp', 'key', 'value', 'headers'];
const AS_VALUES = 'to send each line as it is, leave out --json';

type JsonBytes = string | { base64: string } | null;

function jsonOf(bytes: Buffer | null): JsonBytes {
  if (bytes === null) return null;
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') };
}

export function formatRecord(record: TopicRecord): string {
  const { topic, partition, offset } = record;
  const headers = headersByName(record.headers, jsonOf);
  const [timestamp, key, value] = [Number(record.timestamp), jsonOf(record.key), jsonOf(record.value)];
  return JSON.stringify({ topic, partition, offset, timestamp, key, value, headers });
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Other JSON is refused, since parsing has already rounded its numbers. */
function bytesOf(what: string, json: unknown): Buffer | null {
  if (json === null) return null;
  if (typeof json === 'string') {
    if (hasHalfPair(json)) throw new BadLine(`${what} has half of a surrogate pair; use {"base64": "..."}`);
    return Buffer.from(json);
  }
  if (!isObject(json) || typeof json.base64 !== 'string' || Object.keys(json).length > 1)
    throw new BadLine(`${what} must be a string, null or {"base64": "..."}; put other JSON inside a string`);
  const bytes = fromBase64(json.base64);
  if (!bytes) throw new BadLine(`${what} is not valid base64`);
  return bytes;
}

function headersOf(json: unknown): RecordHeader[] {
  if (!isObject(json)) throw new BadLine('"headers" must be an object, as in {"trace": "7f"}');
  if (Object.keys(json).some(hasHalfPair))
    throw new BadLine("a header's name has half of a surrogate pair; rename it");
  return Object.entries(json).flatMap(([key, values]) =>
    [values].flat().map((value) => ({ key, value: bytesOf(`header ${quote(key)}`, value) })),
  );
}

function numberOf(field: string, json: unknown, least: number): number | undefined {
  if (json === undefined || json === null) return undefined;
  if (typeof json === 'number' && Number.isSafeInteger(json) && json >= least) return json;
  throw new BadLine(`"${field}" must be a whole number, ${least} or more`);
}

function objectIn(line: Buffer): Record<string, unknown> {
  if (!isUtf8(line)) throw new BadLine('it is not UTF-8; write other bytes as {"base64": "..."}');
  try {
    const json: unknown = JSON.parse(line.toString());
    if (isObject(json)) return json;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  throw new BadLine(`it is not a JSON object such as {"key": "a", "value": "b"}; ${AS_VALUES}`);
}

/** `topic` and `offset` say where a record was, and are passed over. Throws BadLine. */
export function parseRecord(line: Buffer): OutgoingRecord {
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
    headers: headersOf(json.headers ?? {}),
    partition: numberOf('partition', json.partition, 0),
    // -1 is Kafka's mark of a record without a time.
    timestamp: numberOf('timestamp', json.timestamp, -1),
  };
}
