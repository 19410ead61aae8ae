import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import type { Broker } from '../harness/broker.ts';
import { withContext } from '../harness/by-hand.ts';
import { launchKafka } from '../kafka/launch.ts';
import { launchOttla } from '../ottla/launch.ts';
import { batch } from '../scenarios/support/batches.ts';
import { produce } from '../scenarios/support/requests.ts';
import { complaintsIn } from './complaints.ts';
import { fill, readBack } from './contents.ts';

/** A killed broker is still registered, and Kafka waits out that session before it takes the id. */
const SHORT_SESSION = { 'broker.session.timeout.ms': '2000', 'broker.heartbeat.interval.ms': '500' };

async function disposed(launching: Promise<Broker>): Promise<Broker> {
  const broker = await launching;
  onTestFinished(() => broker.dispose());
  return broker;
}

for (const [ending, end] of [
  ['stopped', 'stop'],
  ['was killed on', 'kill'],
] as const) {
  test(`Kafka serves a directory that Ottla ${ending}, and repairs nothing`, async () => {
    const ottla = await disposed(launchOttla());
    const { orders, producerId, lastBatch, lastBatchOffset } = await withContext(ottla.address, fill);
    const written = await withContext(ottla.address, readBack);
    expect(Object.keys(written).sort()).toEqual([
      'clusterId',
      'group billing',
      'group workers',
      'topic __consumer_offsets',
      'topic orders',
      'topic users.v1',
    ]);
    await ottla[end]();

    const kafka = await disposed(launchKafka({ dataDir: ottla.dataDir, settings: SHORT_SESSION }));

    await withContext(kafka.address, async (t) => {
      expect(await readBack(t)).toEqual(written);
      expect(await produce(t, orders, lastBatch, { partition: 1 })).toMatchObject({
        errorCode: 0,
        baseOffset: lastBatchOffset,
      });
      expect(await produce(t, orders, batch(['new']), { partition: 1 })).toMatchObject({
        errorCode: 0,
        baseOffset: lastBatchOffset + 1n,
      });
      expect((await t.call(InitProducerId, 5, { transactionalId: null })).producerId).toBeGreaterThan(
        producerId,
      );
    });
    expect.soft(complaintsIn(kafka.log())).toEqual([]);
    // Kafka scans its logs after a crash, and only then.
    expect(kafka.log().includes('no clean shutdown file was found')).toBe(end === 'kill');
  });
}

test("a repair does show in Kafka's log", async () => {
  const ottla = await disposed(launchOttla());
  await withContext(ottla.address, fill);
  await ottla.kill();
  const folder = join(ottla.dataDir, 'orders-0');
  const lastSegment = readdirSync(folder)
    .filter((name) => name.endsWith('.log'))
    .sort()
    .at(-1)!;
  appendFileSync(join(folder, lastSegment), Buffer.alloc(100, 0xff));

  const kafka = await disposed(launchKafka({ dataDir: ottla.dataDir, settings: SHORT_SESSION }));

  expect(complaintsIn(kafka.log()).join('\n')).toContain('orders-0');
});
