import { expect, onTestFinished, test } from 'vitest';
import { SocketChannel } from '../../src/client/socket-channel.ts';
import { startBroker } from '../../src/index.ts';
import { BrokerHeartbeat } from '../../src/protocol/messages/broker-heartbeat.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';

const UNREACHABLE = { errorName: 'NETWORK_EXCEPTION' };
const fetchOf = (maxWaitMs: number) => ({
  maxWaitMs,
  minBytes: 2,
  topics: [{ topic: 'orders', partitions: [{ partitionMaxBytes: 1000 }] }],
});

async function setUp({
  idleTimeoutMs = 60_000,
  users = undefined as Record<string, string> | undefined,
  security = {},
} = {}) {
  const broker = await startBroker({ topics: { orders: 1 }, users });
  const [host, port] = broker.brokers[0]!.split(':');
  const channel = new SocketChannel(
    { host: host!, port: Number(port) },
    { security, clientId: 'x', idleTimeoutMs },
  );
  onTestFinished(() => (channel.close(), broker.close()));
  return { broker, channel };
}

test('a parked fetch holds up no other call, and ends when the channel closes', async () => {
  const { channel } = await setUp();
  const parked = channel.call(Fetch, fetchOf(60_000), 12);
  expect((await channel.call(Fetch, fetchOf(0), 12)).responses).toHaveLength(1);
  const many = await Promise.all(Array.from({ length: 40 }, () => channel.call(Metadata, { topics: [] })));
  expect(many.map(({ brokers }) => brokers.length)).toEqual(many.map(() => 1));
  channel.close();
  await expect(parked).rejects.toMatchObject(UNREACHABLE);
  await expect(channel.call(Metadata, {})).rejects.toMatchObject(UNREACHABLE);
});

test('a call fails when its node goes, and a later one connects again', async () => {
  const { broker, channel } = await setUp();
  broker.inject({ api: 'Metadata', times: 1, disconnect: 'before' });
  await expect(channel.call(Metadata, {})).rejects.toMatchObject(UNREACHABLE);
  expect((await channel.call(Metadata, {})).brokers).toHaveLength(1);
});

test('silence, an API that the node lacks and a refused login each fail the call with their cause', async () => {
  const { channel } = await setUp();
  await expect(channel.call(BrokerHeartbeat, {})).rejects.toThrow(/serves no version of BrokerHeartbeat/);

  const { channel: impatient } = await setUp({ idleTimeoutMs: 100 });
  await expect(impatient.call(Fetch, fetchOf(60_000), 12)).rejects.toThrow(/: it was silent for 0.1 s\.$/);

  const security = { login: { mechanism: 'PLAIN', user: 'node', password: 'wrong' } };
  const { channel: refused } = await setUp({ users: { node: 'right' }, security });
  await expect(refused.call(Metadata, {})).rejects.toMatchObject({
    ...UNREACHABLE,
    message: expect.stringMatching(/^Cannot log in to .* as "node" by PLAIN/),
  });
});

test("an error keeps the broker's whole text, and has no advice for the command line", async () => {
  const security = { login: { mechanism: 'PLAIN', user: 'a; b', password: 'wrong' } };
  const { channel } = await setUp({ users: { node: 'right' }, security });
  await expect(channel.call(Metadata, {})).rejects.toThrow(
    / as "a; b" by PLAIN: the broker answers "[^"]+"\.$/,
  );
});
