/** The route for what only the broker knows about a group: its rebalances, whom it waits for, and where it fetches. */
import { describeGroupActivity } from '../../activity/groups/description.ts';
import type { ApiContext, Router } from './router.ts';
import { z } from './schemas.ts';

const date = z.number().describe("The broker's date, in milliseconds since 1970.");

const Cause = z
  .object({
    kind: z.enum([
      'joined',
      'restarted',
      'rejoined',
      'subscription-changed',
      'left',
      'session-timeout',
      'rebalance-timeout',
      'lost-connection',
      'evicted',
      'topics-changed',
      'coordinator',
    ]),
    message: z.string().describe('The cause in words, as a clause.'),
    time: date,
    memberId: z.string().nullable(),
    clientId: z.string().nullable(),
    groupInstanceId: z.string().nullable(),
    reason: z.string().nullable().describe("The reason that the client gave, or the coordinator's own."),
    timeoutMs: z.number().nullable().describe('The timeout that passed.'),
    wasConnected: z
      .boolean()
      .nullable()
      .describe('Whether the member had a connection when its timeout passed.'),
  })
  .openapi('RebalanceCause');

const Rebalance = z
  .object({
    message: z.string(),
    nodeId: z.int().describe('The coordinator.'),
    startedAt: date,
    endedAt: date.nullable(),
    durationMs: z.number().nullable(),
    outcome: z.enum(['in-progress', 'stable', 'empty', 'interrupted']),
    generation: z
      .int()
      .nullable()
      .describe('The generation id or the group epoch that the rebalance reached.'),
    memberCount: z.int().nullable(),
    causes: z.array(Cause).describe('What started the rebalance, and then what changed the group during it.'),
    moreCauses: z.int().describe('The number of further causes, which are not listed.'),
  })
  .openapi('Rebalance');

const AwaitedMember = z
  .object({
    memberId: z.string(),
    clientId: z.string(),
    groupInstanceId: z.string().nullable(),
    step: z.enum(['join', 'sync', 'revoke', 'heartbeat']).describe('What the member must do.'),
    isConnected: z.boolean(),
  })
  .openapi('AwaitedMember');

const Position = z
  .object({
    topic: z.string(),
    partition: z.int(),
    memberId: z.string(),
    clientId: z.string(),
    committed: z.number().nullable(),
    fetchOffset: z
      .int()
      .nullable()
      .describe(
        "The offset of the member's latest Fetch. It is null if there is none, or if it could be another reader's.",
      ),
    firstFetchOffset: z
      .int()
      .nullable()
      .describe(
        'Where the group began to read, if it had no commit. It is null unless the group has surely read nothing below it.',
      ),
    end: z
      .int()
      .nullable()
      .describe('The high watermark. It is null if this process does not lead the partition.'),
  })
  .openapi('FetchPosition');

const GroupActivity = z
  .object({
    group: z.string(),
    state: z.string().describe("Kafka's name for the group's state."),
    rebalances: z.array(Rebalance).describe('The latest rebalances, oldest first.'),
    awaited: z.array(AwaitedMember).describe('The members that the rebalance in progress waits for.'),
    positions: z.array(Position).describe('One for each assigned partition.'),
  })
  .openapi('GroupActivity');

export function groupActivityRoutes(router: Router, { underTest }: ApiContext): void {
  router.json(
    {
      name: 'describeGroupActivity',
      method: 'get',
      path: '/api/group-activity',
      summary: "Describe a group's rebalances, awaited members and fetch positions",
      query: { group: z.string() },
      response: GroupActivity,
    },
    ({ query }) =>
      underTest.use((_, view) => describeGroupActivity(query.group, underTest.activity.groups, view)),
  );
}
