/**
 * Tests what Ottla does with a real Kafka's directory when it cannot know that Kafka's settings, or what it will write
 * next.
 */
import { expect, test } from 'vitest';
import { IncrementalAlterConfigs } from '../../../src/protocol/messages/incremental-alter-configs.ts';
import { awaitIdleCleaner, awaitRetention } from '../../cleaning/canaries.ts';
import { EAGER_CLEANING } from '../../cleaning/settings.ts';
import { withContext } from '../../harness/by-hand.ts';
import { launchKafka } from '../../kafka/launch.ts';
import { SHORT_SESSION } from '../../kafka/node-files.ts';
import { launchOttla } from '../../ottla/launch.ts';
import { batch, T0, valuesOf } from '../../scenarios/support/batches.ts';
import { append, fetch } from '../../scenarios/support/requests.ts';
import { complaintsIn } from '../complaints.ts';
import { disposed } from '../disposed.ts';

async function valuesIn(t, name, count) {
  const [topic, values] = [await t.awaitTopic(name), []];
  for (let more = true; more && values.length < count;) {
    const found = valuesOf(await fetch(t, topic, { fetchOffset: values.length }));
    more = found.length > 0;
    values.push(...found);
  }
  return values;
}

test("records that Kafka kept by its server.properties outlast Ottla's defaults, turn after turn", async () => {
  const settings = { ...SHORT_SESSION, 'log.retention.ms': '-1', 'log.cleanup.policy': 'compact' };
  const kafka = await disposed(launchKafka({ settings }));
  const configsByName = {
    plain: {},
    limited: { 'retention.ms': '1000' },
    deleting: { 'cleanup.policy': 'delete' },
  };
  const names = [];
  const write = async (t, name) => {
    await append(t, await t.awaitTopic(name), [batch([{ key: 'k', value: 'old' }])]);
    names.push(name);
  };
  const expectAllKept = async (t) => {
    for (const name of names) expect(await valuesIn(t, name, 1), name).toEqual(['old']);
  };
  const ottlaTurn = async (more) => {
    const ottla = await disposed(launchOttla({ dataDir: kafka.dataDir, settings: EAGER_CLEANING }));
    await withContext(ottla.address, async (t) => {
      await awaitRetention(t);
      await expectAllKept(t);
      await more?.(t);
    });
    await ottla.stop();
  };

  await withContext(kafka.address, async (t) => {
    for (const [name, configs] of Object.entries(configsByName))
      await write(t, (await t.createTopic(name, { configs })).name);
  });
  await kafka.stop();
  await ottlaTurn();
  let madeByOttla;
  await ottlaTurn(async (t) => void (madeByOttla = await t.createTopic('later')));

  await kafka.start();
  await withContext(kafka.address, async (t) => {
    await expectAllKept(t);
    await write(t, madeByOttla.name);
  });
  expect(complaintsIn(kafka.log())).toEqual([]);
  await kafka.stop();
  await ottlaTurn();
});

test('--from serves what a running Kafka had, after that has compacted it', async () => {
  const kafka = await disposed(launchKafka({ settings: EAGER_CLEANING }));
  const values = Array.from({ length: 8 }, (_, index) => String(index).repeat(20_000));
  const record = (value, index) => batch([{ key: 'k', value }], { timestamp: T0 + 10 * index });
  const configs = { 'cleanup.policy': 'compact', 'segment.ms': '1', 'min.compaction.lag.ms': `${2 ** 50}` };

  await withContext(kafka.address, async (t) => {
    const topic = await t.createTopic('users', { configs });
    await append(t, topic, values.map(record));
    const ottla = await disposed(launchOttla({ dataDir: kafka.dataDir, untouched: true }));

    const lift = { name: 'min.compaction.lag.ms', value: '0', configOperation: 0 };
    await t.call(IncrementalAlterConfigs, 1, {
      resources: [{ resourceType: 2, resourceName: topic.name, configs: [lift] }],
    });
    await awaitIdleCleaner(t);
    expect(await valuesIn(t, topic.name, 1)).not.toContain(values[0]);

    expect(await withContext(ottla.address, (copy) => valuesIn(copy, topic.name, 8))).toEqual(values);
    expect(ottla.log()).not.toMatch(/damaged/);
  });
});
