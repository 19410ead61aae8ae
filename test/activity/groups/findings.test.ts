import { PartitionAssigners } from 'kafkajs';
import { describe, expect, test } from 'vitest';
import { LeaveGroup } from '../../../src/protocol/messages/leave-group.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { eventually } from '../../support/eventually.ts';
import { failure, NOW, PATIENT, valued } from '../../testing/support.ts';
import { groupsOn } from './support.ts';

const CAUGHT_UP = { until: 'caught-up', ...PATIENT };
const ONE_PARTITION = { topics: { orders: 1 } };
const TWO_TOPICS = { topics: { orders: 2, refunds: 2 } };
const stable = (broker, members) => broker.waitForGroup('billing', { members, ...PATIENT });

describe('a group that starts after records', () => {
  test('is a finding if they had just been written for it, until clear()', async () => {
    const { broker, app, api, codes } = await groupsOn(ONE_PARTITION);
    await broker.produce('orders', valued('a', 'b'));
    await app('app');
    await stable(broker);
    const findings = await broker.findings();
    expect(findings).toMatchObject([{ code: 'group-started-late', group: 'billing', topics: ['orders'] }]);
    expect(findings[0].message).toMatch(
      /started at offset 2 of orders-0\. It skipped the record at 1.*fromBeginning/,
    );
    expect(await api.get('/api/findings')).toEqual({ findings });
    await broker.clear();
    expect(await codes()).toEqual([]);
  });

  test('is a finding if it missed the first ones while it joined, even when it reads later ones', async () => {
    const { broker, app, codes, describe: group } = await groupsOn(ONE_PARTITION);
    const held = broker.inject({ api: 'ListOffsets', delayMs: 60_000 });
    await app('app');
    const [{ startedAt }] = (await group()).rebalances;
    await eventually(() => expect(Date.now()).toBeGreaterThan(startedAt));
    await broker.produce('orders', valued('missed'));
    held.remove();
    await stable(broker);
    await broker.produce('orders', valued('read'));
    await broker.waitForGroup('billing', CAUGHT_UP);
    expect(await codes()).toEqual(['group-started-late']);
  });

  test.each([
    ['reads them from the beginning', { fromBeginning: true }],
    ['tails a topic whose records are old', { before: ({ broker }) => broker.advanceTime(60_000) }],
    [
      'tails a topic that has old records below the new ones',
      {
        before: ({ broker }) => broker.advanceTime(60_000).then(() => broker.produce('orders', valued('b'))),
      },
    ],
    ['has a group id for one run', { groupId: 'cache-0b9e3c1e-5a52-4f0c-9d55-7c1f4f4f2a10' }],
    ['is a console consumer', { groupId: 'console-consumer-4711' }],
    ['starts after clear()', { before: ({ broker }) => broker.clear() }],
    [
      'tails a topic that goes on being written',
      { after: ({ broker }) => broker.produce('orders', valued('b')) },
    ],
    [
      'tails a topic that another client has read',
      { before: async ({ dial }) => (await dial()).fetch('orders') },
    ],
  ])('is healthy if it %s', async (_, { groupId = 'billing', fromBeginning, before, after }) => {
    const kit = await groupsOn(ONE_PARTITION);
    await kit.broker.produce('orders', valued('a'));
    await before?.(kit);
    await kit.app('app', { groupId, fromBeginning });
    await kit.broker.waitForGroup(groupId, PATIENT);
    await after?.(kit);
    expect(await kit.codes()).toEqual([]);
  });

  test.each([
    ['is healthy if it seeks to the end', false, []],
    ['is a finding if it goes there for lack of a commit', true, ['group-started-late']],
  ])('%s', async (_, asksForCommits, expected) => {
    const { broker, modern, dial, codes } = await groupsOn(ONE_PARTITION);
    await broker.produce('orders', valued('a'));
    const { client } = await modern('m');
    if (asksForCommits) await client.call(OffsetFetch, 9, { groups: [{ groupId: 'billing', topics: null }] });
    await (await dial()).fetch('orders', 1);
    expect(await codes()).toEqual(expected);
  });
});

describe('members with different subscriptions', () => {
  test('are a finding at once if they share no topic, also in a timeout, until one of them leaves', async () => {
    const { broker, app, codes } = await groupsOn(TWO_TOPICS);
    await app('orders-app');
    const other = await app('refunds-app', { topics: ['refunds'] });
    await eventually(async () => expect(await codes()).toEqual(['different-subscriptions']));
    const evidence =
      'client "orders-app" subscribes to orders, and client "refunds-app" subscribes to refunds';
    expect((await broker.findings())[0].message).toContain(evidence);
    expect(await failure(broker.waitForGroup('billing', NOW))).toContain(evidence);
    await other.disconnect();
    await stable(broker, 1);
    expect(await codes()).toEqual([]);
  });

  test('are healthy during a rolling deploy that adds a topic, unless records wait in it', async () => {
    const { broker, app, codes } = await groupsOn(TWO_TOPICS);
    const old = await app('v1');
    await app('v2', { topics: ['orders', 'refunds'], fromBeginning: true });
    await stable(broker, 2);
    expect(await codes()).toEqual([]);
    await broker.produce('refunds', [{ partition: 1, value: 'a' }]);
    expect((await broker.findings())[0].message).toContain('No member reads refunds-1');
    await old.disconnect();
    await broker.waitForGroup('billing', { members: 1, ...CAUGHT_UP });
    expect(await codes()).toEqual([]);
  });

  test('are a finding on the consumer protocol too, once the difference has outlasted a deploy', async () => {
    const { broker, modern, codes, describe: group } = await groupsOn(TWO_TOPICS);
    const members = [await modern('a'), await modern('b', { subscribedTopicNames: ['orders', 'refunds'] })];
    while ((await group()).state !== 'Stable') for (const member of members) await member.beat();
    expect(await codes()).toEqual([]);
    await broker.advanceTime(600_000);
    expect(await codes()).toEqual(['different-subscriptions']);
  });
});

test('members are a finding only while they outnumber the partitions', async () => {
  const { broker, app, codes } = await groupsOn();
  await Promise.all([app('a'), app('b')]);
  await stable(broker, 2);
  expect(await codes()).toEqual([]);
  const third = await app('c');
  await stable(broker, 3);
  expect(await broker.findings()).toMatchObject([
    {
      code: 'more-members-than-partitions',
      message: expect.stringContaining('3 members for 2 partitions of orders, so 1 member gets no records'),
    },
  ]);
  await third.disconnect();
  await stable(broker, 2);
  expect(await codes()).toEqual([]);
});

test.each([
  ['range', ['more-members-than-partitions']],
  ['uniform', []],
])(
  'two members of two topics with one partition each, under the %s assignor',
  async (serverAssignor, expected) => {
    const { modern, codes, describe: group } = await groupsOn({ topics: { orders: 1, refunds: 1 } });
    const fields = { serverAssignor, subscribedTopicNames: ['orders', 'refunds'] };
    const members = [await modern('a', fields), await modern('b', fields)];
    while ((await group()).state !== 'Stable') for (const member of members) await member.beat();
    expect(await codes()).toEqual(expected);
  },
);

test('a timeout blames the handler if the client fetches the same records again and again', async () => {
  const { broker, app } = await groupsOn(ONE_PARTITION);
  await broker.produce('orders', valued('a'));
  let calls = 0;
  async function eachMessage() {
    calls++;
    if (!isMended) throw new Error('failed');
  }
  let isMended = false;
  await app('app', { fromBeginning: true, run: { eachMessage } });
  await eventually(() => expect(calls).toBeGreaterThan(3));
  const message = await failure(broker.waitForGroup('billing', { until: 'caught-up', ...NOW }));
  isMended = true;
  expect(message).toMatch(
    /ends at 1; its client has fetched the same records \d+ times, so its handler may be failing\.$/,
  );
});

describe('a consumer that is dropped while it runs', () => {
  test('is slow if its handler outlasts its session, and in a loop when that repeats', async () => {
    const { broker, app, codes, describe: group } = await groupsOn(ONE_PARTITION);
    await broker.produce('orders', valued('a'));
    const seen = [];
    async function eachMessage() {
      if (seen.length === 3) return;
      await eventually(async () => expect((await group()).state).toBe('Empty'), 20);
      seen.push(await codes());
    }
    await app('app', { fromBeginning: true, sessionTimeout: 200, run: { eachMessage } });
    await eventually(() => expect(seen).toHaveLength(3));
    expect(seen[0]).toContain('slow-consumer');
    expect(seen[2]).toEqual(['rebalance-loop', 'slow-consumer']);
    expect((await broker.findings()).at(-1).message).toMatch(
      /client "app" sent no heartbeat for its session timeout of 200 ms.*heartbeat\(\)/,
    );
  });

  test("is slow if it leaves with the Java client's reason for a poll timeout", async () => {
    const { broker, classic } = await groupsOn();
    const { client, memberId } = await (await classic()).settle();
    const members = [{ memberId, reason: 'consumer poll timeout has expired.' }];
    await client.call(LeaveGroup, 5, { groupId: 'billing', members });
    expect(await broker.findings()).toMatchObject([
      { code: 'slow-consumer', fix: expect.stringContaining('max.poll.interval.ms') },
    ]);
  });

  test('is healthy if an injected fault held its heartbeats', async () => {
    const { broker, app, codes, timeline } = await groupsOn();
    // On a busy machine the session can end before the first heartbeat, so a fault hits the join too.
    broker.inject({ api: 'JoinGroup', delayMs: 1 });
    const held = broker.inject({ api: 'Heartbeat', delayMs: 60_000 });
    await app('app', { sessionTimeout: 300 });
    await eventually(async () =>
      expect(held.hits > 0 && (await timeline()).join()).toContain('session-timeout'),
    );
    expect(await codes()).toEqual([]);
    held.remove();
  });
});

describe('many rebalances', () => {
  test('are a loop if a member keeps asking for them while nothing changes', async () => {
    const { classic, codes } = await groupsOn();
    const member = await classic();
    for (let round = 0; round < 5; round++) await member.settle();
    expect(await codes()).toEqual([]);
    await member.settle();
    expect(await codes()).toEqual(['rebalance-loop']);
  });

  test('are healthy if members start one after another, and an app is restarted again and again', async () => {
    const { app, codes, timeline } = await groupsOn({ topics: { orders: 4 } });
    for (let count = 0; count < 3; count++) await app('app');
    for (let round = 0; round < 4; round++) await (await app('app')).disconnect();
    expect((await timeline()).length).toBeGreaterThanOrEqual(7);
    expect(await codes()).toEqual([]);
  });
});

test('a consumer that has no assignor in common with its group is a finding, and an injected refusal is none', async () => {
  const { broker, app, codes } = await groupsOn();
  broker.inject({ api: 'JoinGroup', error: 'INCONSISTENT_GROUP_PROTOCOL', times: 1 });
  await app('unlucky');
  await app('first');
  expect(await codes()).toEqual([]);
  const renamed = (context) => {
    const assigner = PartitionAssigners.roundRobin(context);
    return { ...assigner, name: 'other' };
  };
  await app('second', { partitionAssigners: [renamed] });
  expect(await broker.findings()).toMatchObject([
    { code: 'member-refused', group: 'billing', clientId: 'second' },
  ]);
});
