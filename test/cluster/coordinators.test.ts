import { setImmediate } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Cluster } from '../../src/cluster/cluster.ts';
import { CONTROLLER_ID } from '../../src/config/cluster.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { realClock } from '../../src/host/clock.ts';
import { silentLogger } from '../../src/host/logger.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realRandom } from '../../src/host/random.ts';
import { Switchboard } from '../../src/cluster/switchboard.ts';
import { errorNameOf } from '../../src/protocol/errors.ts';
import { AlterPartitionReassignments } from '../../src/protocol/messages/alter-partition-reassignments.ts';
import { DescribeGroups } from '../../src/protocol/messages/describe-groups.ts';
import { DescribeTransactions } from '../../src/protocol/messages/describe-transactions.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { Heartbeat } from '../../src/protocol/messages/heartbeat.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { JoinGroup } from '../../src/protocol/messages/join-group.ts';
import { ListGroups } from '../../src/protocol/messages/list-groups.ts';
import { ListTransactions } from '../../src/protocol/messages/list-transactions.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../../src/protocol/messages/offset-fetch.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { SyncGroup } from '../../src/protocol/messages/sync-group.ts';
import { WriteTxnMarkers } from '../../src/protocol/messages/write-txn-markers.ts';
import { readMarker } from '../../src/protocol/records/control.ts';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../../src/protocol/topic-name.ts';
import { producerOn } from '../coordinator/transaction/support.ts';
import { produceRequest, rawClient } from '../support/broker.ts';
import { batchOf } from '../support/fixtures.ts';
import { eventually } from '../support/eventually.ts';
import { createPlacedTopics } from './placed-topics.ts';

/**
 * Holds back all messages between one node and the other brokers. The node still reaches the controller, so it stays in
 * each ISR.
 */
class Stalling extends Switchboard {
  #stalled;
  release = () => {};

  stall(nodeId) {
    const until = new Promise((resolve) => (this.release = resolve));
    this.#stalled = { nodeId, until };
  }

  protected override beforeDelivery(...ends) {
    return ends.includes(this.#stalled?.nodeId) && !ends.includes(CONTROLLER_ID)
      ? this.#stalled.until
      : undefined;
  }
}

const SHORT_TIMEOUTS = { 'offsets.commit.timeout.ms': 30, 'request.timeout.ms': 30 };

/** Starts three nodes. Each topic has one partition on the given replicas, and the first replica leads. */
async function clusterWith(placed, overrides = {}, strict = false) {
  const switchboard = new Stalling();
  const cluster = await Cluster.start({
    config: resolveConfig({ brokers: 3, port: 0, dataDir: '/data', strict, overrides }),
    host: { clock: realClock, disk: new MemoryDisk(realClock), random: realRandom },
    logger: silentLogger,
    switchboard,
  });
  onTestFinished(async () => {
    switchboard.release();
    await cluster.close();
    expect(await cluster.stopped).toBeUndefined();
  });
  const dial = (id) => rawClient(cluster.nodeAddresses(id)[0]);
  const call = async (id, ...args) => (await dial(id)).call(...args);
  await createPlacedTopics(cluster, placed);

  const logOf = (id, name) => cluster.broker(id).node.replicas.hosted(cluster.image.topic(name).id, 0).log;
  async function commit(id, committedOffset, groupId = 'g') {
    const request = { groupId, topics: [{ name: 'a', partitions: [{ committedOffset }] }] };
    return errorNameOf((await call(id, OffsetCommit, 8, request)).topics[0].partitions[0].errorCode);
  }
  async function offset(id) {
    const request = { groupId: 'g', topics: [{ name: 'a', partitionIndexes: [0] }], requireStable: true };
    const { errorCode, topics: found } = await call(id, OffsetFetch, 7, request);
    const error = errorCode || found[0].partitions[0].errorCode;
    return error ? errorNameOf(error) : Number(found[0].partitions[0].committedOffset);
  }
  const join = (id, memberId = '') =>
    call(id, JoinGroup, 3, {
      groupId: 'g',
      memberId,
      sessionTimeoutMs: 30_000,
      rebalanceTimeoutMs: 60_000,
      protocolType: 'consumer',
      protocols: [{ name: 'range', metadata: Buffer.alloc(0) }],
    });
  async function member(id) {
    const { memberId, generationId } = await join(id);
    const identity = { groupId: 'g', memberId, generationId };
    expect((await call(id, SyncGroup, 3, identity)).errorCode).toBe(0);
    return identity;
  }
  /** Sends the JoinGroup of a second member, which waits until the first member joins again. */
  async function parkedJoin(id) {
    const reply = join(id);
    await eventually(async () =>
      expect((await call(id, DescribeGroups, 5, { groups: ['g'] })).groups[0].members).toHaveLength(2),
    );
    return { reply };
  }
  async function reassign(name, replicas) {
    const request = { topics: [{ name, partitions: [{ partitionIndex: 0, replicas }] }] };
    await cluster.connected[0].node.controller.forward(AlterPartitionReassignments, request);
    await eventually(() => expect(cluster.image.topic(name).partitions[0].replicas).toEqual(replicas));
    await cluster.settled();
  }
  const leaderOf = (name) => cluster.image.topic(name).partitions[0].leader;
  /** This client sends each request to the partition's leader or to the coordinator. */
  const client = {
    call(api, version, request) {
      const topic = request.topicData?.[0].name ?? (request.groupId ? OFFSETS_TOPIC : TRANSACTIONS_TOPIC);
      return call(leaderOf(topic), api, version, request);
    },
  };
  async function kill(id) {
    await cluster.killNode(id);
    await eventually(() => {
      for (const { node } of cluster.connected) expect(node.image.brokers.get(id).fenced).toBe(true);
    });
  }
  return {
    cluster,
    switchboard,
    dial,
    call,
    kill,
    reassign,
    logOf,
    commit,
    offset,
    join,
    member,
    parkedJoin,
    producer: (version) => producerOn({ client, clock: realClock }, version),
    markers: (id, name) =>
      [...logOf(id, name).batches()].filter(({ isControl }) => isControl).map((batch) => readMarker(batch)),
    state: async () =>
      (await client.call(DescribeTransactions, 0, { transactionalIds: ['id'] })).transactionStates[0]
        .transactionState,
  };
}

describe('a group coordinator', () => {
  const placed = { a: [1, 2, 3], [OFFSETS_TOPIC]: [1, 2, 3] };

  test('gives up on a commit that a replica lacks, and shows nobody that offset until it is committed', async () => {
    const { switchboard, commit, offset, join } = await clusterWith(placed, SHORT_TIMEOUTS);
    switchboard.stall(3);
    expect(await commit(1, 7)).toBe('COORDINATOR_NOT_AVAILABLE');
    expect(await offset(1)).toBe('COORDINATOR_NOT_AVAILABLE');
    expect(errorNameOf((await join(1)).errorCode)).toBe('COORDINATOR_NOT_AVAILABLE');
    switchboard.release();
    await eventually(async () => expect(await offset(1)).toBe(7));
  });

  test('that is new shows nothing of what it has read until that is committed', async () => {
    const { switchboard, commit, offset, kill, logOf } = await clusterWith(placed, SHORT_TIMEOUTS);
    switchboard.stall(3);
    await commit(1, 7);
    await eventually(() => expect(logOf(2, OFFSETS_TOPIC).endOffset).toBe(1));
    await kill(1);
    expect(await offset(2)).toBe('COORDINATOR_NOT_AVAILABLE');
    switchboard.release();
    await eventually(async () => expect(await offset(2)).toBe(7));
  });

  test('with too few replicas in sync refuses a commit, and stores nothing', async () => {
    const { commit, offset, kill } = await clusterWith(placed, { 'min.insync.replicas': 3 });
    expect(await commit(1, 7)).toBe('NONE');
    await kill(3);
    expect(await commit(1, 8)).toBe('COORDINATOR_NOT_AVAILABLE');
    expect(await offset(1)).toBe(7);
  });

  test('that is deposed sends a parked join on, and the next one knows the members', async () => {
    const { call, member, parkedJoin, reassign } = await clusterWith(placed);
    const first = await member(1);
    const { reply } = await parkedJoin(1);
    await reassign(OFFSETS_TOPIC, [2, 3]);
    expect(errorNameOf((await reply).errorCode)).toBe('NOT_COORDINATOR');
    expect(errorNameOf((await call(1, Heartbeat, 3, first)).errorCode)).toBe('NOT_COORDINATOR');
    expect((await call(2, Heartbeat, 3, first)).errorCode).toBe(0);
  });

  test('keeps a rebalance going through a new leader epoch of its own', async () => {
    const { cluster, join, member, parkedJoin, reassign } = await clusterWith(placed);
    const first = await member(1);
    const { reply } = await parkedJoin(1);
    await reassign(OFFSETS_TOPIC, [1, 2]);
    expect(cluster.image.topic(OFFSETS_TOPIC).partitions[0]).toMatchObject({ leader: 1, leaderEpoch: 1 });
    await join(1, first.memberId);
    expect(await reply).toMatchObject({ errorCode: 0, generationId: first.generationId + 1 });
  });

  test('is not named while its partition has no leader', async () => {
    const { call, kill } = await clusterWith({ [OFFSETS_TOPIC]: [1] });
    await kill(1);
    const { errorCode, nodeId } = await call(2, FindCoordinator, 3, { key: 'g' });
    expect([errorNameOf(errorCode), nodeId]).toEqual(['COORDINATOR_NOT_AVAILABLE', -1]);
  });
});

describe.each([1, 2])('in transaction version %i', (version) => {
  test('a new coordinator sends markers once the outcome is committed, and they fence the old one', async () => {
    const world = await clusterWith({ a: [2], [TRANSACTIONS_TOPIC]: [1, 2, 3] });
    const { switchboard, call, kill, logOf, markers, state } = world;
    const producer = await world.producer(version);
    expect(await producer.send('a', 'x')).toBe('NONE');
    const { endOffset } = logOf(1, TRANSACTIONS_TOPIC);
    switchboard.stall(3);
    void producer.end(true);
    await eventually(() => expect(logOf(2, TRANSACTIONS_TOPIC).endOffset).toBe(endOffset + 1));
    await kill(1);
    await setImmediate();
    expect(markers(2, 'a')).toEqual([]);

    switchboard.release();
    await eventually(async () => expect(await state()).toBe('CompleteCommit'));
    expect(markers(2, 'a')).toEqual([{ isCommit: true, coordinatorEpoch: 1 }]);
    expect(await producer.end(true)).toBe('NONE');
    const { producerId, producerEpoch } = producer;
    const stale = {
      producerId,
      producerEpoch,
      coordinatorEpoch: 0,
      topics: [{ name: 'a', partitionIndexes: [0] }],
    };
    const reply = await call(2, WriteTxnMarkers, 1, { markers: [stale] });
    expect(errorNameOf(reply.markers[0].topics[0].partitions[0].errorCode)).toBe(
      'TRANSACTION_COORDINATOR_FENCED',
    );
  });

  test('a marker waits for a partition that has no leader, and the others do not', async () => {
    const world = await clusterWith({ a: [2], b: [3], [TRANSACTIONS_TOPIC]: [1] });
    const { cluster, kill, markers, state } = world;
    const producer = await world.producer(version);
    for (const name of ['a', 'b']) expect(await producer.send(name, 'x')).toBe('NONE');
    await kill(3);
    expect(await producer.end(true)).toBe('NONE');
    await eventually(() => expect(markers(2, 'a')).toHaveLength(1));
    expect(await state()).toBe('PrepareCommit');
    await cluster.startNode(3);
    await eventually(async () => expect(await state()).toBe('CompleteCommit'));
    expect([...markers(2, 'a'), ...markers(3, 'b')].map(({ isCommit }) => isCommit)).toEqual([true, true]);
  });
});

describe('a transaction', () => {
  test('is told to retry a first write whose coordinator is out of reach, and nothing is stored', async () => {
    const world = await clusterWith({ a: [2], [OFFSETS_TOPIC]: [2], [TRANSACTIONS_TOPIC]: [1] }, {}, true);
    const producer = await world.producer(2);
    world.switchboard.isolate(1);
    expect(await producer.send('a', 'x')).toBe('NOT_ENOUGH_REPLICAS');
    expect(await producer.commitOffset(7)).toBe('COORDINATOR_LOAD_IN_PROGRESS');
    expect(world.logOf(2, 'a').endOffset + world.logOf(2, OFFSETS_TOPIC).endOffset).toBe(0);
    world.switchboard.rejoin(1);
    expect(await producer.send('a', 'x')).toBe('NONE');
  });

  test('is told to retry a write to a partition that came to this node while its coordinator was asked', async () => {
    const world = await clusterWith({ a: [2], b: [3, 2], [TRANSACTIONS_TOPIC]: [1] });
    const { producerId, producerEpoch } = await world.producer(2);
    const batch = batchOf(['x'], { producerId, producerEpoch, baseSequence: 0, isTransactional: true });
    const topicData = ['a', 'b'].flatMap((name) => produceRequest(name, batch).topicData);
    const asked = vi.spyOn(world.logOf(2, 'a').producers, 'maybeStartVerification');
    world.switchboard.stall(1);
    const reply = world.call(2, Produce, 12, {
      transactionalId: 'id',
      acks: -1,
      timeoutMs: 30_000,
      topicData,
    });
    await eventually(() => expect(asked).toHaveBeenCalled());
    await world.kill(3);
    world.switchboard.release();
    const errors = (await reply).responses.map((each) => errorNameOf(each.partitionResponses[0].errorCode));
    expect(errors).toEqual(['NONE', 'NOT_LEADER_OR_FOLLOWER']);
  });

  test('has a marker that a replica lacks sent again after request.timeout.ms', async () => {
    const world = await clusterWith({ a: [2, 3], [TRANSACTIONS_TOPIC]: [1] }, SHORT_TIMEOUTS);
    const producer = await world.producer(2);
    await eventually(async () => expect(await producer.send('a', 'x')).toBe('NONE'));
    world.switchboard.stall(3);
    expect(await producer.end(true)).toBe('NONE');
    await eventually(() => expect(world.markers(2, 'a').length).toBeGreaterThan(1));
    expect(await world.state()).toBe('PrepareCommit');
    world.switchboard.release();
    await eventually(async () => expect(await world.state()).toBe('CompleteCommit'));
  });
});

test('internal topics that are made while a node is down have it as a replica, and serve the first request', async () => {
  const few = { 'offsets.topic.num.partitions': 4, 'transaction.state.log.num.partitions': 4 };
  const { cluster, call, commit, kill } = await clusterWith({ a: [1, 2] }, few);
  await kill(3);
  const names = ['a', 'b', 'c', 'd'];
  const find = async (key, keyType) => (await call(1, FindCoordinator, 3, { key, keyType })).nodeId;
  const init = (id, transactionalId) =>
    call(id, InitProducerId, 4, { transactionalId, transactionTimeoutMs: 60_000 });
  const producerIds = new Set();
  for (const name of names) {
    expect(await commit(await find(name, 0), 7, name)).toBe('NONE');
    producerIds.add((await init(await find(name, 1), name)).producerId);
  }
  for (const id of [1, 2]) producerIds.add((await init(id, null)).producerId);
  expect([...producerIds].filter((id) => id >= 0n)).toHaveLength(6);
  for (const topic of [OFFSETS_TOPIC, TRANSACTIONS_TOPIC])
    for (const { replicas } of cluster.image.topic(topic).partitions) expect(replicas).toHaveLength(3);

  // Each node lists only what it coordinates.
  const groups = await Promise.all([1, 2].map(async (id) => (await call(id, ListGroups, 4, {})).groups));
  expect(
    groups
      .flat()
      .map(({ groupId }) => groupId)
      .sort(),
  ).toEqual(names);
  const lists = await Promise.all([1, 2].map((id) => call(id, ListTransactions, 0, {})));
  const ids: string[] = lists.flatMap((list) => list.transactionStates.map((each) => each.transactionalId));
  expect(ids.sort()).toEqual(names);

  // transaction.state.log.min.isr is 2, and min.insync.replicas 1.
  await kill(2);
  expect(errorNameOf((await init(1, 'a')).errorCode)).toBe('COORDINATOR_NOT_AVAILABLE');
  expect(await commit(1, 8, 'a')).toBe('NONE');
});

test('a node that does not lead names the leader and its address, to producers from v10 and consumers from v16', async () => {
  const { cluster, call, kill } = await clusterWith({ a: [1, 2, 3] });
  await kill(1);
  const { host, port } = cluster.nodeAddresses(2)[0];
  const nodeEndpoints = [{ nodeId: 2, host, port, rack: null }];
  const currentLeader = { leaderId: 2, leaderEpoch: 1 };
  expect(await call(3, Produce, 10, produceRequest('a', batchOf(['x'])))).toMatchObject({
    nodeEndpoints,
    responses: [{ partitionResponses: [{ currentLeader }] }],
  });
  const topics = [{ topicId: cluster.image.topic('a').id, partitions: [{ currentLeaderEpoch: 0 }] }];
  for (const id of [2, 3])
    expect(await call(id, Fetch, 16, { topics })).toMatchObject({
      nodeEndpoints,
      responses: [{ partitions: [{ currentLeader }] }],
    });
  expect((await call(3, Fetch, 15, { topics })).responses[0].partitions[0].currentLeader.leaderId).toBe(-1);
});

describe('an isolated node', () => {
  const placed = { a: [1, 2, 3], [OFFSETS_TOPIC]: [1, 2, 3] };

  test('in the dev profile sends on all who wait or ask, but takes a write under acks=1', async () => {
    const { cluster, switchboard, dial, commit, logOf, member, parkedJoin } = await clusterWith(placed);
    await member(1);
    const { reply: joined } = await parkedJoin(1);
    switchboard.stall(3);
    const written = (await dial(1)).produce('a', batchOf(['x']));
    const fetched = (await dial(1)).fetch('a', 0, { minBytes: 1000, maxWaitMs: 60_000 });
    await eventually(() => expect(logOf(1, 'a').endOffset).toBe(1));
    switchboard.isolate(1);
    const errorsOf = async (...replies) =>
      (await Promise.all(replies)).map(({ errorCode }) => errorNameOf(errorCode));
    expect(await errorsOf(joined, written, fetched)).toEqual([
      'NOT_COORDINATOR',
      'NOT_LEADER_OR_FOLLOWER',
      'NOT_LEADER_OR_FOLLOWER',
    ]);

    const client = await dial(1);
    expect(
      await errorsOf(client.produce('a', batchOf(['y'])), client.produce('a', batchOf(['z']), 1)),
    ).toEqual(['NOT_LEADER_OR_FOLLOWER', 'NONE']);
    expect(await commit(1, 7)).toBe('NOT_COORDINATOR');
    await eventually(async () => {
      const { brokers, topics } = await client.call(Metadata, 12, { topics: [{ name: 'a' }] });
      expect([brokers.length, topics[0].partitions[0].leaderId]).toEqual([2, 2]);
    });
    expect((await client.call(FindCoordinator, 3, { key: 'g' })).nodeId).toBe(2);

    switchboard.release();
    switchboard.rejoin(1);
    await cluster.settled();
    expect((await (await dial(1)).call(Metadata, 12, { topics: [] })).brokers).toHaveLength(3);
  });

  test('coordinates again after it rejoins, if no other could take over', async () => {
    const { cluster, switchboard, commit, offset } = await clusterWith({ a: [1], [OFFSETS_TOPIC]: [1] });
    expect(await commit(1, 7)).toBe('NONE');
    switchboard.isolate(1);
    expect(await offset(1)).toBe('NOT_COORDINATOR');
    switchboard.rejoin(1);
    await cluster.settled();
    expect(await offset(1)).toBe(7);
  });

  test('under --strict believes that it leads, and acknowledges nothing under acks=all', async () => {
    const { switchboard, call, commit } = await clusterWith(placed, SHORT_TIMEOUTS, true);
    switchboard.isolate(1);
    const { responses } = await call(1, Produce, 9, {
      ...produceRequest('a', batchOf(['x'])),
      timeoutMs: 30,
    });
    expect(errorNameOf(responses[0].partitionResponses[0].errorCode)).toBe('REQUEST_TIMED_OUT');
    expect(await commit(1, 7)).toBe('COORDINATOR_NOT_AVAILABLE');
    expect((await call(1, Metadata, 12, { topics: [{ name: 'a' }] })).topics[0].partitions[0].leaderId).toBe(
      1,
    );
  });
});
