/** The routes of the test kit's `produce` and `records`. */
import { badOption } from '../../config/argument-checks.ts';
import { type Field, FRAMINGS } from '../../schemas/framing.ts';
import type { ContentFormat } from '../../testing/types.ts';
import { HEADER_ORDER } from '../../testing/user-records.ts';
import { checkInput, exactBody } from './input.ts';
import { answerToJson, decodingAnswers, sizeGuard } from './kit-answers.ts';
import {
  byName,
  Content,
  HeaderValues,
  namedEntries,
  RecordPlace,
  Records,
  toContent,
} from './kit-schemas.ts';
import type { ApiContext, Router } from './router.ts';
import { z } from './schemas.ts';

const contentField = (subject: string): z.ZodType =>
  z.unknown().openapi({
    description: `A string, { "base64": "..." } or null. With \`${subject}\`, it is any JSON that fits the schema.`,
  });

const ignored = z.unknown().optional().openapi({ description: 'Is ignored.' });

const NewRecord = z
  .strictObject({
    key: contentField('keySubject').optional(),
    value: contentField('subject'),
    headers: byName(HeaderValues).optional(),
    headerOrder: z
      .array(z.string())
      .optional()
      .describe('The name of each header in turn, for an order that an object cannot show.'),
    partition: z.int().min(0).optional().describe("By default the key's hash chooses it."),
    timestamp: z.int().min(-1).optional(),
    topic: z.string().optional().describe('Lets a record that was read be produced again.'),
    offset: z.int().optional().describe('Is ignored.'),
    decodedKey: ignored,
    decodedValue: ignored,
  })
  .openapi('NewRecord', { description: 'A null value makes the record a tombstone.' });

const Version = z.union([z.int().min(1), z.literal('latest')]).optional();

const message = z.string().optional();
const SchemaName = z
  .union(
    [
      z.strictObject({ schemaId: z.int().min(1), message }),
      z.strictObject({ schemaGuid: z.string(), message }),
    ],
    {
      error: 'expected { "schemaId": 1 } or { "schemaGuid": "..." }',
    },
  )
  .optional();

const ProduceBody = z.strictObject({
  records: z.array(NewRecord),
  subject: z.string().optional().describe('The subject whose schema encodes the values.'),
  version: Version,
  message: z.string().optional().describe('The Protobuf message. The default is the first of the file.'),
  keySubject: z.string().optional().describe('The subject whose schema encodes the keys.'),
  keyVersion: Version,
  keyMessage: z.string().optional(),
  schema: SchemaName.describe('Takes the place of `subject`, and names the schema as a decoded record does.'),
  keySchema: SchemaName.describe('Takes the place of `keySubject`.'),
  framing: z.enum(FRAMINGS).optional().describe('The default is the id prefix. A header holds the GUID.'),
});

type Contents = Partial<Record<Field, unknown>>[];

/** The schemas of keys and of values that are not to be encoded. */
const PLAIN = {
  key: z.object({ records: z.array(z.object({ key: Content.optional() })) }),
  value: z.object({ records: z.array(z.object({ value: Content })) }),
};

function plainContents(field: Field, records: Contents): (Buffer | null)[] {
  const checked: Partial<Record<Field, z.output<typeof Content>>>[] = checkInput(
    'body',
    PLAIN[field],
    { records },
    true,
  ).records;
  return checked.map((record) => toContent(record[field]));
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
      body: ProduceBody,
      response: z.object({ records: z.array(RecordPlace) }),
    },
    async ({ params: { topic }, body: { records: given, schema, keySchema, ...options }, bodyText }) => {
      const { subject, keySubject } = options;
      if ((schema && subject !== undefined) || (keySchema && keySubject !== undefined))
        throw badOption('A subject and a schema each say how to encode; give one.');
      const isEncoded = {
        key: (keySubject ?? keySchema) !== undefined,
        value: (subject ?? schema) !== undefined,
      };
      const exact =
        isEncoded.key || isEncoded.value ? (await exactBody<{ records: Contents }>(bodyText)).records : [];
      const contents = (field: Field): unknown[] =>
        isEncoded[field] ? exact.map((record) => record[field]) : plainContents(field, given);
      const [keys, values] = [contents('key'), contents('value')];
      const records = given.map(({ headers, headerOrder, partition, timestamp, topic: origin }, index) => ({
        keyFormat: keySchema as ContentFormat | undefined,
        valueFormat: schema as ContentFormat | undefined,
        [HEADER_ORDER]: headerOrder,
        key: keys[index],
        value: values[index],
        headers: Object.fromEntries(
          namedEntries(headers).map(([name, each]) => [name, [each].flat().map(toContent)]),
        ),
        partition,
        timestamp,
        topic: origin,
      }));
      return { records: await kit.produce(topic, records, options) };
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
    async ({ params: { topic } }) => {
      const converter = decodingAnswers(topic, controls.serde, sizeGuard());
      return { records: (await controls.waits.records(topic, 'buffer', converter)).map(answerToJson) };
    },
  );
}
