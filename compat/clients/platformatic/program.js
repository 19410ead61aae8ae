// JavaScript, because the client and its types are not in the root install.
import {
  Admin,
  ConfigResourceTypes,
  Consumer,
  FetchIsolationLevels,
  IncrementalAlterConfigOperationTypes,
  Producer,
  stringDeserializers,
  stringSerializers,
} from '@platformatic/kafka';
import { Inbox, serve } from '../protocol/serve.ts';

const connection = { clientId: 'platformatic', bootstrapBrokers: [process.argv[2]] };

let producerOptions, producer, transaction, consumer, inbox;
/** The last record of each partition that was polled and is not yet committed. */
const polled = new Map();

function takePolled() {
  const records = [...polled.values()];
  polled.clear();
  return records;
}

function isAssigned({ partition }) {
  return consumer?.assignments?.some(({ partitions }) => partitions.includes(partition));
}

function withAdmin(work) {
  const admin = new Admin(connection);
  return work(admin).finally(() => admin.close());
}

const topicResource = (topic) => ({ resourceType: ConfigResourceTypes.TOPIC, resourceName: topic });

await serve({
  async open({ codec, idempotent, transactionalId, group, topic, groupProtocol, readCommitted }) {
    producerOptions = {
      ...connection,
      serializers: stringSerializers,
      compression: codec,
      idempotent,
      ...(transactionalId && { transactionalId }),
    };
    producer = new Producer(producerOptions);
    if (!group) return;
    inbox = new Inbox();
    consumer = new Consumer({
      ...connection,
      deserializers: stringDeserializers,
      groupId: group,
      groupProtocol,
      ...(groupProtocol === 'classic' && { heartbeatInterval: 300 }),
      isolationLevel: FetchIsolationLevels[readCommitted ? 'READ_COMMITTED' : 'READ_UNCOMMITTED'],
      autocommit: false,
      maxWaitTime: 100,
    });
    const stream = await consumer.consume({ topics: [topic], mode: 'committed', fallbackMode: 'earliest' });
    // Under KIP-848 the client still delivers the records of a fetch that it sent before it gave up their partition.
    stream
      .on('data', (record) => isAssigned(record) && inbox.put(record))
      .on('error', (error) => inbox.fail(error));
  },
  async close() {
    await Promise.all([consumer?.close(true), producer.close()]);
    consumer = transaction = undefined;
    polled.clear();
  },
  async send({ topic, messages }) {
    await (transaction ?? producer).send({ messages: messages.map((message) => ({ topic, ...message })) });
  },
  async poll() {
    return (await inbox.take()).map((record) => {
      const { partition, offset, key, value, headers } = record;
      polled.set(partition, record);
      return { partition, offset: Number(offset), key, value, headers: Object.fromEntries(headers) };
    });
  },
  async commit() {
    for (const record of takePolled()) await record.commit();
  },
  async begin() {
    try {
      transaction = await producer.beginTransaction();
    } catch (error) {
      if (!error.findBy?.('apiId', 'PRODUCER_FENCED')) throw error;
      // Unless told otherwise it claims to be producer 0, which Kafka fences if the id has been used before.
      await producer.close();
      producer = new Producer({ ...producerOptions, producerId: -1n, producerEpoch: -1 });
      transaction = await producer.beginTransaction();
    }
  },
  async end({ commit }) {
    if (polled.size > 0) await transaction.addConsumer(consumer);
    for (const record of takePolled()) await transaction.addOffset(record);
    await (commit ? transaction.commit() : transaction.abort());
  },

  async createTopic({ topic, partitions }) {
    await withAdmin((admin) => admin.createTopics({ topics: [topic], partitions, replicas: 1 }));
  },
  listTopics: () => withAdmin((admin) => admin.listTopics()),
  async countPartitions({ topic }) {
    const { topics } = await withAdmin((admin) => admin.metadata({ topics: [topic] }));
    return topics.get(topic).partitionsCount;
  },
  growTopic: ({ topic, partitions }) =>
    withAdmin((admin) => admin.createPartitions({ topics: [{ name: topic, count: partitions }] })),
  deleteTopic: ({ topic }) => withAdmin((admin) => admin.deleteTopics({ topics: [topic] })),
  async setConfig({ topic, name, value }) {
    const configs = [{ name, value, configOperation: IncrementalAlterConfigOperationTypes.SET }];
    await withAdmin((admin) =>
      admin.incrementalAlterConfigs({ resources: [{ ...topicResource(topic), configs }] }),
    );
  },
  async getConfig({ topic, name }) {
    const resources = [{ ...topicResource(topic), configurationKeys: [name] }];
    return (await withAdmin((admin) => admin.describeConfigs({ resources })))[0].configs[0].value;
  },
  listGroups: async () => [...(await withAdmin((admin) => admin.listGroups())).keys()],
  async describeGroup({ group }) {
    const { state, members } = (await withAdmin((admin) => admin.describeGroups({ groups: [group] }))).get(
      group,
    );
    return { state, members: members.size };
  },
  deleteGroup: ({ group }) => withAdmin((admin) => admin.deleteGroups({ groups: [group] })),
});
