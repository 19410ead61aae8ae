/**
 * Stores V8's bytecode for the chunks of a start. V8 compiles a function at its first call, and caches only what it has
 * compiled. So the built broker first serves a record to a consumer group. A cache of every function would be twice as
 * large, and a start would spend longer on reading it than it saves.
 */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import kafkajs from 'kafkajs';

const TIMEOUT_MS = 60_000;

async function produceAndConsume(brokers: string[]): Promise<void> {
  const kafka = new kafkajs.Kafka({ brokers, logLevel: kafkajs.logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  const consumer = kafka.consumer({ groupId: 'rehearsal', maxWaitTimeInMs: 10 });
  try {
    await Promise.all([producer.connect(), consumer.connect()]);
    await producer.send({ topic: 'rehearsal', messages: [{ value: 'record' }] });
    await consumer.subscribe({ topic: 'rehearsal', fromBeginning: true });
    await new Promise((resolve, reject) => {
      consumer.on(consumer.events.END_BATCH_PROCESS, resolve);
      consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
      consumer.run({ eachMessage: async () => {} }).catch(reject);
    });
  } finally {
    await Promise.all([producer.disconnect(), consumer.disconnect()]);
  }
}

/** Runs `dist/cli.cjs` or `dist/index.cjs` on loopback, and returns the bytecode of each chunk that it compiled, by path. */
export async function rehearse(entry: string): Promise<Map<string, Buffer>> {
  const dataDir = fs.mkdtempSync(path.join(os.tmpdir(), 'ottla-build-'));
  const child = fork(path.join(import.meta.dirname, 'rehearsal.js'), [entry, dataDir], {
    // The builder's KAFKA_* and OTTLA_* variables must not configure this broker.
    env: { SystemRoot: process.env.SystemRoot },
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    timeout: TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  const exited = once(child, 'exit');
  const failed = exited.then(() => Promise.reject(new Error('the broker ended early')));
  const nextMessage = async <T>(): Promise<T> => (await once(child, 'message'))[0] as T;
  async function run(): Promise<Map<string, Buffer>> {
    await produceAndConsume(await nextMessage());
    child.send('done');
    return nextMessage();
  }
  try {
    return await Promise.race([run(), failed]);
  } finally {
    child.kill('SIGKILL');
    await exited;
    fs.rmSync(dataDir, { recursive: true, force: true });
  }
}
