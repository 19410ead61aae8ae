import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { expect, test } from 'vitest';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { readClientMetrics } from '../../src/http/metrics/client-metrics.ts';
import { formatMetrics } from '../../src/http/metrics/exposition.ts';
import { MutablePeer } from '../../src/network/peer.ts';
import { compress } from '../../src/protocol/compression/index.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { GetTelemetrySubscriptions } from '../../src/protocol/messages/get-telemetry-subscriptions.ts';
import { PushTelemetry } from '../../src/protocol/messages/push-telemetry.ts';
import { brokerOn } from '../support/broker.ts';

const ON = { 'client.telemetry.enable': true };

/** Encodes `[number, value]` fields. A string or a list of fields has a length, a bigint is a varint, and a number a double. */
function protobuf(fields) {
  const writer = new BinaryWriter();
  for (const [number, value] of fields) {
    if (typeof value === 'bigint') writer.tag(number, WireType.Varint).uint64(value);
    else if (typeof value === 'number') writer.tag(number, WireType.Bit64).double(value);
    else
      writer
        .tag(number, WireType.LengthDelimited)
        .bytes(typeof value === 'string' ? Buffer.from(value) : protobuf(value));
  }
  return Buffer.from(writer.finish());
}

const point = (value, labels) => [
  1,
  [
    [4, value],
    ...Object.entries(labels).map(([key, text]) => [
      7,
      [
        [1, key],
        [2, [[1, text]]],
      ],
    ]),
  ],
];
const gauge = (name, value, labels = {}) => [
  2,
  [
    [1, name],
    [5, [point(value, labels)]],
  ],
];
const delta = (name, value) => [
  2,
  [
    [1, name],
    [7, [point(value, {}), [2, 1n], [3, 1n]]],
  ],
];
const metricsData = (...metrics) => protobuf([[1, [[2, metrics]]]]);

async function pushingClient(overrides = {}) {
  const clock = new ManualClock();
  const { broker, client } = await brokerOn({ clock, overrides: { ...ON, ...overrides } });
  const subscription = await client.call(GetTelemetrySubscriptions, 0, {});
  async function push(metrics, compressionType = 0) {
    clock.advance(subscription.pushIntervalMs);
    return (await client.call(PushTelemetry, 0, { ...subscription, metrics, compressionType })).errorCode;
  }
  const scrape = (access) =>
    formatMetrics(readClientMetrics({ nodes: [broker.node] }, access))
      .replaceAll(subscription.clientInstanceId, 'ID')
      .split('\n')
      .filter((line) => line && !line.startsWith('# HELP'));
  return { broker, clock, push, scrape };
}

test.each([
  [{}, [], []],
  [{ overrides: ON }, [71, 72], ['*']],
  [{ overrides: ON, strict: true }, [71, 72], []],
])('with %j, the broker advertises %j and asks for %j', async (input, keys, metrics) => {
  const { client } = await brokerOn(input);
  const { apiKeys } = await client.call(ApiVersions, 0, {});
  expect(apiKeys.map(({ apiKey }) => apiKey).filter((key) => key === 71 || key === 72)).toEqual(keys);
  expect((await client.call(GetTelemetrySubscriptions, 0, {})).requestedMetrics).toEqual(metrics);
});

test('deltas add up in every codec, gauges show the last push, and a silent client is forgotten', async () => {
  const { clock, push, scrape } = await pushingClient();
  for (const [id, codec] of ['none', 'gzip', 'snappy', 'lz4', 'zstd'].entries()) {
    const data = metricsData(
      delta('org.apache.kafka.producer.send.total', 2),
      gauge('lag', id, { topic: `t${id}` }),
    );
    expect(await push(compress(codec, data), id)).toBe(0);
  }
  expect(scrape()).toEqual([
    '# TYPE ottla_client_producer_send_total counter',
    'ottla_client_producer_send_total{broker_id="1",client_id="test",client_instance_id="ID"} 10',
    '# TYPE ottla_client_lag gauge',
    'ottla_client_lag{broker_id="1",client_id="test",client_instance_id="ID",topic="t4"} 4',
  ]);
  clock.advance(60_001);
  expect(scrape()).toEqual([]);
});

test("a client's names stay text, and cannot replace the broker's labels", async () => {
  const { push, scrape } = await pushingClient();
  await push(
    metricsData(gauge('a b\n{', 1, { client_id: 'other', __name__: 'x', 'a"b': '"}\n' }), gauge('nan', NaN)),
  );
  expect(scrape().slice(1)).toEqual([
    'ottla_client_a_b__{a_b="\\"}\\n",broker_id="1",client_id="test",client_instance_id="ID"} 1',
  ]);
});

test('with ACLs, the metrics need Describe on the cluster and on their topic', async () => {
  const { push, scrape } = await pushingClient();
  await push(metricsData(gauge('lag', 1, { topic: 'open' }), gauge('lag', 2, { topic: 'shut' })));
  expect(scrape({ isAllowed: (_, kind) => kind !== 'CLUSTER' })).toEqual([]);
  expect(scrape({ isAllowed: (_, __, name) => name !== 'shut' }).slice(1)).toEqual([
    expect.stringContaining('"open"'),
  ]);
});

test('metrics that are cut off, or inflate past the limit, give 87 and change nothing', async () => {
  const { push, scrape } = await pushingClient({ 'telemetry.max.bytes': 200 });
  const data = metricsData(gauge('lag', 1));
  await push(data);
  const large = compress('gzip', metricsData(gauge('x'.repeat(200), 1)));
  expect([await push(data.subarray(0, -1)), await push(data, 4), await push(large, 1)]).toEqual([87, 87, 87]);
  expect(scrape()).toHaveLength(2);
});

test('endless client instances leave a bounded number, the newest among them', async () => {
  const { node } = (await pushingClient()).broker;
  const context = { node, peer: new MutablePeer('PLAINTEXT', '', ''), clientId: 'x'.repeat(30_000) };
  for (let index = 0; index < 3000; index++) node.telemetry.instances.use(`id-${index}`, context);
  const live = node.telemetry.instances.live();
  expect([live.length < 2000, live.at(-1).id]).toEqual([true, 'id-2999']);
});
