import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import library, { type Consumer } from 'kafkajs';
import { within } from '../compat/harness/wait.ts';

const TOPIC = 'first';
const RETRY_MS = 20;
const PATIENCE_MS = 60_000;

/** kafkajs retries at a fixed short interval here. With its own back-off, the figure would only measure its waits. */
const retry = {
  initialRetryTime: RETRY_MS,
  maxRetryTime: RETRY_MS,
  factor: 0,
  multiplier: 1,
  retries: PATIENCE_MS / RETRY_MS,
};

function firstValue(consumer: Consumer): Promise<string> {
  return new Promise((resolve, reject) => {
    // kafkajs reports a crash if it joins while the coordinator loads, and then restarts after the retry time.
    consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || reject(payload.error));
    consumer.run({ eachMessage: async ({ message }) => resolve(String(message.value)) }).catch(reject);
  });
}

/**
 * Calls `begin`, which starts a broker and returns its address. Then kafkajs creates a topic, produces a record and
 * reads it in a group. `atRecord` is called as soon as the consumer has the record.
 */
export function firstRecord<T>(
  begin: () => string | Promise<string>,
  atRecord: (elapsedMs: number) => T,
): Promise<T> {
  async function roundTrip(): Promise<T> {
    const value = randomUUID();
    const begunMs = performance.now();
    const kafka = new library.Kafka({ brokers: [await begin()], retry, logLevel: library.logLevel.NOTHING });
    const admin = kafka.admin({ retry });
    const producer = kafka.producer({ retry, allowAutoTopicCreation: false });
    // The short wait only ends the round sooner: the record is there before the first fetch.
    const consumer = kafka.consumer({ groupId: 'first', retry, maxWaitTimeInMs: 100 });
    await admin.connect();
    // kafkajs's wait for leaders starts with a fixed sleep. The producer's retries do the same job.
    await admin.createTopics({ topics: [{ topic: TOPIC, numPartitions: 1 }], waitForLeaders: false });
    await producer.connect();
    await producer.send({ topic: TOPIC, messages: [{ value }] });
    await consumer.connect();
    await consumer.subscribe({ topic: TOPIC, fromBeginning: true });
    const received = await firstValue(consumer);
    const result = atRecord(performance.now() - begunMs);

    assert.equal(received, value, 'The group read another record than the one that was sent');
    await Promise.all([admin.disconnect(), producer.disconnect(), consumer.disconnect()]);
    return result;
  }
  return within(PATIENCE_MS, 'The first record', roundTrip());
}
