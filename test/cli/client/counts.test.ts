import { EOL } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { countRecords } from '../../../src/admin/remote/counts.ts';
import { ClusterClient } from '../../../src/client/cluster-client.ts';
import { systemError } from '../../../src/host/errors.ts';
import { serve } from './support.ts';

test('counts and lag leave out markers, aborted records and an open transaction', async () => {
  const { out, lines, json, connected } = await serve({ topics: { t: 1 } });
  await out('groups reset g --topic t --to earliest');
  const producer = await connected('producer', { transactionalId: 'tx', retry: { initialRetryTime: 10 } });
  for (const end of ['commit', 'abort', undefined]) {
    const transaction = await producer.transaction();
    await transaction.send({ topic: 't', messages: [{ value: 'v' }] });
    await transaction[end]?.();
  }
  expect(await json('topics')).toMatchObject([{ records: 1, exact: true }]);
  expect(await json('groups')).toMatchObject([{ lag: 1, exact: true }]);
  expect((await lines('groups describe g')).slice(0, 2)).toEqual([
    'Group "g" (classic) is Empty, with 0 members and a lag of 5.',
    'Lag counts offsets after a commit. The group has 1 record to read.',
  ]);
});

test('each group counts from its own commit, also inside a batch that compaction has thinned', async () => {
  const { broker, out, json } = await serve({ topics: { t: { config: { 'cleanup.policy': 'compact' } } } });
  await out('produce t --key-separator :', 'a:0\nb:1\nb:2\nc:3\nc:4\n');
  await broker.compact('t');
  for (const offset of [0, 1, 3, 5]) await out(`groups reset at${offset} --topic t --to ${offset}`);
  expect(await json('topics')).toMatchObject([{ records: 3, exact: true }]);
  expect((await json('groups')).map(({ lag }) => lag)).toEqual([3, 2, 1, 0]);
});

test('a spent budget gives an upper bound for the long partition, and still counts the short one', async () => {
  const { broker, address } = await serve({ topics: { long: 1, short: 1 } });
  for (let index = 0; index < 40; index++) await broker.produce('long', [{ value: 'x'.repeat(10_000) }]);
  await broker.produce('short', [{ value: 'x' }]);
  const [host, port] = address.split(':');
  const cluster = await ClusterClient.connect([{ host, port: Number(port) }], {});
  onTestFinished(() => cluster.close());
  const questions = ['long', 'short'].map((topic) => ({ topic, partition: 0, from: 0 }));
  expect(await countRecords(cluster, questions, 60_000)).toEqual([
    { records: 40, exact: false },
    { records: 1, exact: true },
  ]);
  expect((await countRecords(cluster, questions))[0]).toEqual({ records: 40, exact: true });
});

test('a topic that may not be read shows a bound, and one whose offsets are refused shows no count', async () => {
  const { broker, out, lines, json } = await serve({ topics: { t: 1 } });
  await out('produce t', 'a\nb');
  broker.inject({ api: 'Fetch', clientId: 'ottla-admin', times: 1, error: 'TOPIC_AUTHORIZATION_FAILED' });
  expect((await lines('topics'))[1]).toMatch(/ <=2$/);
  broker.inject({
    api: 'ListOffsets',
    clientId: 'ottla-admin',
    times: 1,
    error: 'TOPIC_AUTHORIZATION_FAILED',
  });
  expect(await json('topics')).toMatchObject([{ topic: 't', records: null, exact: false }]);
});

test('listing topics and groups uses up no injected fault, and adds nothing to the activity', async () => {
  const { broker, out, json } = await serve({ topics: { t: 1 } });
  await out('produce t', 'a\nb');
  await out('groups reset g --topic t --to 1');
  await broker.clear();
  const faults = ['Metadata', 'ListOffsets', 'Fetch', 'FindCoordinator', 'OffsetFetch'].map((api) =>
    broker.inject({ api, times: 1, error: 'UNKNOWN_SERVER_ERROR' }),
  );
  expect(await json('topics')).toMatchObject([{ records: 2, exact: true }]);
  expect(await json('groups')).toMatchObject([{ lag: 1, exact: true }]);
  for (const command of ['topics describe t', 'groups describe g']) await out(command);
  expect(faults.map(({ hits }) => hits)).toEqual([0, 0, 0, 0, 0]);
  const entries = await broker.activity({ clientId: 'ottla-admin' });
  expect(entries.filter(({ kind }) => kind === 'request')).toEqual([]);
});

test('--watch prints each change to a pipe, and redraws a terminal', async () => {
  const { out, start } = await serve({ topics: { t: 1 } });
  await out('groups reset g --topic t --to earliest');
  const closingAt = (text) => (chunk, done) =>
    done(chunk.includes(text) ? systemError('EPIPE', 'write', '') : null);
  const watches = [
    start('groups --watch --json', { write: closingAt('deleted') }),
    start('groups --watch', { write: closingAt(` 2${EOL}`) }),
    start('groups describe g --watch', { write: closingAt('lag of 2'), isTTY: true }),
  ];
  await Promise.all(watches.map((each) => each.printed('Empty')));
  await out('produce t', 'a\nb');
  const [table, terminal] = await Promise.all(watches.slice(1).map(({ ended }) => ended));
  await watches[0].printed('"lag":2');
  await out('groups delete g');
  const changes = (await watches[0].ended).stdout.trim().split('\n');
  expect(changes.map((line) => JSON.parse(line))).toMatchObject([
    { lag: 0 },
    { lag: 2 },
    { group: 'g', deleted: true },
  ]);
  expect(table.stdout).toMatch(/^(\d{4}-.*Z\nGROUP.*LAG\ng .* [02]\n\n){2}$/);
  expect(terminal.stdout.split('\x1b[H\x1b[2J')).toEqual([
    '',
    expect.stringMatching('lag of 0'),
    expect.stringMatching('lag of 2'),
  ]);
});
