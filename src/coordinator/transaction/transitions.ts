/**
 * How requests change a transactional id. These functions only decide.
 *
 *   Empty --add--> Ongoing --end--> PrepareCommit or PrepareAbort --markers--> CompleteCommit or CompleteAbort
 *
 * A complete transaction is as good as Empty. InitProducerId and a timeout abort an Ongoing one under a higher epoch,
 * which fences its producer. In version 2 every end raises the epoch, so a late batch cannot slip into the next one.
 */
import { ErrorCode } from '../../protocol/errors.ts';
import type { ProducerEpoch } from '../../protocol/records/control.ts';
import {
  includes,
  isPrepared,
  NO_PARTITIONS,
  type Partitions,
  partitionsOf,
  type Transaction,
} from './transaction.ts';

/** The highest epoch that a producer gets. The one above it is left for the marker that fences it. */
const LAST_EPOCH = 32766;

export interface Circumstances {
  readonly nowMs: number;
  /** `transaction.version`, by which the coordinator aborts on its own. */
  readonly clusterVersion: number;
  /** Given only after a transition has asked for it. */
  readonly newProducerId: bigint | undefined;
}

export interface Outcome {
  readonly errorCode: number;
  /** To be stored, also beside an error. */
  readonly next?: Transaction;
  /** What the producer goes on with. */
  readonly producer?: ProducerEpoch;
}

/** Getting an id may take a call to the controller, so the transition is then decided afresh. */
export const NEEDS_PRODUCER_ID = Symbol('needs a producer id');

export type Result = Outcome | typeof NEEDS_PRODUCER_ID;
export type Transition = (current: Transaction | undefined, circumstances: Circumstances) => Result;

const DONE: Outcome = { errorCode: ErrorCode.NONE };
const FENCED: Outcome = { errorCode: ErrorCode.PRODUCER_FENCED };
const BUSY: Outcome = { errorCode: ErrorCode.CONCURRENT_TRANSACTIONS };
const WRONG_ID: Outcome = { errorCode: ErrorCode.INVALID_PRODUCER_ID_MAPPING };
const WRONG_STATE: Outcome = { errorCode: ErrorCode.INVALID_TXN_STATE };

function changed(current: Transaction, updatedMs: number, changes: Partial<Transaction>): Transaction {
  return { ...current, previousProducerId: current.producerId, updatedMs, ...changes };
}

/** `claimed` is what a producer has, if it wants only a new epoch for itself after an error. */
export function initProducer(timeoutMs: number, claimed: ProducerEpoch | undefined): Transition {
  return (current, circumstances) => {
    const { nowMs, newProducerId } = circumstances;
    const afresh = { state: 'Empty', timeoutMs, partitions: NO_PARTITIONS, startedMs: -1 } as const;
    const granted = (next: Transaction): Outcome => ({ ...DONE, next, producer: next });
    if (!current) {
      if (newProducerId === undefined) return NEEDS_PRODUCER_ID;
      const ids = { producerId: newProducerId, previousProducerId: newProducerId, nextProducerId: -1n };
      return granted({ ...afresh, ...ids, producerEpoch: 0, lastEpoch: -1, updatedMs: nowMs, version: 0 });
    }

    if (claimed && claimed.producerId !== current.producerId && !hasRunOut(claimed, current)) return FENCED;
    if (isPrepared(current)) return BUSY;
    if (current.state === 'Ongoing') {
      const aborted = fence(current, circumstances);
      return aborted === NEEDS_PRODUCER_ID ? aborted : { ...BUSY, next: aborted.next };
    }
    if (claimed && claimed.producerEpoch !== current.producerEpoch) {
      return claimed.producerEpoch === current.lastEpoch ? granted(changed(current, nowMs, afresh)) : FENCED;
    }
    const lastEpoch = claimed?.producerEpoch ?? -1;
    if (current.producerEpoch < LAST_EPOCH)
      return granted(
        changed(current, nowMs, { ...afresh, lastEpoch, producerEpoch: current.producerEpoch + 1 }),
      );
    if (newProducerId === undefined) return NEEDS_PRODUCER_ID;
    return granted(
      changed(current, nowMs, { ...afresh, lastEpoch, producerId: newProducerId, producerEpoch: 0 }),
    );
  };
}

/** Whether the producer has missed the reply that replaced its id. */
function hasRunOut({ producerId, producerEpoch }: ProducerEpoch, current: Transaction): boolean {
  return producerId === current.previousProducerId && producerEpoch >= LAST_EPOCH;
}

/** Whether the producer already uses the id that is stored as its own once the markers are written. */
function isAhead({ producerId }: ProducerEpoch, current: Transaction): boolean {
  return isPrepared(current) && current.nextProducerId >= 0n && producerId === current.nextProducerId;
}

/** The transaction, if this producer may add to it now. */
function openTo(producer: ProducerEpoch, current: Transaction | undefined): Transaction | Outcome {
  if (current && isAhead(producer, current)) return BUSY;
  if (current?.producerId !== producer.producerId) return WRONG_ID;
  if (current.producerEpoch !== producer.producerEpoch) return FENCED;
  return isPrepared(current) ? BUSY : current;
}

export function addPartitions(producer: ProducerEpoch, added: Partitions, version: number): Transition {
  return (known, { nowMs }) => {
    const current = openTo(producer, known);
    if ('errorCode' in current) return current;
    const isOngoing = current.state === 'Ongoing';
    const hasAll = [...added].every(([topic, indexes]) =>
      [...indexes].every((index) => includes(current.partitions, topic, index)),
    );
    if (isOngoing && hasAll) return DONE;
    const partitions = partitionsOf([...current.partitions, ...added]);
    const startedMs = isOngoing ? current.startedMs : nowMs;
    return { ...DONE, next: changed(current, nowMs, { state: 'Ongoing', partitions, startedMs, version }) };
  };
}

/** The error code for a producer's write to one partition. */
export function verify(
  known: Transaction | undefined,
  producer: ProducerEpoch,
  topic: string,
  index: number,
): number {
  const current = openTo(producer, known);
  if ('errorCode' in current) return current.errorCode;
  return includes(current.partitions, topic, index) ? ErrorCode.NONE : ErrorCode.TRANSACTION_ABORTABLE;
}

export function end(producer: ProducerEpoch, isCommit: boolean, version: number): Transition {
  return (current, circumstances) => {
    if (!current) return WRONG_ID;
    if (isAhead(producer, current)) return BUSY;
    const isComplete = current.state === 'CompleteCommit' || current.state === 'CompleteAbort';
    const hasNewId =
      version >= 2 && isComplete && current.producerEpoch === 0 && hasRunOut(producer, current);
    if (current.producerId !== producer.producerId && !hasNewId) return WRONG_ID;

    const hasEnded = isComplete || isPrepared(current);
    // Clients send EndTxn again after a lost reply, and then with the epoch that the transaction had.
    const endedEpoch = version >= 2 ? current.producerEpoch - 1 : current.producerEpoch;
    if (hasNewId || (hasEnded && producer.producerEpoch === endedEpoch)) {
      if (current.state.endsWith('Commit') !== isCommit) return WRONG_STATE;
      return isComplete ? { ...DONE, producer: current } : BUSY;
    }
    if (producer.producerEpoch !== current.producerEpoch) return FENCED;
    // The producer has gone on to its next transaction, while the markers of the last are still on their way.
    if (isPrepared(current)) return BUSY;
    // In version 2 a client cannot know whether its first write has arrived, so it may abort what never began.
    if (current.state !== 'Ongoing' && (isCommit || version < 2)) return WRONG_STATE;
    return prepare(current, isCommit, version, circumstances);
  };
}

function prepare(
  current: Transaction,
  isCommit: boolean,
  version: number,
  { nowMs, newProducerId }: Circumstances,
): Result {
  const runsOut = version >= 2 && current.producerEpoch >= LAST_EPOCH;
  if (runsOut && newProducerId === undefined) return NEEDS_PRODUCER_ID;
  const next = changed(current, nowMs, {
    state: isCommit ? 'PrepareCommit' : 'PrepareAbort',
    startedMs: current.state === 'Ongoing' ? current.startedMs : nowMs,
    nextProducerId: (runsOut ? newProducerId : undefined) ?? -1n,
    version,
    ...(version >= 2 && { producerEpoch: raised(current), lastEpoch: current.producerEpoch }),
  });
  return { ...DONE, next, producer: completed(next, nowMs) };
}

function raised({ producerEpoch }: Transaction): number {
  return Math.min(producerEpoch, LAST_EPOCH) + 1;
}

/** Aborts an Ongoing transaction under an epoch that its producer does not have. */
export function fence(current: Transaction, circumstances: Circumstances): Result {
  if (circumstances.clusterVersion >= 2) return prepare(current, false, 2, circumstances);
  return prepare({ ...current, producerEpoch: raised(current), lastEpoch: -1 }, false, 0, circumstances);
}

/** A prepared transaction, once all its markers are written. */
export function completed(prepared: Transaction, nowMs: number): Transaction {
  return changed(prepared, nowMs, {
    state: prepared.state === 'PrepareCommit' ? 'CompleteCommit' : 'CompleteAbort',
    partitions: NO_PARTITIONS,
    nextProducerId: -1n,
    ...(prepared.nextProducerId >= 0n && { producerId: prepared.nextProducerId, producerEpoch: 0 }),
  });
}

/** For a coordinator that has lost records, and so does not know what a producer did under that epoch. */
export function fenceAbove(seenEpoch: number): Transition {
  // In version 2, with only one more, the producer's EndTxn would pass for a repeat and succeed.
  const producerEpoch = Math.min(seenEpoch + 2, LAST_EPOCH + 1);
  return (current, circumstances) => {
    if (!current || current.producerEpoch >= producerEpoch) return DONE;
    const ahead = changed(current, circumstances.nowMs, { producerEpoch, lastEpoch: -1 });
    if (current.state === 'Ongoing') return fence(ahead, circumstances);
    return { ...DONE, next: ahead };
  };
}

/** For the coordinator's own changes, which are void if another has come first. */
export function ifStill(
  expected: Transaction,
  transition: (current: Transaction, circumstances: Circumstances) => Result,
): Transition {
  return (current, circumstances) => (current === expected ? transition(current, circumstances) : DONE);
}
