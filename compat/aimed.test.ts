/** Tests `npm run compat -- --broker` as a user runs it. */
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { ListGroups } from '../src/protocol/messages/list-groups.ts';
import { Metadata } from '../src/protocol/messages/metadata.ts';
import { OffsetCommit } from '../src/protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../src/protocol/messages/offset-fetch.ts';
import type { Broker } from './harness/broker.ts';
import { withContext } from './harness/by-hand.ts';
import { type CommandResult, runCommand } from './harness/command.ts';
import type { Context } from './harness/context.ts';
import { launchKafka } from './kafka/launch.ts';
import { launchOttla } from './ottla/launch.ts';
import { batch, valuesOf } from './scenarios/support/batches.ts';
import { append, createLog, fetch, only } from './scenarios/support/requests.ts';

/** The run must leave these topics alone. The second looks like a leftover of another run. */
const FOREIGN = ['orders', 'ottla-compat-000000000000-00000000-log'];

function aimAt({ address }: Broker, ...args: string[]): Promise<CommandResult> {
  const script = fileURLToPath(new URL('run.ts', import.meta.url));
  return runCommand(process.execPath, [
    '--import',
    'tsx',
    script,
    '--broker',
    `${address.host}:${address.port}`,
    ...args,
  ]);
}

/** Lists every topic with its id, every group with its offset, and the records of the `FOREIGN` topics. */
async function inventory(t: Context): Promise<unknown> {
  const { topics } = await t.call(Metadata, 12, { topics: null });
  const { groups } = await t.call(ListGroups, 0, {});
  const contents = FOREIGN.map(async (name) => {
    const offsets = await t.call(OffsetFetch, 7, { groupId: name, topics: null });
    return [
      valuesOf(await fetch(t, { name, id: '' })),
      only(only(offsets.topics).partitions).committedOffset,
    ];
  });
  return {
    topics: topics.map(({ name, topicId }) => `${name} ${topicId}`).sort(),
    groups: groups.map(({ groupId }) => groupId).sort(),
    contents: await Promise.all(contents),
  };
}

test('aimed at a second Kafka, it finds no difference and leaves exactly what was there', async ({
  onTestFinished,
}) => {
  const settings = { 'node.id': '7', 'group.initial.rebalance.delay.ms': '0' };
  const kafka = await launchKafka({ settings });
  onTestFinished(() => kafka.dispose());
  const before = await withContext(kafka.address, async (t) => {
    for (const name of FOREIGN) {
      await append(t, await createLog(t, name), [batch(['kept'])]);
      await t.call(OffsetCommit, 8, {
        groupId: name,
        topics: [{ name, partitions: [{ committedOffset: 1 }] }],
      });
    }
    return inventory(t);
  });
  expect(before).toMatchObject({ groups: FOREIGN, contents: FOREIGN.map(() => [['kept'], 1n]) });

  const { exitCode, stdout, stderr } = await aimAt(kafka);

  expect(exitCode, stdout.replace(/^same .*\n/gm, '') + stderr).toBe(0);
  expect(stdout).toMatch(/ \d{3,} with no difference, 0 with allowed differences, 0 failed/);
  expect(await withContext(kafka.address, inventory)).toEqual(before);
});

test('aimed at a broker that differs, it names the field and both values, and fails', async ({
  onTestFinished,
}) => {
  // No assertion pins this setting, so only the comparison of transcripts can catch it.
  const ottla = await launchOttla({ strict: true, settings: { 'log.index.interval.bytes': '8192' } });
  onTestFinished(() => ottla.dispose());

  const { exitCode, stdout } = await aimAt(ottla, '--only', 'describe-configs: every version');

  expect(stdout).toContain("results[0].configs[index.interval.bytes].value: Kafka '4096', the broker '8192'");
  expect(exitCode).toBe(1);
});
