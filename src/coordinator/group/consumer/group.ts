import { KafkaError } from '../../../protocol/errors.ts';
import type { MemberResponse } from '../../../protocol/messages/leave-group.ts';
import type { Caller, GroupDecision } from '../context.ts';
import type { CommitRequest, Group, GroupStore, LeaveKind, LeavingMember } from '../group.ts';
import { ModernGroup } from '../modern/group.ts';
import { MemberState, type Removal } from '../modern/member.ts';
import { leaveMembers } from '../modern/membership.ts';
import { validateOffsetCommit, validateOffsetFetch } from '../modern/offset-validation.ts';
import type { OffsetRecord } from '../record-types.ts';
import { ConsumerGroupDraft } from './draft.ts';
import { canDowngrade, downgrade } from './migration/downgrade.ts';
import { CONSUMER, type ConsumerGroupRecord } from './records.ts';
import { RegexResolver } from './regex-resolver.ts';
import { ConsumerGroupState } from './state.ts';

/**
 * A group that uses the consumer protocol (KIP-848), like Kafka's `ConsumerGroup`. The coordinator computes a target
 * assignment. Each member moves towards its own target through its heartbeats, so the group as a whole never pauses.
 * Every step is written to the log.
 */
export class ConsumerGroup extends ModernGroup<ConsumerGroupState, ConsumerGroupRecord> implements Group {
  readonly type = CONSUMER;
  readonly protocolType = 'consumer';
  readonly regexResolver: RegexResolver;

  constructor(id: string, groups: GroupStore) {
    super(new ConsumerGroupState(id), groups);
    this.regexResolver = new RegexResolver(this.stored, groups.context);
  }

  get state(): string {
    return this.stored.state;
  }

  override close(): void {
    this.regexResolver.stop();
    super.close();
  }

  createTombstones(): ConsumerGroupRecord[] {
    return this.stored.createTombstones();
  }

  validateOffsetCommit(request: CommitRequest, records: readonly OffsetRecord[], caller: Caller): number {
    const isClassic = this.#isClassic(request.memberId);
    return validateOffsetCommit(
      this.stored,
      request,
      records,
      caller,
      isClassic,
      ({ value }) => value?.topicId ?? '',
    );
  }

  validateOffsetFetch(memberId: string | null, memberEpoch: number): number {
    return validateOffsetFetch(this.stored, memberId, memberEpoch, this.#isClassic(memberId ?? ''));
  }

  /** Admin clients use LeaveGroup to remove members of either protocol, and may name one by its instance id alone. */
  leave(members: readonly LeavingMember[], kind: LeaveKind): GroupDecision<MemberResponse[]> {
    return leaveMembers(this, members, kind);
  }

  /** If all the remaining members use the classic protocol, the group is converted to a classic group. */
  removeMembers(removals: readonly Removal[]): GroupDecision {
    const { groups, stored } = this;
    const draft = new ConsumerGroupDraft(stored, groups.context);
    const leaving = new Set(removals.map(({ member }) => member.memberId));
    const remaining = [...stored.members].filter(([memberId]) => !leaving.has(memberId));
    if (canDowngrade(remaining, groups.context)) return downgrade(groups, draft, remaining, removals);
    draft.removeMembers(removals);
    return draft.toDecision();
  }

  protected sessionTimeoutMs(memberId: string): number {
    const classic = this.stored.members.get(memberId)?.classicMemberMetadata;
    return classic?.sessionTimeoutMs ?? this.groups.context.settings.sessionTimeoutMs(this.id);
  }

  protected onMemberLoaded(memberId: string): void {
    this.#updateRevocationTimeout(memberId);
    this.#trackAssignment(memberId, true);
  }

  protected onRecordApplied({ part, key: { name: memberId }, value }: ConsumerGroupRecord): void {
    if (part === 'current') {
      this.#updateRevocationTimeout(memberId);
      // A classic member that has no connection was just converted by the group's upgrade to the consumer protocol, so
      // this group has not tracked its earlier fetches.
      this.#trackAssignment(
        memberId,
        this.#isClassic(memberId) && !this.timers(memberId)?.session.isConnected,
      );
    } else if (part === 'member') {
      if (value === null) this.stopTimers(memberId);
      else if (this.timers(memberId)) this.#trackAssignment(memberId, false);
      else this.startTimers(memberId);
    }
  }

  #isClassic(memberId: string): boolean {
    return Boolean(this.stored.members.get(memberId)?.classicMemberMetadata);
  }

  #trackAssignment(memberId: string, hasUntrackedFetches: boolean): void {
    const assignor = this.stored.members.get(memberId)?.classicMemberMetadata?.supportedProtocols[0]?.name;
    this.trackAssignment(memberId, hasUntrackedFetches, assignor);
  }

  /** A member on the consumer protocol is fenced if it does not revoke its partitions within its rebalance timeout. */
  #updateRevocationTimeout(memberId: string): void {
    const member = this.stored.members.get(memberId);
    const { state, memberEpoch } = this.stored.currentAssignment(memberId);
    const timers = this.timers(memberId);
    if (
      member &&
      !member.classicMemberMetadata &&
      state === MemberState.UNREVOKED_PARTITIONS &&
      memberEpoch > 0
    )
      timers?.scheduleRebalanceTimeout('revoke', member.rebalanceTimeoutMs);
    else timers?.cancelRebalanceTimeout('revoke');
  }
}

/** Returns undefined if the group does not exist or has another type. */
export function findConsumerGroup(groups: GroupStore, groupId: string): ConsumerGroup | undefined {
  const group = groups.get(groupId);
  return group instanceof ConsumerGroup ? group : undefined;
}

export function consumerGroupNotFound(groups: GroupStore, groupId: string): KafkaError {
  const exists = groups.get(groupId) !== undefined || groups.skippedRecords.has(groupId);
  return new KafkaError(
    'GROUP_ID_NOT_FOUND',
    exists ? 'The group with this id is not a consumer group.' : 'There is no group with this id.',
  );
}
