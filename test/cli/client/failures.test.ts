import { once } from 'node:events';
import { createServer } from 'node:net';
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
  ['hangs up', (socket) => socket.end(), /closed the connection.*without TLS or SASL/],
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
