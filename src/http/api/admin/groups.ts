/** The routes for groups, resets of their offsets, and the open transactions that hold them back. */
import { commitOffsetChanges, deleteGroup, planReset } from '../../../admin/local/group-changes.ts';
import { describeGroupFully, listGroups } from '../../../admin/local/group-details.ts';
import { listOpenTransactions } from '../../../admin/local/transactions.ts';
import type { Router } from '../router.ts';
import { Done, z } from '../schemas.ts';
import { type AdminContext, Int64, PARTITION_OFFSETS, Problem, Time, toMilliseconds } from './common.ts';

const Lag = z.int().nullable().describe('The records that a read_committed consumer has left to read.');
const PARTITION = { topic: z.string(), partition: z.int() };

const GROUP_FIELDS = {
  group: z.string(),
  type: z.string().describe('`classic` or `consumer`.'),
  state: z.string(),
  protocolType: z.string(),
  topics: z.array(z.string()).describe('The topics that the group subscribes to or has commits in.'),
  lag: Lag,
  problem: Problem,
};

const GroupSummary = z.object({ ...GROUP_FIELDS, members: z.int() }).openapi('GroupSummary');

const Member = z.object({
  memberId: z.string(),
  clientId: z.string(),
  host: z.string().nullable(),
  instanceId: z.string().nullable(),
  isConnected: z.boolean().describe('Whether it has an open connection to its coordinator.'),
  partitions: z.array(z.object(PARTITION)),
});

const GroupPartition = z.object({
  ...PARTITION,
  committed: Int64.nullable(),
  committedAt: Int64.nullable(),
  ...PARTITION_OFFSETS,
  lag: Lag,
  offsetLag: z
    .number()
    .nullable()
    .describe("The end minus the commit, which is the lag in Kafka's own tool."),
  memberId: z.string().nullable(),
});

const GroupDetails = z
  .object({
    ...GROUP_FIELDS,
    coordinator: z.int(),
    members: z.array(Member),
    partitions: z.array(GroupPartition),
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
