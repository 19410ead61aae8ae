import type { RequestHandler } from '../network/dispatch.ts';
import { ErrorCode } from '../protocol/errors.ts';
import {
  DescribeQuorum,
  type DescribeQuorumRequest,
  type DescribeQuorumResponse,
} from '../protocol/messages/describe-quorum.ts';
import { METADATA_TOPIC } from '../protocol/topic-name.ts';
import type { MetadataSource } from './replication.ts';

type Voter = MetadataSource & { readonly rules: { readonly nodeId: number } };

/** DescribeQuorum v0-2: one voter, which leads. The request must name the metadata log and nothing else. */
export const describeQuorum: RequestHandler<Voter, DescribeQuorumRequest, DescribeQuorumResponse> = {
  api: DescribeQuorum,
  handle({ topics }, { node: { partition, clock, rules } }) {
    const [{ topicName, partitions } = { topicName: '', partitions: [] }] = topics;
    const isAlone = topics.length === 1 && partitions.length === 1;
    if (!isAlone || topicName !== METADATA_TOPIC || partitions[0]?.partitionIndex !== 0) {
      const unknown = {
        errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
        errorMessage: `Only the metadata log has a quorum; ask for partition 0 of ${METADATA_TOPIC} alone.`,
      };
      return {
        topics: topics.map((topic) => ({
          topicName: topic.topicName,
          partitions: topic.partitions.map(({ partitionIndex }) => ({ partitionIndex, ...unknown })),
        })),
      };
    }
    const { leaderEpoch, highWatermark, log } = partition;
    const nowMs = clock.nowMs();
    const voter = {
      replicaId: rules.nodeId,
      logEndOffset: log.endOffset,
      lastFetchTimestamp: nowMs,
      lastCaughtUpTimestamp: nowMs,
    };
    const quorum = { leaderId: rules.nodeId, leaderEpoch, highWatermark, currentVoters: [voter] };
    return { topics: [{ topicName, partitions: [quorum] }], nodes: [{ nodeId: rules.nodeId }] };
  },
};
