import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { expect, test } from 'vitest';
import { readPage } from '../../src/admin/local/record-pages.ts';
import { readCommitted } from '../../src/admin/local/records.ts';
import { brokerWithLogs, inTransaction, numbered } from './support.ts';

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 3) }, (_, index) => index + 1);
const STEPS = 70;
const UNLIMITED = { spend: () => false };

async function truncate(partition, offset) {
  const { log } = partition;
  await log.flush();
  partition.prepareTruncation(offset);
  while (log.endOffset > Math.max(offset, log.segments.all[0].baseOffset)) {
    partition.truncateOneSegment(offset);
    await log.flush();
  }
}

test.for(SEEDS)(
  'counts and pages equal a plain read of the log, whatever happens to it (seed %i)',
  async (seed) => {
    const generator = xoroshiro128plus(seed);
    const upTo = (most) => uniformInt(generator, 0, most);
    const config = { 'cleanup.policy': 'compact,delete', 'delete.retention.ms': 0 };
    const { kit, counter, partition, read, append, endTransaction } = await brokerWithLogs({ config });
    const anyOffset = () => uniformInt(generator, partition().log.startOffset, partition().log.endOffset);

    function write() {
      const records = Array.from({ length: 1 + upTo(5) }, () => ({
        key: Buffer.from(`k${upTo(upTo(1) ? 10 : 1000)}`),
        value: upTo(9) === 0 ? null : Buffer.alloc(upTo(30) === 0 ? 20_000 : 3),
      }));
      const transaction = upTo(1) && inTransaction(BigInt(upTo(2)));
      append(records, { compression: upTo(5) === 0 ? 'gzip' : 'none', ...transaction });
    }
    const end = () => endTransaction(BigInt(upTo(2)), upTo(1) === 1);
    const steps: (() => unknown)[] = [
      ...Array(3).fill(write),
      ...Array(4).fill(end),
      () => Array.from({ length: upTo(300) }, () => (upTo(3) ? write() : end())),
      () => partition().log.roll(),
      () => kit.compact('t'),
      () =>
        partition().maybeIncrementLogStartOffset(
          Math.min(anyOffset(), anyOffset(), partition().highWatermark),
        ),
      () => truncate(partition(), Math.max(anyOffset(), anyOffset())),
      () => upTo(1) && kit.restart({ crash: upTo(1) === 1 }),
    ];

    function count(from, to) {
      const budget = { spend: () => upTo(40) === 0 };
      for (;;) {
        const result = counter.count(partition(), budget, from, to);
        if (result !== undefined) return result;
      }
    }

    async function pagedOffsets(isBackward) {
      const offsets = [];
      const query = { topic: 't', isBackward, include: [], limit: 20 + upTo(upTo(1) ? 100 : 980) };
      for (let from = isBackward ? 'latest' : 'earliest'; from;) {
        const { records, cursor, hasMore } = await readPage((await read()).paced, { ...query, from });
        offsets.push(...records.map(({ offset }) => offset));
        from = hasMore && { cursor };
      }
      return isBackward ? offsets.reverse() : offsets;
    }

    let mostRecords = 0;
    for (let step = 0; step < STEPS; step++) {
      await steps[upTo(steps.length - 1)]();
      const offsets = Array.from(readCommitted(partition(), 0), ({ offset }) => offset);
      mostRecords = Math.max(mostRecords, offsets.length);
      for (let ask = 0; ask < 4; ask++) {
        const [from, to] = [anyOffset(), upTo(1) ? Infinity : anyOffset()];
        expect(count(from, to)).toBe(offsets.filter((offset) => offset >= from && offset < to).length);
      }
      expect(count()).toBe(offsets.length);
      if (step % 5 === 0) expect(await pagedOffsets(upTo(1) === 1)).toEqual(offsets);
    }
    expect(mostRecords).toBeGreaterThan(0);
  },
);

test('a truncation that removes an abort marker changes the count of the segment before it', async () => {
  const { counter, partition, append, endTransaction } = await brokerWithLogs();
  append(numbered(3), inTransaction(1n));
  partition().log.roll();
  endTransaction(1n, false);
  expect(counter.count(partition(), UNLIMITED)).toBe(0);
  await truncate(partition(), 3);
  endTransaction(1n, true);
  expect(counter.count(partition(), UNLIMITED)).toBe(3);
});

test('a count that is asked for again reads only the batches that are new', async () => {
  const { counter, partition, append, endTransaction } = await brokerWithLogs();
  for (let index = 0; index < 500; index++) {
    append(numbered(2), inTransaction(1n));
    endTransaction(1n, index % 2 === 0);
  }
  partition().maybeIncrementLogStartOffset(301);
  function countAndHeaders() {
    let headers = 0;
    return [counter.count(partition(), { spend: () => (headers++, false) }), headers];
  }
  expect(countAndHeaders()[1]).toBeGreaterThanOrEqual(1000);
  expect(countAndHeaders()).toEqual([399, 0]);
  append(numbered(5));
  expect(countAndHeaders()).toEqual([404, 1]);
});
