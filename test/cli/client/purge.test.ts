import { expect, test, vi } from 'vitest';
import { originalSettings, purgeableSettings } from '../../../src/admin/remote/purge-settings.ts';
import { ottla } from '../support.ts';
import { serve } from './support.ts';

const COMPACTED = { 'cleanup.policy': 'compact', 'retention.ms': '600000' };

async function served() {
  const server = await serve({ topics: { users: { partitions: 2, config: COMPACTED } } });
  await server.out('produce users --key-separator :', 'a:1\nb:2\nc:3\n');
  return { ...server, settings: async () => (await server.json('topics describe users'))[0].config };
}

test('a purged topic is empty, keeps its numbering, and takes its idle groups along', async () => {
  const { out, json, lines } = await serve({ topics: { t: 1 } });
  await out('produce t', 'a\nb');
  await out('groups reset behind --topic t --to 1');
  await out('groups reset done --topic t --to 2');
  expect(await lines('topics purge t')).toEqual([
    'Purged topic t.',
    'Moved the offsets of group "behind" to the new start.',
  ]);
  expect(await out('consume t')).toBe('');
  await out('produce t', 'c');
  expect(await json('consume t')).toMatchObject([{ offset: 2, value: 'c' }]);
  expect(await json('groups describe behind')).toMatchObject([{ lag: 1 }]);
});

test('a group with members is named if its offsets stay behind', async () => {
  const { out, json, connected } = await serve({ topics: { t: 1 } });
  await out('produce t', 'a');
  await out('groups reset live --topic t --to 0');
  const consumer = await connected('consumer', { groupId: 'live', maxWaitTimeInMs: 20 });
  await consumer.subscribe({ topic: 't' });
  await consumer.run({ autoCommit: false, eachMessage: async () => {} });
  expect(await json('topics purge t')).toEqual([
    { topic: 't', purged: true, movedGroups: [], unmovedGroups: ['live'] },
  ]);
  expect(await json('groups')).toMatchObject([{ state: 'Stable', members: 1, lag: 0 }]);
});

test('a compacted topic is purged and keeps its settings, also when the purge fails', async () => {
  const { broker, out, fails, settings } = await served();
  broker.inject({
    api: 'DeleteRecords',
    clientId: 'ottla-admin',
    times: 1,
    error: 'TOPIC_AUTHORIZATION_FAILED',
  });
  expect(await fails('topics purge users')).toMatch('TOPIC_AUTHORIZATION_FAILED');
  expect(await settings()).toEqual(COMPACTED);
  await out('topics purge users');
  expect(await out('consume users')).toBe('');
  expect(await settings()).toEqual(COMPACTED);
});

test('a policy that comes from the broker is not left on the topic', async () => {
  const { out, json } = await serve({ topics: { t: 1 }, config: { 'log.cleanup.policy': 'compact' } });
  await out('produce t -k k', 'v');
  await out('topics purge t');
  expect((await json('topics describe t')).map(({ config, records }) => [config, records])).toEqual([
    [{}, 0],
  ]);
});

/** Starts a purge as a process, and returns while the broker holds its DeleteRecords. */
async function heldPurge({ broker, address }, delayMs = 500) {
  const fault = broker.inject({ api: 'DeleteRecords', clientId: 'ottla-admin', times: 1, delayMs });
  const purge = ottla(['topics', 'purge', 'users', '-b', address]);
  await vi.waitUntil(() => fault.hits === 1, { timeout: 20_000, interval: 5 });
  return purge;
}

// Windows has no signal that another process can send and that Node can catch.
test.skipIf(process.platform === 'win32')('Ctrl-C waits until the settings are back', async () => {
  const server = await served();
  const { child, ended } = await heldPurge(server);
  child.kill('SIGINT');
  const { code, stderr } = await ended;
  expect([code, await server.settings()]).toEqual([1, COMPACTED]);
  expect(stderr).toMatch(
    'alter users --config cleanup.policy=compact --config retention.ms=600000 --delete-config retention.bytes\n',
  );
});

test('after a kill, the topic loses nothing to retention, and the next purge puts its settings back', async () => {
  const server = await served();
  const { broker, out, settings } = server;
  const { child, ended } = await heldPurge(server, 60_000);
  child.kill('SIGKILL');
  await ended;
  expect(await settings()).toMatchObject({ 'cleanup.policy': 'compact,delete' });
  await out('produce users -k d', '4');
  await broker.advanceTime(365 * 24 * 3_600_000);
  expect(await out('consume users')).toBe('4\n');

  await out('topics purge users');
  expect([await out('consume users'), await settings()]).toEqual(['', COMPACTED]);
});

test.each([
  {},
  { 'cleanup.policy': 'compact' },
  { 'retention.ms': '0', 'retention.bytes': '-1' },
  {
    'cleanup.policy': 'compact',
    'retention.ms': '9223372036854775807',
    'retention.bytes': '999999999999999',
  },
])("the settings %j can be told from a purge's alone", (own) => {
  const applied = (settings, changes) =>
    Object.fromEntries(
      [...new Map([...Object.entries(settings), ...changes])].filter(([, value]) => value !== null),
    );
  const during = applied(own, purgeableSettings(own));
  expect(originalSettings(own).size).toBe(0);
  expect(Math.min(during['retention.ms'], during['retention.bytes'])).toBeGreaterThan(1e18);
  expect(applied(during, originalSettings(during))).toEqual(own);
  const altered = { ...during, 'cleanup.policy': 'delete', 'retention.ms': '5' };
  expect(applied(altered, originalSettings(altered))).toEqual({
    ...own,
    'cleanup.policy': 'delete',
    'retention.ms': '5',
  });
});
