/**
 * Clients that outlive the broker. Each call of `work` continues where the last was interrupted, and fails if the
 * broker has lost anything.
 */
import assert from 'node:assert/strict';
import type { Dice } from '../../harness/dice.ts';
import type { Wire } from '../../harness/wire.ts';
import { checkEntries, entriesFrom, type Ledger } from '../ledger.ts';
import {
  commit,
  committed,
  idempotentBatch,
  labelOf,
  offsetRange,
  type Place,
  readAll,
  send,
} from '../requests.ts';

export interface Client {
  /** Sends again the requests that got no response, and then does up to `rounds` rounds of new work. */
  work(wire: Wire, rounds: number): Promise<void>;
  /** Throws unless the broker holds just what was acknowledged. */
  check(wire: Wire): Promise<void>;
}

/** This is the most requests that an idempotent producer may have in flight, and the Java client's default. */
const MAX_IN_FLIGHT = 5;

/**
 * A producer that is the only writer of its partition, so a record's sequence number is also the offset that it must
 * get.
 */
export class Producer implements Client {
  acknowledged = 0;
  /** Batches that were sent again although the broker had them. */
  repeats = 0;
  readonly #ledger: Ledger;
  readonly #producerId: bigint;
  readonly #dice: Dice;
  readonly #unanswered: { sequence: number; count: number; bytes: Buffer }[] = [];
  #nextSequence = 0;

  constructor(ledger: Ledger, producerId: bigint, dice: Dice) {
    this.#ledger = ledger;
    this.#producerId = producerId;
    this.#dice = dice;
  }

  async work(wire: Wire, rounds: number): Promise<void> {
    const { end } = await offsetRange(wire, this.#ledger);
    assert.ok(
      end >= this.acknowledged,
      `${labelOf(this.#ledger)} ends at ${end}, before ${this.acknowledged}`,
    );
    this.repeats += this.#unanswered.filter(({ sequence }) => sequence < end).length;
    await this.#sendUnanswered(wire);
    for (let round = 0; round < rounds; round++) {
      for (let left = this.#dice.between(1, MAX_IN_FLIGHT); left > 0; left--) {
        const [sequence, count] = [this.#nextSequence, this.#dice.between(1, 6)];
        const bytes = idempotentBatch(entriesFrom(this.#ledger, sequence, count), this.#producerId, sequence);
        this.#unanswered.push({ sequence, count, bytes });
        this.#nextSequence += count;
      }
      await this.#sendUnanswered(wire);
    }
  }

  async check(wire: Wire): Promise<void> {
    assert.deepEqual(await offsetRange(wire, this.#ledger), { start: 0, end: this.acknowledged });
    checkEntries(this.#ledger, await readAll(wire, this.#ledger), 0, this.acknowledged);
  }

  async #sendUnanswered(wire: Wire): Promise<void> {
    const replies = await Promise.allSettled(
      this.#unanswered.map(({ bytes }) => send(wire, this.#ledger, bytes)),
    );
    for (const reply of replies) {
      if (reply.status === 'rejected') throw reply.reason;
      const { sequence, count } = this.#unanswered.shift()!;
      assert.equal(
        reply.value,
        sequence,
        `${labelOf(this.#ledger)} put sequence ${sequence} at ${reply.value}`,
      );
      this.acknowledged += count;
    }
  }
}

/** Commits 0, 1, 2 and so on. */
export class Committer implements Client {
  acknowledged = -1;
  readonly #groupId: string;
  readonly #place: Place;

  constructor(groupId: string, place: Place) {
    this.#groupId = groupId;
    this.#place = place;
  }

  async work(wire: Wire, rounds: number): Promise<void> {
    const stored = await committed(wire, this.#groupId, this.#place);
    const isKept = stored === this.acknowledged || stored === this.acknowledged + 1;
    assert.ok(isKept, `${this.#groupId} committed ${this.acknowledged}, and now has ${stored}`);
    this.acknowledged = stored;
    for (let round = 0; round < rounds; round++) {
      await commit(wire, { groupId: this.#groupId }, this.#place, this.acknowledged + 1);
      this.acknowledged++;
    }
  }

  async check(wire: Wire): Promise<void> {
    assert.equal(await committed(wire, this.#groupId, this.#place), this.acknowledged);
  }
}
