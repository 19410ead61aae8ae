import { describe, expect, test, vi } from 'vitest';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { Net } from '../../src/host/net.ts';
import { realDisk } from '../../src/host/real-disk.ts';
import { loadSendfile } from '../../src/host/sendfile.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { brokerOn, produceRequest } from '../support/broker.ts';
import { batchOf, tempDir } from '../support/fixtures.ts';
import { eventually } from '../support/eventually.ts';

const large = (index) => String(index).padEnd(900_000, `<${index}>`);
const LARGE_VALUES = Array.from({ length: 12 }, (_, index) => large(index));

describe.each([
  ['in place, with sendfile', { readsInPlace: true, loadSendfile }],
  ["by 'data' events, without sendfile", { readsInPlace: false, loadSendfile: () => undefined }],
  ['with a sendfile that always fails', { readsInPlace: true, loadSendfile: () => () => -1 }],
])('read %s', (_, paths) => {
  const start = () =>
    brokerOn({ disk: realDisk, dataDir: tempDir(), net: new Net(paths), topics: { t: {} } });

  test('large and small requests that are pipelined behind a waiting fetch all take effect, in order', async () => {
    const { client, dial } = await start();
    const waiting = client.fetch('t', 0, { minBytes: 2, maxWaitMs: 20_000 });
    const values = LARGE_VALUES.flatMap((value) => [value, 'small']);
    const produced = values.map((value) => client.produce('t', batchOf([value])));
    await (await dial()).produce('t', batchOf(['first']));

    expect((await waiting).highWatermark).toBe(1n);
    const offsets = (await Promise.all(produced)).map(({ baseOffset }) => Number(baseOffset));
    expect(offsets).toEqual(values.map((_, index) => index + 1));
    expect((await client.values('t')).join() === ['first', ...values].join()).toBe(true);
  });

  test('a client that stops reading delays nobody, and gets every byte once it reads on', async () => {
    const { client, dial } = await start();
    for (const value of LARGE_VALUES) await client.produce('t', batchOf([value]));
    const slow = await dial();
    slow.socket.pause();
    const fetches = [slow.fetch('t'), slow.fetch('t'), slow.fetch('t')];
    const { records } = await client.fetch('t');
    slow.socket.resume();
    expect(records.length).toBeGreaterThan(12 * 900_000);
    expect((await Promise.all(fetches)).map((reply) => reply.records.equals(records))).toEqual([
      true,
      true,
      true,
    ]);
  });

  test('requests under acks=0 are stored although the client leaves at once', async () => {
    const { client, dial } = await start();
    const leaving = await dial();
    const frames = ['a', 'b'].map((value) =>
      leaving.frame(Produce, 9, produceRequest('t', batchOf([value]), 0)),
    );
    leaving.socket.end(Buffer.concat(frames));
    await leaving.closed;
    expect(await client.values('t')).toEqual(['a', 'b']);
  });

  test('a malformed frame closes only its own connection, after the replies before it', async () => {
    const { client, dial, lines } = await start();
    const stranger = await dial();
    const answered = stranger.reply(ApiVersions, 0);
    stranger.socket.write(
      Buffer.concat([stranger.frame(ApiVersions, 0, {}), Buffer.from('GET / HTTP/1.1\r\n\r\n')]),
    );
    expect((await answered).errorCode).toBe(0);
    await stranger.closed;
    expect(lines).toMatchObject([
      { problem: expect.stringContaining('socket.request.max.bytes is 104857600') },
    ]);
    expect((await client.produce('t', batchOf(['a']))).errorCode).toBe(0);
  });
});

test('a large fetch goes out through sendfile', async ({ skip }) => {
  skip(process.platform !== 'linux', 'sendfile is used on Linux only');
  const sendfile = vi.fn(loadSendfile());
  const net = new Net({ readsInPlace: true, loadSendfile: () => sendfile });
  const { client } = await brokerOn({ disk: realDisk, dataDir: tempDir(), net, topics: { t: {} } });
  await client.produce('t', batchOf([large(1)]));
  expect((await client.values('t'))[0] === large(1)).toBe(true);
  expect(sendfile.mock.results[0].value).toBeGreaterThan(0);
});

test("a disconnect ends the client's waiting fetch", async () => {
  const clock = new ManualClock();
  const { client } = await brokerOn({ clock, topics: { t: {} } });
  const idleTimers = clock.pendingTimers;
  void client.fetch('t', 0, { minBytes: 2, maxWaitMs: 20_000 });
  await eventually(() => expect(clock.pendingTimers).toBe(idleTimers + 1));
  client.socket.destroy();
  await eventually(() => expect(clock.pendingTimers).toBe(idleTimers));
});

test('an idle connection is closed after connections.max.idle.ms, and a used one stays', async () => {
  const clock = new ManualClock();
  const { client, dial } = await brokerOn({ clock, overrides: { 'connections.max.idle.ms': 1000 } });
  const idle = await dial();
  await idle.call(ApiVersions, 0, {});
  clock.advance(600);
  await client.call(ApiVersions, 0, {});
  clock.advance(600);
  await idle.closed;
  expect((await client.call(ApiVersions, 0, {})).errorCode).toBe(0);
});
