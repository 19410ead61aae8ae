import { expect, test } from 'vitest';
import { ResourceType } from '../../../src/metadata/image.ts';
import { CreatePartitions } from '../../../src/protocol/messages/create-partitions.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { IncrementalAlterConfigs } from '../../../src/protocol/messages/incremental-alter-configs.ts';
import { ShareFetch } from '../../../src/protocol/messages/share-fetch.ts';
import { ShareGroupHeartbeat } from '../../../src/protocol/messages/share-group-heartbeat.ts';
import { StreamsGroupHeartbeat } from '../../../src/protocol/messages/streams-group-heartbeat.ts';
import { AcknowledgeType } from '../../../src/share/acknowledgements.ts';
import { recorded } from '../support.ts';

const { ACCEPT, RELEASE, REJECT } = AcknowledgeType;
const EARLIEST = { 'share.auto.offset.reset': 'earliest' };
const values = (count) => Array.from({ length: count }, () => ({ value: 'job' }));

async function start(settings = {}) {
  const config = { 'offsets.topic.num.partitions': 1, 'share.coordinator.state.topic.num.partitions': 1 };
  const kit = await recorded({ config });
  const { broker, client, dial } = kit;
  await client.as('admin', FindCoordinator, 0, { key: 'workers' });
  const configs = Object.entries(settings).map(([name, value]) => ({ name, value }));
  const resources = [{ resourceType: ResourceType.GROUP, resourceName: 'workers', configs }];
  await client.as('admin', IncrementalAlterConfigs, 1, { resources });

  async function shareMember(memberId) {
    const connection = await dial();
    const ids = { groupId: 'workers', memberId };
    let [memberEpoch, shareSessionEpoch, topicId] = [0, 0, undefined];
    async function heartbeat() {
      const request = { ...ids, memberEpoch, subscribedTopicNames: memberEpoch === 0 ? ['orders'] : null };
      const reply = await connection.as(memberId, ShareGroupHeartbeat, 1, request);
      memberEpoch = reply.memberEpoch;
      return (topicId ??= reply.assignment?.topicPartitions[0]?.topicId);
    }
    await expect.poll(heartbeat).toBeDefined();
    /** `acknowledged` has a type for each offset from 0 on. */
    function fetch(acknowledged = [], maxWaitMs = 0) {
      const batch = { firstOffset: 0, lastOffset: acknowledged.length - 1, acknowledgeTypes: acknowledged };
      const partitions = [
        { partitionIndex: 0, acknowledgementBatches: acknowledged.length > 0 ? [batch] : [] },
      ];
      const limits = { maxWaitMs, minBytes: 1, maxRecords: 10, batchSize: 10 };
      const request = {
        ...ids,
        ...limits,
        shareSessionEpoch: shareSessionEpoch++,
        topics: [{ topicId, partitions }],
      };
      return connection.as(memberId, ShareFetch, 2, request);
    }
    return { heartbeat, fetch, take: () => fetch([], 60_000) };
  }

  async function streamsMember(memberId, subtopology, groupId = 'app') {
    const connection = await dial();
    let [memberEpoch, tasks] = [0, { activeTasks: [], standbyTasks: [], warmupTasks: [] }];
    async function heartbeat() {
      const topology = { epoch: 0, subtopologies: [{ subtopologyId: '0', ...subtopology }] };
      const joining = memberEpoch === 0 && { rebalanceTimeoutMs: 60_000, processId: memberId, topology };
      const request = { groupId, memberId, memberEpoch, ...tasks, ...joining };
      const reply = await connection.as(memberId, StreamsGroupHeartbeat, 0, request);
      const { activeTasks, standbyTasks, warmupTasks } = reply;
      memberEpoch = reply.memberEpoch;
      if (activeTasks) tasks = { activeTasks, standbyTasks, warmupTasks };
    }
    await heartbeat();
    const leave = () =>
      connection.as(memberId, StreamsGroupHeartbeat, 0, { groupId, memberId, memberEpoch: -1 });
    return { heartbeat, leave };
  }
  const events = async () => (await broker.activity()).filter(({ kind }) => kind === 'share');
  return { ...kit, shareMember, streamsMember, events };
}

test('a healthy share group shows what it acquires, is silent while idle, and has no findings', async () => {
  const { broker, shareMember, errors } = await start(EARLIEST);
  await broker.produce('orders', values(3));
  const [ann, bob] = [await shareMember('ann'), await shareMember('bob')];
  await ann.take();
  await ann.fetch([ACCEPT, ACCEPT, ACCEPT]);
  await ann.heartbeat();
  const entries = await broker.activity({ group: 'workers' });
  expect(entries.filter(({ api }) => api === 'ShareFetch')).toMatchObject([
    {
      message: expect.stringMatching(/^Client "ann" acquired 3 records \(\d+ bytes\) from topic "orders"/),
      records: 3,
    },
    { topics: ['orders'], records: 0 },
  ]);
  expect(entries.map(({ message }) => message).join()).toMatch(/to 2 members .* because client "bob" joined/);

  for (const member of [ann, bob]) {
    await member.heartbeat();
    await member.fetch();
  }
  expect(await broker.activity({ afterId: entries.at(-1).id })).toEqual([]);
  expect((await broker.connections()).filter(({ group }) => group === 'workers')).toMatchObject([
    { clientId: 'ann', reads: [{ topic: 'orders', records: 3 }] },
    { clientId: 'bob', reads: [{ topic: 'orders', records: 0 }] },
  ]);
  expect([await errors(), await broker.findings()]).toEqual([[], []]);
});

test('locks that keep expiring are one entry and a finding, and so is the delivery limit', async () => {
  const { broker, shareMember, events, errors } = await start({
    ...EARLIEST,
    'share.delivery.count.limit': '3',
  });
  await broker.produce('orders', values(1));
  const ann = await shareMember('ann');
  const stall = async () => (await ann.take(), broker.advanceTime(30_000));
  await stall();
  await stall();
  expect(await broker.findings()).toEqual([]);
  await stall();
  expect(await events()).toMatchObject([
    {
      count: 3,
      clientId: 'ann',
      message: expect.stringContaining('offset 0 of orders-0 expire in delivery 3'),
    },
    { count: 1, message: 'Share group "workers" archived offset 0 of orders-0, after 3 deliveries.' },
  ]);
  expect((await broker.findings()).toSorted((a, b) => a.code.localeCompare(b.code))).toMatchObject([
    { code: 'delivery-limit-reached', group: 'workers', topics: ['orders'] },
    {
      code: 'locks-expiring',
      clientId: 'ann',
      fix: expect.stringContaining('share.record.lock.duration.ms'),
    },
  ]);

  await ann.fetch([RELEASE, RELEASE]);
  expect(await errors()).toMatchObject([
    { api: 'ShareFetch', error: 'INVALID_RECORD_STATE', topics: ['orders'] },
  ]);
  await broker.clear();
  expect(await broker.findings()).toEqual([]);
});

test('a rejection is no finding, but a dead letter that cannot be written is', async () => {
  const { broker, shareMember, events } = await start({
    ...EARLIEST,
    'errors.deadletterqueue.topic.name': 'dlq.x',
  });
  await broker.produce('orders', values(2));
  const ann = await shareMember('ann');
  await ann.take();
  await ann.fetch([REJECT, REJECT]);
  await expect.poll(events).toHaveLength(2);
  expect(await broker.findings()).toMatchObject([
    {
      code: 'dead-letter-failed',
      message: expect.stringMatching(
        /offsets 0 to 1 of orders-0.* "dlq.x". The topic does not exist; create it/,
      ),
    },
  ]);
});

test('a share group that starts after its records is told of share.auto.offset.reset, until it gets others', async () => {
  const { broker, shareMember } = await start();
  await broker.produce('orders', values(2));
  const ann = await shareMember('ann');
  await expect
    .poll(async () => (await ann.fetch(), broker.findings()))
    .toMatchObject([
      { code: 'group-started-late', fix: expect.stringContaining('share.auto.offset.reset=earliest') },
    ]);
  await broker.produce('orders', values(1));
  expect(await broker.findings()).toEqual([]);
});

test('a healthy Streams group has rebalances, and neither idle entries nor findings', async () => {
  const { broker, streamsMember, client } = await start();
  const topology = { sourceTopics: ['orders'], stateChangelogTopics: [{ name: 'app-changelog' }] };
  const members = [await streamsMember('one', topology)];
  expect(await broker.findings()).toEqual([]);
  members.push(await streamsMember('two', topology));
  const beat = () => Promise.all(members.map((member) => member.heartbeat()));
  await expect
    .poll(
      async () => (
        await beat(),
        (await broker.activity({ group: 'app' })).map(({ message }) => message).join()
      ),
    )
    .toMatch(/rebalanced in \d+ ms to 2 members/);
  const entries = await broker.activity();
  expect(
    entries.find(({ api, kind }) => kind === 'request' && api === 'StreamsGroupHeartbeat'),
  ).toMatchObject({ group: 'app', topics: ['orders'] });
  await beat();
  const topics = [{ topic: 'orders', partitions: [{ partition: 0, fetchOffset: 0 }] }];
  for (const clientId of ['one', 'two']) await client.as(clientId, Fetch, 12, { topics });
  expect(await broker.activity({ afterId: entries.at(-1).id })).toEqual([]);
  expect(await broker.findings()).toEqual([]);
});

test('a Streams group whose topics are missing or do not fit is a finding, also after its application has stopped', async () => {
  const { broker, streamsMember, client } = await start();
  const join = { sourceTopics: ['orders', 'payments'], copartitionGroups: [{ sourceTopics: [0, 1] }] };
  await (await streamsMember('one', join)).leave();
  const notReady = (pattern) => [
    { code: 'streams-not-ready', group: 'app', message: expect.stringMatching(pattern) },
  ];
  expect(await broker.findings()).toMatchObject(notReady(/payments are missing\. Create the source topics/));
  await broker.createTopic('payments', { partitions: 2 });
  expect(await broker.findings()).toMatchObject(notReady(/the same number of partitions/));
  await client.as('admin', CreatePartitions, 3, {
    topics: [{ name: 'orders', count: 2, assignments: null }],
  });
  expect(await broker.findings()).toEqual([]);
});

test('a member whose group id belongs to a group of another type is a finding', async () => {
  const { broker, shareMember, streamsMember } = await start();
  await shareMember('ann');
  await streamsMember('one', { sourceTopics: ['orders'] }, 'workers');
  expect(await broker.findings()).toMatchObject([{ code: 'member-refused', clientId: 'one' }]);
});
