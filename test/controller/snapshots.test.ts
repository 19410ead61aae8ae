import { join } from 'node:path';
import { expect, test } from 'vitest';
import { realClock } from '../../src/host/clock.ts';
import { readFile, withFile, writeFile } from '../../src/host/files.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { metadataRecord } from '../../src/metadata/records.ts';
import { readStoredMetadata } from '../../src/metadata/stored.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { brokerOn } from '../support/broker.ts';
import { clusterOf, level, logName, METADATA_LOG, ROOT, topicRecords } from '../support/directories.ts';
import { batchOf, copyOf, filesIn, namesIn, watchedDisk } from '../support/fixtures.ts';

const ALWAYS = { 'metadata.log.max.record.bytes.between.snapshots': 1 };
const snapshotsIn = (disk) => namesIn(disk, METADATA_LOG).filter((name) => name.endsWith('.checkpoint'));
const topicsOf = async ({ client }) =>
  (await client.call(Metadata, 12, { topics: null })).topics.map(({ name }) => name);

test('the metadata stays small however many topics come and go, and loses nothing', async () => {
  const first = await brokerOn({ topics: { kept: { 'retention.ms': '5' } } });
  await first.client.produce('kept', batchOf(['a']));
  await first.client.call(InitProducerId, 4, { transactionalId: null });
  const sizes = [];
  for (let round = 0; round < 100; round++) {
    await first.client.create('churn', 40);
    await first.client.call(DeleteTopics, 5, { topicNames: ['churn'] });
    sizes.push(readStoredMetadata(first.disk, METADATA_LOG).bytesSinceSnapshot);
  }
  await first.broker.close();
  expect(Math.max(...sizes)).toBeLessThan(64 * 1024);
  expect(snapshotsIn(first.disk)).toHaveLength(1);
  expect(namesIn(first.disk, METADATA_LOG).filter((name) => /\.log/.test(name))).toEqual([
    `${snapshotsIn(first.disk)[0].slice(0, 20)}.log`,
  ]);

  const second = await brokerOn({ disk: first.disk });
  expect([await topicsOf(second), await second.client.values('kept')]).toEqual([['kept'], ['a']]);
  expect((await second.client.call(InitProducerId, 4, { transactionalId: null })).producerId).toBe(1000n);
  expect([...readStoredMetadata(first.disk, METADATA_LOG).image.configs(2, 'kept')]).toEqual([
    ['retention.ms', '5'],
  ]);
});

test('a kill at any step of writing a snapshot leaves a directory that opens with every topic', async () => {
  const memory = new MemoryDisk(realClock);
  const copies = [];
  let isWatching = false;
  const disk = watchedDisk(memory, (operation, path) => {
    if (isWatching && path.startsWith(METADATA_LOG) && !/^(stat|list|read|size|close)$/.test(operation)) {
      copies.push(copyOf(memory, ROOT));
    }
  });
  const { broker, client } = await brokerOn({ disk, overrides: ALWAYS, topics: { a: {} } });
  await client.produce('a', batchOf(['x']));
  isWatching = true;
  await client.create('b');
  await broker.close();
  expect(copies.length).toBeGreaterThan(30);

  for (const copy of copies) {
    const restarted = await brokerOn({ disk: copy });
    expect(await restarted.client.values('a')).toEqual(['x']);
    expect(await topicsOf(restarted)).toEqual(
      copy.stat(join(ROOT, 'b-0')) ? ['a', 'b'] : expect.arrayContaining(['a']),
    );
    await restarted.broker.close();
  }
});

test('a snapshot keeps, in order, the records of features that we lack, and settings of any resource', async () => {
  // Frame 1, then type 21 (the state of a migration), version 0, and a body.
  const foreign = [Buffer.from([1, 21, 0, 1, 0]), Buffer.from([1, 21, 0, 0, 0])];
  const setting = {
    resourceType: 32,
    resourceName: 'a:group',
    name: 'consumer.session.timeout.ms',
    value: '50000',
  };
  const feature = metadataRecord('FeatureLevelRecord', { name: 'share.version', featureLevel: 1 });
  const disk = clusterOf([
    level(33),
    feature,
    foreign[0],
    metadataRecord('ConfigRecord', setting),
    foreign[1],
  ]);
  await (await brokerOn({ disk, overrides: ALWAYS })).broker.close();

  const { image, bytesSinceSnapshot } = readStoredMetadata(disk, METADATA_LOG);
  const bodies = (kind) =>
    [...image.records()].filter((record) => record.kind === kind).map(({ body }) => body);
  expect([bytesSinceSnapshot, disk.stat(join(ROOT, logName('__cluster_metadata-0')))]).toEqual([
    0,
    undefined,
  ]);
  expect([bodies('carried'), bodies('ConfigRecord')]).toEqual([foreign, [setting]]);
  expect(bodies('FeatureLevelRecord')).toEqual([level(33).body, feature.body]);
});

test('a snapshot can stand in for the whole log', async () => {
  const { broker, disk } = await brokerOn({ overrides: ALWAYS, topics: { a: {} } });
  await broker.close();
  for (const name of namesIn(disk, METADATA_LOG))
    if (!name.endsWith('.checkpoint')) disk.remove(join(METADATA_LOG, name));
  expect(await topicsOf(await brokerOn({ disk }))).toEqual(['a']);
});

test.each([
  [
    'flipped',
    (disk, path) => withFile(disk, path, 'write', (file) => file.write(Buffer.from('?'), 200)),
    /checkpoint is damaged at byte 83: a batch fails its CRC. Restore/,
  ],
  [
    'cut',
    (disk, path) => writeFile(disk, path, readFile(disk, path).subarray(0, 83)),
    /checkpoint is damaged at byte 83: the snapshot does not end/,
  ],
  [
    'missing',
    (disk, path) => disk.remove(path),
    /\.log is damaged at byte 0: .* from offset 0 up to there are missing. Restore/,
  ],
])('a %s snapshot stops the start, with nothing changed', async (_, damage, message) => {
  const disk = clusterOf([level(21), ...topicRecords('a')]);
  await (await brokerOn({ disk, overrides: ALWAYS })).broker.close();
  damage(disk, join(METADATA_LOG, snapshotsIn(disk)[0]));
  const before = filesIn(disk, ROOT);
  await expect(brokerOn({ disk })).rejects.toThrow(message);
  expect(filesIn(disk, ROOT)).toEqual(before);
});
