import { createServer, connect } from 'node:net';
import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { systemError } from '../../../src/host/errors.ts';
import { startBroker } from '../../../src/index.ts';
import { HTTP_LOOKUP } from '../../../src/protocol/http-lookup.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { failureOf, run, serve } from './support.ts';

test('it finds the HTTP port by the Kafka port, applies the filters, and leaves out its own requests', async () => {
  const { out, lines, json } = await serve({ http: true, topics: { a: 1, b: 1 } });
  await out('produce a', 'x');
  await out('produce b', 'x');
  const entries = await json('activity --limit 1000');
  expect(new Set(entries.map(({ clientId }) => clientId))).toEqual(new Set(['ottla']));
  const ofA = await json('activity --topic a');
  expect(ofA).toEqual(entries.filter(({ topics }) => topics.includes('a')));
  expect(await lines('activity --topic a -n 1')).toEqual([
    expect.stringMatching(/^\d\d:\d\d:\d\d\.\d{3}  .*produced 1 record/),
  ]);
  expect(await out('activity --errors-only')).toBe('The broker has recorded nothing that matches.\n');
  expect(await out('activity --findings')).toBe('The broker has no findings.\n');
});

test("findings are shown beneath a refusal, and a client's name stays text", async () => {
  const { broker, start, json, connected } = await serve({
    http: true,
    topics: { t: { config: { 'max.message.bytes': 100 } } },
  });
  const producer = await connected('producer', {}, { clientId: 'app\x1b[2J\n' });
  await expect(producer.send({ topic: 't', messages: [{ value: 'x'.repeat(200) }] })).rejects.toThrow(
    'larger',
  );
  await producer.send({ topic: 't', messages: [{ value: 'x' }] });
  // Counting must not pass for a reader of the topic, which would make the late group look healthy.
  await json('topics');
  const consumer = await connected('consumer', { groupId: 'late', maxWaitTimeInMs: 20 });
  await consumer.subscribe({ topic: 't' });
  await consumer.run({ eachMessage: async () => {} });
  await expect
    .poll(() => broker.findings())
    .toContainEqual(expect.objectContaining({ code: 'group-started-late' }));
  const { stdout } = await start('activity --errors-only', { isTTY: true }).ended;
  expect(stdout).toMatch(/^\P{Cc}*app\\u001b\P{Cc}*MESSAGE_TOO_LARGE\P{Cc}*\n\n(Finding \P{Cc}+\n)+$/u);
  expect(await json('activity --findings')).toMatchObject(
    (await broker.findings()).map(({ code }) => ({ kind: 'finding', code })),
  );
  expect(await json('activity --findings --topic other')).toEqual([]);
});

test('--follow prints each entry once, also from a new broker on the same Kafka port', async () => {
  const { broker, address, start, out } = await serve({ http: true });
  const write = (chunk, done) => done(chunk.includes('third') ? systemError('EPIPE', 'write', '') : null);
  await out('topics create first');
  const following = start('activity --follow --json', { write });
  await following.printed('first');
  await out('topics create second');
  await following.printed('second');
  await broker.close();
  const next = await startBroker({ port: Number(address.split(':')[1]), http: true });
  onTestFinished(() => next.close());
  await out('topics create third');
  const { code, stdout } = await following.ended;
  const made = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter(({ kind }) => kind === 'topic');
  expect([code, made.flatMap(({ topics }) => topics)]).toEqual([0, ['first', 'second', 'third']]);
});

test('a secured broker needs its token, which no error repeats', async () => {
  const { broker, fails } = await serve({ http: true, users: { alice: 'secret' } });
  onTestFinished(() => void vi.unstubAllEnvs());
  const { origin, searchParams } = new URL(broker.url);
  expect(await fails('activity --user alice:secret')).toMatch(`${origin} requires a token`);
  expect(await run(['activity', '--url', broker.url]).ended).toMatchObject({ code: 0 });
  const refusal = await failureOf(run(['activity', '--url', `${broker.url}0`]));
  expect(refusal).toMatch('refuses the token');
  expect(refusal).not.toMatch(searchParams.get('token'));
  vi.stubEnv('OTTLA_URL', origin);
  vi.stubEnv('OTTLA_HTTP_TOKEN', searchParams.get('token'));
  expect(await run(['activity']).ended).toMatchObject({ code: 0 });
});

test('it says why it cannot work without HTTP, or on a broker that answers as Kafka does', async () => {
  const { broker, fails, raw } = await serve();
  expect(await fails('activity')).toMatch(/serves no HTTP API.*without --no-http/);
  const otherKey = await (await raw()).call(FindCoordinator, 3, { ...HTTP_LOOKUP, key: 'other' });
  expect(otherKey).toMatchObject({ errorCode: 42, port: -1 });
  broker.inject({ api: 'FindCoordinator', error: 'INVALID_REQUEST' });
  expect(await fails('activity')).toMatch('is Apache Kafka or an older Ottla');
});

test("another broker's activity is not shown if the named HTTP port leads there", async () => {
  const [{ address, broker }, other] = [await serve({ http: true }), await serve({ http: true })];
  const portBytes = ({ url }) => Buffer.from(Number(new URL(url).port).toString(16).padStart(8, '0'), 'hex');
  // The proxy stands for a container, whose HTTP port has another owner outside of it.
  const proxy = createServer((client) => {
    const upstream = connect(Number(address.split(':')[1]), '127.0.0.1').on('error', () => {});
    client
      .on('error', () => {})
      .pipe(upstream)
      .on('data', (chunk) => {
        const at = chunk.indexOf(portBytes(broker));
        if (at >= 0) portBytes(other.broker).copy(chunk, at);
        client.write(chunk);
      });
  });
  onTestFinished(() => void proxy.close());
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  expect(await failureOf(run(['activity', '-b', `127.0.0.1:${proxy.address().port}`]))).toMatch(
    'another Ottla answers there',
  );
});
