/**
 * Leader elections that are not caused by a broker being fenced or unfenced: the ElectLeaders request v0-2
 * (KIP-460), the periodic preferred leader election, and unclean elections after a config change.
 * PartitionChangeBuilder holds the election rules.
 */
import type { BrokerConfig } from '../config/broker-config.ts';
import { type MetadataImage, NO_LEADER, type PartitionState, type Topic } from '../metadata/image.ts';
import type { MetadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode, KafkaError } from '../protocol/errors.ts';
import type { ElectLeadersRequest, ElectLeadersResponse } from '../protocol/messages/elect-leaders.ts';
import {
  buildPartitionChanges,
  PartitionChangeBuilder,
  isActiveBroker,
  type ProposedChange,
} from './partition-change-builder.ts';
import type { ControllerDecision } from './state.ts';

const ElectionType = { PREFERRED: 0, UNCLEAN: 1 } as const;

type Reply = Init<ElectLeadersResponse>;

interface ElectionResult {
  readonly errorCode: number;
  readonly errorMessage: string | null;
}

const ELECTED: ElectionResult = { errorCode: ErrorCode.NONE, errorMessage: null };
const NOT_NEEDED: ElectionResult = {
  errorCode: ErrorCode.ELECTION_NOT_NEEDED,
  errorMessage: 'The partition already has a leader that satisfies this election type.',
};
const UNKNOWN: ElectionResult = {
  errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  errorMessage: 'There is no such topic or partition.',
};
const NO_PREFERRED: ElectionResult = {
  errorCode: ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE,
  errorMessage: 'The preferred replica is down or out of sync; ask again once it is in the ISR.',
};
const NO_REPLICA: ElectionResult = {
  errorCode: ErrorCode.ELIGIBLE_LEADERS_NOT_AVAILABLE,
  errorMessage: 'Every replica is down; start one.',
};

export function electLeadersErrorResponse(
  result: ElectionResult,
  { topicPartitions }: ElectLeadersRequest,
): Reply {
  return {
    errorCode: result.errorCode,
    replicaElectionResults: topicPartitions?.map(({ topic, partitions }) => ({
      topic,
      partitionResult: partitions.map((partitionId) => ({ partitionId, ...result })),
    })),
  };
}

/**
 * Returns the change that makes the preferred (first) replica the leader. Returns undefined if that replica
 * already leads, is not in the ISR, or is not active.
 */
function proposePreferredLeader(
  image: MetadataImage,
  { replicas, isr, leader }: PartitionState,
): ProposedChange | undefined {
  const [first = NO_LEADER] = replicas;
  return first !== leader && isr.includes(first) && isActiveBroker(image, first)
    ? { leader: first }
    : undefined;
}

/**
 * Handles ElectLeaders. A null `topicPartitions` means all partitions, and the response then omits those that
 * need no election. Throws KafkaError for an unknown election type.
 */
export function electLeaders(
  image: MetadataImage,
  config: BrokerConfig,
  { electionType, topicPartitions }: ElectLeadersRequest,
): ControllerDecision<Reply> {
  const isUnclean = electionType === ElectionType.UNCLEAN;
  if (!isUnclean && electionType !== ElectionType.PREFERRED) {
    const detail = `There is no election type ${electionType}; use 0 for preferred, or 1 for unclean.`;
    throw new KafkaError('INVALID_REQUEST', detail);
  }
  // The records are keyed by partition, so a partition that the request names twice gets one election.
  const records = new Map<PartitionState, MetadataRecord>();
  const elect = (topic: Topic | undefined, index: number): ElectionResult => {
    const state = topic?.partitions[index];
    if (!topic || !state) return UNKNOWN;
    if (isUnclean ? state.leader !== NO_LEADER : state.leader === state.replicas[0]) return NOT_NEEDED;
    if (isUnclean && !state.replicas.some((id) => isActiveBroker(image, id))) return NO_REPLICA;
    const proposed = isUnclean ? { isUnclean } : proposePreferredLeader(image, state);
    const record =
      proposed &&
      (records.get(state) ?? new PartitionChangeBuilder(image, config, topic).change(state, proposed));
    if (!record) return NO_PREFERRED;
    records.set(state, record);
    return ELECTED;
  };
  const requested =
    topicPartitions ??
    [...image.topics()].map(({ name, partitions }) => ({ topic: name, partitions: [...partitions.keys()] }));
  const replicaElectionResults = requested.map(({ topic, partitions }) => ({
    topic,
    partitionResult: partitions.flatMap((partitionId) => {
      const result = elect(image.topic(topic), partitionId);
      return result === NOT_NEEDED && !topicPartitions ? [] : { partitionId, ...result };
    }),
  }));
  return { records: [...records.values()], reply: { replicaElectionResults } };
}

/** Moves each leadership back to the preferred replica where possible, for `auto.leader.rebalance.enable`. */
export function electPreferredLeaders(image: MetadataImage, config: BrokerConfig): MetadataRecord[] {
  return [...buildPartitionChanges(image, config, (partition) => proposePreferredLeader(image, partition))];
}

/**
 * Tries to elect a leader for each partition that has none. This runs after a config change, which may have
 * enabled `unclean.leader.election.enable`.
 */
export function electLeadersForOfflinePartitions(
  image: MetadataImage,
  config: BrokerConfig,
): MetadataRecord[] {
  return [...buildPartitionChanges(image, config, ({ leader }) => (leader === NO_LEADER ? {} : undefined))];
}
