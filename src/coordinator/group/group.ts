/**
 * The interfaces that a group type implements. Code outside a type's own folder uses only these, and
 * group-types.ts lists the implementations.
 */
import type { Reader } from '../../protocol/codec/reader.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import type { HeartbeatRequest } from '../../protocol/messages/heartbeat.ts';
import type { JoinGroupRequest, JoinGroupResponse } from '../../protocol/messages/join-group.ts';
import type { MemberResponse } from '../../protocol/messages/leave-group.ts';
import type { SyncGroupRequest, SyncGroupResponse } from '../../protocol/messages/sync-group.ts';
import type { NewRecord } from '../../protocol/records/builder.ts';
import type { ProducerEpoch } from '../../protocol/records/control.ts';
import type { TopicPartition } from '../../storage/names.ts';
import type { ResponseCallback, Caller, OptionalDecision, GroupContext, GroupDecision } from './context.ts';
import type { CausingMember } from './events.ts';
import type { MemberIdentity } from './member-identity.ts';
import type { Offsets } from './offsets.ts';
import type { PendingOffsets } from './pending-offsets.ts';
import type { GroupMetadataRecord, OffsetRecord } from './record-types.ts';
import type { SkippedRecords } from './skipped-records.ts';

/** A group of any type. This matches Kafka's `Group` interface. */
export interface Group {
  readonly id: string;
  /** The name of the group's `GroupType`. */
  readonly type: string;
  /** The state that ListGroups reports. Every group type uses `Empty` for a group without members. */
  readonly state: string;
  readonly protocolType: string;

  /** Applies a record of the group's own type. The group must not start a timer while `isLoading` is true. */
  apply(record: GroupMetadataRecord, isLoading: boolean): void;
  /** Starts the members' sessions after the partition's log has been replayed. */
  onLoaded(): void;
  /** Cancels the group's timers, and fails its waiting requests with `errorCode`. */
  close(errorCode: number): void;
  /** Returns the tombstones that delete the group. They do not delete its offsets. */
  createTombstones(): GroupMetadataRecord[];

  /** Returns the error code for an OffsetCommit or a TxnOffsetCommit, which is `NONE` if it may be stored. */
  validateOffsetCommit(request: CommitRequest, records: readonly OffsetRecord[], caller: Caller): number;
  /** Returns the error code for an OffsetFetch, which is `NONE` if it may be served. */
  validateOffsetFetch(memberId: string | null, memberEpoch: number): number;
  /** Returns undefined if none of the group's offsets can expire in its current state. */
  offsetExpirationCondition(): OffsetExpirationCondition | undefined;
  /** Returns undefined if the broker cannot tell which topics the members subscribe to. */
  subscribedTopics(): ReadonlySet<string> | undefined;

  /** Returns the records that remove deleted topics from the group. Only a type that stores topics has this. */
  forgetDeletedTopics?(): OptionalDecision;

  hasMember(memberId: string): boolean;
  listMembers(): MemberConnection[];
  /** Lists the member ids that clients have received with MEMBER_ID_REQUIRED and have not used yet. */
  listPendingMembers(): MemberConnection[];
  /** Removes members as LeaveGroup does. Each member gets its own error code. */
  leave(members: readonly LeavingMember[], kind: LeaveKind): GroupDecision<MemberResponse[]>;
  summarize(): GroupSummary;
  /** Describes each member, and each pending member that a rebalance waits for. */
  memberStatuses(): MemberStatus[];
}

/** One row of the table in group-types.ts. */
export interface GroupType<G extends Group = Group, R extends GroupMetadataRecord = GroupMetadataRecord> {
  /** The type's name in ListGroups, such as `classic`. */
  readonly name: string;
  /** The numbers that begin the keys of this type's records in `__consumer_offsets`. */
  readonly keyTypes: readonly number[];
  /** Decodes a record. The caller has already read the key's type from `key`. */
  decodeRecord(keyType: number, key: Reader, value: Buffer | null): R;
  encodeRecord(record: R): NewRecord;
  /** Returns true if the record is the tombstone that deletes the whole group. */
  isGroupTombstone(record: R): boolean;
  /** Creates a group without members. The caller then applies the group's records to it. */
  create(groupId: string, groups: GroupStore): G;
  /** The handlers for members that use the classic protocol. A group type that accepts no such members has none. */
  readonly classicProtocol?: ClassicProtocol<G>;
  /** For a type without `classicProtocol`: whether a JoinGroup replaces an empty group with a classic one. */
  readonly becomesClassicWhenEmpty?: boolean;
}

/** The part of the `Groups` state machine that a group type may use. */
export interface GroupStore {
  readonly context: GroupContext;
  readonly offsets: Offsets;
  readonly pendingOffsets: PendingOffsets;
  readonly skippedRecords: SkippedRecords;
  get(groupId: string): Group | undefined;
  all(): Group[];
}

/** The handlers for the requests that a member sends if it uses the classic protocol. */
export interface ClassicProtocol<G extends Group> {
  join(group: G, call: JoinCall): OptionalDecision;
  sync(group: G, call: SyncCall): OptionalDecision;
  /** Returns the response's error code. */
  heartbeat(group: G, request: HeartbeatRequest, caller: Caller): number;
}

/** A request that may wait for other members. Its result, whether success or error, is passed to `respond`. */
interface DelayedCall<Request, Response> {
  readonly request: Request;
  readonly caller: Caller;
  readonly respond: ResponseCallback<Response>;
}

export type JoinResponse = Init<JoinGroupResponse>;
export type SyncResponse = Init<SyncGroupResponse>;
export type JoinCall = DelayedCall<JoinGroupRequest, JoinResponse>;
export type SyncCall = DelayedCall<SyncGroupRequest, SyncResponse>;

/** The fields of an OffsetCommit or a TxnOffsetCommit that identify the sender. */
export interface CommitRequest extends MemberIdentity {
  readonly groupId: string;
  readonly generationIdOrMemberEpoch: number;
  /** Only a TxnOffsetCommit has a producer. Its offsets take effect when that producer's transaction commits. */
  readonly producer?: ProducerEpoch;
}

export interface OffsetExpirationCondition {
  /** The offsets of these topics do not expire. */
  readonly subscribedTopics: ReadonlySet<string>;
  /** If this is set, retention counts from this time. Otherwise it counts from each offset's commit. */
  readonly emptySinceMs?: number;
}

export interface MemberConnection extends MemberIdentity {
  /** True if the member has an open connection to its coordinator. */
  readonly isConnected: boolean;
}

export interface LeavingMember extends MemberIdentity {
  /** The reason that the client gave (KIP-800). */
  readonly reason?: string | null;
}

/** Whether members leave of their own accord, or a user removes them. */
export type LeaveKind = 'left' | 'evicted';

/**
 * What a rebalance needs from a member: a JoinGroup, a SyncGroup, a heartbeat that gives up partitions, or a heartbeat
 * that fetches its new assignment.
 */
export type AwaitedStep = 'join' | 'sync' | 'revoke' | 'heartbeat';

export interface MemberStatus extends MemberConnection, CausingMember {
  /** The topics that the member subscribes to. It is undefined if the broker cannot tell. */
  readonly topics: ReadonlySet<string> | undefined;
  /** It is undefined unless a rebalance waits for this member. */
  readonly awaitedStep: AwaitedStep | undefined;
}

export interface MemberSummary {
  readonly memberId: string;
  readonly clientId: string;
  readonly partitions: readonly TopicPartition[];
}

export interface GroupSummary {
  readonly state: string;
  /** The protocol type is empty if the group has committed offsets but has never had a member. */
  readonly protocolType: string;
  readonly members: readonly MemberSummary[];
  /**
   * The subscribed topics. A topic that was created after the last rebalance is listed here but is not assigned yet.
   */
  readonly subscribed: Iterable<string>;
  /** True while a first rebalance waits for `group.initial.rebalance.delay.ms`. */
  readonly isInInitialDelay: boolean;
}
