/**
 * The classic protocol's calls, served inside a consumer group. Such a member's generation is its epoch, its JoinGroup
 * is a heartbeat that reports what it owns, and its SyncGroup fetches the result. No member is ever the leader.
 */
import { isDeepStrictEqual } from 'node:util';
import { ErrorCode, KafkaError, refusal } from '../../../protocol/errors.ts';
import { ConsumerProtocolSubscription } from '../../../protocol/messages/consumer-protocol.ts';
import type { HeartbeatRequest } from '../../../protocol/messages/heartbeat.ts';
import type { MemberResponse } from '../../../protocol/messages/leave-group.ts';
import type { SyncGroupRequest } from '../../../protocol/messages/sync-group.ts';
import { randomUuid } from '../../../protocol/uuid.ts';
import { clientOf, FIRST_VERSION_WITH_PENDING_IDS } from '../classic/identity.ts';
import type { Join } from '../classic/join.ts';
import { type Identity, NO_BYTES, type SyncReply } from '../classic/member.ts';
import type { Caller, Effect, GroupDecision } from '../context.ts';
import type { Groups } from '../groups.ts';
import { coordinatorErrorCode } from '../../runtime/write-errors.ts';
import { Draft } from './draft.ts';
import { byTopicId, embeddedAssignment, readEmbedded } from './embedded.ts';
import type { ConsumerGroup } from './group.ts';
import { checkIdentity, checkRoom, unknownMember } from './identity.ts';
import { removeMembers } from './leave.ts';
import { MemberState, NO_SUBSCRIPTION, sortedNames, type Subscription } from './member.ts';
import { allOffer, canDowngrade, downgrade } from './migration.ts';
import { assignmentOf, type PartitionList } from './partitions.ts';
import { reconcile, waitsForOthers } from './reconcile.ts';

const inconsistent = (): KafkaError => new KafkaError('INCONSISTENT_GROUP_PROTOCOL');

function resubscribe(
  draft: Draft,
  memberId: string,
  { request, caller }: Join,
): { owned: PartitionList; hasResubscribed: boolean } {
  const { groupInstanceId, protocols, sessionTimeoutMs, rebalanceTimeoutMs } = request;
  const read = readEmbedded(ConsumerProtocolSubscription, protocols[0]?.metadata ?? NO_BYTES);
  if (!read) throw inconsistent();
  const before = draft.group.members.get(memberId) ?? NO_SUBSCRIPTION;
  const subscribedTopicNames = sortedNames(read.topics);
  draft.subscribe(memberId, {
    instanceId: groupInstanceId ?? before.instanceId,
    rackId: read.rackId || before.rackId,
    ...clientOf(caller),
    subscribedTopicNames,
    subscribedTopicRegex: '',
    rebalanceTimeoutMs: rebalanceTimeoutMs === -1 ? before.rebalanceTimeoutMs : rebalanceTimeoutMs,
    serverAssignor: before.serverAssignor,
    classicMemberMetadata: { sessionTimeoutMs, supportedProtocols: protocols },
  });
  const hasNewNames = !isDeepStrictEqual(subscribedTopicNames, before.subscribedTopicNames);
  return {
    owned: byTopicId(read.ownedPartitions, draft.context.image),
    hasResubscribed: hasNewNames || Boolean(before.subscribedTopicRegex),
  };
}

/** A refusal is thrown. */
export function joinConsumerGroup(groups: Groups, group: ConsumerGroup, join: Join): Effect {
  const { request, caller, answer } = join;
  const { groupInstanceId, protocolType, protocols } = request;
  const { context } = groups;
  const { stored } = group;
  if (!context.settings.allows('UPGRADE') && !context.settings.allows('DOWNGRADE')) throw inconsistent();
  const memberId = request.memberId || randomUuid(context.random);
  const draft = new Draft(stored, context);
  checkRoom(draft, memberId, groupInstanceId);
  const classics = [...stored.members.values()].filter((member) => member.classicMemberMetadata);
  if (protocolType !== 'consumer' || !allOffer(classics, protocols)) throw inconsistent();

  const holderId = stored.staticMemberId(groupInstanceId, memberId);
  if (request.memberId !== '') {
    if (groupInstanceId !== null) checkIdentity(stored, memberId, groupInstanceId);
  } else if (groupInstanceId === null && caller.version >= FIRST_VERSION_WITH_PENDING_IDS) {
    answer({ errorCode: ErrorCode.MEMBER_ID_REQUIRED, memberId });
    return undefined;
  } else if (holderId !== undefined) {
    draft.replace(holderId, memberId);
  }
  const { owned, hasResubscribed } = resubscribe(draft, memberId, join);
  draft.updateEpoch(hasResubscribed);

  // The last member on the consumer protocol may come back, under its instance id, on the classic one.
  const members = [...draft.group.members];
  const hasChangedSides = holderId !== undefined && !stored.members.get(holderId)?.classicMemberMetadata;
  const isDowngrade = hasChangedSides && canDowngrade(members, context);
  if (!isDowngrade) draft.updateTargets();
  const isTargetStale = isDowngrade && draft.group.assignmentEpoch < draft.group.epoch;
  if (!isTargetStale) reconcile(draft, memberId, owned, hasResubscribed);
  const generationId = draft.group.progressOf(memberId).epoch;
  const decision: GroupDecision = isDowngrade
    ? downgrade(groups, draft, members, isTargetStale ? 'its assignment was out of date' : undefined)
    : { records: draft.records, reply: undefined };

  return {
    ...decision,
    settled(error) {
      if (error) {
        answer({ errorCode: coordinatorErrorCode(error) });
        return undefined;
      }
      group.renew(memberId, caller.peer);
      group.presence(memberId)?.release('join again');
      group.presence(memberId)?.demand('sync', request.rebalanceTimeoutMs);
      answer({ memberId, generationId, protocolType, protocolName: protocols[0]?.name });
      return decision.settled?.(error);
    },
  };
}

function classicCaller({ stored }: ConsumerGroup, request: HeartbeatRequest): Subscription {
  checkIdentity(stored, request.memberId, request.groupInstanceId);
  const member = stored.members.get(request.memberId);
  if (!member?.classicMemberMetadata) throw unknownMember();
  if (request.generationId !== stored.progressOf(request.memberId).epoch)
    throw new KafkaError('ILLEGAL_GENERATION');
  return member;
}

function askToJoin(group: ConsumerGroup, memberId: string, member: Subscription): number {
  const presence = group.presence(memberId);
  if (!presence?.owes('join again')) presence?.demand('join again', member.rebalanceTimeoutMs);
  return ErrorCode.REBALANCE_IN_PROGRESS;
}

/** A refusal is thrown. */
export function syncConsumerGroup(
  { context }: Groups,
  group: ConsumerGroup,
  request: SyncGroupRequest,
  caller: Caller,
): SyncReply {
  const { memberId, protocolType, protocolName } = request;
  const member = classicCaller(group, request);
  const protocol = member.classicMemberMetadata?.supportedProtocols[0];
  if ((protocolType ?? 'consumer') !== 'consumer' || (protocolName ?? protocol?.name) !== protocol?.name)
    throw inconsistent();
  const { epoch, state, assigned } = group.stored.progressOf(memberId);
  // One that must give partitions up stays at its old epoch, and learns here which they are.
  if (epoch < group.stored.assignmentEpoch && state !== MemberState.REVOKING)
    return { errorCode: askToJoin(group, memberId, member) };
  group.presence(memberId)?.release('sync');
  group.renew(memberId, caller.peer);
  const assignment = embeddedAssignment(
    assignmentOf(assigned),
    protocol?.metadata ?? NO_BYTES,
    context.image,
  );
  return { protocolType, protocolName, assignment };
}

/** A refusal is thrown. */
export function heartbeatInConsumerGroup(
  group: ConsumerGroup,
  request: HeartbeatRequest,
  caller: Caller,
): number {
  const { memberId } = request;
  const member = classicCaller(group, request);
  group.renew(memberId, caller.peer);
  const { epoch, state } = group.stored.progressOf(memberId);
  const hasNextStep =
    epoch < group.stored.assignmentEpoch ||
    state === MemberState.REVOKING ||
    (state === MemberState.AWAITING && !waitsForOthers(group.stored, memberId));
  return hasNextStep ? askToJoin(group, memberId, member) : ErrorCode.NONE;
}

/** This is also how an operator removes members, whatever their protocol. */
export function leaveConsumerGroup(
  groups: Groups,
  group: ConsumerGroup,
  leavers: readonly Identity[],
): GroupDecision<MemberResponse[]> {
  const leaving: string[] = [];
  const reply = leavers.map(({ memberId, groupInstanceId }) => {
    const id = memberId || (group.stored.staticMemberId(groupInstanceId) ?? '');
    try {
      checkIdentity(group.stored, id, groupInstanceId);
    } catch (error) {
      return { memberId, groupInstanceId, errorCode: refusal(error).code };
    }
    leaving.push(id);
    return { memberId, groupInstanceId, errorCode: ErrorCode.NONE };
  });
  return leaving.length > 0 ? { ...removeMembers(groups, group, leaving), reply } : { reply };
}
