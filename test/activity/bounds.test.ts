import { getHeapStatistics } from 'node:v8';
import { expect, onTestFinished, test } from 'vitest';
import { clipName } from '../../src/activity/bounds.ts';
import { HANDLERS } from '../../src/api/table.ts';
import { readLibraryOptions } from '../../src/config/library-options.ts';
import { dispatcher } from '../../src/network/dispatch.ts';
import { MutablePeer } from '../../src/network/peer.ts';
import { encodeRequest, SIZE_BYTES } from '../../src/protocol/frames.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { Heartbeat } from '../../src/protocol/messages/heartbeat.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { startWithKit } from '../../src/testing/kit.ts';
import { produceRequest } from '../support/broker.ts';
import { batchOf } from '../support/fixtures.ts';
import { collectGarbage } from '../support/garbage.ts';

const heapMiB = () => (collectGarbage(), getHeapStatistics().used_heap_size / 2 ** 20);

/** Starts a broker whose clients need no sockets, so that a test can have thousands of them. */
async function withoutSockets(options = {}) {
  const { kit, underTest } = await startWithKit(readLibraryOptions(options));
  onTestFinished(() => kit.close());
  const { activity } = underTest;
  const [node] = underTest.view.nodes;
  const dispatch = dispatcher(HANDLERS, node, { observers: [activity.observer] });
  const closerOf = (peer) => () => (peer.close(), node.events.onClose(peer));
  function connect(clientId, principal = 'User:a') {
    const peer = Object.assign(new MutablePeer('PLAINTEXT', '::1', '::1'), { principal });
    node.events.onOpen(peer);
    const send = (api, version, request) =>
      dispatch(
        encodeRequest(api, { version, correlationId: 0, clientId }, request).subarray(SIZE_BYTES),
        peer,
      );
    return { send, close: closerOf(peer) };
  }
  return { activity, connect };
}

test('more connections and topics than the tables hold, all with long names, leave the activity under 5.5 MiB', async () => {
  const { activity, connect } = await withoutSockets();
  const long = (index, length = 1000) => `${index}`.padEnd(length, index % 2 ? '€' : 'x');
  const topics = Array.from({ length: 300 }, (_, index) => `${index}`.padEnd(249, 't'));
  await connect(long(0)).send(CreateTopics, 5, {
    topics: topics.map((name) => ({ name, numPartitions: 1, replicationFactor: 1 })),
  });
  const batch = batchOf(['a']);
  const closers = [];
  const principal = long(1);
  for (let index = 0; index < 1250; index++) {
    const client = connect(long(index), principal);
    await client.send(ApiVersions, 3, {
      clientSoftwareName: long(2 * index),
      clientSoftwareVersion: long(2 * index),
    });
    const topicData = [0, 1, 2].flatMap(
      (step) => produceRequest(topics[(index + step) % 300], batch).topicData,
    );
    await client.send(Produce, 9, { acks: 1, topicData });
    await client.send(Heartbeat, 4, { groupId: long(index) });
    const missing = Array.from({ length: index % 100 ? 1 : 200 }, (_, at) => ({ name: long(index + at) }));
    await client.send(Metadata, 9, { topics: missing });
    if (index % 10 === 0) client.close();
    else closers.push(client.close);
  }
  expect(activity.connections().filter(({ closedAt }) => closedAt === null)).toHaveLength(1000);
  expect(activity.entries({ clientId: long(1249) })).toMatchObject(
    ['ApiVersions', 'Produce', 'Heartbeat', 'Metadata'].map((api) => ({ api, connectionId: null })),
  );

  const fullMiB = heapMiB();
  for (const close of closers.splice(0)) close();
  activity.reset();
  const heldMiB = fullMiB - heapMiB();
  expect(heldMiB).toBeGreaterThan(1);
  expect(heldMiB).toBeLessThan(5.5);
});

test('a flood of traffic or of errors does not push out the other kinds of entries', async () => {
  const { activity, connect } = await withoutSockets();
  const client = connect('busy');
  const batch = batchOf(['a']);
  await client.send(Metadata, 9, { topics: [{ name: 'orders' }] });
  for (let index = 0; index < 1000; index++)
    await client.send(Produce, 9, produceRequest(`none-${index}`, batch));
  for (let index = 0; index < 1100; index++) await client.send(Produce, 9, produceRequest('orders', batch));
  const errors = activity.entries({ errorsOnly: true });
  expect(errors.length).toBeLessThan(1000);
  expect(errors.at(-1).topics).toEqual(['none-999']);
  expect(activity.entries({ topic: 'orders' }).map(({ kind }) => kind)).toEqual([
    'topic',
    ...Array(1000).fill('request'),
  ]);
});

test('a health check on new connections pushes out no entry and no connection', async () => {
  const { activity, connect } = await withoutSockets({ topics: { orders: 1 } });
  const app = connect('app');
  await app.send(Produce, 9, produceRequest('orders', batchOf(['a'])));
  app.close();
  for (let round = 0; round < 400; round++) {
    const check = connect('check');
    await check.send(ApiVersions, 0, {});
    await check.send(Metadata, 9, { topics: null });
    check.close();
  }
  expect(activity.entries({ clientId: 'app' })).toHaveLength(2);
  expect(activity.entries({ clientId: 'check' })).toHaveLength(3);
  expect(activity.connections()[0].clientId).toBe('app');
});

test('a name that fits is kept whole, and one that was cut stays the same when it is cut again', () => {
  expect(clipName('t'.repeat(249))).toBe('t'.repeat(249));
  for (const character of ['x', '€', '😀']) {
    const cut = clipName(character.repeat(1000));
    expect(cut).toMatch(/\.\.\.$/);
    expect(clipName(cut)).toBe(cut);
  }
});
