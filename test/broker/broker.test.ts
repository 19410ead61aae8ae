import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { realClock } from '../../src/host/clock.ts';
import { systemError } from '../../src/host/errors.ts';
import { readFile, writeFile } from '../../src/host/files.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { DescribeConfigs } from '../../src/protocol/messages/describe-configs.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { brokerOn, rawClient } from '../support/broker.ts';
import { batchOf, copyOf, namesIn, watchedDisk } from '../support/fixtures.ts';
import { eventually } from '../support/eventually.ts';

const text = (disk, ...path) => String(readFile(disk, join(...path)));

test("a clean stop leaves Kafka's files", async () => {
  const { broker, client, disk, root } = await brokerOn({ topics: { t: {} } });
  await client.produce('t', batchOf(['a', 'b']));
  const { topicId } = (await client.call(Metadata, 12, { topics: [{ name: 't' }] })).topics[0];
  expect(namesIn(disk, root)).toContain('.lock');
  await broker.close();

  expect(namesIn(disk, root)).toEqual([
    '.kafka_cleanshutdown',
    '__cluster_metadata-0',
    'cleaner-offset-checkpoint',
    'log-start-offset-checkpoint',
    'meta.properties',
    'recovery-point-offset-checkpoint',
    'replication-offset-checkpoint',
    't-0',
  ]);
  expect(text(disk, root, 'recovery-point-offset-checkpoint')).toBe('0\n1\nt 0 2\n');
  expect(text(disk, root, 'replication-offset-checkpoint')).toBe('0\n1\nt 0 2\n');
  expect(text(disk, root, 't-0', 'partition.metadata')).toBe(`version: 0\ntopic_id: ${topicId}`);
  expect(text(disk, root, 't-0', 'leader-epoch-checkpoint')).toBe('0\n1\n0 0\n');
});

test.each(['stop', 'kill'])(
  'after a %s the ids, settings and records hold, and the leader epoch is 2',
  async (end) => {
    const first = await brokerOn({ topics: { t: { 'retention.ms': '5000' } }, overrides: { 'node.id': 7 } });
    await first.client.produce('t', batchOf(['a']));
    const describe = async ({ client }) => {
      const { clusterId, controllerId, topics } = await client.call(Metadata, 12, { topics: null });
      return {
        ids: [clusterId, controllerId, topics[0].topicId],
        epoch: topics[0].partitions[0].leaderEpoch,
      };
    };
    const producerId = async ({ client }) =>
      (await client.call(InitProducerId, 4, { transactionalId: null })).producerId;
    const before = await describe(first);
    expect([await producerId(first), await producerId(first)]).toEqual([0n, 1n]);
    if (end === 'stop') await first.broker.close();

    const second = await brokerOn({ disk: copyOf(first.disk, first.root) });
    expect(await describe(second)).toEqual({ ids: before.ids, epoch: 2 });
    expect(await producerId(second)).toBe(1000n);
    expect(await second.client.values('t')).toEqual(['a']);
    const resources = [{ resourceType: 2, resourceName: 't', configurationKeys: ['retention.ms'] }];
    expect((await second.client.call(DescribeConfigs, 4, { resources })).results[0].configs[0].value).toBe(
      '5000',
    );
    expect(second.lines).toEqual([]);
  },
);

test("a deleted topic's name is free at once, and its files go after the delay or at the next start", async () => {
  const clock = new ManualClock();
  const { client, disk, root } = await brokerOn({ clock, topics: { t: {} } });
  const deleted = (on) => namesIn(on, root).filter((name) => /^t-0\.[\da-f]{32}-delete$/.test(name));
  await client.produce('t', batchOf(['old']));
  await client.call(DeleteTopics, 5, { topicNames: ['t'] });
  await client.create('t');
  await client.produce('t', batchOf(['new']));
  expect(deleted(disk)).toHaveLength(1);

  const restarted = await brokerOn({ disk: copyOf(disk, root) });
  expect(await restarted.client.values('t')).toEqual(['new']);
  expect(deleted(restarted.disk)).toEqual([]);
  clock.advance(60_000);
  await eventually(() => expect(deleted(disk)).toEqual([]));
});

test('partitions that the metadata does not know are set aside whole, and foreign folders are left alone', async () => {
  const { broker, client, disk, root } = await brokerOn({ topics: { t: {} } });
  await client.produce('t', batchOf(['a']));
  await broker.close();
  writeFile(disk, join(root, 't-0', 'partition.metadata'), 'version: 0\ntopic_id: BBBBBBBBBBBBBBBBBBBBBA');
  for (const [folder, file] of [
    ['gone-0', 'partition.metadata'],
    ['notes-1', 'todo.txt'],
    ['lost+found', '#12'],
  ]) {
    disk.makeDirectory(join(root, folder));
    writeFile(disk, join(root, folder, file), '');
  }

  const second = await brokerOn({ disk });
  const strays = namesIn(disk, root).filter((name) => name.endsWith('-stray'));
  expect(strays.map((name) => name.split('.')[0])).toEqual(['gone-0', 't-0']);
  expect(readFile(disk, join(root, strays[1], '00000000000000000000.log'))).toHaveLength(
    batchOf(['a']).sizeBytes,
  );
  expect(namesIn(disk, root)).toEqual(expect.arrayContaining(['notes-1', 'lost+found']));
  expect(second.lines.map(({ level }) => level)).toEqual(Array(5).fill('warn'));
  expect(second.lines).toContainEqual(
    expect.objectContaining({ file: join(root, 't-0', 'partition.metadata') }),
  );
});

test.each([
  [{ overrides: { 'node.id': 2 } }, /has node.id 1, but the settings give 2; set the node.id to 1/],
  [
    { environment: { CLUSTER_ID: 'MkU3OEVBNTcwNTJENDM2Qk' } },
    /has cluster id .*, but the settings give MkU3/,
  ],
])("another node's or cluster's directory is refused untouched", async (input, message) => {
  const { broker, disk, root } = await brokerOn();
  await broker.close();
  const before = namesIn(disk, root);
  await expect(brokerOn({ disk, ...input })).rejects.toThrow(message);
  expect(namesIn(disk, root)).toEqual(before);
});

test('a start that fails halfway after a kill does not vouch for the logs', async () => {
  const first = await brokerOn({ topics: { t: {} } });
  const disk = copyOf(first.disk, first.root);
  const failing = watchedDisk(disk, (operation, path) => {
    if (operation === 'write' && /metadata-0.\d+\.log$/.test(path))
      throw systemError('ENOSPC', 'write', path);
  });
  await expect(brokerOn({ disk: failing })).rejects.toMatchObject({ code: 'OTTLA_BAD_DIRECTORY' });
  expect(namesIn(disk, first.root).filter((name) => name.startsWith('.'))).toEqual([]);
});

test('under flush.messages=1 a record is neither acknowledged nor served before it is synced', async () => {
  let release;
  const disk = watchedDisk(new MemoryDisk(realClock), (operation, path) =>
    operation === 'sync' && /t-0.\d+\.log$/.test(path) && !release
      ? new Promise((resolve) => (release = resolve))
      : undefined,
  );
  const { client, dial } = await brokerOn({ disk, topics: { t: { 'flush.messages': '1' } } });
  const acknowledged = vi.fn();
  const produced = client.produce('t', batchOf(['a']), 1).then(acknowledged);
  await eventually(() => expect(release).toBeDefined());
  const reader = await dial();
  expect(await reader.values('t')).toEqual([]);
  expect(acknowledged).not.toHaveBeenCalled();
  release();
  await produced;
  expect(await reader.values('t')).toEqual(['a']);
});

test('under flush.ms a record is synced that long after it came', async () => {
  const [clock, synced] = [new ManualClock(), []];
  const disk = watchedDisk(new MemoryDisk(clock), (operation, path) => {
    if (operation === 'sync' && /t-0.\d+\.log$/.test(path)) synced.push(clock.monotonicMs());
  });
  const { client } = await brokerOn({ clock, disk, topics: { t: { 'flush.ms': '50' } } });
  await client.produce('t', batchOf(['a']));
  clock.advance(50);
  await eventually(() => expect(synced).toEqual([50]));
});

test('on a disk that folds case, a topic cannot take the directory of another', async () => {
  const memory = new MemoryDisk(realClock);
  const disk = new Proxy(memory, {
    get: (_, name) =>
      name === 'stat' ? (path) => memory.stat(path.replace('.LOCK', '.lock')) : memory[name].bind(memory),
  });
  const folding = await brokerOn({ disk, topics: { orders: {} } });
  expect(await folding.client.create('Orders')).toMatchObject({
    errorCode: 17,
    errorMessage: expect.stringContaining("'orders'"),
  });
  const exact = await brokerOn({ topics: { orders: {} } });
  expect((await exact.client.create('Orders')).errorCode).toBe(0);
});

test('each listener advertises its own address', async () => {
  const overrides = {
    listeners: 'HOST://127.0.0.1:0,INNER://127.0.0.1:0',
    'advertised.listeners': 'HOST://localhost:29092,INNER://kafka:9092',
    'listener.security.protocol.map': 'HOST:PLAINTEXT,INNER:PLAINTEXT',
  };
  const { broker } = await brokerOn({ overrides, port: undefined });
  const seen = {};
  for (const address of broker.addresses) {
    const client = await rawClient(address);
    const { brokers } = await client.call(Metadata, 12, {});
    const { host, port } = await client.call(FindCoordinator, 3, { key: 'g' });
    seen[address.name] = [`${brokers[0].host}:${brokers[0].port}`, `${host}:${port}`];
  }
  expect(seen).toEqual({ HOST: ['localhost:29092', 'localhost:29092'], INNER: ['kafka:9092', 'kafka:9092'] });
});

test.each([
  [false, 0, 0],
  [true, 3, 15],
])(
  'with strict=%s a topic and the coordinator answer their first request with %i and %i',
  async (strict, topicCode, groupCode) => {
    const { client } = await brokerOn({ strict });
    const codes = async () => [
      (await client.call(Metadata, 12, { topics: [{ name: 'new' }] })).topics[0].errorCode,
      (await client.call(FindCoordinator, 3, { key: 'g' })).errorCode,
    ];
    expect([await codes(), await codes()]).toEqual([
      [topicCode, groupCode],
      [0, 0],
    ]);
  },
);

test('a bug stops the broker with its reason, frees the directory and leaves no clean marker', async () => {
  const disk = watchedDisk(new MemoryDisk(realClock), (operation, path) => {
    if (operation === 'write' && /t-0.\d+\.log$/.test(path)) throw new TypeError('planted');
  });
  const { broker, client, root } = await brokerOn({ disk, topics: { t: {} } });
  void client.produce('t', batchOf(['a']));
  expect((await broker.stopped).message).toBe('planted');
  await client.closed;
  expect(namesIn(disk, root).filter((name) => name.startsWith('.'))).toEqual([]);
});

test('close leaves no timer, even with a fetch waiting and a deletion due', async () => {
  const clock = new ManualClock();
  const { broker, client } = await brokerOn({ clock, topics: { t: {}, u: {} } });
  await client.call(DeleteTopics, 5, { topicNames: ['u'] });
  const timers = clock.pendingTimers;
  void client.fetch('t', 0, { minBytes: 2, maxWaitMs: 20_000 });
  await eventually(() => expect(clock.pendingTimers).toBe(timers + 1));
  await broker.close();
  expect(clock.pendingTimers).toBe(0);
});
