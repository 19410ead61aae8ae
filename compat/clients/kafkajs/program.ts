import library, { type Admin, type Consumer, type Producer, type Transaction } from 'kafkajs';
import type { Received } from '../protocol/operations.ts';
import { Inbox, serve } from '../protocol/serve.ts';

const { CompressionTypes, ConfigResourceTypes, Kafka, logLevel, Partitioners } = library;

const brokers = process.argv[2]!.split(',');
const kafka = new Kafka({
  brokers,
  connectionTimeout: 10_000,
  logLevel: logLevel.NOTHING,
});

let producer: Producer;
let transaction: Transaction | undefined;
let compression = CompressionTypes.None;
let consumer: Consumer | undefined;
let subscription: { group: string; topic: string };
let inbox: Inbox<Received>;
const polled = new Map<number, number>();

function takeOffsets(): { partition: number; offset: string }[] {
  const offsets = [...polled].map(([partition, offset]) => ({ partition, offset: `${offset + 1}` }));
  polled.clear();
  return offsets;
}

async function withAdmin<T>(work: (admin: Admin) => Promise<T>): Promise<T> {
  const admin = kafka.admin();
  await admin.connect();
  return work(admin).finally(() => admin.disconnect());
}

await serve({
  async open({ codec, idempotent, transactionalId, group, topic, readCommitted }) {
    compression = codec === 'gzip' ? CompressionTypes.GZIP : CompressionTypes.None;
    producer = kafka.producer({
      createPartitioner: Partitioners.DefaultPartitioner,
      idempotent,
      transactionalId: transactionalId || undefined,
    });
    await producer.connect();
    // With kafkajs, only a producer's first transaction settles the previous producer's. That must happen before the
    // group's offsets are read.
    if (transactionalId && brokers.length > 1) await (await producer.transaction()).abort();
    if (!group) return;
    subscription = { group, topic };
    const own = (inbox = new Inbox());
    consumer = kafka.consumer({
      groupId: group,
      readUncommitted: !readCommitted,
      heartbeatInterval: 300,
      maxWaitTimeInMs: 100,
      // kafkajs uses up its retries on a coordinator that has gone, so it gets few, and the caller restarts it.
      ...(brokers.length > 1 && {
        retry: { retries: 2, maxRetryTime: 300, restartOnFailure: async () => false },
      }),
    });
    consumer.on(consumer.events.CRASH, ({ payload }) => own.fail(payload.error));
    let hasDelivered = false;
    consumer.on(consumer.events.GROUP_JOIN, () => {
      // After a rejoin, kafkajs starts again at the committed offsets, and its transactions name no generation that
      // could be fenced.
      if (transactionalId && hasDelivered) own.fail(new Error('The consumer has joined again.'));
    });
    await consumer.subscribe({ topic, fromBeginning: true });
    const running = consumer.run({
      autoCommit: false,
      async eachMessage({ partition, message: { offset, key, value, headers = {} } }) {
        hasDelivered = true;
        own.put({
          partition,
          offset: Number(offset),
          key: String(key),
          value: String(value),
          headers: Object.fromEntries(Object.entries(headers).map(([name, text]) => [name, String(text)])),
        });
      },
    });
    running.catch((error: Error) => own.fail(error));
  },
  async close() {
    await Promise.all([consumer?.disconnect(), producer.disconnect()]);
    consumer = transaction = undefined;
    polled.clear();
  },
  async send({ topic, messages }) {
    await (transaction ?? producer).send({ topic, compression, messages: [...messages] });
  },
  async poll() {
    const messages = await inbox.take();
    for (const { partition, offset } of messages) polled.set(partition, offset);
    return messages;
  },
  commit: () => consumer!.commitOffsets(takeOffsets().map((one) => ({ topic: subscription.topic, ...one }))),
  async begin() {
    transaction = await producer.transaction();
  },
  async end({ commit }) {
    if (polled.size > 0) {
      const topics = [{ topic: subscription.topic, partitions: takeOffsets() }];
      await transaction!.sendOffsets({ consumerGroupId: subscription.group, topics });
    }
    await (commit ? transaction!.commit() : transaction!.abort());
  },

  async createTopic({ topic, partitions }) {
    // kafkajs's wait for leaders fails if Kafka does not know the topic yet.
    const request = { topics: [{ topic, numPartitions: partitions }], waitForLeaders: false };
    if (!(await withAdmin((admin) => admin.createTopics(request)))) throw new Error('It already exists.');
  },
  listTopics: () => withAdmin((admin) => admin.listTopics()),
  async countPartitions({ topic }) {
    const { topics } = await withAdmin((admin) => admin.fetchTopicMetadata({ topics: [topic] }));
    return topics[0]!.partitions.length;
  },
  async growTopic({ topic, partitions }) {
    await withAdmin((admin) => admin.createPartitions({ topicPartitions: [{ topic, count: partitions }] }));
  },
  deleteTopic: ({ topic }) => withAdmin((admin) => admin.deleteTopics({ topics: [topic] })),
  async setConfig({ topic, name, value }) {
    const resources = [{ type: ConfigResourceTypes.TOPIC, name: topic, configEntries: [{ name, value }] }];
    await withAdmin((admin) => admin.alterConfigs({ resources, validateOnly: false }));
  },
  async getConfig({ topic, name }) {
    const resources = [{ type: ConfigResourceTypes.TOPIC, name: topic, configNames: [name] }];
    const reply = await withAdmin((admin) => admin.describeConfigs({ resources, includeSynonyms: false }));
    return reply.resources[0]!.configEntries[0]!.configValue;
  },
  listGroups: async () =>
    (await withAdmin((admin) => admin.listGroups())).groups.map(({ groupId }) => groupId),
  async describeGroup({ group }) {
    const { state, members } = (await withAdmin((admin) => admin.describeGroups([group]))).groups[0]!;
    return { state, members: members.length };
  },
  async deleteGroup({ group }) {
    await withAdmin((admin) => admin.deleteGroups([group]));
  },
});
