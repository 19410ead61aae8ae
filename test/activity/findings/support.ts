import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { onTestFinished } from 'vitest';
import { startBroker } from '../../../src/index.ts';
import { kitOn } from '../../testing/support.ts';

/** Starts a broker. `app` returns a kafkajs producer that is not connected yet, and gives up after three retries. */
export async function findingsOn(options = {}, start = startBroker) {
  const config = { 'offsets.topic.num.partitions': 1, 'transaction.state.log.num.partitions': 1 };
  const kit = await kitOn(
    { topics: { orders: 1 }, ...options, config: { ...config, ...options.config } },
    start,
  );
  const retry = { initialRetryTime: 5, maxRetryTime: 20, retries: 3 };
  const kafka = (settings) =>
    new Kafka({
      clientId: 'app',
      brokers: kit.broker.brokers,
      logLevel: logLevel.NOTHING,
      retry,
      ...settings,
    });
  function app(settings = {}, producerSettings = {}) {
    const producer = kafka(settings).producer({
      createPartitioner: Partitioners.DefaultPartitioner,
      ...producerSettings,
    });
    onTestFinished(() => producer.disconnect());
    const send = async (messages, topic = 'orders') => {
      await producer.connect();
      return producer.send({ topic, messages });
    };
    return { send };
  }
  return { ...kit, kafka, app, codes: async () => (await kit.broker.findings()).map(({ code }) => code) };
}

/** Picks a free port, which refuses connections until `forwardTo` has given it an address. */
export async function portForwarder() {
  let target;
  const server = createServer((socket) => {
    socket.on('error', () => {});
    const onward = connect(target).on('error', () => socket.destroy());
    socket.pipe(onward).pipe(socket);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  onTestFinished(() => void server.close());
  return {
    port,
    async forwardTo(address) {
      const [host, targetPort] = address.split(':');
      target = { host, port: Number(targetPort) };
      await once(server.listen(port, '127.0.0.1'), 'listening');
    },
  };
}
