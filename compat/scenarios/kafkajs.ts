import kafkajs, {
  type Admin,
  type Consumer,
  type Message,
  type Producer,
  type ProducerConfig,
} from 'kafkajs';
import { assert } from '../harness/assert.ts';
import type { Context } from '../harness/context.ts';
import { scenario } from '../harness/scenario.ts';
import { until } from '../harness/wait.ts';
import { T0 } from './support/batches.ts';
import { createLog, only } from './support/requests.ts';

async function connected<T extends Admin | Producer | Consumer>(t: Context, client: T): Promise<T> {
  t.defer(() => client.disconnect());
  await client.connect();
  return client;
}

function producerOf(t: Context, config: ProducerConfig = {}): Promise<Producer> {
  const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
  return connected(t, t.kafkajs().producer({ createPartitioner, ...config }));
}

function byPartition<T extends { partition: number }>(items: T[]): T[] {
  return items.toSorted((a, b) => a.partition - b.partition);
}

/** Reads that many records in the group, commits, and leaves. */
async function consume(
  t: Context,
  topic: string,
  count: number,
): Promise<{ partition: number; value: string }[]> {
  const consumer = await connected(
    t,
    t.kafkajs().consumer({ groupId: t.name('group'), maxWaitTimeInMs: 100 }),
  );
  await consumer.subscribe({ topic, fromBeginning: true });
  const records: { partition: number; value: string }[] = [];
  await new Promise<void>((resolve, reject) => {
    consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
    consumer.on(consumer.events.END_BATCH_PROCESS, () => records.length >= count && resolve());
    consumer
      .run({
        async eachMessage({ partition, message }) {
          records.push({ ...message, partition, value: String(message.value) });
        },
      })
      .catch(reject);
  });
  await consumer.disconnect();
  return byPartition(records);
}

const SCENARIOS = [
  scenario('an admin creates, describes and deletes a topic', async (t) => {
    const admin = await connected(t, t.kafkajs().admin());
    const topic = t.name('orders');
    const topics = [
      { topic, numPartitions: 2, configEntries: [{ name: 'cleanup.policy', value: 'compact' }] },
    ];
    // kafkajs's own wait gives up if Kafka's broker has not yet heard of the topic from its controller.
    assert.equal(await admin.createTopics({ topics, waitForLeaders: false }), true);
    await t.awaitTopic(topic);
    assert.equal(await admin.createTopics({ topics }), false);
    assert.ok((await admin.listTopics()).includes(topic));

    const { partitions } = only((await admin.fetchTopicMetadata({ topics: [topic] })).topics);
    assert.deepEqual(
      new Set(partitions.map(({ partitionId, leader }) => [partitionId, leader])),
      new Set([0, 1].map((id) => [id, t.target.nodeId])),
    );
    const resource = {
      type: kafkajs.ConfigResourceTypes.TOPIC,
      name: topic,
      configNames: ['cleanup.policy'],
    };
    const { resources } = t.note(
      'configs',
      await admin.describeConfigs({ resources: [resource], includeSynonyms: true }),
    );
    assert.equal(only(only(resources).configEntries).configValue, 'compact');
    const { brokers, clusterId } = await admin.describeCluster();
    assert.equal(t.note('cluster', { brokers, clusterId }).clusterId, t.target.clusterId);

    await admin.deleteTopics({ topics: [topic] });
    const isListed = async (): Promise<boolean> => (await admin.listTopics()).includes(topic);
    await until('the topic to go', isListed, (listed) => !listed);
  }),

  scenario('a group reads what was produced, commits, and a later member goes on from there', async (t) => {
    const { name: topic } = await createLog(t, 'orders', { partitions: 3 });
    const producer = await producerOf(t);
    const message = (index: number): Message => ({
      key: `key ${index}`,
      value: `value ${index}`,
      headers: { trace: `${index}`, tags: ['a', 'b'] },
      timestamp: `${T0 + index}`,
    });
    const messages = Array.from({ length: 12 }, (_, index) => message(index));
    t.note(
      'sent',
      byPartition(await producer.send({ topic, messages, compression: kafkajs.CompressionTypes.GZIP })),
    );
    const first = t.note('first', await consume(t, topic, 12));
    assert.deepEqual(new Set(first.map(({ value }) => value)), new Set(messages.map(({ value }) => value)));

    const admin = await connected(t, t.kafkajs().admin());
    const groupId = t.name('group');
    const committed = byPartition(only(await admin.fetchOffsets({ groupId, topics: [topic] })).partitions);
    const ends = byPartition(await admin.fetchTopicOffsets(topic));
    t.note('offsets', { committed, ends });
    assert.deepEqual(
      committed.map(({ offset }) => offset),
      ends.map(({ high }) => high),
    );

    await producer.send({ topic, messages: [message(12)] });
    assert.equal(only(t.note('second', await consume(t, topic, 1))).value, 'value 12');
    assert.equal(only(t.note('group', await admin.describeGroups([groupId])).groups).state, 'Empty');
    assert.equal(only(await admin.deleteGroups([groupId])).errorCode, 0);
  }),

  scenario(
    'an admin moves a group to a time, and the group reads from there',
    async (t) => {
      const { name: topic } = await createLog(t);
      const producer = await producerOf(t, { idempotent: true, maxInFlightRequests: 1 });
      for (const value of ['0', '1', '2']) {
        t.note(
          'sent',
          await producer.send({ topic, messages: [{ value, timestamp: `${T0 + Number(value)}` }] }),
        );
      }
      const admin = await connected(t, t.kafkajs().admin());
      const partitions = t.note('by time', await admin.fetchTopicOffsetsByTimestamp(topic, T0 + 1));
      assert.deepEqual(partitions, [{ partition: 0, offset: '1' }]);
      await admin.setOffsets({ groupId: t.name('group'), topic, partitions });
      assert.deepEqual(
        (await consume(t, topic, 2)).map(({ value }) => value),
        ['1', '2'],
      );
    },
    { slow: "setOffsets runs a consumer that waits out kafkajs's 5 s fetch" },
  ),

  scenario('a record that is too large is refused by name', async (t) => {
    const { name: topic } = await createLog(t);
    const sending = (await producerOf(t)).send({ topic, messages: [{ value: Buffer.alloc(2_000_000) }] });
    const type = await sending.then(
      () => 'sent',
      (error: { type: string }) => error.type,
    );
    assert.equal(t.note('refusal', type), 'MESSAGE_TOO_LARGE');
  }),
];

export default SCENARIOS.map((one) => ({
  ...one,
  ownBroker: 'kafkajs makes its own connections, past the guard',
}));
