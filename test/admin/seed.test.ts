import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Broker } from '../../src/broker/broker.ts';
import { View } from '../../src/cluster/view.ts';
import { applySeed } from '../../src/admin/seed/apply.ts';
import { readSeed } from '../../src/admin/seed/read.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { realClock } from '../../src/host/clock.ts';
import { systemError } from '../../src/host/errors.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realRandom } from '../../src/host/random.ts';
import { ResourceType } from '../../src/metadata/image.ts';
import { partitionForKey } from '../../src/protocol/partitioner.ts';
import { batchesIn } from '../../src/protocol/records/batch.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { brokerOn, rawClient } from '../support/broker.ts';
import { logName, ROOT as ROOT_DIRECTORY } from '../support/directories.ts';
import { batchOf, copyOf, keptLog, watchedDisk } from '../support/fixtures.ts';
import { ottla, partitionCounts, ROOT, temporaryDirectory } from '../cli/support.ts';

function seedFile(text: string): string {
  const file = path.join(temporaryDirectory(), 'seed.yaml');
  writeFileSync(file, text);
  return file;
}

async function seeded(text: string, disk = new MemoryDisk(realClock)) {
  const { logger, lines } = keptLog();
  const broker = await Broker.start({
    config: resolveConfig({
      port: 0,
      dataDir: '/data',
      topics: [{ name: 'old.one', partitions: 1, config: {} }],
    }),
    host: { clock: realClock, random: realRandom, disk },
    logger,
    prepare: (node) => applySeed(new View(node), readSeed(seedFile(text), []).topics, logger),
  });
  onTestFinished(() => broker.close());
  return { broker, lines };
}

const listenerSettings = (broker, name) =>
  Object.fromEntries(broker.node.image.configs(ResourceType.TOPIC, name));

async function topicsOn(disk: MemoryDisk) {
  const { broker } = await brokerOn({ disk });
  return [...broker.node.image.topics()].map(({ name }) => name);
}

test("the manual's seed is served from the first request, and a restart adds nothing", async () => {
  const [, example] = /```yaml\n([^`]*)```/.exec(
    readFileSync(path.join(ROOT, 'docs/reference/seeds.md'), 'utf8'),
  );
  const args = ['--port', '0', '--seed', seedFile(example), '--topic', 'orders', '--topic', 'other:2'];
  const cwd = temporaryDirectory();
  for (const news of ['Seeded', 'Not seeding']) {
    const run = ottla(args, { cwd });
    const ready = JSON.parse(await run.line('is ready'));
    const client = await rawClient(ready);
    expect(await client.values('users')).toEqual(['Zoë', 'null']);
    const partitions = [{ partition: partitionForKey(Buffer.from('o-1'), 3), partitionMaxBytes: 2 ** 20 }];
    const { responses } = await client.call(Fetch, 12, { topics: [{ topic: 'orders', partitions }] });
    const [order] = [...batchesIn(responses[0].partitions[0].records)][0].records();
    expect(String(order.value)).toBe('{"item":"kettle","price":24.50}');
    expect(order.headers.map(({ key, value }) => `${key}=${String(value)}`)).toEqual([
      'source=web',
      'tag=gift',
      'tag=urgent',
    ]);
    expect(await partitionCounts(ready.address)).toEqual({ shipments: 3, orders: 3, users: 1, other: 2 });
    expect(run.output.stdout).toContain(news);
    run.child.kill();
    await run.ended;
  }
});

test('a bad setting is one line that points at it, and nothing is written', async () => {
  const file = seedFile('topics:\n  a: 1\n  b:\n    config:\n      segment.ms: 5000\n      retention.ms: 7d');
  const { ended, cwd } = ottla(['--port', '0', '--seed', file]);
  expect(await ended).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(
      /^ottla: .*seed\.yaml, line 6: Topic b: retention\.ms cannot be "7d"; .*\n$/,
    ),
  });
  expect(readdirSync(cwd)).toEqual([]);
});

const GOOD = 'topics:\n  good: { records: [a] }\n';

test.each([
  ['t: { config: { cleanup.policy: compact }, records: [a] }', /needs a key/],
  [`t: { config: { max.message.bytes: 100 }, records: [${'a'.repeat(99)}] }`, /max\.message\.bytes is 100/],
  ['t: { records: [{ timestamp: 9999999999999 }] }', /message\.timestamp\.after\.max\.ms/],
  ['t: { records: [{ partition: 1 }] }', /t has no partition 1/],
  ['t: 10000', /10000 partitions in all/],
  ['old_one: 1', /differs from the topic 'old.one'/],
])('nothing is applied of a seed that the broker would refuse: %s', async (topic, cause) => {
  const disk = new MemoryDisk(realClock);
  const { message } = await seeded(`${GOOD}  ${topic}`, disk).catch((error) => error);
  expect(message).toMatch(/, line 3: /);
  expect(message).toMatch(cause);
  expect(await topicsOn(disk)).toEqual(['old.one']);
});

test('a write that fails takes the topics of the seed with it', async () => {
  const disk = new MemoryDisk(realClock);
  const full = watchedDisk(disk, (operation, name) => {
    if (operation === 'write' && /late-0.\d+\.log$/.test(name)) throw systemError('ENOSPC', 'write', name);
  });
  await expect(seeded(`${GOOD}  late: { records: [b] }`, full)).rejects.toMatchObject({ name: 'OttlaError' });
  expect(await topicsOn(disk)).toEqual(['old.one']);
});

test('records that each fit a topic are stored, although together they do not', async () => {
  const values = ['a', 'b', 'c', 'd'].map((letter) => letter.repeat(100));
  const { broker } = await seeded(
    `topics: { t: { config: { max.message.bytes: 171 }, records: [${values.join()}] } }`,
  );
  expect(await (await rawClient(broker.addresses[0])).values('t')).toEqual(values);
});

test('an old record stays, unless the seed sets a retention', async () => {
  const records = 'records: [{ value: old, timestamp: 2024-03-01T00:00:00Z }]';
  const { broker, lines } = await seeded(
    `topics:\n  kept: { ${records} }\n  lost: { config: { retention.ms: 60000 }, ${records} }\n  new: { records: [a] }`,
  );
  await broker.logMaintenance.catchUp();

  const client = await rawClient(broker.addresses[0]);
  expect(await client.values('kept')).toEqual(['old']);
  expect((await client.fetch('lost', 1)).logStartOffset).toBe(1n);
  expect(lines).toEqual([expect.objectContaining({ topic: 'lost', line: 3 })]);
  expect([listenerSettings(broker, 'kept'), listenerSettings(broker, 'new')]).toEqual([
    { 'retention.ms': '-1' },
    {},
  ]);
});

const TWO_TOPICS =
  'topics: { a: { records: [a1, a2] }, b: { partitions: 2, records: [b1, { value: b2, partition: 1 }] } }';

/** Returns the states that a kill would leave behind, one before each log write of a start-up that applies a seed. */
async function killsWhileSeeding() {
  const disk = new MemoryDisk(realClock);
  const copies = [];
  const watched = watchedDisk(disk, (operation, name) => {
    if (operation === 'write' && name.endsWith('.log')) copies.push(copyOf(disk, ROOT_DIRECTORY));
  });
  await seeded(TWO_TOPICS, watched);
  return [...copies];
}

test('wherever a kill cuts seeding off, the next start ends with each record once', async () => {
  for (const disk of await killsWhileSeeding()) {
    const { broker, lines } = await seeded(TWO_TOPICS, disk);
    const client = await rawClient(broker.addresses[0]);
    const ends = broker.node.replicas
      .partitionsOf(broker.node.image.topic('b').id)
      .map(({ log }) => log.endOffset);
    expect([await client.values('a'), await client.values('b'), ends]).toEqual([
      ['a1', 'a2'],
      ['b1'],
      [1, 1],
    ]);
    expect([listenerSettings(broker, 'a'), lines]).toEqual([{}, []]);
  }
});

test('an unfinished topic that a client has written to since is not made anew', async () => {
  const hasRecords = (disk, name) => disk.stat(path.join(ROOT_DIRECTORY, logName(name)))?.sizeBytes > 0;
  const disk = (await killsWhileSeeding()).find(
    (each) => hasRecords(each, 'a-0') && !hasRecords(each, 'b-0'),
  );
  const between = await brokerOn({ disk });
  await between.client.produce('b', batchOf(['mine']));
  await between.broker.close();

  const { broker, lines } = await seeded(TWO_TOPICS, disk);

  expect(await (await rawClient(broker.addresses[0])).values('b')).toEqual(['mine']);
  expect(lines).toEqual([expect.objectContaining({ topics: ['b'] })]);
});
