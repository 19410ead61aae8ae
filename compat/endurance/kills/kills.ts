import assert from 'node:assert/strict';
import { setTimeout as pause } from 'node:timers/promises';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { complaintsIn } from '../../directory/complaints.ts';
import type { BrokerProcess } from '../../harness/broker-process.ts';
import { withContext } from '../../harness/by-hand.ts';
import { Dice } from '../../harness/dice.ts';
import { until, within } from '../../harness/wait.ts';
import { type Address, ConnectionClosedError, type Wire, withWire } from '../../harness/wire.ts';
import { launchKafka } from '../../kafka/launch.ts';
import { launchOttla, runOttla } from '../../ottla/launch.ts';
import { stream, table } from '../ledger.ts';
import { createTopic, newProducerId, readAll, succeeded } from '../requests.ts';
import { type Client, Committer, Producer } from './clients.ts';
import { wasCleaning, wasRolling } from './traces.ts';

const SETTINGS = {
  'log.roll.ms': '2000',
  'log.flush.offset.checkpoint.interval.ms': '100',
  'log.cleaner.backoff.ms': '20',
  'log.cleaner.min.cleanable.ratio': '0.1',
  'log.cleaner.delete.retention.ms': '30000',
  'log.segment.delete.delay.ms': '20',
  'offsets.topic.num.partitions': '2',
};

/** The least `segment.bytes` is 1 MiB, which would make a roll rare. */
const SMALL_SEGMENTS = { 'internal.segment.bytes': '8192' };

const STREAMS = [0, 1, 2].map((partition) => stream('orders', partition, 100));
const TABLE = table('table', 0);
const LEDGERS = [...STREAMS, TABLE];

/**
 * The time between kills is measured in records, so that a slow machine does as much work between them as a fast one.
 */
const LONGEST_LIFE_RECORDS = 1000;
/** This is more rounds than any client completes between two kills. */
const MAX_ROUNDS = 100_000;
const PATIENCE_MS = 120_000;

export interface Tally {
  kills: number;
  whileStarting: number;
  whileRolling: number;
  whileCleaning: number;
  records: number;
  /** Batches that the broker had stored, got again, and did not store twice. */
  repeats: number;
  commits: number;
  compactedAway: number;
}

function onEach(
  clients: readonly Client[],
  address: Address,
  work: (client: Client, wire: Wire) => Promise<void>,
): Promise<unknown> {
  const all = Promise.all(clients.map((client) => withWire(address, (wire) => work(client, wire))));
  return within(PATIENCE_MS, 'The clients', all);
}

const recordsOf = (producers: readonly Producer[]): number =>
  producers.reduce((sum, { acknowledged }) => sum + acknowledged, 0);

async function killAfter(ottla: BrokerProcess, moment: Promise<unknown>): Promise<void> {
  await moment;
  assert.ok(ottla.pid, `The broker ended by itself:\n${ottla.log().slice(-4000)}`);
  await ottla.kill();
}

async function killUnderLoad(
  ottla: BrokerProcess,
  clients: readonly Client[],
  moment: Promise<unknown>,
): Promise<void> {
  const workUntilKilled = (client: Client, wire: Wire): Promise<void> =>
    client.work(wire, MAX_ROUNDS).catch((error: unknown) => {
      if (!(error instanceof ConnectionClosedError)) throw error;
    });
  await Promise.all([onEach(clients, ottla.address, workUntilKilled), killAfter(ottla, moment)]);
}

function prepare(address: Address, dice: Dice): Promise<Producer[]> {
  return withWire(address, async (wire) => {
    await createTopic(wire, 'orders', STREAMS.length, SMALL_SEGMENTS);
    await createTopic(wire, TABLE.name, 1, { ...SMALL_SEGMENTS, 'cleanup.policy': 'compact' });
    succeeded('FindCoordinator', await wire.call(FindCoordinator, 0, { key: 'any' }));
    const producers = [];
    for (const ledger of LEDGERS) producers.push(new Producer(ledger, await newProducerId(wire), dice));
    return producers;
  });
}

async function checkWithKafka(dataDir: string, clients: readonly Client[]): Promise<void> {
  const kafka = await launchKafka({ dataDir, settings: { 'offsets.topic.num.partitions': '2' } });
  try {
    await withContext(kafka.address, async (t) => {
      for (const { name } of LEDGERS) await t.awaitTopic(name);
    });
    await onEach(clients, kafka.address, (client, wire) => client.check(wire));
    assert.deepEqual(complaintsIn(kafka.log()), []);
  } finally {
    await kafka.dispose();
  }
}

/**
 * Throws as soon as anything is lost, repeated or damaged. The seed sets the delays before the kills, but not what the
 * kills interrupt.
 */
export async function runKills(
  count: number,
  seed: number,
  onRestart?: (kills: number) => void,
): Promise<Tally> {
  const dice = new Dice(seed);
  const tally = { kills: 0, whileStarting: 0, whileRolling: 0, whileCleaning: 0 };
  const ottla = await launchOttla({ settings: SETTINGS });
  const { address, dataDir } = ottla;
  try {
    const producers = await prepare(address, new Dice(seed + 1));
    // There is one group for each partition of `__consumer_offsets`.
    const committers = ['group-a', 'group-b'].map((groupId) => new Committer(groupId, TABLE));
    const clients = [...producers, ...committers];
    let startMs = 0;
    while (tally.kills < count) {
      const due = recordsOf(producers) + dice.between(0, LONGEST_LIFE_RECORDS);
      // The count is polled on a timer, so that the kill does not always come just after a response.
      const moment = until(
        'more records',
        async () => recordsOf(producers),
        (records) => records >= due,
      );
      await killUnderLoad(ottla, clients, moment);
      tally.kills++;
      if (LEDGERS.some((ledger) => wasRolling(dataDir, ledger))) tally.whileRolling++;
      if (wasCleaning(dataDir, TABLE)) tally.whileCleaning++;
      if (tally.kills < count && startMs > 0 && dice.oneIn(5)) {
        ottla.spawn();
        // The kill comes in the second half of the start, because the first half is Node's own start-up.
        await killAfter(ottla, pause(dice.between(startMs >> 1, startMs)));
        tally.whileStarting++;
      }
      const spawnedMs = performance.now();
      await ottla.start();
      startMs = Math.ceil(performance.now() - spawnedMs);
      onRestart?.(tally.kills);
    }

    await onEach(clients, address, async (client, wire) => {
      await client.work(wire, 1);
      await client.check(wire);
    });
    const kept = await withWire(address, (wire) => readAll(wire, TABLE));
    await ottla.stop();
    const verified = await runOttla('verify', dataDir);
    assert.equal(verified.exitCode, 0, `ottla verify printed:\n${verified.stdout}${verified.stderr}`);
    await checkWithKafka(dataDir, clients);
    return {
      ...tally,
      records: recordsOf(producers),
      repeats: producers.reduce((sum, { repeats }) => sum + repeats, 0),
      commits: committers.reduce((sum, { acknowledged }) => sum + acknowledged + 1, 0),
      compactedAway: producers.at(-1)!.acknowledged - kept.length,
    };
  } catch (cause) {
    throw new Error(`Failed after ${tally.kills} kills. Ottla's last log:\n${ottla.log().slice(-4000)}`, {
      cause,
    });
  } finally {
    await ottla.dispose();
  }
}
