/** Compacted topics with interleaved transactions, which only Kafka can write. */
import assert from 'node:assert/strict';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { withContext } from '../harness/by-hand.ts';
import type { Context, Topic } from '../harness/context.ts';
import { Dice } from '../harness/dice.ts';
import { until } from '../harness/wait.ts';
import type { Address } from '../harness/wire.ts';
import { jarApis } from '../kafka/jar-apis.ts';
import { batch, type Item } from '../scenarios/support/batches.ts';
import { append, endOffset, produce } from '../scenarios/support/requests.ts';
import { Author, compactedConfigs, type Plan } from './workload.ts';

const CONCURRENT_TRANSACTIONS = 51;
const STEPS = 70;

/** So that a transaction is still open at the end of a long run. */
export const TRANSACTION_SETTINGS = { 'transaction.max.timeout.ms': '86400000' };

const apiNamed = jarApis();

/** Under version 2 of the protocol each marker raises the epoch, which changes the batch that the cleaner keeps. */
class Transactor {
  isOpen = false;
  readonly #t: Context;
  readonly #topic: Topic;
  readonly #version: 1 | 2;
  readonly #id: { transactionalId: string; producerId: bigint; producerEpoch: number };
  #baseSequence = 0;

  static async start(t: Context, topic: Topic, label: string, version: 1 | 2): Promise<Transactor> {
    const transactionalId = `${topic.name} ${label}`;
    const isDone = ({ errorCode }: { errorCode: number }): boolean => errorCode === 0;
    await t.main.callUntil(FindCoordinator, 1, { key: transactionalId, keyType: 1 }, isDone);
    const request = { transactionalId, transactionTimeoutMs: 86_400_000 };
    const { producerId, producerEpoch } = await t.main.callUntil(InitProducerId, 4, request, isDone);
    return new Transactor(t, topic, version, { transactionalId, producerId, producerEpoch });
  }

  private constructor(
    t: Context,
    topic: Topic,
    version: 1 | 2,
    id: { transactionalId: string; producerId: bigint; producerEpoch: number },
  ) {
    this.#t = t;
    this.#topic = topic;
    this.#version = version;
    this.#id = id;
  }

  async send(items: Item[]): Promise<void> {
    if (this.#version === 1 && !this.isOpen) await this.#addPartition();
    const records = batch(items, { ...this.#id, baseSequence: this.#baseSequence, isTransactional: true });
    const options = { version: this.#version === 1 ? 11 : 12, transactionalId: this.#id.transactionalId };
    const { errorCode } = await until(
      'the last transaction to end',
      () => produce(this.#t, this.#topic, records, options),
      (reply) => reply.errorCode !== CONCURRENT_TRANSACTIONS,
    );
    assert.equal(errorCode, 0);
    this.#baseSequence += items.length;
    this.isOpen = true;
  }

  /** Resolves once the marker is in the log, so that its offset follows from the seed. */
  async end(committed: boolean): Promise<void> {
    const before = await endOffset(this.#t, this.#topic);
    const api = apiNamed<{ errorCode: number; producerEpoch: number }>('EndTxn');
    const reply = await this.#t.call(api, this.#version === 1 ? 3 : 5, { ...this.#id, committed });
    assert.equal(reply.errorCode, 0);
    if (this.#version === 2) [this.#id.producerEpoch, this.#baseSequence] = [reply.producerEpoch, 0];
    await until(
      'a marker',
      () => endOffset(this.#t, this.#topic),
      (end) => end > before,
    );
    this.isOpen = false;
  }

  async #addPartition(): Promise<void> {
    type Reply = { resultsByTopicV3AndBelow: { resultsByPartition: { partitionErrorCode: number }[] }[] };
    await this.#t.main.callUntil(
      apiNamed<Reply>('AddPartitionsToTxn'),
      3,
      {
        v3AndBelowTransactionalId: this.#id.transactionalId,
        v3AndBelowProducerId: this.#id.producerId,
        v3AndBelowProducerEpoch: this.#id.producerEpoch,
        v3AndBelowTopics: [{ name: this.#topic.name, partitions: [0] }],
      },
      (reply) => reply.resultsByTopicV3AndBelow[0]?.resultsByPartition[0]?.partitionErrorCode === 0,
    );
  }
}

async function writeTopic(
  t: Context,
  name: string,
  dice: Dice,
  nowMs: number,
  leavesOpen: boolean,
): Promise<Plan> {
  const configs = {
    ...compactedConfigs(dice),
    // A marker bears the broker's time, hours after that of the records.
    'segment.ms': `${2 ** 50}`,
    ...(leavesOpen ? {} : { 'delete.retention.ms': '0' }),
  };
  const topic = await t.createTopic(name, { configs });
  const author = new Author(dice, { codecs: ['none'] }, nowMs);
  const transactors: Transactor[] = [];
  for (const [index, version] of ([1, 1, 2, 2] as const).entries()) {
    transactors.push(await Transactor.start(t, topic, `${index}`, version));
  }
  let endCount = 0;
  for (let step = 0; step < STEPS; step++) {
    if (leavesOpen && step === STEPS - 20) {
      await (await Transactor.start(t, topic, 'open', 2)).send(author.items('settled'));
    }
    const one = dice.pick(transactors);
    if (dice.oneIn(6)) await append(t, topic, author.batches('settled', 1));
    else if (one.isOpen && dice.oneIn(2)) await one.end(endCount++ % 2 === 0);
    else await one.send(author.items('settled'));
  }
  for (const one of transactors) if (one.isOpen) await one.end(dice.oneIn(2));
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

/** In one topic every transaction has ended. In the other, one from the last third is still open. */
export function writeTransactions(address: Address, seed: number, nowMs: number): Promise<Plan[]> {
  const written = ['ended', 'open'].map((label, index) =>
    withContext(address, (t) =>
      writeTopic(t, `seed${seed}.${label}`, new Dice(-2 * seed - index), nowMs, label === 'open'),
    ),
  );
  return Promise.all(written);
}
