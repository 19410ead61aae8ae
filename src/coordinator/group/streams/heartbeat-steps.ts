/** The steps of a StreamsGroupHeartbeat that update the member, the topology and the group epoch. */
import { isDeepStrictEqual } from 'node:util';
import { KafkaError } from '../../../protocol/errors.ts';
import type { StreamsGroupHeartbeatRequest } from '../../../protocol/messages/streams-group-heartbeat.ts';
import type { Caller } from '../context.ts';
import { clientInfo } from '../member-identity.ts';
import type { PartitionList } from '../modern/assignment.ts';
import { JOIN_GROUP_MEMBER_EPOCH } from '../modern/member.ts';
import { unknownMemberError } from '../modern/membership.ts';
import type { StreamsGroupDraft } from './draft.ts';
import type { PartitionCounts } from './partition-counts.ts';
import type { StreamsGroupMember } from './records.ts';
import { NO_TOPOLOGY_EPOCH } from './state.ts';
import { compareText, subtopologyOf } from './tasks.ts';
import { Topology } from './topology.ts';

type Request = StreamsGroupHeartbeatRequest;

/** A field that the request leaves null keeps its previous value. Only a join can remove the endpoint. */
function mergeMember(
  before: StreamsGroupMember | undefined,
  request: Request,
  caller: Caller,
): StreamsGroupMember {
  const { rebalanceTimeoutMs, memberEpoch } = request;
  const keptEndpoint = memberEpoch === JOIN_GROUP_MEMBER_EPOCH ? null : before?.userEndpoint;
  return {
    instanceId: request.instanceId ?? before?.instanceId ?? null,
    rackId: request.rackId ?? before?.rackId ?? null,
    ...clientInfo(caller),
    rebalanceTimeoutMs: rebalanceTimeoutMs === -1 ? (before?.rebalanceTimeoutMs ?? -1) : rebalanceTimeoutMs,
    topologyEpoch: request.topology?.epoch ?? before?.topologyEpoch ?? NO_TOPOLOGY_EPOCH,
    processId: request.processId ?? before?.processId ?? '',
    userEndpoint: request.userEndpoint ?? keptEndpoint ?? null,
    clientTags: request.clientTags?.toSorted((a, b) => compareText(a.key, b.key)) ?? before?.clientTags ?? [],
  };
}

/**
 * Writes the member's metadata, and returns true if the group needs a new epoch. Any change of a dynamic member needs
 * one. A static member may come back with another client id, host or endpoint without causing a rebalance.
 */
export function updateMember(draft: StreamsGroupDraft, request: Request, caller: Caller): boolean {
  const { memberId, instanceId } = request;
  const before = draft.group.members.get(memberId);
  const after = mergeMember(before, request, caller);
  draft.updateMember(memberId, after);
  const compared = (member: StreamsGroupMember): unknown =>
    instanceId === null ? member : [member.topologyEpoch, member.rackId, member.clientTags, member.processId];
  if (before && isDeepStrictEqual(compared(before), compared(after))) return false;
  const kind = before ? (draft.original.members.has(memberId) ? 'rejoined' : 'restarted') : 'joined';
  draft.causes.push({ kind, member: draft.group.identify(memberId) });
  return true;
}

/** The first member sets the group's topology. A member with a lower topology epoch may still join. */
export function updateTopology(draft: StreamsGroupDraft, { topology: sent }: Request): Topology {
  if (sent && !draft.group.topology) draft.setTopology(sent);
  const { topology } = draft.group;
  // The member must join again and send its topology if the log has lost that record.
  if (!topology) throw unknownMemberError();
  if (!sent || sent.epoch < topology.epoch || topology.equals(new Topology(sent))) return topology;
  throw new KafkaError(
    'INVALID_REQUEST',
    'Topology updates are not supported yet. Stop the application and delete its group, or give it another application.id.',
  );
}

export function validateOwnedTasks(owned: PartitionList, { tasks }: PartitionCounts): void {
  for (const { topicId: key, partitions } of owned) {
    const count = tasks.get(subtopologyOf(key));
    if (count === undefined || partitions.some((partition) => partition < 0 || partition >= count))
      throw new KafkaError(
        'INVALID_REQUEST',
        'The member reports a task that the topology does not have. Report only assigned tasks.',
      );
  }
}

/** Increases the group epoch if `isForced` is true, or if the topics, their readiness or the settings have changed. */
export function maybeBumpGroupEpoch(
  draft: StreamsGroupDraft,
  topology: Topology,
  metadataHash: bigint,
  isForced: boolean,
): void {
  const { id, groupEpoch, metadata } = draft.group;
  const validatedTopologyEpoch = draft.configured?.counts ? topology.epoch : NO_TOPOLOGY_EPOCH;
  const lastAssignmentConfigs = draft.settings.assignmentConfigs(id);
  if (!isForced) {
    if (
      metadataHash !== metadata.metadataHash ||
      validatedTopologyEpoch !== metadata.validatedTopologyEpoch
    ) {
      draft.causes.push({ kind: 'topics-changed' });
    } else {
      const storedConfigs = metadata.lastAssignmentConfigs?.toSorted((a, b) => compareText(a.key, b.key));
      if (isDeepStrictEqual(lastAssignmentConfigs, storedConfigs)) return;
      draft.causes.push({ kind: 'coordinator', reason: 'the settings of its assignor had changed' });
    }
  }
  draft.setGroupEpoch(groupEpoch + 1, metadataHash, { validatedTopologyEpoch, lastAssignmentConfigs });
}
