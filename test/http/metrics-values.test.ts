import { expect, onTestFinished, test } from 'vitest';
import { readLibraryOptions } from '../../src/config/library-options.ts';
import { formatMetrics } from '../../src/http/metrics/exposition.ts';
import { readGauges } from '../../src/http/metrics/gauges.ts';
import { RequestMetrics } from '../../src/http/metrics/request-metrics.ts';
import { dispatcher } from '../../src/network/dispatch.ts';
import { MutablePeer } from '../../src/network/peer.ts';
import { encodeRequest, SIZE_BYTES } from '../../src/protocol/frames.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { UnregisterBroker } from '../../src/protocol/messages/unregister-broker.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { startWithKit } from '../../src/testing/kit.ts';
import { clusterKit } from '../../src/testing/nodes.ts';
import { produceRequest, rawClient } from '../support/broker.ts';

test('the log end offset moves on while the ISR is too small for the high watermark to follow', async () => {
  const topics = { orders: { partitions: 1, replicas: 2, config: { 'min.insync.replicas': 2 } } };
  const { kit, underTest } = await startWithKit(readLibraryOptions({ size: 2, topics }, 'startCluster'));
  onTestFinished(() => kit.close());
  const cluster = clusterKit(underTest);
  await kit.produce('orders', [{ value: 'replicated' }]);
  const leader = cluster.leaderOf('orders', 0);
  await cluster.node(3 - leader).stop();

  const [host, port] = kit.brokers[leader - 1].split(':');
  const client = await rawClient({ host, port: Number(port) });
  const batch = buildBatch([{ key: null, value: Buffer.from('leader only') }], { timestamp: Date.now() });
  await client.call(Produce, 9, { ...produceRequest('orders', batch), acks: 1 });

  expect(formatMetrics(await readGauges(underTest.view, undefined)).split('\n')).toEqual(
    expect.arrayContaining([
      'ottla_log_end_offset{topic="orders",partition="0"} 2',
      'ottla_high_watermark{topic="orders",partition="0"} 1',
    ]),
  );
});

test("a request that is served only under Kafka's controllers is counted", () => {
  const metrics = new RequestMetrics();
  const dispatch = dispatcher(
    [{ api: UnregisterBroker, handle: () => ({}) }],
    {},
    { observers: [metrics.observer] },
  );
  const frame = encodeRequest(UnregisterBroker, { version: 0, correlationId: 1, clientId: 'tool' }, {});
  const chunks = dispatch(frame.subarray(SIZE_BYTES), new MutablePeer('PLAINTEXT', '', ''));
  expect(formatMetrics(metrics.families()).split('\n')).toEqual(
    expect.arrayContaining([
      'ottla_requests_total{api="UnregisterBroker"} 1',
      `ottla_request_bytes_total{api="UnregisterBroker"} ${frame.length}`,
      `ottla_response_bytes_total{api="UnregisterBroker"} ${Buffer.concat(chunks).length}`,
    ]),
  );
});
