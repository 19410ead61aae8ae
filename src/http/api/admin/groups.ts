/** The routes for groups, resets of their offsets, and the open transactions that hold them back. */
import { commitOffsetChanges, deleteGroup, planReset } from '../../../admin/local/group-changes.ts';
import { describeGroupFully, listGroups } from '../../../admin/local/group-details.ts';
import { listOpenTransactions } from '../../../admin/local/transactions.ts';
import type { Router } from '../router.ts';
import { Done, z } from '../schemas.ts';
import { type AdminContext, Int64, PARTITION_OFFSETS, Problem, Time, toMilliseconds } from './common.ts';

const Lag = z
  .int()
  .nullable()
  .describe(
    'The records that a read_committed consumer has left to read, or that a share group has yet to accept or archive.',
  );
const PARTITION = { topic: z.string(), partition: z.int() };

const GROUP_FIELDS = {
  group: z.string(),
  type: z.string().describe('`classic`, `consumer`, `share` or `streams`.'),
  state: z.string(),
  protocolType: z.string(),
  topics: z.array(z.string()).describe('The topics that the group subscribes to or has commits in.'),
  lag: Lag,
  problem: Problem,
};

const GroupSummary = z.object({ ...GROUP_FIELDS, members: z.int() }).openapi('GroupSummary');

const TaskIds = z.array(z.string()).describe('`0_1` is partition 1 of subtopology 0.');
const Topics = z.array(z.string());

const InFlightRange = z
  .object({
    firstOffset: z.int(),
    lastOffset: z.int(),
    state: z.enum(['available', 'acquired', 'acknowledged', 'archiving', 'archived']),
    deliveryCount: z.int(),
    memberId: z.string().nullable().describe('The member that holds the lock, in the state `acquired`.'),
    lockExpiresInMs: z.int().nullable(),
  })
  .openapi('InFlightRange');

const ShareDetails = z.object({
  autoOffsetReset: z.string(),
  isolationLevel: z.enum(['read_committed', 'read_uncommitted']),
  lockDurationMs: z.int(),
  deliveryCountLimit: z.int(),
  deadLetterTopic: z.string().nullable(),
});

const StreamsDetails = z.object({
  notReady: z.string().nullable().describe('Why the group assigns no task, in the state NotReady.'),
  topology: z.array(
    z.object({
      id: z.string(),
      sourceTopics: Topics,
      repartitionSourceTopics: Topics,
      repartitionSinkTopics: Topics,
      changelogTopics: Topics,
    }),
  ),
});

const Member = z.object({
  memberId: z.string(),
  clientId: z.string(),
  host: z.string().nullable(),
  instanceId: z.string().nullable(),
  isConnected: z.boolean().describe('Whether it has an open connection to its coordinator.'),
  partitions: z.array(z.object(PARTITION)),
  tasks: z
    .object({ processId: z.string(), active: TaskIds, standby: TaskIds, warmup: TaskIds })
    .nullable()
    .describe('Only a member of a Streams group has tasks.'),
});

const GroupPartition = z.object({
  ...PARTITION,
  committed: Int64.nullable().describe('For a share group, its start offset.'),
  committedAt: Int64.nullable(),
  ...PARTITION_OFFSETS,
  lag: Lag,
  offsetLag: z
    .number()
    .nullable()
    .describe("The end minus the commit, which is the lag in Kafka's own tool."),
  memberId: z.string().nullable().describe('It is null in a share group, whose members share partitions.'),
  inFlight: z.array(InFlightRange).describe("A share group's delivered records from its start offset on."),
});

const GroupDetails = z
  .object({
    ...GROUP_FIELDS,
    coordinator: z.int(),
    members: z.array(Member),
    partitions: z.array(GroupPartition),
    share: ShareDetails.nullable().describe("A share group's settings. It is null for other types."),
    streams: StreamsDetails.nullable().describe('It is null unless this is a Streams group.'),
  })
  .openapi('GroupDetails');

const Reset = z.strictObject({
  group: z.string(),
  to: z.union(
    [
      z.enum(['earliest', 'latest']),
      z.strictObject({ offset: z.int().describe('A negative offset counts from the end.') }),
      z.strictObject({ time: Time }),
      z.strictObject({ shift: z.int() }),
    ],
    {
      error:
        'expected "earliest", "latest", { "offset": 5 }, { "time": "2026-01-31T12:00:00Z" } or { "shift": -5 }',
    },
  ),
  topics: z
    .array(z.string())
    .min(1)
    .optional()
    .describe('The default is every topic in which the group has a commit.'),
  partitions: z.array(z.int().min(0)).min(1).optional().describe('The default is all partitions.'),
  preview: z.boolean().default(false).describe('Only say what the reset would do.'),
});

const ResetResult = z.object({
  changes: z.array(z.object({ ...PARTITION, previous: z.number().nullable(), offset: z.int(), lag: Lag })),
  members: z.int().describe('A reset is refused unless this is 0.'),
});

const Transaction = z
  .object({
    producerId: Int64,
    transactionalId: z
      .string()
      .nullable()
      .describe('It is null if no coordinator here knows the transaction.'),
    client: z
      .object({ clientId: z.string().nullable(), isConnected: z.boolean(), lastWriteAt: z.number() })
      .nullable()
      .describe('Who last wrote with this producer id. It is null if this process has not seen that.'),
    state: z.string().nullable(),
    startedAt: z.number().nullable(),
    timeoutMs: z.int().nullable(),
    partitions: z.array(
      z.object({
        ...PARTITION,
        firstOffset: z
          .int()
          .nullable()
          .describe('Where read_committed consumers stop, if it has written there.'),
        heldOffsets: z.int().nullable(),
        groups: z.array(z.string()).describe('The groups that read the partition, at any isolation level.'),
      }),
    ),
  })
  .openapi('Transaction');

export function groupRoutes(router: Router, { use, read, activity }: AdminContext): void {
  router.json(
    {
      name: 'listGroups',
      method: 'get',
      path: '/api/groups',
      summary: 'List the groups, with their lag',
      response: z.object({ groups: z.array(GroupSummary), problem: Problem }),
    },
    async ({ signal }) => listGroups(await read(signal)),
  );
  router.json(
    {
      name: 'describeGroup',
      method: 'get',
      path: '/api/groups/describe',
      summary: "Describe a group's members, commits and lag",
      query: { group: z.string() },
      response: GroupDetails,
    },
    async ({ query, signal }) => describeGroupFully(await read(signal), query.group),
  );
  router.json(
    {
      name: 'resetGroup',
      method: 'post',
      path: '/api/groups/reset',
      summary: "Reset a group's offsets, or preview that",
      body: Reset,
      response: ResetResult,
    },
    async ({ body: { to, preview, ...reset }, signal }) => {
      const position = typeof to === 'object' && 'time' in to ? { timeMs: toMilliseconds(to.time) } : to;
      const plan = await planReset(await read(signal), { ...reset, to: position });
      if (!preview) await use((view) => commitOffsetChanges(view, reset.group, plan.changes));
      return plan;
    },
  );
  router.json(
    {
      name: 'deleteGroup',
      method: 'delete',
      path: '/api/groups',
      summary: 'Delete a group that has no members, with its offsets',
      query: { group: z.string() },
      response: Done,
    },
    ({ query }) => use(async (view) => (await deleteGroup(view, query.group), {})),
  );
  router.json(
    {
      name: 'listTransactions',
      method: 'get',
      path: '/api/transactions',
      summary: 'List the open transactions, and the partitions that they hold back',
      response: z.object({ transactions: z.array(Transaction), problem: Problem }),
    },
    async () => {
      const { transactions, problem } = await use(listOpenTransactions);
      const described = transactions.map((transaction) => {
        const writer = activity.clues.produces.transactionWriter(BigInt(transaction.producerId));
        if (!writer) return { ...transaction, client: null };
        const { client, peer, lastWriteAt } = writer;
        return {
          ...transaction,
          client: { clientId: client.clientId, isConnected: !peer.isClosed, lastWriteAt },
        };
      });
      return { transactions: described, problem };
    },
  );
}
