import type { InFlightRange } from '../../share/view.ts';
import type { PartitionCount } from './counts.ts';
import type { Int64 } from './shown-record.ts';

/** A group's progress in one partition. */
export interface GroupPartition extends Omit<PartitionCount, 'records' | 'sizeBytes'> {
  readonly topic: string;
  readonly partition: number;
  /** For a share group, this is its start offset. */
  readonly committed: Int64 | null;
  readonly committedAt: Int64 | null;
  /**
   * The readable records from the commit on, or from the log start offset if there is no commit. For a share group, it
   * is the records that the group has yet to accept or archive.
   */
  readonly lag: number | null;
  /** The lag as Kafka's tools compute it. */
  readonly offsetLag: number | null;
  /** It is always null in a share group, where several members may read one partition. */
  readonly memberId: string | null;
  /** A share group's delivered records from its start offset on. */
  readonly inFlight: readonly (Omit<InFlightRange, 'memberId' | 'lockExpiresInMs'> & {
    readonly memberId: string | null;
    readonly lockExpiresInMs: number | null;
  })[];
}
