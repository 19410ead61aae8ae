import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import kafkajs from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { startBroker } from '../../../src/index.ts';

const CONSUMER = fileURLToPath(new URL('consumer.js', import.meta.url));

/**
 * Runs a consumer up to its first commit, kills it, and returns the values that it has read. `produce` is called only
 * once the consumer has joined, or the record might go to its killed predecessor, whose sockets can outlast it briefly.
 */
async function consumeAndDie(address: string, produce: () => Promise<unknown>): Promise<string[]> {
  const child = spawn(process.execPath, [CONSUMER, address], { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const closed = once(child, 'exit');
  const values = [];
  for await (const line of createInterface(child.stdout)) {
    if (line === 'committed') break;
    if (line === 'joined') await produce();
    else values.push(line);
  }
  child.kill('SIGKILL');
  await closed;
  return values;
}

test('a kafkajs consumer that is killed and started again resumes without waiting out its old session', async () => {
  const broker = await startBroker({ topics: { orders: 1 } });
  onTestFinished(() => broker.close());
  const kafka = new kafkajs.Kafka({ brokers: broker.brokers, logLevel: kafkajs.logLevel.NOTHING });
  const producer = kafka.producer();
  await producer.connect();
  onTestFinished(() => producer.disconnect());

  for (const value of ['first', 'second']) {
    const produce = () => producer.send({ topic: 'orders', messages: [{ value }] });
    expect(await consumeAndDie(broker.brokers[0]!, produce)).toEqual([value]);
  }
});
