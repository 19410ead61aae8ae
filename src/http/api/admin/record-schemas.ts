/** The parameters and the answers of the routes that read records. */
import { EXTRAS } from '../../../admin/local/chunk-records.ts';
import type { RecordQuery } from '../../../admin/local/record-pages.ts';
import { RECORD_KINDS } from '../../../admin/local/shown-record.ts';
import { parseCondition, type RecordFilter } from '../../../admin/record-filter.ts';
import { badOption } from '../../../config/argument-checks.ts';
import { booleanParameter, Bytes, DECODED_PARTS, integerParameter, listParameter, z } from '../schemas.ts';
import { Int64, Time, toMilliseconds } from './common.ts';

const MAX_CONDITIONS = 16;
const MAX_CONDITION_LENGTH = 4096;

type Parsed<Shape extends Record<string, z.ZodType>> = z.output<z.ZodObject<Shape>>;

export const SELECTION = {
  partition: listParameter(integerParameter()).optional().describe('The default is all partitions.'),
  include: listParameter(z.enum(EXTRAS))
    .default([])
    .describe('Also show aborted records, transaction markers, or the records of open transactions.'),
  cursor: z.string().optional().describe('Begin at a cursor from an earlier answer.'),
};

export const START = {
  from: z.enum(['earliest', 'latest']).optional(),
  offset: integerParameter(z.int())
    .optional()
    .describe('Begin with this offset. A negative one counts from the end.'),
  time: z
    .preprocess((text) => (typeof text === 'string' && /^\d+$/.test(text) ? Number(text) : text), Time)
    .optional()
    .describe('Begin before the first record at or after this time: milliseconds, or ISO 8601 with a zone.'),
  direction: z
    .enum(['forward', 'backward'])
    .optional()
    .describe('The default is backward only with from=latest.'),
};

const Condition = z.string().max(MAX_CONDITION_LENGTH);

export const FILTER = {
  key: Condition.optional().describe('The whole key, as it is stored or as it is decoded.'),
  keyBase64: z.base64().optional().describe('The whole key, if it is not text.'),
  header: listParameter(Condition).default([]).describe('`name=value`, or `name` for any value.'),
  text: Condition.optional().describe(
    'Text that occurs in the key, the value or a header, stored or decoded.',
  ),
  ignoreCase: booleanParameter().default(false).describe('It applies to `text`.'),
  field: listParameter(Condition)
    .default([])
    .describe('A field of a JSON or decoded value: `customer.id=7`, or `customer.id`.'),
};

export const ShownRecord = z
  .object({
    partition: z.int(),
    offset: z.int(),
    kind: z.enum(RECORD_KINDS),
    timestamp: Int64,
    timestampType: z.enum(['CreateTime', 'LogAppendTime']),
    producerId: Int64.nullable(),
    key: Bytes.nullable(),
    value: Bytes.nullable(),
    headers: z.array(z.object({ name: z.string(), value: Bytes.nullable() })),
    ...DECODED_PARTS,
    keyBytes: z.int().nullable(),
    valueBytes: z.int().nullable(),
    headerCount: z.int(),
    isTruncated: z.boolean().describe('Whether the key, the value or the headers are cut short.'),
  })
  .openapi('ShownRecord');

export function parseStart(
  query: Parsed<typeof START & typeof SELECTION>,
): Pick<RecordQuery, 'from' | 'isBackward'> {
  const { from, offset, time, cursor, direction } = query;
  const given = Object.entries({ from, offset, time, cursor }).filter(([, value]) => value !== undefined);
  if (given.length > 1)
    throw badOption(`${given.map(([name]) => name).join(' and ')} each say where to begin; give one.`);
  const isBackward = direction ? direction === 'backward' : from === 'latest';
  if (cursor !== undefined) return { from: { cursor }, isBackward };
  if (offset !== undefined) return { from: { offset }, isBackward };
  if (time !== undefined) return { from: { timeMs: toMilliseconds(time) }, isBackward };
  return { from: from ?? (isBackward ? 'latest' : 'earliest'), isBackward };
}

export function parseFilter({
  key,
  keyBase64,
  header,
  text,
  ignoreCase,
  field,
}: Parsed<typeof FILTER>): RecordFilter {
  if (key !== undefined && keyBase64 !== undefined)
    throw badOption('key and keyBase64 each give the key; give one.');
  if (header.length + field.length > MAX_CONDITIONS)
    throw badOption(`A filter may have ${MAX_CONDITIONS} headers and fields in all; give fewer.`);
  return {
    key: keyBase64 === undefined ? key : Buffer.from(keyBase64, 'base64'),
    headers: header.map(parseCondition),
    text,
    ignoreCase,
    fields: field.map(parseCondition),
  };
}
