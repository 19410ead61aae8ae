import type { RequestHandler } from '../network/dispatch.ts';
import { ErrorCode } from '../protocol/errors.ts';
import {
  DescribeQuorum,
  type DescribeQuorumRequest,
  type DescribeQuorumResponse,
} from '../protocol/messages/describe-quorum.ts';
import { METADATA_TOPIC } from '../protocol/topic-name.ts';
import type { ControllerNode } from './decided.ts';

/** DescribeQuorum v0-2: one voter, which leads, and the brokers of a cluster as observers. The request must name the metadata log and nothing else. */
export const describeQuorum: RequestHandler<ControllerNode, DescribeQuorumRequest, DescribeQuorumResponse> = {
  api: DescribeQuorum,
  handle({ topics }, { node: { partition, clock, rules, runner, sessions, observers } }) {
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
    const following = [...runner.machine.image.brokers.keys()].flatMap((replicaId) => {
      const progress = observers.progressOf(sessions?.peerOf(replicaId));
      if (!progress) return [];
      const { offset, fetchedMs, caughtUpMs } = progress;
      // A fetch at the log's end is parked here, so its sender is up to date at this moment.
      const isParked = offset >= highWatermark && sessions?.peerOf(replicaId)?.isClosed === false;
      return {
        replicaId,
        logEndOffset: offset,
        lastFetchTimestamp: isParked ? nowMs : fetchedMs,
        lastCaughtUpTimestamp: isParked ? nowMs : caughtUpMs,
      };
    });
    const quorum = {
      leaderId: rules.nodeId,
      leaderEpoch,
      highWatermark,
      currentVoters: [voter],
      observers: following,
    };
    return { topics: [{ topicName, partitions: [quorum] }], nodes: [{ nodeId: rules.nodeId }] };
  },
};
