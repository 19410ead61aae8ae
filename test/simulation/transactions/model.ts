import assert from 'node:assert/strict';
import { TRANSACTIONS_TOPIC } from '../../../src/protocol/topic-name.ts';

export const [PLAIN, COMPACTED] = ['plain', 'compacted'];
export const TOPICS = [PLAIN, COMPACTED, TRANSACTIONS_TOPIC];
export const PARTITIONS = [
  { topic: PLAIN, index: 0 },
  { topic: PLAIN, index: 1 },
  { topic: COMPACTED, index: 0 },
];

export type Place = (typeof PARTITIONS)[number];

export interface Write {
  /** The write's unique id, which is also the record's value. */
  readonly id: string;
  readonly key: string;
  readonly place: Place;
  /** The record's offset, once it is acknowledged. */
  offset?: number;
}

type Fate = 'committed' | 'aborted';

export class TransactionModel {
  readonly name: string;
  readonly transactionalId: string;
  readonly version: 1 | 2;
  readonly writes: Write[] = [];
  /** The offset that the transaction commits, for the group that is named after its transactional id. */
  staged: { readonly offset: number; isAcknowledged: boolean } | undefined;
  wasCommitSent = false;
  /** Whether a power cut may have lost a part of the transaction, or of the coordinator's state that it began on. */
  mayBeDamaged = false;
  /**
   * This is `ended` once an audit has found the transaction ended everywhere, and `synced` after a clean stop has
   * followed.
   */
  durability: 'none' | 'ended' | 'synced' = 'none';
  #fate: Fate | undefined;

  constructor(name: string, transactionalId: string, version: 1 | 2) {
    this.name = name;
    this.transactionalId = transactionalId;
    this.version = version;
  }

  get hasFate(): boolean {
    return this.#fate !== undefined;
  }

  /** Records an outcome that a client has observed. All observations of one transaction must agree. */
  settle(fate: Fate, witness: string): void {
    if (this.mayBeDamaged) return;
    assert(
      fate === 'aborted' || this.wasCommitSent,
      `${this.name} was never committed, but is in ${witness}`,
    );
    assert((this.#fate ??= fate) === fate, `${this.name} was ${this.#fate}, but is ${fate} in ${witness}`);
  }
}

/** Everything that the transactional producers have been told. */
export class TransactionsModel {
  /** Whether the broker syncs every write before it acknowledges it. */
  readonly isSynced: boolean;
  readonly createdTopics = new Set<string>();
  /** All transactions, oldest first. */
  readonly all: TransactionModel[] = [];
  /**
   * The transactional ids whose producer may disagree with the coordinator after a power cut, until its next
   * InitProducerId.
   */
  readonly outOfSyncIds = new Set<string>();

  constructor(isSynced: boolean) {
    this.isSynced = isSynced;
  }

  begin(name: string, transactionalId: string, version: 1 | 2): TransactionModel {
    const transaction = new TransactionModel(name, transactionalId, version);
    transaction.mayBeDamaged = this.outOfSyncIds.has(transactionalId);
    this.all.push(transaction);
    return transaction;
  }

  cutPower(transactionalIds: readonly string[]): void {
    if (this.isSynced) return;
    for (const id of transactionalIds) this.outOfSyncIds.add(id);
    for (const transaction of this.all) transaction.mayBeDamaged ||= transaction.durability !== 'synced';
  }

  /** Marks the ended transactions as durable, as they are after a clean stop. */
  markDurable(): void {
    for (const transaction of this.all)
      if (transaction.durability === 'ended') transaction.durability = 'synced';
  }
}
