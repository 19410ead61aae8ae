/** The routes of the test kit's waits. A wait is one request, which ends when its client disconnects. */
import { matchesDecoded } from '../../admin/local/record-decoding.ts';
import { compileFilter } from '../../admin/record-filter.ts';
import { GROUP_STATES, readGroupWait, readRecordsWait } from '../../testing/arguments.ts';
import { recordToJson } from '../record-json.ts';
import { type AnswerRecord, answerToJson, contentOf, decodingAnswers, sizeGuard } from './kit-answers.ts';
import {
  byName,
  Content,
  namedEntries,
  Records,
  StoredRecord as RecordSchema,
  Timeout,
  toContent,
} from './kit-schemas.ts';
import type { ApiContext, Router } from './router.ts';
import { Bytes, Done, toBuffer, z } from './schemas.ts';

const Filter = z
  .strictObject({
    key: Bytes.optional().describe('The whole key.'),
    value: Content.optional().describe('The whole value. Null matches a tombstone.'),
    text: z.string().optional().describe('Text that occurs in the key, the value or a header.'),
    headers: byName(Bytes).optional().describe('For each name, a value that one header of that name has.'),
    fields: byName(z.union([z.string(), z.number(), z.boolean(), z.null()]))
      .optional()
      .describe(
        'Fields of a JSON or decoded value, by path, such as "customer.id". They are compared as text.',
      ),
    partition: z.int().min(0).optional(),
  })
  .openapi('WaitFilter', { description: 'A record must pass every condition that is given.' });

const Cursor = z
  .strictObject({
    version: z.string(),
    partitions: z.array(
      z
        .strictObject({ nextOffset: z.int().min(0), lastEpoch: z.int(), endOffset: z.int().min(0) })
        .nullable(),
    ),
  })
  .openapi('RecordCursor', { description: 'Send it back unchanged to get the records that follow.' });

const Page = z.object({
  records: z.array(RecordSchema),
  restarted: z.array(z.int()).describe('The partitions whose records in earlier pages no longer count.'),
  hasMore: z.boolean().describe('Whether records that existed at the start of this pass are left.'),
  cursor: Cursor,
});

const timeoutField = Timeout.optional().describe('The default is 4000. Null means no limit.');

/** JSON has no Infinity, so null stands for it. */
const toTimeout = (timeoutMs: number | null | undefined): number | undefined =>
  timeoutMs === null ? Infinity : timeoutMs;

function compile(filter: z.output<typeof Filter>): (record: AnswerRecord) => boolean {
  const { key, text, partition } = filter;
  const value = toContent(filter.value);
  const matcher = compileFilter({
    key: key === undefined ? undefined : toBuffer(key),
    text,
    headers: namedEntries(filter.headers).map(([name, each]) => ({ name, value: toBuffer(each) })),
    fields: namedEntries(filter.fields).map(([name, each]) => ({ name, value: String(each) })),
  });
  return (record) =>
    (partition === undefined || record.partition === partition) &&
    (filter.value === undefined ||
      (value && record.value ? value.equals(record.value) : value === record.value)) &&
    matchesDecoded(matcher, contentOf(record), record);
}

export function kitWaitRoutes(router: Router, { controls: { waits, serde } }: ApiContext): void {
  router.json(
    {
      name: 'waitForRecords',
      method: 'post',
      path: '/api/waits/records',
      summary: 'Wait for records',
      description:
        'Answers with all matching records once there are `count`. Existing records count, and the topic need not exist yet. A timeout is the error OTTLA_TIMEOUT, which says what the broker saw.',
      body: z.strictObject({
        topic: z.string(),
        count: z.int().min(0).optional().describe('The default is 1.'),
        filter: Filter.optional(),
        timeoutMs: timeoutField,
      }),
      response: Records,
    },
    async ({ body: { topic, count, filter = {}, timeoutMs }, signal }) => {
      const [matches, fits] = [compile(filter), sizeGuard()];
      const where = (record: AnswerRecord): boolean => matches(record) && fits(record);
      const wait = readRecordsWait(topic, {
        count,
        where,
        encoding: 'buffer',
        timeoutMs: toTimeout(timeoutMs),
      });
      const records = await waits.forRecords(
        { ...wait, whereName: 'the filter' },
        decodingAnswers(topic, serde),
        signal,
      );
      return { records: records.map(answerToJson) };
    },
  );

  router.json(
    {
      name: 'waitForGroup',
      method: 'post',
      path: '/api/waits/group',
      summary: 'Wait until a group is consuming, has caught up, or is empty',
      body: z.strictObject({
        group: z.string(),
        until: z
          .enum(GROUP_STATES)
          .optional()
          .describe('The default is consuming, or empty if `members` is 0.'),
        members: z.int().min(0).optional().describe('The exact number of members. By default any will do.'),
        timeoutMs: timeoutField,
      }),
      response: Done,
    },
    async ({ body: { group, timeoutMs, ...options }, signal }) => {
      await waits.forGroup(readGroupWait(group, { ...options, timeoutMs: toTimeout(timeoutMs) }), signal);
      return {};
    },
  );

  router.json(
    {
      name: 'nextRecords',
      method: 'post',
      path: '/api/records/next',
      summary: "Read a topic's committed records in pages",
      description:
        'This is for large topics, and for clients that test each record themselves. A page has about 2 MiB.',
      body: z.strictObject({
        topic: z.string(),
        cursor: Cursor.optional(),
        timeoutMs: Timeout.optional().describe(
          'Waits this long for the topic, or for news after the cursor. Null means no limit. Without it, the answer comes at once, and a missing topic is an error.',
        ),
      }),
      response: z.object({ page: Page.nullable().describe('Null at the timeout.') }),
    },
    async ({ body: { topic, cursor, timeoutMs }, signal }) => {
      const waitMs = toTimeout(timeoutMs);
      if (waitMs !== undefined && !cursor) await waits.afterEarlierCalls();
      const page = await (waitMs === undefined
        ? waits.page(topic, 'utf8', cursor)
        : waits.feed(topic, 'utf8', signal).next(cursor, waitMs));
      return { page: page ? { ...page, records: page.records.map(recordToJson) } : null };
    },
  );

  router.json(
    {
      name: 'explainRecordsTimeout',
      method: 'post',
      path: '/api/records/explain',
      summary: 'Say why awaited records have not come',
      description: 'This gives a client that tests records itself the explanation of a wait that timed out.',
      body: z.strictObject({
        topic: z.string(),
        progress: z
          .string()
          .max(2000)
          .describe('The first clause, which says how many records have matched.'),
      }),
      response: z.object({ explanation: z.string() }),
    },
    async ({ body }) => ({ explanation: await waits.feed(body.topic, 'utf8').explain(body.progress) }),
  );
}
