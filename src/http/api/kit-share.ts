/** The routes of the test kit's share consumers. A member runs in the broker's process until it is deleted or unused. */
import { realClock, type Timer } from '../../host/clock.ts';
import { UserError } from '../../host/errors.ts';
import { ACKNOWLEDGEMENTS, readSubscription, readTake } from '../../testing/share-consumer.ts';
import type { RunningMember } from '../../testing/share-members.ts';
import { HttpError } from '../errors.ts';
import { recordToJson } from '../record-json.ts';
import { StoredRecord, Timeout } from './kit-schemas.ts';
import type { ApiContext, Router } from './router.ts';
import { Done, z } from './schemas.ts';

const MAX_MEMBERS = 1000;
/** A member whose client has gone would keep its partitions for ever. */
const IDLE_MINUTES = 10;
const MEMBER_PATH = { member: z.string().describe('The `memberId` that the join gave.') };

interface Entry {
  readonly member: RunningMember;
  callCount: number;
  idleTimer?: Timer;
}

export function kitShareRoutes(router: Router, { controls, underTest }: ApiContext): void {
  const entries = new Map<string, Entry>();
  let joiningCount = 0;
  void underTest.ended.then(() => entries.forEach(({ idleTimer }) => idleTimer?.cancel()));

  async function close(memberId: string): Promise<void> {
    const entry = entries.get(memberId);
    entries.delete(memberId);
    entry?.idleTimer?.cancel();
    await entry?.member.close();
  }

  async function use<T>(memberId: string, work: (member: RunningMember) => T | Promise<T>): Promise<T> {
    const entry = entries.get(memberId);
    if (!entry)
      throw new HttpError(
        404,
        'OTTLA_CLOSED',
        `The share consumer is closed, or was not used for ${IDLE_MINUTES} minutes; create a new one.`,
      );
    entry.idleTimer?.cancel();
    entry.callCount++;
    try {
      return await work(entry.member);
    } finally {
      if (--entry.callCount === 0 && entries.has(memberId) && !underTest.hasEnded)
        entry.idleTimer = realClock.after(IDLE_MINUTES * 60_000, () => void close(memberId).catch(() => {}));
    }
  }

  router.json(
    {
      name: 'joinShareGroup',
      method: 'post',
      path: '/api/share-consumers',
      summary: 'Add a member to a share group',
      description: `It answers once the group will see every new record. A member that is not used for ${IDLE_MINUTES} minutes leaves.`,
      body: z.strictObject({
        group: z.string(),
        topics: z.array(z.string()).min(1),
        config: z
          .record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()]))
          .optional()
          .describe('Settings of the whole group, which are applied first.'),
        clientId: z.string().optional(),
      }),
      response: z.object({ memberId: z.string() }),
    },
    async ({ body: { group, ...options } }) => {
      const subscription = readSubscription(group, options);
      if (entries.size + joiningCount >= MAX_MEMBERS)
        throw new UserError('OTTLA_REFUSED', `There are ${MAX_MEMBERS} share consumers already; close some.`);
      joiningCount++;
      const member = await controls.joinShareGroup(subscription).finally(() => joiningCount--);
      entries.set(member.memberId, { member, callCount: 0 });
      return use(member.memberId, ({ memberId }) => ({ memberId }));
    },
  );

  router.json(
    {
      name: 'takeRecords',
      method: 'post',
      path: '/api/share-consumers/{member}/take',
      summary: 'Lock records for a member, and return them',
      description: 'A timeout is the error OTTLA_TIMEOUT, which says where the records are.',
      params: MEMBER_PATH,
      body: z.strictObject({
        count: z.int().min(0).optional().describe('The records to wait for. The default is 1.'),
        max: z
          .int()
          .min(1)
          .optional()
          .describe('The most records to take. The default is `count`, and at least 1.'),
        timeoutMs: Timeout.optional().describe('The default is 4000. Null means no limit.'),
      }),
      response: z.object({ records: z.array(StoredRecord.extend({ deliveryCount: z.int() })) }),
    },
    async ({ params, body, signal }) => {
      const take = readTake({ ...body, timeoutMs: body.timeoutMs === null ? Infinity : body.timeoutMs });
      const records = await use(params.member, (member) => member.take(take, signal));
      return {
        records: records.map((each) => ({ ...recordToJson(each), deliveryCount: each.deliveryCount })),
      };
    },
  );

  for (const type of ACKNOWLEDGEMENTS) {
    router.json(
      {
        name: `${type}Records`,
        method: 'post',
        path: `/api/share-consumers/{member}/${type}`,
        summary: `Acknowledge a member's locked records: ${type}`,
        params: MEMBER_PATH,
        body: z.strictObject({
          records: z
            .array(z.object({ topic: z.string(), partition: z.int32().min(0), offset: z.int().min(0) }))
            .describe('Records can be sent as they were taken.'),
        }),
        response: Done,
      },
      ({ params, body }) =>
        use(params.member, (member) => member.acknowledge(type, body.records)).then(() => ({})),
    );
  }

  router.json(
    {
      name: 'closeShareConsumer',
      method: 'delete',
      path: '/api/share-consumers/{member}',
      summary: "Release a member's records, and remove it from its group",
      params: MEMBER_PATH,
      response: Done,
    },
    ({ params }) => close(params.member).then(() => ({})),
  );
}
