/** From the spawn of a broker on a new directory to the first record that a kafkajs group reads. */
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import library, { type Consumer } from 'kafkajs';
import type { BrokerProcess } from '../../compat/harness/broker-process.ts';
import { within } from '../../compat/harness/wait.ts';
import { KAFKA, OTTLA, serverOf } from '../brokers.ts';
import { interleave } from '../rounds.ts';
import type { Section } from '../section.ts';
import { residentMiB } from '../usage.ts';

const TOPIC = 'first';
const RETRY_MS = 20;
const PATIENCE_MS = 60_000;

/** With kafkajs's own back-off, the figure would be the length of its waits. */
const retry = {
  initialRetryTime: RETRY_MS,
  maxRetryTime: RETRY_MS,
  factor: 0,
  multiplier: 1,
  retries: PATIENCE_MS / RETRY_MS,
};

interface Start {
  readonly elapsedMs: number;
  readonly residentMiB: number;
}

function firstValue(consumer: Consumer): Promise<string> {
  return new Promise((resolve, reject) => {
    // A join while the coordinator loads is a crash to kafkajs, which then restarts after the retry time.
    consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || reject(payload.error));
    consumer.run({ eachMessage: async ({ message }) => resolve(String(message.value)) }).catch(reject);
  });
}

async function firstRecord(broker: BrokerProcess): Promise<Start> {
  const kafka = new library.Kafka({ brokers: [serverOf(broker)], retry, logLevel: library.logLevel.NOTHING });
  const admin = kafka.admin({ retry });
  const producer = kafka.producer({ retry, allowAutoTopicCreation: false });
  // The short wait only ends the round sooner: the record is there before the first fetch.
  const consumer = kafka.consumer({ groupId: 'first', retry, maxWaitTimeInMs: 100 });
  const value = randomUUID();

  const spawnedMs = performance.now();
  broker.spawn();
  await admin.connect();
  // kafkajs's wait for leaders starts with a fixed sleep. The producer's retries do the same job.
  await admin.createTopics({ topics: [{ topic: TOPIC, numPartitions: 1 }], waitForLeaders: false });
  await producer.connect();
  await producer.send({ topic: TOPIC, messages: [{ value }] });
  await consumer.connect();
  await consumer.subscribe({ topic: TOPIC, fromBeginning: true });
  const received = await firstValue(consumer);
  const start = { elapsedMs: performance.now() - spawnedMs, residentMiB: residentMiB(broker) };

  assert.equal(received, value, 'The group read another record than the one that was sent');
  await Promise.all([admin.disconnect(), producer.disconnect(), consumer.disconnect()]);
  return start;
}

export const start: Section = {
  name: 'start',
  defaultRounds: 5,
  needsKafka: true,

  async measure(run) {
    const results = await interleave([OTTLA, KAFKA], run, ({ name, prepare }) =>
      run.scope.nested(async (scope) => {
        const broker = await scope.own(prepare);
        return within(PATIENCE_MS, 'The first record', firstRecord(broker)).catch((cause: unknown) => {
          throw new Error(`${name} served no first record. Its log:\n${broker.log().slice(-2000)}`, {
            cause,
          });
        });
      }),
    );
    return [
      {
        label: "spawn to a group's first record",
        unit: 'ms',
        ...results((result) => result.elapsedMs),
        target: { of: 'speedup', is: 'at least', bound: 10 },
      },
      {
        label: 'resident memory then',
        unit: 'MiB',
        ...results((result) => result.residentMiB),
        target: { of: 'ratio', is: 'at most', bound: 1 / 5 },
      },
    ];
  },
};
