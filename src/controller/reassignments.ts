/**
 * Partition reassignment (KIP-455): AlterPartitionReassignments v0-1 and ListPartitionReassignments v0.
 *
 * A reassignment adds the new replicas at once, and they start to fetch from the leader. The ISR change that
 * brings the last of them into the ISR also removes the old replicas (see `maybeCompleteReassignment`).
 */
import type { BrokerConfig } from '../config/broker-config.ts';
import type { MetadataImage, PartitionState } from '../metadata/image.ts';
import type { MetadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, asKafkaError } from '../protocol/errors.ts';
import type {
  AlterPartitionReassignmentsRequest,
  AlterPartitionReassignmentsResponse,
} from '../protocol/messages/alter-partition-reassignments.ts';
import type {
  ListPartitionReassignmentsRequest,
  ListPartitionReassignmentsResponse,
} from '../protocol/messages/list-partition-reassignments.ts';
import { PartitionChangeBuilder, isActiveBroker, type ProposedChange } from './partition-change-builder.ts';
import { isReassigning, NOT_REASSIGNING, targetReplicas } from './partition-assignment.ts';
import { invalidAssignment, validateReplicas } from './replica-placer.ts';
import type { ControllerDecision } from './state.ts';
import { errorFields } from './responses.ts';

const without = (ids: readonly number[], others: readonly number[]): number[] =>
  ids.filter((id) => !others.includes(id));
const sortAscending = (ids: number[]): number[] => ids.sort((a, b) => a - b);

/**
 * Returns the change that starts a reassignment to `target`. It replaces any reassignment that is in
 * progress.
 */
function startReassignment(
  state: PartitionState,
  target: number[],
  allowsReplicationFactorChange: boolean,
): ProposedChange {
  const { length } = targetReplicas(state);
  if (!allowsReplicationFactorChange && target.length !== length) {
    const detail = `The partition has ${length} replicas, not ${target.length}; keep that number of replicas, or allow a change of the replication factor.`;
    throw new KafkaError('INVALID_REPLICATION_FACTOR', detail);
  }
  const removingReplicas = sortAscending(without(state.replicas, target));
  const addingReplicas = sortAscending(without(target, without(state.replicas, state.addingReplicas)));
  return { assignment: { replicas: [...target, ...removingReplicas], addingReplicas, removingReplicas } };
}

/**
 * Returns the change that reverts a reassignment by dropping the adding replicas. If none of the original
 * replicas is known to have all committed records, this requires `unclean.leader.election.enable`.
 */
function cancelReassignment(
  image: MetadataImage,
  state: PartitionState,
  builder: PartitionChangeBuilder,
): ProposedChange {
  if (!isReassigning(state)) throw new KafkaError('NO_REASSIGNMENT_IN_PROGRESS');
  const replicas = without(state.replicas, state.addingReplicas);
  const assignment = { replicas, ...NOT_REASSIGNING };
  const isr = without(state.isr, state.addingReplicas);
  const isLeaderless = state.isr.length === 0;
  const isInElr = (id: number): boolean => state.eligibleLeaderReplicas?.includes(id) === true;
  if (isr.length > 0 || (isLeaderless && replicas.some(isInElr))) return { assignment, isr };
  if (!builder.settings.uncleanLeaderElection)
    throw invalidAssignment(
      'None of the old replicas is in sync, so cancelling the reassignment could lose records; wait for one, or set unclean.leader.election.enable.',
    );
  const newLeader = replicas.find(isInElr) ?? replicas.find((id) => isActiveBroker(image, id));
  return { assignment, isr: newLeader === undefined ? replicas.slice(0, 1) : [newLeader] };
}

/**
 * Handles AlterPartitionReassignments. Null replicas cancel a reassignment. If the request names a partition
 * twice, the last valid entry is used.
 */
export function alterReassignments(
  image: MetadataImage,
  config: BrokerConfig,
  { topics, allowReplicationFactorChange }: AlterPartitionReassignmentsRequest,
): ControllerDecision<Init<AlterPartitionReassignmentsResponse>> {
  const changes = new Map<PartitionState, MetadataRecord | undefined>();
  const responses = topics.map(({ name, partitions }) => {
    const topic = image.topic(name);
    const builder = topic && new PartitionChangeBuilder(image, config, topic);
    const results = partitions.map(({ partitionIndex, replicas }) => {
      try {
        const state = topic?.partitions[partitionIndex];
        if (!builder || !state)
          throw new KafkaError('UNKNOWN_TOPIC_OR_PARTITION', 'There is no such topic or partition.');
        if (replicas) validateReplicas(image, partitionIndex, replicas);
        const proposed = replicas
          ? startReassignment(state, replicas, allowReplicationFactorChange)
          : cancelReassignment(image, state, builder);
        changes.set(state, builder.change(state, proposed));
        return { partitionIndex, errorMessage: null };
      } catch (error) {
        return { partitionIndex, ...errorFields(asKafkaError(error)) };
      }
    });
    return { name, partitions: results };
  });
  return {
    records: [...changes.values()].filter((record) => record !== undefined),
    reply: { allowReplicationFactorChange, errorMessage: topics.length > 0 ? null : '', responses },
  };
}

/**
 * Handles ListPartitionReassignments. A null `topics` means all topics. Unknown topics and partitions are
 * ignored, and a partition that is named twice is listed once.
 */
export function listReassignments(
  image: MetadataImage,
  { topics }: ListPartitionReassignmentsRequest,
): Init<ListPartitionReassignmentsResponse> {
  const requested =
    topics ??
    [...image.topics()].map(({ name, partitions }) => ({ name, partitionIndexes: [...partitions.keys()] }));
  const listed = new Set<PartitionState>();
  const reassigning = requested.flatMap(({ name, partitionIndexes }) => {
    const partitions = partitionIndexes.flatMap((partitionIndex) => {
      const state = image.topic(name)?.partitions[partitionIndex];
      if (!state || !isReassigning(state) || listed.has(state)) return [];
      listed.add(state);
      return { ...state, partitionIndex };
    });
    return partitions.length > 0 ? { name, partitions } : [];
  });
  return { errorMessage: null, topics: reassigning };
}
