import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readFile, writeFile } from '../../src/host/files.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { metadataRecord } from '../../src/metadata/records.ts';
import { DescribeConfigs } from '../../src/protocol/messages/describe-configs.ts';
import { brokerOn } from '../support/broker.ts';
import { clusterOf, directoryOf, level, logName, ROOT, topicRecords } from '../support/directories.ts';
import { batchOf, copyOf, elapse, segmentOf } from '../support/fixtures.ts';
import { batchesOf, partitionDirectory, valuesOf } from './open-log.ts';

const CLEAN = { wasClosedCleanly: true, recoveryPoint: 6 };

/** Builds a stopped log with the segments 0 and 5, and an index entry for every batch but the first. */
async function stopped() {
  const files = partitionDirectory({
    segmentBytes: 5 * batchOf(['a']).sizeBytes,
    indexIntervalBytes: 0,
    retentionMs: 100,
  });
  const log = files.open();
  for (const [index, value] of 'abcdef'.split('').entries())
    log.append(batchOf([value], { timestamp: 1000 + index }), 0);
  await log.close();
  return files;
}

function* bitFlips(files, kind) {
  const sound = files.read(0, kind);
  for (let bit = 0; bit < 8 * sound.length; bit++) {
    const flipped = Buffer.from(sound);
    flipped[bit >> 3] ^= 1 << (bit & 7);
    writeFile(files.disk, files.pathOf(0, kind), flipped);
    yield files.open(CLEAN);
  }
}

test('no flipped bit in an index makes a read skip or cut a batch', async () => {
  const files = await stopped();
  for (const log of bitFlips(files, 'index')) {
    for (let offset = 0; offset < 4; offset++) {
      const read = log.read(offset, { maxOffset: 6, maxBytes: 150 });
      expect([batchesOf(read).map(({ baseOffset }) => baseOffset), read.range.length]).toEqual([
        [offset, offset + 1],
        138,
      ]);
    }
  }
  expect(new Set(files.lines.map(({ file }) => file))).toEqual(new Set([files.pathOf(0, 'index')]));
});

test('no flipped bit in a time index makes retention delete a young record', async () => {
  const files = await stopped();
  for (const log of bitFlips(files, 'timeindex')) {
    log.applyRetention(6, 1104);
    expect(log.startOffset).toBe(0);
  }
  expect(files.lines.at(-1).file).toBe(files.pathOf(0, 'timeindex'));
});

test("after a clean stop a start beyond the log's end is not believed, and a lost tail is named", async () => {
  const files = await stopped();
  expect(valuesOf(files.open({ ...CLEAN, startOffset: 90 })).join('')).toBe('abcdef');
  files.disk.remove(files.pathOf(5, 'log'));
  files.open(CLEAN);
  expect(files.lines).toMatchObject([
    { startOffset: 90, endOffset: 6 },
    { endOffset: 5, syncedOffset: 6 },
  ]);
});

test('a damaged .swap is set aside, and replaces nothing', async () => {
  const files = await stopped();
  const path = `${files.pathOf(0, 'log')}.swap`;
  writeFile(files.disk, path, 'hello');
  expect(valuesOf(files.open(CLEAN)).join('')).toBe('abcdef');
  expect([String(readFile(files.disk, `${path}.damaged`)), files.lines]).toMatchObject([
    'hello',
    [{ file: path, position: 0 }],
  ]);
});

test('an adopted log keeps what lies behind the gaps of its compaction, also after a kill', async () => {
  const disk = directoryOf({
    [logName('c-0')]: segmentOf([batchOf(['a'])]),
    [logName('c-0', 9)]: segmentOf([batchOf(['b'])], 9),
  });
  disk.makeDirectory(join(ROOT, 'backup-300'));
  expect(await (await brokerOn({ disk })).client.values('c')).toEqual(['a', 'b']);
  const { client } = await brokerOn({ disk: copyOf(disk, ROOT) });
  expect([await client.values('c'), (await client.fetch('backup')).errorCode]).toEqual([['a', 'b'], 3]);
});

test('one broker of a ZooKeeper cluster is not adopted in place', async () => {
  const disk = directoryOf({ 'meta.properties': 'version=0\nbroker.id=2', [logName('t-1')]: '' });
  await expect(brokerOn({ disk })).rejects.toThrow(/t-1 is here without the partition before it.* --from/);
});

test("retention follows the broker settings that Kafka's metadata holds", async () => {
  const stored = (resourceName, value) =>
    metadataRecord('ConfigRecord', { resourceType: 4, resourceName, name: 'log.retention.ms', value });
  const disk = clusterOf([level(21), stored('', '5'), stored('1', '-1'), ...topicRecords('t')], {
    [logName('t-0')]: segmentOf([batchOf(['old'])]),
  });
  const clock = new ManualClock();
  const { client } = await brokerOn({ disk, clock });
  await elapse(clock, 300_000);
  expect(await client.values('t')).toEqual(['old']);
  const resources = [{ resourceType: 2, resourceName: 't', configurationKeys: ['retention.ms'] }];
  expect((await client.call(DescribeConfigs, 4, { resources })).results[0].configs).toMatchObject([
    { value: '-1', configSource: 2 },
  ]);
});

test('a start that was not believed does not come back once the log has grown past it', async () => {
  const first = await brokerOn({ topics: { t: {} } });
  await first.client.produce('t', batchOf(['a']));
  await first.broker.close();
  writeFile(first.disk, join(ROOT, 'log-start-offset-checkpoint'), '0\n1\nt 0 2\n');
  const { client, disk } = await brokerOn({ disk: first.disk });
  await client.produce('t', batchOf(['b', 'c']));
  expect(await (await brokerOn({ disk: copyOf(disk, ROOT) })).client.values('t')).toEqual(['a', 'b', 'c']);
});

test('a lost tail is named although an earlier cut has left its file', async () => {
  const files = await stopped();
  writeFile(files.disk, `${files.pathOf(0, 'log')}.9.damaged`, 'old');
  files.disk.remove(files.pathOf(5, 'log'));
  files.open({ recoveryPoint: 6 });
  expect(files.lines).toMatchObject([{ endOffset: 5, syncedOffset: 6 }]);
});
