import { decodeClassicAssignment } from '../../../protocol/classic-assignment.ts';
import { ErrorCode } from '../../../protocol/errors.ts';
import type { GroupMetadataValue } from '../../../protocol/messages/group-records.ts';
import type { MemberResponse } from '../../../protocol/messages/leave-group.ts';
import { isTransactionWithoutMember } from '../commit-request.ts';
import type { Caller, GroupDecision } from '../context.ts';
import type {
  AwaitedStep,
  CommitRequest,
  Group,
  GroupStore,
  GroupSummary,
  LeaveKind,
  LeavingMember,
  MemberConnection,
  MemberStatus,
  OffsetExpirationCondition,
} from '../group.ts';
import type { OffsetRecord } from '../record-types.ts';
import { pendingMember } from './causes.ts';
import type { ClassicMember } from './member.ts';
import { ClassicMembership } from './membership.ts';
import { decodeMemberTopics } from './protocols.ts';
import { CLASSIC, type ClassicGroupRecord, classicRecord } from './records.ts';

const NO_TOPICS: ReadonlySet<string> = new Set();

/**
 * A group that uses the classic protocol, in which the members' leader computes the assignment. This matches Kafka's
 * `ClassicGroup`. The base class runs the rebalances, and this class adds the rest of the `Group` interface.
 */
export class ClassicGroup extends ClassicMembership implements Group {
  readonly type = CLASSIC;
  /** The last value that was replayed. It is kept only until `onLoaded` restores the group from it. */
  #replayedValue: GroupMetadataValue | null = null;
  #isLoaded = false;

  apply({ value }: ClassicGroupRecord, isLoading: boolean): void {
    // After the load, the group builds each record from its own state in memory, so applying it would change nothing.
    if (this.#isLoaded) return;
    this.#replayedValue = value;
    if (!isLoading) this.onLoaded();
  }

  onLoaded(): void {
    this.#isLoaded = true;
    if (this.#replayedValue) this.restore(this.#replayedValue);
    this.#replayedValue = null;
  }

  createTombstones(): ClassicGroupRecord[] {
    return [classicRecord(this.id, null)];
  }

  /** A valid OffsetCommit from a member also renews its session, as a heartbeat does. */
  validateOffsetCommit(request: CommitRequest, _records: readonly OffsetRecord[], caller: Caller): number {
    const { generationIdOrMemberEpoch: generationId, producer } = request;
    // Admin tools, and consumers that assign their partitions manually, commit without being members.
    if (generationId < 0 && (this.state === 'Empty' || isTransactionWithoutMember(request)))
      return ErrorCode.NONE;
    const member = this.members.validate(request);
    if (typeof member === 'number') return member;
    // A TxnOffsetCommit arrives on the producer's connection, which does not show that the consumer is alive.
    if (!producer) member.session.trackConnection(caller.peer);
    if (generationId !== this.generationId) return ErrorCode.ILLEGAL_GENERATION;
    if (producer) return ErrorCode.NONE;
    // The member has the new generation id, but it has not received its assignment yet.
    if (this.state === 'CompletingRebalance') return ErrorCode.REBALANCE_IN_PROGRESS;
    member.renewSession();
    return ErrorCode.NONE;
  }

  validateOffsetFetch(): number {
    return ErrorCode.NONE;
  }

  offsetExpirationCondition(): OffsetExpirationCondition | undefined {
    if (this.state === 'Empty') {
      // Retention counts from the time the group became Empty, if that time is known. It is unknown for a group that
      // has never had a member, which has no protocol type, and for record versions before 2, which have no state
      // timestamp.
      const hasEmptyTime = this.protocolType !== '' && this.stateTimestampMs >= 0;
      return { subscribedTopics: NO_TOPICS, emptySinceMs: hasEmptyTime ? this.stateTimestampMs : undefined };
    }
    const subscribedTopics = this.state === 'Stable' ? this.subscribedTopics() : undefined;
    return subscribedTopics && { subscribedTopics };
  }

  hasMember(memberId: string): boolean {
    return this.members.get(memberId) !== undefined;
  }

  listMembers(): MemberConnection[] {
    return this.members.all().map(({ memberId, groupInstanceId, session }) => ({
      memberId,
      groupInstanceId,
      isConnected: session.isConnected,
    }));
  }

  listPendingMembers(): MemberConnection[] {
    return [...this.members.pending].map(([memberId, { isConnected }]) => ({
      memberId,
      groupInstanceId: null,
      isConnected,
    }));
  }

  /** Removes the members. The remaining members rebalance only once, however many members leave. */
  leave(members: readonly LeavingMember[], kind: LeaveKind): GroupDecision<MemberResponse[]> {
    const reply = members.map((member) => ({
      memberId: member.memberId,
      groupInstanceId: member.groupInstanceId,
      errorCode: this.#removeLeavingMember(member, kind),
    }));
    const hasAnyLeft = reply.some(({ errorCode }) => errorCode === ErrorCode.NONE);
    if (!hasAnyLeft || this.state === 'Empty') return { reply };
    return { ...this.maybePrepareRebalance(), reply };
  }

  summarize(): GroupSummary {
    const { state, protocolType, isInInitialDelay } = this;
    const members = this.members.all().map(({ memberId, client, assignment }) => ({
      memberId,
      clientId: client.clientId,
      partitions: (protocolType === 'consumer' ? decodeClassicAssignment(assignment) : []).flatMap(
        ({ topic, partitions }) => partitions.map((index) => ({ topic, index })),
      ),
    }));
    return { state, protocolType, members, subscribed: this.subscribedTopics() ?? [], isInInitialDelay };
  }

  memberStatuses(): MemberStatus[] {
    const statuses: MemberStatus[] = this.members.all().map((member) => ({
      ...member.identify(),
      isConnected: member.session.isConnected,
      topics: this.protocolType === 'consumer' ? decodeMemberTopics(member.settings.protocols) : undefined,
      awaitedStep: this.#awaitedStep(member),
    }));
    if (this.state !== 'PreparingRebalance') return statuses;
    for (const [memberId, { isConnected }] of this.members.pending)
      statuses.push({ ...pendingMember(memberId), isConnected, topics: undefined, awaitedStep: 'join' });
    return statuses;
  }

  #awaitedStep(member: ClassicMember): AwaitedStep | undefined {
    if (this.state === 'PreparingRebalance') return member.hasJoined ? undefined : 'join';
    // The group becomes Stable with the leader's SyncGroup, and does not wait for those of the other members.
    const isAssigning = this.state === 'CompletingRebalance' && member === this.members.leader;
    return isAssigning && member.isSyncPending ? 'sync' : undefined;
  }

  #removeLeavingMember(identity: LeavingMember, kind: LeaveKind): number {
    const { memberId, reason } = identity;
    if (this.members.removePending(memberId)) {
      if (this.state !== 'Empty') this.reportCause({ kind, member: pendingMember(memberId), reason });
      return ErrorCode.NONE;
    }
    // An admin client removes a static member by its instance id alone.
    const member =
      memberId === ''
        ? (this.members.getStatic(identity.groupInstanceId) ?? ErrorCode.UNKNOWN_MEMBER_ID)
        : this.members.validate(identity);
    if (typeof member === 'number') return member;
    this.reportCause({ kind: memberId === '' ? 'evicted' : kind, member: member.identify(), reason });
    this.members.remove(member);
    return ErrorCode.NONE;
  }
}

/** Returns undefined if the group does not exist or has another type. */
export function findClassicGroup(groups: GroupStore, groupId: string): ClassicGroup | undefined {
  const group = groups.get(groupId);
  return group instanceof ClassicGroup ? group : undefined;
}
