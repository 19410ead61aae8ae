import { expect, test } from 'vitest';
import { resolveConfig } from '../../src/config/resolve.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { realRandom } from '../../src/host/random.ts';
import {
  FetchSessionCache,
  MAX_CACHED_PARTITIONS,
  partitionsInRequest,
} from '../../src/replica/fetch-sessions.ts';
import { MutablePeer } from '../../src/network/peer.ts';

const topicsOf = (count, topic = 't') => [
  { topic, partitions: Array.from({ length: count }, (_, partition) => ({ partition })) },
];

function cacheOf(slots) {
  const clock = new ManualClock();
  const config = resolveConfig({ overrides: { 'max.incremental.fetch.session.cache.slots': slots } });
  const sessions = new FetchSessionCache(config, clock, realRandom);
  function open(topics = topicsOf(1)) {
    const peer = new MutablePeer('', '', '');
    const sessionId = sessions.open(partitionsInRequest({ topics }), false, peer);
    let sessionEpoch = 0;
    const resume = (more = []) =>
      sessions.resume(
        { sessionId, sessionEpoch: ++sessionEpoch, topics: more, forgottenTopicsData: [] },
        false,
        peer,
      );
    return { sessionId, peer, resume };
  }
  return { clock, open };
}

test('a full cache declines, until a session’s connection closes or it is idle for two minutes', () => {
  const { clock, open } = cacheOf(3);
  const [busy, idle, closed] = [open(), open(), open()];
  expect(open().sessionId).toBe(0);
  closed.peer.close();
  clock.advance(60_000);
  expect([open().sessionId > 0, open().sessionId]).toEqual([true, 0]);
  busy.resume();
  clock.advance(60_001);
  expect([open().sessionId > 0, open().sessionId]).toEqual([true, 0]);
  expect(busy.resume().size).toBe(1);
  for (const gone of [idle, closed]) expect(gone.resume).toThrow('FETCH_SESSION_ID_NOT_FOUND');
});

test('a cache without slots declines all', () => {
  expect(cacheOf(0).open().sessionId).toBe(0);
});

test('a session that would outgrow the cache is declined or ended, and gives back its room', () => {
  const { open } = cacheOf(10);
  const [large, small] = [open(topicsOf(MAX_CACHED_PARTITIONS - 2)), open()];
  expect(open(topicsOf(2)).sessionId).toBe(0);
  expect(() => small.resume(topicsOf(3))).toThrow('FETCH_SESSION_ID_NOT_FOUND');
  expect([open(topicsOf(2)).sessionId > 0, large.resume().size]).toEqual([true, MAX_CACHED_PARTITIONS - 2]);
});

test('a name that no topic can have is not kept', () => {
  const { open } = cacheOf(10);
  expect(open(topicsOf(1, 'x'.repeat(250))).sessionId).toBe(0);
  expect(() => open().resume(topicsOf(1, 'x'.repeat(250)))).toThrow('FETCH_SESSION_ID_NOT_FOUND');
});
