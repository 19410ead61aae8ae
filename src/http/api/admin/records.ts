/** The routes that read records: a page, one whole record, a search and a live tail. */
import { readPage, readWholeRecord, searchRecords } from '../../../admin/local/record-pages.ts';
import { MAX_PAGE_RECORDS } from '../../../admin/local/record-scan.ts';
import { tailRecords } from '../../../admin/local/record-tail.ts';
import { UserError } from '../../../host/errors.ts';
import type { ServerEvent } from '../event-stream.ts';
import type { Router } from '../router.ts';
import { integerParameter, z } from '../schemas.ts';
import { type AdminContext, PARTITION_PATH, TOPIC_PATH } from './common.ts';
import { FILTER, parseFilter, parseStart, SELECTION, ShownRecord, START } from './record-schemas.ts';

const DEFAULT_LIMIT = 100;
const DEFAULT_TAIL_DELAY_MS = 2000;

const records = z.array(ShownRecord);
const cursor = z.string().describe('The place after what has been read.');
const startCursor = z.string().describe('The place where the read began.');
const Failed = z.object({ type: z.literal('failed'), code: z.string(), message: z.string() });

const SearchEvent = z.discriminatedUnion('type', [
  z.object({
    type: z.enum(['progress', 'limit', 'finished']),
    records,
    scannedOffsets: z.int(),
    totalOffsets: z.int(),
    startCursor,
    cursor,
  }),
  Failed,
]);

const TailEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready'), cursor }),
  z.object({ type: z.literal('records'), records, cursor }),
  z.object({
    type: z.literal('skipped'),
    reason: z.enum(['behind', 'deleted', 'truncated']),
    spans: z.array(z.object({ partition: z.int(), from: z.int(), to: z.int() })),
    records: z.int().nullable().describe('The readable records that were passed over, whatever the filter.'),
    cursor,
  }),
  z.object({ type: z.literal('waiting'), message: z.string(), cursor }),
  Failed,
]);

/** Names each event by its type. The status has been sent by now, so an error becomes the last event. */
async function* asServerEvents<Data extends { type: string }>(
  events: AsyncIterable<Data>,
): AsyncGenerator<ServerEvent<Data | z.output<typeof Failed>>> {
  try {
    for await (const data of events) yield { event: data.type, data };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    yield { event: 'failed', data: { type: 'failed', code: error.code, message: error.message } };
  }
}

export function recordRoutes(router: Router, { read, serde }: AdminContext): void {
  router.json(
    {
      name: 'readPage',
      method: 'get',
      path: '/api/topics/{topic}/page',
      summary: "Read a page of a topic's records",
      params: TOPIC_PATH,
      query: {
        ...START,
        ...SELECTION,
        limit: integerParameter(z.int().min(1).max(MAX_PAGE_RECORDS)).default(DEFAULT_LIMIT),
      },
      response: z.object({ records, startCursor, cursor, hasMore: z.boolean() }),
    },
    async ({ params: { topic }, query, signal }) => {
      const { partition: partitions, include, limit } = query;
      return readPage((await read(signal)).paced, {
        topic,
        partitions,
        include,
        limit,
        serde,
        ...parseStart(query),
      });
    },
  );
  router.json(
    {
      name: 'readRecord',
      method: 'get',
      path: '/api/topics/{topic}/partitions/{partition}/records/{offset}',
      summary: 'Read one whole record',
      params: { ...PARTITION_PATH, offset: integerParameter() },
      response: ShownRecord,
    },
    async ({ params: { topic, partition, offset }, signal }) =>
      readWholeRecord((await read(signal)).paced, topic, partition, offset, serde),
  );
  router.events(
    {
      name: 'searchRecords',
      path: '/api/topics/{topic}/search',
      summary: 'Search a topic, with progress',
      description: 'The last event is `finished`, `limit` or `failed`. Close the connection to cancel.',
      params: TOPIC_PATH,
      query: {
        ...FILTER,
        ...START,
        ...SELECTION,
        limit: integerParameter(z.int().min(1)).default(DEFAULT_LIMIT),
      },
      response: SearchEvent,
    },
    async ({ params: { topic }, query, signal }) => {
      const { partition: partitions, include, limit } = query;
      const search = {
        topic,
        partitions,
        include,
        limit,
        serde,
        filter: parseFilter(query),
        ...parseStart(query),
      };
      return asServerEvents(await searchRecords((await read(signal)).paced, search));
    },
  );
  router.events(
    {
      name: 'tailRecords',
      path: '/api/topics/{topic}/tail',
      summary: "Follow a topic's new records",
      params: TOPIC_PATH,
      query: {
        ...FILTER,
        ...SELECTION,
        maxDelayMs: integerParameter()
          .default(DEFAULT_TAIL_DELAY_MS)
          .describe('A tail that is behind for longer jumps to the newest records.'),
        limit: integerParameter(z.int().min(1).max(MAX_PAGE_RECORDS))
          .default(MAX_PAGE_RECORDS)
          .describe('The most records in one event.'),
      },
      response: TailEvent,
    },
    async ({ params: { topic }, query, signal }) => {
      const { partition: partitions, include, cursor: from, maxDelayMs, limit } = query;
      const tail = {
        topic,
        partitions,
        include,
        cursor: from,
        maxDelayMs,
        limit,
        serde,
        filter: parseFilter(query),
      };
      return asServerEvents(await tailRecords(await read(signal), tail));
    },
  );
}
