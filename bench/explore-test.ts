/** Tests of two consume-transform-produce apps on kafkajs, with its default settings. Both should pass under every fault. */
import assert from 'node:assert/strict';
import kafkajs from 'kafkajs';
import type { RunningBroker } from '../src/index.ts';

const ORDERS = ['o-1', 'o-2', 'o-3'];
const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;

const kafkaOn = ({ brokers }: RunningBroker): kafkajs.Kafka =>
  new kafkajs.Kafka({ clientId: 'billing', brokers, logLevel: kafkajs.logLevel.NOTHING });

/** Lets the consumer work through the orders, and returns the keys of the invoices. */
async function bill(
  broker: RunningBroker,
  consumer: kafkajs.Consumer,
  config: kafkajs.ConsumerRunConfig,
): Promise<unknown[]> {
  await broker.produce(
    'orders',
    ORDERS.map((key) => ({ key, value: 'placed' })),
  );
  try {
    await consumer.subscribe({ topic: 'orders', fromBeginning: true });
    await consumer.run(config);
    await broker.waitForGroup('billing', { until: 'caught-up' });
  } finally {
    await consumer.disconnect();
  }
  return (await broker.records('invoices')).map(({ key }) => key);
}

export async function atLeastOnce(broker: RunningBroker): Promise<void> {
  const kafka = kafkaOn(broker);
  const producer = kafka.producer({ createPartitioner });
  await producer.connect();
  const keys = await bill(broker, kafka.consumer({ groupId: 'billing' }), {
    eachMessage: async ({ message: { key } }) => {
      await producer.send({ topic: 'invoices', messages: [{ key, value: 'due' }] });
    },
  }).finally(() => producer.disconnect());
  assert.deepEqual(new Set(keys), new Set(ORDERS));
}

export async function exactlyOnce(broker: RunningBroker): Promise<void> {
  const kafka = kafkaOn(broker);
  const consumer = kafka.consumer({ groupId: 'billing' });
  const createProducer = (): kafkajs.Producer =>
    kafka.producer({ createPartitioner, transactionalId: 'billing' });
  let producer = createProducer();
  await producer.connect();

  /** A new producer ends the old one's transaction. The committed offset then shows where to go on. */
  async function recover(topic: string, partition: number): Promise<void> {
    await producer.disconnect();
    producer = createProducer();
    await producer.connect();
    const admin = kafka.admin();
    const [committed] = await admin
      .fetchOffsets({ groupId: 'billing', topics: [topic] })
      .finally(() => admin.disconnect());
    const { offset } = committed!.partitions.find((each) => each.partition === partition)!;
    consumer.seek({ topic, partition, offset: offset === '-1' ? '0' : offset });
  }

  async function eachMessage({ topic, partition, message }: kafkajs.EachMessagePayload): Promise<void> {
    try {
      const transaction = await producer.transaction();
      await transaction.send({ topic: 'invoices', messages: [{ key: message.key, value: 'due' }] });
      const partitions = [{ partition, offset: String(Number(message.offset) + 1) }];
      await transaction.sendOffsets({ consumerGroupId: 'billing', topics: [{ topic, partitions }] });
      await transaction.commit();
    } catch {
      await recover(topic, partition);
    }
  }

  const keys = await bill(broker, consumer, { autoCommit: false, eachMessage }).finally(() =>
    producer.disconnect(),
  );
  assert.deepEqual(keys, ORDERS);
}
