import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../src/cluster/cluster.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { realClock } from '../../src/host/clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realRandom } from '../../src/host/random.ts';
import { ResourceType } from '../../src/metadata/image.ts';
import { Switchboard } from '../../src/cluster/switchboard.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { AlterPartitionReassignments } from '../../src/protocol/messages/alter-partition-reassignments.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { DeleteRecords } from '../../src/protocol/messages/delete-records.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { DescribeCluster } from '../../src/protocol/messages/describe-cluster.ts';
import { DescribeLogDirs } from '../../src/protocol/messages/describe-log-dirs.ts';
import { DescribeQuorum } from '../../src/protocol/messages/describe-quorum.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { IncrementalAlterConfigs } from '../../src/protocol/messages/incremental-alter-configs.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { OffsetForLeaderEpoch } from '../../src/protocol/messages/offset-for-leader-epoch.ts';
import { rawClient } from '../support/broker.ts';
import { batchOf, keptLog } from '../support/fixtures.ts';
import { eventually } from '../support/eventually.ts';

const { BROKER, BROKER_LOGGER, TOPIC } = ResourceType;

/** If `hold(from, to)` returns a promise, a message in that direction waits for it. */
class HoldingSwitchboard extends Switchboard {
  hold = () => undefined;
  beforeDelivery(from, to) {
    return this.hold(from, to);
  }
}

/** Starts three brokers and the topic `t`, whose one partition is on `replicas` and holds "a" and "b". */
async function clusterWith(replicas, { clock = realClock, ...input } = {}) {
  const [disk, switchboard] = [new MemoryDisk(realClock), new HoldingSwitchboard()];
  const config = resolveConfig({ brokers: 3, port: 0, dataDir: '/data', ...input });
  const host = { clock, disk, random: realRandom };
  const cluster = await Cluster.start({ config, host, logger: keptLog().logger, switchboard });
  onTestFinished(() => cluster.close());
  const on = (id) => rawClient(cluster.nodeAddresses(id)[0]);
  const call = async (id, api, request, version = api.request.maxVersion) =>
    (await on(id)).call(api, version, request);
  const create = (id, name, brokerIds) =>
    call(id, CreateTopics, {
      topics: [{ name, numPartitions: -1, replicationFactor: -1, assignments: [{ brokerIds }] }],
    });
  await create(1, 't', replicas);
  await cluster.settled();
  expect((await (await on(replicas[0])).produce('t', batchOf(['a', 'b']))).errorCode).toBe(0);
  const settling = (step) => async (id) => {
    await cluster[step](id);
    await cluster.settled();
  };
  return {
    cluster,
    switchboard,
    on,
    call,
    create,
    kill: settling('killNode'),
    start: settling('startNode'),
    state: () => cluster.image.topic('t').partitions[0],
    logOf: (id) => cluster.broker(id).node.replicas.hosted(cluster.image.topic('t').id, 0).log,
    foldersOf: (id) =>
      disk
        .list(join(config.logDirs[0], `node-${id}`))
        .map(({ name }) => name)
        .filter((name) => name.startsWith('t-') && !name.endsWith('-delete')),
    move: (target) =>
      call(1, AlterPartitionReassignments, { topics: [{ name: 't', partitions: [{ replicas: target }] }] }),
    alter: async (id, ...resources) => {
      const { responses } = await call(id, IncrementalAlterConfigs, {
        resources: resources.map(([resourceType, resourceName, name, value]) => ({
          resourceType,
          resourceName,
          configs: [{ name, value }],
        })),
      });
      return responses.map(({ errorCode }) => errorCode);
    },
  };
}

test('a change can be used on every broker once its reply is there, even on a slow one', async () => {
  const { cluster, switchboard, create, alter } = await clusterWith([1]);
  switchboard.hold = (from, to) =>
    from === 0 && to === 3 ? new Promise((resolve) => setTimeout(resolve, 20)) : undefined;
  const { image, replicas, config } = cluster.broker(3).node;
  await create(1, 'new', [3, 2]);
  expect(replicas.leader(image.topic('new'), 0).isLeader).toBe(true);
  await alter(2, [BROKER, '', 'log.retention.ms', '5000000']);
  expect(config.get('log.retention.ms')).toBe(5_000_000);
});

test("a broker's settings are its own, and go only through it", async () => {
  const { cluster, alter } = await clusterWith([1]);
  const backoff = ['log.cleaner.backoff.ms', '9000'];
  expect(
    await alter(
      2,
      [TOPIC, 't', 'retention.ms', '9'],
      [BROKER, '1', ...backoff],
      [BROKER, '2', ...backoff],
      [BROKER_LOGGER, '2', 'root', 'INFO'],
    ),
  ).toEqual([0, ErrorCode.INVALID_REQUEST, 0, ErrorCode.INVALID_CONFIG]);
  expect(cluster.brokers.map(({ node }) => node.config.get(backoff[0]) === 9000)).toEqual([
    false,
    true,
    false,
  ]);
});

test('a move carries the records and the lead over, deletes the old copy, and can be made back', async () => {
  const { cluster, on, move, state, foldersOf } = await clusterWith([1]);
  for (const [target, folders] of [
    [
      [3, 2],
      [[], ['t-0'], ['t-0']],
    ],
    [[1], [['t-0'], [], []]],
  ]) {
    await move(target);
    await eventually(() => expect(state()).toMatchObject({ leader: target[0], replicas: target }));
    await cluster.settled();
    expect(await (await on(target[0])).values('t')).toEqual(['a', 'b']);
    expect([1, 2, 3].map(foldersOf)).toEqual(folders);
  }
});

test('a move to a broker that is down ends when that is back', async () => {
  const { kill, start, move, state, logOf } = await clusterWith([1, 2]);
  await kill(3);
  await move([1, 3]);
  expect(state()).toMatchObject({ replicas: [1, 3, 2], addingReplicas: [3] });
  await start(3);
  expect([state().replicas, logOf(3).endOffset]).toEqual([[1, 3], 2]);
});

test('a topic that was deleted while a replica was down is gone from there too, and a namesake starts empty', async () => {
  const { call, create, kill, start, foldersOf, logOf } = await clusterWith([1, 2, 3]);
  await kill(2);
  await kill(3);
  await call(1, DeleteTopics, { topics: [{ name: 't' }] });
  await start(2);
  expect(foldersOf(2)).toEqual([]);
  await create(1, 't', [1, 3]);
  await start(3);
  expect([foldersOf(3), logOf(3).endOffset]).toEqual([['t-0'], 0]);
});

test('DeleteRecords waits for the followers that are up, and no longer', async () => {
  const { cluster, switchboard, call, logOf } = await clusterWith([1, 2, 3]);
  const deleteBefore = async (offset, timeoutMs) =>
    (await call(1, DeleteRecords, { timeoutMs, topics: [{ name: 't', partitions: [{ offset }] }] })).topics[0]
      .partitions[0];
  expect(await deleteBefore(1, 60_000)).toMatchObject({ errorCode: 0, lowWatermark: 1n });
  expect([2, 3].map((id) => logOf(id).startOffset)).toEqual([1, 1]);

  switchboard.hold = (from, to) => (from === 1 && to === 3 ? new Promise(() => {}) : undefined);
  expect(await deleteBefore(2, 20)).toMatchObject({
    errorCode: ErrorCode.REQUEST_TIMED_OUT,
    lowWatermark: 1n,
  });
  const waiting = deleteBefore(2, 60_000);
  await call(1, Metadata, {});
  await cluster.killNode(3);
  expect(await waiting).toMatchObject({ errorCode: 0, lowWatermark: 2n });
});

test('a broker that is down shows as such, and its partitions with it', async () => {
  const { call, create, kill } = await clusterWith([3, 2, 1], { overrides: { 'broker.rack': 'a, b' } });
  await create(1, 'sole', [3]);
  await kill(3);
  const described = async (version) =>
    (
      await call(1, Metadata, { topics: ['t', 'sole', 'auto'].map((name) => ({ name })) }, version)
    ).topics.map(({ partitions }) => partitions[0]);
  expect(await described(13)).toMatchObject([
    { errorCode: 0, leaderId: 2, replicaNodes: [3, 2, 1], isrNodes: [2, 1], offlineReplicas: [3] },
    { errorCode: ErrorCode.LEADER_NOT_AVAILABLE, leaderId: -1, offlineReplicas: [3] },
    { errorCode: 0, replicaNodes: [1, 2, 3], isrNodes: [1, 2] },
  ]);
  expect((await described(0))[0]).toMatchObject({
    errorCode: ErrorCode.REPLICA_NOT_AVAILABLE,
    replicaNodes: [2, 1],
  });
  const { brokers } = await call(2, DescribeCluster, { includeFencedBrokers: true });
  expect(brokers.map(({ rack, isFenced }) => `${rack} ${isFenced}`)).toEqual([
    'a false',
    'b false',
    'a true',
  ]);

  const asked = [-1, 0, 1, 2].map((currentLeaderEpoch) => ({ currentLeaderEpoch }));
  const ends = await call(1, OffsetForLeaderEpoch, { topics: [{ topic: 't', partitions: asked }] });
  expect(ends.topics[0].partitions.map(({ errorCode }) => errorCode)).toEqual([6, 74, 6, 75]);
  const { results } = await call(1, DescribeLogDirs, { topics: null });
  expect(results[0].topics.map(({ name }) => name)).toEqual(['t', 'auto']);

  const quorum = await call(2, DescribeQuorum, {
    topics: [{ topicName: '__cluster_metadata', partitions: [{}] }],
  });
  const [{ leaderId, highWatermark, observers }] = quorum.topics[0].partitions;
  const upToDate = observers.filter(({ logEndOffset }) => logEndOffset === highWatermark);
  expect([leaderId, upToDate.map(({ replicaId }) => replicaId)]).toEqual([0, [1, 2]]);
});

test('allowing unclean elections gives a partition without a leader one at once', async () => {
  const { kill, start, alter, state } = await clusterWith([2, 3]);
  await kill(3);
  await kill(2);
  await start(3);
  expect(state().leader).toBe(-1);
  await alter(1, [BROKER, '', 'unclean.leader.election.enable', 'true']);
  expect(state().leader).toBe(3);
});

test.each([
  ['true', 2],
  ['false', 3],
])('with auto.leader.rebalance.enable=%s, broker %i leads after the interval', async (isOn, leader) => {
  const checks = [];
  const clock = {
    nowMs: () => realClock.nowMs(),
    monotonicMs: () => realClock.monotonicMs(),
    after: (delayMs, task) =>
      delayMs === 7_777_000 ? (checks.push(task), { cancel() {} }) : realClock.after(delayMs, task),
  };
  const overrides = {
    'auto.leader.rebalance.enable': isOn,
    'leader.imbalance.check.interval.seconds': '7777',
  };
  const { kill, start, state, create } = await clusterWith([2, 3], { overrides, clock });
  await kill(2);
  await start(2);
  expect(state().leader).toBe(3);
  for (const check of checks.splice(0)) check();
  await create(1, 'later', [1]);
  expect(state().leader).toBe(leader);
});

test("a fetch with a follower's id and a wrong broker epoch does not shut that follower out", async () => {
  const { cluster, call, on, logOf } = await clusterWith([1, 2]);
  const { id: topicId } = cluster.image.topic('t');
  const fetchAs = async (replicaEpoch) => {
    const topics = [{ topicId, partitions: [{ partition: 0, fetchOffset: 2 }] }];
    const { responses } = await call(1, Fetch, { replicaState: { replicaId: 2, replicaEpoch }, topics });
    return responses[0].partitions[0].errorCode;
  };
  const { brokerEpoch } = cluster.image.brokers.get(2);
  expect(await fetchAs(brokerEpoch - 1n)).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
  await fetchAs(2n ** 62n);
  expect(await fetchAs(brokerEpoch)).toBe(ErrorCode.NONE);
  expect((await (await on(1)).produce('t', batchOf(['c']))).errorCode).toBe(0);
  await eventually(() => expect(logOf(2).endOffset).toBe(3));
});
