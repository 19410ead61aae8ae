import { join } from 'node:path';
import { expect, test } from 'vitest';
import { encodeWithPrefix } from '../../../src/coordinator/runtime/record-codec.ts';
import { transactionRecordFormat } from '../../../src/coordinator/transaction/records.ts';
import { NO_PARTITIONS } from '../../../src/coordinator/transaction/metadata.ts';
import { readFile } from '../../../src/host/files.ts';
import {
  TransactionLogKey,
  TransactionLogValue,
} from '../../../src/protocol/messages/transaction-records.ts';
import { buildBatch } from '../../../src/protocol/records/builder.ts';
import { logName } from '../../support/directories.ts';
import { elapse, segmentOf, writeFiles } from '../../support/fixtures.ts';
import { producerOn, started } from './support.ts';

test('a transaction is aborted at the first look after its timeout, also after a restart', async () => {
  const world = await started();
  const producer = await producerOn(world, 1);
  await producer.send('a', 'x');
  await elapse(world.clock, 60_000);
  expect((await world.describe()).transactionState).toBe('Ongoing');
  for (const each of [await world.restart(), world]) {
    await elapse(each.clock, 10_000);
    expect(await each.read('a')).toEqual(['x', 'abort 1']);
    expect(each.lines).toMatchObject([{ transactionalId: 'id', timeoutMs: 60_000 }]);
  }
  expect(await producer.end(true)).toBe('PRODUCER_FENCED');
});

test('idle ids expire, in as many batches as it takes, and one with an open transaction stays', async () => {
  const overrides = {
    'transactional.id.expiration.ms': 1000,
    'transaction.remove.expired.transaction.cleanup.interval.ms': 2000,
    'message.max.bytes': 400,
  };
  const world = await started({ overrides });
  const ids = Array.from({ length: 9 }, (_, index) => String(index).repeat(100));
  for (const id of ids) await producerOn(world, 2, id);
  await (await producerOn(world, 2, 'open')).send('a', 'x');
  await elapse(world.clock, 1500);
  await producerOn(world, 2, 'recent');
  await elapse(world.clock, 500);
  for (let batch = 0; batch < ids.length; batch++) await elapse(world.clock, 0);
  for (const each of [world, await world.restart()]) {
    const codes = [];
    for (const id of [...ids, 'open', 'recent']) codes.push((await each.describe(id)).errorCode);
    expect(codes).toEqual([...Array(9).fill(105), 0, 0]);
  }
});

/** Starts a broker whose only transactional id gets the highest producer epoch from the next InitProducerId. */
async function nearlyRunOut(extraRecords = []) {
  const world = await started();
  const { producerId } = await producerOn(world, 2);
  const value = {
    state: 'Empty',
    producerId,
    producerEpoch: 32765,
    previousProducerId: producerId,
    nextProducerId: -1n,
    timeoutMs: 1,
    partitions: NO_PARTITIONS,
    startedMs: -1,
    updatedMs: world.clock.nowMs(),
    version: 0,
  };
  const record = transactionRecordFormat({ featureLevel: () => 2 }).encode({ transactionalId: 'id', value });
  const segment = segmentOf([buildBatch([record, ...extraRecords], { timestamp: 1 })]);
  return world.restart(
    writeFiles(world.copy(), { [join(world.root, logName('__transaction_state-0'))]: segment }),
  );
}

test('in version 2 the end of the last epoch hands over a new producer id, also to a repeat', async () => {
  const world = await nearlyRunOut();
  const producer = await producerOn(world, 2);
  const last = { producerId: producer.producerId, producerEpoch: 32766 };
  await producer.send('a', 'x');
  expect([await producer.end(true), producer.producerEpoch]).toEqual(['NONE', 0]);
  const { producerId } = producer;
  expect(producerId).toBeGreaterThan(last.producerId);
  producer.world = await world.restart();
  expect([await Object.assign(producer, last).end(true), producer.producerId]).toEqual(['NONE', producerId]);
  await producer.send('a', 'y');
  await producer.end(true);
  expect(await producer.world.read('a')).toEqual(['x', 'commit 32767', 'y', 'commit 1']);
});

test('InitProducerId at the last epoch gives a new producer id, also to a repeat', async () => {
  const producer = await producerOn(await nearlyRunOut(), 1);
  const last = { producerId: producer.producerId, producerEpoch: 32766 };
  expect([await producer.init(last), producer.producerEpoch]).toEqual(['NONE', 0]);
  const { producerId } = producer;
  expect(producerId).toBeGreaterThan(last.producerId);
  expect([await producer.init(last), producer.producerId, producer.producerEpoch]).toEqual([
    'NONE',
    producerId,
    0,
  ]);
});

test('a takeover at the last epoch fences with the one above it', async () => {
  const world = await nearlyRunOut();
  const [old] = [await producerOn(world, 1)];
  await old.send('a', 'x');
  const fresh = await producerOn(world, 1);
  expect(await fresh.init()).toBe('NONE');
  expect(fresh.producerId).toBeGreaterThan(old.producerId);
  expect([await world.read('a'), await old.send('a', 'late')]).toEqual([
    ['x', 'abort 32767'],
    'INVALID_PRODUCER_EPOCH',
  ]);
});

test('an unreadable record costs a warning, and no other id', async () => {
  const world = await nearlyRunOut([{ key: Buffer.from([0, 0, 0, 1, 0x7a]), value: Buffer.from([0, 1, 9]) }]);
  expect(world.lines).toMatchObject([{ offset: 1, message: expect.stringContaining('unreadable') }]);
  expect((await world.describe()).producerEpoch).toBe(32765);
});

test("compaction keeps the coordinator's log small", async () => {
  const world = await started({ overrides: { 'transaction.state.log.segment.bytes': 2 ** 20 } });
  const id = 'long'.repeat(8000);
  const producer = await producerOn(world, 2, id);
  for (let count = 0; count < 40; count++) {
    await producer.send('a', 'x');
    await producer.end(true);
  }
  const directory = join(world.root, '__transaction_state-0');
  const logBytes = () =>
    world.files
      .list(directory)
      .filter(({ name }) => name.endsWith('.log'))
      .reduce((sum, { name }) => sum + readFile(world.files, join(directory, name)).length, 0);
  expect(logBytes()).toBeGreaterThan(3 * 2 ** 20);
  await expect.poll(() => elapse(world.clock, 15_000).then(logBytes)).toBeLessThan(2 ** 20);
  expect(await (await world.restart()).describe(id)).toMatchObject({
    transactionState: 'CompleteCommit',
    producerEpoch: 40,
  });
});

test('a stored time of the largest int64 can be described', async () => {
  const times = {
    transactionStartTimestampMs: 2n ** 63n - 1n,
    transactionLastUpdateTimestampMs: 2n ** 63n - 1n,
  };
  const key = encodeWithPrefix(TransactionLogKey.type, TransactionLogKey, 0, { transactionalId: 'late' });
  const world = await nearlyRunOut([
    { key, value: encodeWithPrefix(0, TransactionLogValue, 0, { ...times, transactionPartitions: null }) },
  ]);
  expect((await world.describe('late')).transactionStartTimeMs).toBe(BigInt(Number.MAX_SAFE_INTEGER));
});
