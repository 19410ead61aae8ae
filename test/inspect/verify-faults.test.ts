import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { MAX_FAULTS_PER_FILE } from '../../src/inspect/verify/report.ts';
import { realDisk } from '../../src/host/real-disk.ts';
import { encodeSnapshot, snapshotFileName } from '../../src/metadata/snapshot.ts';
import { readStoredMetadata } from '../../src/metadata/stored.ts';
import { RecordBatch } from '../../src/protocol/records/batch.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { controlKey, ControlType } from '../../src/protocol/records/control.ts';
import { At } from '../../src/protocol/records/layout.ts';
import { encodeTransactionIndex } from '../../src/storage/transaction-index.ts';
import { batchOf, watchedDisk } from '../support/fixtures.ts';
import {
  type Directory,
  fault,
  fileOf,
  METADATA_LOG,
  stoppedDirectory,
  zooKeeperDirectory,
} from './verify-support.ts';

const [SEALED, TAIL] = [fileOf(10, 'log'), fileOf(20, 'log')];
const [INDEX, TIMES] = [fileOf(10, 'index'), fileOf(10, 'timeindex')];
const EPOCHS = 'orders-0/leader-epoch-checkpoint';
const TOPIC_ID = 'orders-0/partition.metadata';
const RECOVERY_POINTS = 'recovery-point-offset-checkpoint';

/** Replaces the metadata log with a snapshot of it, and returns the snapshot's name. */
function snapshotMetadata(d: Directory): string {
  const { image, nextOffset } = readStoredMetadata(realDisk, d.path('__cluster_metadata-0'));
  const name = `__cluster_metadata-0/${snapshotFileName({ endOffset: nextOffset, epoch: 1 })}`;
  d.remove('__cluster_metadata-0');
  d.write(name, encodeSnapshot(image, [], 1, 1000));
  expect(d.verify().faults).toEqual([]);
  return name;
}

/**
 * Each function damages the directory in one way, and returns the fault that verify must report. `at` holds the
 * byte position of each batch in segment 10, followed by that segment's size.
 */
const PLANTS: Record<string, (d: Directory, at: number[]) => ReturnType<typeof fault>> = {
  'a flipped record'(d, at) {
    d.flip(SEALED, at[1] + 65);
    return fault(
      SEALED,
      at[1],
      new RegExp(`fails its CRC.*3 batches are intact from byte ${at[2]}, with offsets 14 to 19`),
    );
  },
  'a flipped length'(d, at) {
    d.flip(SEALED, at[2] + At.length, 0x40);
    return fault(SEALED, at[2], /past the end of the file.*2 batches are intact/);
  },
  'a flipped magic'(d, at) {
    d.flip(SEALED, at[2] + At.magic, 0x40);
    return fault(SEALED, at[2], /no batch starts here/);
  },
  'a torn tail'(d) {
    const at = d.starts(TAIL);
    d.resize(TAIL, at[5] - 3);
    return fault(TAIL, at[4], /torn tail: the next start of Ottla truncates it and saves the bytes/);
  },
  'zeros behind the last batch'(d) {
    const end = d.read(TAIL).length;
    d.resize(TAIL, end + 500);
    return fault(TAIL, end, /zeros.*torn tail/);
  },
  'a cut older segment'(d, at) {
    d.resize(SEALED, at[4] + 20);
    return fault(SEALED, at[4], /ends inside a batch's header.*Restore/);
  },
  'a raised offset'(d, at) {
    d.edit(SEALED, (bytes) => bytes.writeBigInt64BE(15n, at[1]));
    return fault(SEALED, at[1], /offsets 15 to 16, but the next batch starts at 14/);
  },
  'a lowered offset'(d, at) {
    d.edit(SEALED, (bytes) => bytes.writeBigInt64BE(13n, at[2]));
    return fault(SEALED, at[2], /the batch before it ends at 13/);
  },
  'an offset below the name of its file'(d) {
    d.edit(SEALED, (bytes) => bytes.writeBigInt64BE(9n, 0));
    return fault(SEALED, 0, /this file starts at 10/);
  },
  'an offset of the next segment'(d, at) {
    d.edit(SEALED, (bytes) => bytes.writeBigInt64BE(19n, at[4]));
    return fault(SEALED, at[4], /the next segment is 0+20\.log/);
  },
  'a raised offset in the very last batch'(d) {
    const last = d.starts(TAIL)[4];
    d.edit(TAIL, (bytes) => bytes.writeBigInt64BE(60n, last));
    return fault(TAIL, last, /says that the log ends at 30/);
  },
  'records that do not inflate, under a right CRC'(d, at) {
    d.edit(SEALED, (bytes) => new RecordBatch(bytes.subarray(at[1], at[2]).fill(7, 61)).seal());
    return fault(SEALED, at[1], /right CRC, but its records cannot be read/);
  },
  'a lost segment'(d) {
    d.remove(SEALED);
    return fault(SEALED, undefined, /segment is missing/);
  },
  'a directory in the place of a segment'(d) {
    d.remove(SEALED);
    d.write(`${SEALED}/x`, '');
    return fault(SEALED, undefined, /cannot be read/);
  },
  'an index entry with a wrong position'(d) {
    d.flip(INDEX, 15);
    return fault(INDEX, 8, /offset 15 to byte.*Delete this segment's \.index/);
  },
  'an index entry with the offset of an earlier batch'(d) {
    d.edit(INDEX, (bytes) => bytes.writeInt32BE(1, 8));
    return fault(INDEX, 8, /offset 11 to byte/);
  },
  'a cut index'(d) {
    d.resize(INDEX, 19);
    return fault(INDEX, 16, /ends inside an entry/);
  },
  'data in the padding'(d) {
    d.resize(INDEX, 80_000);
    d.flip(INDEX, 70_001);
    return fault(INDEX, 70_001, /follows the zeros that start at byte 32/);
  },
  'a wrong time'(d) {
    d.flip(TIMES, 12 + 5);
    return fault(TIMES, 12, /for offset 15, whose batch has 11007/);
  },
  'a time index without its last entry'(d) {
    d.resize(TIMES, 36);
    return fault(TIMES, 36, /largest timestamp, 11009, is missing/);
  },
  'a missing time index'(d) {
    d.remove(TIMES);
    return fault(TIMES, undefined, /missing/);
  },
  'a flipped producer snapshot'(d) {
    d.flip(fileOf(30, 'snapshot'), 20);
    return fault(fileOf(30, 'snapshot'), 0, /fails its CRC/);
  },
  'a misnamed producer snapshot'(d) {
    d.write(fileOf(20, 'snapshot'), d.read(fileOf(30, 'snapshot')));
    return fault(fileOf(20, 'snapshot'), 0, /producer 7 at 29/);
  },
  'a flipped leader epoch'(d, at) {
    d.flip(SEALED, at[3] + At.leaderEpoch + 3, 4);
    return fault(SEALED, at[3], /has leader epoch 4, but leader-epoch-checkpoint, at byte 4, gives epoch 0/);
  },
  'epochs that fall'(d) {
    d.write(EPOCHS, '0\n2\n0 0\n0 9\n');
    return fault(EPOCHS, 8, /is out of order with the row before it/);
  },
  'an epoch ahead of the metadata'(d) {
    d.write(EPOCHS, '0\n2\n0 0\n9 30\n');
    return fault(EPOCHS, 8, /epoch 9 is ahead of the metadata's/);
  },
  'a checkpoint with a wrong count'(d) {
    d.write(RECOVERY_POINTS, '0\n2\norders 0 30\n');
    return fault(RECOVERY_POINTS, 2, /not the count of rows, 1/);
  },
  'a checkpoint with a bad row'(d) {
    d.write(RECOVERY_POINTS, '0\n2\norders 0 30\nidle zero 0\n');
    return fault(RECOVERY_POINTS, 16, /not a valid checkpoint row/);
  },
  'a checkpoint beyond the end of the log'(d) {
    d.write(RECOVERY_POINTS, '0\n2\nidle 0 0\norders 0 31\n');
    return fault(RECOVERY_POINTS, 13, /reached offset 31, but .*20\.log ends before 30/);
  },
  'another topic id'(d) {
    d.write(TOPIC_ID, d.read('idle-0/partition.metadata'));
    return fault(TOPIC_ID, 21, /but the metadata has.*-stray/);
  },
  'an empty partition.metadata'(d) {
    d.write(TOPIC_ID, '');
    return fault(TOPIC_ID, 0, /"topic_id: [\w-]{22}"/);
  },
  'no partition.metadata'(d) {
    d.remove(TOPIC_ID);
    return fault(TOPIC_ID, undefined, /missing/);
  },
  'an unknown partition'(d) {
    fs.cpSync(d.path('orders-0'), d.path('orders-1'), { recursive: true });
    return fault('orders-1', undefined, /no such partition/);
  },
  'a missing partition'(d) {
    d.remove('idle-0');
    return fault('', undefined, /idle-0 is missing/);
  },
  'a foreign meta.properties'(d) {
    d.write('meta.properties', 'version=1\n\\u12');
    return fault('meta.properties', 0, /^the file .*restore it/);
  },
  'no meta.properties'(d) {
    d.remove('meta.properties');
    return fault('meta.properties', undefined, /missing/);
  },
  'no metadata log'(d) {
    d.remove('__cluster_metadata-0');
    return fault('', undefined, /partitions, but no metadata/);
  },
  'a flipped metadata record'(d) {
    const second = d.starts(METADATA_LOG)[1];
    d.flip(METADATA_LOG, second + 65);
    return fault(METADATA_LOG, second, /fails its CRC/);
  },
  'a flipped metadata snapshot'(d) {
    const name = snapshotMetadata(d);
    const second = d.starts(name)[1];
    d.flip(name, second + 65);
    return fault(name, second, /fails its CRC/);
  },
  'a metadata snapshot without its footer'(d) {
    const name = snapshotMetadata(d);
    const footer = d.starts(name).at(-2);
    d.resize(name, footer);
    return fault(name, footer, /without its footer/);
  },
  'a metadata log that starts late, with no snapshot'(d) {
    d.remove('__cluster_metadata-0');
    d.write(fileOf(50, 'log', '__cluster_metadata-0'), '');
    return fault('__cluster_metadata-0', undefined, /50\.log is damaged at byte 0.*missing/);
  },
  'a cut quorum-state'(d) {
    d.resize('__cluster_metadata-0/quorum-state', 9);
    return fault('__cluster_metadata-0/quorum-state', 0, /not JSON/);
  },
};

test.each(Object.keys(PLANTS))('%s is one fault, with its file and position', async (name) => {
  const directory = await stoppedDirectory();
  const planted = PLANTS[name](directory, directory.starts(SEALED));
  expect(directory.verify().faults).toEqual([planted]);
});

test('it goes on after a fault, in the same file, its indexes and the next', async () => {
  const directory = await stoppedDirectory();
  const at = directory.starts(SEALED);
  for (const position of [at[0], at[2]]) directory.flip(SEALED, position + 62);
  directory.flip(INDEX, 31);
  directory.flip(TAIL, 62);
  const places = directory.verify().faults.map(({ file, position }) => [file, position]);
  expect(places).toHaveLength(4);
  expect(places).toEqual(
    expect.arrayContaining([
      [SEALED, 0],
      [SEALED, at[2]],
      [INDEX, 24],
      [TAIL, 0],
    ]),
  );
});

test('repeats in one file are capped, and counted', () => {
  const { faults, notes } = zooKeeperDirectory({
    5: Array.from({ length: 40 }, () => batchOf(['a']).bytes),
  }).verify();
  expect(faults).toHaveLength(MAX_FAULTS_PER_FILE);
  expect(notes.at(-1)).toMatchObject({
    file: fileOf(5, 'log'),
    text: expect.stringMatching(/of its 40 faults/),
  });
});

test('a damaged length is not read in one piece', () => {
  const batches = Array.from(
    { length: 24 },
    (_, baseOffset) => batchOf(['x'.repeat(1_000_000)], { baseOffset }).bytes,
  );
  const directory = zooKeeperDirectory({ 0: batches });
  directory.flip(fileOf(0, 'log'), At.length, 1);
  let largestRead = 0;
  const disk = watchedDisk(realDisk, (operation, _path, _file, args) => {
    if (operation === 'read') largestRead = Math.max(largestRead, args[0].length);
  });
  expect(directory.verify({ disk }).faults).toEqual([
    fault(fileOf(0, 'log'), 0, /fails its CRC.*23 batches are intact/),
  ]);
  expect(largestRead).toBe(batches[0].length);
});

test('directories of different brokers, and a partition in two of them, are faults', async () => {
  const [first, second] = [await stoppedDirectory(), await stoppedDirectory()];
  const texts = first.verify({ others: [second] }).faults.map(({ text }) => text);
  expect(texts).toEqual(
    [/belongs to cluster/, /same partition/, /same partition/, /same partition/].map((text) =>
      expect.stringMatching(text),
    ),
  );
});

describe('the transaction index', () => {
  const TRANSACTIONS = fileOf(2, 'txnindex');
  const ABORT = { version: 0, producerId: 5n, firstOffset: 1, lastOffset: 3, lastStableOffset: 0 };

  /** Producer 4 commits offsets 0 to 4. Producer 5 aborts 1 to 3, which span the two segments. */
  function faultsWith(entries: (typeof ABORT)[] | undefined) {
    const of = (producerId: bigint, baseOffset: number) => ({
      timestamp: 1,
      producerId,
      baseOffset,
      isTransactional: true,
    });
    const data = (producerId: bigint, offset: number) => batchOf(['a'], of(producerId, offset)).bytes;
    const marker = (producerId: bigint, offset: number, type: number) =>
      buildBatch([{ key: controlKey(type), value: Buffer.alloc(6) }], {
        ...of(producerId, offset),
        isControl: true,
      }).bytes;
    const directory = zooKeeperDirectory({
      0: [data(4n, 0), data(5n, 1)],
      2: [data(5n, 2), marker(5n, 3, ControlType.ABORT), marker(4n, 4, ControlType.COMMIT)],
    });
    if (entries) directory.write(TRANSACTIONS, encodeTransactionIndex(entries));
    return directory.verify().faults;
  }

  test('is sound when it lists each abort', () => {
    expect(faultsWith([ABORT])).toEqual([]);
  });

  test.each<[string, (typeof ABORT)[] | undefined, number, RegExp]>([
    ['is missing', undefined, 0, /missing for producer 5's aborted offsets 1 to 3/],
    ['names another producer', [{ ...ABORT, producerId: 4n }], 0, /names producer 4/],
    ['starts late', [{ ...ABORT, firstOffset: 2 }], 0, /starts at 2, but the transaction had begun by 1/],
    ['has another version', [{ ...ABORT, version: 1 }], 0, /version 1/],
    ['has a stable offset from the future', [{ ...ABORT, lastStableOffset: 9 }], 0, /last stable offset 9/],
    ['lists a commit', [ABORT, { ...ABORT, producerId: 4n, lastOffset: 4 }], 34, /no abort marker/],
  ])('is a fault when it %s', (_, entries, position, text) => {
    expect(faultsWith(entries)).toEqual([fault(TRANSACTIONS, position, text)]);
  });
});
