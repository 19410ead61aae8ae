import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { errorNameOf, KafkaError } from '../../../src/protocol/errors.ts';
import { Partition } from '../../../src/replica/partition.ts';
import { ManualClock } from '../../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../../src/host/memory-disk.ts';
import { AlterShareGroupOffsets } from '../../../src/protocol/messages/alter-share-group-offsets.ts';
import { DescribeShareGroupOffsets } from '../../../src/protocol/messages/describe-share-group-offsets.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { ShareGroupHeartbeat } from '../../../src/protocol/messages/share-group-heartbeat.ts';
import { OFFSETS_TOPIC, SHARE_STATE_TOPIC } from '../../../src/protocol/topic-name.ts';
import { clusterOn, dialNode } from '../../cluster/kit-support.ts';
import { eventually } from '../../support/eventually.ts';
import { copyOf, elapse, filesIn, watchedDisk, writeFiles } from '../../support/fixtures.ts';
import { GROUP, ONE_PARTITION_EACH, partitionsIn, shareBroker } from './support.ts';

const COORDINATOR_LOG = /(__consumer_offsets|__share_group_state)-0.\d+\.log$/;

/** Returns what a kill would leave before each write that `act` makes to a coordinator's log. */
async function killsDuring(prepare, act) {
  const clock = new ManualClock();
  const [disk, copies] = [new MemoryDisk(clock), []];
  let isActing = false;
  const before = (operation, path) => {
    if (isActing && operation === 'write' && COORDINATOR_LOG.test(path)) copies.push(copyOf(disk, '/data'));
  };
  const world = await shareBroker({ clock, disk: watchedDisk(disk, before) });
  await prepare(world);
  isActing = true;
  await act(world);
  return copies;
}

test('after a kill at any step of a first join, the next join gets partitions that start by the reset', async () => {
  const copies = await killsDuring(
    () => {},
    (world) => world.beat('a', 0),
  );
  expect(copies).toHaveLength(5);
  for (const disk of copies) {
    const world = await shareBroker({ disk });
    expect(partitionsIn(await world.beat('a', 0))).toEqual([0, 1]);
    expect(await world.startOffsets()).toEqual([-1, -1]);
  }
});

test('after a kill at any step of a deletion, another deletion leaves no state, and a join finds all or none', async () => {
  const copies = await killsDuring(
    (world) => world.alter(7),
    (world) => world.deleteGroup(),
  );
  expect(copies).toHaveLength(4);
  for (const [step, disk] of copies.entries()) {
    const joined = await shareBroker({ disk: copyOf(disk, '/data') });
    expect(partitionsIn(await joined.beat('a', 0))).toEqual([0, 1]);
    expect(await joined.startOffsets()).toEqual(step === 0 ? [7, 7] : [-1, -1]);
    const world = await shareBroker({ disk });
    expect([await world.deleteGroup(), await world.startOffsets()]).toEqual([0, ['none', 'none']]);
  }
});

test('a deletion and a join that overlap leave the member with partitions that have state', async () => {
  const world = await shareBroker();
  await world.alter(7);
  const other = await world.dial();
  const [, first] = await Promise.all([world.deleteGroup(), world.beat('a', 0, other)]);
  await eventually(async () => expect(partitionsIn(await world.beat('a', 0))).toEqual([0, 1]));
  expect([first.errorCode, await world.startOffsets()]).toEqual([0, expect.not.arrayContaining(['none'])]);
});

/** Returns the directory as a power cut could leave it, in which one topic has lost all its records. */
function withoutRecordsOf(topic, { disk, root }) {
  const files = Object.entries(filesIn(disk, root)).filter(
    ([path]) => !path.startsWith(join(root, `${topic}-0`, '0')),
  );
  return writeFiles(new MemoryDisk(new ManualClock()), Object.fromEntries(files));
}

test('state that a power cut took from a group is initialized again', async () => {
  const first = await shareBroker();
  await first.beat('a', 0);
  const world = await shareBroker({ disk: withoutRecordsOf(SHARE_STATE_TOPIC, first) });
  expect(await world.startOffsets()).toEqual(['none', 'none']);
  await world.beat('a', 0);
  expect(await world.startOffsets()).toEqual([-1, -1]);
});

test('a group whose records a power cut took is not fenced for ever by its own state', async () => {
  const first = await shareBroker();
  await first.persister.initialize(first.keyOf(0), 1000, 5);
  const world = await shareBroker({ disk: withoutRecordsOf(OFFSETS_TOPIC, first) });
  await world.beat('a', 0);
  expect(partitionsIn(await world.beat('a', 0))).toEqual([0, 1]);
});

test('a busy and an idle share-partition together keep the log short, and both outlast the pruning', async () => {
  const first = await shareBroker({
    overrides: { 'share.coordinator.snapshot.update.records.per.snapshot': 5 },
  });
  await first.alter(7);
  const stateBatches = [{ firstOffset: 90, lastOffset: 91, deliveryState: 0, deliveryCount: 2 }];
  for (let startOffset = 10; startOffset < 30; startOffset++)
    await first.persister.write(first.keyOf(0), { stateEpoch: 1, leaderEpoch: 0, startOffset, stateBatches });
  const log = first.stateLog();
  for (let round = 0; round < 2; round++) await elapse(first.clock, 300_000);
  await eventually(() => expect([log.startOffset, log.endOffset]).toEqual([22, 24]));
  await elapse(first.clock, 300_000);
  expect(log.endOffset, 'an idle log gets no more snapshots').toBe(24);

  await first.broker.close();
  const world = await shareBroker({ disk: first.disk });
  expect([world.stateLog().startOffset, await world.startOffsets()]).toEqual([22, [29, 7]]);
  expect((await world.persister.read(world.keyOf(0), 0)).stateBatches).toEqual(stateBatches);
});

test('a disk that fails while the log is pruned does not stop the broker, and the next round prunes', async () => {
  const world = await shareBroker({
    overrides: { 'share.coordinator.snapshot.update.records.per.snapshot': 0 },
  });
  await world.alter(7);
  for (const partition of [0, 1])
    await world.persister.write(world.keyOf(partition), {
      stateEpoch: 1,
      leaderEpoch: 0,
      startOffset: 9,
      stateBatches: [],
    });
  const failing = vi.spyOn(Partition.prototype, 'maybeIncrementLogStartOffset').mockImplementationOnce(() => {
    throw new KafkaError('KAFKA_STORAGE_ERROR');
  });
  onTestFinished(() => failing.mockRestore());
  await elapse(world.clock, 300_000);
  await eventually(() => expect(failing).toHaveBeenCalled());
  await elapse(world.clock, 300_000);
  await eventually(() => expect(world.stateLog().startOffset).toBeGreaterThan(0));
});

test('in a cluster the group and its offsets outlast the kill of either coordinator', async () => {
  const { cluster } = await clusterOn({ size: 3, topics: { jobs: 1 }, config: ONE_PARTITION_EACH });
  const coordinator = () => dialNode(cluster.brokers[cluster.leaderOf(OFFSETS_TOPIC, 0) - 1]);
  await (await dialNode(cluster.brokers[0])).call(FindCoordinator, 0, { key: GROUP });
  await cluster.produce('jobs', [{ value: 'a' }, { value: 'b' }, { value: 'c' }]);
  const topics = [{ topicName: 'jobs', partitions: [{ startOffset: 1 }] }];
  await (await coordinator()).call(AlterShareGroupOffsets, 0, { groupId: GROUP, topics });
  for (const topic of [SHARE_STATE_TOPIC, OFFSETS_TOPIC]) {
    const killed = cluster.node(cluster.leaderOf(topic, 0));
    await killed.kill();
    const client = await coordinator();
    const request = { groupId: GROUP, memberId: 'a', subscribedTopicNames: ['jobs'] };
    expect(partitionsIn(await client.call(ShareGroupHeartbeat, 1, request))).toEqual([0]);
    const { groups } = await client.call(DescribeShareGroupOffsets, 1, {
      groups: [{ groupId: GROUP, topics: null }],
    });
    expect(groups[0].topics[0].partitions).toMatchObject([{ startOffset: 1n, lag: 2n }]);
    await killed.start();
  }
});

test('a first member may try again if the controller cannot turn share groups on just then', async () => {
  const { broker, client } = await shareBroker();
  const join = async () => {
    const request = { groupId: GROUP, memberId: 'a', subscribedTopicNames: ['jobs'] };
    return errorNameOf((await client.call(ShareGroupHeartbeat, 1, request)).errorCode);
  };
  vi.spyOn(broker.node.controller, 'forward').mockRejectedValueOnce(new KafkaError('NETWORK_EXCEPTION'));
  expect([await join(), await join()]).toEqual(['COORDINATOR_NOT_AVAILABLE', 'NONE']);
});
