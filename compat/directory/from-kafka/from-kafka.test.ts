import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ErrorCode } from '../../../src/protocol/errors.ts';
import { DeleteTopics } from '../../../src/protocol/messages/delete-topics.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { type Broker, type LaunchOptions, started } from '../../harness/broker.ts';
import { withContext } from '../../harness/by-hand.ts';
import type { Context } from '../../harness/context.ts';
import { IS_FULL_RUN } from '../../harness/full.ts';
import { until } from '../../harness/wait.ts';
import { kafkaFromJars } from '../../kafka/from-jars.ts';
import { launchKafka } from '../../kafka/launch.ts';
import { kafkaWithZooKeeper } from '../../kafka/with-zookeeper.ts';
import { launchOttla } from '../../ottla/launch.ts';
import { assertImitated } from '../../releases/negotiation.ts';
import { batch } from '../../scenarios/support/batches.ts';
import { append, listOffset, only } from '../../scenarios/support/requests.ts';
import { complaintsIn } from '../complaints.ts';
import { fill, newProducerId, resumeProducer, writeMore, type Written } from '../contents.ts';
import { disposed } from '../disposed.ts';
import { fingerprintOf } from '../files.ts';
import { type Contents, readBack, readBatches } from '../read-back.ts';
import { expectSound } from '../sound.ts';
import {
  awaitTrimmedMetadata,
  EAGER_CLEANER,
  EAGER_SNAPSHOTS,
  writeCompacted,
  writeOldFormats,
  writeTransactions,
} from './histories.ts';

const SETTINGS = {
  ...EAGER_CLEANER,
  'group.initial.rebalance.delay.ms': '0',
  'transaction.state.log.num.partitions': '2',
};

interface Left {
  readonly written: Written;
  readonly contents: Contents;
}

const UNSTABLE = `error ${ErrorCode.UNSTABLE_OFFSET_COMMIT}`;

/** While the transaction is open, a broker tells the client to ask again. */
async function stableOffsetUnderOpenTransaction(t: Context): Promise<bigint | string> {
  const topics = [{ name: 'payments', partitionIndexes: [3] }];
  const reply = await t.call(OffsetFetch, 7, { groupId: 'ledger', topics, requireStable: true });
  const { errorCode, committedOffset } = only(only(reply.topics).partitions);
  return errorCode === 0 ? committedOffset : `error ${errorCode}`;
}

/** Fills the broker and reads it back. This also checks that the broker serves the transactions as intended. */
function fillAndRead(writer: Broker, more?: (t: Context) => Promise<unknown>): Promise<Left> {
  return withContext(writer.address, async (t) => {
    const written = await fill(t);
    await writeTransactions(t);
    await writeCompacted(t);
    await more?.(t);
    const contents = await readBack(t);
    expect(contents['topic payments']!.logs[0]).toMatchObject({ end: 12, lastStableOffset: 8 });
    expect(contents['group ledger']).toMatchObject({
      offsets: {
        'payments-0': { committedOffset: 1n },
        'payments-1': { committedOffset: 101n },
        'payments-3': { committedOffset: 1n },
        'payments-4': { committedOffset: 104n },
      },
    });
    expect(await stableOffsetUnderOpenTransaction(t)).toBe(UNSTABLE);
    return { written, contents };
  });
}

async function highestProducerId(t: Context, contents: Contents): Promise<bigint> {
  let highest = -1n;
  for (const name of ['orders', 'payments', 'profiles']) {
    for (const partition of contents[`topic ${name}`]!.logs.keys()) {
      for (const { producerId } of await readBatches(t, await t.awaitTopic(name), partition)) {
        if (producerId > highest) highest = producerId;
      }
    }
  }
  return highest;
}

/**
 * Serves the directory with `--from`, then with `--data-dir`, and then after a restart. Returns what it holds in the
 * end.
 */
async function proveOnOttla(dataDir: string, { written, contents }: Left): Promise<Left> {
  const serveAndWrite = (t: Context): Promise<Left> => serveThenWrite(t, { written, contents }, 'ottla');
  const fingerprint = fingerprintOf(dataDir);
  await expectSound(dataDir);
  // The records are years old, and no retention check may take them.
  const settings = { 'log.retention.check.interval.ms': '50' };
  const visitor = await disposed(launchOttla({ dataDir, settings, untouched: true }));
  await withContext(visitor.address, serveAndWrite);
  await visitor.stop();
  expect(fingerprintOf(dataDir)).toEqual(fingerprint);

  const ottla = await disposed(launchOttla({ dataDir, settings }));
  let left = await withContext(ottla.address, serveAndWrite);
  for (const end of ['kill', 'stop'] as const) {
    await ottla[end]();
    await ottla.start();
    left = await withContext(ottla.address, (t) => serveThenWrite(t, left, `after-${end}`));
  }
  await ottla.stop();
  await expectSound(dataDir);
  return left;
}

async function serveThenWrite(t: Context, { written, contents }: Left, label: string): Promise<Left> {
  expect(await readBack(t), `before ${label} is written`).toEqual(contents);
  expect(await stableOffsetUnderOpenTransaction(t)).toBe(UNSTABLE);
  expect(await newProducerId(t)).toBeGreaterThan(await highestProducerId(t, contents));
  // The topic's id is looked up again, because an adopted topic may have been given a new one.
  const more = await writeMore(t, { ...written, orders: await t.awaitTopic('orders') }, label);
  for (const name of ['payments', 'profiles', 'magic0', 'magic1']) {
    if (`topic ${name}` in contents) await append(t, await t.awaitTopic(name), [batch([{ key: label }])]);
  }
  return { written: more, contents: await readBack(t) };
}

/** Waits until retention has deleted an old record, so that it has had its chance with every other topic. */
async function awaitRetention(t: Context): Promise<void> {
  const canary = await t.createTopic('canary');
  await append(t, canary, [batch(['old'])]);
  await until(
    'a retention check',
    () => listOffset(t, canary, -2),
    ({ offset }) => offset === 1n,
  );
  await t.call(DeleteTopics, 5, { topicNames: [canary.name], timeoutMs: 30_000 });
  await t.main.callUntil(Metadata, 11, { topics: null }, ({ topics }) =>
    topics.every(({ name }) => name !== canary.name),
  );
}

async function proveOnKafka(
  options: LaunchOptions,
  { written, contents }: Left,
  first?: (t: Context) => Promise<void>,
): Promise<void> {
  const kafka = await disposed(launchKafka(options));
  await withContext(kafka.address, async (t) => {
    await first?.(t);
    expect(await readBack(t)).toEqual(contents);
    expect(await stableOffsetUnderOpenTransaction(t)).toBe(UNSTABLE);
    await resumeProducer(t, written);
  });
  expect(complaintsIn(kafka.log())).toEqual([]);
}

test('Ottla serves a directory that Kafka 4.4.0 was killed on, and hands it back', async () => {
  const kafka = await disposed(launchKafka({ settings: SETTINGS }));
  const { dataDir } = kafka;
  const left = await fillAndRead(kafka);
  await kafka.kill();
  expect(readdirSync(join(dataDir, 'payments-0')).join()).toContain('.txnindex');

  await proveOnKafka({ dataDir, settings: SETTINGS }, await proveOnOttla(dataDir, left));
});

/**
 * Before 4.0, deleting a group that never had members wrote tombstones for its offsets and none for the group. From
 * such a log Kafka 4.4.0 lists the group again, empty, as the last step of each test shows. So does Ottla.
 */
function withDeletedGroup(contents: Contents): Contents {
  const group = expect.objectContaining({ groupState: 'Empty', members: [], offsets: {} }) as unknown;
  return Object.assign({ 'group deleted': group }, contents);
}

test('Ottla serves a directory of Kafka 3.9.1 that has metadata snapshots', async () => {
  const settings = { ...SETTINGS, ...EAGER_SNAPSHOTS };
  const kafka = await disposed(kafkaFromJars({ settings }, '3.9.1').then(started));
  // This check of `--kafka-version` is here because starting the release is most of its cost.
  await assertImitated('3.9.1', kafka.address);
  const { dataDir } = kafka;
  const { written, contents } = await fillAndRead(kafka);
  // Kafka takes a minute to trim the log before its snapshot. `npm test` opens a fixture that it has trimmed.
  if (IS_FULL_RUN) await awaitTrimmedMetadata(dataDir);
  await kafka.stop();

  const upgraded = await proveOnOttla(dataDir, { written, contents: withDeletedGroup(contents) });
  await proveOnKafka({ dataDir, settings: SETTINGS }, upgraded);
});

/** Topic settings stay behind in ZooKeeper, and so does the id of a topic without `partition.metadata`. */
function asAdopted(dataDir: string, contents: Contents): Contents {
  const adopted = { ...contents };
  for (const key of Object.keys(contents)) {
    if (!key.startsWith('topic ')) continue;
    const topic = contents[key as `topic ${string}`]!;
    const hasId = existsSync(join(dataDir, `${key.slice('topic '.length)}-0`, 'partition.metadata'));
    adopted[key] = {
      ...topic,
      topicId: hasId ? topic.topicId : expect.any(String),
      configs: expect.any(Array),
    };
  }
  return adopted;
}

test('Ottla adopts a directory of Kafka 2.8.2, and Kafka 4.4.0 then serves it', async () => {
  const kafka = await disposed(
    kafkaWithZooKeeper({ settings: { ...SETTINGS, 'broker.id': '7' } }).then(started),
  );
  await assertImitated('2.8.2', kafka.address);
  const { dataDir } = kafka;
  const hasId = (partition: string): boolean => existsSync(join(dataDir, partition, 'partition.metadata'));
  const { written, contents } = await fillAndRead(kafka, async (t) => {
    await writeOldFormats(t);
    // This Kafka release writes a topic's id only when it is told about a partition that it already has.
    const admin = t.kafkajs().admin();
    t.defer(() => admin.disconnect());
    await admin.alterPartitionReassignments({
      topics: [{ topic: 'users.v1', partitionAssignment: [{ partition: 0, replicas: [7] }] }],
    });
    await until('partition.metadata', async () => hasId('users.v1-0'), Boolean);
  });
  await kafka.stop();
  expect([hasId('users.v1-0'), hasId('orders-0')]).toEqual([true, false]);

  const left = await proveOnOttla(dataDir, {
    written,
    contents: asAdopted(dataDir, withDeletedGroup(contents)),
  });

  // Retention runs with the settings that Ottla gave the topics. It starts after a delay, because Kafka schedules it
  // before it creates its cleaner, and logs an error if a check runs at that moment.
  const retention = { 'log.initial.task.delay.ms': '5000', 'log.retention.check.interval.ms': '200' };
  await proveOnKafka(
    { dataDir, settings: { ...SETTINGS, ...retention, 'node.id': '7' } },
    left,
    awaitRetention,
  );
});
