import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { onTestFinished } from 'vitest';
import { startBroker } from '../../src/index.ts';
import { rawClient } from '../support/broker.ts';
import { WAIT_MS } from '../support/time-limit.ts';

const retry = { initialRetryTime: 10, maxRetryTime: 100, retries: 10 };

/**
 * Starts a broker, and returns it with functions that create its clients. The clients are disconnected before it
 * closes.
 */
export async function kitOn(options = {}, start = startBroker) {
  const broker = await start(options);
  onTestFinished(() => broker.close());
  const kafkaAs = (clientId) =>
    new Kafka({ clientId, brokers: broker.brokers, logLevel: logLevel.NOTHING, retry });

  async function connected(client) {
    onTestFinished(() => client.disconnect());
    await client.connect();
    return client;
  }
  const producer = ({ clientId, ...settings } = {}) =>
    connected(
      kafkaAs(clientId).producer({ createPartitioner: Partitioners.DefaultPartitioner, retry, ...settings }),
    );

  /** Starts a consumer. Its `seen` property lists the values that it has read. */
  async function consumer(
    groupId,
    { topic = 'orders', fromBeginning = false, maxWaitTimeInMs = 5000, ...running } = {},
  ) {
    const client = await connected(
      kafkaAs().consumer({ groupId, retry, heartbeatInterval: 50, maxWaitTimeInMs }),
    );
    const seen = [];
    await client.subscribe({ topic, fromBeginning });
    await client.run({
      eachMessage: async ({ message }) => void seen.push(String(message.value)),
      ...running,
    });
    return Object.assign(client, { seen });
  }

  function dial() {
    const [host, port] = broker.brokers[0].split(':');
    return rawClient({ host, port: Number(port) });
  }
  const values = async (topic = 'orders') => (await broker.records(topic)).map(({ value }) => value);
  return { broker, producer, consumer, dial, values, admin: () => connected(kafkaAs().admin()) };
}

export const valued = (...values) => values.map((value) => ({ value }));

/** Returns the message with which a call fails. */
export const failure = (promise) =>
  promise.then(
    () => 'it succeeded',
    ({ message }) => message,
  );

/** The options for a wait that must not be over yet, or whose explanation the test wants to read. */
export const NOW = { timeoutMs: 0 };

/** The options for a wait that must succeed. The kit's default timeout would fail it on a busy machine. */
export const PATIENT = { timeoutMs: WAIT_MS };
