/**
 * Moves one member a step towards its target.
 *
 *   STABLE ──loses partitions──▶ REVOKING ──has given them up──▶ AWAITING ──others have too──▶ STABLE
 *
 * A step with nothing to do is passed over. A member is given a partition only when no other member holds it.
 */
import { isDeepStrictEqual } from 'node:util';
import type { MetadataImage } from '../../../metadata/image.ts';
import { KafkaError } from '../../../protocol/errors.ts';
import type { Uuid } from '../../../protocol/uuid.ts';
import type { Draft } from './draft.ts';
import { MemberState, NO_SUBSCRIPTION, type Progress } from './member.ts';
import {
  hold,
  type Holdings,
  holdsAny,
  NO_HOLDINGS,
  type OpenHoldings,
  type PartitionList,
} from './partitions.ts';
import type { StoredGroup } from './stored.ts';

/** What the member says that it has. Null means the same as last time. */
type Owned = PartitionList | null;

const mayOwn = (holdings: Holdings, owned: Owned): boolean =>
  holdings.size > 0 && (owned === null || holdsAny(holdings, owned));

function subscribedIds(group: StoredGroup, memberId: string, image: MetadataImage): ReadonlySet<Uuid> {
  const names = group.topicsOf(group.members.get(memberId) ?? NO_SUBSCRIPTION);
  return new Set([...names].flatMap((name) => image.topic(name)?.id ?? []));
}

function split(
  holdings: Holdings,
  keeps: (topicId: Uuid, partition: number) => boolean,
): [kept: OpenHoldings, lost: OpenHoldings] {
  const [kept, lost]: [OpenHoldings, OpenHoldings] = [new Map(), new Map()];
  for (const [topicId, epochs] of holdings) {
    for (const [partition, epoch] of epochs)
      hold(keeps(topicId, partition) ? kept : lost, topicId, partition, epoch);
  }
  return [kept, lost];
}

/** Topics that the member no longer wants are taken from it at once, with no wait for a new target. */
function dropUnsubscribed(progress: Progress, topicIds: ReadonlySet<Uuid>, owned: Owned): Progress {
  const [assigned, revoking] = split(progress.assigned, (topicId) => topicIds.has(topicId));
  if (revoking.size === 0) return progress;
  for (const [topicId, epochs] of progress.revoking)
    for (const [partition, epoch] of epochs) hold(revoking, topicId, partition, epoch);
  const next = { ...progress, previousEpoch: progress.epoch, assigned };
  return mayOwn(revoking, owned) ? { ...next, state: MemberState.REVOKING, revoking } : next;
}

function approachTarget(
  group: StoredGroup,
  memberId: string,
  topicIds: ReadonlySet<Uuid>,
  owned: Owned,
): Progress {
  const { epoch: previousEpoch, assigned: before } = group.progressOf(memberId);
  const target = new Map(
    [...group.targetOf(memberId)]
      .filter(([topicId]) => topicIds.has(topicId))
      .map(([topicId, partitions]) => [topicId, new Set(partitions)]),
  );
  const [assigned, revoking] = split(before, (topicId, each) => target.get(topicId)?.has(each) ?? false);
  if (mayOwn(revoking, owned))
    return { epoch: previousEpoch, previousEpoch, state: MemberState.REVOKING, assigned, revoking };

  const epoch = group.assignmentEpoch;
  let state: number = MemberState.STABLE;
  for (const [topicId, partitions] of target) {
    const missing = [...partitions].filter((partition) => !assigned.get(topicId)?.has(partition));
    if (missing.length === 0) continue;
    const taken = group.heldByOthers(memberId, topicId);
    for (const partition of missing) {
      if (taken.has(partition)) state = MemberState.AWAITING;
      else hold(assigned, topicId, partition, epoch);
    }
  }
  return { epoch, previousEpoch, state, assigned, revoking: NO_HOLDINGS };
}

export function reconcile(draft: Draft, memberId: string, owned: Owned, hasResubscribed: boolean): void {
  const { group, context } = draft;
  const progress = group.progressOf(memberId);
  // A later release of Kafka may have stored a state that we do not know.
  if (!Object.values<number>(MemberState).includes(progress.state) && owned?.length !== 0)
    throw new KafkaError('FENCED_MEMBER_EPOCH', 'The member’s state is unknown. It must join again.');

  const isRevoking = progress.state === MemberState.REVOKING;
  const staysAtEpoch = isRevoking
    ? owned === null || holdsAny(progress.revoking, owned)
    : group.isReconciled(memberId);
  if (staysAtEpoch && !hasResubscribed) return;
  const topicIds = subscribedIds(group, memberId, context.image);
  const next = staysAtEpoch
    ? dropUnsubscribed(progress, topicIds, owned)
    : approachTarget(group, memberId, topicIds, owned);
  if (!isDeepStrictEqual(next, progress)) draft.setProgress(memberId, next);
}

/** Whether another member still holds a partition of this one's target. */
export function waitsForOthers(group: StoredGroup, memberId: string): boolean {
  return [...group.targetOf(memberId)].some(([topicId, partitions]) => {
    const taken = group.heldByOthers(memberId, topicId);
    return partitions.some((partition) => taken.has(partition));
  });
}
