/** Declares three tests of `explore` with a runner's own `test`. Each runner has its own way to catch uncaught errors. */
const assert = require('node:assert');
const events = require('node:events');
const { Kafka, logLevel, Partitioners } = require('kafkajs');

const REPLAY = 'lost-reply:Produce#1:orders@checkout';

async function placeOrder({ brokers }, retries) {
  const retry = { retries, initialRetryTime: 10 };
  const kafka = new Kafka({ clientId: 'checkout', brokers, retry, logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  try {
    await producer.send({ topic: 'orders', messages: [{ value: 'o-1' }] });
  } finally {
    await producer.disconnect();
  }
}

module.exports = function cases(test, { explore }) {
  test('a search finds a doubled order', async () => {
    const searching = explore({ topics: { orders: 1 }, maxRuns: 4 }, async (broker) => {
      await placeOrder(broker, 5);
      assert.strictEqual((await broker.records('orders')).length, 1);
    });
    await assert.rejects(searching, (error) => {
      assert.ok(error instanceof Error);
      const found = error.failures.map(({ replay, repeats, cause }) => [replay, repeats, cause.actual]);
      assert.strictEqual(found.join(), `${REPLAY},true,2`, error.message);
      return true;
    });
  });

  test('a rejection that the app leaves unhandled fails its run, and not the runner', async () => {
    const replaying = explore({ topics: { orders: 1 }, replay: REPLAY }, async (broker) => {
      await new Promise((resolve) => void placeOrder(broker, 0).finally(resolve));
    });
    await assert.rejects(replaying, ({ failures }) => failures[0].cause.name.startsWith('KafkaJS'));
  });

  test('an exception that a run throws after its end only gets a warning', async () => {
    const [released, thrown] = [new events.EventEmitter(), new events.EventEmitter()];
    await explore({ topics: { orders: 1 }, replay: REPLAY }, async (broker) => {
      await placeOrder(broker, 5);
      void events.once(released, 'done').then(() =>
        setImmediate(() => {
          setImmediate(() => thrown.emit('done'));
          throw new Error('too late');
        }),
      );
    });
    released.emit('done');
    await events.once(thrown, 'done');
  });
};
