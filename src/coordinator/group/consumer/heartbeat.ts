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
import { KafkaError } from '../../../protocol/errors.ts';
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
import {
  containsAll,
  NO_PARTITIONS,
  toPartitionList,
  withEpoch,
  withoutEpochs,
} from '../modern/assignment.ts';
import {
  type CurrentAssignment,
  JOIN_GROUP_MEMBER_EPOCH,
  LEAVE_GROUP_STATIC_MEMBER_EPOCH,
} from '../modern/member.ts';
import { preferredAssignor } from './assignors/index.ts';
import { ConsumerGroupDraft } from './draft.ts';
import { type ConsumerGroup, consumerGroupNotFound, findConsumerGroup } from './group.ts';
import { throwIfGroupIsFull, validateMember } from './member-validation.ts';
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
  // If the log has records with this group id that this broker cannot read, they may belong to a share or Streams
  // group. Kafka could not load that group if the log also had consumer group records with the same id.
  if (groups.skippedRecords.has(groupId)) throw consumerGroupNotFound(groups, groupId);
  const draft = new ConsumerGroupDraft(new ConsumerGroupState(groupId), groups.context);
  const existing = groups.get(groupId);
  if (existing && !upgradeIfClassic(draft, existing)) throw consumerGroupNotFound(groups, groupId);
  return draft;
}

/**
 * Fences a member with a wrong epoch. The previous epoch is accepted if the member owns only partitions that are still
 * assigned to it, because the response that carried the new epoch may have been lost.
 */
function validateMemberEpoch(current: CurrentAssignment, { memberEpoch, topicPartitions }: Request): void {
  if (memberEpoch === current.memberEpoch) return;
  const isRetry = memberEpoch < current.memberEpoch && memberEpoch === current.previousMemberEpoch;
  if (isRetry && topicPartitions && containsAll(current.assigned, topicPartitions)) return;
  throw new KafkaError(
    'FENCED_MEMBER_EPOCH',
    `The member is at epoch ${current.memberEpoch}, not ${memberEpoch}. It must give up its partitions and join again.`,
  );
}

/**
 * Lets a joining static member replace the member that has its instance id. That member must have left, use the classic
 * protocol, or have closed its connections and committed all that it fetched (see `Session.isAbandoned`).
 */
function maybeReplaceStaticMember(
  draft: ConsumerGroupDraft,
  existing: ConsumerGroup | undefined,
  request: Request,
): void {
  const { group } = draft;
  const previousId = group.staticMemberId(request.instanceId, request.memberId);
  if (previousId === undefined) return;
  const session = existing?.timers(previousId)?.session;
  const isReleased =
    group.currentAssignment(previousId).memberEpoch === LEAVE_GROUP_STATIC_MEMBER_EPOCH ||
    group.members.get(previousId)?.classicMemberMetadata ||
    session?.isAbandoned;
  if (!isReleased) {
    session?.warnIfDisconnected(group.id, previousId, true);
    throw new KafkaError(
      'UNRELEASED_INSTANCE_ID',
      'A member with this instance id is still in the group. Close it, or wait for its session to end. If its process has ended, run `ottla groups evict GROUP`.',
    );
  }
  draft.replaceStaticMember(previousId, request.memberId);
}

/**
 * Removes the other dynamic members whose clients have closed their connections and committed all that they fetched.
 * Only the dev profile does this. It lets a consumer that was killed and restarted join without waiting for its old
 * session to expire.
 */
function removeAbandonedMembers(
  draft: ConsumerGroupDraft,
  existing: ConsumerGroup | undefined,
  joiningId: string,
): void {
  const abandoned = existing?.abandonedMemberIds().filter((memberId) => memberId !== joiningId) ?? [];
  if (abandoned.length === 0) return;
  draft.removeMembers(abandoned.map((id) => ({ kind: 'lost-connection', member: draft.group.identify(id) })));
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
  validateMember(group.stored, memberId, request.instanceId);
  const reply = { memberId, memberEpoch };
  if (memberEpoch !== LEAVE_GROUP_STATIC_MEMBER_EPOCH)
    return { ...group.removeMembers([{ kind: 'left', member: group.stored.identify(memberId) }]), reply };

  const draft = new ConsumerGroupDraft(group.stored, group.groups.context);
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
  return { records: draft.records, reply };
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
  throwIfGroupIsFull(draft, memberId, instanceId);
  if (isJoining) {
    maybeReplaceStaticMember(draft, existing, request);
  } else {
    validateMember(draft.group, memberId, instanceId);
    validateMemberEpoch(draft.group.currentAssignment(memberId), request);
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
