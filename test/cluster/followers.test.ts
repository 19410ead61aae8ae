import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../src/cluster/cluster.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { realClock } from '../../src/host/clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realRandom } from '../../src/host/random.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { AlterPartitionReassignments } from '../../src/protocol/messages/alter-partition-reassignments.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { IncrementalAlterConfigs } from '../../src/protocol/messages/incremental-alter-configs.ts';
import { UnregisterBroker } from '../../src/protocol/messages/unregister-broker.ts';
import { FollowerSession } from '../../src/replica/follower-session.ts';
import { rawClient } from '../support/broker.ts';
import { eventually } from '../support/eventually.ts';
import { batchOf, keptLog } from '../support/fixtures.ts';

const BY_RACK = {
  'broker.rack': 'a,b,c',
  'replica.selector.class': 'org.apache.kafka.common.replica.RackAwareReplicaSelector',
  // A follower that waited for this would fail the test.
  'replica.fetch.wait.max.ms': 600_000,
  'replica.lag.time.max.ms': 600_000,
};

async function clusterOn(overrides, disk = new MemoryDisk(realClock)) {
  const config = resolveConfig({ brokers: 3, port: 0, dataDir: '/data', overrides });
  const host = { clock: realClock, disk, random: realRandom };
  const cluster = await Cluster.start({ config, host, logger: keptLog().logger });
  onTestFinished(() => cluster.close());
  const clients = await Promise.all([1, 2, 3].map((id) => rawClient(cluster.nodeAddresses(id)[0])));
  const create = async (name, brokerIds) => {
    const topics = [{ name, numPartitions: -1, replicationFactor: -1, assignments: [{ brokerIds }] }];
    await clients[0].call(CreateTopics, 7, { topics });
    await cluster.settled();
  };
  const replicaOn = (id, name = 't') =>
    cluster.broker(id).node.replicas.hosted(cluster.image.topic(name).id, 0);
  return { cluster, disk, clients, create, replicaOn };
}

test('a leader sends a consumer to the in-sync follower in its rack, which gets each commit at once', async () => {
  const { cluster, clients, create } = await clusterOn(BY_RACK);
  const [leader, follower] = clients;
  await create('t', [1, 2, 3]);
  await leader.produce('t', batchOf(['a']));
  const answer = async (rackId) => {
    const { preferredReadReplica, records } = await leader.fetch('t', 0, { rackId });
    return [preferredReadReplica, records.length > 0];
  };
  expect(await Promise.all(['a', 'b', 'c', 'far', ''].map(answer))).toEqual([
    [-1, true],
    [2, false],
    [3, false],
    [-1, true],
    [-1, true],
  ]);

  const waiting = follower.fetch('t', 1, { rackId: 'b', maxWaitMs: 600_000, minBytes: 1 });
  await leader.produce('t', batchOf(['b']));
  expect(await waiting).toMatchObject({ errorCode: 0, highWatermark: 2n, preferredReadReplica: -1 });

  await cluster.killNode(3);
  await cluster.settled();
  expect(await answer('c')).toEqual([-1, true]);
});

test('a follower serves consumers from Fetch v11 on, and checks their leader epoch and offset', async () => {
  const { clients, create, replicaOn } = await clusterOn({
    'broker.rack': 'a,b,c',
    'replica.fetch.wait.max.ms': 10,
  });
  await create('t', [1, 2]);
  await clients[0].produce('t', batchOf(['a']));
  await eventually(() => expect(replicaOn(2).highWatermark).toBe(1));
  const codeOf = async (version, partition, more, client = clients[1]) => {
    const topics = [{ topic: 't', partitions: [{ partitionMaxBytes: 1000, ...partition }] }];
    return (await client.call(Fetch, version, { topics, ...more })).responses[0].partitions[0].errorCode;
  };
  const { NOT_LEADER_OR_FOLLOWER, UNKNOWN_LEADER_EPOCH, OFFSET_OUT_OF_RANGE } = ErrorCode;
  expect(await clients[1].values('t')).toEqual(['a']);
  expect(await codeOf(10)).toBe(NOT_LEADER_OR_FOLLOWER);
  expect(await codeOf(11, { currentLeaderEpoch: 0 })).toBe(0);
  expect(await codeOf(11, { currentLeaderEpoch: 1 })).toBe(UNKNOWN_LEADER_EPOCH);
  expect(await codeOf(11, { fetchOffset: 2 })).toBe(OFFSET_OUT_OF_RANGE);
  expect(await codeOf(11, {}, { replicaId: 1 })).toBe(NOT_LEADER_OR_FOLLOWER);
  expect(await codeOf(11, {}, {}, clients[2])).toBe(NOT_LEADER_OR_FOLLOWER);
  // Without a selector, the leader keeps every consumer.
  expect((await clients[0].fetch('t', 0, { rackId: 'b' })).preferredReadReplica).toBe(-1);
});

test.for([
  ['leader', '0:1'],
  ['follower', '*'],
])(
  'the %s throttle holds back a new replica, but neither the ISR nor another topic',
  async ([role, listed]) => {
    // At a rate of 0 and with windows of an hour, exactly one fetch passes however slow the machine is.
    const settings = {
      'replication.quota.window.size.seconds': 3600,
      'replica.fetch.max.bytes': 100,
      'replica.fetch.wait.max.ms': 10,
    };
    const { cluster, clients, create, replicaOn } = await clusterOn(settings);
    const [leader] = clients;
    const set = (resourceType, resourceName, name, value) =>
      leader.call(IncrementalAlterConfigs, 1, {
        resources: [{ resourceType, resourceName, configs: [{ name, value }] }],
      });
    const isrOf = (name) => cluster.image.topic(name).partitions[0].isr.length;
    const produce = async (name) =>
      expect((await leader.produce(name, batchOf(['x'.repeat(500)]))).errorCode).toBe(0);
    for (const name of ['t', 'free']) {
      await create(name, [1, 2]);
      for (let count = 0; count < 5; count++) await produce(name);
    }
    await set(4, '', `${role}.replication.throttled.rate`, '0');
    await set(2, 't', `${role}.replication.throttled.replicas`, listed);
    const topics = ['t', 'free'].map((name) => ({ name, partitions: [{ replicas: [1, 2, 3] }] }));
    await leader.call(AlterPartitionReassignments, 0, { topics });

    await eventually(() => expect([isrOf('free'), replicaOn(3).log.endOffset]).toEqual([3, 1]));
    for (let count = 0; count < 5; count++) for (const name of ['t', 'free']) await produce(name);
    await cluster.settled();
    expect([replicaOn(3).log.endOffset, isrOf('t')]).toEqual([1, 2]);
    await set(4, '', `${role}.replication.throttled.rate`, '100000000');
    await eventually(() => expect(isrOf('t')).toBe(3));
  },
);

test("a follower's session lists only what has changed, and starts anew unless a response was applied", () => {
  const [session, one, two] = [new FollowerSession(), {}, {}];
  const next = (...offsets) => {
    const wanted = offsets.map((fetchOffset, partition) => [
      [one, two][partition],
      { topicId: 'id', partition, fetchOffset },
    ]);
    const { sessionId, sessionEpoch, topics, forgottenTopicsData } = session.nextRequest(new Map(wanted));
    const listed = topics.flatMap(({ partitions }) => partitions.map(({ partition }) => partition));
    return [sessionId, sessionEpoch, listed, forgottenTopicsData.flatMap(({ partitions }) => partitions)];
  };
  expect(next(0, 0)).toEqual([0, 0, [0, 1], []]);
  session.advance(7);
  expect(next(0, 5)).toEqual([7, 1, [1], []]);
  session.advance(7);
  expect(next(0)).toEqual([7, 2, [], [1]]);
  expect(next(0)).toEqual([7, 0, [0], []]);
  session.advance(0);
  expect(next(0)).toEqual([0, 0, [0], []]);
});

test('an unregistered node loses its partitions, and is a member again after a start', async () => {
  const { cluster, disk, clients, create } = await clusterOn({ 'broker.heartbeat.interval.ms': 5 });
  await create('t', [3, 1, 2]);
  await clients[2].produce('t', batchOf(['a']));
  const unregister = async (brokerId) => (await clients[0].call(UnregisterBroker, 0, { brokerId })).errorCode;
  expect([await unregister(3), await unregister(3)]).toEqual([0, ErrorCode.BROKER_ID_NOT_REGISTERED]);
  await cluster.settled();
  expect(cluster.image.topic('t').partitions[0]).toMatchObject({ leader: 1, isr: [1, 2] });
  await cluster.close();
  expect([await cluster.stopped, cluster.uncleanStop]).toEqual([undefined, undefined]);

  const again = await clusterOn({}, disk);
  expect(await again.clients[2].values('t')).toEqual(['a']);
});
