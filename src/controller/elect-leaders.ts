/** Elections that no broker's coming or going calls for: ElectLeaders v0-2, and those that the settings ask for. */
import type { BrokerConfig } from '../config/broker-config.ts';
import { type MetadataImage, NO_LEADER, type PartitionState, type Topic } from '../metadata/image.ts';
import type { MetadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode, KafkaError } from '../protocol/errors.ts';
import type { ElectLeadersRequest, ElectLeadersResponse } from '../protocol/messages/elect-leaders.ts';
import { changesOfAll, Elections, isActive, type Wish } from './elections.ts';
import type { ControllerDecision } from './state.ts';

const ElectionType = { PREFERRED: 0, UNCLEAN: 1 } as const;

type Reply = Init<ElectLeadersResponse>;

interface Result {
  readonly errorCode: number;
  readonly errorMessage: string | null;
}

const ELECTED: Result = { errorCode: ErrorCode.NONE, errorMessage: null };
const NOT_NEEDED: Result = {
  errorCode: ErrorCode.ELECTION_NOT_NEEDED,
  errorMessage: 'The partition already has such a leader.',
};
const UNKNOWN: Result = {
  errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  errorMessage: 'There is no such topic or partition.',
};
const NO_PREFERRED: Result = {
  errorCode: ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE,
  errorMessage: 'The first replica is down or out of sync; ask again once it is in the ISR.',
};
const NO_REPLICA: Result = {
  errorCode: ErrorCode.ELIGIBLE_LEADERS_NOT_AVAILABLE,
  errorMessage: 'Every replica is down; start one.',
};

export function refuseElections(result: Result, { topicPartitions }: ElectLeadersRequest): Reply {
  return {
    errorCode: result.errorCode,
    replicaElectionResults: topicPartitions?.map(({ topic, partitions }) => ({
      topic,
      partitionResult: partitions.map((partitionId) => ({ partitionId, ...result })),
    })),
  };
}

/** Undefined unless the first replica can take the lead from another. */
function backToPreferred(image: MetadataImage, { replicas, isr, leader }: PartitionState): Wish | undefined {
  const [first = NO_LEADER] = replicas;
  return first !== leader && isr.includes(first) && isActive(image, first) ? { leader: first } : undefined;
}

/** A null list means all partitions, and then those that need no election are left out. Throws KafkaError. */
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
  // A partition that is named twice is elected once.
  const records = new Map<PartitionState, MetadataRecord>();
  const elect = (topic: Topic | undefined, index: number): Result => {
    const state = topic?.partitions[index];
    if (!topic || !state) return UNKNOWN;
    if (isUnclean ? state.leader !== NO_LEADER : state.leader === state.replicas[0]) return NOT_NEEDED;
    if (isUnclean && !state.replicas.some((id) => isActive(image, id))) return NO_REPLICA;
    const wish = isUnclean ? { isUnclean } : backToPreferred(image, state);
    const record = wish && (records.get(state) ?? new Elections(image, config, topic).change(state, wish));
    if (!record) return NO_PREFERRED;
    records.set(state, record);
    return ELECTED;
  };
  const wanted =
    topicPartitions ??
    [...image.topics()].map(({ name, partitions }) => ({ topic: name, partitions: [...partitions.keys()] }));
  const replicaElectionResults = wanted.map(({ topic, partitions }) => ({
    topic,
    partitionResult: partitions.flatMap((partitionId) => {
      const result = elect(image.topic(topic), partitionId);
      return result === NOT_NEEDED && !topicPartitions ? [] : { partitionId, ...result };
    }),
  }));
  return { records: [...records.values()], reply: { replicaElectionResults } };
}

/** For `auto.leader.rebalance.enable`. */
export function preferredElections(image: MetadataImage, config: BrokerConfig): MetadataRecord[] {
  return [...changesOfAll(image, config, (partition) => backToPreferred(image, partition))];
}

/** Of the partitions without a leader, after a change of settings that may allow an unclean election. */
export function overdueElections(image: MetadataImage, config: BrokerConfig): MetadataRecord[] {
  return [...changesOfAll(image, config, ({ leader }) => (leader === NO_LEADER ? {} : undefined))];
}
