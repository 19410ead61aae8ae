import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { onTestFinished } from 'vitest';
import { connectBroker, startBroker } from '../../src/index.ts';
import { REMOTE_SNAPSHOT_ID } from '../../src/testing/snapshot.ts';
import { rawClient } from '../support/broker.ts';
import { tempDir } from '../support/fixtures.ts';
import { WAIT_MS } from '../support/time-limit.ts';

const retry = { initialRetryTime: 10, maxRetryTime: 100, retries: 10 };

/** The kit's cases run twice, as vitest.config.ts says. In the second run, `kitOn` gives a kit from `connectBroker`. */
export const IS_REMOTE = process.env.TEST_KIT === 'remote';

/** The reason to skip a case in the remote run. */
export const FORKS_IN_PROCESS = "only a snapshot in the broker's process can be forked without save()";

/** Starts a broker with HTTP and connects to it. A snapshot to start from is saved first, as a user would do. */
async function startAndConnect({ from, ...options }, start) {
  const saved = from?.[REMOTE_SNAPSHOT_ID] && tempDir();
  if (saved) await from.save(saved);
  // The routes load at the first request, which could outlast its deadline while their source is compiled.
  await import('../../src/http/api/app.ts');
  const local = await start({ ...options, from: saved ?? from, http: true });
  onTestFinished(() => local.close());
  return { local, broker: await connectBroker(local.url) };
}

/**
 * Starts a broker, and returns its kit with functions that create its clients. The clients are disconnected before it
 * closes. `local` is always the kit in the broker's process.
 */
export async function kitOn(options = {}, start = startBroker) {
  const { local, broker = local } = IS_REMOTE
    ? await startAndConnect(options, start)
    : { local: await start(options) };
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
  return { broker, local, producer, consumer, dial, values, admin: () => connected(kafkaAs().admin()) };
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
