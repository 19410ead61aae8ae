import { once } from 'node:events';
import { createServer } from 'node:net';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ottla } from '../support.ts';
import { failureOf, run, serve } from './support.ts';

async function listening(accept) {
  const server = createServer((socket) => accept(socket.on('error', () => {}).resume()));
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, address: `127.0.0.1:${server.address().port}` };
}

async function deadAddress() {
  const { server, address } = await listening(() => {});
  await once(server.close(), 'close');
  return address;
}

test('a closed port gets one line and exit code 1, without waiting for input', async () => {
  const address = await deadAddress();
  expect(await failureOf(ottla(['produce', 't', '-b', address]))).toMatch(
    `${address}: nothing listens there`,
  );
});

test.each([
  [
    'speaks HTTP',
    (socket) => socket.write('HTTP/1.1 400 Bad Request\r\n\r\n'),
    /not answer in Kafka's protocol/,
  ],
  ['echoes', (socket) => socket.pipe(socket), /not answer in Kafka's protocol/],
  ['hangs up', (socket) => socket.end(), /closed the connection.*if it has TLS, add --tls/],
])('a server that %s gets one line', async (_, accept, message) => {
  const { address } = await listening(accept);
  expect(await failureOf(run(['topics', '-b', address]))).toMatch(message);
});

test('a silent server is given up on', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const { address } = await listening(() => vi.advanceTimersByTime(4000));
  expect(await failureOf(run(['groups', '-b', address]))).toMatch('no answer in 4 s');
});

test('a server that ignores the TLS handshake is not taken for a missing one', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const { address } = await listening((socket) => socket.once('data', () => vi.advanceTimersByTime(4000)));
  expect(await failureOf(run(['groups', '--tls', '-b', address]))).toMatch(/no answer.*connect without TLS/);
});

test('one live address in a list is enough', async () => {
  const { address } = await serve({ topics: { orders: 1 } });
  const list = [await deadAddress(), (await listening(() => {})).address, address].join();
  expect(await run(['topics', '-b', list]).ended).toMatchObject({
    code: 0,
    stdout: expect.stringMatching('orders'),
  });
});

test('a wrong advertised address is named as such', async () => {
  const advertised = await deadAddress();
  const config = {
    listeners: 'PLAINTEXT://127.0.0.1:0',
    'advertised.listeners': `PLAINTEXT://${advertised}`,
  };
  const { fails } = await serve({ topics: { t: 1 }, config });
  expect(await fails('consume t')).toMatch(new RegExp(`${advertised}.*advertised\\.listeners`));
});

test("Kafka's first-use errors are retried", async () => {
  const { out, json } = await serve({ strict: true });
  await out('produce new', 'a\nb');
  await out('groups reset g --topic new --to 1');
  expect(await json('groups describe g')).toMatchObject([{ lag: 1 }]);
});

test.each([{ disconnect: 'after' }, { disconnect: 'before' }, { error: 'NOT_LEADER_OR_FOLLOWER' }])(
  'each line is stored and read once through %j',
  async (effect) => {
    const { broker, out } = await serve({ topics: { t: 2 } });
    const faults = ['Produce', 'ListOffsets', 'Fetch'].map((api) =>
      broker.inject({ api, times: 1, ...effect }),
    );
    expect(await out('produce t', 'a\nb\nc\n')).toBe('Produced 3 records to t.\n');
    expect(await out('consume t')).toBe('a\nc\nb\n');
    expect(faults.map(({ hits }) => hits)).toEqual([1, 1, 1]);
  },
);

test('a lasting refusal is not retried, and says how far the input got', async () => {
  const { broker, start } = await serve({ topics: { t: 1 } });
  const input = new PassThrough();
  const producing = start('produce t', { input });
  input.write('a\nb\n');
  await broker.waitForRecords('t', { count: 2, timeoutMs: Infinity });
  const fault = broker.inject({ api: 'Produce', times: 5, error: 'TOPIC_AUTHORIZATION_FAILED' });
  input.end('c\n');
  expect(await failureOf(producing)).toMatch(/TOPIC_AUTHORIZATION_FAILED.*2 records; lines from 3 on/);
  expect(fault.hits).toBe(1);
});

test('--follow goes on across a restart of the broker', async () => {
  const { broker, start } = await serve({ topics: { t: 1 } });
  await broker.produce('t', [{ value: 'before' }]);
  const following = start('consume t --follow --max 2');
  await following.printed('before');
  await broker.restart();
  await broker.produce('t', [{ value: 'after' }]);
  expect(await following.ended).toEqual({ code: 0, stdout: 'before\nafter\n', stderr: '' });
});

test('OTTLA_BOOTSTRAP_SERVER stands in for -b, which outranks it', async () => {
  const { address, out } = await serve({ topics: { orders: 1 } });
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('OTTLA_BOOTSTRAP_SERVER', address);
  expect((await run(['topics']).ended).stdout).toMatch('orders');
  vi.stubEnv('OTTLA_BOOTSTRAP_SERVER', await deadAddress());
  expect(await failureOf(run(['topics']))).toMatch('is from OTTLA_BOOTSTRAP_SERVER');
  vi.stubEnv('OTTLA_BOOTSTRAP_SERVER', '9092');
  expect(await failureOf(run(['topics']))).toMatch('OTTLA_BOOTSTRAP_SERVER cannot be "9092"');
  expect(await out('topics')).toMatch('orders');
});
