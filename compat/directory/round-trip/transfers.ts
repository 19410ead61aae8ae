/** Transactions of both versions. Each broker ends those that the last one left open, and leaves new ones open. */
import { expect } from 'vitest';
import { errorNameOf } from '../../../src/protocol/errors.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { readMarker } from '../../../src/protocol/records/control.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { batchesOf } from '../../scenarios/support/batches.ts';
import { createLog, fetch, only } from '../../scenarios/support/requests.ts';
import { Transactor } from '../transactor.ts';

const PARTITIONS = [0, 1];

interface Payer {
  /** The transactional id, which is also the group id. */
  readonly name: string;
  readonly transactor: Transactor;
  /** Whether the next broker's turn commits this open transaction, or aborts it. */
  readonly willCommit: boolean;
}

export class Transfers {
  readonly #topic: Topic;
  readonly #payers: Payer[];
  /** The values in the order in which they were written. Each goes to both partitions. */
  readonly #sent: { value: string; isCommitted: boolean }[] = [];
  /** The offset that each group must have once its open transaction has ended as planned. */
  readonly #owedOffsets = new Map<string, number>();

  static async start(t: Context): Promise<Transfers> {
    const payers = [];
    for (const version of [1, 2] as const) {
      for (const willCommit of [true, false]) {
        const name = `v${version}-${willCommit ? 'commits' : 'aborts'}`;
        payers.push({ name, willCommit, transactor: await Transactor.start(t, name, version) });
      }
    }
    const transfers = new Transfers(
      await createLog(t, 'transfers', { partitions: PARTITIONS.length }),
      payers,
    );
    await transfers.#write(t);
    return transfers;
  }

  private constructor(topic: Topic, payers: Payer[]) {
    this.#topic = topic;
    this.#payers = payers;
  }

  async goOn(t: Context): Promise<void> {
    for (const { name, transactor } of this.#payers) expect(await transactor.state(t), name).toBe('Ongoing');
    for (const payer of this.#payers) {
      const { name, transactor, willCommit } = payer;
      expect(await this.#stableOffset(t, name), name).toBe('UNSTABLE_OFFSET_COMMIT');
      await this.#send(t, payer, willCommit);
      await transactor.end(t, willCommit);
      expect(await this.#stableOffset(t, name), name).toBe(this.#owedOffsets.get(name));
    }
    const committed = this.#sent.flatMap(({ value, isCommitted }) => (isCommitted ? value : []));
    for (const partition of PARTITIONS) expect(await this.#readCommitted(t, partition)).toEqual(committed);
    await this.#write(t);
  }

  async #write(t: Context): Promise<void> {
    for (const step of ['commit', 'abort', 'leave open']) {
      for (const payer of this.#payers) {
        const isCommitted = step === 'leave open' ? payer.willCommit : step === 'commit';
        await this.#send(t, payer, isCommitted);
        await payer.transactor.stage(t, payer.name, this.#topic, this.#sent.length);
        if (isCommitted) this.#owedOffsets.set(payer.name, this.#sent.length);
      }
      for (const { transactor } of step === 'leave open' ? [] : this.#payers)
        await transactor.end(t, step === 'commit');
    }
  }

  async #send(t: Context, { name, transactor }: Payer, isCommitted: boolean): Promise<void> {
    const value = `${name} ${this.#sent.length}`;
    this.#sent.push({ value, isCommitted });
    // The records have the present time, because a broker may forget a producer whose last batch is dated over a day
    // ago.
    for (const partition of PARTITIONS)
      await transactor.send(t, this.#topic, [{ value, timestamp: Date.now() }], partition);
  }

  async #stableOffset(t: Context, groupId: string): Promise<number | string> {
    const topics = [{ name: this.#topic.name, partitionIndexes: [0] }];
    const reply = await t.call(OffsetFetch, 7, { groupId, topics, requireStable: true });
    const { errorCode, committedOffset } = only(only(reply.topics).partitions);
    return errorCode === 0 ? Number(committedOffset) : errorNameOf(errorCode);
  }

  /**
   * Filters aborted records as a consumer does, by skipping a producer's batches from a listed offset up to its next
   * abort marker.
   */
  async #readCommitted(t: Context, partition: number): Promise<string[]> {
    const reply = await fetch(t, this.#topic, { partition, fetchOffset: 0 }, { isolationLevel: 1 });
    const skipped = new Set<bigint>();
    return batchesOf(reply).flatMap((batch) => {
      if (reply.abortedTransactions!.some(({ firstOffset }) => Number(firstOffset) === batch.baseOffset))
        skipped.add(batch.producerId);
      if (batch.isControl && !readMarker(batch)!.isCommit) skipped.delete(batch.producerId);
      if (batch.isControl || skipped.has(batch.producerId)) return [];
      return [...batch.records()].map(({ value }) => String(value));
    });
  }
}
