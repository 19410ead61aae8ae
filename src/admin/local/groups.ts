/**
 * Reads groups from the state of the coordinators in this process, and evicts members. A coordinator applies a record
 * before the record is committed. A caller that must not see uncommitted state therefore checks
 * `View.coordinatorOutage` first.
 */
import type { Node } from '../../api/handler.ts';
import { OutageError, throwOnOutage, type View } from '../../cluster/view.ts';
import { evictDisconnected } from '../../coordinator/group/evict.ts';
import { countDisconnectedMembers, summarizeGroup } from '../../coordinator/group/summary.ts';
import { UserError } from '../../host/errors.ts';
import { errorNameOf } from '../../protocol/errors.ts';
import { FindCoordinator } from '../../protocol/messages/find-coordinator.ts';
import { OFFSETS_TOPIC } from '../../protocol/topic-name.ts';
import type { GroupDescription } from '../groups.ts';
import { listNames, quoteIfNeeded } from '../names.ts';
import { callNode, throwIfRefused } from './requests.ts';

/** A group's description, with the extra fields that only the group's coordinator can supply. */
export interface LocalGroupDescription extends GroupDescription {
  /** The protocol type, such as `consumer`. It is empty if offsets were committed and no member ever joined. */
  readonly protocolType: string;
  /**
   * The subscribed topics. A topic that was created after the last rebalance is in this list, but is not yet in any
   * member's assignment.
   */
  readonly subscribed: Iterable<string>;
  /** Whether the first rebalance is waiting for `group.initial.rebalance.delay.ms` to pass. */
  readonly isInInitialDelay: boolean;
}

/** Returns undefined if the group does not exist, or if its coordinator is not available. */
export function describeGroup(groupId: string, view: View): LocalGroupDescription | undefined {
  const groups = view.stateMachineFor(groupId);
  const type = groups?.get(groupId)?.type;
  const summary = groups && summarizeGroup(groups, groupId);
  return type === undefined ? undefined : summary && { group: groupId, type, ...summary };
}

/** Counts the group's members that have no open connection to their coordinator. */
export function disconnectedMemberCount(groupId: string, view: View): number {
  const groups = view.stateMachineFor(groupId);
  return groups ? countDisconnectedMembers(groups, groupId) : 0;
}

/** Returns the node that would hold the group, or undefined if no group has been used yet. Throws OutageError. */
export function groupCoordinator(groupId: string, view: View): Node | undefined {
  throwOnOutage([view.coordinatorOutage(groupId)]);
  const machine = view.stateMachineFor(groupId);
  return machine && view.nodes.find(({ groups }) => groups.stateMachineFor(groupId) === machine);
}

/** Returns the node that holds the group. If the group does not exist, throws a UserError that lists those that do. */
export function requireGroupCoordinator(groupId: string, view: View): Node {
  const coordinator = groupCoordinator(groupId, view);
  if (coordinator && view.stateMachineFor(groupId)?.get(groupId)) return coordinator;
  const seen = listNames(groupId, view.groupIds());
  throw new UserError(
    'OTTLA_UNKNOWN_GROUP',
    `No group is named ${quoteIfNeeded(groupId)}; groups seen: ${seen}.`,
  );
}

/** The first group of a cluster makes the broker create `__consumer_offsets`, as a client's FindCoordinator does. */
export async function findCoordinator(group: string, view: View): Promise<Node> {
  if (!view.image.topic(OFFSETS_TOPIC)) {
    const { coordinators } = await callNode(view.forwardingNode, FindCoordinator, {
      coordinatorKeys: [group],
    });
    await view.settled();
    if (!view.image.topic(OFFSETS_TOPIC)) throwIfRefused(`create ${OFFSETS_TOPIC}`, coordinators[0]!);
  }
  const coordinator = groupCoordinator(group, view);
  if (coordinator) return coordinator;
  throw new OutageError({ reason: `topic ${OFFSETS_TOPIC} is being loaded`, isPassing: true });
}

/** Removes the members that have no open connection to their coordinator, and returns their ids. Throws UserError. */
export async function evictMembers(groupId: string, view: View): Promise<string[]> {
  const coordinator = requireGroupCoordinator(groupId, view);
  const name = quoteIfNeeded(groupId);
  const evicted = await coordinator.groups.run(
    groupId,
    (groups) => evictDisconnected(groups, groupId),
    (errorCode) => {
      const problem = `The coordinator of group ${name} could not store the eviction (${errorNameOf(errorCode)})`;
      throw new UserError('OTTLA_REFUSED', `${problem}; the broker's log may say why.`);
    },
  );
  return evicted.map(({ memberId }) => memberId);
}
