/** Takes a broker through passes of cleaning whose number and extent do not depend on timing. */
import type { Broker } from '../harness/broker.ts';
import { withContext } from '../harness/by-hand.ts';
import type { Context } from '../harness/context.ts';
import { mapLimited, until } from '../harness/wait.ts';
import { append } from '../scenarios/support/requests.ts';
import { awaitIdleCleaner, awaitRetention } from './canaries.ts';
import { cleanerCheckpointOf, type PartitionState, readState, segmentsOf } from './state.ts';
import type { Plan } from './workload.ts';

/**
 * A transaction marker outlives its records by one pass, gets its delete horizon in the next, and is removed by the
 * third.
 */
const ROUNDS = 4;
const TOPICS_AT_ONCE = 16;

/** The state of each topic's partition, by topic name. */
export type States = ReadonlyMap<string, PartitionState>;

export async function writeHistories(t: Context, plans: readonly Plan[]): Promise<void> {
  await mapLimited(plans, TOPICS_AT_ONCE, async ({ name, configs, history }) =>
    append(t, await t.createTopic(name, { configs }), [...history]),
  );
}

export function settledStates({ address, dataDir }: Broker, plans: readonly Plan[]): Promise<States> {
  return withContext(address, async (t) => {
    const topics = await mapLimited(plans, TOPICS_AT_ONCE, ({ name }) => t.awaitTopic(name));
    for (const { name } of plans.filter(({ isCrowded }) => isCrowded)) {
      // A canary proves only one pass over each log.
      await until(
        `the last pass over ${name}`,
        async () => cleanerCheckpointOf(dataDir, name),
        (offset) => offset === segmentsOf(dataDir, name).at(-1),
      );
    }
    await awaitIdleCleaner(t);
    await awaitRetention(t);
    const states = await mapLimited(topics, TOPICS_AT_ONCE, (topic) => readState(t, dataDir, topic));
    return new Map(states.map((state, index) => [topics[index]!.name, state]));
  });
}

async function appendUntilRoll(t: Context, dataDir: string, name: string, batches: Buffer[]): Promise<void> {
  const topic = await t.awaitTopic(name);
  // The cleaner renames other segments meanwhile, but never the active one.
  const active = (): number | undefined => segmentsOf(dataDir, name).at(-1);
  for (const before = active(); active() === before;) {
    const next = batches.shift();
    if (!next) throw new Error(`${name} ran out of batches before it rolled`);
    await append(t, topic, [next]);
  }
}

/** Returns the states after the first pass over the topics' histories, and after each further segment. */
export async function cleanInRounds(broker: Broker, plans: readonly Plan[]): Promise<States[]> {
  const unsent = plans.map(({ name, later }) => ({ name, batches: [...later] }));
  const rounds = [await settledStates(broker, plans)];
  while (rounds.length < ROUNDS) {
    await withContext(broker.address, (t) =>
      mapLimited(unsent, TOPICS_AT_ONCE, ({ name, batches }) =>
        appendUntilRoll(t, broker.dataDir, name, batches),
      ),
    );
    rounds.push(await settledStates(broker, plans));
  }
  return rounds;
}
