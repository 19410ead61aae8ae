import { expect, onTestFinished, test } from 'vitest';
import { readLibraryOptions } from '../../src/config/library-options.ts';
import { formatMetrics } from '../../src/http/metrics/exposition.ts';
import { readGauges } from '../../src/http/metrics/gauges.ts';
import { RequestMetrics } from '../../src/http/metrics/request-metrics.ts';
import { dispatcher } from '../../src/network/dispatch.ts';
import { MutablePeer } from '../../src/network/peer.ts';
import { encodeRequest, SIZE_BYTES } from '../../src/protocol/frames.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { UnregisterBroker } from '../../src/protocol/messages/unregister-broker.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { startWithKit } from '../../src/testing/kit.ts';
import { clusterKit } from '../../src/testing/nodes.ts';
import { produceRequest, rawClient } from '../support/broker.ts';
import { SHARE_CONFIG } from '../support/share-groups.ts';
import { streamThread } from '../support/streams.ts';
import { valued } from '../testing/support.ts';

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

test('ottla_group_lag covers share groups and Streams groups', async () => {
  const sessions = {
    'group.streams.session.timeout.ms': 3_600_000,
    'group.streams.max.session.timeout.ms': 3_600_000,
  };
  const options = { topics: { words: 1 }, config: { ...SHARE_CONFIG, ...sessions } };
  const { kit, underTest } = await startWithKit(readLibraryOptions(options, 'startBroker'));
  onTestFinished(() => kit.close());
  const member = await kit.shareConsumer('workers', { topics: ['words'] });
  await kit.produce('words', valued('a', 'b', 'c'));
  await member.accept((await member.take({ count: 2 }))[1]);
  const [host, port] = kit.brokers[0].split(':');
  const client = await rawClient({ host, port: Number(port) });
  const generationIdOrMemberEpoch = await streamThread(client).untilAssigned();
  const topics = [{ name: 'words', partitions: [{ partitionIndex: 0, committedOffset: 2 }] }];
  await client.call(OffsetCommit, 9, {
    groupId: 'app',
    memberId: 'thread',
    generationIdOrMemberEpoch,
    topics,
  });

  expect(formatMetrics(await readGauges(underTest.view, undefined)).match(/^ottla_group_lag.*/gm)).toEqual([
    'ottla_group_lag{group="app",topic="words",partition="0"} 1',
    'ottla_group_lag{group="workers",topic="words",partition="0"} 2',
  ]);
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
