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
  /** Unique, and the record's value. */
  readonly id: string;
  readonly key: string;
  readonly place: Place;
  /** Once it is acknowledged. */
  offset?: number;
}

type Fate = 'committed' | 'aborted';

export class TransactionModel {
  readonly name: string;
  readonly transactionalId: string;
  readonly version: 1 | 2;
  readonly writes: Write[] = [];
  /** What it commits for the group that is named after its transactional id. */
  staged: { readonly offset: number; isAcknowledged: boolean } | undefined;
  wasCommitSent = false;
  /** A power cut may have taken any part of it, or of the coordinator's state that it began on. */
  isShaken = false;
  /** An audit has found it ended everywhere, and then a clean stop has synced that. */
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

  /** All that clients are told and shown of one transaction must agree. */
  settle(fate: Fate, witness: string): void {
    if (this.isShaken) return;
    assert(
      fate === 'aborted' || this.wasCommitSent,
      `${this.name} was never committed, but is in ${witness}`,
    );
    assert((this.#fate ??= fate) === fate, `${this.name} was ${this.#fate}, but is ${fate} in ${witness}`);
  }
}

/** All that transactional producers have been told. */
export class TransactionsModel {
  /** Whether the broker syncs every write before it acknowledges it. */
  readonly isSynced: boolean;
  readonly createdTopics = new Set<string>();
  /** Oldest first. */
  readonly all: TransactionModel[] = [];
  /** Those whose producer may be out of step with the coordinator, until it is initialized again. */
  readonly shakenIds = new Set<string>();

  constructor(isSynced: boolean) {
    this.isSynced = isSynced;
  }

  begin(name: string, transactionalId: string, version: 1 | 2): TransactionModel {
    const transaction = new TransactionModel(name, transactionalId, version);
    transaction.isShaken = this.shakenIds.has(transactionalId);
    this.all.push(transaction);
    return transaction;
  }

  cutPower(transactionalIds: readonly string[]): void {
    if (this.isSynced) return;
    for (const id of transactionalIds) this.shakenIds.add(id);
    for (const transaction of this.all) transaction.isShaken ||= transaction.durability !== 'synced';
  }

  /** After a clean stop. */
  markDurable(): void {
    for (const transaction of this.all)
      if (transaction.durability === 'ended') transaction.durability = 'synced';
  }
}
