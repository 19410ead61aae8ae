import { expect, test } from 'vitest';
import { ConsumerGroupHeartbeat } from '../../../src/protocol/messages/consumer-group-heartbeat.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { wireMember } from '../../coordinator/group/wire-member.ts';
import { jsonLines, serve } from './support.ts';

/** `orders` has three records in partition 0, and one in partition 1. */
async function served() {
  const server = await serve({ topics: { orders: 2, audit: 1 } });
  const records = [0, 0, 0, 1].map((partition, index) => ({
    partition,
    value: '',
    timestamp: 1000 * (index + 1),
  }));
  await server.out('produce orders --json', jsonLines(records));
  return server;
}

test('a group is listed, described with its lag, and deleted', async () => {
  const { out, lines, json } = await served();
  await out('groups reset billing --topic orders --to 1');
  expect(await lines('groups')).toEqual([
    'GROUP    TYPE     STATE  MEMBERS  LAG',
    'billing  classic  Empty        0    2',
  ]);
  expect(await lines('groups describe billing')).toEqual([
    'Group "billing" (classic) is Empty, with 0 members and a lag of 2.',
    '',
    'TOPIC   PARTITION  COMMITTED  END  LAG  MEMBER-ID',
    'orders          0          1    3    2  -',
    'orders          1          1    1    0  -',
  ]);
  expect(await out('groups delete billing')).toBe('Deleted group "billing".\n');
  expect(await json('groups')).toEqual([]);
});

test('a reset commits what it prints, and a dry run commits nothing', async () => {
  const { json, connected } = await served();
  const admin = await connected('admin');
  async function committed() {
    const [{ partitions }] = await admin.fetchOffsets({ groupId: 'g', topics: ['orders'] });
    return partitions.sort((a, b) => a.partition - b.partition).map(({ offset }) => Number(offset));
  }
  let previous = [null, null];
  for (const [flags, offsets] of [
    ['latest --topic orders', [3, 1]],
    ['earliest', [0, 0]],
    ['2', [2, 1]],
    ['@1500', [1, 0]],
    ['1s', [3, 1]],
    ['-1', [2, 0]],
  ]) {
    const moves = offsets.map((offset, partition) => ({
      topic: 'orders',
      partition,
      previous: previous[partition],
      offset,
    }));
    expect(await json(`groups reset g --to ${String(flags)}`)).toEqual(moves);
    expect(await committed()).toEqual(offsets);
    previous = offsets;
  }
  expect(await json('groups reset g --to latest --dry-run')).toMatchObject([{ offset: 3 }, { offset: 1 }]);
  expect(await committed()).toEqual([2, 0]);
  await json('groups reset g --to latest -p 1');
  expect(await committed()).toEqual([2, 1]);
});

test("a classic member's partitions are shown, and its group is neither reset nor deleted", async () => {
  const { json, fails, connected } = await served();
  const consumer = await connected('consumer', { groupId: 'billing', maxWaitTimeInMs: 20 });
  await consumer.subscribe({ topic: 'orders' });
  await consumer.run({ autoCommit: false, eachMessage: async () => {} });
  await consumer.commitOffsets([{ topic: 'orders', partition: 0, offset: '1' }]);
  expect(await fails('groups reset billing --to earliest')).toMatch(/reset.*has members; stop its consumers/);
  expect(await fails('groups delete billing')).toMatch(/delete.*has members/);

  const memberId = expect.stringMatching(/^kafkajs-/);
  expect(await json('groups describe billing')).toEqual([
    {
      group: 'billing',
      type: 'classic',
      state: 'Stable',
      members: [{ memberId, clientId: 'kafkajs', host: '/127.0.0.1' }],
      lag: 2,
      unread: 3,
      exact: true,
      offsets: [
        { topic: 'orders', partition: 0, committed: 1, end: 3, lag: 2, memberId },
        { topic: 'orders', partition: 1, committed: null, end: 1, lag: null, memberId },
      ],
    },
  ]);
});

test('a group of KIP-848 is described, and can be reset once its member has left', async () => {
  const { json, fails, raw } = await served();
  const client = await raw();
  await client.call(FindCoordinator, 3, { key: 'g' });
  const beat = (fields) => client.call(ConsumerGroupHeartbeat, 1, { groupId: 'g', memberId: 'm', ...fields });
  await beat({
    memberEpoch: 0,
    rebalanceTimeoutMs: 9000,
    subscribedTopicNames: ['audit'],
    topicPartitions: [],
  });
  expect(await json('groups describe g')).toMatchObject([
    { type: 'consumer', members: [{ memberId: 'm' }], offsets: [{ topic: 'audit', end: 0, memberId: 'm' }] },
  ]);
  expect(await fails('groups reset g --to 1 --topic orders')).toMatch('has members');
  await beat({ memberEpoch: -1 });
  expect(await fails('groups reset g --to 1')).toMatch('no offsets; name a topic with --topic');
  await json('groups reset g --to 1 --topic orders');
  expect(await json('groups describe g')).toMatchObject([{ type: 'consumer', state: 'Empty', lag: 2 }]);
});

test('a mistake names its cause and moves no offset', async () => {
  const { out, json, fails } = await served();
  await out('groups reset billing --topic orders --to 1');
  for (const command of ['describe biling', 'delete biling', 'reset biling --to 0'])
    expect(await fails(`groups ${command}`)).toMatch('No group is named "biling"; did you mean "billing"?');
  expect(await fails('groups reset billing --to 0 --topic orders --topic zebra')).toMatch(
    'No topic is named',
  );
  expect(await fails('groups reset billing --to 9')).toMatch('past the end');
  expect(await json('groups describe billing')).toMatchObject([{ lag: 2 }]);
  expect(await json('groups')).toHaveLength(1);
});

test("control characters in a group's name cannot break a table", async () => {
  const { out, lines, json } = await served();
  await out(['groups', 'reset', 'a\n\x1b[2J', '--topic', 'audit', '--to', 'latest']);
  expect((await lines('groups'))[1]).toBe('a\\u000a\\u001b[2J  classic  Empty        0    0');
  expect(await json('groups')).toMatchObject([{ group: 'a\n\x1b[2J' }]);
});

test('evict ends the sessions of members without a connection, and of no others', async () => {
  const { address, out, lines, json, fails } = await served();
  const member = await wireMember(address);
  await member.join();
  await member.fetch(0);
  expect(await out('groups evict billing')).toMatch('has no member without a connection');
  await member.close();
  expect(await fails('groups delete billing')).toMatch('ottla groups evict');
  expect(await lines('groups evict billing')).toEqual([
    'Evicted 1 member of group "billing".',
    '',
    'MEMBER-ID',
    member.id,
  ]);
  expect(await json('groups evict billing')).toEqual([{ group: 'billing', evicted: [] }]);
  expect(await json('groups')).toMatchObject([{ state: 'Empty' }]);
  expect(await fails('groups evict biling')).toMatch('did you mean "billing"?');
});

test('evict says why it removes nobody on a broker that answers as Kafka does', async () => {
  const { broker, out, fails } = await served();
  await out('groups reset billing --topic orders --to 1');
  broker.inject({ api: 'LeaveGroup', clientId: 'ottla-admin', error: 'UNKNOWN_MEMBER_ID' });
  expect(await fails('groups evict billing')).toMatch(/this broker is Apache Kafka.*No member was removed/);
});
