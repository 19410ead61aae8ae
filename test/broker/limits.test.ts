import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { resolveConfig } from '../../src/config/resolve.ts';
import { createTopics, MAX_PARTITIONS } from '../../src/controller/create-topics.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { Net } from '../../src/host/net.ts';
import { realRandom } from '../../src/host/random.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { DescribeConfigs } from '../../src/protocol/messages/describe-configs.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { ROOT } from '../cli/support.ts';
import { bomb, BOMB_NAMES, produceToEach } from '../fuzz/bombs.ts';
import { brokerOn, produceRequest, rawClient } from '../support/broker.ts';
import { batchOf, tempDir } from '../support/fixtures.ts';
import { eventually } from '../support/eventually.ts';
import { windowsLacks } from '../support/platform.ts';

const MIB = 2 ** 20;

const isServed = (client) =>
  Promise.race([client.call(ApiVersions, 0, {}).then(() => true), client.closed.then(() => false)]);

/** A Net that shows the broker's end of each connection, and counts the bytes read from it. */
function watchedNet() {
  const [net, ends] = [new Net(), []];
  const listen = net.listen.bind(net);
  const watch = (arrival) => (receiver) => {
    const end = { readBytes: 0, socket: undefined };
    const received = receiver.received.bind(receiver);
    receiver.received = (byteCount) => {
      end.readBytes += byteCount;
      received(byteCount);
    };
    ends.push(end);
    return (end.socket = arrival.open(receiver));
  };
  net.listen = (address, port, accept) =>
    listen(address, port, (arrival) => accept({ ...arrival, open: watch(arrival) }));
  return { net, ends };
}

describe('connections', () => {
  test.each([
    ['max.connections', { 'max.connections': 2 }],
    ['max.connections.per.ip', { 'max.connections.per.ip': 2 }],
    [
      'max.connections.per.ip.overrides',
      { 'max.connections.per.ip': 0, 'max.connections.per.ip.overrides': 'localhost:2' },
    ],
  ])('past %s they are closed at once, with few log lines, until one leaves', async (name, overrides) => {
    const { client, dial, lines } = await brokerOn({ overrides });
    const second = await dial();
    for (let index = 0; index < 15; index++) await (await dial()).closed;
    expect([await isServed(client), await isServed(second)]).toEqual([true, true]);
    expect(lines).toMatchObject(Array(10).fill({ problem: expect.stringContaining(`raise ${name}`) }));
    second.socket.destroy();
    await eventually(async () => expect(await isServed(await dial())).toBe(true));
  });

  test('an override without a count stops the start', async () => {
    const started = brokerOn({ overrides: { 'max.connections.per.ip.overrides': '127.0.0.1' } });
    await expect(started).rejects.toMatchObject({ code: 'OTTLA_BAD_SETTING' });
  });

  test('a costly request lets another connection in before the next of its own', async () => {
    // Each reading of this clock advances it by a second, so every request counts as costly.
    const clock = new ManualClock();
    const { client, dial } = await brokerOn({ clock, topics: { t: {} } });
    let lateMs = 0;
    vi.spyOn(clock, 'monotonicMs').mockImplementation(() => (lateMs += 1000));
    const frames = ['first', 'second'].map((value) =>
      client.frame(Produce, 9, produceRequest('t', batchOf([value]))),
    );
    const replies = frames.map(() => client.reply(Produce, 9));
    client.socket.write(Buffer.concat(frames));
    await replies[0];
    expect((await (await dial()).produce('t', batchOf(['neighbour']))).baseOffset).toBe(1n);
    clock.advance(0);
    expect((await replies[1]).responses[0].partitionResponses[0].baseOffset).toBe(2n);
  });
});

describe('buffered bytes', () => {
  const LARGE = batchOf(['x'.repeat(900_000)]);
  const HALF_BYTES = 500_000;
  const BROKER = { resourceType: 4, resourceName: '1', configurationKeys: null };
  /** A DescribeConfigs request whose response is about 1 MiB. */
  const GREEDY = { resources: Array(60).fill(BROKER) };

  async function start(budgetBytes = -1) {
    const [clock, { net, ends }] = [new ManualClock(), watchedNet()];
    const overrides = { 'queued.max.request.bytes': budgetBytes };
    const running = await brokerOn({ clock, net, overrides, topics: { t: {} } });
    await isServed(running.client);
    const frame = running.client.frame(Produce, 9, produceRequest('t', LARGE));
    async function dial() {
      const client = await running.dial();
      await isServed(client);
      return { ...client, end: ends.at(-1) };
    }
    async function sendHalf() {
      const client = await dial();
      client.socket.write(frame.subarray(0, HALF_BYTES));
      await eventually(() => expect(client.end.readBytes > HALF_BYTES || client.socket.destroyed).toBe(true));
      return client;
    }
    async function stopReading() {
      const client = await dial();
      client.socket.pause();
      client.socket.write(Buffer.concat(Array(40).fill(client.frame(DescribeConfigs, 4, GREEDY))));
      await eventually(() => expect(client.end.socket.output.isBackedUp).toBe(true));
      return client;
    }
    return { ...running, clock, frame, sendHalf, stopReading };
  }

  test('of more half frames than fit, the rest are refused and the first completes', async () => {
    const { client, lines, frame, sendHalf } = await start(2 * MIB);
    const senders = [];
    for (let index = 0; index < 8; index++) senders.push(await sendHalf());
    await eventually(() => expect(senders.filter(({ socket }) => !socket.destroyed)).toHaveLength(4));
    expect(lines).toMatchObject(
      Array(4).fill({ problem: expect.stringContaining('queued.max.request.bytes') }),
    );
    expect((await client.produce('t', batchOf(['small']))).errorCode).toBe(0);

    senders[0].socket.write(frame.subarray(HALF_BYTES));
    expect((await senders[0].reply(Produce, 9)).responses[0].partitionResponses[0].errorCode).toBe(0);
  });

  test('idle half frames make way for a larger request', async () => {
    const { client, clock, sendHalf } = await start(2 * MIB);
    const idle = [await sendHalf(), await sendHalf(), await sendHalf(), await sendHalf()];
    clock.advance(5001);
    expect((await client.produce('t', LARGE)).errorCode).toBe(0);
    await idle[0].closed;
    expect(await isServed(client)).toBe(true);
  });

  test('a client that stops reading large replies holds one of them, and is read no further', async () => {
    const { client, stopReading } = await start();
    const slow = await stopReading();
    slow.socket.write(Buffer.concat(Array(8).fill(slow.frame(Produce, 9, produceRequest('t', LARGE, 0)))));
    await eventually(() => expect(slow.end.readBytes).toBeGreaterThan(256 * 1024));
    for (let turn = 0; turn < 20; turn++) expect(await isServed(client)).toBe(true);
    expect(slow.end.socket.output.heldBytes).toBeGreaterThan(MIB / 2);
    expect(slow.end.socket.output.heldBytes).toBeLessThan(2 * MIB);
    expect(slow.end.readBytes).toBeLessThan(2 * MIB);
  });

  test('unsent replies count too, so their client makes way', async () => {
    const { client, clock, lines, stopReading } = await start(MIB);
    await stopReading();
    clock.advance(5001);
    expect((await client.produce('t', LARGE)).errorCode).toBe(0);
    expect(lines).toMatchObject([{ message: 'Closed a connection to free memory' }]);
  });
});

test('a topic that would take the broker past its partitions is refused, but not those of the coordinators', () => {
  const broker = { id: 1, brokerId: 1, fenced: false };
  const image = {
    topics: () => [{ name: 'old', partitions: Array(MAX_PARTITIONS - 3) }],
    topic: () => undefined,
    brokers: new Map([[1, broker]]),
    liveBrokers: () => [broker],
  };
  const topics = Object.entries({ a: 2, b: 2, c: 1, __consumer_offsets: 5, __transaction_state: 5 }).map(
    ([name, numPartitions]) => ({
      name,
      numPartitions,
      replicationFactor: 1,
      assignments: [],
      configs: [],
    }),
  );
  const { reply } = createTopics(image, { topics }, { config: resolveConfig(), random: realRandom });
  expect(reply.topics.map(({ errorCode = 0 }) => errorCode)).toEqual([
    0,
    ErrorCode.POLICY_VIOLATION,
    0,
    0,
    0,
  ]);
  expect(reply.topics[1].errorMessage).toContain('has 49999 partitions and takes at most 50000');
});

describe('batches that inflate without end', () => {
  test.each(BOMB_NAMES)('%s is refused, and the connection goes on', async (name) => {
    const { client } = await brokerOn({ topics: { t: {} } });
    const expected = name.startsWith('snappy') ? ErrorCode.INVALID_RECORD : ErrorCode.MESSAGE_TOO_LARGE;
    expect((await client.produce('t', { bytes: bomb(name) })).errorCode).toBe(expected);
    expect(await client.produce('t', batchOf(['a'], { compression: 'gzip' }))).toMatchObject({
      errorCode: 0,
      baseOffset: 0n,
    });
  });

  test('the batches of one request share an allowance', async () => {
    const { client, lines } = await brokerOn();
    await client.create('t', 4);
    await client.call(Produce, 9, produceToEach('t', bomb('zstd, 1 GiB'), 4));
    expect(lines.map(({ problem }) => problem)).toEqual([
      ...Array(2).fill(`The records inflate to more than ${64 * MIB} bytes`),
      ...Array(2).fill(`The request's batches together inflate to more than ${128 * MIB} bytes`),
    ]);
  });
});

test('under a low ulimit -n, more segments than that work beside a crowd of clients, also after a restart', async () => {
  windowsLacks('ulimit');
  const [limit, segmentCount, dataDir] = [64, 80, tempDir()];
  async function start() {
    const command = [process.execPath, join(ROOT, 'dist/cli.cjs'), '--port', '0', '--data-dir', dataDir];
    const child = spawn('/bin/sh', ['-c', `ulimit -n ${limit} && exec "$@"`, 'sh', ...command], { env: {} });
    onTestFinished(() => void child.kill('SIGKILL'));
    const lines = [];
    createInterface(child.stdout).on('line', (line) => lines.push(JSON.parse(line)));
    await eventually(() => expect(lines.some(({ startMs }) => startMs)).toBe(true));
    const dial = () => rawClient(lines.find(({ startMs }) => startMs));
    const stop = async () => (child.kill(), (await once(child, 'close'))[0]);
    return { client: await dial(), dial, stop };
  }

  const first = await start();
  const configs = Object.entries({ 'segment.ms': '1', 'retention.ms': '-1' }).map(([name, value]) => ({
    name,
    value,
  }));
  await first.client.call(CreateTopics, 7, {
    topics: [{ name: 't', numPartitions: 1, replicationFactor: 1, configs }],
  });
  // Only on Linux does the broker know the limit, and keep clients from taking all of it.
  if (process.platform === 'linux') {
    let servedCount = 1;
    for (let index = 0; index < limit; index++) if (await isServed(await first.dial())) servedCount++;
    expect(servedCount).toBe(limit / 2);
  }
  const values = Array.from({ length: segmentCount }, (_, index) => String(index));
  for (const [index, value] of values.entries())
    expect(
      (await first.client.produce('t', batchOf([value], { timestamp: 1000 * (index + 1) }))).errorCode,
    ).toBe(0);
  expect(await first.client.values('t')).toEqual(values);
  expect(await first.stop()).toBe(0);
  expect(readdirSync(join(dataDir, 't-0')).filter((name) => name.endsWith('.log'))).toHaveLength(
    segmentCount,
  );

  const second = await start();
  await second.client.produce('t', batchOf(['more']));
  expect(await second.client.values('t')).toEqual([...values, 'more']);
  expect(await second.stop()).toBe(0);
});
