import { ErrorCode, KafkaError } from '../../../protocol/errors.ts';
import type { MemberResponse } from '../../../protocol/messages/leave-group.ts';
import type { GroupDecision, OptionalDecision } from '../context.ts';
import type { Group, GroupStore, LeaveKind, LeavingMember } from '../group.ts';
import { ModernGroup } from '../modern/group.ts';
import type { Removal } from '../modern/member.ts';
import { leaveMembers } from '../modern/membership.ts';
import { ShareGroupDraft, shareSettings } from './draft.ts';
import { SHARE, type ShareGroupRecord } from './records.ts';
import { listedTopics } from './state-partitions.ts';
import { ShareGroupState } from './state.ts';

/**
 * The membership of a share group (KIP-932), like Kafka's `ShareGroup`. Several members may read one partition, so a
 * member takes its target assignment at once, and revokes nothing. The group has no committed offsets: the leaders of its
 * partitions track each record, and store that with the share coordinators. An empty share group never expires.
 */
export class ShareGroup extends ModernGroup<ShareGroupState, ShareGroupRecord> implements Group {
  readonly type = SHARE;
  readonly protocolType = SHARE;
  /** True from the group's load until the share coordinators have confirmed that they have its state. */
  hasUnverifiedState = false;
  /** After a failure, no partition is initialized before this time on the monotonic clock. */
  nextInitializationMs = -Infinity;

  constructor(id: string, groups: GroupStore) {
    super(new ShareGroupState(id), groups);
  }

  /** As in Kafka, a share group with members is always Stable. */
  get state(): string {
    return this.stored.members.size === 0 ? 'Empty' : 'Stable';
  }

  draft(): ShareGroupDraft {
    return new ShareGroupDraft(this.stored, this.groups.context);
  }

  override onLoaded(): void {
    this.hasUnverifiedState = true;
    super.onLoaded();
  }

  createTombstones(): ShareGroupRecord[] {
    return this.stored.createTombstones();
  }

  validateOffsetCommit(): number {
    return ErrorCode.GROUP_ID_NOT_FOUND;
  }

  /** As for a group that does not exist, OffsetFetch succeeds and finds no offsets. */
  validateOffsetFetch(): number {
    return ErrorCode.NONE;
  }

  override offsetExpirationCondition(): undefined {
    return undefined;
  }

  forgetDeletedTopics(): OptionalDecision {
    const { statePartitions } = this.stored;
    if ([...listedTopics(statePartitions)].every((id) => this.groups.context.image.topicById(id)))
      return undefined;
    const draft = this.draft();
    draft.setStatePartitions(statePartitions);
    return { records: draft.records, reply: undefined };
  }

  leave(members: readonly LeavingMember[], kind: LeaveKind): GroupDecision<MemberResponse[]> {
    return leaveMembers(this, members, kind);
  }

  removeMembers(removals: readonly Removal[]): GroupDecision {
    const draft = this.draft();
    draft.removeMembers(removals);
    return draft.toDecision();
  }

  protected sessionTimeoutMs(): number {
    return shareSettings(this.groups.context).sessionTimeoutMs(this.id);
  }

  protected onMemberLoaded(): void {}

  protected onRecordApplied({ part, key: { name: memberId }, value }: ShareGroupRecord): void {
    // The next heartbeat compares the subscribed topics with the initialized and the assigned partitions again.
    this.hashVerifiedAtChangeCount = -1;
    if (part !== 'member') return;
    if (value === null) this.stopTimers(memberId);
    else if (!this.timers(memberId)) this.startTimers(memberId);
  }
}

/** Returns undefined if the group does not exist or has another type. */
export function findShareGroup(groups: GroupStore | undefined, groupId: string): ShareGroup | undefined {
  const group = groups?.get(groupId);
  return group instanceof ShareGroup ? group : undefined;
}

const isIdInUse = (groups: GroupStore, groupId: string): boolean =>
  groups.get(groupId) !== undefined || groups.skippedRecords.has(groupId);

/** Throws GROUP_ID_NOT_FOUND unless the id is that of a share group. */
export function requireShareGroup(groups: GroupStore, groupId: string): ShareGroup {
  const group = findShareGroup(groups, groupId);
  if (group) return group;
  throw new KafkaError(
    'GROUP_ID_NOT_FOUND',
    isIdInUse(groups, groupId)
      ? 'The group with this id is not a share group. Use another group.id, or delete that group.'
      : 'There is no group with this id.',
  );
}

/** Returns a draft for a share group, which is new if the id is unused. No group of another type is ever converted. */
export function draftOrCreate(groups: GroupStore, groupId: string): ShareGroupDraft {
  return isIdInUse(groups, groupId)
    ? requireShareGroup(groups, groupId).draft()
    : new ShareGroupDraft(new ShareGroupState(groupId), groups.context);
}
