import { join, sep } from 'node:path';
import { describe, expect, test } from 'vitest';
import { systemError } from '../../../src/host/errors.ts';
import { readFile } from '../../../src/host/files.ts';
import { Produce } from '../../../src/protocol/messages/produce.ts';
import { decodeTransactionIndex } from '../../../src/storage/transaction-index.ts';
import { produceRequest } from '../../support/broker.ts';
import { logName } from '../../support/directories.ts';
import { batchOf, elapse, writeFiles } from '../../support/fixtures.ts';
import { producerOn, started } from './support.ts';

const isWriteTo = (partition, operation, path) =>
  operation === 'write' && path.endsWith(join(sep, logName(partition)));

describe.each([1, 2])('transaction version %i', (version) => {
  const commit = `commit ${version - 1}`;

  async function underWay(options) {
    const world = await started(options);
    const producer = await producerOn(world, version);
    for (const topic of ['a', 'b']) expect(await producer.send(topic, 'x')).toBe('NONE');
    return { world, producer };
  }

  test('a commit that a kill interrupts between its markers is finished by the next start', async () => {
    const { world, producer } = await underWay();
    let killed;
    world.hooks.before = (...args) => void (killed ??= isWriteTo('b-0', ...args) ? world.copy() : undefined);
    await producer.end(true);
    await world.describe();
    const sizeOf = (partition) => readFile(killed, join(world.root, logName(partition))).length;
    expect(sizeOf('a-0')).toBeGreaterThan(sizeOf('b-0'));

    const next = await world.restart(killed);
    expect([await next.read('a'), await next.read('b')]).toEqual([
      ['x', commit, commit],
      ['x', commit],
    ]);
    expect((await next.describe()).transactionState).toBe('CompleteCommit');
    expect(next.lines).toEqual([]);
  });

  test('an open transaction, its staged offset and its last batch outlive a kill', async () => {
    const { world, producer } = await underWay();
    await producer.commitOffset(7);
    const next = (producer.world = await world.restart());
    expect([await next.read('a'), await next.offset(), next.lines]).toEqual([
      [],
      'UNSTABLE_OFFSET_COMMIT',
      [],
    ]);
    expect([await producer.send('a', 'x', 0), await producer.send('a', 'y')]).toEqual(['NONE', 'NONE']);
    expect(await producer.end(true)).toBe('NONE');
    expect([await next.read('a'), await next.offset()]).toEqual([['x', 'y', commit], 7]);
  });

  test('a fenced producer stays fenced after a kill, and no producer id comes again', async () => {
    const { world, producer } = await underWay();
    await producerOn(world, version);
    const next = (producer.world = await world.restart());
    expect(await producer.send('a', 'late')).toBe('INVALID_PRODUCER_EPOCH');
    expect((await producerOn(next, version, 'other')).producerId).toBeGreaterThan(producer.producerId);
  });

  test('a marker that a full disk refuses is written once there is room, and the others only once', async () => {
    const { world, producer } = await underWay();
    world.hooks.before = (...args) => {
      if (isWriteTo('b-0', ...args)) throw systemError('ENOSPC', 'write', 'b-0');
    };
    expect(await producer.end(true)).toBe('NONE');
    for (let round = 0; round < 3; round++) await elapse(world.clock, 100);
    expect([await world.read('b'), await producer.init()]).toEqual([[], 'CONCURRENT_TRANSACTIONS']);
    world.hooks.before = () => {};
    await elapse(world.clock, 100);
    expect([await world.read('a'), await world.read('b')]).toEqual([
      ['x', commit],
      ['x', commit],
    ]);
    expect(await producer.init()).toBe('NONE');
  });

  test('an end that the coordinator cannot store is refused, and changes nothing', async () => {
    const { world, producer } = await underWay();
    world.hooks.before = (...args) => {
      if (isWriteTo('__transaction_state-0', ...args)) throw systemError('ENOSPC', 'write', 'state');
    };
    expect(await producer.end(true)).toBe('NOT_COORDINATOR');
    expect([(await world.describe()).transactionState, await world.read('a')]).toEqual(['Ongoing', []]);
    world.hooks.before = () => {};
    expect(await producer.end(false)).toBe('NONE');
  });

  test('a stop during the retries leaves no timer', async () => {
    const { world, producer } = await underWay();
    world.hooks.before = (...args) => {
      if (isWriteTo('b-0', ...args)) throw systemError('ENOSPC', 'write', 'b-0');
    };
    await producer.end(true);
    await world.describe();
    await world.broker.close();
    expect(world.clock.pendingTimers).toBe(0);
  });

  test('a transaction whose records a power cut took from the coordinator is aborted, and its producer goes on', async () => {
    const world = await started();
    const producer = await producerOn(world, version);
    const path = join(world.root, logName('__transaction_state-0'));
    const early = Buffer.from(readFile(world.files, path));
    for (let round = 0; round < 3; round++) await producer.init();
    await producer.send('a', 'lost');

    const next = (producer.world = await world.restart(writeFiles(world.copy(), { [path]: early })));
    expect(next.lines).toMatchObject([
      { partitions: ['a-0'], message: expect.stringContaining('power cut') },
    ]);
    // The producer must not be able to commit the rest of that transaction.
    expect(await producer.send('b', 'rest')).toBe('INVALID_PRODUCER_EPOCH');
    expect(await producer.end(true)).toBe('PRODUCER_FENCED');
    expect([await producer.init(), producer.producerEpoch]).toEqual(['NONE', 6]);
    expect([await producer.send('a', 'x'), await producer.end(true)]).toEqual(['NONE', 'NONE']);
    expect(await next.read('a')).toEqual(['lost', 'abort 3', 'x', `commit ${version + 5}`]);
  });

  test('a commit whose last record a power cut took does not commit the next transaction', async () => {
    const { world, producer } = await underWay();
    const path = join(world.root, logName('__transaction_state-0'));
    let prepared;
    world.hooks.before = (...args) => {
      if (isWriteTo('a-0', ...args)) prepared ??= Buffer.from(readFile(world.files, path));
    };
    world.clock.advance(1);
    await producer.end(true);
    await world.describe();
    expect(await producer.send('a', 'undecided')).toBe('NONE');

    const next = await world.restart(writeFiles(world.copy(), { [path]: prepared }));
    expect((await next.read('a')).slice(0, 4)).toEqual(['x', commit, 'undecided', `abort ${version - 1}`]);
  });

  test('a commit is finished after a kill, though the marker before it bears the same time', async () => {
    const { world, producer } = await underWay();
    await producer.end(true);
    await world.describe();
    await producer.send('a', 'y');
    let killed;
    world.hooks.before = (...args) => void (killed ??= isWriteTo('a-0', ...args) ? world.copy() : undefined);
    await producer.end(true);
    await world.describe();
    const next = await world.restart(killed);
    expect(await next.read('a')).toEqual(['x', commit, 'y', `commit ${2 * version - 2}`]);
  });

  test("a start that cannot open the coordinator's log at once aborts nothing", async () => {
    const { world, producer } = await underWay();
    let isFailing = true;
    const before = (operation, path) => {
      if (isFailing && operation === 'open' && path.includes('__transaction_state-0'))
        throw systemError('EIO', 'open', path);
    };
    const next = (producer.world = await world.restart(world.copy(), before));
    expect(await producer.end(true)).toBe('NOT_COORDINATOR');
    isFailing = false;
    await elapse(next.clock, 1000);
    expect([await producer.end(true), await next.read('a')]).toEqual(['NONE', ['x', commit]]);
  });
});

test('in version 2, an abort whose marker a power cut took is not committed with the next transaction', async () => {
  const world = await started();
  const producer = await producerOn(world, 2);
  await producer.send('a', 'aborted');
  const path = join(world.root, logName('a-0'));
  const unmarked = Buffer.from(readFile(world.files, path));
  await producer.end(false);
  await producer.send('a', 'lost');

  let isFull = true;
  const before = (...args) => {
    if (isFull && isWriteTo('a-0', ...args)) throw systemError('ENOSPC', 'write', 'a-0');
  };
  const next = (producer.world = await world.restart(writeFiles(world.copy(), { [path]: unmarked }), before));
  isFull = false;
  expect(await producer.end(true)).toBe('NONE');
  for (const ms of [1000, 100]) await elapse(next.clock, ms);
  expect(await next.read('a')).toEqual(['aborted', 'abort 0', 'commit 2']);
});

test("in version 2, a write that waits for the last transaction's marker is taken after it", async () => {
  const world = await started();
  const producer = await producerOn(world, 2);
  await producer.send('a', 'x');
  world.hooks.before = (...args) => {
    if (isWriteTo('a-0', ...args)) throw systemError('ENOSPC', 'write', 'a-0');
  };
  await producer.end(true);
  await elapse(world.clock, 90);
  world.hooks.before = () => {};
  const timers = world.clock.pendingTimers;
  const sent = producer.send('a', 'y');
  await expect.poll(() => world.clock.pendingTimers).toBeGreaterThan(timers);
  for (const ms of [10, 10]) await elapse(world.clock, ms);
  expect([await sent, await producer.end(true)]).toEqual(['NONE', 'NONE']);
  expect(await world.read('a')).toEqual(['x', 'commit 1', 'y', 'commit 2']);
});

test('a start fences nobody for batches outside transactions that bear the same producer id', async () => {
  const world = await started();
  const producer = await producerOn(world, 2);
  const stranger = {
    producerId: producer.producerId,
    producerEpoch: 9,
    baseSequence: 0,
    timestamp: world.clock.nowMs(),
  };
  await world.client.call(Produce, 9, produceRequest('b', batchOf(['x'], stranger)));
  const next = (producer.world = await world.restart());
  expect([await next.read('b'), await producer.send('a', 'x')]).toEqual([['x'], 'NONE']);
});

test('aborts reach .txnindex by a stop, and a kill loses none', async () => {
  const world = await started();
  const producer = await producerOn(world, 2);
  for (const isCommit of [false, true, false]) {
    await producer.send('a', 'x');
    await producer.end(isCommit);
  }
  await world.describe();
  const killed = await world.restart();
  for (const each of [world, killed]) {
    await each.broker.close();
    const entries = decodeTransactionIndex(
      readFile(each.files, join(each.root, 'a-0', '00000000000000000000.txnindex')),
    );
    expect(
      entries.map(({ firstOffset, lastOffset, lastStableOffset }) => [
        firstOffset,
        lastOffset,
        lastStableOffset,
      ]),
    ).toEqual([
      [0, 1, 2],
      [4, 5, 6],
    ]);
  }
});

test('read_committed waits for a marker’s sync, where the topic promises one', async () => {
  const world = await started({ overrides: { 'log.flush.interval.messages': 1 } });
  const producer = await producerOn(world, 2);
  await producer.send('a', 'x');
  let release;
  const held = new Promise((resolve) => (release = resolve));
  world.hooks.before = (operation, path) => (operation === 'sync' && path.includes('a-0') ? held : undefined);
  await producer.end(true);
  expect([(await world.describe()).transactionState, await world.read('a')]).toEqual(['PrepareCommit', []]);
  release();
  await expect.poll(() => world.read('a')).toEqual(['x', 'commit 1']);
});
