/** A share partition as the test kit, the commands and the console show it. No Kafka request reveals this much. */
import type { SharePartitionKey } from '../coordinator/share/key.ts';
import { type DeliveredRange, type InFlightRecords, RecordState } from './in-flight.ts';

export const STATE_NAMES = ['available', 'acquired', 'acknowledged', 'archiving', 'archived'] as const;

export interface InFlightRange extends DeliveredRange {
  readonly state: (typeof STATE_NAMES)[number];
  /** These two are set in the state `acquired`. */
  readonly memberId?: string;
  readonly lockExpiresInMs?: number;
}

export interface SharePartitionView {
  readonly groupId: string;
  readonly topic: string;
  readonly partition: number;
  /** Every record below this offset is finished with. The stored start offset may be one write behind it. */
  readonly startOffset: number;
  /** No record from this offset on has been delivered. */
  readonly endOffset: number;
  /** The records between the two offsets, in order. One that is left out is not in the log, or was never delivered. */
  readonly inFlight: InFlightRange[];
}

export function viewOf(
  { groupId, partition }: SharePartitionKey,
  topic: string,
  { startOffset, endOffset, runs }: InFlightRecords,
  nowMs: number,
): SharePartitionView {
  const inFlight = runs
    .filter(({ batch }) => batch)
    .map(({ firstOffset, lastOffset, state, deliveryCount, memberId, lockDeadlineMs }): InFlightRange => {
      const range = { firstOffset, lastOffset, state: STATE_NAMES[state]!, deliveryCount };
      if (state !== RecordState.ACQUIRED) return range;
      return { ...range, memberId, lockExpiresInMs: Math.max(0, Math.ceil(lockDeadlineMs - nowMs)) };
    });
  return { groupId, topic, partition, startOffset, endOffset, inFlight };
}
