import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import kafkajs from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { startBroker } from '../../../src/index.ts';
import { wineLacks } from '../../support/platform.ts';

const CONSUMER = fileURLToPath(new URL('consumer.js', import.meta.url));
const KAFKAJS_SESSION_MS = 30_000;

/** Runs a consumer up to its first commit, kills it, and gives what it has read. */
async function consumeAndDie(address: string): Promise<string[]> {
  const child = spawn(process.execPath, [CONSUMER, address], { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const closed = once(child, 'exit');
  const values = [];
  for await (const line of createInterface(child.stdout)) {
    if (line === 'committed') break;
    values.push(line);
  }
  child.kill('SIGKILL');
  await closed;
  return values;
}

test('a kafkajs consumer that is killed and started again resumes without waiting out its old session', async () => {
  wineLacks("a reliable close of a killed process's sockets");
  const broker = await startBroker({ topics: { orders: 1 } });
  onTestFinished(() => broker.close());
  const kafka = new kafkajs.Kafka({ brokers: broker.brokers, logLevel: kafkajs.logLevel.NOTHING });
  const producer = kafka.producer();
  await producer.connect();
  onTestFinished(() => producer.disconnect());

  await producer.send({ topic: 'orders', messages: [{ value: 'first' }] });
  expect(await consumeAndDie(broker.brokers[0]!)).toEqual(['first']);
  await producer.send({ topic: 'orders', messages: [{ value: 'second' }] });
  const startMs = performance.now();
  expect(await consumeAndDie(broker.brokers[0]!)).toEqual(['second']);
  expect(performance.now() - startMs).toBeLessThan(KAFKAJS_SESSION_MS / 3);
});
