/**
 * Handles JoinGroup for a classic group. Every response goes through the call's `respond` function: at once for an
 * error or a retry, and otherwise when the join phase completes. The return value holds only the records to append.
 */
import { invariant } from '../../../host/errors.ts';
import { type Random, randomUuidBytes } from '../../../host/random.ts';
import { MAX_STRING_BYTES } from '../../../protocol/codec/reader.ts';
import { ErrorCode } from '../../../protocol/errors.ts';
import type { JoinGroupRequest } from '../../../protocol/messages/join-group.ts';
import { coordinatorErrorCode } from '../../runtime/write-errors.ts';
import type { OptionalDecision } from '../context.ts';
import type { GroupStore, JoinCall } from '../group.ts';
import { clientInfo } from '../member-identity.ts';
import { rejoinKind } from './causes.ts';
import { type ClassicGroup, findClassicGroup } from './group.ts';
import type { ClassicMember, JoinSettings } from './member.ts';
import { areProtocolsEqual, hasCommonProtocol, selectProtocol } from './protocols.ts';
import { newGroupRecord } from './records.ts';
import { groupMetadataRecord, joinResponse } from './views.ts';

const FIRST_VERSION_WITH_MEMBER_ID_REQUIRED = 4;
const FIRST_VERSION_WITH_SKIP_ASSIGNMENT = 9;

/** From JoinGroup v4 on, a new dynamic member first asks for a member id, so that a retry adds no member (KIP-394). */
export function requiresKnownMemberId({ request, caller }: JoinCall): boolean {
  return request.groupInstanceId === null && caller.version >= FIRST_VERSION_WITH_MEMBER_ID_REQUIRED;
}

function generateMemberId(prefix: string, random: Random): string {
  const hex = randomUuidBytes(random).toString('hex');
  return `${prefix}-${hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')}`;
}

function respondWithError(
  { request, respond }: JoinCall,
  errorCode: number,
  memberId = request.memberId,
): undefined {
  respond({ errorCode, memberId });
}

function joinSettings({ protocols, sessionTimeoutMs, rebalanceTimeoutMs }: JoinGroupRequest): JoinSettings {
  return { protocols, sessionTimeoutMs, rebalanceTimeoutMs };
}

function updateMemberAndHoldJoin(member: ClassicMember, { request, caller, respond }: JoinCall): void {
  member.settings = joinSettings(request);
  member.session.trackConnection(caller.peer);
  member.session.isRejoinExpected = false;
  member.delayedJoin.hold(respond);
}

/**
 * Enforces `group.max.size` (KIP-389). In the join phase only the members that have joined count, so a group that is
 * over the limit shrinks to it.
 */
function acceptsJoiningMember(
  { members, state, context }: ClassicGroup,
  member: ClassicMember | undefined,
): boolean {
  const maxSize = context.config.get('group.max.size');
  if (members.size < maxSize) return true;
  if (state !== 'PreparingRebalance') return member !== undefined;
  return member?.hasJoined || members.all().filter((each) => each.hasJoined).length < maxSize;
}

function supportsProtocols(group: ClassicGroup, { protocolType, protocols }: JoinGroupRequest): boolean {
  const isTypeValid = group.state === 'Empty' ? protocolType !== '' : protocolType === group.protocolType;
  return isTypeValid && hasCommonProtocol(protocols, group.members.all());
}

function addMemberAndRebalance(group: ClassicGroup, memberId: string, call: JoinCall): OptionalDecision {
  const { request, caller } = call;
  group.protocolType = request.protocolType;
  const identity = { memberId, groupInstanceId: request.groupInstanceId };
  const member = group.addNewMember(identity, clientInfo(caller), joinSettings(request));
  updateMemberAndHoldJoin(member, call);
  return group.maybePrepareRebalance({ kind: 'joined', member: member.identify(), reason: request.reason });
}

/**
 * Gives a restarted static member a new member id, which fences its previous process (KIP-345). The member keeps its
 * assignment without a rebalance if the group is Stable and the selected protocol does not change.
 *
 * The id changes before the record is committed, so that any later record of the group also has the new id. If the
 * write fails, the change is reverted, as it is in Kafka.
 */
function replaceStaticMember(
  group: ClassicGroup,
  member: ClassicMember,
  memberId: string,
  call: JoinCall,
): OptionalDecision {
  const { members } = group;
  const previous = {
    memberId: member.memberId,
    settings: member.settings,
    leaderId: members.leader?.memberId,
  };
  member.failDelayedRequests(ErrorCode.FENCED_INSTANCE_ID, member.memberId);
  members.changeMemberId(member, memberId);
  member.isNew = false;
  // The session is renewed with the old session timeout. In Kafka, the timeout in this JoinGroup applies only from the
  // next heartbeat or commit.
  member.renewSession();
  updateMemberAndHoldJoin(member, call);
  // If the group is not Stable yet, the leader may be assigning partitions to the old member id, so the group must
  // rebalance again.
  if (
    group.state !== 'Stable' ||
    selectProtocol(members.all().map((each) => each.settings)) !== group.protocolName
  )
    return group.maybePrepareRebalance({
      kind: 'restarted',
      member: member.identify(),
      reason: call.request.reason,
    });

  return {
    records: [groupMetadataRecord(group)],
    reply: undefined,
    settled(error) {
      // If a rebalance has started since the record was appended, that rebalance sends the JoinGroup response.
      if (group.state !== 'Stable' || !member.delayedJoin.holds(call.respond)) return undefined;
      const response = joinResponse(group, member);
      // JoinGroup before v9 has no `skipAssignment` field (KIP-814). This response names the leader by its previous
      // member id, because a client that saw itself as the leader would compute an assignment that the group ignores.
      const asFollower = { ...response, leader: previous.leaderId, members: [] };
      if (error) {
        members.changeMemberId(member, previous.memberId);
        member.settings = previous.settings;
        member.delayedJoin.complete({ ...asFollower, memberId: '', errorCode: coordinatorErrorCode(error) });
      } else if (call.caller.version >= FIRST_VERSION_WITH_SKIP_ASSIGNMENT) {
        member.delayedJoin.complete({ ...response, skipAssignment: member === members.leader });
      } else {
        member.delayedJoin.complete(asFollower);
      }
      return undefined;
    },
  };
}

function joinNewMember(group: ClassicGroup, call: JoinCall): OptionalDecision {
  const { request, caller } = call;
  const memberId = generateMemberId(request.groupInstanceId ?? caller.clientId ?? '', group.context.random);
  // A longer member id could not be encoded in the leader's response or in the group's record.
  if (Buffer.byteLength(memberId) > MAX_STRING_BYTES)
    return respondWithError(call, ErrorCode.UNKNOWN_SERVER_ERROR);
  const staticMember = group.members.getStatic(request.groupInstanceId);
  if (staticMember) return replaceStaticMember(group, staticMember, memberId, call);
  if (!requiresKnownMemberId(call)) return addMemberAndRebalance(group, memberId, call);
  group.addPendingMember(memberId, request.sessionTimeoutMs, caller.peer);
  return respondWithError(call, ErrorCode.MEMBER_ID_REQUIRED, memberId);
}

function joinExistingMember(group: ClassicGroup, call: JoinCall): OptionalDecision {
  const { request, caller, respond } = call;
  if (group.members.pending.has(request.memberId)) {
    // Only dynamic members are ever pending.
    if (request.groupInstanceId !== null) return respondWithError(call, ErrorCode.UNKNOWN_SERVER_ERROR, '');
    return addMemberAndRebalance(group, request.memberId, call);
  }
  const member = group.members.validate(request);
  if (typeof member === 'number') return respondWithError(call, member);

  // A JoinGroup with unchanged protocols is a retry after a lost response. The exception is the leader of a Stable
  // group, which rejoins in order to compute a new assignment.
  const mayBeRetry =
    group.state === 'CompletingRebalance' || (group.state === 'Stable' && member !== group.members.leader);
  if (mayBeRetry && areProtocolsEqual(member.settings.protocols, request.protocols)) {
    member.session.trackConnection(caller.peer);
    respond(joinResponse(group, member));
    return undefined;
  }
  const kind = rejoinKind(member, request, () => group.haveTopicsChanged());
  // In the join phase every member rejoins, and that is no cause of its own.
  if (group.state !== 'PreparingRebalance' || kind === 'subscription-changed')
    group.reportCause({ kind, member: member.identify(), reason: request.reason });
  updateMemberAndHoldJoin(member, call);
  return group.maybePrepareRebalance();
}

export function join(group: ClassicGroup, call: JoinCall): OptionalDecision {
  const { memberId } = call.request;
  const member = group.members.get(memberId);
  if (!acceptsJoiningMember(group, member)) {
    if (member) {
      const reason = 'the group has reached group.max.size';
      group.reportCause({ kind: 'coordinator', member: member.identify(), reason });
      group.members.remove(member);
    }
    group.members.removePending(memberId);
    respondWithError(call, ErrorCode.GROUP_MAX_SIZE_REACHED, '');
    return group.maybeCompleteJoin();
  }
  if (!supportsProtocols(group, call.request))
    return respondWithError(call, ErrorCode.INCONSISTENT_GROUP_PROTOCOL);
  return memberId === '' ? joinNewMember(group, call) : joinExistingMember(group, call);
}

/**
 * Writes an empty classic group, and handles the JoinGroup as soon as that record is applied. As in Kafka, the group is
 * created even if the join is then rejected. The same batch deletes any empty group of another type with this id.
 */
export function createGroupAndJoin(groups: GroupStore, call: JoinCall): OptionalDecision {
  const { groupId, memberId } = call.request;
  if (memberId !== '') return respondWithError(call, ErrorCode.UNKNOWN_MEMBER_ID);
  const onApplied = (): void => {
    const group = findClassicGroup(groups, groupId);
    invariant(group !== undefined, 'applying the record of a classic group creates the group');
    // The result of `join` can be ignored. A group's first join phase always completes on a timer, so this call returns
    // no records.
    join(group, call);
  };
  const record = { ...newGroupRecord(groupId, groups.context.scheduler.nowMs()), onApplied };
  return { records: [...(groups.get(groupId)?.createTombstones() ?? []), record], reply: undefined };
}
