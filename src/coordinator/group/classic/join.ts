import { MAX_STRING_BYTES } from '../../../protocol/codec/reader.ts';
import { ErrorCode } from '../../../protocol/errors.ts';
import type { JoinGroupRequest } from '../../../protocol/messages/join-group.ts';
import { joinConsumerGroup } from '../consumer/classic-calls.ts';
import type { Answer, Caller, Effect } from '../context.ts';
import type { Groups } from '../groups.ts';
import { coordinatorErrorCode } from '../../runtime/write-errors.ts';
import type { ClassicGroup } from './group.ts';
import { clientOf, FIRST_VERSION_WITH_PENDING_IDS, newMemberId } from './identity.ts';
import type { JoinReply, Member, Terms } from './member.ts';
import { electProtocol, firstShared, sameProtocols } from './protocols.ts';
import { groupRecord, joinReply } from './views.ts';

export interface Join {
  readonly request: JoinGroupRequest;
  readonly caller: Caller;
  readonly answer: Answer<JoinReply>;
}

const FIRST_VERSION_WITH_SKIP_ASSIGNMENT = 9;

function refuse({ request, answer }: Join, errorCode: number, memberId = request.memberId): undefined {
  answer({ errorCode, memberId });
}

function termsOf({ request: { protocols, sessionTimeoutMs, rebalanceTimeoutMs } }: Join): Terms {
  return { protocols, sessionTimeoutMs, rebalanceTimeoutMs };
}

function park(member: Member, join: Join): void {
  member.terms = termsOf(join);
  member.session.seenOn(join.caller.peer);
  member.session.isCalledBack = false;
  member.join.park(join.answer);
}

/** In a rebalance only those who have joined count, which is how a group that is too large shrinks. */
function hasRoom({ roster, state, context }: ClassicGroup, member: Member | undefined): boolean {
  const maxSize = context.config.get('group.max.size');
  if (roster.size < maxSize) return true;
  if (state !== 'PreparingRebalance') return member !== undefined;
  return member?.join.isWaiting || roster.members().filter(({ join }) => join.isWaiting).length < maxSize;
}

function isCompatible(group: ClassicGroup, { protocolType, protocols }: JoinGroupRequest): boolean {
  const isTypeRight = group.state === 'Empty' ? protocolType !== '' : protocolType === group.protocolType;
  return isTypeRight && firstShared(protocols, group.roster.members()) !== undefined;
}

function addMember(group: ClassicGroup, memberId: string, join: Join): Effect {
  const { groupInstanceId, protocolType } = join.request;
  group.protocolType = protocolType;
  park(group.admit({ memberId, groupInstanceId }, clientOf(join.caller), termsOf(join)), join);
  return group.rebalance('a member joined');
}

/** A static member's new process takes over its place, with no rebalance if the assignment still holds. */
function replaceStaticMember(group: ClassicGroup, member: Member, memberId: string, join: Join): Effect {
  const { roster } = group;
  const before = { memberId: member.memberId, terms: member.terms, leaderId: roster.leader?.memberId };
  member.refuseCalls(ErrorCode.FENCED_INSTANCE_ID, member.memberId);
  roster.rename(member, memberId);
  member.isNew = false;
  // Before the terms change: in Kafka, the new session timeout counts only from the next heartbeat or commit.
  member.renewSession();
  park(member, join);
  // Before Stable, the leader may be assigning partitions to the old id.
  if (group.state !== 'Stable' || electProtocol(roster.members()) !== group.protocolName)
    return group.rebalance('a static member returned');

  return {
    records: [groupRecord(group)],
    reply: undefined,
    settled(error) {
      // A rebalance that began meanwhile answers the call.
      if (group.state !== 'Stable' || !member.join.holds(join.answer)) return undefined;
      const reply = joinReply(group, member);
      // An older client that saw itself as the leader would compute an assignment that nobody takes.
      const asFollower = { ...reply, leader: before.leaderId, members: [] };
      if (error) {
        roster.rename(member, before.memberId);
        member.terms = before.terms;
        member.join.answer({ ...asFollower, memberId: '', errorCode: coordinatorErrorCode(error) });
      } else if (join.caller.version >= FIRST_VERSION_WITH_SKIP_ASSIGNMENT) {
        member.join.answer({ ...reply, skipAssignment: member === roster.leader });
      } else {
        member.join.answer(asFollower);
      }
      return undefined;
    },
  };
}

function joinWithoutId(group: ClassicGroup, join: Join): Effect {
  const { request, caller } = join;
  const memberId = newMemberId(request.groupInstanceId ?? caller.clientId ?? '', group.context.random);
  // Such a member would make the leader's reply, and the group's record, impossible to encode.
  if (Buffer.byteLength(memberId) > MAX_STRING_BYTES) return refuse(join, ErrorCode.UNKNOWN_SERVER_ERROR);
  const returning = group.roster.staticMember(request.groupInstanceId);
  if (returning) return replaceStaticMember(group, returning, memberId, join);
  if (request.groupInstanceId !== null || caller.version < FIRST_VERSION_WITH_PENDING_IDS)
    return addMember(group, memberId, join);
  group.reserve(memberId, request.sessionTimeoutMs, caller.peer);
  return refuse(join, ErrorCode.MEMBER_ID_REQUIRED, memberId);
}

function joinWithId(group: ClassicGroup, join: Join): Effect {
  const { request } = join;
  if (group.roster.pending.has(request.memberId)) {
    // Pending ids are given only to dynamic members.
    if (request.groupInstanceId !== null) return refuse(join, ErrorCode.UNKNOWN_SERVER_ERROR, '');
    return addMember(group, request.memberId, join);
  }
  const member = group.roster.identify(request);
  if (typeof member === 'number') return refuse(join, member);

  // A join with nothing new follows a lost reply. But a stable group's leader joins to have the group assigned anew.
  const mayBeRetry =
    group.state === 'CompletingRebalance' || (group.state === 'Stable' && member !== group.roster.leader);
  if (mayBeRetry && sameProtocols(member.terms.protocols, request.protocols)) {
    member.session.seenOn(join.caller.peer);
    join.answer(joinReply(group, member));
    return undefined;
  }
  park(member, join);
  return group.rebalance('a member joined again');
}

function joinExisting(group: ClassicGroup, join: Join): Effect {
  const { memberId } = join.request;
  const member = group.roster.member(memberId);
  if (!hasRoom(group, member)) {
    if (member) group.roster.remove(member);
    group.roster.removePending(memberId);
    refuse(join, ErrorCode.GROUP_MAX_SIZE_REACHED, '');
    return group.advance();
  }
  if (!isCompatible(group, join.request)) return refuse(join, ErrorCode.INCONSISTENT_GROUP_PROTOCOL);
  return memberId === '' ? joinWithoutId(group, join) : joinWithId(group, join);
}

export function joinGroup(groups: Groups, join: Join): Effect {
  const { groupId, memberId } = join.request;
  const known = groups.get(groupId);
  if (known?.type === 'classic') return joinExisting(known, join);
  if (known && known.state !== 'Empty') return joinConsumerGroup(groups, known, join);
  if (memberId !== '') return refuse(join, ErrorCode.UNKNOWN_MEMBER_ID);

  // As in Kafka, the group is stored empty, and also when this first join is refused. An empty consumer group gives way.
  const group = groups.create(groupId);
  const records = [...(known?.tombstones() ?? []), groupRecord(group)];
  // A first join always ends on a timer, so it has no effect to carry out.
  joinExisting(group, join);
  return {
    records,
    reply: undefined,
    settled(error) {
      if (error) groups.dropIfUnwritten(groupId, coordinatorErrorCode(error));
      return undefined;
    },
  };
}
