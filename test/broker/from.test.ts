import { statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { realClock } from '../../src/host/clock.ts';
import { readFile, withFile } from '../../src/host/files.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realDisk } from '../../src/host/real-disk.ts';
import { startBroker } from '../../src/index.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { brokerOn, rawClient } from '../support/broker.ts';
import { logName } from '../support/directories.ts';
import { batchOf, elapse, filesIn, namesIn, tempDir, watchedDisk, writeFiles } from '../support/fixtures.ts';
import { windowsLacks } from '../support/platform.ts';

/** Creates a data directory whose broker is still running, so the directory is locked and needs recovery. */
async function inUse() {
  const { client, root } = await brokerOn({
    disk: realDisk,
    dataDir: tempDir(),
    topics: { t: { 'retention.ms': '1' }, u: {} },
  });
  await client.produce('t', batchOf(['old']));
  return root;
}

async function clientFrom(from) {
  const broker = await startBroker({ from });
  onTestFinished(() => broker.close());
  const [host, port] = broker.brokers[0].split(':');
  return { broker, client: await rawClient({ host, port }) };
}

test('two brokers from one directory each keep their own writes, and no byte or time of it changes', async () => {
  const root = await inUse();
  const paths = () => Object.keys(filesIn(realDisk, root));
  const state = () => [filesIn(realDisk, root), [root, ...paths()].map((path) => statSync(path).mtimeMs)];
  const before = state();
  const [one, two] = [await clientFrom(root), await clientFrom(root)];
  await one.client.produce('t', batchOf(['new']));
  await one.client.call(DeleteTopics, 5, { topicNames: ['u'] });
  await one.client.create('v');
  expect([await one.client.values('t'), await two.client.values('t')]).toEqual([['old', 'new'], ['old']]);
  await Promise.all([one.broker.close(), two.broker.close()]);
  expect(state()).toEqual(before);
});

test('records past their retention stay while the user looks at them', async () => {
  const [root, clock] = [await inUse(), new ManualClock()];
  const disk = new MemoryDisk(clock);
  disk.borrow(realDisk, root);
  const { dial } = await brokerOn({ disk, clock, from: [root] });
  await elapse(clock, 24 * 3_600_000);
  expect(await (await dial()).values('t')).toEqual(['old']);
});

test('a path that is no data directory is refused, and not made', async () => {
  const root = tempDir();
  await expect(startBroker({ from: root })).rejects.toThrow(
    /has no meta.properties and no partitions; name the directory/,
  );
  await expect(startBroker({ from: join(root, 'typo') })).rejects.toThrow(/typo is not a directory/);
  await expect(startBroker({ from: root, dataDir: root })).rejects.toThrow(/leave out dataDir/);
  expect(realDisk.list(root)).toEqual([]);
});

test('a borrowed file takes any writes and cuts as a file of its own does, and the original takes none', () => {
  const path = join('/', 'd', 'f');
  const step = fc.record({ position: fc.nat(300), length: fc.nat(100), isCut: fc.boolean() });
  const property = fc.property(fc.array(step), (steps) => {
    const content = Buffer.alloc(200, 'original');
    const [original, own] = [0, 1].map(() => writeFiles(new MemoryDisk(realClock), { [path]: content }));
    const borrowed = new MemoryDisk(realClock);
    borrowed.borrow(original, join('/', 'd'));
    for (const [index, { position, length, isCut }] of steps.entries()) {
      for (const disk of [own, borrowed]) {
        withFile(disk, path, 'write', (file) =>
          isCut ? file.truncate(position) : file.write(Buffer.alloc(length, index + 1), position),
        );
      }
    }
    return readFile(borrowed, path).equals(readFile(own, path)) && readFile(original, path).equals(content);
  });
  fc.assert(property, { seed: 2 });
});

/** Returns a value that is larger than the part of a file that `from` reads at startup. */
const long = (letter) => letter.repeat(20_000);

async function owned(options = {}) {
  const dataDir = tempDir();
  const owner = await startBroker({ dataDir, ...options });
  onTestFinished(() => owner.close());
  return { owner, dataDir };
}

async function replaceTopic(owner, value) {
  const [host, port] = owner.brokers[0].split(':');
  await (await rawClient({ host, port })).call(DeleteTopics, 5, { topicNames: ['t'] });
  await owner.produce('t', [{ value }]);
}

/** On Windows, `from` holds no file open, so reading a large file fails once its owner has replaced it. */
const HOLDING = 'a way to hold a file open without getting in the way of its owner';

test.each([
  ['small', 'a', 'b'],
  ['large', long('a'), long('b')],
])('a %s topic that its owner deletes and makes again is served as it was', async (size, before, after) => {
  if (size === 'large') windowsLacks(HOLDING);
  const { owner, dataDir } = await owned();
  await owner.produce('t', [{ value: before }]);
  await owner.restart();
  const { client } = await clientFrom(dataDir);
  await replaceTopic(owner, after);
  expect(await client.values('t')).toEqual([before]);
});

test('segments that their owner compacts are served as they were', async () => {
  windowsLacks(HOLDING);
  const config = { 'cleanup.policy': 'compact', 'internal.segment.bytes': 30_000 };
  const { owner, dataDir } = await owned({ topics: { t: { config } } });
  const values = ['a', 'b', 'c'].map(long);
  for (const value of values) await owner.produce('t', [{ key: 'k', value }]);
  await owner.restart();
  const { client } = await clientFrom(dataDir);
  await owner.produce('t', [{ key: 'k', value: long('d') }]);
  await owner.compact('t');
  expect(await client.values('t')).toEqual(values);
});

test('a file that its owner has changed in place is refused, and no other bytes are served', async () => {
  const { owner, dataDir } = await owned();
  await owner.produce('t', [{ value: long('a') }]);
  await owner.close();
  const { broker } = await clientFrom(dataDir);
  withFile(realDisk, join(dataDir, logName('t-0')), 'write', (file) =>
    file.write(batchOf([long('b')]).bytes, 0),
  );
  await expect(broker.records('t')).rejects.toThrow(/another program has changed .*\.log since/);
});

test('a snapshot that outlives its broker reads the files again, and refuses one that was replaced', async () => {
  const { owner, dataDir } = await owned();
  await owner.produce('t', [{ value: long('a') }]);
  const { broker } = await clientFrom(dataDir);
  const snapshot = await broker.snapshot();
  await broker.close();
  const { broker: fork } = await clientFrom(snapshot);
  expect(await fork.records('t')).toMatchObject([{ value: long('a') }]);
  await replaceTopic(owner, long('b'));
  await expect(fork.records('t')).rejects.toThrow(/another program has changed/);
});

test('a directory that changes while it is listed is listed again, and refused if it never rests', () => {
  const root = tempDir();
  const capture = (changeCount) => {
    writeFiles(realDisk, { [join(root, 'old')]: 'old' });
    const busy = watchedDisk(realDisk, (operation, path) => {
      if (operation === 'read' && changeCount-- > 0) writeFiles(realDisk, { [`${path}-`]: 'new' });
    });
    const disk = new MemoryDisk(realClock);
    disk.borrow(busy, root);
    return namesIn(disk, root);
  };
  expect(capture(1)).toEqual(['old', 'old-']);
  expect(() => capture(Infinity)).toThrow(/another program has changed/);
});

test('a rolled segment of a topic that its owner deletes and makes again is served as it was', async () => {
  windowsLacks(HOLDING);
  const { owner, dataDir } = await owned({ topics: { t: { config: { 'internal.segment.bytes': 30_000 } } } });
  for (const letter of 'abc') await owner.produce('t', [{ value: long(letter) }]);
  await owner.restart();
  const { client } = await clientFrom(dataDir);
  await replaceTopic(owner, long('x'));
  const { records } = await client.fetch('t', 0);
  expect(Buffer.from(records).toString('latin1', 1000, 1003)).toBe('aaa');
});
