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
import { clientOf } from '../classic/identity.ts';
import type { Caller, GroupDecision } from '../context.ts';
import type { Groups } from '../groups.ts';
import { preferredAssignor } from './assignors/index.ts';
import { Draft } from './draft.ts';
import type { ConsumerGroup } from './group.ts';
import { checkIdentity, checkRoom } from './identity.ts';
import { removeMembers } from './leave.ts';
import {
  AWAY_EPOCH,
  JOIN_EPOCH,
  NO_SUBSCRIPTION,
  type Progress,
  sortedNames,
  type Subscription,
} from './member.ts';
import { upgrade } from './migration.ts';
import { assignmentOf, holdingsAt, holdsAll, listOf, NO_HOLDINGS } from './partitions.ts';
import { narrowPattern } from './patterns.ts';
import { reconcile } from './reconcile.ts';
import { StoredGroup } from './stored.ts';

type Request = ConsumerGroupHeartbeatRequest;
export type HeartbeatReply = Init<ConsumerGroupHeartbeatResponse>;

export function notAConsumerGroup(groups: Groups, groupId: string): KafkaError {
  const exists = groups.get(groupId) !== undefined || groups.skipped.has(groupId);
  return new KafkaError(
    'GROUP_ID_NOT_FOUND',
    exists ? 'The group with this id is not a consumer group.' : 'There is no group with this id.',
  );
}

function draftFor(groups: Groups, groupId: string): Draft {
  const group = groups.get(groupId);
  if (group?.type === 'consumer') return new Draft(group.stored, groups.context);
  // Kafka could not load a share or streams group that also had a consumer group's records.
  if (groups.skipped.has(groupId)) throw notAConsumerGroup(groups, groupId);
  const draft = new Draft(new StoredGroup(groupId), groups.context);
  if (group) upgrade(draft, group);
  return draft;
}

/** The previous epoch passes if the member can only have missed the reply that raised it. */
function checkEpoch({ epoch, previousEpoch, assigned }: Progress, request: Request): void {
  const { memberEpoch, topicPartitions } = request;
  if (memberEpoch === epoch) return;
  const isRetry = memberEpoch < epoch && memberEpoch === previousEpoch;
  if (isRetry && topicPartitions && holdsAll(assigned, topicPartitions)) return;
  throw new KafkaError(
    'FENCED_MEMBER_EPOCH',
    `The member is at epoch ${epoch}, not ${memberEpoch}. It must give up its partitions and join again.`,
  );
}

function takeStaticPlace(draft: Draft, live: ConsumerGroup | undefined, request: Request): void {
  const { group } = draft;
  const holderId = group.staticMemberId(request.instanceId, request.memberId);
  if (holderId === undefined) return;
  const isFree =
    group.progressOf(holderId).epoch === AWAY_EPOCH ||
    group.members.get(holderId)?.classicMemberMetadata ||
    live?.presence(holderId)?.session.isAbandoned;
  if (!isFree) {
    live?.presence(holderId)?.session.reportIfAbsent(group.id, holderId, true);
    throw new KafkaError(
      'UNRELEASED_INSTANCE_ID',
      'A member with this instance id is still in the group. Close it, or wait for its session to end. If its process has ended, run `ottla groups evict GROUP`.',
    );
  }
  draft.replace(holderId, request.memberId);
}

/** In the dev profile, a process that was killed with no work in hand and started again does not wait for its old session. */
function evictAbandoned(draft: Draft, live: ConsumerGroup | undefined, joinerId: string): void {
  const ghosts = live?.abandoned().filter((memberId) => memberId !== joinerId) ?? [];
  if (ghosts.length > 0) draft.remove(ghosts);
}

/** A field that is left out keeps its value. */
function subscriptionOf(request: Request, caller: Caller, before: Subscription): Subscription {
  const { subscribedTopicNames: names, rebalanceTimeoutMs } = request;
  return {
    instanceId: request.instanceId ?? before.instanceId,
    rackId: request.rackId ?? before.rackId,
    ...clientOf(caller),
    subscribedTopicNames: names ? sortedNames(names) : before.subscribedTopicNames,
    subscribedTopicRegex: request.subscribedTopicRegex ?? before.subscribedTopicRegex,
    rebalanceTimeoutMs: rebalanceTimeoutMs === -1 ? before.rebalanceTimeoutMs : rebalanceTimeoutMs,
    serverAssignor: request.serverAssignor ?? before.serverAssignor,
    classicMemberMetadata: null,
  };
}

function resubscribe(
  draft: Draft,
  request: Request,
  caller: Caller,
): { hasResubscribed: boolean; isEpochDue: boolean } {
  const { group, context } = draft;
  const before = group.members.get(request.memberId) ?? NO_SUBSCRIPTION;
  const after = subscriptionOf(request, caller, before);
  const pattern = after.subscribedTopicRegex;
  const hasNewNames = !isDeepStrictEqual(before.subscribedTopicNames, after.subscribedTopicNames);
  const hasNewPattern = pattern !== before.subscribedTopicRegex;
  if (hasNewPattern && pattern && !group.subscribedPatterns().has(pattern)) compilePattern(pattern);
  const chosen = (): object => preferredAssignor(draft.group, context.settings.assignors);
  const lastAssignor = after.serverAssignor === before.serverAssignor ? undefined : chosen();

  draft.subscribe(request.memberId, after);
  // A pattern that is yet to be matched starts its epoch when the scan ends.
  const knowsNewTopics = hasNewPattern && (!pattern || draft.group.patterns.has(pattern));
  return {
    hasResubscribed: hasNewNames || hasNewPattern,
    isEpochDue: hasNewNames || knowsNewTopics || (lastAssignor !== undefined && lastAssignor !== chosen()),
  };
}

/** A member that has lost track sends every field again, and is then told its assignment again. */
function isFull(request: Request): boolean {
  const subscribes = request.subscribedTopicNames !== null || request.subscribedTopicRegex !== null;
  return subscribes && request.rebalanceTimeoutMs !== -1 && request.topicPartitions !== null;
}

function leave(groups: Groups, group: ConsumerGroup, request: Request): GroupDecision<HeartbeatReply> {
  const { memberId, memberEpoch } = request;
  checkIdentity(group.stored, memberId, request.instanceId);
  const reply = { memberId, memberEpoch };
  if (memberEpoch !== AWAY_EPOCH) return { ...removeMembers(groups, group, [memberId]), reply };

  const draft = new Draft(group.stored, groups.context);
  const progress = group.stored.progressOf(memberId);
  // Its successor starts at epoch 0, and may commit for these partitions from then on.
  const assigned = holdingsAt(assignmentOf(progress.assigned), JOIN_EPOCH);
  draft.setProgress(memberId, { ...progress, epoch: AWAY_EPOCH, assigned, revoking: NO_HOLDINGS });
  return { records: draft.records, reply };
}

/** Joins, stays or leaves, by the request's epoch. A refusal is thrown, and changes nothing. */
export function heartbeat(
  groups: Groups,
  given: Request,
  caller: Caller,
  metadataOffset: number,
  access?: Access,
): GroupDecision<HeartbeatReply> {
  const { random, settings, topics } = groups.context;
  const { groupId, memberEpoch, instanceId } = given;
  const live = groups.consumerGroup(groupId);
  if (memberEpoch !== JOIN_EPOCH && !live) throw notAConsumerGroup(groups, groupId);
  if (memberEpoch < JOIN_EPOCH && live) return leave(groups, live, given);

  const memberId = given.memberId || randomUuid(random);
  const request = { ...given, memberId };
  const draft = draftFor(groups, groupId);
  if (memberEpoch === JOIN_EPOCH) evictAbandoned(draft, live, memberId);
  checkRoom(draft, memberId, instanceId);
  if (memberEpoch === JOIN_EPOCH) {
    takeStaticPlace(draft, live, request);
  } else {
    checkIdentity(draft.group, memberId, instanceId);
    checkEpoch(draft.group.progressOf(memberId), request);
  }

  const { changes } = topics;
  const { assigned: assignedBefore } = draft.group.progressOf(memberId);
  const { hasResubscribed, isEpochDue } = resubscribe(draft, request, caller);
  const isNarrowed = access !== undefined && narrowPattern(draft, memberId, access);
  if (isEpochDue || isNarrowed || live?.checkedAtChanges !== changes)
    draft.updateEpoch(isEpochDue || isNarrowed);
  draft.updateTargets();
  reconcile(draft, memberId, request.topicPartitions, hasResubscribed || isNarrowed);

  const { epoch, assigned } = draft.group.progressOf(memberId);
  const isNews = isFull(request) || !isDeepStrictEqual(assigned, assignedBefore);
  const quietMs = draft.records.length === 0 ? (live?.quietMs ?? 0) : 0;
  return {
    records: draft.records,
    reply: {
      memberId,
      memberEpoch: epoch,
      heartbeatIntervalMs: settings.heartbeatIntervalMs(groupId, draft.group.members.size, quietMs),
      assignment: isNews ? { topicPartitions: listOf(assignmentOf(assigned)) } : null,
    },
    settled(error) {
      const group = error ? undefined : groups.consumerGroup(groupId);
      if (!group) return undefined;
      group.checkedAtChanges = changes;
      group.renew(memberId, caller.peer);
      if (memberEpoch === JOIN_EPOCH) group.reportAbsent();
      group.scanner.refresh(memberId, metadataOffset, access);
      return undefined;
    },
  };
}
