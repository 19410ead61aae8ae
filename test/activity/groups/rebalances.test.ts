import { expect, test } from 'vitest';
import { startCluster } from '../../../src/index.ts';
import { CreatePartitions } from '../../../src/protocol/messages/create-partitions.ts';
import { LeaveGroup } from '../../../src/protocol/messages/leave-group.ts';
import { eventually } from '../../support/eventually.ts';
import { keptLog } from '../../support/fixtures.ts';
import { failure, NOW, PATIENT, valued } from '../../testing/support.ts';
import { groupsOn } from './support.ts';

const addPartitions = (client) =>
  client.call(CreatePartitions, 2, {
    topics: [{ name: 'orders', count: 4, assignments: null }],
    timeoutMs: 9000,
  });

test('each rebalance has its cause and its outcome in the timeline and the activity, and one info line', async () => {
  const { logger, notes } = keptLog();
  const { broker, app, describe } = await groupsOn({ logger });
  const first = await app('first');
  const second = await app('second');
  await broker.waitForGroup('billing', { members: 2, ...PATIENT });
  await second.disconnect();
  await broker.waitForGroup('billing', { members: 1, ...PATIENT });
  await first.disconnect();

  const { rebalances } = await describe();
  expect(rebalances.map(({ message }) => message.replace(/\d+ ms/, 'N ms'))).toEqual([
    'Group "billing" rebalanced in N ms to 1 member in generation 1, because client "first" joined.',
    'Group "billing" rebalanced in N ms to 2 members in generation 2, because client "second" joined.',
    'Group "billing" rebalanced in N ms to 1 member in generation 3, because client "second" left.',
    'Group "billing" is empty, because client "first" left.',
  ]);
  const entries = await broker.activity({ group: 'billing', clientId: 'second' });
  expect(entries.filter(({ kind }) => kind === 'rebalance').slice(0, 2)).toMatchObject([
    { message: 'Group "billing" is rebalancing, because client "second" joined.' },
    { message: rebalances[1].message, topics: ['orders'], durationMs: rebalances[1].durationMs },
  ]);
  expect(notes.filter((note) => /group/i.test(note))).toEqual([
    ...Array(3).fill('A group has rebalanced'),
    'A group is empty',
  ]);
  await broker.clear();
  expect((await describe()).rebalances).toEqual([]);
});

test("a classic member's reasons for joining again are told apart, and its own words stay text", async () => {
  const { classic, timeline, describe } = await groupsOn();
  const member = await (await classic()).settle();
  await member.settle({ reason: 'asked\u001b[2J' });
  await addPartitions(member.client);
  await member.settle();
  await member.settle({ topics: ['orders', 'refunds'] });
  const members = [{ memberId: member.memberId, reason: 'closing' }];
  await member.client.call(LeaveGroup, 5, { groupId: 'billing', members });
  expect(await timeline()).toEqual([
    'joined: stable',
    'rejoined: stable',
    'topics-changed: stable',
    'subscription-changed: stable',
    'left: empty',
  ]);
  const causes = (await describe()).rebalances.map(({ causes: [first] }) => first);
  expect(causes[1].message).toBe('client "test" asked for a rebalance (its reason: "asked\\u001b[2J")');
  expect(causes[4]).toMatchObject({ memberId: member.memberId, reason: 'closing' });
});

test('a classic rebalance that hangs names whom it waits for, until that member is evicted', async () => {
  const { broker, classic, describe, timeline } = await groupsOn();
  const silent = await (await classic({ groupInstanceId: 'pod-0' })).settle();
  const newcomer = await classic();
  const joining = newcomer.join();
  await eventually(async () => expect(await timeline()).toEqual(['joined: stable', 'joined: in-progress']));
  expect((await describe()).awaited).toEqual([
    {
      memberId: silent.memberId,
      clientId: 'test',
      groupInstanceId: 'pod-0',
      step: 'join',
      isConnected: true,
    },
  ]);
  expect(await failure(broker.waitForGroup('billing', NOW))).toContain(
    'is still rebalancing (PreparingRebalance) with 2 members, because client "test" joined; it waits for client "test" (instance "pod-0") to join again',
  );
  silent.client.socket.destroy();
  await eventually(async () =>
    expect(await failure(broker.waitForGroup('billing', NOW))).toContain(
      'which has lost its connection, to join again',
    ),
  );
  await broker.evict('billing');
  await joining;
  expect((await describe()).awaited).toMatchObject([{ memberId: newcomer.memberId, step: 'sync' }]);
  await newcomer.sync();
  expect(await timeline()).toEqual(['joined: stable', 'joined evicted: stable']);
});

test('a killed consumer is said to have lost its connection, by a timeout and by the rebalance that replaces it', async () => {
  const { broker, classic, timeline } = await groupsOn();
  const killed = await (await classic()).settle();
  expect(await failure(broker.waitForGroup('billing', NOW))).toContain('it may be paused');
  killed.client.socket.destroy();
  await broker.produce('orders', [{ partition: 0, value: 'a' }]);
  for (const until of ['consuming', 'caught-up']) {
    await eventually(async () => {
      const message = await failure(broker.waitForGroup('billing', { until, ...NOW }));
      expect(message).toContain('has lost its connection');
      expect(message).not.toMatch(/paused|every 5 s/);
    });
  }
  await (await classic()).settle();
  expect(await timeline()).toEqual(['joined: stable', 'joined lost-connection: stable']);
});

test('a timeout says why a group has lost its last member', async () => {
  const { broker, classic, timeline, codes } = await groupsOn();
  const member = await classic({ sessionTimeoutMs: 300 });
  await member.join();
  member.sync().catch(() => {});
  member.client.socket.end();
  await eventually(async () => expect((await timeline()).at(-1)).toMatch(/: empty/));
  expect(await failure(broker.waitForGroup('billing', NOW))).toMatch(
    /has no member now, because .*lost its connection/,
  );
  expect(await codes()).toEqual([]);
});

test('a rebalance on the consumer protocol lasts until the partitions have moved, and names whom it waits for', async () => {
  const { broker, modern, describe, timeline } = await groupsOn();
  const awaited = async () => (await describe()).awaited.map(({ memberId, step }) => `${memberId} ${step}`);
  const a = await modern('a');
  const b = await modern('b');
  expect(await awaited()).toEqual(['a heartbeat']);
  await a.beat();
  expect(await awaited()).toEqual(['a revoke']);
  expect(await failure(broker.waitForGroup('billing', NOW))).toContain(
    'it waits for client "test" to give up partitions',
  );
  await a.beat();
  expect(await awaited()).toEqual(['b heartbeat']);
  await b.beat();
  expect(await awaited()).toEqual([]);

  await b.beat({ memberEpoch: -1 });
  await a.beat();
  await addPartitions(a.client);
  await a.beat();
  await a.beat({ subscribedTopicNames: ['orders', 'refunds'] });
  a.client.socket.destroy();
  await eventually(async () => expect(await broker.evict('billing')).toEqual(['a']));
  expect(await timeline()).toEqual([
    'joined: stable',
    'joined: stable',
    'left: stable',
    'topics-changed: stable',
    'subscription-changed: stable',
    'evicted: empty',
  ]);
});

test('a member on the consumer protocol that keeps its partitions too long is a slow consumer', async () => {
  const { modern, timeline, codes } = await groupsOn();
  const slow = await modern('slow', { rebalanceTimeoutMs: 1 });
  const other = await modern('other');
  await slow.beat();
  await eventually(async () =>
    expect((await timeline()).at(-1)).toBe('joined rebalance-timeout: in-progress'),
  );
  await other.beat();
  expect((await timeline()).at(-1)).toBe('joined rebalance-timeout: stable');
  expect(await codes()).toEqual(['slow-consumer']);
});

test('a restart interrupts a rebalance, and the load of the log reports nothing', async () => {
  const { broker, classic, modern, timeline } = await groupsOn();
  await modern('a', { groupId: 'audit' });
  await (await (await classic()).settle()).join();
  await broker.restart();
  expect(await timeline()).toEqual(['joined: stable', 'rejoined: interrupted']);
  const entries = await broker.activity();
  await broker.restart({ crash: true });
  expect(await broker.activity({ afterId: entries.at(-1).id, group: 'audit' })).toEqual([]);
  expect(await timeline()).toHaveLength(2);
});

test('a timeline keeps the latest 20 rebalances, under any group name', async () => {
  const { classic, describe, api } = await groupsOn();
  const groupId = `../a/%2e\n${'x'.repeat(300)}`;
  const member = await classic({ groupId });
  for (let round = 0; round < 22; round++) await member.settle();
  expect((await describe(groupId)).rebalances.map(({ generation }) => generation)).toEqual(
    Array.from({ length: 20 }, (_, at) => at + 3),
  );
  await expect(describe('nobody')).rejects.toMatchObject({ code: 'OTTLA_UNKNOWN_GROUP', status: 404 });
  expect((await api.call('GET', '/api/group-activity')).status).toBe(400);
});

test("a cluster's timeline and positions come from whichever nodes coordinate and lead", async () => {
  const { broker, app, timeline, positions } = await groupsOn({ size: 2 }, startCluster);
  await app('app', { fromBeginning: true });
  await broker.produce(
    'orders',
    valued('a', 'b').map((record) => ({ ...record, partition: 1 })),
  );
  await eventually(async () => expect(await positions()).toEqual([0, 2]));
  expect(await timeline()).toEqual(['joined: stable']);
});
