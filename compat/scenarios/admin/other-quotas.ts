/** The quotas on partition changes and on request time. */
import { CreatePartitions } from '../../../src/protocol/messages/create-partitions.ts';
import { CreateTopics } from '../../../src/protocol/messages/create-topics.ts';
import { DeleteTopics } from '../../../src/protocol/messages/delete-topics.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';
import { awaitQuotas, OWN_BROKER, setQuota } from '../support/quotas.ts';
import { createLog, fetchRequest } from '../support/requests.ts';

/** With this rate, the burst is 0.011 partitions, and one partition costs 1,000 s. */
const MUTATION_RATE = 0.001;

/** Returns the options of a call by a client with this quota. The throttle times are too exact to be compared. */
async function limited(
  t: Context,
  label: string,
  key: string,
  value: number,
): Promise<{ clientId: string; view: (reply: { throttleTimeMs: number }) => unknown }> {
  const entity = { 'client-id': t.name(label) };
  await setQuota(t, entity, { [key]: value });
  await awaitQuotas(t, entity, 1);
  return {
    clientId: t.name(label),
    view: (reply) => ({ ...reply, throttleTimeMs: reply.throttleTimeMs > 0 }),
  };
}

function assertDebt({ throttleTimeMs }: { throttleTimeMs: number }, partitionCount: number): void {
  assert.equal(Math.round(throttleTimeMs / 1_000_000), partitionCount);
}

export default [
  scenario(
    'a client in debt to its controller_mutation_rate gets 89, and at older versions only a throttle time',
    async (t) => {
      const client = await limited(t, 'app', 'controller_mutation_rate', MUTATION_RATE);
      const [{ name }, other] = [await createLog(t), await createLog(t, 'other')];
      const topics = ['first', 'second'].map((label) => ({
        name: t.name(label),
        numPartitions: 2,
        replicationFactor: 1,
      }));
      const timeoutMs = 30_000;
      // A throttled connection is not read again, so each request has its own.
      const created = await t
        .connect()
        .call(CreateTopics, 6, { topics, timeoutMs, validateOnly: true }, { ...client, unrecorded: true });
      assert.deepEqual(
        created.topics.map(({ errorCode }) => errorCode),
        [0, 89],
      );
      assertDebt(created, 2);

      const growth = { topics: [{ name, count: 2, assignments: null }], timeoutMs };
      for (const [version, code, debt] of [
        [3, 89, 2],
        [2, 0, 3],
      ] as const) {
        const reply = await t.connect().call(CreatePartitions, version, growth, client);
        assert.equal(reply.results[0]?.errorCode, code);
        assertDebt(reply, debt);
      }
      for (const [version, code, debt] of [
        [5, 89, 3],
        [4, 0, 4],
      ] as const) {
        const reply = await t
          .connect()
          .call(DeleteTopics, version, { topicNames: [other.name], timeoutMs }, client);
        assert.equal(reply.responses[0]?.errorCode, code);
        assertDebt(reply, debt);
      }
      const old = await t.connect().call(CreateTopics, 4, { topics, timeoutMs }, client);
      assert.deepEqual(
        old.topics.map(({ errorCode }) => errorCode),
        [0, 0],
      );
      assertDebt(old, 8);
    },
    OWN_BROKER,
  ),

  scenario(
    'a client over its request_percentage waits at most one window, and its fetch is answered empty',
    async (t) => {
      const client = await limited(t, 'app', 'request_percentage', 1e-9);
      const topic = await createLog(t);
      const metadata = await t.connect().call(Metadata, 12, { topics: [] }, client);
      const fetched = await t.connect().call(Fetch, 12, fetchRequest(topic), client);
      assert.deepEqual(
        [metadata.throttleTimeMs, fetched.throttleTimeMs, fetched.responses],
        [1000, 1000, []],
      );
    },
    OWN_BROKER,
  ),
];
