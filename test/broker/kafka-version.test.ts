import { expect, onTestFinished, test } from 'vitest';
import { KAFKA_VERSIONS, parseKafkaVersion } from '../../src/config/kafka-version.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { startBroker, startCluster } from '../../src/index.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { ConsumerGroupHeartbeat } from '../../src/protocol/messages/consumer-group-heartbeat.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { ShareGroupDescribe } from '../../src/protocol/messages/share-group-describe.ts';
import { UpdateFeatures } from '../../src/protocol/messages/update-features.ts';
import { releaseOf } from '../../src/api/releases.ts';
import { HANDLERS } from '../../src/api/table.ts';
import { ottla } from '../cli/support.ts';
import { rawClient } from '../support/broker.ts';
import { tempDir } from '../support/fixtures.ts';

const SOFTWARE = { clientSoftwareName: 'test', clientSoftwareVersion: '1' };
const JOIN = {
  groupId: 'g',
  rebalanceTimeoutMs: 1000,
  subscribedTopicNames: ['orders'],
  topicPartitions: [],
};

async function started(options, start = startBroker) {
  const broker = await start(options);
  onTestFinished(() => broker.close());
  return broker;
}

function clientOf(broker) {
  const [host, port] = broker.brokers[0].split(':');
  return rawClient({ host, port });
}

async function advertised(broker) {
  const { apiKeys, finalizedFeatures } = await (await clientOf(broker)).call(ApiVersions, 3, SOFTWARE);
  return {
    fetch: apiKeys.find(({ apiKey }) => apiKey === 1).maxVersion,
    features: Object.fromEntries(
      finalizedFeatures.map(({ name, maxVersionLevel }) => [name, maxVersionLevel]),
    ),
  };
}

test.each([
  [3.6, '3.6'],
  ['3.6.1', '3.6'],
  [' v3.9.x ', '3.9'],
  [4, '4.0'],
  [3.0, '3.0'],
  ['4.4.0', '4.4'],
  ['kafka_2.13-3.6.1', '3.6'],
  ['3.6.2-debian-12-r3', '3.6'],
  ['3.6-IV2', '3.6'],
  ['3.7.x.kraft', '3.7'],
])('the version %j is read as %s', (given, version) => {
  expect(parseKafkaVersion('It', given)).toBe(version);
});

test.each([
  ['2.7', /cannot be "2.7"; use a release of Apache Kafka: 2.8, 3.0 to 3.9, or 4.0 to 4.4\.$/],
  ['3.10', /cannot be "3.10"/],
  [4.5, /cannot be "4.5"/],
  ['', /cannot be ""/],
  ['latest', /cannot be "latest"/],
  ['3.x', /cannot be "3.x"/],
  ['3.6-3.9', /cannot be "3.6-3.9"/],
  ['7.4.1-ccs', /For Confluent Platform 7.4, use 3.4/],
  ['6.2.0', /For Confluent Platform 6.2, use 2.8/],
  [true, /is a boolean; pass a release of Kafka/],
])('the version %j is refused', async (kafkaVersion, message) => {
  await expect(startBroker({ kafkaVersion })).rejects.toThrow(message);
});

test("a broker under Kafka's controllers refuses the option", () => {
  const overrides = { 'process.roles': 'broker', 'controller.quorum.voters': '1@127.0.0.1:9093' };
  expect(() => resolveConfig({ kafkaVersion: '3.9', overrides })).toThrow(/leave out the Kafka version/);
});

test('every release has a version that Ottla serves of each request that it lists', () => {
  for (const version of KAFKA_VERSIONS.slice(1)) {
    const { requests } = releaseOf(version);
    const unusable = HANDLERS.filter(
      ({ api }) => requests[api.name] >= 0 && requests[api.name] < api.request.minVersion,
    );
    expect(unusable, version).toEqual([]);
  }
});

test('a request beyond the release closes its connection, and the activity says why', async () => {
  const broker = await started({ kafkaVersion: 2.8 });
  expect(await advertised(broker)).toEqual({ fetch: 12, features: {} });
  for (const [api, version, request] of [
    [Metadata, 12, { topics: [] }],
    [ConsumerGroupHeartbeat, 0, JOIN],
  ]) {
    const client = await clientOf(broker);
    void client.call(api, version, request);
    await client.closed;
  }
  const errors = JSON.stringify(await broker.activity({ errorsOnly: true }));
  expect(errors).toContain('Metadata v12 is not served, because kafkaVersion is 2.8; use v0 to v11');
  expect(errors).toContain('ConsumerGroupHeartbeat is not served, because kafkaVersion is 2.8');
});

test('a newer ApiVersions gets the range to try again with', async () => {
  const client = await clientOf(await started({ kafkaVersion: '3.6' }));
  client.socket.write(client.frame(ApiVersions, 4, SOFTWARE));
  expect(await client.reply(ApiVersions, 0)).toMatchObject({
    errorCode: ErrorCode.UNSUPPORTED_VERSION,
    apiKeys: [{ apiKey: 18, minVersion: 0, maxVersion: 3 }],
  });
});

test('features are off under 3.9 and cannot be changed, and the directory has them all without the option', async () => {
  const dataDir = tempDir();
  const older = await started({ dataDir, kafkaVersion: '3.9', topics: { orders: 1 } });
  await older.produce('orders', [{ value: 'kept' }]);
  expect(await advertised(older)).toEqual({ fetch: 17, features: { 'metadata.version': 21 } });
  const client = await clientOf(older);
  expect(await client.call(ConsumerGroupHeartbeat, 0, JOIN)).toMatchObject({
    errorCode: ErrorCode.UNSUPPORTED_VERSION,
    errorMessage: expect.stringContaining('kafkaVersion is 3.9'),
  });
  const featureUpdates = [{ feature: 'group.version', maxVersionLevel: 0, upgradeType: 2 }];
  expect((await client.call(UpdateFeatures, 1, { featureUpdates })).errorCode).toBe(
    ErrorCode.INVALID_UPDATE_VERSION,
  );
  await older.close();

  const newest = await started({ dataDir });
  expect(await advertised(newest)).toEqual(await advertised(await started({ kafkaVersion: 4.4 })));
  const member = await clientOf(newest);
  await member.call(FindCoordinator, 0, { key: 'g' });
  expect((await member.call(ConsumerGroupHeartbeat, 0, JOIN)).errorCode).toBe(0);
  expect(await newest.records('orders')).toMatchObject([{ value: 'kept' }]);
});

test('share groups are off under 4.1, also in a directory that has turned them on', async () => {
  const newest = await started({});
  const featureUpdates = [{ feature: 'share.version', maxVersionLevel: 2 }];
  expect((await (await clientOf(newest)).call(UpdateFeatures, 2, { featureUpdates })).errorCode).toBe(0);
  const older = await started({ from: await newest.snapshot(), kafkaVersion: 4.1 });
  expect((await advertised(older)).features).not.toHaveProperty(['share.version']);
  const client = await clientOf(older);
  const { groups } = await client.call(ShareGroupDescribe, 1, { groupIds: ['g'] });
  expect(groups).toMatchObject([{ errorCode: ErrorCode.UNSUPPORTED_VERSION }]);
});

test('a fork inherits the version, unless it names its own', async () => {
  const from = await (await started({ kafkaVersion: '3.6' })).snapshot();
  expect((await advertised(await started({ from }))).fetch).toBe(15);
  expect(await advertised(await started({ from, kafkaVersion: '4.0' }))).toMatchObject({
    fetch: 17,
    features: { 'transaction.version': 2 },
  });
});

test('a cluster replicates, fails over and serves its registry under 2.8', async () => {
  const cluster = await started({ kafkaVersion: '2.8', topics: { orders: 1 }, http: true }, startCluster);
  const registered = await fetch(`${cluster.registryUrl}/subjects/orders-value/versions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ schema: '"string"' }),
  });
  expect(await registered.json()).toMatchObject({ id: 1 });
  await cluster.produce('orders', [{ value: 'before' }]);
  const leader = cluster.node(cluster.leaderOf('orders', 0));
  await leader.kill();
  await cluster.produce('orders', [{ value: 'after' }]);
  await leader.start();
  expect(await cluster.records('orders')).toMatchObject([{ value: 'before' }, { value: 'after' }]);
  expect((await advertised(cluster)).fetch).toBe(12);
  expect(await (await fetch(`${cluster.url}/api/broker`)).json()).toMatchObject({ kafkaVersion: '2.8' });
});

test('the ready line shows the version', async () => {
  const run = ottla(['--memory', '--port', '0', '--kafka-version', '3.6.1', '--log-format', 'json']);
  expect(JSON.parse(await run.line('is ready'))).toMatchObject({
    kafkaVersion: '3.6',
    msg: expect.stringContaining(', as Kafka 3.6, with data in memory'),
  });
});
