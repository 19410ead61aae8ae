/**
 * What a coordinator reports about its groups, for the broker's activity. Kafka only writes such things to its log. No
 * decision depends on the listener, and a coordinator reports nothing while it loads its log.
 */
import type { BrokerConfig } from '../../config/broker-config.ts';
import type { MetadataImage } from '../../metadata/image.ts';

export type RebalanceCauseKind =
  | 'joined'
  /** A static member came back with a new member id (KIP-345). */
  | 'restarted'
  /**
   * A classic member sent another JoinGroup, although neither its topics nor their partitions had changed. Or a member of
   * a Streams group changed its process id, tags or other metadata.
   */
  | 'rejoined'
  | 'subscription-changed'
  | 'left'
  | 'session-timeout'
  | 'rebalance-timeout'
  /** The dev profile removed an abandoned member (see session.ts). */
  | 'lost-connection'
  /** A user or an admin client removed the member. */
  | 'evicted'
  /** A subscribed topic was created or deleted, or got more partitions. */
  | 'topics-changed'
  /** The coordinator had a reason of its own, which `reason` gives. */
  | 'coordinator';

export interface CausingMember {
  readonly memberId: string;
  readonly groupInstanceId: string | null;
  readonly clientId: string;
}

export interface RebalanceCause {
  readonly kind: RebalanceCauseKind;
  readonly member?: CausingMember | undefined;
  /** The reason that the client gave in its JoinGroup or LeaveGroup (KIP-800), or else the coordinator's. */
  readonly reason?: string | null | undefined;
  /** The timeout that has passed. */
  readonly timeoutMs?: number | undefined;
  /** Whether the member still had a connection when its timeout passed. */
  readonly wasConnected?: boolean | undefined;
}

export interface RebalanceResult {
  /** The generation id of a classic group, or the group epoch of any other. */
  readonly generation: number;
  readonly memberCount: number;
  readonly topics: Iterable<string>;
}

/** A group on one coordinator. A coordinator that has been replaced may not know it yet, and may go on reporting. */
export interface ReportingGroup {
  readonly id: string;
  /** The `GroupContext` of the coordinator's partition. */
  readonly context: { readonly nodeId: number; readonly config: BrokerConfig; readonly image: MetadataImage };
}

/** A listener must not throw. */
export interface GroupEvents {
  /** Something has started a rebalance, or has changed the group during one. */
  onRebalanceCause(group: ReportingGroup, cause: RebalanceCause): void;
  /** The group is Stable or Empty. This is also called when no rebalance was in progress. */
  onSettled(group: ReportingGroup, result: RebalanceResult): void;
  /** The member id is no longer in use, or the coordinator has dropped the group. */
  onMemberRemoved(group: ReportingGroup, memberId: string): void;
  /** The coordinator has stopped, or no longer leads the group's partition. */
  onUnloaded(group: ReportingGroup): void;
}
