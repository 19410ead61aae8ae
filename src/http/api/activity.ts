/** The routes that show what clients do: the activity, the connections, and who wrote a record or made a topic. */
import type { Activity } from '../../activity/activity.ts';
import type { ActivityEntry, ActivityFilter } from '../../activity/types.ts';
import { requireTopic } from '../../admin/local/topics.ts';
import { type ServerEvent, wakeups } from './event-stream.ts';
import type { ApiContext, Router } from './router.ts';
import { booleanParameter, integerParameter, z } from './schemas.ts';

/** A stream reads the new entries at most this often, so that a busy broker spends little time on it. */
const STREAM_GAP_MS = 50;
/** A stream whose client has stopped reading holds at most this many entries. */
const STREAM_PAGE_ENTRIES = 50;

const text = z.string().nullable();
const time = z.int().describe("The broker's date, in milliseconds since 1970.");

const Entry = z
  .object({
    id: z.int().describe('Ids rise with time, and begin at 1 in each process.'),
    time,
    kind: z.enum(['request', 'connection', 'topic', 'rebalance', 'share']),
    message: z.string().describe('One sentence for a person.'),
    clientId: text,
    connectionId: z.int().nullable(),
    principal: text,
    nodeId: z.int(),
    api: text,
    version: z.int().nullable(),
    topics: z.array(z.string()),
    group: text,
    error: text.describe("Kafka's name for the error."),
    reason: text.describe('Why the broker refused, in plain words.'),
    isInjected: z.boolean().describe('Whether an injected fault caused the error or the delay.'),
    isRoutine: z.boolean().describe('Whether the error is a normal step of the protocol.'),
    count: z.int().describe('An error that repeats is one entry, which gets a new id at each repeat.'),
    firstId: z.int().describe('The id that the entry had when its count was 1.'),
    durationMs: z.number().nullable(),
    records: z.int().nullable(),
    bytes: z.int().nullable(),
    duplicates: z.int().describe('The records of a retry that the log already had.'),
  })
  .openapi('ActivityEntry');

const TopicTraffic = z
  .object({ topic: z.string(), records: z.int(), bytes: z.int() })
  .openapi('TopicTraffic');

const Connection = z
  .object({
    id: z.int(),
    nodeId: z.int(),
    listener: z.string(),
    address: z.string(),
    clientId: text,
    software: text,
    softwareVersion: text,
    principal: text,
    openedAt: time,
    lastRequestAt: time.nullable(),
    closedAt: time.nullable(),
    error: text,
    reason: text,
    requests: z.int(),
    idleRequests: z.int(),
    failedRequests: z.int(),
    requestBytes: z.int(),
    responseBytes: z.int(),
    duplicates: z.int(),
    group: text,
    writes: z.array(TopicTraffic),
    reads: z.array(TopicTraffic),
  })
  .openapi('Connection');

const Writer = z.object({
  source: z.enum(['client', 'kit', 'start', 'broker']),
  clientId: text,
  connectionId: z.int().nullable(),
  principal: text,
  software: text,
  softwareVersion: text,
  address: text,
  firstOffset: z.int(),
  lastOffset: z.int(),
  time,
  lastTime: time,
});

const Origin = z.object({
  how: z.enum(['auto-created', 'CreateTopics', 'start', 'kit', 'broker']),
  clientId: text,
  principal: text,
  time,
});

const filter = {
  topic: z.string().optional(),
  group: z.string().optional(),
  clientId: z.string().optional(),
  errorsOnly: booleanParameter().optional(),
  limit: integerParameter().optional().describe('Only the newest entries, up to this many.'),
  afterId: integerParameter().optional().describe('Only the entries with a higher id.'),
};

function listEntries(
  activity: Activity,
  { api, ...wanted }: ActivityFilter & { api?: string },
): ActivityEntry[] {
  if (api === undefined) return activity.entries(wanted);
  const matches = activity.entries({ ...wanted, limit: undefined }).filter((entry) => entry.api === api);
  return matches.slice(Math.max(0, matches.length - (wanted.limit ?? Infinity)));
}

/** Returns the id after which a stream begins. */
function streamStart({ log }: Activity, { afterId, limit, ...others }: ActivityFilter): number {
  // An id from the future is from an earlier process, so the client has seen none of these entries.
  const given = afterId !== undefined && afterId > log.lastId ? 0 : afterId;
  if (limit === undefined) return given ?? log.lastId;
  const [oldest] = log.entries({ ...others, afterId: given, limit });
  return oldest ? oldest.id - 1 : log.lastId;
}

async function* followEntries(
  { log }: Activity,
  wanted: ActivityFilter,
  startId: number,
  signal: AbortSignal,
): AsyncGenerator<ServerEvent<ActivityEntry>> {
  let afterId = startId;
  for await (const _ of wakeups((wake) => log.subscribe(wake), signal, STREAM_GAP_MS)) {
    for (const { lastId } = log; afterId < lastId;) {
      const page = log.oldestEntries({ ...wanted, afterId }, STREAM_PAGE_ENTRIES);
      afterId = page.length < STREAM_PAGE_ENTRIES ? log.lastId : page.at(-1)!.id;
      for (const entry of page) yield { event: 'entry', id: entry.id, data: entry };
    }
  }
}

export function activityRoutes(router: Router, { kit, underTest }: ApiContext): void {
  const { activity, clock } = underTest;

  router.json(
    {
      name: 'listActivity',
      method: 'get',
      path: '/api/activity',
      summary: 'List the recent requests, refusals and events',
      query: { ...filter, api: z.string().optional().describe('The name of a request, such as Produce.') },
      response: z.object({
        entries: z.array(Entry).describe('Oldest first.'),
        lastId: z.int().describe('Pass this as afterId to get only what happens from now on.'),
      }),
    },
    ({ query }) =>
      underTest.use(() => ({ entries: listEntries(activity, query), lastId: activity.log.lastId })),
  );

  router.events(
    {
      name: 'followActivity',
      path: '/api/activity/events',
      summary: 'Follow the activity',
      description: 'Each event is named entry. Without afterId or limit, the stream begins at the present.',
      query: filter,
      response: Entry,
    },
    ({ query, lastEventId, signal }) => {
      const resumed =
        lastEventId === undefined ? query : { ...query, afterId: lastEventId, limit: undefined };
      return followEntries(activity, query, streamStart(activity, resumed), signal);
    },
  );

  router.json(
    {
      name: 'listConnections',
      method: 'get',
      path: '/api/connections',
      summary: 'List the open and the recently closed connections',
      description:
        'The counts are totals. Divide the difference of two readings by that of their times for a rate.',
      response: z.object({ connections: z.array(Connection), time }),
    },
    () => underTest.use(() => ({ connections: activity.connections(), time: clock.nowMs() })),
  );

  router.json(
    {
      name: 'describeWriter',
      method: 'get',
      path: '/api/topics/{topic}/partitions/{partition}/writer',
      summary: 'Tell which client wrote a record',
      description:
        'The writer is null if the broker does not know it. It also wrote firstOffset to lastOffset.',
      params: { topic: z.string().min(1), partition: integerParameter() },
      query: { offset: integerParameter() },
      response: z.object({ writer: Writer.nullable() }),
    },
    async ({ params, query }) => ({
      writer: await kit.writerOf(params.topic, params.partition, query.offset),
    }),
  );

  router.json(
    {
      name: 'describeTopicOrigin',
      method: 'get',
      path: '/api/topics/{topic}/origin',
      summary: 'Tell how a topic was created, and by whom',
      description: 'The origin is null if this process did not create the topic, or no longer remembers it.',
      params: { topic: z.string().min(1) },
      response: z.object({ origin: Origin.nullable() }),
    },
    ({ params }) =>
      underTest.use((_, view) => ({
        origin: activity.topicOrigin(requireTopic(params.topic, view).name, view) ?? null,
      })),
  );
}
