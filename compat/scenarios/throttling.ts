/** At 1,000 bytes a second, a client's first delay is a millisecond for each byte past 10,000. */
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { assert } from '../harness/assert.ts';
import type { Context, Topic } from '../harness/context.ts';
import { scenario, versionsOf } from '../harness/scenario.ts';
import { baseOffsetsOf, batchOfSize } from './support/batches.ts';
import { awaitQuotas, OWN_BROKER, setQuota } from './support/quotas.ts';
import { append, createLog, fetchRequest, only, produceRequest } from './support/requests.ts';

/** A timer may fire a little early. */
const SLACK_MS = 20;

/** The topic is created last, so once it exists, Kafka has also applied the quotas. */
async function limited(t: Context, key: string, labels: readonly (string | number)[]): Promise<Topic> {
  const entities = labels.map((label) => ({ 'client-id': t.name(`${label}`) }));
  await Promise.all(entities.map((entity) => setQuota(t, entity, { [key]: 1000 })));
  for (const entity of entities) await awaitQuotas(t, entity, 1);
  return createLog(t);
}

export default [
  scenario(
    'a produce over the quota is written and answered, and then the connection is not read',
    async (t) => {
      const topic = await limited(t, 'producer_byte_rate', versionsOf(Produce));
      const pauses = [];
      for (const [index, version] of versionsOf(Produce).entries()) {
        const connection = t.connect(`v${version}`);
        const sentMs = performance.now();
        const clientId = t.name(`${version}`);
        const request = produceRequest(topic, batchOfSize(10_000));
        const { throttleTimeMs, responses } = await connection.call(Produce, version, request, { clientId });
        assert.equal(
          throttleTimeMs,
          connection.frame(Produce, version, request, { clientId }).length - 10_004,
        );
        assert.equal(only(only(responses).partitionResponses).baseOffset, BigInt(index));
        const next = connection.call(ApiVersions, 0, {}, { unrecorded: true });
        pauses.push(next.then(() => performance.now() - sentMs >= throttleTimeMs - SLACK_MS));
      }
      assert.ok((await Promise.all(pauses)).every(Boolean));
      assert.equal((await t.call(Produce, 9, produceRequest(topic, batchOfSize(20_000)))).throttleTimeMs, 0);
    },
    OWN_BROKER,
  ),

  scenario(
    'a produce with acks=0 is throttled without a word',
    async (t) => {
      const topic = await limited(t, 'producer_byte_rate', ['app']);
      const request = produceRequest(topic, batchOfSize(10_200), { acks: 0 });
      const sentMs = performance.now();
      t.main.write(t.main.frame(Produce, 9, request, { clientId: t.name('app') }));
      await t.call(ApiVersions, 0, {}, { unrecorded: true });
      assert.ok(performance.now() - sentMs >= 200);
      await t.main.callUntil(
        Fetch,
        12,
        fetchRequest(topic),
        ({ responses }) => baseOffsetsOf(only(only(responses).partitions)).length > 0,
      );
    },
    OWN_BROKER,
  ),

  scenario(
    'a fetch over the quota is answered empty, and opens no session',
    async (t) => {
      const topic = await limited(t, 'consumer_byte_rate', versionsOf(Fetch));
      await append(t, topic, [batchOfSize(10_100)]);
      for (const version of versionsOf(Fetch)) {
        const connection = t.connect(`v${version}`);
        const request = fetchRequest(topic, [{}], { sessionEpoch: version < 7 ? -1 : 0 });
        const reply = await connection.call(Fetch, version, request, { clientId: t.name(`${version}`) });
        assert.deepEqual([reply.errorCode, reply.sessionId, reply.responses], [0, 0, []]);
        assert.ok(reply.throttleTimeMs > 100 && reply.throttleTimeMs < 400, `${reply.throttleTimeMs} ms`);
      }
    },
    OWN_BROKER,
  ),

  scenario(
    'a fetch asks for no more than the window allows',
    async (t) => {
      const topic = await limited(t, 'consumer_byte_rate', ['app']);
      await append(t, topic, [batchOfSize(5000), batchOfSize(5000), batchOfSize(5000)]);
      const { throttleTimeMs } = await t.call(Fetch, 12, fetchRequest(topic), { clientId: t.name('app') });
      assert.ok(throttleTimeMs < 200, `two batches cost under 200 ms, and this ${throttleTimeMs} ms`);
    },
    OWN_BROKER,
  ),

  scenario(
    'a throttled session goes on, and loses nothing',
    async (t) => {
      const topic = await limited(t, 'consumer_byte_rate', ['app']);
      const { sessionId } = await t.call(Fetch, 12, fetchRequest(topic, [{}], { sessionEpoch: 0 }));
      await append(t, topic, [batchOfSize(10_000)]);
      const held = await t.call(Fetch, 12, { sessionId, sessionEpoch: 1 }, { clientId: t.name('app') });
      assert.deepEqual([held.throttleTimeMs > 0, held.sessionId, held.responses], [true, sessionId, []]);
      const { responses } = await t.call(Fetch, 12, { sessionId, sessionEpoch: 2 });
      assert.deepEqual(baseOffsetsOf(only(only(responses).partitions)), [0]);
    },
    OWN_BROKER,
  ),
];
