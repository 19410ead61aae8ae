/** The route of the test kit's `seed`. */
import { JsonText } from '../../admin/seed/object-tree.ts';
import { checkInput, exactBody } from './input.ts';
import { isJsonObject } from './kit-schemas.ts';
import type { ApiContext, Router } from './router.ts';
import { Bytes, toBuffer, z } from './schemas.ts';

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
  const { key, value, headers, keyJson, valueJson, ...others } = record;
  const headerValues = (values: unknown): unknown =>
    Array.isArray(values) ? values.map(seedContent) : seedContent(values);
  return {
    ...others,
    key: typeof keyJson === 'string' ? new JsonText(keyJson) : seedContent(key),
    value: typeof valueJson === 'string' ? new JsonText(valueJson) : seedContent(value),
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

export function kitSeedRoutes(router: Router, { kit }: ApiContext): void {
  router.json(
    {
      name: 'seed',
      method: 'post',
      path: '/api/seed',
      summary: 'Apply a seed',
      description:
        'Registers the schemas, creates the missing topics, and fills those and the empty ones. Other topics are skipped.',
      body: z.strictObject({
        schemas: z
          .unknown()
          .optional()
          .openapi({
            description: 'The subjects, as in a seed file. Each version has its schema in place of a file.',
            example: { 'orders-key': { schema: '"string"' } },
          }),
        topics: z
          .unknown()
          .optional()
          .openapi({
            description:
              'The topics, as in a seed file. In a record, { "base64": "..." } stands for bytes, and keyJson or valueJson may give JSON as text.',
            example: { orders: { partitions: 3, records: [{ key: 'o-1', value: { total: 24 } }] } },
          }),
        groups: z
          .unknown()
          .optional()
          .openapi({
            description: 'The settings of groups, as in a seed file.',
            example: { workers: { config: { 'share.auto.offset.reset': 'earliest' } } },
          }),
      }),
      response: z.object({ seeded: z.array(z.string()), skipped: z.array(z.string()) }),
    },
    async ({ body, bodyText }) => {
      const { RequestSeed } = await import('../../testing/seeds.ts');
      const mayEncode = /"(?:schemas|subject|keySubject)"/.test(bodyText);
      const { schemas, topics, groups } = mayEncode ? await exactBody<typeof body>(bodyText) : body;
      return kit.seed(new RequestSeed({ schemas, topics: seedTopics(topics), groups }) as never);
    },
  );
}
