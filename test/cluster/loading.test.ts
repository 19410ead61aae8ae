/** Whole brokers whose coordinators need several slices to load a partition. */
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Cluster } from '../../src/cluster/cluster.ts';
import { View } from '../../src/cluster/view.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { realClock } from '../../src/host/clock.ts';
import { systemError } from '../../src/host/errors.ts';
import { readFile } from '../../src/host/files.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realRandom } from '../../src/host/random.ts';
import { errorNameOf } from '../../src/protocol/errors.ts';
import { AddOffsetsToTxn } from '../../src/protocol/messages/add-offsets-to-txn.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../../src/protocol/messages/offset-fetch.ts';
import { TxnOffsetCommit } from '../../src/protocol/messages/txn-offset-commit.ts';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../../src/protocol/topic-name.ts';
import { UnifiedLog } from '../../src/storage/unified-log.ts';
import { producerOn, started } from '../coordinator/transaction/support.ts';
import { rawClient } from '../support/broker.ts';
import { logName } from '../support/directories.ts';
import { eventually } from '../support/eventually.ts';
import { createPlacedTopics } from './placed-topics.ts';
import { batchOf, copyOf, keptLog, writeFiles } from '../support/fixtures.ts';

/** Each of these commits or ids takes 30 KB in the log, so that they add up to several slices. */
const LARGE_RECORDS = 100;
const padded = (text) => String(text).padEnd(30_000);
const LARGE_METADATA = { 'offset.metadata.max.bytes': 30_000 };

async function fillOffsets(client, groupId = 'g') {
  for (let committedOffset = 1; committedOffset <= LARGE_RECORDS; committedOffset++) {
    const topics = [{ name: 'a', partitions: [{ committedOffset, committedMetadata: padded('') }] }];
    const reply = await client.call(OffsetCommit, 8, { groupId, topics });
    expect(reply.topics[0].partitions[0].errorCode).toBe(0);
  }
}

async function fillTransactions(client) {
  for (let id = 0; id < LARGE_RECORDS; id++)
    await client.call(InitProducerId, 5, { transactionalId: padded(id), transactionTimeoutMs: 60_000 });
}

async function committedOffset(client) {
  const request = { groupId: 'g', topics: [{ name: 'a', partitionIndexes: [0] }] };
  const { errorCode, topics } = await client.call(OffsetFetch, 7, request);
  return errorCode ? errorNameOf(errorCode) : Number(topics[0].partitions[0].committedOffset);
}

/** Calls `before` ahead of each slice after the first in a load of these topics. If it returns true, that slice makes no progress. */
function watchLaterSlices(topics, before) {
  const { value: batches } = Object.getOwnPropertyDescriptor(UnifiedLog.prototype, 'batches');
  const spy = vi.spyOn(UnifiedLog.prototype, 'batches').mockImplementation(function (fromOffset) {
    const isWatched = fromOffset > 0 && [topics].flat().some((topic) => this.directory.includes(topic));
    if (!isWatched || !before()) return batches.call(this, fromOffset);
    // This empty batch ends where the last slice ended, and is large enough to use up the slice.
    return [{ lastOffset: fromOffset - 1, sizeBytes: Infinity, records: () => [] }];
  });
  onTestFinished(() => spy.mockRestore());
}

/** Node 1 is the coordinator of both kinds, with long logs. Node 2 takes over from it, and leads topic a. */
async function clusterWithLongLogs() {
  const { lines, logger } = keptLog();
  const cluster = await Cluster.start({
    config: resolveConfig({ brokers: 2, port: 0, dataDir: '/data', overrides: LARGE_METADATA }),
    host: { clock: realClock, disk: new MemoryDisk(realClock), random: realRandom },
    logger,
  });
  onTestFinished(async () => {
    await cluster.close();
    expect(await cluster.stopped).toBeUndefined();
  });
  const placed = { [OFFSETS_TOPIC]: [1, 2], [TRANSACTIONS_TOPIC]: [1, 2], a: [2] };
  await createPlacedTopics(cluster, placed);
  const first = await rawClient(cluster.nodeAddresses(1)[0]);
  await fillOffsets(first);
  await fillTransactions(first);
  return { cluster, lines, client: await rawClient(cluster.nodeAddresses(2)[0]) };
}

test('during a long load other requests are served, and the cluster and its view wait for the coordinator', async () => {
  const { cluster, client } = await clusterWithLongLogs();
  let isHeld = true;
  watchLaterSlices([OFFSETS_TOPIC, TRANSACTIONS_TOPIC], () => isHeld);
  await cluster.stopNode(1);
  let hasSettled = false;
  const settled = cluster.settled().then(() => (hasSettled = true));

  await eventually(async () => expect(await committedOffset(client)).toBe('COORDINATOR_LOAD_IN_PROGRESS'));
  const init = () => client.call(InitProducerId, 5, { transactionalId: 'id', transactionTimeoutMs: 60_000 });
  expect(errorNameOf((await init()).errorCode)).toBe('COORDINATOR_LOAD_IN_PROGRESS');
  expect((await client.produce('a', batchOf(['served']))).errorCode).toBe(0);
  expect(await client.values('a')).toEqual(['served']);
  const view = new View(cluster);
  expect(view.coordinatorOutage('g')).toMatchObject({
    reason: expect.stringContaining('being loaded'),
    isPassing: true,
  });
  expect(hasSettled).toBe(false);

  isHeld = false;
  await settled;
  expect([await committedOffset(client), (await init()).errorCode]).toEqual([LARGE_RECORDS, 0]);
  expect(view.coordinatorOutage('g')).toBeUndefined();
});

test('a loading group coordinator gives TxnOffsetCommit v0 and v1 an error that their clients retry', async () => {
  const { cluster, client } = await clusterWithLongLogs();
  watchLaterSlices(OFFSETS_TOPIC, () => true);
  await cluster.stopNode(1);
  await eventually(() => expect(cluster.broker(2).node.transactions.isFullyLoaded).toBe(true));
  const transactionalId = 'id';
  const init = await client.call(InitProducerId, 5, { transactionalId, transactionTimeoutMs: 60_000 });
  const ids = {
    transactionalId,
    producerId: init.producerId,
    producerEpoch: init.producerEpoch,
    groupId: 'g',
  };
  expect((await client.call(AddOffsetsToTxn, 1, ids)).errorCode).toBe(0);
  const commit = async (version) => {
    const topics = [{ name: 'a', partitions: [{ committedOffset: 1 }] }];
    const reply = await client.call(TxnOffsetCommit, version, { ...ids, topics });
    return errorNameOf(reply.topics[0].partitions[0].errorCode);
  };
  expect([await commit(1), await commit(2)]).toEqual([
    'COORDINATOR_NOT_AVAILABLE',
    'COORDINATOR_LOAD_IN_PROGRESS',
  ]);
});

test('a running broker loads a partition again after a later slice could not be read', async () => {
  const { cluster, client, lines } = await clusterWithLongLogs();
  let failures = 1;
  watchLaterSlices(OFFSETS_TOPIC, () => {
    if (failures-- > 0) throw systemError('EIO', 'read', 'a segment');
  });
  await cluster.stopNode(1);
  await eventually(async () => expect(await committedOffset(client)).toBe(LARGE_RECORDS));
  expect(lines.filter(({ level }) => level === 'error')).toMatchObject([
    { problem: expect.stringContaining('EIO') },
  ]);
});

/** Restarts a lone broker on these files, and runs the slices that its manual clock would hold back. */
async function restartWithSlices(world, files) {
  const clock = new (class extends ManualClock {
    after(delayMs, task) {
      return delayMs === 0 ? realClock.after(0, task) : super.after(delayMs, task);
    }
  })(world.clock.nowMs());
  return started({ clock, files, overrides: LARGE_METADATA });
}

test('a start ends only when the coordinators are loaded, and fails if a later slice cannot be read', async () => {
  const world = await started({ overrides: LARGE_METADATA });
  await fillOffsets(world.client);
  let [slices, isFailing] = [0, false];
  watchLaterSlices(OFFSETS_TOPIC, () => {
    if (isFailing) throw systemError('EIO', 'read', 'a segment');
    return ++slices < 200;
  });
  expect(await committedOffset((await restartWithSlices(world, world.copy())).client)).toBe(LARGE_RECORDS);
  expect(slices).toBeGreaterThanOrEqual(200);

  isFailing = true;
  await expect(restartWithSlices(world, world.copy())).rejects.toMatchObject({ code: 'OTTLA_BAD_DIRECTORY' });
});

test.each([OFFSETS_TOPIC, TRANSACTIONS_TOPIC])(
  'when %s is the last to load, a start aborts just the transaction that its coordinator has lost',
  async (slowTopic) => {
    const world = await started({ overrides: LARGE_METADATA });
    await fillOffsets(world.client, 'other');
    await fillTransactions(world.client);
    const kept = await producerOn(world, 2, 'kept');
    await kept.send('b', 'kept');
    const lost = await producerOn(world, 2, 'lost');
    const path = join(world.root, logName(`${TRANSACTIONS_TOPIC}-0`));
    const beforePowerCut = Buffer.from(readFile(world.files, path));
    expect([await lost.send('a', 'lost'), await lost.commitOffset(7)]).toEqual(['NONE', 'NONE']);

    let slices = 0;
    watchLaterSlices(slowTopic, () => ++slices < 20);
    const next = await restartWithSlices(world, writeFiles(world.copy(), { [path]: beforePowerCut }));
    kept.world = lost.world = next;
    // The marker raises the epoch if the producer cannot be fenced in the same step.
    const abort = slowTopic === OFFSETS_TOPIC ? 'abort 1' : 'abort 0';
    expect([await next.read('a'), await next.offset()]).toEqual([['lost', abort], -1]);
    expect([await lost.end(true), await kept.end(true)]).toEqual(['PRODUCER_FENCED', 'NONE']);
    await next.describe();
    expect(await next.read('b')).toEqual(['kept', 'commit 1']);
  },
);

test('a commit whose marker a power cut took from a long offsets log is finished, although its producer is fenced', async () => {
  const world = await started({ overrides: LARGE_METADATA });
  await fillOffsets(world.client, 'other');
  const producer = await producerOn(world, 2);
  await producer.commitOffset(7);
  const paths = [OFFSETS_TOPIC, TRANSACTIONS_TOPIC].map((topic) => join(world.root, logName(`${topic}-0`)));
  let beforeMarker;
  world.hooks.before = (operation, path) => {
    if (operation === 'write' && path === paths[0])
      beforeMarker ??= Object.fromEntries(
        paths.map((each) => [each, Buffer.from(readFile(world.files, each))]),
      );
  };
  await producer.end(true);
  await world.describe();
  expect(await producer.send('a', 'undecided')).toBe('NONE');

  const next = await restartWithSlices(world, writeFiles(world.copy(), beforeMarker));
  expect((await next.describe()).transactionState).toBe('CompleteCommit');
  expect([await next.offset(), await next.read('a')]).toEqual([7, ['undecided', 'abort 2']]);
});

test.each([1, 2])(
  'in transaction version %i, a kill during the load does not let a producer commit the rest of an aborted transaction',
  async (version) => {
    const world = await started({ overrides: LARGE_METADATA });
    await fillOffsets(world.client, 'other');
    const producer = await producerOn(world, version);
    await producer.send('b', 'first half');
    const path = join(world.root, logName(`${TRANSACTIONS_TOPIC}-0`));
    const beforePowerCut = Buffer.from(readFile(world.files, path));
    await producer.send('a', 'second half');

    const files = writeFiles(world.copy(), { [path]: beforePowerCut });
    let killed;
    watchLaterSlices(OFFSETS_TOPIC, () => void (killed ??= copyOf(files, world.root)));
    await restartWithSlices(world, files);

    const next = (producer.world = await restartWithSlices(world, killed));
    expect(await next.read('a')).toEqual(['second half', expect.stringMatching(/^abort/)]);
    expect(await producer.end(true)).toBe('PRODUCER_FENCED');
    expect(await next.read('b')).toEqual(['first half', expect.stringMatching(/^abort/)]);
  },
);
