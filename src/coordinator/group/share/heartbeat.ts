/**
 * Handles ShareGroupHeartbeat (KIP-932). A heartbeat that joins or stays takes these steps:
 *
 *   1. Validate the member, and update its subscription.
 *   2. Increase the group epoch if the subscriptions, the subscribed topics or their initialized partitions have changed.
 *   3. Compute a new target assignment if the group epoch is ahead of the assignment epoch.
 *   4. Give this member its target assignment.
 *   5. List the subscribed partitions that have no state yet as initializing. The caller then initializes them.
 *
 * All steps write to a draft, so a step that throws a `KafkaError` leaves the group unchanged.
 */
import { isDeepStrictEqual } from 'node:util';
import type { Init } from '../../../protocol/codec/schema.ts';
import { KafkaError } from '../../../protocol/errors.ts';
import type {
  ShareGroupHeartbeatRequest as Request,
  ShareGroupHeartbeatResponse,
} from '../../../protocol/messages/share-group-heartbeat.ts';
import type { Caller, GroupDecision } from '../context.ts';
import type { GroupStore } from '../group.ts';
import { clientInfo } from '../member-identity.ts';
import {
  type Assignment,
  EMPTY_ASSIGNMENT,
  toPartitionList,
  withEpoch,
  withoutEpochs,
} from '../modern/assignment.ts';
import { JOIN_GROUP_MEMBER_EPOCH, LEAVE_GROUP_MEMBER_EPOCH, MemberState } from '../modern/member.ts';
import { removeAbandonedMembers, throwIfGroupIsFull, validateMember } from '../modern/membership.ts';
import { type ShareGroupDraft, shareSettings } from './draft.ts';
import { draftOrCreate, findShareGroup, requireShareGroup } from './group.ts';
import { SHARE } from './records.ts';
import { type Initialization, NO_START_OFFSET } from './state-changes.ts';
import { beginInitializing, difference, partitionsOf } from './state-partitions.ts';
import type { ShareGroupState } from './state.ts';

export interface HeartbeatResult {
  readonly response: Init<ShareGroupHeartbeatResponse>;
  readonly initialization?: Initialization | undefined;
}

/** The previous epoch is accepted too, because the response that carried the new epoch may have been lost. */
function validateEpoch(group: ShareGroupState, { memberId, memberEpoch }: Request): void {
  validateMember(group, memberId, null);
  const current = group.currentAssignment(memberId);
  if (memberEpoch === current.memberEpoch || memberEpoch === current.previousMemberEpoch) return;
  throw new KafkaError(
    'FENCED_MEMBER_EPOCH',
    `The member is at epoch ${current.memberEpoch}, not ${memberEpoch}. It must join again, with epoch 0.`,
  );
}

/** Returns true if the member's topics have changed. A field that the request leaves null keeps its previous value. */
function updateSubscription(draft: ShareGroupDraft, request: Request, caller: Caller): boolean {
  const { memberId, subscribedTopicNames: names } = request;
  const before = draft.group.members.get(memberId);
  const subscribedTopicNames = names ? [...new Set(names)].sort() : (before?.subscribedTopicNames ?? []);
  const rackId = request.rackId ?? before?.rackId ?? null;
  draft.updateMember(memberId, { instanceId: null, rackId, ...clientInfo(caller), subscribedTopicNames });
  if (isDeepStrictEqual(before?.subscribedTopicNames, subscribedTopicNames)) return false;
  draft.causes.push({
    kind: before ? 'subscription-changed' : 'joined',
    member: draft.group.identify(memberId),
  });
  return true;
}

/** Returns true if a current target assignment lacks partitions that have been initialized since it was computed. */
function hasUnassignedPartitions(draft: ShareGroupDraft): boolean {
  const { groupEpoch, assignmentEpoch, targetAssignments } = draft.group;
  if (assignmentEpoch < groupEpoch) return false;
  const unassigned = new Map(draft.assignableTopics().map(({ id, partitions }) => [id, new Set(partitions)]));
  for (const target of targetAssignments.values())
    for (const [topicId, partitions] of target)
      for (const index of partitions) unassigned.get(topicId)?.delete(index);
  return [...unassigned.values()].some(({ size }) => size > 0);
}

function uninitializedPartitions(draft: ShareGroupDraft): Assignment {
  const topicIds = draft.assignableTopics().map(({ id }) => id);
  return difference(partitionsOf(topicIds, draft.context.image), draft.group.statePartitions.initialized);
}

/** The target may be older than the group epoch, so topics that the member has left, or that are deleted, are taken out. */
function reconcile(draft: ShareGroupDraft, memberId: string): void {
  const { group, context } = draft;
  const current = group.currentAssignment(memberId);
  const isBehind = current.memberEpoch !== group.assignmentEpoch;
  if (!isBehind && group.groupEpoch === draft.original.groupEpoch) return;
  const names = new Set(group.members.get(memberId)?.subscribedTopicNames);
  const target = [...group.targetAssignment(memberId)].filter(([topicId]) => {
    const topic = context.image.topicById(topicId);
    return topic !== undefined && names.has(topic.name);
  });
  const next = {
    ...current,
    ...(isBehind && { memberEpoch: group.assignmentEpoch, previousMemberEpoch: current.memberEpoch }),
    state: MemberState.STABLE,
    assigned: withEpoch(new Map(target), 0),
  };
  if (!isDeepStrictEqual(next, current)) draft.setCurrentAssignment(memberId, next);
}

/**
 * A new topic starts where `share.auto.offset.reset` says. A partition that was added to a topic which the group
 * already reads starts at offset 0, so that the group misses none of its records.
 */
function beginInitialization(draft: ShareGroupDraft, partitions: Assignment): Initialization {
  const { statePartitions, groupEpoch } = draft.group;
  draft.setStatePartitions(beginInitializing(statePartitions, partitions));
  const startOffsets = [...partitions].flatMap(([topicId, indexes]) => {
    const startOffset = statePartitions.initialized.has(topicId) ? 0n : NO_START_OFFSET;
    return indexes.map((partition) => ({ topicId, partition, startOffset }));
  });
  return { stateEpoch: groupEpoch, startOffsets };
}

function leave(
  groups: GroupStore,
  { groupId, memberId, memberEpoch }: Request,
): GroupDecision<HeartbeatResult> {
  const group = requireShareGroup(groups, groupId);
  validateMember(group.stored, memberId, null);
  const removal = group.removeMembers([{ kind: 'left', member: group.stored.identify(memberId) }]);
  return { ...removal, reply: { response: { memberId, memberEpoch } } };
}

/**
 * The request's member epoch says whether the member joins, stays or leaves. A rejection is thrown as a `KafkaError`.
 * While `isStateChanging`, another request is changing the group's state, and no initialization begins.
 */
export function heartbeat(
  groups: GroupStore,
  request: Request,
  caller: Caller,
  isStateChanging: boolean,
): GroupDecision<HeartbeatResult> {
  const { context } = groups;
  const { groupId, memberId } = request;
  if (request.memberEpoch === LEAVE_GROUP_MEMBER_EPOCH) return leave(groups, request);
  const isJoining = request.memberEpoch === JOIN_GROUP_MEMBER_EPOCH;
  const existing = findShareGroup(groups, groupId);
  const draft = isJoining ? draftOrCreate(groups, groupId) : requireShareGroup(groups, groupId).draft();
  if (isJoining) removeAbandonedMembers(draft, existing, memberId);
  throwIfGroupIsFull(draft, memberId, null, SHARE);
  if (!isJoining) validateEpoch(draft.group, request);

  const before = draft.group.currentAssignment(memberId);
  const hasSubscriptionChanged = updateSubscription(draft, request, caller);
  const { changeCount } = context.topics;
  const mayInitialize =
    !isStateChanging && context.scheduler.monotonicMs() >= (existing?.nextInitializationMs ?? -Infinity);
  let uninitialized = EMPTY_ASSIGNMENT;
  if (hasSubscriptionChanged || existing?.hashVerifiedAtChangeCount !== changeCount) {
    draft.maybeBumpGroupEpoch(hasSubscriptionChanged);
    uninitialized = uninitializedPartitions(draft);
    // Each attempt to initialize gets a higher state epoch, which fences an earlier one that is still under way.
    const isRetry =
      mayInitialize && uninitialized.size > 0 && draft.group.groupEpoch === draft.original.groupEpoch;
    if (isRetry || hasUnassignedPartitions(draft))
      draft.setGroupEpoch(draft.group.groupEpoch + 1, draft.group.metadataHash);
  }
  draft.maybeUpdateTargetAssignment();
  reconcile(draft, memberId);
  const initialization =
    mayInitialize && uninitialized.size > 0 ? beginInitialization(draft, uninitialized) : undefined;
  const isIdle = draft.records.length === 0 && uninitialized.size === 0;
  if (existing && isIdle) existing.hashVerifiedAtChangeCount = changeCount;

  const { memberEpoch, assigned } = draft.group.currentAssignment(memberId);
  // A member that is still at its previous epoch has missed the response with its assignment.
  const sendsAssignment =
    request.subscribedTopicNames !== null ||
    request.memberEpoch !== before.memberEpoch ||
    !isDeepStrictEqual(assigned, before.assigned);
  const stableForMs = isIdle ? (existing?.stableForMs ?? 0) : 0;
  const response = {
    memberId,
    memberEpoch,
    heartbeatIntervalMs: shareSettings(context).heartbeatIntervalMs(
      groupId,
      draft.group.members.size,
      stableForMs,
    ),
    assignment: sendsAssignment ? { topicPartitions: toPartitionList(withoutEpochs(assigned)) } : null,
  };
  return {
    records: draft.records,
    reply: { response, initialization },
    settled(error) {
      if (error) return undefined;
      draft.report();
      findShareGroup(groups, groupId)?.renewSession(memberId, caller.peer);
      return undefined;
    },
  };
}
