/** The routes of the test kit's methods for groups, time, restarts and a cluster's nodes. */
import { compareNames } from '../../admin/names.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import { clusterKit } from '../../testing/nodes.ts';
import { NODE_ACTIONS, requireCluster } from '../../testing/arguments.ts';
import type { ApiContext, Router } from './router.ts';
import { Done, integerParameter, z } from './schemas.ts';

const GroupOffset = z
  .object({
    topic: z.string(),
    partition: z.int(),
    committed: z
      .number()
      .nullable()
      .describe('Null before the first commit. For a share group, its start offset.'),
    end: z.int().describe('The high watermark.'),
    lag: z.int().describe("Counts offsets, as Kafka's tools do."),
    locked: z.int().optional().describe("The records that a share group's members have locked."),
  })
  .openapi('GroupOffset');

const Time = z
  .object({
    time: z.number().describe("The broker's date, in milliseconds since 1970."),
    advancedMs: z.int().describe("How far it is ahead of the machine's."),
  })
  .openapi('Time');

const done = (work: Promise<void>): Promise<z.output<typeof Done>> => work.then(() => ({}));

export function kitGroupRoutes(router: Router, { kit }: ApiContext): void {
  router.json(
    {
      name: 'offsets',
      method: 'get',
      path: '/api/offsets',
      summary: "Read a group's committed offsets",
      description: 'The list is empty for an unknown group.',
      query: { group: z.string() },
      response: z.object({ offsets: z.array(GroupOffset) }),
    },
    async ({ query }) => ({ offsets: await kit.offsets(query.group) }),
  );

  router.json(
    {
      name: 'evict',
      method: 'post',
      path: '/api/evict',
      summary: "Remove a group's members that have no connection",
      body: z.strictObject({ group: z.string() }),
      response: z.object({ members: z.array(z.string()).describe('The ids of the removed members.') }),
    },
    async ({ body }) => ({ members: await kit.evict(body.group) }),
  );
}

export function kitControlRoutes(router: Router, { kit, underTest }: ApiContext): void {
  const time = (): z.output<typeof Time> => ({
    time: underTest.clock.nowMs(),
    advancedMs: underTest.clock.shiftMs,
  });

  router.json(
    {
      name: 'clear',
      method: 'post',
      path: '/api/clear',
      summary: 'Begin a new test',
      description:
        "Hides the existing records from the test kit's routes, removes all faults, and empties the activity.",
      response: Done,
    },
    () => done(kit.clear()),
  );

  router.json(
    { name: 'time', method: 'get', path: '/api/time', summary: "Read the broker's date", response: Time },
    time,
  );

  router.json(
    {
      name: 'advanceTime',
      method: 'post',
      path: '/api/time/advance',
      summary: "Move the broker's date forward",
      description: 'Retention, transaction timeouts and expiry are applied at once.',
      body: z.strictObject({ ms: z.int().min(0) }),
      response: Time,
    },
    ({ body }) => kit.advanceTime(body.ms).then(time),
  );

  router.json(
    {
      name: 'compact',
      method: 'post',
      path: '/api/topics/{topic}/compact',
      summary: 'Compact a topic now',
      params: { topic: z.string() },
      response: Done,
    },
    ({ params }) => done(kit.compact(params.topic)),
  );

  router.json(
    {
      name: 'restart',
      method: 'post',
      path: '/api/restart',
      summary: 'Restart the broker with the same ports and data',
      body: z.strictObject({ crash: z.boolean().optional().describe('Writes nothing at the stop.') }),
      response: Done,
    },
    ({ body }) => done(kit.restart(body)),
  );
}

export function nodeRoutes(router: Router, { underTest }: ApiContext): void {
  const cluster = clusterKit(underTest);

  router.json(
    {
      name: 'leaderOf',
      method: 'get',
      path: '/api/topics/{topic}/partitions/{partition}/leader',
      summary: "Find a partition's leader",
      params: { topic: z.string(), partition: integerParameter() },
      response: z.object({
        leader: z.int().describe("The node's id, or -1 if the partition has no leader."),
      }),
    },
    ({ params }) => underTest.use(() => ({ leader: cluster.leaderOf(params.topic, params.partition) })),
  );

  router.json(
    {
      name: 'listLeaders',
      method: 'get',
      path: '/api/leaders',
      summary: 'List the leaders of all partitions',
      description: 'Internal topics are left out.',
      response: z.object({
        topics: z.array(
          z.object({
            topic: z.string(),
            leaders: z.array(z.int()).describe("The leader's id by partition, or -1 where there is none."),
          }),
        ),
      }),
    },
    () =>
      underTest.use((_, { image }) => ({
        topics: [...image.topics()]
          .filter(({ name }) => !isInternalTopic(name))
          .sort((a, b) => compareNames(a.name, b.name))
          .map(({ name, partitions }) => ({ topic: name, leaders: partitions.map(({ leader }) => leader) })),
      })),
  );

  router.json(
    {
      name: 'controlNode',
      method: 'post',
      path: '/api/nodes/{id}/{action}',
      summary: 'Kill, stop, start, isolate or rejoin a node of a local cluster',
      description: 'It answers once the other nodes show the result. GET /api/broker lists the nodes.',
      params: { id: integerParameter(), action: z.enum(NODE_ACTIONS) },
      response: Done,
    },
    ({ params }) => {
      requireCluster(underTest.config.form);
      return done(cluster.node(params.id)[params.action]());
    },
  );
}
