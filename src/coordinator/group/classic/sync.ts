import { ErrorCode } from '../../../protocol/errors.ts';
import type { SyncGroupRequest } from '../../../protocol/messages/sync-group.ts';
import { coordinatorErrorCode } from '../../runtime/write-errors.ts';
import type { OptionalDecision } from '../context.ts';
import type { SyncCall } from '../group.ts';
import type { ClassicGroup } from './group.ts';
import { type ClassicMember, NO_BYTES } from './member.ts';
import { groupMetadataRecord, syncResponse } from './views.ts';

/**
 * Writes the leader's assignment to the log, and sends it to the members only after the write is committed. A member
 * that the leader left out gets an empty assignment.
 */
function storeAssignment(
  group: ClassicGroup,
  { assignments, generationId }: SyncGroupRequest,
): OptionalDecision {
  const byMemberId = new Map(assignments.map(({ memberId, assignment }) => [memberId, assignment]));
  const getAssignment = (member: ClassicMember): Buffer => byMemberId.get(member.memberId) ?? NO_BYTES;
  return {
    records: [groupMetadataRecord(group, getAssignment)],
    reply: undefined,
    settled(error) {
      // Another rebalance may have started while the record was being replicated.
      if (group.state !== 'CompletingRebalance' || group.generationId !== generationId) return undefined;
      const members = group.members.all();
      if (error) {
        group.context.logger.warn(
          { group: group.id, error: error.errorName },
          'Could not store an assignment',
        );
        for (const member of members) member.completeSync({ errorCode: coordinatorErrorCode(error) });
        return group.maybePrepareRebalance({
          kind: 'coordinator',
          reason: 'it could not store the assignment',
        });
      }
      group.transitionToStable();
      for (const member of members) {
        member.setAssignment(getAssignment(member), group, false);
        member.completeSync(syncResponse(group, member));
      }
      return undefined;
    },
  };
}

function validateSync(
  group: ClassicGroup,
  { generationId, protocolType, protocolName }: SyncGroupRequest,
): number {
  const matches = (requested: string | null, actual: string | null): boolean =>
    requested === null || actual === null || requested === actual;
  if (generationId !== group.generationId) return ErrorCode.ILLEGAL_GENERATION;
  if (!matches(protocolType, group.protocolType) || !matches(protocolName, group.protocolName))
    return ErrorCode.INCONSISTENT_GROUP_PROTOCOL;
  return group.state === 'PreparingRebalance' ? ErrorCode.REBALANCE_IN_PROGRESS : ErrorCode.NONE;
}

/** Handles a SyncGroup. The request waits for the leader's assignment unless the group is already Stable. */
export function sync(group: ClassicGroup, { request, caller, respond }: SyncCall): OptionalDecision {
  const member = group.members.validate(request);
  if (typeof member === 'number') {
    respond({ errorCode: member });
    return undefined;
  }
  member.session.trackConnection(caller.peer);
  const errorCode = validateSync(group, request);
  if (errorCode === ErrorCode.REBALANCE_IN_PROGRESS) member.session.isRejoinExpected = true;
  if (errorCode !== ErrorCode.NONE) {
    respond({ errorCode });
    return undefined;
  }

  member.isSyncPending = false;
  if (group.state === 'Stable') {
    respond(syncResponse(group, member));
    return undefined;
  }
  member.delayedSync.hold(respond);
  return member === group.members.leader ? storeAssignment(group, request) : undefined;
}
