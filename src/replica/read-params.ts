/** The argument and the result of `Partition.read`. They are independent of any request's schema. */
import type { UnifiedLog } from '../storage/unified-log.ts';

/**
 * How far a reader may read, as in Kafka's FetchIsolation. A follower reads up to the log end offset, a consumer up to
 * the high watermark, and a `read_committed` consumer up to the last stable offset.
 */
export type FetchIsolation = 'LOG_END' | 'HIGH_WATERMARK' | 'TXN_COMMITTED';

const READ_COMMITTED = 1;

/** Converts the `isolationLevel` field of a consumer's request. */
export function consumerIsolation(isolationLevel: number): FetchIsolation {
  return isolationLevel === READ_COMMITTED ? 'TXN_COMMITTED' : 'HIGH_WATERMARK';
}

export interface FollowerParams {
  readonly brokerId: number;
  readonly brokerEpoch: bigint;
  readonly logStartOffset: number;
  /** True when a delayed fetch reads the partition again. Such a read does not update the follower's fetch state. */
  readonly isRepeat: boolean;
}

export interface ReadParams {
  readonly fetchOffset: number;
  readonly isolation: FetchIsolation;
  readonly maxBytes: number;
  /** Whether to return the first batch even if it exceeds `maxBytes`, so that the reader can progress (KIP-74). */
  readonly minOneBatch: boolean;
  /** The leader epoch that the reader believes to be current. If it is absent or negative, it is not checked. */
  readonly currentLeaderEpoch?: number;
  /** The leader epoch of the record before `fetchOffset`. If it is absent or negative, divergence is not checked. */
  readonly lastFetchedEpoch?: number;
  /** Present if the reader is a follower. */
  readonly follower?: FollowerParams | undefined;
}

export interface ReadResult {
  /** The batches, with their aborted transactions under TXN_COMMITTED. Undefined if there is nothing to return. */
  readonly records: ReturnType<UnifiedLog['read']>;
  /**
   * Set if the reader's log has diverged from the leader's. It gives the leader's latest epoch that is not above
   * `lastFetchedEpoch`, and the offset at which that epoch ends.
   */
  readonly divergingEpoch: { readonly epoch: number; readonly endOffset: number } | undefined;
}
