/** Producers that repeat each request until it has a clear answer, as real ones do. */
import assert from 'node:assert/strict';
import { AddOffsetsToTxn } from '../../../src/protocol/messages/add-offsets-to-txn.ts';
import { AddPartitionsToTxn } from '../../../src/protocol/messages/add-partitions-to-txn.ts';
import { EndTxn } from '../../../src/protocol/messages/end-txn.ts';
import { InitProducerId } from '../../../src/protocol/messages/init-producer-id.ts';
import { TxnOffsetCommit } from '../../../src/protocol/messages/txn-offset-commit.ts';
import { buildBatch } from '../../../src/protocol/records/builder.ts';
import type { ProducerEpoch } from '../../../src/protocol/records/control.ts';
import { OFFSETS_TOPIC } from '../../../src/protocol/topic-name.ts';
import type { Client } from './client.ts';
import type { Place } from './cluster.ts';
import { committedOffset } from './consumers.ts';
import type { Entry, Ledger } from './ledger.ts';

const TIMEOUT_MS = 2500;
const TIMED_OUT = ['PRODUCER_FENCED', 'INVALID_PRODUCER_EPOCH', 'INVALID_TXN_STATE', 'TRANSACTION_ABORTABLE'];

/** An idempotent producer with `acks=all`. Each value is the producer's name and a rising number. */
export class Producer {
  protected readonly client: Client;
  protected readonly ledgers: readonly Ledger[];
  protected identity: ProducerEpoch | undefined;
  readonly #sequences = new Map<Ledger, number>();
  #count = 0;

  constructor(client: Client, ledgers: readonly Ledger[]) {
    this.client = client;
    this.ledgers = ledgers;
  }

  async act(): Promise<void> {
    const { client } = this;
    const ledger = client.cluster.world.dice.pick(this.ledgers);
    if (this.identity) {
      await this.write(ledger);
      return;
    }
    const request = { transactionalId: null };
    this.become(
      await client.retryAtLeader('init', ledger, ({ leader }) =>
        client.call(leader, InitProducerId, 4, request),
      ),
    );
  }

  /**
   * Checks for duplicates and reordering. As in Kafka, a replica accepts the retry of a batch that was deleted before
   * it could copy it.
   */
  audit(): Promise<void> | void {
    const prefix = `${this.client.name}#`;
    for (const { name, entries, deletedOffset } of this.ledgers) {
      const offsets = new Map<number, number>();
      let last = 0;
      for (const { offset, value } of entries) {
        if (!value?.startsWith(prefix)) continue;
        const number = Number(value.slice(prefix.length));
        const isExcused = offsets.get(number)! < deletedOffset;
        assert(number > last || isExcused, `${value} is doubled or out of order at ${name}@${offset}`);
        offsets.set(number, offset);
        last = Math.max(last, number);
      }
    }
  }

  protected become({ producerId, producerEpoch }: ProducerEpoch): void {
    this.identity = { producerId, producerEpoch };
    this.#sequences.clear();
  }

  /** Produces a batch. Returns its first record from the ledger, or undefined after an error that was `expected`. */
  protected async write(
    ledger: Ledger,
    options?: { version: number; transactionalId: string },
    expected?: () => string[],
  ): Promise<Entry | undefined> {
    const { client } = this;
    const { dice, clock, tally } = client.cluster.world;
    const values = Array.from({ length: dice.between(1, 3) }, () => `${client.name}#${++this.#count}`);
    const baseSequence = this.#sequences.get(ledger) ?? 0;
    this.#sequences.set(ledger, baseSequence + values.length);
    const { bytes } = buildBatch(
      values.map((value) => ({ key: Buffer.from(`k${dice.between(0, 5)}`), value: Buffer.from(value) })),
      { ...this.identity, timestamp: clock.nowMs(), baseSequence, isTransactional: options !== undefined },
    );
    let endOffsetThen = 0;
    const ask = ({ leader }: { leader: number }) => {
      endOffsetThen = ledger.endOffset;
      return client.produce(leader, ledger, bytes, options);
    };
    const answer = await client.retryAtLeader(
      `produce ${values[0]} to ${ledger.name}`,
      ledger,
      ask,
      expected,
    );
    if (answer.errorCode) return undefined;
    const baseOffset = Number(answer.baseOffset);
    for (const [index, value] of values.entries()) {
      if (ledger.entries[baseOffset + index]?.value !== value)
        assert.fail(
          `${value} was acknowledged at ${ledger.name}@${baseOffset + index}, but is not committed there`,
        );
    }
    tally.add('acknowledged batches');
    if (baseOffset < endOffsetThen) tally.add('retries of a stored batch');
    return ledger.entries[baseOffset];
  }
}

interface Transaction {
  readonly sinceMs: number;
  readonly written: Entry[];
  stagedOffset?: number;
  /** The transaction's outcome. It is undefined if the commit got an error, so that only the logs can tell. */
  fate: 'committed' | 'aborted' | undefined;
}

/** A transactional producer. Its name is both its transactional id and the group whose offsets it commits. */
export class TransactionalProducer extends Producer {
  readonly #version: 1 | 2;
  /** The partition of `__transaction_state` that holds this producer's transactional id. */
  readonly #coordinatorPartition: Ledger;
  readonly #transactions: Transaction[] = [];

  constructor(client: Client, ledgers: readonly Ledger[], version: 1 | 2, coordinatorPartition: Ledger) {
    super(client, ledgers);
    this.#version = version;
    this.#coordinatorPartition = coordinatorPartition;
  }

  /** Runs one transaction. It may be left open, to be aborted by the next InitProducerId or by the timeout. */
  override async act(): Promise<void> {
    const { client } = this;
    const { dice, clock } = client.cluster.world;
    if (!this.identity) {
      const request = { transactionalId: client.name, transactionTimeoutMs: TIMEOUT_MS };
      this.become(
        await client.retryAtLeader('init', this.#coordinatorPartition, ({ leader }) =>
          client.call(leader, InitProducerId, 4, request),
        ),
      );
    }
    const transaction: Transaction = { sinceMs: clock.nowMs(), written: [], fate: 'aborted' };
    this.#transactions.push(transaction);
    let isGoing = true;
    for (let count = dice.between(1, 3); count > 0 && isGoing; count--)
      isGoing = await this.#write(transaction, dice.pick(this.ledgers));
    const { retryCount } = client;
    if (isGoing && dice.oneIn(3)) isGoing = await this.#stage(transaction);
    // In version 1, only a new epoch keeps a delayed copy of a retried request out of the next transaction.
    const mayHaveStraggler = this.#version === 1 && client.retryCount > retryCount;
    isGoing &&= !dice.oneIn(10) && (await this.#end(transaction, !dice.oneIn(3)));
    if (!isGoing || mayHaveStraggler) this.identity = undefined;
  }

  override async audit(): Promise<void> {
    await super.audit();
    const { client } = this;
    let offset = -1;
    for (const { written, stagedOffset, fate = written[0]!.fate } of this.#transactions) {
      for (const entry of written)
        assert(entry.fate === fate, `${entry.value} is ${entry.fate}, but its transaction is ${fate}`);
      if (fate === 'committed') offset = stagedOffset ?? offset;
      client.cluster.world.tally.add(
        fate === 'committed' ? 'committed transactions' : 'aborted transactions',
      );
    }
    const found = await committedOffset(client, client.name, this.ledgers[0]!);
    assert(found === offset, `${client.name} has committed offset ${offset}, but its group is at ${found}`);
  }

  get #fields(): ProducerEpoch & { transactionalId: string } {
    return { transactionalId: this.client.name, ...this.identity! };
  }

  /**
   * Returns the errors that are allowed now. A transaction may be refused after its timeout or, as in Kafka, by a
   * deposed coordinator.
   */
  readonly #excuses = (): string[] => {
    const { sinceMs } = this.#transactions.at(-1)!;
    if (this.#coordinatorPartition.deposedLeaderMs >= sinceMs)
      return [...TIMED_OUT, 'INVALID_PRODUCER_ID_MAPPING'];
    return this.client.cluster.world.clock.nowMs() - sinceMs > TIMEOUT_MS ? TIMED_OUT : [];
  };

  async #ask(
    what: string,
    place: Place,
    ask: (leader: number) => Promise<{ errorCode: number } | undefined>,
  ): Promise<boolean> {
    return (
      (await this.client.retryAtLeader(what, place, ({ leader }) => ask(leader), this.#excuses)).errorCode ===
      0
    );
  }

  async #write({ written }: Transaction, ledger: Ledger): Promise<boolean> {
    const { transactionalId, producerId, producerEpoch } = this.#fields;
    const add = async (leader: number) => {
      const reply = await this.client.call(leader, AddPartitionsToTxn, 3, {
        v3AndBelowTransactionalId: transactionalId,
        v3AndBelowProducerId: producerId,
        v3AndBelowProducerEpoch: producerEpoch,
        v3AndBelowTopics: [{ name: ledger.topic, partitions: [ledger.index] }],
      });
      return (
        reply && { errorCode: reply.resultsByTopicV3AndBelow[0]!.resultsByPartition[0]!.partitionErrorCode }
      );
    };
    if (this.#version === 1 && !(await this.#ask(`add ${ledger.name}`, this.#coordinatorPartition, add)))
      return false;
    // As in Kafka, a replica that has only a producer's marker, and none of its deleted batches, expects sequence 0.
    const excuses = (): string[] => [
      ...this.#excuses(),
      ...(ledger.deletedOffset > 0 ? ['OUT_OF_ORDER_SEQUENCE_NUMBER'] : []),
    ];
    const entry = await this.write(
      ledger,
      { version: this.#version === 1 ? 9 : 12, transactionalId },
      excuses,
    );
    if (entry) written.push(entry);
    return entry !== undefined;
  }

  async #stage(transaction: Transaction): Promise<boolean> {
    const { client } = this;
    const { topic: name, index: partitionIndex } = this.ledgers[0]!;
    const fields = { ...this.#fields, groupId: client.name };
    const offset = (transaction.stagedOffset = this.#transactions.length);
    const request = {
      ...fields,
      topics: [{ name, partitions: [{ partitionIndex, committedOffset: offset }] }],
    };
    const add = (leader: number) => client.call(leader, AddOffsetsToTxn, 3, fields);
    const stage = async (leader: number) =>
      (await client.call(leader, TxnOffsetCommit, this.#version === 1 ? 3 : 5, request))?.topics[0]!
        .partitions[0];
    if (this.#version === 1 && !(await this.#ask('add offsets', this.#coordinatorPartition, add)))
      return false;
    return this.#ask(`stage offset ${offset}`, client.coordinatorOf(OFFSETS_TOPIC, client.name), stage);
  }

  async #end(transaction: Transaction, committed: boolean): Promise<boolean> {
    const request = { ...this.#fields, committed };
    const answer = await this.client.retryAtLeader(
      committed ? 'commit' : 'abort',
      this.#coordinatorPartition,
      ({ leader }) => this.client.call(leader, EndTxn, this.#version === 1 ? 3 : 5, request),
      this.#excuses,
    );
    if (committed) transaction.fate = answer.errorCode ? undefined : 'committed';
    if (this.#version === 2) this.become(answer);
    return answer.errorCode === 0;
  }
}
