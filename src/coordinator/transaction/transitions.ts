/**
 * The functions in this file decide how requests change the state of a transactional id. They are pure: they
 * return the next state and store nothing.
 *
 *   Empty --add--> Ongoing --end--> PrepareCommit or PrepareAbort --markers--> CompleteCommit or CompleteAbort
 *
 * From a Complete state, the next transaction begins as it does from Empty.
 *
 * Producer fencing (KIP-98) keeps an old instance of a producer, a zombie, from writing. Each InitProducerId bumps the
 * producer epoch, and a request with any other epoch gets PRODUCER_FENCED. InitProducerId and a timeout abort an
 * Ongoing transaction with markers of a higher epoch, which fences the producer in the partitions too. In transaction
 * version 2 (KIP-890) every commit or abort bumps the epoch, so a delayed batch cannot become part of the next
 * transaction.
 */
import { ErrorCode } from '../../protocol/errors.ts';
import type { ProducerEpoch } from '../../protocol/records/control.ts';
import {
  hasPartition,
  isPrepared,
  NO_PARTITIONS,
  type Partitions,
  groupPartitionsByTopic,
  type TransactionMetadata,
} from './metadata.ts';

/**
 * The highest epoch that a producer is given. The epoch above it, the largest int16, is kept for the marker that fences
 * the producer.
 */
const MAX_PRODUCER_EPOCH = 32766;

export interface TransitionContext {
  readonly nowMs: number;
  /** The cluster's `transaction.version`, which applies when the coordinator aborts a transaction by itself. */
  readonly clusterVersion: number;
  /** An unused producer id. It is present only after the transition has returned NEEDS_PRODUCER_ID. */
  readonly newProducerId: bigint | undefined;
}

export interface TransitionOutcome {
  readonly errorCode: number;
  /** The new state to store. There may be one even if `errorCode` is an error. */
  readonly next?: TransactionMetadata;
  /** The producer id and epoch that the producer must use from now on. */
  readonly producer?: ProducerEpoch;
}

/**
 * A transition returns this to ask for a new producer id. Allocating one may take a request to the controller, so the
 * transition is then run again on the state at that time.
 */
export const NEEDS_PRODUCER_ID = Symbol('needs a producer id');

export type TransitionResult = TransitionOutcome | typeof NEEDS_PRODUCER_ID;
export type Transition = (
  current: TransactionMetadata | undefined,
  context: TransitionContext,
) => TransitionResult;

const DONE: TransitionOutcome = { errorCode: ErrorCode.NONE };
const FENCED: TransitionOutcome = { errorCode: ErrorCode.PRODUCER_FENCED };
const CONCURRENT: TransitionOutcome = { errorCode: ErrorCode.CONCURRENT_TRANSACTIONS };
const WRONG_ID: TransitionOutcome = { errorCode: ErrorCode.INVALID_PRODUCER_ID_MAPPING };
const WRONG_STATE: TransitionOutcome = { errorCode: ErrorCode.INVALID_TXN_STATE };

function withChanges(
  current: TransactionMetadata,
  updatedMs: number,
  changes: Partial<TransactionMetadata>,
): TransactionMetadata {
  return { ...current, previousProducerId: current.producerId, updatedMs, ...changes };
}

/**
 * The transition for InitProducerId. `expected` is the producer's current id and epoch, which it sends if it only wants
 * to bump its own epoch after an error (KIP-360).
 */
export function initProducerIdTransition(timeoutMs: number, expected: ProducerEpoch | undefined): Transition {
  return (current, context) => {
    const { nowMs, newProducerId } = context;
    const emptyState = { state: 'Empty', timeoutMs, partitions: NO_PARTITIONS, startedMs: -1 } as const;
    const granted = (next: TransactionMetadata): TransitionOutcome => ({ ...DONE, next, producer: next });
    if (!current) {
      if (newProducerId === undefined) return NEEDS_PRODUCER_ID;
      const ids = { producerId: newProducerId, previousProducerId: newProducerId, nextProducerId: -1n };
      return granted({
        ...emptyState,
        ...ids,
        producerEpoch: 0,
        lastEpoch: -1,
        updatedMs: nowMs,
        version: 0,
      });
    }

    if (expected && expected.producerId !== current.producerId && !isExhaustedPreviousId(expected, current))
      return FENCED;
    if (isPrepared(current)) return CONCURRENT;
    if (current.state === 'Ongoing') {
      const aborted = fenceProducer(current, context);
      return aborted === NEEDS_PRODUCER_ID ? aborted : { ...CONCURRENT, next: aborted.next };
    }
    if (expected && expected.producerEpoch !== current.producerEpoch) {
      return expected.producerEpoch === current.lastEpoch
        ? granted(withChanges(current, nowMs, emptyState))
        : FENCED;
    }
    const lastEpoch = expected?.producerEpoch ?? -1;
    if (current.producerEpoch < MAX_PRODUCER_EPOCH)
      return granted(
        withChanges(current, nowMs, { ...emptyState, lastEpoch, producerEpoch: current.producerEpoch + 1 }),
      );
    if (newProducerId === undefined) return NEEDS_PRODUCER_ID;
    return granted(
      withChanges(current, nowMs, { ...emptyState, lastEpoch, producerId: newProducerId, producerEpoch: 0 }),
    );
  };
}

/**
 * Returns true if the producer still uses a producer id that has used up its epochs. This happens if the producer
 * missed the response that gave it a new id.
 */
function isExhaustedPreviousId(
  { producerId, producerEpoch }: ProducerEpoch,
  current: TransactionMetadata,
): boolean {
  return producerId === current.previousProducerId && producerEpoch >= MAX_PRODUCER_EPOCH;
}

/**
 * Returns true if the producer already uses `nextProducerId`, which becomes the stored producer id only when the
 * markers have been written.
 */
function usesNextProducerId({ producerId }: ProducerEpoch, current: TransactionMetadata): boolean {
  return isPrepared(current) && current.nextProducerId >= 0n && producerId === current.nextProducerId;
}

/** Returns the transaction if this producer may add partitions to it now. Otherwise it returns the error. */
function checkProducer(
  producer: ProducerEpoch,
  current: TransactionMetadata | undefined,
): TransactionMetadata | TransitionOutcome {
  if (current && usesNextProducerId(producer, current)) return CONCURRENT;
  if (current?.producerId !== producer.producerId) return WRONG_ID;
  if (current.producerEpoch !== producer.producerEpoch) return FENCED;
  return isPrepared(current) ? CONCURRENT : current;
}

/**
 * The transition for AddPartitionsToTxn and AddOffsetsToTxn. The first partition that is added begins the transaction.
 */
export function addPartitionsTransition(
  producer: ProducerEpoch,
  added: Partitions,
  version: number,
): Transition {
  return (known, { nowMs }) => {
    const current = checkProducer(producer, known);
    if ('errorCode' in current) return current;
    const isOngoing = current.state === 'Ongoing';
    const hasAll = [...added].every(([topic, indexes]) =>
      [...indexes].every((index) => hasPartition(current.partitions, topic, index)),
    );
    if (isOngoing && hasAll) return DONE;
    const partitions = groupPartitionsByTopic([...current.partitions, ...added]);
    const startedMs = isOngoing ? current.startedMs : nowMs;
    return {
      ...DONE,
      next: withChanges(current, nowMs, { state: 'Ongoing', partitions, startedMs, version }),
    };
  };
}

/**
 * Verifies that a partition is in the producer's transaction before the producer writes to it (KIP-890), and returns
 * the error code.
 */
export function verifyPartitionInTransaction(
  known: TransactionMetadata | undefined,
  producer: ProducerEpoch,
  topic: string,
  index: number,
): number {
  const current = checkProducer(producer, known);
  if ('errorCode' in current) return current.errorCode;
  return hasPartition(current.partitions, topic, index) ? ErrorCode.NONE : ErrorCode.TRANSACTION_ABORTABLE;
}

/** The transition for EndTxn. */
export function endTxnTransition(producer: ProducerEpoch, isCommit: boolean, version: number): Transition {
  return (current, context) => {
    if (!current) return WRONG_ID;
    if (usesNextProducerId(producer, current)) return CONCURRENT;
    const isComplete = current.state === 'CompleteCommit' || current.state === 'CompleteAbort';
    const hasNewId =
      version >= 2 && isComplete && current.producerEpoch === 0 && isExhaustedPreviousId(producer, current);
    if (current.producerId !== producer.producerId && !hasNewId) return WRONG_ID;

    const hasEnded = isComplete || isPrepared(current);
    // A client retries EndTxn after a lost response. In transaction version 2 the first EndTxn bumped the epoch, so the
    // retry carries the previous epoch.
    const endedEpoch = version >= 2 ? current.producerEpoch - 1 : current.producerEpoch;
    if (hasNewId || (hasEnded && producer.producerEpoch === endedEpoch)) {
      if (current.state.endsWith('Commit') !== isCommit) return WRONG_STATE;
      return isComplete ? { ...DONE, producer: current } : CONCURRENT;
    }
    if (producer.producerEpoch !== current.producerEpoch) return FENCED;
    // The producer has begun its next transaction, while the markers of the previous one are still being written.
    if (isPrepared(current)) return CONCURRENT;
    // In transaction version 2 a client cannot know whether its first write has arrived, so it may abort a transaction
    // that never began.
    if (current.state !== 'Ongoing' && (isCommit || version < 2)) return WRONG_STATE;
    return prepare(current, isCommit, version, context);
  };
}

function prepare(
  current: TransactionMetadata,
  isCommit: boolean,
  version: number,
  { nowMs, newProducerId }: TransitionContext,
): TransitionResult {
  const isEpochExhausted = version >= 2 && current.producerEpoch >= MAX_PRODUCER_EPOCH;
  if (isEpochExhausted && newProducerId === undefined) return NEEDS_PRODUCER_ID;
  const next = withChanges(current, nowMs, {
    state: isCommit ? 'PrepareCommit' : 'PrepareAbort',
    startedMs: current.state === 'Ongoing' ? current.startedMs : nowMs,
    nextProducerId: (isEpochExhausted ? newProducerId : undefined) ?? -1n,
    version,
    ...(version >= 2 && { producerEpoch: bumpedEpoch(current), lastEpoch: current.producerEpoch }),
  });
  return { ...DONE, next, producer: completeTransaction(next, nowMs) };
}

export function bumpedEpoch({ producerEpoch }: Pick<ProducerEpoch, 'producerEpoch'>): number {
  return Math.min(producerEpoch, MAX_PRODUCER_EPOCH) + 1;
}

/** Fences the producer of an Ongoing transaction, by aborting the transaction with a higher producer epoch. */
export function fenceProducer(current: TransactionMetadata, context: TransitionContext): TransitionResult {
  if (context.clusterVersion >= 2) return prepare(current, false, 2, context);
  return prepare({ ...current, producerEpoch: bumpedEpoch(current), lastEpoch: -1 }, false, 0, context);
}

/** Returns the state that follows a prepared transaction once all its markers are written. */
export function completeTransaction(prepared: TransactionMetadata, nowMs: number): TransactionMetadata {
  return withChanges(prepared, nowMs, {
    state: prepared.state === 'PrepareCommit' ? 'CompleteCommit' : 'CompleteAbort',
    partitions: NO_PARTITIONS,
    nextProducerId: -1n,
    ...(prepared.nextProducerId >= 0n && { producerId: prepared.nextProducerId, producerEpoch: 0 }),
  });
}

/**
 * Fences a producer by raising the epoch above `seenEpoch`. This is for a coordinator that has lost records in a power
 * cut, and so does not know what the producer did in that epoch.
 */
export function fenceProducerAbove(seenEpoch: number): Transition {
  // The epoch rises by two. If it rose by one, then in transaction version 2 the producer's EndTxn would look like a
  // retry and succeed.
  const producerEpoch = Math.min(seenEpoch + 2, MAX_PRODUCER_EPOCH + 1);
  return (current, context) => {
    if (!current || current.producerEpoch >= producerEpoch) return DONE;
    const ahead = withChanges(current, context.nowMs, { producerEpoch, lastEpoch: -1 });
    if (current.state === 'Ongoing') return fenceProducer(ahead, context);
    return { ...DONE, next: ahead };
  };
}

/**
 * Wraps a transition that the coordinator starts without a request, so that it runs only if the current state is still
 * `expected`.
 */
export function ifUnchanged(
  expected: TransactionMetadata,
  transition: (current: TransactionMetadata, context: TransitionContext) => TransitionResult,
): Transition {
  return (current, context) => (current === expected ? transition(current, context) : DONE);
}
