import { expect, onTestFinished, test } from 'vitest';
import { quotaEntry } from '../../compat/scenarios/support/quotas.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { startCluster } from '../../src/index.ts';
import { MetadataImage } from '../../src/metadata/image.ts';
import { MutablePeer } from '../../src/network/peer.ts';
import { AlterClientQuotas } from '../../src/protocol/messages/alter-client-quotas.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { QuotaManager } from '../../src/security/quota-manager.ts';
import { brokerOn, rawClient } from '../support/broker.ts';
import { eventually } from '../support/eventually.ts';

const setQuota = (client, entity, values) =>
  client.call(AlterClientQuotas, 1, { entries: [quotaEntry(entity, values)] });
const create = (client, name, numPartitions) =>
  client.call(CreateTopics, 7, { topics: [{ name, numPartitions, replicationFactor: 1 }] });

function managerWith(...quotas) {
  const [image, clock] = [new MetadataImage(), new ManualClock()];
  for (const { entity, ops } of quotas.map(([names, values]) => quotaEntry(names, values)))
    image.quotas.apply({ entity, ...ops[0] });
  return { clock, manager: new QuotaManager(resolveConfig({}), image, clock) };
}

test('request_percentage allows ten seconds of its share, and then asks for a wait of at most one window', () => {
  const { manager } = managerWith([{ user: null }, { request_percentage: 1 }]);
  const client = { peer: new MutablePeer('PLAINTEXT', '', ''), clientId: 'app' };
  const delays = [100, 5, 500].map(
    (ms) => (manager.recordRequestTime(client, ms), manager.throttleRequest(client)),
  );
  expect([...delays, client.peer.muteMs]).toEqual([0, 500, 1000, 1000]);
});

test('under a clock that stands still, requests cost no time', async () => {
  const { client } = await brokerOn({ clock: new ManualClock() });
  await setQuota(client, { user: null }, { request_percentage: 1e-9 });
  expect(await client.call(ApiVersions, 1, {})).toMatchObject({ throttleTimeMs: 0 });
});

test("an address's own connection rate outranks the default, in any spelling, and refusals do not count", () => {
  const { manager, clock } = managerWith(
    [{ ip: null }, { connection_creation_rate: 1 }],
    [{ ip: '0:0:0:0:0:0:0:1' }, { connection_creation_rate: 2 }],
  );
  const admitted = (address) =>
    Array.from({ length: 50 }).filter(() => manager.admitConnection(address) === 0).length;
  expect(['::1', '192.0.2.1', '192.0.2.2'].map(admitted)).toEqual([20, 10, 10]);
  clock.advance(11_000);
  expect(admitted('192.0.2.1')).toBe(10);
});

test('a connection over its rate is held unread and then closed, and a stop closes it too', async () => {
  const clock = new ManualClock();
  const { broker, client, dial, lines } = await brokerOn({ clock, overrides: { 'quota.window.num': 2 } });
  await setQuota(client, { ip: '127.0.0.1' }, { connection_creation_rate: 1 });
  expect(await (await dial()).call(ApiVersions, 0, {})).toMatchObject({ errorCode: 0 });
  const held = await dial();
  const outcome = Promise.race([held.call(ApiVersions, 0, {}), held.closed.then(() => 'closed')]);
  await eventually(() =>
    expect(lines).toMatchObject([{ problem: expect.stringContaining('connection_creation_rate') }]),
  );
  clock.advance(1000);
  expect(await outcome).toBe('closed');
  const last = await dial();
  await client.call(ApiVersions, 0, {});
  await broker.close();
  await last.closed;
});

test('a client that has waited out its controller_mutation_rate may create topics again', async () => {
  const clock = new ManualClock();
  const { client } = await brokerOn({ clock, overrides: { 'controller.quota.window.num': 2 } });
  await setQuota(client, { 'client-id': 'test' }, { controller_mutation_rate: 1 });
  expect(await create(client, 'a', 5)).toMatchObject({ throttleTimeMs: 0, topics: [{ errorCode: 0 }] });
  expect(await create(client, 'b', 1)).toMatchObject({ throttleTimeMs: 3000, topics: [{ errorCode: 89 }] });
  const retry = create(client, 'b', 1);
  clock.advance(3000);
  expect(await retry).toMatchObject({ throttleTimeMs: 0, topics: [{ errorCode: 0 }] });
});

test('one controller_mutation_rate covers all brokers of a cluster', async () => {
  const cluster = await startCluster({ size: 2 });
  onTestFinished(() => cluster.close());
  const [first, second] = await Promise.all(
    cluster.brokers.map((address) =>
      rawClient({ host: '127.0.0.1', port: Number(address.split(':').at(-1)) }),
    ),
  );
  await setQuota(first, { user: null }, { controller_mutation_rate: 0.001 });
  expect((await create(first, 'a', 1)).topics[0].errorCode).toBe(0);
  expect((await create(second, 'b', 1)).topics[0].errorCode).toBe(89);
});
