/**
 * AlterPartitionReassignments v0-1 and ListPartitionReassignments v0. A move adds the new replicas at once, and drops the
 * old ones in the change of ISR that brings the new ones in.
 */
import type { BrokerConfig } from '../config/broker-config.ts';
import type { MetadataImage, PartitionState } from '../metadata/image.ts';
import type { MetadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, refusal } from '../protocol/errors.ts';
import type {
  AlterPartitionReassignmentsRequest,
  AlterPartitionReassignmentsResponse,
} from '../protocol/messages/alter-partition-reassignments.ts';
import type {
  ListPartitionReassignmentsRequest,
  ListPartitionReassignmentsResponse,
} from '../protocol/messages/list-partition-reassignments.ts';
import { AT_REST, Elections, isActive, isMoving, targetOf, type Wish } from './elections.ts';
import { badAssignment, checkBrokers } from './placement.ts';
import type { ControllerDecision } from './state.ts';

const without = (ids: readonly number[], others: readonly number[]): number[] =>
  ids.filter((id) => !others.includes(id));
const rising = (ids: number[]): number[] => ids.sort((a, b) => a - b);

/** It replaces a move that is under way. */
function moveTo(state: PartitionState, target: number[], mayResize: boolean): Wish {
  const { length } = targetOf(state);
  if (!mayResize && target.length !== length) {
    const detail = `The partition has ${length} replicas, not ${target.length}; name as many, or allow a change of the replication factor.`;
    throw new KafkaError('INVALID_REPLICATION_FACTOR', detail);
  }
  const removingReplicas = rising(without(state.replicas, target));
  const addingReplicas = rising(without(target, without(state.replicas, state.addingReplicas)));
  return { assignment: { replicas: [...target, ...removingReplicas], addingReplicas, removingReplicas } };
}

function cancellation(image: MetadataImage, state: PartitionState, elections: Elections): Wish {
  if (!isMoving(state)) throw new KafkaError('NO_REASSIGNMENT_IN_PROGRESS');
  const replicas = without(state.replicas, state.addingReplicas);
  const assignment = { replicas, ...AT_REST };
  const isr = without(state.isr, state.addingReplicas);
  const isLeaderless = state.isr.length === 0;
  const hasAll = (id: number): boolean => state.eligibleLeaderReplicas?.includes(id) === true;
  if (isr.length > 0 || (isLeaderless && replicas.some(hasAll))) return { assignment, isr };
  if (!elections.settings.uncleanLeaderElection)
    throw badAssignment(
      'None of the old replicas is in sync, so going back to them could lose records; wait for one, or set unclean.leader.election.enable.',
    );
  const heir = replicas.find(hasAll) ?? replicas.find((id) => isActive(image, id));
  return { assignment, isr: heir === undefined ? replicas.slice(0, 1) : [heir] };
}

/** Null replicas cancel a move. Of a partition that is named twice, the last wish that passes counts. */
export function alterReassignments(
  image: MetadataImage,
  config: BrokerConfig,
  { topics, allowReplicationFactorChange }: AlterPartitionReassignmentsRequest,
): ControllerDecision<Init<AlterPartitionReassignmentsResponse>> {
  const changes = new Map<PartitionState, MetadataRecord | undefined>();
  const responses = topics.map(({ name, partitions }) => {
    const topic = image.topic(name);
    const elections = topic && new Elections(image, config, topic);
    const results = partitions.map(({ partitionIndex, replicas }) => {
      try {
        const state = topic?.partitions[partitionIndex];
        if (!elections || !state)
          throw new KafkaError('UNKNOWN_TOPIC_OR_PARTITION', 'There is no such topic or partition.');
        if (replicas) checkBrokers(image, partitionIndex, replicas);
        const wish = replicas
          ? moveTo(state, replicas, allowReplicationFactorChange)
          : cancellation(image, state, elections);
        changes.set(state, elections.change(state, wish));
        return { partitionIndex, errorMessage: null };
      } catch (error) {
        const { code, detail } = refusal(error);
        return { partitionIndex, errorCode: code, errorMessage: detail };
      }
    });
    return { name, partitions: results };
  });
  return {
    records: [...changes.values()].filter((record) => record !== undefined),
    reply: { allowReplicationFactorChange, errorMessage: topics.length > 0 ? null : '', responses },
  };
}

/** A null list means all topics. Unknown names are no error, and what is named twice is listed once. */
export function listReassignments(
  image: MetadataImage,
  { topics }: ListPartitionReassignmentsRequest,
): Init<ListPartitionReassignmentsResponse> {
  const wanted =
    topics ??
    [...image.topics()].map(({ name, partitions }) => ({ name, partitionIndexes: [...partitions.keys()] }));
  const listed = new Set<PartitionState>();
  const moving = wanted.flatMap(({ name, partitionIndexes }) => {
    const partitions = partitionIndexes.flatMap((partitionIndex) => {
      const state = image.topic(name)?.partitions[partitionIndex];
      if (!state || !isMoving(state) || listed.has(state)) return [];
      listed.add(state);
      return { ...state, partitionIndex };
    });
    return partitions.length > 0 ? { name, partitions } : [];
  });
  return { errorMessage: null, topics: moving };
}
