import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ACCEPT, errorIn, REJECT, RELEASE, RENEW } from '../../compat/scenarios/share-fetch/queue.ts';
import { quotaEntry } from '../../compat/scenarios/support/quotas.ts';
import { AlterClientQuotas } from '../../src/protocol/messages/alter-client-quotas.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { DescribeConfigs } from '../../src/protocol/messages/describe-configs.ts';
import { WriteShareGroupState } from '../../src/protocol/messages/write-share-group-state.ts';
import { clusterOn, dialNode, metadataFrom } from '../cluster/kit-support.ts';
import { brokerOn } from '../support/broker.ts';
import { eventually } from '../support/eventually.ts';
import { batchOf, writeFiles } from '../support/fixtures.ts';
import { kitOn, PATIENT, valued } from '../testing/support.ts';
import { GROUP, initializeQueue, ONE_STATE_PARTITION, sessionOn } from './support.ts';

const TAKES_LETTERS = { 'errors.deadletterqueue.group.enable': 'true' };
const DEAD_LETTERS = {
  'errors.deadletterqueue.topic.name': 'dlq.jobs',
  'errors.deadletterqueue.copy.record.enable': true,
};

async function queueOn({ settings, config, topics } = {}) {
  const kit = await kitOn({ topics: { jobs: 1, ...topics }, config: { ...ONE_STATE_PARTITION, ...config } });
  const topicId = await initializeQueue(await kit.dial(), settings);
  return { ...kit, topicId, member: async (memberId) => sessionOn(await kit.dial(), topicId, memberId) };
}

test('advanceTime expires a lock unless it was renewed, and the expiry wakes a waiting fetch', async () => {
  const { broker, member } = await queueOn({ settings: { 'share.record.lock.duration.ms': 60_000 } });
  const [a, b] = [await member('a'), await member('b')];
  await broker.produce('jobs', valued('kept', 'lost'));
  expect(await a.take()).toEqual(['0-1#1']);
  const waiting = b.take({ minBytes: 1 });
  await broker.advanceTime(30_000);
  expect(await a.acknowledge(0, 0, RENEW)).toBe('NONE');
  await broker.advanceTime(30_000);
  expect(await waiting).toEqual(['1-1#2']);
  expect([await a.acknowledge(1, 1, ACCEPT), await a.acknowledge(0, 0, ACCEPT)]).toEqual([
    'INVALID_RECORD_STATE',
    'NONE',
  ]);
});

test('after a crash, accepted records stay accepted and released ones keep their counts', async () => {
  const { broker, member } = await queueOn();
  await broker.produce('jobs', valued('a', 'b', 'c', 'd'));
  const before = await member();
  await before.take();
  expect(await before.acknowledge(1, 2, ACCEPT, RELEASE)).toBe('NONE');
  await broker.restart({ crash: true });
  expect(await (await member()).take()).toEqual(['0-0#1', '2-2#2', '3-3#1']);
});

test('offsets that compaction has removed are passed, whether they were released or never delivered', async () => {
  const { broker, member } = await queueOn({
    topics: { jobs: { config: { 'cleanup.policy': 'compact' } } },
    settings: { 'share.partition.max.record.locks': 100 },
  });
  const a = await member();
  const produce = (count) => broker.produce('jobs', Array(count).fill({ key: 'k', value: 'v' }));
  await produce(150);
  expect([await a.take(), await a.acknowledge(0, 149, RELEASE)]).toEqual([['0-149#1'], 'NONE']);
  await produce(150);
  await produce(1);
  await broker.compact('jobs');
  const takeSoon = () =>
    eventually(async () => (await a.take())[0] ?? expect.fail('nothing is acquired yet'));
  expect([await takeSoon(), await a.acknowledge(300, 300, ACCEPT)]).toEqual(['300-300#1', 'NONE']);
});

test('an aborted transaction that is longer than the limit of record locks does not block the partition', async () => {
  const settings = { 'share.isolation.level': 'read_committed', 'share.partition.max.record.locks': 100 };
  const { producer, member } = await queueOn({
    settings,
    config: { 'transaction.state.log.num.partitions': 1 },
  });
  const transaction = await (await producer({ transactionalId: 'tx' })).transaction();
  await transaction.send({ topic: 'jobs', messages: Array(120).fill({ value: 'no' }) });
  await transaction.abort();
  const a = await member();
  expect([await a.take({ minBytes: 1 }), await a.take({ minBytes: 1 })]).toEqual([[], ['120-120#1']]);
});

test('a dead letter that a crash has left due is written at the next load', async () => {
  const { broker, dial, topicId, member } = await queueOn({
    topics: { 'dlq.jobs': { config: TAKES_LETTERS } },
    settings: DEAD_LETTERS,
  });
  await broker.produce('jobs', valued('poison', 'fine'));
  const stateBatches = [{ firstOffset: 0, lastOffset: 0, deliveryState: 3, deliveryCount: 5 }];
  const topics = [{ topicId, partitions: [{ stateEpoch: 1, startOffset: 0, stateBatches }] }];
  await (await dial()).call(WriteShareGroupState, 1, { groupId: GROUP, topics });
  await broker.restart({ crash: true });
  expect(await (await member()).take()).toEqual(['1-1#1']);
  expect(await broker.waitForRecords('dlq.jobs', { count: 1, ...PATIENT })).toMatchObject([
    { value: 'poison', headers: { '__dlq.errors.message': 'Offset delivery count exceeded the threshold.' } },
  ]);
});

test('dead letters are written in batches that fit a segment of their topic', async () => {
  const { broker, member } = await queueOn({
    topics: { 'dlq.jobs': { config: { ...TAKES_LETTERS, 'internal.segment.bytes': '500' } } },
    settings: DEAD_LETTERS,
  });
  await broker.produce('jobs', valued('a', 'b', 'c', 'd'));
  const a = await member();
  await a.take();
  await a.acknowledge(0, 3, REJECT);
  expect(await broker.waitForRecords('dlq.jobs', { count: 4, ...PATIENT })).toHaveLength(4);
});

test('the dead-letter topic is created on demand, and has its letter when advanceTime returns', async () => {
  const { broker, member, values } = await queueOn({
    config: { 'errors.deadletterqueue.auto.create.topics.enable': true },
    settings: { ...DEAD_LETTERS, 'share.delivery.count.limit': 2 },
  });
  await broker.produce('jobs', valued('slow'));
  const a = await member();
  for (const count of [1, 2]) {
    expect(await a.take()).toEqual([`0-0#${count}`]);
    await broker.advanceTime(30_000);
  }
  expect([await values('dlq.jobs'), await a.take()]).toEqual([['slow'], []]);
});

test('a throttled response uses up no delivery', async () => {
  const { broker, dial, topicId } = await queueOn();
  await broker.produce('jobs', valued('x'.repeat(5000)));
  const admin = await dial();
  const setRate = (consumer_byte_rate) =>
    admin.call(AlterClientQuotas, 1, {
      entries: [quotaEntry({ 'client-id': 'test' }, { consumer_byte_rate })],
    });
  await setRate(1);
  const { throttleTimeMs, responses } = await sessionOn(await dial(), topicId).fetch();
  expect([throttleTimeMs > 0, responses]).toEqual([true, []]);
  await setRate(null);
  expect(await sessionOn(await dial(), topicId, 'b').take()).toEqual(['0-0#1']);
});

test('sessions are bounded in number, and in the unknown partitions that they keep', async () => {
  const { member, topicId } = await queueOn({ config: { 'group.share.max.share.sessions': 1 } });
  const [a, b] = [await member('a'), await member('b')];
  const partitions = Array.from({ length: 500 }, (_, index) => ({ partitionIndex: index + 1 }));
  const listed = async (topics) => (await a.fetch({ topics })).responses[0].partitions.length;
  expect([await listed([{ topicId, partitions }]), await listed([])]).toEqual([500, 100]);
  const open = async () => errorIn(await b.fetch({ shareSessionEpoch: 0, maxWaitMs: 0 }));
  expect(await open()).toBe('SHARE_SESSION_LIMIT_REACHED');
  a.client.socket.destroy();
  await eventually(async () => expect(await open()).toBe('NONE'));
});

test('a directory that is adopted without its metadata log keeps its share state, and never compacts it', async () => {
  const { broker, client, disk, root } = await brokerOn({
    topics: { jobs: {} },
    overrides: ONE_STATE_PARTITION,
  });
  const topicId = await initializeQueue(client);
  await client.produce('jobs', batchOf(['a', 'b', 'c']));
  const before = sessionOn(client, topicId);
  await before.take();
  expect([await before.acknowledge(0, 0, RELEASE), await before.acknowledge(1, 2, ACCEPT)]).toEqual([
    'NONE',
    'NONE',
  ]);
  await broker.close();
  await disk.removeTree(join(root, '__cluster_metadata-0'));
  writeFiles(disk, {
    [join(root, 'meta.properties')]: `version=0\nbroker.id=1\ncluster.id=${broker.node.clusterId}\n`,
  });

  const adopted = await brokerOn({ disk });
  const configurationKeys = ['cleanup.policy', 'retention.ms'];
  const resources = [{ resourceType: 2, resourceName: '__share_group_state', configurationKeys }];
  const { results } = await adopted.client.call(DescribeConfigs, 4, { resources });
  expect(Object.fromEntries(results[0].configs.map(({ name, value }) => [name, value]))).toEqual({
    'cleanup.policy': 'delete',
    'retention.ms': '-1',
  });
  expect(await sessionOn(adopted.client, topicId).take()).toEqual(['0-0#2']);
});

test('the events tell of locks, archived records and letters that could not be written', async () => {
  const { broker, client, dial, lines } = await brokerOn({
    topics: { jobs: {} },
    overrides: ONE_STATE_PARTITION,
  });
  const topicId = await initializeQueue(client, DEAD_LETTERS);
  await client.produce('jobs', batchOf(['a', 'b', 'c']));
  const a = sessionOn(await dial(), topicId);
  await a.take();
  const { manager } = broker.node.sharePartitions;
  const told = [];
  const tell =
    (what) =>
    (records, ...rest) =>
      void told.push([what, records.firstOffset, ...rest]);
  const shares = {
    onLoaded() {},
    onLockExpired: tell('expired'),
    onArchived: tell('archived'),
    onDeadLetterFailure: tell('no letter'),
  };
  manager.context.events = { shares };
  await a.acknowledge(1, 2, REJECT, RELEASE);
  await manager.advanceTime(0);
  await manager.advanceTime(30_000);
  expect(told).toEqual([
    ['archived', 1, 'rejected', 'dlq.jobs'],
    ['no letter', 1, 'dlq.jobs', expect.stringContaining('does not exist')],
    ['expired', 0, 'a'],
  ]);
  expect(JSON.stringify(lines)).toContain('without their dead letters');
  const leader = manager.find(GROUP, { topicId, partition: 0 });
  a.client.socket.destroy();
  await eventually(() => expect(leader.isUnloaded).toBe(true));
});

test('in a cluster, letters reach another leader, and a new leader carries on from what was answered', async () => {
  const { cluster, dial } = await clusterOn({ size: 3, topics: { jobs: 1 }, config: ONE_STATE_PARTITION });
  const { leader, ids, addresses } = await metadataFrom(cluster.brokers[0], 'jobs');
  const other = ids.find((id) => id !== leader);
  const configs = Object.entries(TAKES_LETTERS).map(([name, value]) => ({ name, value }));
  const assignments = [{ partitionIndex: 0, brokerIds: [other] }];
  const admin = await dial();
  await admin.call(CreateTopics, 7, {
    topics: [{ name: 'dlq.jobs', numPartitions: -1, replicationFactor: -1, assignments, configs }],
  });
  const topicId = await initializeQueue(admin, DEAD_LETTERS);
  const at = async (id) => sessionOn(await dialNode(addresses[ids.indexOf(id)]), topicId);
  await cluster.produce('jobs', valued('open', 'bad', 'good', 'again'));

  const refused = await (await at(other)).fetch();
  expect([errorIn(refused), refused.nodeEndpoints.map(({ nodeId }) => nodeId)]).toEqual([
    'NOT_LEADER_OR_FOLLOWER',
    [leader],
  ]);
  const first = await at(leader);
  expect([await first.take(), await first.acknowledge(1, 3, REJECT, ACCEPT, RELEASE)]).toEqual([
    ['0-3#1'],
    'NONE',
  ]);
  expect(await cluster.waitForRecords('dlq.jobs', { count: 1, ...PATIENT })).toMatchObject([
    { value: 'bad' },
  ]);

  await cluster.node(leader).kill();
  const next = await at((await metadataFrom(addresses[ids.indexOf(other)], 'jobs')).leader);
  expect(await next.take({ minBytes: 1 })).toEqual(['0-0#1', '3-3#2']);
});
