/** The checks and steps of a heartbeat that consumer groups, share groups and Streams groups have in common. */
import { asKafkaError, ErrorCode, KafkaError } from '../../../protocol/errors.ts';
import type { MemberResponse } from '../../../protocol/messages/leave-group.ts';
import type { GroupDecision } from '../context.ts';
import type { LeaveKind, LeavingMember } from '../group.ts';
import type { GroupMetadataRecord } from '../record-types.ts';
import { containsAll, NO_PARTITIONS, type PartitionList, withEpoch, withoutEpochs } from './assignment.ts';
import type { Draft } from './draft.ts';
import type { ModernGroup } from './group.ts';
import {
  type CurrentAssignment,
  JOIN_GROUP_MEMBER_EPOCH,
  LEAVE_GROUP_STATIC_MEMBER_EPOCH,
  type ModernMember,
  type Removal,
} from './member.ts';
import type { ModernGroupState } from './state.ts';

type AnyDraft = Draft<ModernMember, ModernGroupState>;
type AnyGroup = ModernGroup<ModernGroupState, GroupMetadataRecord>;

interface Sender {
  readonly memberId: string;
  readonly memberEpoch: number;
  readonly instanceId: string | null;
}

export function unknownMemberError(): KafkaError {
  return new KafkaError('UNKNOWN_MEMBER_ID', 'The group has no such member. Join again, with epoch 0.');
}

/** Throws if the member is not in the group, or if another member has taken over its instance id and so fenced it. */
export function validateMember(group: ModernGroupState, memberId: string, instanceId: string | null): void {
  if (instanceId === null) {
    if (!group.members.has(memberId)) throw unknownMemberError();
    return;
  }
  const staticMemberId = group.staticMemberId(instanceId, memberId);
  if (staticMemberId === undefined) throw unknownMemberError();
  if (staticMemberId !== memberId) {
    throw new KafkaError(
      'FENCED_INSTANCE_ID',
      'Another member has this instance id. Give each consumer a group.instance.id of its own.',
    );
  }
}

/**
 * Throws if the group is full. A full group still accepts its own members, and a new process for one of its static
 * members.
 */
export function throwIfGroupIsFull(
  { group, context }: AnyDraft,
  memberId: string,
  instanceId: string | null,
  groupType: 'consumer' | 'share' | 'streams',
): void {
  const setting = `group.${groupType}.max.size` as const;
  const maxSize = context.config.get(setting);
  if (group.members.size < maxSize || group.members.has(memberId)) return;
  if (group.staticMemberId(instanceId) !== undefined) return;
  throw new KafkaError(
    'GROUP_MAX_SIZE_REACHED',
    `The group is full at ${maxSize} members. Stop one, or raise ${setting}.`,
  );
}

/**
 * Fences a member with a wrong epoch. The previous epoch is accepted if the member owns only partitions that are still
 * assigned to it, because the response that carried the new epoch may have been lost.
 */
export function validateMemberEpoch(
  current: CurrentAssignment,
  memberEpoch: number,
  owned: PartitionList | null,
): void {
  if (memberEpoch === current.memberEpoch) return;
  const isRetry = memberEpoch < current.memberEpoch && memberEpoch === current.previousMemberEpoch;
  if (isRetry && owned && containsAll(current.assigned, owned)) return;
  throw new KafkaError(
    'FENCED_MEMBER_EPOCH',
    `The member is at epoch ${current.memberEpoch}, not ${memberEpoch}. It must give up its partitions and join again.`,
  );
}

/**
 * Lets a joining static member replace the member that has its instance id. That member must have left, pass
 * `isReplaceable`, or have closed its connections and committed all that it fetched (see `Session.isAbandoned`).
 */
export function maybeReplaceStaticMember<Member extends ModernMember>(
  draft: Draft<Member, ModernGroupState<Member>>,
  existing: AnyGroup | undefined,
  { memberId, instanceId }: Sender,
  isReplaceable?: (member: Member) => boolean,
): void {
  const { group } = draft;
  const previousId = group.staticMemberId(instanceId, memberId);
  if (previousId === undefined) return;
  const previous = group.members.get(previousId);
  const session = existing?.timers(previousId)?.session;
  const isReleased =
    group.currentAssignment(previousId).memberEpoch === LEAVE_GROUP_STATIC_MEMBER_EPOCH ||
    (previous && isReplaceable?.(previous)) ||
    session?.isAbandoned;
  if (!isReleased) {
    session?.warnIfDisconnected(group.id, previousId, true);
    throw new KafkaError(
      'UNRELEASED_INSTANCE_ID',
      'A member with this instance id is still in the group. Close it, or wait for its session to end. If its process has ended, run `ottla groups evict GROUP`.',
    );
  }
  draft.replaceStaticMember(previousId, memberId);
}

/**
 * Removes the other dynamic members whose clients have closed their connections and committed all that they fetched.
 * Only the dev profile does this. It lets a consumer that was killed and restarted join without waiting for its old
 * session to expire.
 */
export function removeAbandonedMembers(
  draft: AnyDraft,
  existing: AnyGroup | undefined,
  joiningId: string,
): void {
  const abandoned = existing?.abandonedMemberIds().filter((memberId) => memberId !== joiningId) ?? [];
  if (abandoned.length === 0) return;
  draft.removeMembers(abandoned.map((id) => ({ kind: 'lost-connection', member: draft.group.identify(id) })));
}

/** Handles a heartbeat with epoch -1, which removes the member, or with epoch -2, which keeps its assignment. */
export function leaveByHeartbeat(
  group: AnyGroup,
  draft: AnyDraft,
  { memberId, memberEpoch, instanceId }: Sender,
): GroupDecision {
  validateMember(group.stored, memberId, instanceId);
  if (memberEpoch !== LEAVE_GROUP_STATIC_MEMBER_EPOCH)
    return group.removeMembers([{ kind: 'left', member: group.stored.identify(memberId) }]);

  const current = group.stored.currentAssignment(memberId);
  // The assignment epochs are reset to 0, because the static member's next process starts at epoch 0 and must be able
  // to commit offsets for these partitions from then on.
  const assigned = withEpoch(withoutEpochs(current.assigned), JOIN_GROUP_MEMBER_EPOCH);
  draft.setCurrentAssignment(memberId, {
    ...current,
    memberEpoch,
    assigned,
    pendingRevocation: NO_PARTITIONS,
  });
  return { records: draft.records, reply: undefined };
}

/** Implements `Group.leave`. A static member may be named by its instance id alone. */
export function leaveMembers(
  group: AnyGroup,
  members: readonly LeavingMember[],
  kind: LeaveKind,
): GroupDecision<MemberResponse[]> {
  const removals: Removal[] = [];
  const reply = members.map(({ memberId, groupInstanceId, reason }) => {
    const id = memberId || (group.stored.staticMemberId(groupInstanceId) ?? '');
    try {
      validateMember(group.stored, id, groupInstanceId);
    } catch (error) {
      return { memberId, groupInstanceId, errorCode: asKafkaError(error).code };
    }
    removals.push({ kind: memberId === '' ? 'evicted' : kind, member: group.stored.identify(id), reason });
    return { memberId, groupInstanceId, errorCode: ErrorCode.NONE };
  });
  return removals.length > 0 ? { ...group.removeMembers(removals), reply } : { reply };
}
