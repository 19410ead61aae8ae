import { join } from 'node:path';
import { expect, test } from 'vitest';
import { groupRecordFormat } from '../../src/coordinator/group/record-format.ts';
import { writeFile } from '../../src/host/files.ts';
import { ListOffsets } from '../../src/protocol/messages/list-offsets.ts';
import { OffsetFetch } from '../../src/protocol/messages/offset-fetch.ts';
import { batchesIn } from '../../src/protocol/records/batch.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { brokerOn } from '../support/broker.ts';
import { clusterOf, level, logName, ROOT, topicRecords } from '../support/directories.ts';
import { batchOf, markerOf, segmentOf } from '../support/fixtures.ts';

const within = (producerId) => ({ producerId, producerEpoch: 0, baseSequence: 0, isTransactional: true });
const data = (producerId) => batchOf(['v'], within(producerId));
const COMMITTED = { isolationLevel: 1 };

/** Producer 1 aborts offsets 0 to 5, 2 aborts 1 to 2, 3 commits 3 to 4, and 4 is open from 7. There is no index file. */
function transactional() {
  return clusterOf([level(21), ...topicRecords('t')], {
    [logName('t-0')]: segmentOf([data(1n), data(2n), markerOf(2n, false), data(3n)]),
    [logName('t-0', 4)]: segmentOf(
      [markerOf(3n, true), markerOf(1n, false), batchOf(['v']), data(4n), batchOf(['v'])],
      4,
    ),
  });
}

test.each(['recovery', 'a clean stop'])(
  'after %s read_committed learns what was aborted, and stops at an open transaction',
  async (after) => {
    const disk = transactional();
    if (after !== 'recovery') await (await brokerOn({ disk })).broker.close();
    const { client, lines } = await brokerOn({ disk });
    const read = async (offset, options = COMMITTED) => {
      const { records, abortedTransactions } = await client.fetch('t', offset, options);
      const aborted = abortedTransactions?.map(
        ({ producerId, firstOffset }) => `${producerId}@${firstOffset}`,
      );
      return [[...batchesIn(records)].map(({ baseOffset }) => baseOffset), aborted];
    };
    expect(await read(0)).toEqual([
      [0, 1, 2, 3],
      ['1@0', '2@1'],
    ]);
    expect(await read(3)).toEqual([[3], ['1@0']]);
    expect(await read(4)).toEqual([[4, 5, 6], ['1@0']]);
    expect(await read(6)).toEqual([[6], []]);
    expect(await read(7)).toEqual([[], []]);
    expect(await read(7, {})).toEqual([[7, 8], undefined]);
    const topics = [{ name: 't', partitions: [{ timestamp: -1 }] }];
    expect(
      (await client.call(ListOffsets, 5, { replicaId: -1, ...COMMITTED, topics })).topics[0].partitions[0]
        .offset,
    ).toBe(7n);
    expect(lines).toMatchObject([
      { partitions: ['t-0'], message: expect.stringContaining('transaction is open') },
    ]);
  },
);

test('a damaged .txnindex fails read_committed with its name, and never shows aborted records', async () => {
  const disk = transactional();
  await (await brokerOn({ disk })).broker.close();
  const path = join(ROOT, 't-0', '00000000000000000004.txnindex');
  writeFile(disk, path, 'short');
  const { client, lines } = await brokerOn({ disk });
  expect(await client.fetch('t', 4, COMMITTED)).toMatchObject({ errorCode: 2, records: Buffer.alloc(0) });
  expect(lines.at(-1).problem).toContain(`${path} is damaged at byte 0`);
});

test('an offset from a transaction counts once that commits, unless a later one has come', async () => {
  const commit = (partition, offset, options = {}) => {
    const value = { offset, expireTimestamp: -1n };
    return buildBatch(
      [groupRecordFormat().encode({ kind: 'offset', key: { group: 'g', topic: 't', partition }, value })],
      {
        timestamp: 1,
        ...options,
      },
    );
  };
  const batches = [
    ...[0, 1, 2].map((partition) => commit(partition, 10n)),
    ...[0, 1, 2, 3].map((partition) => commit(partition, 20n, within(BigInt(partition)))),
    commit(3, 30n),
    markerOf(0n, true),
    markerOf(1n, false),
    markerOf(3n, true),
  ];
  const disk = clusterOf([level(21), ...topicRecords('__consumer_offsets')], {
    [logName('__consumer_offsets-0')]: segmentOf(batches),
  });
  const { topics } = await (
    await brokerOn({ disk })
  ).client.call(OffsetFetch, 7, { groupId: 'g', topics: null });
  expect(topics[0].partitions.map(({ committedOffset }) => committedOffset)).toEqual([20n, 10n, 10n, 30n]);
});
