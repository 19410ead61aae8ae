/**
 * Moves one member's current tasks towards its target (KIP-1071). As in a consumer group, the member first revokes what
 * it loses, and gets the new epoch and its new tasks only after that. Two rules make a new task wait:
 *
 *   - A task is active on at most one member of the group.
 *   - A task is on at most one member of a process, in any role, because the members share its state directory.
 *
 * A task that only changes its role on one member keeps its open state stores. So an active task becomes a standby in
 * the step that revokes it, and a standby stays until the step that makes it active.
 */
import { isDeepStrictEqual } from 'node:util';
import { KafkaError } from '../../../protocol/errors.ts';
import {
  addPartition,
  containsAny,
  type MutablePartitionEpochs,
  NO_PARTITIONS,
  type PartitionEpochs,
  type PartitionList,
  withEpoch,
} from '../modern/assignment.ts';
import { type CurrentAssignment, MemberState } from '../modern/member.ts';
import type { StreamsGroupDraft } from './draft.ts';
import { writeCurrentAssignment } from './records.ts';
import type { StreamsGroupState } from './state.ts';
import { eachTask, Role, roleOf, subtopologyOf, taskKey } from './tasks.ts';

const ROLES = Object.values(Role);

/** Returns true if `tasks` has the task of this key and partition in one of these roles. */
function hasInRole(tasks: PartitionEpochs, roles: readonly Role[], key: string, partition: number): boolean {
  return roles.some((role) => tasks.get(taskKey(role, subtopologyOf(key)))?.has(partition));
}

/** Returns the tasks that can make this member wait: all active ones, and those of its own process in any role. */
function tasksInTheWay(
  group: StreamsGroupState,
  memberId: string,
): Record<'inGroup' | 'inProcess', PartitionEpochs> {
  const processId = group.members.get(memberId)?.processId;
  const [inGroup, inProcess]: [MutablePartitionEpochs, MutablePartitionEpochs] = [new Map(), new Map()];
  for (const [id, { assigned, pendingRevocation }] of group.currentAssignments) {
    const isSameProcess = group.members.get(id)?.processId === processId;
    for (const tasks of id === memberId ? [pendingRevocation] : [assigned, pendingRevocation]) {
      for (const [key, partition] of eachTask(tasks)) {
        if (isSameProcess) addPartition(inProcess, key, partition, 0);
        else if (roleOf(key) === Role.ACTIVE) addPartition(inGroup, key, partition, 0);
      }
    }
  }
  return { inGroup, inProcess };
}

/** `revokingEpoch` is the member's epoch if it must revoke tasks. `owned` is null if the member has not listed its tasks. */
function nextAssignment(
  group: StreamsGroupState,
  memberId: string,
  revokingEpoch: number,
  owned: PartitionList | null,
): CurrentAssignment {
  const { assigned, memberEpoch: previousMemberEpoch } = group.currentAssignment(memberId);
  const target = withEpoch(group.targetAssignment(memberId), group.assignmentEpoch);
  // `kept` is what the member holds while it revokes, and `reached` what it holds after that.
  const [kept, reached]: [MutablePartitionEpochs, MutablePartitionEpochs] = [new Map(), new Map()];
  let inTheWay: ReturnType<typeof tasksInTheWay> | undefined;
  let isWaiting = false;
  for (const [key, partition, targetEpoch] of eachTask(target)) {
    const assignedEpoch = assigned.get(key)?.get(partition);
    if (assignedEpoch === undefined) {
      const { inGroup, inProcess } = (inTheWay ??= tasksInTheWay(group, memberId));
      if (inGroup.get(key)?.has(partition) || hasInRole(inProcess, ROLES, key, partition)) {
        isWaiting = true;
        continue;
      }
    }
    addPartition(reached, key, partition, assignedEpoch ?? targetEpoch);
    const isNewRoleOfCopy = roleOf(key) !== Role.ACTIVE && hasInRole(assigned, ROLES, key, partition);
    if (assignedEpoch !== undefined || isNewRoleOfCopy)
      addPartition(kept, key, partition, assignedEpoch ?? targetEpoch);
  }

  const pendingRevocation: MutablePartitionEpochs = new Map();
  for (const [key, partition, epoch] of eachTask(assigned)) {
    if (target.get(key)?.has(partition)) continue;
    const isCopy = roleOf(key) !== Role.ACTIVE;
    if (isCopy && hasInRole(target, [Role.ACTIVE], key, partition)) {
      addPartition(kept, key, partition, epoch);
      if (!hasInRole(reached, [Role.ACTIVE], key, partition)) addPartition(reached, key, partition, epoch);
    } else if (!isCopy || !hasInRole(kept, ROLES, key, partition)) {
      addPartition(pendingRevocation, key, partition, epoch);
    }
  }

  if (pendingRevocation.size > 0 && (!owned || containsAny(pendingRevocation, owned))) {
    const state = MemberState.UNREVOKED_PARTITIONS;
    return { memberEpoch: revokingEpoch, previousMemberEpoch, state, assigned: kept, pendingRevocation };
  }
  return {
    memberEpoch: group.assignmentEpoch,
    previousMemberEpoch,
    state: isWaiting ? MemberState.UNRELEASED_PARTITIONS : MemberState.STABLE,
    assigned: reached,
    pendingRevocation: NO_PARTITIONS,
  };
}

/** Writes the member's next current assignment, unless it has reached its target or has yet to revoke tasks. */
export function maybeReconcile(
  draft: StreamsGroupDraft,
  memberId: string,
  owned: PartitionList | null,
): void {
  const { group } = draft;
  if (group.isReconciled(memberId)) return;
  const current = group.currentAssignment(memberId);
  let revokingEpoch = current.memberEpoch;
  if (current.state === MemberState.UNREVOKED_PARTITIONS) {
    if (!owned || containsAny(current.pendingRevocation, owned)) return;
    // The member has finished one revocation, so a second one gets an epoch of its own.
    revokingEpoch++;
  } else if (current.state !== MemberState.STABLE && current.state !== MemberState.UNRELEASED_PARTITIONS) {
    if (owned?.length !== 0) {
      throw new KafkaError(
        'FENCED_MEMBER_EPOCH',
        'A later release of Kafka has stored the state of this member. It must give up its tasks and join again.',
      );
    }
  }
  const next = nextAssignment(group, memberId, revokingEpoch, owned);
  // The stored forms are compared, because they leave out the assignment epochs of standby tasks.
  if (!isDeepStrictEqual(writeCurrentAssignment(next), writeCurrentAssignment(current)))
    draft.setCurrentAssignment(memberId, next);
}
