import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Broker } from '../../harness/broker.ts';
import { withContext } from '../../harness/by-hand.ts';
import { launchKafka } from '../../kafka/launch.ts';
import { launchOttla } from '../../ottla/launch.ts';
import { createLog, produce } from '../../scenarios/support/requests.ts';
import { differences, filesIn } from '../files.ts';
import { producersInLastSnapshot, soleCausesOfRolls, storedCodecs } from './evidence.ts';
import { TRANSACTIONS, TransactionWriter, withoutMarkerTimes } from './transactions.ts';
import { PARTITIONS, workloadOf } from './workload.ts';
import { chosenSeeds } from '../../harness/seeds.ts';

const SEEDS = chosenSeeds('1-6');
/** Kafka forgets a producer whose last batch is dated over a day ago, and refuses times over an hour ahead. */
const START_MS = Date.now() - 12 * 3_600_000;
const FEW_PARTITIONS = { 'offsets.topic.num.partitions': '1', 'transaction.state.log.num.partitions': '1' };

interface Run {
  readonly broker: Broker;
  readonly writer: TransactionWriter;
  /** The topics, by seed. */
  readonly topics: Map<number, { id: string; replies: string[] }>;
}

const runs: Run[] = [];

async function sendHalf({ broker, writer, topics }: Run, half: 0 | 1): Promise<void> {
  await withContext(broker.address, (t) => writer.write(t));
  for (const seed of SEEDS) {
    const { limits, halves } = workloadOf(seed, START_MS);
    const configs = {
      'segment.bytes': `${limits.segmentBytes}`,
      'segment.ms': `${limits.segmentMs}`,
      'segment.index.bytes': `${limits.segmentIndexBytes}`,
      'index.interval.bytes': `${limits.indexIntervalBytes}`,
    };
    await withContext(broker.address, async (t) => {
      const name = `seed${seed}`;
      const topic = await (half === 0
        ? createLog(t, name, { partitions: PARTITIONS, configs })
        : t.awaitTopic(name));
      const replies = topics.get(seed)?.replies ?? [];
      topics.set(seed, { id: topic.id, replies });
      for (const { partition, records } of halves[half]) {
        const { errorCode, baseOffset } = await produce(t, topic, records, { partition });
        replies.push(errorCode === 0 ? `${partition} at ${baseOffset}` : `error ${errorCode}`);
      }
    });
  }
}

beforeAll(async () => {
  for (const launch of [launchKafka, launchOttla]) {
    const broker = await launch({ settings: FEW_PARTITIONS });
    const run = { broker, writer: new TransactionWriter(SEEDS[0]!), topics: new Map() };
    runs.push(run);
    await sendHalf(run, 0);
    await run.broker.stop();
    await run.broker.start();
    await sendHalf(run, 1);
    await run.broker.stop();
  }
});

afterAll(() => Promise.all(runs.map(({ broker }) => broker.dispose())));

function partitionFiles({ broker, topics }: Run, seed: number, partition: number): Map<string, Buffer> {
  const files = filesIn(join(broker.dataDir, `seed${seed}-${partition}`));
  const masked = String(files.get('partition.metadata')).replace(topics.get(seed)!.id, '<id>');
  return files.set('partition.metadata', Buffer.from(masked));
}

test.for(SEEDS)('seed %i leaves the same partition files on Kafka and on Ottla', (seed) => {
  const [kafka, ottla] = runs as [Run, Run];
  const { replies } = kafka.topics.get(seed)!;
  expect.soft(ottla.topics.get(seed)!.replies).toEqual(replies);
  for (let partition = 0; partition < PARTITIONS; partition++) {
    const found = differences(partitionFiles(kafka, seed, partition), partitionFiles(ottla, seed, partition));
    expect.soft(found, `partition ${partition}; OTTLA_SEEDS=${seed} runs it again`).toEqual([]);
  }

  // Check that the workload made Kafka do everything that it is meant to cover.
  const files = partitionFiles(kafka, seed, 0);
  const { limits } = workloadOf(seed, START_MS);
  expect(soleCausesOfRolls(files, limits)).toEqual(['offset index', 'size', 'time', 'time index']);
  expect(storedCodecs(files)).toEqual(['gzip', 'lz4', 'none', 'snappy', 'zstd']);
  expect(producersInLastSnapshot(files) > 12).toBe(seed % 2 === 0);
  const accepted = replies.filter((reply) => !reply.startsWith('error'));
  expect(new Set(accepted).size, 'retries get their first offset').toBeLessThan(accepted.length);
});

test("transactions leave the same partition files, but for their markers' times", () => {
  const [kafka, ottla] = runs.map(({ broker }) => {
    const files = withoutMarkerTimes(filesIn(join(broker.dataDir, `${TRANSACTIONS}-0`)));
    files.delete('partition.metadata');
    return files;
  }) as [Map<string, Buffer>, Map<string, Buffer>];
  expect(differences(kafka, ottla), `OTTLA_SEEDS=${SEEDS[0]} runs it again`).toEqual([]);
  for (const extension of ['.txnindex', '.snapshot'])
    expect([...kafka.keys()].filter((name) => name.endsWith(extension)).length).toBeGreaterThan(2);
});
