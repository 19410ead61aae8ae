/**
 * Reconciliation moves one member's current assignment one step towards its target assignment (KIP-848). This matches
 * Kafka's `CurrentAssignmentBuilder`.
 *
 *   STABLE ──must revoke──▶ UNREVOKED_PARTITIONS ──has revoked──▶ UNRELEASED_PARTITIONS ──others have revoked──▶ STABLE
 *
 * A member skips any state in which it has nothing to wait for. It is given a partition only after the previous owner
 * has revoked that partition, so no partition ever has two owners.
 */
import { isDeepStrictEqual } from 'node:util';
import type { MetadataImage } from '../../../metadata/image.ts';
import { KafkaError } from '../../../protocol/errors.ts';
import type { Uuid } from '../../../protocol/uuid.ts';
import {
  addPartition,
  containsAny,
  type MutablePartitionEpochs,
  NO_PARTITIONS,
  type PartitionEpochs,
  type PartitionList,
} from '../modern/assignment.ts';
import { type CurrentAssignment, MemberState } from '../modern/member.ts';
import type { ConsumerGroupDraft } from './draft.ts';
import { NEW_MEMBER } from './member.ts';
import type { ConsumerGroupState } from './state.ts';

/** The partitions that a member reports as owned. Null means that they have not changed since its last heartbeat. */
type OwnedPartitions = PartitionList | null;

const mayOwnAny = (partitions: PartitionEpochs, owned: OwnedPartitions): boolean =>
  partitions.size > 0 && (owned === null || containsAny(partitions, owned));

function subscribedTopicIds(
  group: ConsumerGroupState,
  memberId: string,
  image: MetadataImage,
): ReadonlySet<Uuid> {
  const names = group.memberTopics(group.members.get(memberId) ?? NEW_MEMBER);
  return new Set([...names].flatMap((name) => image.topic(name)?.id ?? []));
}

function splitPartitions(
  partitions: PartitionEpochs,
  isKept: (topicId: Uuid, partition: number) => boolean,
): [kept: MutablePartitionEpochs, toRevoke: MutablePartitionEpochs] {
  const kept: MutablePartitionEpochs = new Map();
  const toRevoke: MutablePartitionEpochs = new Map();
  for (const [topicId, epochs] of partitions) {
    for (const [partition, epoch] of epochs)
      addPartition(isKept(topicId, partition) ? kept : toRevoke, topicId, partition, epoch);
  }
  return [kept, toRevoke];
}

/** Revokes the topics that the member no longer subscribes to, without waiting for a new target assignment. */
function revokeUnsubscribedTopics(
  current: CurrentAssignment,
  topicIds: ReadonlySet<Uuid>,
  owned: OwnedPartitions,
): CurrentAssignment {
  const [assigned, pendingRevocation] = splitPartitions(current.assigned, (topicId) => topicIds.has(topicId));
  if (pendingRevocation.size === 0) return current;
  for (const [topicId, epochs] of current.pendingRevocation)
    for (const [partition, epoch] of epochs) addPartition(pendingRevocation, topicId, partition, epoch);
  const next = { ...current, previousMemberEpoch: current.memberEpoch, assigned };
  return mayOwnAny(pendingRevocation, owned)
    ? { ...next, state: MemberState.UNREVOKED_PARTITIONS, pendingRevocation }
    : next;
}

function computeNextAssignment(
  group: ConsumerGroupState,
  memberId: string,
  topicIds: ReadonlySet<Uuid>,
  owned: OwnedPartitions,
): CurrentAssignment {
  const current = group.currentAssignment(memberId);
  const previousMemberEpoch = current.memberEpoch;
  const target = new Map(
    [...group.targetAssignment(memberId)]
      .filter(([topicId]) => topicIds.has(topicId))
      .map(([topicId, partitions]) => [topicId, new Set(partitions)]),
  );
  const [assigned, pendingRevocation] = splitPartitions(
    current.assigned,
    (topicId, partition) => target.get(topicId)?.has(partition) ?? false,
  );
  if (mayOwnAny(pendingRevocation, owned))
    return {
      ...current,
      previousMemberEpoch,
      state: MemberState.UNREVOKED_PARTITIONS,
      assigned,
      pendingRevocation,
    };

  const memberEpoch = group.assignmentEpoch;
  let state: number = MemberState.STABLE;
  for (const [topicId, partitions] of target) {
    const missing = [...partitions].filter((partition) => !assigned.get(topicId)?.has(partition));
    if (missing.length === 0) continue;
    const unreleased = group.partitionsOwnedByOthers(memberId, topicId);
    for (const partition of missing) {
      if (unreleased.has(partition)) state = MemberState.UNRELEASED_PARTITIONS;
      else addPartition(assigned, topicId, partition, memberEpoch);
    }
  }
  return { memberEpoch, previousMemberEpoch, state, assigned, pendingRevocation: NO_PARTITIONS };
}

/** Writes the member's next current assignment to the draft, if it differs from the present one. */
export function maybeReconcile(
  draft: ConsumerGroupDraft,
  memberId: string,
  owned: OwnedPartitions,
  hasSubscriptionChanged: boolean,
): void {
  const { group, context } = draft;
  const current = group.currentAssignment(memberId);
  // A later release of Kafka may have stored a state that is unknown here. The member must then rejoin with no
  // partitions.
  if (!Object.values<number>(MemberState).includes(current.state) && owned?.length !== 0)
    throw new KafkaError('FENCED_MEMBER_EPOCH', 'The member’s state is unknown. It must join again.');

  const staysAtEpoch =
    current.state === MemberState.UNREVOKED_PARTITIONS
      ? owned === null || containsAny(current.pendingRevocation, owned)
      : group.isReconciled(memberId);
  if (staysAtEpoch && !hasSubscriptionChanged) return;
  const topicIds = subscribedTopicIds(group, memberId, context.image);
  const next = staysAtEpoch
    ? revokeUnsubscribedTopics(current, topicIds, owned)
    : computeNextAssignment(group, memberId, topicIds, owned);
  if (!isDeepStrictEqual(next, current)) draft.setCurrentAssignment(memberId, next);
}

/** Returns true if another member still owns a partition of this member's target assignment. */
export function isWaitingOnUnreleasedPartition(group: ConsumerGroupState, memberId: string): boolean {
  return [...group.targetAssignment(memberId)].some(([topicId, partitions]) => {
    const unreleased = group.partitionsOwnedByOthers(memberId, topicId);
    return partitions.some((partition) => unreleased.has(partition));
  });
}
