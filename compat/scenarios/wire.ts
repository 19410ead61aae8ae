import type { Api } from '../../src/protocol/codec/schema.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { DescribeCluster } from '../../src/protocol/messages/describe-cluster.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { ListOffsets } from '../../src/protocol/messages/list-offsets.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { assert } from '../harness/assert.ts';
import { scenario } from '../harness/scenario.ts';
import { rangeOf } from '../harness/target.ts';
import { batch, valuesOf } from './support/batches.ts';
import {
  createLog,
  endOffset,
  fetch,
  fetchRequest,
  FOREVER_MS,
  MALFORMED,
  only,
  produceRequest,
} from './support/requests.ts';

const NO_TOPICS = { topics: [] };

function sized(...parts: Buffer[]): Buffer {
  const frame = Buffer.concat([Buffer.alloc(4), ...parts]);
  frame.writeInt32BE(frame.length - 4);
  return frame;
}

function hex(text: string): Buffer {
  return Buffer.from(text.replaceAll(' ', ''), 'hex');
}

/** A request whose body is all zeros, which reads as empty at most versions. */
function bareRequest(apiKey: number, version: number): Buffer {
  const header = hex('0000 0000 00000001 ffff');
  header.writeInt16BE(apiKey, 0);
  header.writeInt16BE(version, 2);
  return sized(header, Buffer.alloc(32));
}

export default [
  scenario(
    'an unknown API key closes the connection',
    async (t) => {
      for (const key of [999, -1, 0x7fff]) await t.connect().expectClose(bareRequest(key, 0));
    },
    MALFORMED,
  ),

  scenario(
    "the controller's own APIs close a client's connection",
    async (t) => {
      // BrokerRegistration, BrokerHeartbeat and AllocateProducerIds.
      for (const key of [62, 63, 67]) await t.connect().expectClose(bareRequest(key, 0));
    },
    MALFORMED,
  ),

  scenario(
    'a version outside the range closes the connection',
    async (t) => {
      const apis: Api<unknown, unknown>[] = [Metadata, Fetch, ListOffsets, CreateTopics, DescribeCluster];
      for (const api of apis) {
        const range = rangeOf(t.target.apis, api);
        if (!range) continue;
        await t.connect(`below ${api.name}`).expectClose(bareRequest(api.key, range.minVersion - 1));
        await t.connect(`above ${api.name}`).expectClose(bareRequest(api.key, range.maxVersion + 1));
      }
    },
    MALFORMED,
  ),

  scenario('Produce is listed from v0, though v0 to v2 close the connection', async (t) => {
    if (!t.isOutside) assert.equal(rangeOf(t.target.apis, Produce)?.minVersion, 0);
    for (const version of t.versionsOf(Produce, 0).filter((each) => each < 3)) {
      const acksOneAndNoTopics = hex(`0000 000${version} 00000001 ffff 0001 00001000 00000000`);
      await t.connect(`v${version}`).expectClose(sized(acksOneAndNoTopics), Produce, version);
    }
  }),

  scenario(
    'a malformed frame closes only its own connection',
    async (t) => {
      await t.call(Metadata, 12, NO_TOPICS);
      const metadataV1 = '0003 0001 00000001 ffff';
      const frames = [
        hex('ffffffff'),
        hex('7fffffff'),
        Buffer.from('GET / HTTP/1.1\r\n\r\n'),
        sized(),
        sized(hex('0003 0001')),
        sized(hex('0003 0001 00000001 0010 61')),
        sized(hex(metadataV1)),
        sized(hex(`${metadataV1} 7fffffff`)),
        sized(hex(`${metadataV1} 00000001 0005 61`)),
        // A null name, which v1 does not allow.
        sized(hex(`${metadataV1} 00000001 ffff`)),
        // A varint that never ends.
        sized(hex('0003 000c 00000001 ffff 00 ffffffffffff')),
      ];
      for (const frame of frames) await t.connect().expectClose(frame);
      assert.equal((await t.call(Metadata, 12, NO_TOPICS)).brokers.length, 1);
    },
    MALFORMED,
  ),

  scenario("bytes after a request's body are ignored", async (t) => {
    for (const version of [1, 12]) {
      const frame = sized(t.main.frame(Metadata, version, NO_TOPICS).subarray(4), hex('000000'));
      t.main.write(frame);
      assert.equal((await t.main.replyTo(frame, Metadata, version)).brokers.length, 1);
    }
  }),

  scenario('unknown tags in the header and in the body are skipped', async (t) => {
    const unknownTag = '01 63 03 aabbcc';
    const frame = sized(hex(`003c 0000 00000007 ffff ${unknownTag} 00 ${unknownTag}`));
    t.main.write(frame);
    assert.equal((await t.main.replyTo(frame, DescribeCluster, 0)).errorCode, 0);
  }),

  scenario('any correlation id is echoed, with any client id', async (t) => {
    const clientIds = [null, '', 'ünï cödé', 'x'.repeat(5000), null, ''];
    for (const [index, correlationId] of [0, -1, 2 ** 31 - 1, -(2 ** 31), 7, 7].entries()) {
      // The harness's client fails if a response's correlation id is not that of its request.
      const reply = await t.call(Metadata, 12, NO_TOPICS, { correlationId, clientId: clientIds[index] });
      assert.equal(reply.brokers.length, 1);
    }
  }),

  scenario('a request may arrive in pieces, and share a write with the next', async (t) => {
    const first = t.main.frame(Metadata, 12, NO_TOPICS);
    const second = t.main.frame(DescribeCluster, 0, {});
    const other = t.connect();
    for (const [start, end] of [
      [0, 1],
      [1, 4],
      [4, 9],
    ]) {
      t.main.write(first.subarray(start, end));
      // A round trip on another connection gives the broker time to read this piece alone.
      await other.call(ApiVersions, 0, {}, { unrecorded: true });
    }
    t.main.write(Buffer.concat([first.subarray(9), second]));
    assert.equal((await t.main.replyTo(first, Metadata, 12)).brokers.length, 1);
    assert.equal((await t.main.replyTo(second, DescribeCluster, 0)).brokers.length, 1);
  }),

  scenario('pipelined requests take effect and are answered in order', async (t) => {
    const topic = await createLog(t);
    const values = Array.from({ length: 40 }, (_, index) => `${index}`);
    const replies = values.map((value) => t.call(Produce, 11, produceRequest(topic, batch([value]))));
    const read = fetch(t, topic);
    const offsets = (await Promise.all(replies)).map(
      (reply) => reply.responses[0]?.partitionResponses[0]?.baseOffset,
    );
    assert.deepEqual(offsets, values.map(BigInt));
    assert.deepEqual(valuesOf(await read), values);
  }),

  scenario('a request behind a waiting Fetch takes effect only after it', async (t) => {
    const topic = await createLog(t);
    const blocked = t.connect();
    const first = batch(['first']);
    const waiting = blocked.call(
      Fetch,
      12,
      fetchRequest(topic, [{}], { minBytes: 2, maxWaitMs: FOREVER_MS }),
    );
    const behind = blocked.call(Produce, 11, produceRequest(topic, batch(['behind'])));
    assert.equal(await endOffset(t, topic), 0n);
    await t.call(Produce, 11, produceRequest(topic, first));
    assert.deepEqual(valuesOf(only(only((await waiting).responses).partitions)), ['first']);
    assert.equal(only(only((await behind).responses).partitionResponses).baseOffset, 1n);
  }),

  scenario('acks=0 gets no reply, and its records are stored', async (t) => {
    const topic = await createLog(t);
    for (const version of [3, 9, 13]) {
      t.main.write(
        t.main.frame(Produce, version, produceRequest(topic, batch([`v${version}`]), { acks: 0 })),
      );
    }
    const request = fetchRequest(topic);
    const reply = await t.main.callUntil(Fetch, 12, request, ({ responses }) => {
      return responses[0]?.partitions[0]?.highWatermark === 3n;
    });
    assert.deepEqual(valuesOf(only(only(reply.responses).partitions)), ['v3', 'v9', 'v13']);
  }),

  scenario('acks=0 closes the connection if a partition fails, and the others are stored', async (t) => {
    const topic = await createLog(t);
    const partitionData = [0, 5].map((index) => ({ index, records: batch(['kept']) }));
    const sender = t.connect();
    await sender.expectClose(
      sender.frame(Produce, 11, { acks: 0, topicData: [{ name: topic.name, partitionData }] }),
    );
    assert.deepEqual(valuesOf(await fetch(t, topic, {}, { minBytes: 2, maxWaitMs: FOREVER_MS })), ['kept']);
  }),
];
