import type { RequestHandler } from '../network/dispatch.ts';
import { ErrorCode } from '../protocol/errors.ts';
import {
  DescribeQuorum,
  type DescribeQuorumRequest,
  type DescribeQuorumResponse,
} from '../protocol/messages/describe-quorum.ts';
import { METADATA_TOPIC } from '../protocol/topic-name.ts';
import type { ControllerNode } from './decisions.ts';

/**
 * DescribeQuorum v0-2 (KIP-595). The embedded controller is the only voter and always the leader. The brokers
 * of a local cluster are listed as observers. The request must name the metadata partition and no other.
 */
export const describeQuorum: RequestHandler<ControllerNode, DescribeQuorumRequest, DescribeQuorumResponse> = {
  api: DescribeQuorum,
  handle({ topics }, { node: { partition, clock, decisionContext, runner, heartbeatManager, observers } }) {
    const [{ topicName, partitions } = { topicName: '', partitions: [] }] = topics;
    const isSinglePartition = topics.length === 1 && partitions.length === 1;
    if (!isSinglePartition || topicName !== METADATA_TOPIC || partitions[0]?.partitionIndex !== 0) {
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
      replicaId: decisionContext.nodeId,
      logEndOffset: log.endOffset,
      lastFetchTimestamp: nowMs,
      lastCaughtUpTimestamp: nowMs,
    };
    const observerStates = [...runner.machine.image.brokers.keys()].flatMap((replicaId) => {
      const progress = observers.progressOf(heartbeatManager?.heartbeatConnection(replicaId));
      if (!progress) return [];
      const { offset, fetchedMs, caughtUpMs } = progress;
      // A broker at the end of the log has a fetch waiting on this controller, so it counts as caught up
      // right now.
      const isWaitingAtEnd =
        offset >= highWatermark && heartbeatManager?.heartbeatConnection(replicaId)?.isClosed === false;
      return {
        replicaId,
        logEndOffset: offset,
        lastFetchTimestamp: isWaitingAtEnd ? nowMs : fetchedMs,
        lastCaughtUpTimestamp: isWaitingAtEnd ? nowMs : caughtUpMs,
      };
    });
    const quorum = {
      leaderId: decisionContext.nodeId,
      leaderEpoch,
      highWatermark,
      currentVoters: [voter],
      observers: observerStates,
    };
    return { topics: [{ topicName, partitions: [quorum] }], nodes: [{ nodeId: decisionContext.nodeId }] };
  },
};
