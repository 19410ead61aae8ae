/**
 * Handles StreamsGroupHeartbeat (KIP-1071). A heartbeat that joins or stays takes these steps:
 *
 *   1. Validate the member, and update its metadata and the group's topology.
 *   2. Check the topology against the cluster's topics, if one of those has changed.
 *   3. Increase the group epoch if anything that the assignment depends on has changed.
 *   4. Compute a new target assignment, unless the initial delay or the assignment interval holds it back.
 *   5. Reconcile this member's current tasks with its target.
 *
 * All steps write to a draft, so a step that throws a `KafkaError` leaves the group unchanged.
 */
import { isDeepStrictEqual } from 'node:util';
import type { Init } from '../../../protocol/codec/schema.ts';
import type {
  Status,
  StreamsGroupHeartbeatRequest,
  StreamsGroupHeartbeatResponse,
} from '../../../protocol/messages/streams-group-heartbeat.ts';
import { ClassicGroup } from '../classic/group.ts';
import type { Caller, GroupDecision } from '../context.ts';
import type { GroupStore } from '../group.ts';
import {
  type PartitionEpochs,
  type PartitionList,
  toPartitionList,
  withoutEpochs,
} from '../modern/assignment.ts';
import { JOIN_GROUP_MEMBER_EPOCH } from '../modern/member.ts';
import {
  leaveByHeartbeat,
  maybeReplaceStaticMember,
  removeAbandonedMembers,
  throwIfGroupIsFull,
  validateMember,
  validateMemberEpoch,
} from '../modern/membership.ts';
import type { GroupRecord } from '../record-types.ts';
import { configureTopology } from './configured-topology.ts';
import { knowsItsTasks } from './delivery.ts';
import { StreamsGroupDraft } from './draft.ts';
import { partitionsByEndpoint } from './endpoints.ts';
import { findStreamsGroup, type StreamsGroup, streamsGroupNotFound } from './group.ts';
import { maybeBumpGroupEpoch, updateMember, updateTopology, validateOwnedTasks } from './heartbeat-steps.ts';
import { maybeReconcile } from './reconcile.ts';
import { StreamsGroupState } from './state.ts';
import { StatusCode } from './status.ts';
import { joinRoles, splitRoles, type TaskLists } from './tasks.ts';
import type { Topology } from './topology.ts';
import { readTaskOffsets } from './transient.ts';

type Request = StreamsGroupHeartbeatRequest;
export type HeartbeatResponse = Init<StreamsGroupHeartbeatResponse>;

const FIRST_VERSION_WITH_MISSING_TAGS = 1;

/** An empty classic group is replaced, and its offsets stay. An application cannot change protocols while it runs. */
function draftNewGroup(groups: GroupStore, groupId: string): StreamsGroupDraft {
  const other = groups.get(groupId);
  const isReplaceable = !other || (other instanceof ClassicGroup && other.state === 'Empty');
  if (!isReplaceable || groups.skippedRecords.has(groupId)) throw streamsGroupNotFound(groups, groupId);
  const draft = new StreamsGroupDraft(new StreamsGroupState(groupId), groups.context);
  draft.records.push(...(other?.createTombstones() ?? []));
  return draft;
}

function leave(group: StreamsGroup, request: Request): GroupDecision<HeartbeatResponse> {
  const { memberId, memberEpoch } = request;
  // As in Kafka, the request counts even if the member has already been fenced. In an empty group it would stop the
  // application's next run, so it does not count there.
  if (request.shutdownApplication && group.stored.members.size > 0)
    group.transient.shutdownRequestedBy ??= memberId;
  return { ...leaveByHeartbeat(group, group.draft(), request), reply: { memberId, memberEpoch, status: [] } };
}

function admitMember(
  draft: StreamsGroupDraft,
  existing: StreamsGroup | undefined,
  request: Request,
  owned: PartitionList | null,
): void {
  const { memberId, memberEpoch, instanceId } = request;
  if (memberEpoch === JOIN_GROUP_MEMBER_EPOCH) {
    removeAbandonedMembers(draft, existing, memberId);
    throwIfGroupIsFull(draft, memberId, instanceId, 'streams');
    maybeReplaceStaticMember(draft, existing, request);
  } else {
    validateMember(draft.group, memberId, instanceId);
    validateMemberEpoch(draft.group.currentAssignment(memberId), memberEpoch, owned);
  }
}

function takeTaskOffsets(draft: StreamsGroupDraft, request: Request, topology: Topology): void {
  if (!request.taskOffsets && !request.taskEndOffsets) return;
  const before = draft.reportedOffsets(request.memberId);
  draft.newOffsets.set(request.memberId, {
    offsets: readTaskOffsets(request.taskOffsets, topology) ?? before?.offsets,
    endOffsets: readTaskOffsets(request.taskEndOffsets, topology) ?? before?.endOffsets,
  });
}

function listStatuses(
  draft: StreamsGroupDraft,
  memberId: string,
  { version }: Caller,
  isInInitialDelay: boolean,
  shutdownRequestedBy: string | undefined,
): Status[] {
  const { group, configured, settings } = draft;
  const { topologyEpoch = 0, clientTags = [] } = group.members.get(memberId) ?? {};
  const statuses: Status[] = [];
  const add = (statusCode: number, statusDetail: string): unknown =>
    statuses.push({ statusCode, statusDetail });
  if (group.topology && topologyEpoch < group.topology.epoch)
    add(
      StatusCode.STALE_TOPOLOGY,
      `The member's topology epoch ${topologyEpoch} is behind the group's topology epoch ${group.topology.epoch}.`,
    );
  if (isInInitialDelay || group.assignmentEpoch < group.groupEpoch) {
    const wait = isInInitialDelay ? 'initial rebalance delay' : 'assignment interval';
    add(StatusCode.ASSIGNMENT_DELAYED, `Assignment delayed due to the configured ${wait}.`);
  }
  if (configured?.status) statuses.push(configured.status);
  if (shutdownRequestedBy !== undefined) {
    add(
      StatusCode.SHUTDOWN_APPLICATION,
      `Streams group member ${shutdownRequestedBy.slice(0, 255)} encountered a fatal error and requested a shutdown for the entire application.`,
    );
  }
  const tagKeys = new Set(clientTags.map(({ key }) => key));
  const missingTags = settings.rackTags(group.id).filter((tag) => !tagKeys.has(tag));
  if (version >= FIRST_VERSION_WITH_MISSING_TAGS && missingTags.length > 0) {
    add(
      StatusCode.MISSING_CLIENT_TAGS,
      `Missing required client tags for rack-aware standby assignment: [${missingTags.join(', ').slice(0, 1000)}]. Configure them via 'client.tag.<tagKey>' in your Streams config.`,
    );
  }
  return statuses;
}

/**
 * Kafka Streams gives up when its source topics are missing for two heartbeat intervals. The dev profile does not
 * shorten the interval then, so that an application has as long to wait for its topics as it has with Kafka.
 */
function heartbeatIntervalMs(
  { group, configured, settings, records }: StreamsGroupDraft,
  existing: StreamsGroup | undefined,
): number {
  if (configured?.status?.statusCode === StatusCode.MISSING_SOURCE_TOPICS)
    return settings.fullHeartbeatIntervalMs(group.id);
  const stableForMs = records.length === 0 ? (existing?.stableForMs ?? 0) : 0;
  return settings.heartbeatIntervalMs(group.id, group.members.size, stableForMs);
}

const toTaskLists = (tasks: PartitionEpochs): TaskLists => splitRoles(toPartitionList(withoutEpochs(tasks)));

/** Returns the records, and runs `onApplied` right after the last of them is applied, or at once if there are none. */
function whenApplied(records: readonly GroupRecord[], onApplied: () => void): readonly GroupRecord[] {
  const last = records.at(-1);
  if (last?.kind === 'group') return records.with(-1, { ...last, onApplied });
  onApplied();
  return records;
}

/** The request's member epoch says whether the member joins, stays or leaves. A rejection is thrown as a `KafkaError`. */
export function heartbeat(
  groups: GroupStore,
  request: Request,
  caller: Caller,
): GroupDecision<HeartbeatResponse> {
  const { image, topics } = groups.context;
  const { groupId, memberId, activeTasks, standbyTasks, warmupTasks } = request;
  const existing = findStreamsGroup(groups, groupId);
  const isJoining = request.memberEpoch === JOIN_GROUP_MEMBER_EPOCH;
  if (!isJoining && !existing) throw streamsGroupNotFound(groups, groupId);
  if (request.memberEpoch < JOIN_GROUP_MEMBER_EPOCH && existing) return leave(existing, request);

  const draft = existing?.draft() ?? draftNewGroup(groups, groupId);
  const { settings } = draft;
  const owned =
    activeTasks && standbyTasks && warmupTasks && joinRoles({ activeTasks, standbyTasks, warmupTasks });
  admitMember(draft, existing, request, owned);
  const wasEmpty = draft.group.members.size === 0;
  const endpointBefore = draft.group.members.get(memberId)?.userEndpoint ?? null;
  const assignedBefore = draft.group.currentAssignment(memberId).assigned;
  const hasMemberChanged = updateMember(draft, request, caller);
  const topology = updateTopology(draft, request);

  const { changeCount } = topics;
  let { metadataHash } = draft.group;
  if (!draft.configured || existing?.hashVerifiedAtChangeCount !== changeCount) {
    metadataHash = topics.computeGroupHash(topology.requiredTopics);
    if (!draft.configured || metadataHash !== draft.group.metadataHash)
      draft.configured = configureTopology(topology, image);
  }
  if (owned && draft.configured.counts) validateOwnedTasks(owned, draft.configured.counts);
  takeTaskOffsets(draft, request, topology);
  maybeBumpGroupEpoch(draft, topology, metadataHash, hasMemberChanged);

  const initialDelayMs = wasEmpty ? settings.initialRebalanceDelayMs(groupId) : 0;
  const isInInitialDelay = initialDelayMs > 0 || (existing?.isInInitialDelay ?? false);
  if (!isInInitialDelay) draft.maybeUpdateTargetAssignment();
  maybeReconcile(draft, memberId, owned);

  const { memberEpoch, assigned } = draft.group.currentAssignment(memberId);
  const hasNewTasks =
    assigned !== assignedBefore && !isDeepStrictEqual(withoutEpochs(assigned), withoutEpochs(assignedBefore));
  const isKnown = isJoining || (existing && knowsItsTasks(existing, request, owned, caller.peer));
  // Tasks that are about to be replaced are not worth repeating.
  const isTargetCurrent = draft.group.assignmentEpoch >= draft.group.groupEpoch;
  const sendsTasks = isJoining || hasNewTasks || (!isKnown && isTargetCurrent);
  const endpoint = draft.group.members.get(memberId)?.userEndpoint ?? null;
  const hasNewEndpoints = !isDeepStrictEqual(endpoint, endpointBefore) || (hasNewTasks && endpoint !== null);
  const endpointEpoch = (existing?.transient.endpointEpoch ?? 0) + Number(hasNewEndpoints);
  const earlierShutdown = wasEmpty ? undefined : existing?.transient.shutdownRequestedBy;
  const shutdownRequestedBy = earlierShutdown ?? (request.shutdownApplication ? memberId : undefined);
  const reply: HeartbeatResponse = {
    memberId,
    memberEpoch,
    heartbeatIntervalMs: heartbeatIntervalMs(draft, existing),
    taskOffsetIntervalMs: settings.taskOffsetIntervalMs(groupId),
    acceptableRecoveryLag: settings.acceptableRecoveryLag(groupId),
    status: listStatuses(draft, memberId, caller, isInInitialDelay, shutdownRequestedBy),
    ...(sendsTasks && toTaskLists(assigned)),
    // As in Kafka, the endpoint epoch of a new group starts to count with its second heartbeat.
    endpointInformationEpoch: groups.get(groupId) ? endpointEpoch : 0,
    partitionsByUserEndpoint:
      endpointEpoch === request.endpointInformationEpoch
        ? null
        : partitionsByEndpoint(draft.group, image, memberId),
  };

  const records = whenApplied(draft.records, () => {
    const group = findStreamsGroup(groups, groupId);
    if (!group) return;
    const { transient } = group;
    group.hashVerifiedAtChangeCount = changeCount;
    transient.configured = draft.configured;
    transient.shutdownRequestedBy = shutdownRequestedBy;
    if (!isKnown || (hasNewTasks && !isJoining)) transient.deliveries.delete(memberId);
    else transient.deliveries.set(memberId, 'confirmed');
    if (existing) transient.endpointEpoch = endpointEpoch;
    for (const [id, offsets] of draft.newOffsets) transient.offsetsByMember.set(id, offsets);
    if (initialDelayMs > 0) group.startInitialDelay(initialDelayMs);
  });
  return {
    records,
    reply,
    settled(error) {
      if (error) return undefined;
      draft.report();
      const group = findStreamsGroup(groups, groupId);
      group?.renewSession(memberId, caller.peer);
      if (isJoining) group?.warnOfDisconnectedMembers();
      return undefined;
    },
  };
}
