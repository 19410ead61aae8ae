import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withContext } from '../harness/by-hand.ts';
import { launchKafka } from '../kafka/launch.ts';
import { SHORT_SESSION } from '../kafka/node-files.ts';
import { launchOttla } from '../ottla/launch.ts';
import { complaintsIn } from './complaints.ts';
import { fill, newProducerId, resumeProducer } from './contents.ts';
import { disposed } from './disposed.ts';
import { readBack } from './read-back.ts';

for (const [ending, end] of [
  ['stopped', 'stop'],
  ['was killed on', 'kill'],
] as const) {
  test(`Kafka serves a directory that Ottla ${ending}, and repairs nothing`, async () => {
    const ottla = await disposed(launchOttla());
    const filled = await withContext(ottla.address, fill);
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
      await resumeProducer(t, filled);
      expect(await newProducerId(t)).toBeGreaterThan(filled.producerId);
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
