import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { explore } from '../../src/index.ts';
import { WAIT_MS } from '../support/time-limit.ts';

const retry = { initialRetryTime: 10, maxRetryTime: 100, retries: 20 };

/** No run is given up on a slow machine, unless a test asks for that. */
export const OPTIONS = { topics: { orders: 1 }, pairs: false, runTimeoutMs: WAIT_MS };

export const kafkaOn = ({ brokers }, clientId = 'shop') =>
  new Kafka({ clientId, brokers, logLevel: logLevel.NOTHING, retry });

/** Runs `work` with a connected producer. */
export async function withProducer(broker, { clientId, ...settings }, work) {
  const createPartitioner = Partitioners.DefaultPartitioner;
  const producer = kafkaOn(broker, clientId).producer({ createPartitioner, retry, ...settings });
  await producer.connect();
  await Promise.resolve(work(producer)).finally(() => producer.disconnect());
}

export const send = (producer, value, rest = {}) =>
  producer.send({ topic: 'orders', messages: [{ value }], ...rest });

/** Starts a consumer of `orders` in group `billing`. Its `seen` property lists the values that it has read. */
export async function startConsumer(broker, fromBeginning = true) {
  const consumer = kafkaOn(broker).consumer({ groupId: 'billing', retry, maxWaitTimeInMs: 50 });
  const seen = [];
  await consumer.subscribe({ topic: 'orders', fromBeginning });
  await consumer.run({ eachMessage: async ({ message }) => void seen.push(String(message.value)) });
  return Object.assign(consumer, { seen });
}

export const values = async (broker) => (await broker.records('orders')).map(({ value }) => value);

/** Returns the error of an exploration that must fail. */
export const rejection = (options, test) =>
  explore({ ...OPTIONS, ...options }, test).then(
    ({ report }) => Promise.reject(new Error(`It passed: ${report}`)),
    (error) => error,
  );

export const replays = (cases) => cases.map(({ replay }) => replay);
