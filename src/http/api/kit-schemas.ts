/** The schemas that the test kit's routes share. */
import { Bytes, DECODED_PARTS, toBuffer, z } from './schemas.ts';

export const isJsonObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const PROTO = /^_*__proto__$/;

/**
 * An object whose names the user chooses, such as headers. Read it with `namedEntries`. Zod drops the name `__proto__`,
 * so such a name carries one more underscore in between.
 */
export function byName<Value>(value: z.ZodType<Value>): z.ZodType<Record<string, Value>> {
  const escape = ([name, each]: [string, unknown]): [string, unknown] => [
    PROTO.test(name) ? `_${name}` : name,
    each,
  ];
  return z.preprocess(
    (given) => (isJsonObject(given) ? Object.fromEntries(Object.entries(given).map(escape)) : given),
    z.record(z.string(), value),
  );
}

export function namedEntries<Value>(parsed: Record<string, Value> = {}): [string, Value][] {
  return Object.entries(parsed).map(([name, value]) => [PROTO.test(name) ? name.slice(1) : name, value]);
}

export const Content = z.union([Bytes, z.null()], {
  error: 'expected a string, null, or { "base64": "..." }',
});

export const toContent = (content: Bytes | null = null): Buffer | null =>
  content === null ? null : toBuffer(content);

export const HeaderValues = z.union([Content, z.array(Content)], {
  error: 'expected a string, null, { "base64": "..." }, or an array of those',
});

export const RecordPlace = z
  .object({ topic: z.string(), partition: z.int(), offset: z.int(), timestamp: z.number() })
  .openapi('RecordPlace');

export const StoredRecord = z
  .object({
    ...RecordPlace.shape,
    key: Content,
    value: Content,
    headers: z.record(z.string(), HeaderValues).describe('A name that occurs more than once has an array.'),
    ...DECODED_PARTS,
  })
  .openapi('StoredRecord');

export const Records = z.object({ records: z.array(StoredRecord) }).openapi('StoredRecords');

export const Timeout = z.int().min(0).nullable();

/** One of many names. The test kit checks it, because its error suggests the nearest name. */
export const nameFrom = (names: readonly string[]): z.ZodString => z.string().openapi({ enum: [...names] });
