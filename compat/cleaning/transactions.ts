/** Compacted topics with interleaved transactions. In version 2 each marker raises the epoch, which changes the batch that the cleaner keeps. */
import { Transactor } from '../directory/transactor.ts';
import { withContext } from '../harness/by-hand.ts';
import type { Context } from '../harness/context.ts';
import { Dice } from '../harness/dice.ts';
import type { Address } from '../harness/wire.ts';
import { append } from '../scenarios/support/requests.ts';
import { Author, compactedConfigs, type Plan } from './workload.ts';

const TIMEOUT_MS = 86_400_000;
const STEPS = 70;

/** The limit is raised, so that a transaction is still open at the end of a long run. */
export const TRANSACTION_SETTINGS = { 'transaction.max.timeout.ms': `${TIMEOUT_MS}` };

async function writeTopic(
  t: Context,
  name: string,
  dice: Dice,
  nowMs: number,
  leavesOpen: boolean,
): Promise<Plan> {
  const configs = {
    ...compactedConfigs(dice),
    // A marker carries the broker's time, which is hours after that of the records.
    'segment.ms': `${2 ** 50}`,
    ...(leavesOpen ? {} : { 'delete.retention.ms': '0' }),
  };
  const topic = await t.createTopic(name, { configs });
  const author = new Author(dice, { codecs: ['none'] }, nowMs);
  const transactors: Transactor[] = [];
  for (const [index, version] of ([1, 1, 2, 2] as const).entries()) {
    transactors.push(await Transactor.start(t, `${name} ${index}`, version, TIMEOUT_MS));
  }
  let endCount = 0;
  for (let step = 0; step < STEPS; step++) {
    if (leavesOpen && step === STEPS - 20) {
      await (
        await Transactor.start(t, `${name} open`, 2, TIMEOUT_MS)
      ).send(t, topic, author.items('settled'));
    }
    const one = dice.pick(transactors);
    if (dice.oneIn(6)) await append(t, topic, author.batches('settled', 1));
    else if (one.isOpen && dice.oneIn(2)) await one.end(t, endCount++ % 2 === 0);
    else await one.send(t, topic, author.items('settled'));
  }
  for (const one of transactors) if (one.isOpen) await one.end(t, dice.oneIn(2));
  await append(t, topic, author.batches('settled', 20));
  return {
    name,
    configs,
    isCompressed: false,
    isCrowded: false,
    history: [],
    later: author.batches('young', 120),
  };
}

/**
 * Writes two topics. In one, every transaction has ended. In the other, a transaction from the last third is still
 * open.
 */
export function writeTransactions(
  address: Address,
  seed: number,
  nowMs: number,
  prefix = '',
): Promise<Plan[]> {
  const written = ['ended', 'open'].map((label, index) =>
    withContext(address, (t) =>
      writeTopic(t, `seed${seed}.${prefix}${label}`, new Dice(-2 * seed - index), nowMs, label === 'open'),
    ),
  );
  return Promise.all(written);
}
