import type { Peer } from '../../../network/peer.ts';
import type { TaskOffset } from '../../../protocol/messages/streams-group-heartbeat.ts';
import type { TaskOffsets } from './assignor.ts';
import type { ConfiguredTopology } from './configured-topology.ts';
import type { Topology } from './topology.ts';

/** The offsets only guide the assignor, so a member that reports more loses nothing but stickiness. */
const MAX_OFFSETS_PER_MEMBER = 10_000;

export interface ReportedOffsets {
  readonly offsets: TaskOffsets | undefined;
  readonly endOffsets: TaskOffsets | undefined;
}

/** What a Streams group knows only in memory. As in Kafka, a new coordinator starts without it. */
export class TransientState {
  /** The topology as it was checked when `TopicHashes.changeCount` was the group's `hashVerifiedAtChangeCount`. */
  configured: ConfiguredTopology | undefined;
  readonly offsetsByMember = new Map<string, ReportedOffsets>();
  /**
   * Whether each member has learned its current tasks. While that is not certain, the value is the connection on which they
   * were sent. A member has no entry if the response was an error, or was sent by an earlier coordinator.
   */
  readonly deliveries = new Map<string, Peer | 'confirmed'>();
  /** It increases when a member's endpoint changes, or the tasks of a member that has one. */
  endpointEpoch = 0;
  /** The first member that asked the whole application to shut down. The request stands until the group is empty. */
  shutdownRequestedBy: string | undefined;
  /** The time, on the monotonic clock, before which the broker does not try again to create the internal topics. */
  nextCreationMs = -Infinity;
  /** Why the last attempt to create the internal topics failed. */
  creationFailure: string | undefined;
}

/** Returns undefined if the member has reported nothing new. Tasks of unknown subtopologies are left out. */
export function readTaskOffsets(
  reported: readonly TaskOffset[] | null,
  topology: Topology,
): TaskOffsets | undefined {
  if (reported === null) return undefined;
  const offsets = new Map<string, Map<number, bigint>>();
  const known = reported.filter(({ subtopologyId }) => topology.subtopologies.has(subtopologyId));
  for (const { subtopologyId, partition, offset } of known.slice(0, MAX_OFFSETS_PER_MEMBER))
    offsets.set(
      subtopologyId,
      (offsets.get(subtopologyId) ?? new Map<number, bigint>()).set(partition, offset),
    );
  return offsets;
}
