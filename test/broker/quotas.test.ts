import { describe, expect, test } from 'vitest';
import { quotaEntry, quotaLines } from '../../compat/scenarios/support/quotas.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { MetadataImage } from '../../src/metadata/image.ts';
import { NO_LISTENER, MutablePeer } from '../../src/network/peer.ts';
import { AlterClientQuotas } from '../../src/protocol/messages/alter-client-quotas.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { DescribeClientQuotas } from '../../src/protocol/messages/describe-client-quotas.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { Meter, Meters } from '../../src/security/meters.ts';
import { QuotaManager } from '../../src/security/quota-manager.ts';
import { brokerOn, produceRequest } from '../support/broker.ts';
import { batchOf } from '../support/fixtures.ts';
import { eventually } from '../support/eventually.ts';

const MB = 1_000_000;

function throttlesWith(overrides = {}) {
  const [image, clock] = [new MetadataImage(), new ManualClock()];
  function set(names, values) {
    const { entity, ops } = quotaEntry(names, values);
    for (const op of ops) image.quotas.apply({ entity, ...op });
  }
  return { set, clock, quotaManager: new QuotaManager(resolveConfig({ overrides }), image, clock) };
}

function clientOf(user, clientId, listenerName = 'PLAINTEXT') {
  const peer = new MutablePeer(listenerName, '', '');
  peer.principal = `User:${user}`;
  return { peer, clientId };
}

/** Quota entities, highest precedence first, with whether other client ids and other users share the quota. */
const LEVELS = [
  [{ user: 'alice', 'client-id': 'app' }, false, false],
  [{ user: 'alice', 'client-id': null }, false, false],
  [{ user: 'alice' }, true, false],
  [{ user: null, 'client-id': 'app' }, false, false],
  [{ user: null, 'client-id': null }, false, false],
  [{ user: null }, true, false],
  [{ 'client-id': 'app' }, false, true],
  [{ 'client-id': null }, false, true],
];

describe('throttles', () => {
  test('the most specific quota applies, and the next one once it is removed', () => {
    const { set, quotaManager } = throttlesWith();
    for (const [index, [entity]] of LEVELS.entries()) set(entity, { consumer_byte_rate: index + 1 });
    const seen = LEVELS.map(([entity]) => {
      const maxBytes = quotaManager.maxFetchBytes(clientOf('alice', 'app'));
      set(entity, { consumer_byte_rate: null });
      return maxBytes;
    });
    expect(seen).toEqual([10, 20, 30, 40, 50, 60, 70, 80]);
    expect(quotaManager.maxFetchBytes(clientOf('alice', 'app'))).toBe(Infinity);
  });

  test.each(LEVELS)('under %j, other apps share: %s; other users share: %s', (entity, byApps, byUsers) => {
    const { set, quotaManager } = throttlesWith();
    set(entity, { producer_byte_rate: 1000 });
    expect(quotaManager.produce(clientOf('alice', 'app'), 10_500)).toBe(500);
    expect(quotaManager.produce(clientOf('alice', 'app'), 100)).toBe(600);
    expect(quotaManager.produce(clientOf('alice', 'other'), 1) > 0).toBe(byApps);
    expect(quotaManager.produce(clientOf('bob', 'app'), 1) > 0).toBe(byUsers);
  });

  test('the broker’s own process is never held back', () => {
    const { set, quotaManager } = throttlesWith();
    set({ user: null }, { producer_byte_rate: 1 });
    expect(quotaManager.produce(clientOf('ANONYMOUS', null, NO_LISTENER), MB)).toBe(0);
    expect(quotaManager.produce(clientOf('ANONYMOUS', null), 100 * MB)).toBe(2 ** 31 - 1);
  });

  test('the window settings decide the first burst, and what is older counts no more', () => {
    const { set, clock, quotaManager } = throttlesWith({
      'quota.window.num': 3,
      'quota.window.size.seconds': 2,
    });
    set({ user: null }, { producer_byte_rate: 1000 });
    expect(quotaManager.produce(clientOf('alice', 'app'), 9000)).toBe(5000);
    clock.advance(5999);
    expect(quotaManager.produce(clientOf('alice', 'app'), 0)).toBe(3001);
    clock.advance(1);
    expect(quotaManager.produce(clientOf('alice', 'app'), 4000)).toBe(0);
  });

  test.each(['produce', 'fetch'])('a client that pauses as told may %s at its quota', (kind) => {
    const { set, clock, quotaManager } = throttlesWith();
    set({ user: 'alice' }, { producer_byte_rate: MB, consumer_byte_rate: MB });
    let bytes = 0;
    while (clock.monotonicMs() < 330_000) {
      const delayMs = quotaManager[kind](clientOf('alice', 'app'), 100_000);
      if (clock.monotonicMs() >= 30_000 && (kind === 'produce' || delayMs === 0)) bytes += 100_000;
      clock.advance(delayMs + 1);
    }
    expect(bytes / 300 / MB).toBeCloseTo(1, 1);
  });

  test('endless client ids leave a bounded number of meters, the busy one among them', () => {
    const meters = new Meters(() => new Meter({ count: 11, sizeMs: 1000 }));
    const busy = meters.use('busy', 0);
    for (let index = 0; index < 2000; index++) {
      meters.use('busy', 0).record(1, 1, 0);
      meters.use(`${index}`.padEnd(15_360), 0).record(1, 1, 0);
    }
    expect(meters.size).toBe(1024);
    expect(meters.use('busy', 0)).toBe(busy);
    meters.use('later', 11_000);
    expect(meters.size).toBe(1);
  });
});

describe('a broker with quotas', () => {
  async function set(client, entity, values) {
    const { entries } = await client.call(AlterClientQuotas, 1, { entries: [quotaEntry(entity, values)] });
    return entries[0].errorCode;
  }

  async function throttledClient(overrides = {}) {
    const clock = new ManualClock();
    const started = await brokerOn({ clock, topics: { orders: {} }, overrides });
    await set(started.client, { 'client-id': 'test' }, { producer_byte_rate: 1 });
    const reply = await started.client.call(Produce, 9, produceRequest('orders', batchOf(['a'])));
    return { ...started, clock, delayMs: reply.throttleTimeMs };
  }

  test('reads a throttled connection again when its delay is over, and others meanwhile', async () => {
    const { client, dial, clock, delayMs } = await throttledClient();
    const next = client.produce('orders', batchOf(['b']));
    const neighbour = await dial();
    clock.advance(delayMs - 1);
    expect(await neighbour.values('orders')).toEqual(['a']);
    clock.advance(1);
    expect(await next).toMatchObject({ errorCode: 0, baseOffset: 1n });
  });

  test('frees the place of a throttled client that leaves', async () => {
    const { client, dial } = await throttledClient({ 'max.connections': 1 });
    client.socket.destroy();
    await eventually(async () => {
      const next = await dial();
      expect(await Promise.race([next.call(ApiVersions, 0, {}), next.closed])).toMatchObject({
        errorCode: 0,
      });
    });
  });

  test('keeps its quotas through a restart', async () => {
    const first = await brokerOn();
    await set(first.client, { user: 'alice' }, { request_percentage: 50, producer_byte_rate: 9 });
    await first.broker.close();
    const second = await brokerOn({ disk: first.disk });
    expect(quotaLines(await second.client.call(DescribeClientQuotas, 1, {}))).toEqual([
      'user=alice producer_byte_rate=9',
      'user=alice request_percentage=50',
    ]);
  });

  test('looks up no host for a quota', async () => {
    const { client } = await brokerOn();
    expect(await set(client, { ip: 'localhost' }, { connection_creation_rate: 1 })).toBe(42);
  });

  test('outlives a name that grows too long when its bad UTF-8 is replaced', async () => {
    const { client, dial } = await brokerOn();
    const entries = [quotaEntry({ user: 'x'.repeat(30_000) }, { producer_byte_rate: 1 })];
    const frame = client.frame(AlterClientQuotas, 0, { entries });
    const start = frame.indexOf('xxxx');
    client.socket.write(frame.fill(0xff, start, start + 30_000));
    await Promise.race([client.closed, client.reply(AlterClientQuotas, 0)]);
    expect(await (await dial()).call(DescribeClientQuotas, 0, {})).toMatchObject({ errorCode: 0 });
  });
});
