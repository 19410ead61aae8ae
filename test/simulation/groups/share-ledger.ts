/**
 * What the writers and the members of one share partition were told, and the promises that follow from it.
 *
 * A deposed leader may go on delivering from its memory, and locks do not outlast their leader. So each check compares
 * leader epochs: an acknowledgement binds the leaders from its epoch on, and a lock binds only the leader that gave it.
 */
import assert from 'node:assert/strict';
import { AcknowledgeType } from '../../../src/share/acknowledgements.ts';
import type { Connection, Link } from './link.ts';
import { DELIVERY_LIMIT, LOCK_MS, QUEUE } from './settings.ts';

/** A request, as it was when it was sent. `step` orders it among the ledger's other events. */
export interface Sending {
  readonly memberId: string;
  readonly connection: Connection;
  readonly leaderEpoch: number;
  readonly atMs: number;
  readonly step: number;
}

export interface Lock {
  readonly offset: number;
  readonly deliveryCount: number;
  /** The offset has a transaction's marker, which a member acknowledges as a gap. */
  readonly isGap: boolean;
  /** The fetch or the renewal from which the lock's duration counts at the earliest. */
  since: Sending;
}

interface Confirmation {
  readonly type: number;
  readonly deliveryCount: number;
  readonly leaderEpoch: number;
  readonly step: number;
}

class Fate {
  /** The value that a writer or a member was told of. */
  value: string | undefined;
  /** Whether the group must get the record. */
  isDue = false;
  deliveries = 0;
  lock: Lock | undefined;
  /** The types of the acknowledgements that were sent and not refused. */
  readonly attempted: number[] = [];
  readonly confirmed: Confirmation[] = [];
}

export interface DeadLetter {
  readonly offset: number;
  readonly deliveryCount: number;
  readonly value: string | undefined;
}

export class ShareLedger {
  readonly isReadCommitted: boolean;
  /** The values of transactions that no writer has tried to commit. */
  readonly uncommitted = new Set<string>();
  /** The fetches whose response no member has seen. Each may have used up one delivery of any record. */
  unansweredFetches = 0;
  readonly #fates = new Map<number, Fate>();
  #step = 0;

  constructor(isReadCommitted: boolean) {
    this.isReadCommitted = isReadCommitted;
  }

  send(link: Link, memberId: string, connection: Connection): Sending {
    const { leaderEpoch } = connection;
    return { memberId, connection, leaderEpoch, atMs: link.nowMs(), step: ++this.#step };
  }

  onWritten(offset: number, value: string, isDue: boolean): void {
    this.#checkValue(offset, value);
    this.#fate(offset).isDue ||= isDue;
  }

  onDelivered(link: Link, lock: Lock, value: string | undefined): void {
    const { offset, deliveryCount, since } = lock;
    const fate = this.#fate(offset);
    const delivery = `${since.memberId} gets ${QUEUE}@${offset} with the delivery count ${deliveryCount}`;
    if (value !== undefined) this.#checkValue(offset, value);
    assert(!this.isReadCommitted || !this.uncommitted.has(value!), `${delivery}, which was never committed`);
    assert(deliveryCount >= 1 && deliveryCount <= DELIVERY_LIMIT, `${delivery}, which is past the limit`);
    assert(deliveryCount <= ++fate.deliveries + this.unansweredFetches, `${delivery}, which is too high`);
    for (const earlier of fate.confirmed) {
      if (earlier.step > since.step || earlier.leaderEpoch > since.leaderEpoch) continue;
      assert(earlier.type === AcknowledgeType.RELEASE, `${delivery}, although it was finished with`);
      assert(deliveryCount > earlier.deliveryCount, `${delivery}, although it was released with that count`);
    }
    if (!this.#isHeld(link, lock)) return;
    if (fate.lock && this.#isHeld(link, fate.lock))
      assert.fail(`${delivery}, while ${fate.lock.since.memberId} holds it`);
    if (fate.lock?.since.connection.isOpen && fate.lock.since.leaderEpoch === since.leaderEpoch)
      link.count('expired locks');
    fate.lock = lock;
  }

  /** Call this before the request is sent, because it may take effect without a response. */
  onAcknowledging(lock: Lock, type: number): void {
    const fate = this.#fate(lock.offset);
    if (type === AcknowledgeType.RENEW) return;
    fate.attempted.push(type);
    if (fate.lock === lock) fate.lock = undefined;
  }

  onRefused({ offset }: Lock, type: number): void {
    const { attempted } = this.#fate(offset);
    if (type !== AcknowledgeType.RENEW) attempted.splice(attempted.indexOf(type), 1);
  }

  onAcknowledged(link: Link, lock: Lock, type: number, sending: Sending): void {
    if (type === AcknowledgeType.RENEW) {
      // The renewal of a record that is finished with also succeeds, and that record is not delivered again either.
      lock.since = sending;
      return link.count('renewed locks');
    }
    const { deliveryCount } = lock;
    const confirmation = { type, deliveryCount, leaderEpoch: link.latestEpoch(QUEUE), step: ++this.#step };
    this.#fate(lock.offset).confirmed.push(confirmation);
    if (type === AcknowledgeType.ACCEPT) link.count('accepted records');
    if (type === AcknowledgeType.RELEASE) link.count('released records');
    if (type === AcknowledgeType.REJECT) link.count('rejected records');
  }

  /** Says what the group still owes. Each record must be accepted, or else have a dead letter. */
  unsettled(letters: readonly DeadLetter[]): string | undefined {
    const lettered = new Set(letters.map(({ offset }) => offset));
    for (const [offset, { isDue, attempted, confirmed }] of this.#fates) {
      if (attempted.includes(AcknowledgeType.ACCEPT) || lettered.has(offset)) continue;
      if (confirmed.some(({ type }) => type === AcknowledgeType.REJECT))
        return `${QUEUE}@${offset} was rejected, and has no dead letter`;
      if (isDue) return `${QUEUE}@${offset} is lost: it was not accepted, and has no dead letter`;
    }
    return undefined;
  }

  /** A letter may be repeated after a crash, but each must have a cause. */
  checkLetters(link: Link, letters: readonly DeadLetter[]): void {
    for (const { offset, deliveryCount, value } of letters) {
      const isRejected = this.#fate(offset).attempted.includes(AcknowledgeType.REJECT);
      assert(isRejected || deliveryCount === DELIVERY_LIMIT, `${QUEUE}@${offset} has a needless dead letter`);
      if (value !== undefined) this.#checkValue(offset, value);
      link.count(isRejected ? 'dead letters' : 'dead letters at the delivery limit');
    }
    const isKept = ({ value }: Fate): boolean => this.isReadCommitted && this.uncommitted.has(value!);
    link.count('aborted records kept from a share group', [...this.#fates.values()].filter(isKept).length);
  }

  /** Whether the lock is certain to be in force. */
  #isHeld(link: Link, { since }: Lock): boolean {
    const isCurrent = since.connection.isOpen && since.leaderEpoch === link.latestEpoch(QUEUE);
    return isCurrent && link.nowMs() < since.atMs + LOCK_MS;
  }

  #checkValue(offset: number, value: string): void {
    const known = (this.#fate(offset).value ??= value);
    assert(known === value, `${QUEUE}@${offset} is both "${known}" and "${value}"`);
  }

  #fate(offset: number): Fate {
    if (!this.#fates.has(offset)) this.#fates.set(offset, new Fate());
    return this.#fates.get(offset)!;
  }
}
