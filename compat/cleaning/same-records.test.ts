/** Kafka and Ottla clean the same logs, and are compared after every pass. */
import { cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { complaintsIn } from '../directory/complaints.ts';
import { expectSound } from '../directory/sound.ts';
import type { Broker, LaunchOptions } from '../harness/broker.ts';
import { withContext } from '../harness/by-hand.ts';
import { mapLimited } from '../harness/wait.ts';
import { launchKafka } from '../kafka/launch.ts';
import { launchOttla } from '../ottla/launch.ts';
import { cleanInRounds, settledStates, type States, writeHistories } from './rounds.ts';
import { EAGER_CLEANING, NO_CLEANING } from './settings.ts';
import type { PartitionState } from './state.ts';
import { TRANSACTION_SETTINGS, writeTransactions } from './transactions.ts';
import { type Plan, plansOf } from './workload.ts';
import { chosenSeeds } from '../harness/seeds.ts';

const SEEDS = chosenSeeds('1-3');
const NOW_MS = Date.now();
const PLANS = SEEDS.flatMap((seed) => plansOf(seed, NOW_MS));
const FEW_PARTITIONS = { 'offsets.topic.num.partitions': '1', 'transaction.state.log.num.partitions': '1' };

/** The intervals are longer here, because each round looks at every log, and there are many logs. */
const CLEANING = {
  ...EAGER_CLEANING,
  'log.cleaner.backoff.ms': '150',
  'log.retention.check.interval.ms': '150',
  'producer.id.expiration.check.interval.ms': '600000',
};
/** Both brokers' offset maps have room for 450 keys of 24 bytes, so that a small log can overflow them. */
const OTTLA_CLEANING = { ...CLEANING, 'log.cleaner.dedupe.buffer.size': '12000' };
const KAFKA_CLEANING = {
  ...CLEANING,
  'log.cleaner.io.buffer.load.factor': '0.00515',
  // Kafka schedules retention before it creates its cleaner, and logs an error if a retention check runs at that
  // moment.
  'log.initial.task.delay.ms': '3000',
};

interface Run {
  readonly dataDir: string;
  readonly plans: Plan[];
  rounds: States[];
}

const scratchDir = mkdtempSync(join(tmpdir(), 'ottla-cleaning-'));
const [kafka, own, copy] = ['kafka', 'own', 'copy'].map((name): Run => {
  return {
    dataDir: join(scratchDir, name),
    plans: [...PLANS],
    rounds: [],
  };
}) as [Run, Run, Run];

async function withBroker<T>(
  launch: (options: LaunchOptions) => Promise<Broker>,
  { dataDir }: Run,
  settings: Record<string, string>,
  work: (broker: Broker) => Promise<T>,
): Promise<T> {
  mkdirSync(dataDir, { recursive: true });
  const broker = await launch({ dataDir, settings: { ...FEW_PARTITIONS, ...settings } });
  try {
    const result = await work(broker);
    await broker.stop();
    return result;
  } finally {
    await broker.dispose();
  }
}

beforeAll(
  async () => {
    await withBroker(launchKafka, kafka, { ...NO_CLEANING, ...TRANSACTION_SETTINGS }, async ({ address }) => {
      await withContext(address, (t) => writeHistories(t, kafka.plans));
      const written = await mapLimited(SEEDS, 4, (seed) => writeTransactions(address, seed, NOW_MS));
      for (const run of [kafka, copy]) run.plans.push(...written.flat());
    });
    // Markers carry their broker's time, so both cleaners are given the same files, which Ottla writes.
    await withBroker(launchOttla, kafka, { ...NO_CLEANING, ...TRANSACTION_SETTINGS }, async ({ address }) => {
      const written = await writeTransactions(address, SEEDS[0]!, NOW_MS, 'ottla-');
      for (const run of [kafka, copy]) run.plans.push(...written);
    });
    cpSync(kafka.dataDir, copy.dataDir, { recursive: true, preserveTimestamps: true });
    await withBroker(launchOttla, own, NO_CLEANING, ({ address }) =>
      withContext(address, (t) => writeHistories(t, own.plans)),
    );
    for (const run of [kafka, own, copy]) {
      const [launch, settings] =
        run === kafka ? [launchKafka, KAFKA_CLEANING] : [launchOttla, OTTLA_CLEANING];
      run.rounds = await withBroker(launch, run, settings, (broker) => cleanInRounds(broker, run.plans));
    }
  },
  600_000 + SEEDS.length * 60_000,
);

afterAll(() => rmSync(scratchDir, { recursive: true, force: true }));

function comparable(state: PartitionState, plan: Plan, round: number): object {
  const sizesMayDiffer = round > 0 && plan.isCompressed && plan.configs['cleanup.policy'] !== 'delete';
  return sizesMayDiffer ? { ...state, segments: state.segments.slice(-2) } : state;
}

describe.for([
  { whose: 'that it wrote', run: own },
  { whose: 'that Kafka wrote, with transactions of both brokers', run: copy },
])('Ottla cleans logs $whose', ({ run }) => {
  test.for(SEEDS)('seed %i leaves what Kafka leaves, after each pass', (seed) => {
    const plans = run.plans.filter(({ name }) => name.startsWith(`seed${seed}.`));
    expect(plans.length).toBe(run === own ? 7 : seed === SEEDS[0] ? 11 : 9);
    for (const plan of plans) {
      for (const [round, states] of kafka.rounds.entries()) {
        const where = `${plan.name} in round ${round}; OTTLA_SEEDS=${seed} runs it again`;
        expect
          .soft(comparable(run.rounds[round]!.get(plan.name)!, plan, round), where)
          .toEqual(comparable(states.get(plan.name)!, plan, round));
      }
    }
  });

  test('the directory is sound, and Kafka serves the same from it with nothing to repair or clean', async () => {
    await expectSound(run.dataDir);
    await withBroker(launchKafka, run, KAFKA_CLEANING, async (broker) => {
      const served = await settledStates(broker, run.plans);
      for (const [name, state] of run.rounds.at(-1)!) expect.soft(served.get(name), name).toEqual(state);
      expect(complaintsIn(broker.log()), broker.log().match(/^ERROR.*\n.*\n.*\n.*/m)?.[0]).toEqual([]);
    });
  });
});

test('what the workloads are meant to cover did happen, on Kafka', () => {
  const statesOf = (label: string, round: number): PartitionState[] =>
    SEEDS.map((seed) => kafka.rounds.at(round)!.get(`seed${seed}.${label}`)!);
  const batchesOf = (label: string, round: number): PartitionState['batches'] =>
    statesOf(label, round).flatMap(({ batches }) => batches);
  const markerCount = (round: number): number =>
    batchesOf('ended', round).filter(({ isControl, records }) => isControl && records.length > 0).length;
  const rewritten = [...batchesOf('codecs', 0), ...batchesOf('lag', 0), ...batchesOf('both', 0)].filter(
    ({ baseTimestamp }) => typeof baseTimestamp === 'string',
  );
  const firstPass = ['plain', 'codecs', 'ratio'].flatMap((label) => batchesOf(label, 0));
  const merged = (label: string): boolean =>
    statesOf(label, 0).some(({ segments }, index) =>
      segments.some((base) => !statesOf(label, -1)[index]!.segments.includes(base)),
    );
  const covered = {
    'a compressed batch got a horizon': rewritten.some(({ codec }) => codec !== 'none'),
    'a batch was emptied': firstPass.some(({ records }) => records.length === 0),
    'the key map overflowed': statesOf('crowded', 0).every(
      ({ batches }) => batches.flatMap(({ records }) => records).length > 500,
    ),
    'segments were merged': merged('plain'),
    'the lag held the cleaner back': statesOf('lag', -1).every(
      ({ cleanerCheckpoint, segments }) => cleanerCheckpoint! < segments.at(-1)!,
    ),
    'retention took segments': [...statesOf('delete', 0), ...statesOf('both', 0)].some(
      ({ start }) => start > 0,
    ),
    'markers were removed': markerCount(-1) < markerCount(0),
    'an open transaction held the cleaner back': statesOf('open', -1).every(
      ({ cleanerCheckpoint, lastStableOffset, end }) =>
        cleanerCheckpoint! <= lastStableOffset && lastStableOffset < end,
    ),
    'aborted transactions were listed': statesOf('ended', 0).some(({ aborted }) => aborted.length > 0),
  };
  expect(Object.entries(covered).flatMap(([what, happened]) => (happened ? [] : what))).toEqual([]);
});
