import { join, resolve } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { resolveConfig } from '../../src/config/resolve.ts';
import { MetadataFollower } from '../../src/controller-client/metadata-follower.ts';
import { MetadataCopy } from '../../src/controller-client/quorum/metadata-copy.ts';
import { realClock } from '../../src/host/clock.ts';
import { withFile } from '../../src/host/files.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realRandom } from '../../src/host/random.ts';
import { MetadataImage } from '../../src/metadata/image.ts';
import { metadataRecord } from '../../src/metadata/records.ts';
import { encodeSnapshot } from '../../src/metadata/snapshot.ts';
import { readStoredMetadata } from '../../src/metadata/stored.ts';
import { LogManager } from '../../src/storage/log-manager.ts';
import { eventually } from '../support/eventually.ts';
import { filesIn, keptLog, namesIn } from '../support/fixtures.ts';
import { fakeQuorum } from './controllers.ts';

const DIRECTORY = resolve('/data/__cluster_metadata-0');
const namesOf = (image) => [...image.topics()].map(({ name }) => name).join('');

function setUp() {
  const { nodes, quorum } = fakeQuorum();
  const [leader, disk] = [nodes[0], new MemoryDisk(realClock)];
  const overrides = { 'metadata.log.max.record.bytes.between.snapshots': 1 };
  const config = resolveConfig({ dataDir: '/data', overrides });
  const { logger } = keptLog();
  const logManager = new LogManager(
    { clock: realClock, disk, random: realRandom },
    config,
    logger,
    expect.unreachable,
  );
  onTestFinished(() => logManager.unlock());
  return {
    disk,
    stored: () => namesOf(readStoredMetadata(disk, DIRECTORY).image),
    commit: (names, epoch = 1) =>
      Object.assign(leader, { log: [...names].map((name) => [name, epoch]), highWatermark: names.length }),
    takeSnapshot(names) {
      const image = new MetadataImage();
      for (const name of names)
        image.apply(metadataRecord('TopicRecord', { name, topicId: name.padEnd(22, 'A') }));
      leader.snapshot = { endOffset: names.length, epoch: 1, bytes: encodeSnapshot(image, [], 1, 0) };
    },
    /** Replays the metadata as a starting broker does, and returns the lowest offset that it had to fetch. */
    async join() {
      const read = vi.fn(quorum.read);
      const copy = new MetadataCopy(
        logManager.context,
        config,
        DIRECTORY,
        { ...quorum, read },
        expect.unreachable,
      );
      const follower = new MetadataFollower(copy.read, realClock);
      await follower.catchUp();
      return { copy, follower, names: namesOf(follower.image), fetchedFrom: read.mock.calls[0][0].offset };
    },
  };
}

async function run(world, isClean = true) {
  const { copy, names, fetchedFrom } = await world.join();
  await copy.start();
  await copy.close(isClean);
  return [names, fetchedFrom];
}

test('a restart fetches only what is new, and nothing is written before the broker has registered', async () => {
  const world = setUp();
  world.commit('ab');
  await world.join();
  expect(world.disk.stat(DIRECTORY)).toBeUndefined();
  expect(await run(world, false)).toEqual(['ab', 0]);
  world.commit('abc');
  const before = filesIn(world.disk, DIRECTORY);
  await world.join();
  expect(filesIn(world.disk, DIRECTORY)).toEqual(before);
  expect([await run(world), world.stored()]).toEqual([['abc', 2], 'abc']);
});

test("the copy takes the controller's snapshots, and drops the log and the snapshots before them", async () => {
  const world = setUp();
  world.commit('ab');
  const { copy, follower } = await world.join();
  await copy.start();
  for (const names of ['ab', 'abc']) {
    world.takeSnapshot(names);
    world.commit(`${names}${names === 'ab' ? 'c' : 'd'}`);
    await eventually(async () => {
      await follower.catchUp();
      expect(namesIn(world.disk, DIRECTORY).join()).toContain(`${names.length}-0000000001.checkpoint`);
    });
  }
  await copy.close(true);
  await eventually(() =>
    expect(
      namesIn(world.disk, DIRECTORY)
        .filter((name) => /\.(log|checkpoint)/.test(name))
        .map((name) => name.slice(19)),
    ).toEqual(['3-0000000001.checkpoint', '3.log', '4.log']),
  );
  expect(await run(world)).toEqual(['abcd', 4]);

  world.commit('abcdefg');
  world.takeSnapshot('abcdef');
  expect([await run(world), world.stored(), await run(world)]).toEqual([
    ['abcdefg', 0],
    'abcdefg',
    ['abcdefg', 7],
  ]);
});

test("a copy that differs from the controller's log is never replayed, and is set aside", async () => {
  const world = setUp();
  world.commit('ax');
  await run(world);
  world.commit('abc', 2);
  expect([await run(world), world.stored()]).toEqual([['abc', 0], 'abc']);
  expect(namesIn(world.disk, resolve('/data')).filter((name) => name.endsWith('-stray'))).toHaveLength(1);
});

test('a torn end of the copy, or a damaged snapshot, is fetched again', async () => {
  const world = setUp();
  const tear = (name) =>
    withFile(world.disk, join(DIRECTORY, name), 'write', (file) => file.truncate(file.size() - 1));
  world.takeSnapshot('a');
  world.commit('abc');
  await run(world);
  tear(`${'1'.padStart(20, '0')}.log`);
  expect([await run(world), world.stored()]).toEqual([['abc', 2], 'abc']);
  tear(`${'1'.padStart(20, '0')}-0000000001.checkpoint`);
  expect([await run(world), world.stored()]).toEqual([['abc', 0], 'abc']);
});
