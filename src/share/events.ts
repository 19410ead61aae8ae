import type { SharePartitionKey } from '../coordinator/share/key.ts';
import type { DeliveredRange } from './in-flight.ts';

/** Consecutive records of one share partition that have been delivered equally often. */
export interface ShareRecords extends DeliveredRange {
  readonly groupId: string;
  readonly topic: string;
  readonly partition: number;
}

export interface ShareStart extends SharePartitionKey {
  readonly startOffset: number;
  /** Whether no start offset was stored, and `share.auto.offset.reset=latest` has chosen this one. */
  readonly isLatest: boolean;
}

export type ArchiveCause = 'rejected' | 'delivery limit';

/** What happens to a share group's records outside of any response. A listener must not throw. */
export interface ShareEvents {
  /** A leader has loaded a share partition. */
  onLoaded(start: ShareStart): void;
  /** A member did not acknowledge these records in time. */
  onLockExpired(records: ShareRecords, memberId: string): void;
  /** The group will not get these records again. If it has a dead-letter topic, their letters are written next. */
  onArchived(records: ShareRecords, cause: ArchiveCause, deadLetterTopic: string | undefined): void;
  /** These records are archived without their dead letters. `reason` gives the cause and the fix. */
  onDeadLetterFailure(records: ShareRecords, deadLetterTopic: string, reason: string): void;
}
