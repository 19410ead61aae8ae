/**
 * A response has the member's tasks only if they have changed. If that response is lost, the member goes on without them,
 * while the group counts them as assigned. Kafka 4.4.0 leaves it at that. Ottla repeats the tasks until it has a sign that
 * they have arrived. A member that has lost the response to its join joins again, so that needs no such care.
 */
import { isDeepStrictEqual } from 'node:util';
import type { Peer } from '../../../network/peer.ts';
import { type PartitionList, toAssignment, withoutEpochs } from '../modern/assignment.ts';
import type { StreamsGroup } from './group.ts';

/** Returns true if the member has reported its current tasks, or goes on using the connection that carried them. */
export function knowsItsTasks(
  { stored, transient }: StreamsGroup,
  { memberId, memberEpoch }: { readonly memberId: string; readonly memberEpoch: number },
  owned: PartitionList | null,
  peer: Peer,
): boolean {
  const delivery = transient.deliveries.get(memberId);
  const current = stored.currentAssignment(memberId);
  if (delivery === 'confirmed' || (delivery === peer && memberEpoch === current.memberEpoch)) return true;
  return owned !== null && isDeepStrictEqual(toAssignment(owned), withoutEpochs(current.assigned));
}

/** Call this for a response with tasks, once it is certain that the member gets that response and not an error. */
export function onTasksSent({ stored, transient }: StreamsGroup, memberId: string, peer: Peer): void {
  if (stored.members.has(memberId) && !transient.deliveries.has(memberId))
    transient.deliveries.set(memberId, peer);
}
