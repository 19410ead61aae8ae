import type { Timer } from '../../../host/clock.ts';
import { KafkaError } from '../../../protocol/errors.ts';
import type { MemberResponse } from '../../../protocol/messages/leave-group.ts';
import type { Caller, GroupDecision, OptionalDecision } from '../context.ts';
import type { CommitRequest, Group, GroupStore, GroupSummary, LeaveKind, LeavingMember } from '../group.ts';
import type { PartitionEpochs } from '../modern/assignment.ts';
import { ModernGroup } from '../modern/group.ts';
import { MemberState, type Removal } from '../modern/member.ts';
import { leaveMembers } from '../modern/membership.ts';
import { validateOffsetCommit, validateOffsetFetch } from '../modern/offset-validation.ts';
import type { NamedPartitions } from '../outstanding.ts';
import type { OffsetRecord } from '../record-types.ts';
import { StreamsGroupDraft } from './draft.ts';
import { inputPartitions } from './endpoints.ts';
import { STREAMS, type StreamsGroupRecord } from './records.ts';
import { StreamsSettings } from './settings.ts';
import { StreamsGroupState } from './state.ts';
import { Role, taskKey } from './tasks.ts';
import { TransientState } from './transient.ts';

/**
 * The group of a Kafka Streams application that uses `group.protocol=streams` (KIP-1071), like Kafka's `StreamsGroup`.
 * It works as a consumer group does, but it knows the application's topology and assigns tasks.
 */
export class StreamsGroup extends ModernGroup<StreamsGroupState, StreamsGroupRecord> implements Group {
  readonly type = STREAMS;
  readonly protocolType = STREAMS;
  readonly transient = new TransientState();
  readonly #settings: StreamsSettings;
  #initialDelay: Timer | undefined;

  constructor(id: string, groups: GroupStore) {
    super(new StreamsGroupState(id), groups);
    this.#settings = new StreamsSettings(groups.context);
  }

  get state(): string {
    return this.stored.state;
  }

  /** True while the group waits for more members before it computes its first assignment. */
  get isInInitialDelay(): boolean {
    return this.#initialDelay !== undefined;
  }

  draft(): StreamsGroupDraft {
    return new StreamsGroupDraft(this.stored, this.groups.context, this.transient);
  }

  startInitialDelay(delayMs: number): void {
    this.#initialDelay ??= this.groups.context.scheduler.after(delayMs, () => this.#endInitialDelay());
  }

  override close(): void {
    this.#initialDelay?.cancel();
    super.close();
  }

  override summarize(): GroupSummary {
    return { ...super.summarize(), isInInitialDelay: this.isInInitialDelay };
  }

  createTombstones(): StreamsGroupRecord[] {
    return this.stored.createTombstones();
  }

  validateOffsetCommit(request: CommitRequest, records: readonly OffsetRecord[], caller: Caller): number {
    return validateOffsetCommit(this.stored, request, records, caller, false, ({ key }) => {
      const subtopologyId = this.stored.topology?.subtopologyIdByTopic.get(key.topic);
      return subtopologyId === undefined ? '' : taskKey(Role.ACTIVE, subtopologyId);
    });
  }

  validateOffsetFetch(memberId: string | null, memberEpoch: number): number {
    return validateOffsetFetch(this.stored, memberId, memberEpoch, false);
  }

  leave(members: readonly LeavingMember[], kind: LeaveKind): GroupDecision<MemberResponse[]> {
    return leaveMembers(this, members, kind);
  }

  removeMembers(removals: readonly Removal[]): GroupDecision {
    const draft = this.draft();
    draft.removeMembers(removals);
    return draft.toDecision();
  }

  protected override namedPartitions(owned: PartitionEpochs): NamedPartitions {
    return inputPartitions(this.stored.topology, this.groups.context.image, owned, true);
  }

  protected sessionTimeoutMs(): number {
    return this.#settings.sessionTimeoutMs(this.id);
  }

  protected onMemberLoaded(memberId: string): void {
    this.#updateRevocationTimeout(memberId);
    this.trackAssignment(memberId, true);
  }

  protected onRecordApplied({ part, key: { name: memberId }, value }: StreamsGroupRecord): void {
    if (part === 'current') {
      this.#updateRevocationTimeout(memberId);
      this.trackAssignment(memberId, false);
    } else if (part === 'member') {
      if (value === null) this.#forgetMember(memberId);
      else if (this.timers(memberId)) this.trackAssignment(memberId, false);
      else this.startTimers(memberId);
    }
  }

  #forgetMember(memberId: string): void {
    this.stopTimers(memberId);
    this.transient.offsetsByMember.delete(memberId);
    this.transient.deliveries.delete(memberId);
    if (this.stored.members.size === 0) this.transient.shutdownRequestedBy = undefined;
  }

  /** If this write fails, the next heartbeat computes the assignment. */
  #endInitialDelay(): OptionalDecision {
    this.#initialDelay = undefined;
    if (!this.transient.configured) return undefined;
    const draft = this.draft();
    draft.maybeUpdateTargetAssignment();
    return draft.toDecision();
  }

  /** A member is fenced if it does not revoke its tasks within its rebalance timeout. */
  #updateRevocationTimeout(memberId: string): void {
    const member = this.stored.members.get(memberId);
    const { state, memberEpoch } = this.stored.currentAssignment(memberId);
    const timers = this.timers(memberId);
    if (member && state === MemberState.UNREVOKED_PARTITIONS && memberEpoch > 0)
      timers?.scheduleRebalanceTimeout('revoke', member.rebalanceTimeoutMs);
    else timers?.cancelRebalanceTimeout('revoke');
  }
}

/** Returns undefined if the group does not exist or has another type. */
export function findStreamsGroup(groups: GroupStore, groupId: string): StreamsGroup | undefined {
  const group = groups.get(groupId);
  return group instanceof StreamsGroup ? group : undefined;
}

export function streamsGroupNotFound(groups: GroupStore, groupId: string): KafkaError {
  const exists = groups.get(groupId) !== undefined || groups.skippedRecords.has(groupId);
  return new KafkaError(
    'GROUP_ID_NOT_FOUND',
    exists
      ? 'The group with this id is not a streams group. A classic group can become one once all its members have left.'
      : 'There is no group with this id.',
  );
}
