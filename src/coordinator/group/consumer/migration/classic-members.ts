/**
 * Serves the members of a consumer group that still use the classic protocol (KIP-848). Such a member's generation id
 * is its member epoch. Its JoinGroup acts as a ConsumerGroupHeartbeat that reports the partitions that it owns, and its
 * SyncGroup fetches the resulting assignment. No member is the leader, because the coordinator computes the assignment.
 */
import { isDeepStrictEqual } from 'node:util';
import { ErrorCode, KafkaError, asKafkaError } from '../../../../protocol/errors.ts';
import { ConsumerProtocolSubscription } from '../../../../protocol/messages/consumer-protocol.ts';
import type { HeartbeatRequest } from '../../../../protocol/messages/heartbeat.ts';
import { randomUuid } from '../../../../protocol/uuid.ts';
import { coordinatorErrorCode } from '../../../runtime/write-errors.ts';
import { createGroupAndJoin, requiresKnownMemberId } from '../../classic/join.ts';
import { NO_BYTES } from '../../classic/member.ts';
import type { Caller, OptionalDecision, GroupDecision } from '../../context.ts';
import type { ClassicProtocol, JoinCall, SyncCall, SyncResponse } from '../../group.ts';
import { clientInfo } from '../../member-identity.ts';
import { type PartitionList, withoutEpochs } from '../../modern/assignment.ts';
import { MemberState } from '../../modern/member.ts';
import { ConsumerGroupDraft } from '../draft.ts';
import type { ConsumerGroup } from '../group.ts';
import { throwIfGroupIsFull, unknownMemberError, validateMember } from '../../modern/membership.ts';
import { type ConsumerGroupMember, NEW_MEMBER, normalizeTopicNames } from '../member.ts';
import { isWaitingOnUnreleasedPartition, maybeReconcile } from '../reconcile.ts';
import { deserialize, resolveTopicIds, serializeAssignment } from './consumer-protocol.ts';
import { canDowngrade, downgrade, supportsClassicProtocols } from './downgrade.ts';

const inconsistentProtocolError = (): KafkaError => new KafkaError('INCONSISTENT_GROUP_PROTOCOL');

function updateSubscription(
  draft: ConsumerGroupDraft,
  memberId: string,
  { request, caller }: JoinCall,
): { owned: PartitionList; hasSubscriptionChanged: boolean } {
  const { groupInstanceId, protocols, sessionTimeoutMs, rebalanceTimeoutMs } = request;
  const subscription = deserialize(ConsumerProtocolSubscription, protocols[0]?.metadata ?? NO_BYTES);
  if (!subscription) throw inconsistentProtocolError();
  const before = draft.group.members.get(memberId) ?? NEW_MEMBER;
  const subscribedTopicNames = normalizeTopicNames(subscription.topics);
  draft.updateMember(memberId, {
    instanceId: groupInstanceId ?? before.instanceId,
    rackId: subscription.rackId || before.rackId,
    ...clientInfo(caller),
    subscribedTopicNames,
    subscribedTopicRegex: '',
    rebalanceTimeoutMs: rebalanceTimeoutMs === -1 ? before.rebalanceTimeoutMs : rebalanceTimeoutMs,
    serverAssignor: before.serverAssignor,
    classicMemberMetadata: { sessionTimeoutMs, supportedProtocols: protocols },
  });
  const hasNewNames = !isDeepStrictEqual(subscribedTopicNames, before.subscribedTopicNames);
  return {
    owned: resolveTopicIds(subscription.ownedPartitions, draft.context.image),
    hasSubscriptionChanged: hasNewNames || Boolean(before.subscribedTopicRegex),
  };
}

function join(group: ConsumerGroup, call: JoinCall): OptionalDecision {
  const { request, caller, respond } = call;
  const { groupInstanceId, protocolType, protocols } = request;
  const { groups, stored } = group;
  const { context } = groups;
  const { settings } = context;
  if (!settings.allowsMigration('UPGRADE') && !settings.allowsMigration('DOWNGRADE'))
    throw inconsistentProtocolError();
  const memberId = request.memberId || randomUuid(context.random);
  const draft = new ConsumerGroupDraft(stored, context);
  throwIfGroupIsFull(draft, memberId, groupInstanceId, 'consumer');
  const classicMembers = [...stored.members.values()].filter((member) => member.classicMemberMetadata);
  if (protocolType !== 'consumer' || !supportsClassicProtocols(classicMembers, protocols))
    throw inconsistentProtocolError();

  const staticMemberId = stored.staticMemberId(groupInstanceId, memberId);
  if (request.memberId !== '') {
    if (groupInstanceId !== null) validateMember(stored, memberId, groupInstanceId);
  } else if (requiresKnownMemberId(call)) {
    respond({ errorCode: ErrorCode.MEMBER_ID_REQUIRED, memberId });
    return undefined;
  } else if (staticMemberId !== undefined) {
    draft.replaceStaticMember(staticMemberId, memberId);
  }
  const isNew = !draft.group.members.has(memberId);
  const { owned, hasSubscriptionChanged } = updateSubscription(draft, memberId, call);
  const by = { member: draft.group.identify(memberId), reason: request.reason };
  if (isNew || hasSubscriptionChanged)
    draft.causes.push({ kind: isNew ? 'joined' : 'subscription-changed', ...by });
  draft.maybeBumpGroupEpoch(hasSubscriptionChanged);

  // The group is downgraded if its last consumer-protocol member is static and has restarted with the classic protocol.
  const members = [...draft.group.members];
  const hasChangedProtocol =
    staticMemberId !== undefined && !stored.members.get(staticMemberId)?.classicMemberMetadata;
  const isDowngrade = hasChangedProtocol && canDowngrade(members, context);
  if (!isDowngrade) draft.maybeUpdateTargetAssignment();
  const isTargetStale = isDowngrade && draft.group.assignmentEpoch < draft.group.groupEpoch;
  if (!isTargetStale) maybeReconcile(draft, memberId, owned, hasSubscriptionChanged);
  const generationId = draft.group.currentAssignment(memberId).memberEpoch;
  const decision: GroupDecision = isDowngrade
    ? downgrade(groups, draft, members, isTargetStale ? [{ kind: 'restarted', ...by }] : [])
    : draft.toDecision();

  return {
    ...decision,
    settled(error) {
      if (error) {
        respond({ errorCode: coordinatorErrorCode(error) });
        return undefined;
      }
      group.renewSession(memberId, caller.peer);
      group.timers(memberId)?.cancelRebalanceTimeout('rejoin');
      group.timers(memberId)?.scheduleRebalanceTimeout('sync', request.rebalanceTimeoutMs);
      respond({ memberId, generationId, protocolType, protocolName: protocols[0]?.name });
      return decision.settled?.(error);
    },
  };
}

/** Returns the member that sent a Heartbeat or a SyncGroup. Throws unless it is a classic member at the right epoch. */
function validateClassicMember({ stored }: ConsumerGroup, request: HeartbeatRequest): ConsumerGroupMember {
  validateMember(stored, request.memberId, request.groupInstanceId);
  const member = stored.members.get(request.memberId);
  if (!member?.classicMemberMetadata) throw unknownMemberError();
  if (request.generationId !== stored.currentAssignment(request.memberId).memberEpoch)
    throw new KafkaError('ILLEGAL_GENERATION');
  return member;
}

/**
 * Starts the member's rebalance timeout unless it is running, and returns the error code that makes the member
 * rejoin.
 */
function requestRejoin(group: ConsumerGroup, memberId: string, member: ConsumerGroupMember): number {
  const timers = group.timers(memberId);
  if (!timers?.hasRebalanceTimeout('rejoin'))
    timers?.scheduleRebalanceTimeout('rejoin', member.rebalanceTimeoutMs);
  return ErrorCode.REBALANCE_IN_PROGRESS;
}

function sync(group: ConsumerGroup, { request, caller }: SyncCall): SyncResponse {
  const { memberId, protocolType, protocolName } = request;
  const member = validateClassicMember(group, request);
  const protocol = member.classicMemberMetadata?.supportedProtocols[0];
  if ((protocolType ?? 'consumer') !== 'consumer' || (protocolName ?? protocol?.name) !== protocol?.name)
    throw inconsistentProtocolError();
  const { memberEpoch, state, assigned } = group.stored.currentAssignment(memberId);
  // A member whose epoch is behind must rejoin, unless it must revoke partitions first. Such a member stays at its old
  // epoch, and this SyncGroup response tells it which partitions it keeps.
  if (memberEpoch < group.stored.assignmentEpoch && state !== MemberState.UNREVOKED_PARTITIONS)
    return { errorCode: requestRejoin(group, memberId, member) };
  group.timers(memberId)?.cancelRebalanceTimeout('sync');
  group.renewSession(memberId, caller.peer);
  const { image } = group.groups.context;
  const assignment = serializeAssignment(withoutEpochs(assigned), protocol?.metadata ?? NO_BYTES, image);
  return { protocolType, protocolName, assignment };
}

function heartbeat(group: ConsumerGroup, request: HeartbeatRequest, caller: Caller): number {
  const { memberId } = request;
  const member = validateClassicMember(group, request);
  group.renewSession(memberId, caller.peer);
  const { memberEpoch, state } = group.stored.currentAssignment(memberId);
  const mustRejoin =
    memberEpoch < group.stored.assignmentEpoch ||
    state === MemberState.UNREVOKED_PARTITIONS ||
    (state === MemberState.UNRELEASED_PARTITIONS && !isWaitingOnUnreleasedPartition(group.stored, memberId));
  return mustRejoin ? requestRejoin(group, memberId, member) : ErrorCode.NONE;
}

/** Runs a request handler. If it rejects the request by throwing a `KafkaError`, the error code goes to `reject`. */
function catchRejection<T>(handle: () => T, reject: (errorCode: number) => T): T {
  try {
    return handle();
  } catch (error) {
    return reject(asKafkaError(error).code);
  }
}

export const classicMemberProtocol: ClassicProtocol<ConsumerGroup> = {
  join(group, call) {
    // A classic group replaces an empty consumer group, whatever the migration policy is.
    if (group.stored.members.size === 0) return createGroupAndJoin(group.groups, call);
    return catchRejection(
      () => join(group, call),
      (errorCode) => {
        call.respond({ errorCode });
        return undefined;
      },
    );
  },
  sync(group, call) {
    call.respond(
      catchRejection(
        () => sync(group, call),
        (errorCode) => ({ errorCode }),
      ),
    );
    return undefined;
  },
  heartbeat: (group, request, caller) =>
    catchRejection(
      () => heartbeat(group, request, caller),
      (errorCode) => errorCode,
    ),
};
