/** The routes of the test kit's `produce`, `records` and `seed`. */
import { recordToJson } from '../record-json.ts';
import { checkInput } from './input.ts';
import {
  byName,
  Content,
  HeaderValues,
  isJsonObject,
  namedEntries,
  RecordPlace,
  Records,
  toContent,
} from './kit-schemas.ts';
import { sizeGuard } from './kit-waits.ts';
import type { ApiContext, Router } from './router.ts';
import { Bytes, toBuffer, z } from './schemas.ts';

const NewRecord = z
  .strictObject({
    key: Content.optional(),
    value: Content.describe('Null makes the record a tombstone. JSON goes in as a string.'),
    headers: byName(HeaderValues).optional(),
    partition: z.int().min(0).optional().describe("By default the key's hash chooses it."),
    timestamp: z.int().min(-1).optional(),
    topic: z.string().optional().describe('Lets a record that was read be produced again.'),
    offset: z.int().optional().describe('Is ignored.'),
  })
  .openapi('NewRecord');

const mapValues = (object: object, convert: (value: unknown) => unknown): object =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, convert(value)]));

/** In a seed's record, `{ base64 }` stands for bytes. Any other object is stored as JSON. */
function seedContent(value: unknown): unknown {
  const isBytes = isJsonObject(value) && Object.keys(value).join() === 'base64';
  return isBytes
    ? toBuffer(checkInput('body', z.object({ record: Bytes }), { record: value }).record)
    : value;
}

function seedRecord(record: unknown): unknown {
  if (!isJsonObject(record)) return record;
  const { key, value, headers } = record;
  const headerValues = (values: unknown): unknown =>
    Array.isArray(values) ? values.map(seedContent) : seedContent(values);
  return {
    ...record,
    key: seedContent(key),
    value: seedContent(value),
    headers: isJsonObject(headers) ? mapValues(headers, headerValues) : headers,
  };
}

/** Decodes the bytes in a seed's topics. Whatever has the wrong shape is left for the seed's own checks. */
function seedTopics(topics: unknown): unknown {
  const convert = (topic: unknown): unknown =>
    isJsonObject(topic) && Array.isArray(topic.records)
      ? { ...topic, records: topic.records.map(seedRecord) }
      : topic;
  if (Array.isArray(topics)) return topics.map(convert);
  return isJsonObject(topics) ? mapValues(topics, convert) : topics;
}

export function kitRecordRoutes(router: Router, { kit, controls }: ApiContext): void {
  const params = { topic: z.string() };

  router.json(
    {
      name: 'produce',
      method: 'post',
      path: '/api/topics/{topic}/records',
      summary: 'Store records',
      description: 'A missing topic is auto-created. If any record is invalid, none is stored.',
      params,
      body: z.strictObject({ records: z.array(NewRecord) }),
      response: z.object({ records: z.array(RecordPlace) }),
    },
    async ({ params: { topic }, body }) => {
      const records = body.records.map(({ key, value, headers, ...rest }) => ({
        ...rest,
        key: toContent(key),
        value: toContent(value),
        headers: Object.fromEntries(
          namedEntries(headers).map(([name, values]) => [name, [values].flat().map(toContent)]),
        ),
      }));
      return { records: await kit.produce(topic, records) };
    },
  );

  router.json(
    {
      name: 'records',
      method: 'get',
      path: '/api/topics/{topic}/records',
      summary: "Read all of a topic's committed records",
      description:
        'They are sorted by partition and offset. Records from before the last clear are left out.',
      params,
      response: Records,
    },
    async ({ params: { topic } }) => ({
      records: (await controls.waits.records(topic, 'utf8', sizeGuard())).map(recordToJson),
    }),
  );

  router.json(
    {
      name: 'seed',
      method: 'post',
      path: '/api/seed',
      summary: 'Apply a seed',
      description:
        'Creates the missing topics, and fills those and the empty ones. Other topics are skipped.',
      body: z.strictObject({
        topics: z.unknown().openapi({
          description: 'The topics, as in a seed file. In a record, { "base64": "..." } stands for bytes.',
          example: { orders: { partitions: 3, records: [{ key: 'o-1', value: { total: 24 } }] } },
        }),
      }),
      response: z.object({ seeded: z.array(z.string()), skipped: z.array(z.string()) }),
    },
    ({ body }) => kit.seed({ topics: seedTopics(body.topics) as never }),
  );
}
