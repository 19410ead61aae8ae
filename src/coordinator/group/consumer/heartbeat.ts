/**
 * Handles ConsumerGroupHeartbeat (KIP-848). A heartbeat that joins or stays takes the same steps as in Kafka's
 * `GroupMetadataManager`:
 *
 *   1. Validate the member, and update its subscription.
 *   2. Increase the group epoch if the subscriptions or the subscribed topics have changed.
 *   3. Compute a new target assignment if the group epoch is ahead of the assignment epoch.
 *   4. Reconcile this member's current assignment with its target.
 *
 * All steps write to a draft, so a step that throws a `KafkaError` leaves the group unchanged.
 */
import { isDeepStrictEqual } from 'node:util';
import type { Init } from '../../../protocol/codec/schema.ts';
import type {
  ConsumerGroupHeartbeatRequest,
  ConsumerGroupHeartbeatResponse,
} from '../../../protocol/messages/consumer-group-heartbeat.ts';
import { compilePattern } from '../../../protocol/pattern.ts';
import { randomUuid } from '../../../protocol/uuid.ts';
import type { Access } from '../../../security/authorizer.ts';
import type { Caller, GroupDecision } from '../context.ts';
import type { GroupStore } from '../group.ts';
import { clientInfo } from '../member-identity.ts';
import { toPartitionList, withoutEpochs } from '../modern/assignment.ts';
import { JOIN_GROUP_MEMBER_EPOCH } from '../modern/member.ts';
import {
  leaveByHeartbeat,
  maybeReplaceStaticMember,
  removeAbandonedMembers,
  throwIfGroupIsFull,
  validateMember,
  validateMemberEpoch,
} from '../modern/membership.ts';
import { preferredAssignor } from './assignors/index.ts';
import { ConsumerGroupDraft } from './draft.ts';
import { type ConsumerGroup, consumerGroupNotFound, findConsumerGroup } from './group.ts';
import { type ConsumerGroupMember, NEW_MEMBER, normalizeTopicNames } from './member.ts';
import { upgradeIfClassic } from './migration/upgrade.ts';
import { maybeReconcile } from './reconcile.ts';
import { removeUnauthorizedTopics } from './regex-resolver.ts';
import { ConsumerGroupState } from './state.ts';

type Request = ConsumerGroupHeartbeatRequest;
export type HeartbeatResponse = Init<ConsumerGroupHeartbeatResponse>;

/**
 * Returns a draft that collects the records of a new consumer group. If a classic group has this id, the draft begins
 * with the records that convert it.
 */
function draftNewGroup(groups: GroupStore, groupId: string): ConsumerGroupDraft {
  // If the log has records with this group id that this broker cannot read, they may belong to a group of
  // another type. Kafka could not load that group if the log also had consumer group records with the same id.
  if (groups.skippedRecords.has(groupId)) throw consumerGroupNotFound(groups, groupId);
  const draft = new ConsumerGroupDraft(new ConsumerGroupState(groupId), groups.context);
  const existing = groups.get(groupId);
  if (existing && !upgradeIfClassic(draft, existing)) throw consumerGroupNotFound(groups, groupId);
  return draft;
}

/**
 * Returns the member's metadata with the request applied. A field that the request leaves null keeps its previous
 * value.
 */
function mergeMember(before: ConsumerGroupMember, request: Request, caller: Caller): ConsumerGroupMember {
  const { subscribedTopicNames: names, rebalanceTimeoutMs } = request;
  return {
    instanceId: request.instanceId ?? before.instanceId,
    rackId: request.rackId ?? before.rackId,
    ...clientInfo(caller),
    subscribedTopicNames: names ? normalizeTopicNames(names) : before.subscribedTopicNames,
    subscribedTopicRegex: request.subscribedTopicRegex ?? before.subscribedTopicRegex,
    rebalanceTimeoutMs: rebalanceTimeoutMs === -1 ? before.rebalanceTimeoutMs : rebalanceTimeoutMs,
    serverAssignor: request.serverAssignor ?? before.serverAssignor,
    classicMemberMetadata: null,
  };
}

function updateSubscription(
  draft: ConsumerGroupDraft,
  request: Request,
  caller: Caller,
): { hasSubscriptionChanged: boolean; needsNewEpoch: boolean } {
  const { group, context } = draft;
  const isNew = !group.members.has(request.memberId);
  const before = group.members.get(request.memberId) ?? NEW_MEMBER;
  const after = mergeMember(before, request, caller);
  const regex = after.subscribedTopicRegex;
  const hasNewNames = !isDeepStrictEqual(before.subscribedTopicNames, after.subscribedTopicNames);
  const hasNewRegex = regex !== before.subscribedTopicRegex;
  // Compiling throws if the regular expression is invalid.
  if (hasNewRegex && regex && !group.subscribedRegexes().has(regex)) compilePattern(regex);
  const groupAssignor = (): object => preferredAssignor(draft.group, context.settings.assignors);
  const assignorBefore = after.serverAssignor === before.serverAssignor ? undefined : groupAssignor();

  draft.updateMember(request.memberId, after);
  // A regular expression that is not resolved yet increases the group epoch later, when the resolver stores its topics.
  const hasNewResolvedRegex = hasNewRegex && (!regex || draft.group.resolvedRegexes.has(regex));
  const hasNewAssignor = assignorBefore !== undefined && assignorBefore !== groupAssignor();
  const needsNewEpoch = hasNewNames || hasNewResolvedRegex || hasNewAssignor;
  if (isNew || needsNewEpoch || hasNewRegex) {
    const member = draft.group.identify(request.memberId);
    draft.causes.push({ kind: isNew ? 'joined' : 'subscription-changed', member });
  }
  return { hasSubscriptionChanged: hasNewNames || hasNewRegex, needsNewEpoch };
}

/**
 * Returns true if the heartbeat has all fields set, as it does when a client joins and after an error. The response to
 * such a request repeats the member's assignment.
 */
function isFullRequest(request: Request): boolean {
  const hasSubscription = request.subscribedTopicNames !== null || request.subscribedTopicRegex !== null;
  return hasSubscription && request.rebalanceTimeoutMs !== -1 && request.topicPartitions !== null;
}

function leave(group: ConsumerGroup, request: Request): GroupDecision<HeartbeatResponse> {
  const { memberId, memberEpoch } = request;
  const draft = new ConsumerGroupDraft(group.stored, group.groups.context);
  return { ...leaveByHeartbeat(group, draft, request), reply: { memberId, memberEpoch } };
}

/**
 * The request's member epoch says whether the member joins, stays or leaves. A rejection is thrown as a `KafkaError`.
 */
export function heartbeat(
  groups: GroupStore,
  received: Request,
  caller: Caller,
  metadataOffset: number,
  access?: Access,
): GroupDecision<HeartbeatResponse> {
  const { context } = groups;
  const { groupId, instanceId } = received;
  const existing = findConsumerGroup(groups, groupId);
  const isJoining = received.memberEpoch === JOIN_GROUP_MEMBER_EPOCH;
  if (!isJoining && !existing) throw consumerGroupNotFound(groups, groupId);
  if (received.memberEpoch < JOIN_GROUP_MEMBER_EPOCH && existing) return leave(existing, received);

  const memberId = received.memberId || randomUuid(context.random);
  const request = { ...received, memberId };
  const draft = existing ? new ConsumerGroupDraft(existing.stored, context) : draftNewGroup(groups, groupId);
  if (isJoining) removeAbandonedMembers(draft, existing, memberId);
  throwIfGroupIsFull(draft, memberId, instanceId, 'consumer');
  if (isJoining) {
    maybeReplaceStaticMember(draft, existing, request, (member) => member.classicMemberMetadata !== null);
  } else {
    validateMember(draft.group, memberId, instanceId);
    validateMemberEpoch(
      draft.group.currentAssignment(memberId),
      request.memberEpoch,
      request.topicPartitions,
    );
  }

  const { changeCount } = context.topics;
  const assignedBefore = draft.group.currentAssignment(memberId).assigned;
  const { hasSubscriptionChanged, needsNewEpoch } = updateSubscription(draft, request, caller);
  const hasLostTopics = access !== undefined && removeUnauthorizedTopics(draft, memberId, access);
  if (needsNewEpoch || hasLostTopics || existing?.hashVerifiedAtChangeCount !== changeCount)
    draft.maybeBumpGroupEpoch(needsNewEpoch || hasLostTopics);
  draft.maybeUpdateTargetAssignment();
  maybeReconcile(draft, memberId, request.topicPartitions, hasSubscriptionChanged || hasLostTopics);

  const { memberEpoch, assigned } = draft.group.currentAssignment(memberId);
  const sendsAssignment = isFullRequest(request) || !isDeepStrictEqual(assigned, assignedBefore);
  const stableForMs = draft.records.length === 0 ? (existing?.stableForMs ?? 0) : 0;
  return {
    records: draft.records,
    reply: {
      memberId,
      memberEpoch,
      heartbeatIntervalMs: context.settings.heartbeatIntervalMs(
        groupId,
        draft.group.members.size,
        stableForMs,
      ),
      assignment: sendsAssignment ? { topicPartitions: toPartitionList(withoutEpochs(assigned)) } : null,
    },
    settled(error) {
      if (error) return undefined;
      draft.report();
      const group = findConsumerGroup(groups, groupId);
      if (!group) return undefined;
      group.hashVerifiedAtChangeCount = changeCount;
      group.renewSession(memberId, caller.peer);
      if (isJoining) group.warnOfDisconnectedMembers();
      group.regexResolver.maybeRefresh(memberId, metadataOffset, access);
      return undefined;
    },
  };
}
