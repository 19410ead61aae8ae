import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CreatePartitions } from '../../src/protocol/messages/create-partitions.ts';
import { DescribeConfigs } from '../../src/protocol/messages/describe-configs.ts';
import { withContext } from '../harness/by-hand.ts';
import type { Context } from '../harness/context.ts';
import { launchKafka } from '../kafka/launch.ts';
import { SHORT_SESSION } from '../kafka/node-files.ts';
import { launchOttla } from '../ottla/launch.ts';
import {
  amend,
  appendTo,
  type Edit,
  type Resource,
  resource,
  set,
  Type,
} from '../scenarios/admin/configs.ts';
import { batch } from '../scenarios/support/batches.ts';
import { append, only } from '../scenarios/support/requests.ts';
import { complaintsIn } from './complaints.ts';
import { fill, newProducerId, resumeProducer } from './contents.ts';
import { disposed } from './disposed.ts';
import { readBack } from './read-back.ts';

const RESOURCES: [Resource, Edit[]][] = [
  [resource(Type.topic, 'users.v1'), [set('segment.ms', '5000000'), appendTo('cleanup.policy', 'delete')]],
  [resource(Type.broker, ''), [set('log.roll.ms', '6000000'), set('min.insync.replicas', '1')]],
  [
    resource(Type.broker, 1),
    [set('log.cleaner.backoff.ms', '7000'), set('max.connections.per.ip.overrides', '127.0.0.1:900')],
  ],
  [resource(Type.group, 'billing'), [set('consumer.session.timeout.ms', '50000')]],
  [resource(Type.clientMetrics, 'all'), [set('interval.ms', '8000'), set('match', 'client_id=a.*')]],
];

async function alter(t: Context): Promise<void> {
  for (const [target, edits] of RESOURCES) expect(await amend(t, target, edits)).toBe(0);
  const topics = [{ name: 'users.v1', count: 3, assignments: null }];
  expect(only((await t.call(CreatePartitions, 3, { topics })).results).errorCode).toBe(0);
  await append(t, await t.awaitTopic('users.v1'), [batch([{ key: 'c' }])], 2);
}

async function readAltered(t: Context): Promise<unknown[]> {
  const resources = RESOURCES.map(([target, edits]) => ({
    ...target,
    configurationKeys: edits.map(({ name }) => name),
  }));
  const { results } = await t.call(DescribeConfigs, 4, { resources });
  return results.flatMap(({ configs }) =>
    configs.map(({ name, value, configSource }) => `${name}=${value} from ${configSource}`).sort(),
  );
}

for (const [ending, end] of [
  ['stopped', 'stop'],
  ['was killed on', 'kill'],
] as const) {
  test(`Kafka serves a directory that Ottla ${ending}, and repairs nothing`, async () => {
    const ottla = await disposed(launchOttla());
    const filled = await withContext(ottla.address, fill);
    await withContext(ottla.address, alter);
    const altered = await withContext(ottla.address, readAltered);
    expect(altered).toHaveLength(9);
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
      expect(await readAltered(t)).toEqual(altered);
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
