import { NO_LEADER, type PartitionState } from '../../metadata/image.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import {
  DescribeTopicPartitions,
  type DescribeTopicPartitionsResponsePartition,
  type DescribeTopicPartitionsResponseTopic,
} from '../../protocol/messages/describe-topic-partitions.ts';
import { isInternalTopic, topicNameProblem } from '../../protocol/topic-name.ts';
import { accessFor, authorizedOperations } from '../access.ts';
import { offlineReplicas, reachableBrokerIds } from '../endpoints.ts';
import { type Context, handler } from '../handler.ts';

function describePartition(
  reachable: readonly number[],
  state: PartitionState,
  context: Context,
): Init<DescribeTopicPartitionsResponsePartition> {
  const isOffline = (brokerId: number): boolean => !reachable.includes(brokerId);
  return {
    partitionIndex: state.partitionId,
    leaderId: isOffline(state.leader) ? NO_LEADER : state.leader,
    leaderEpoch: state.leaderEpoch,
    replicaNodes: state.replicas,
    isrNodes: state.isr,
    eligibleLeaderReplicas: state.eligibleLeaderReplicas ?? [],
    lastKnownElr: state.lastKnownElr ?? [],
    offlineReplicas: offlineReplicas(state, reachable, context),
  };
}

/**
 * DescribeTopicPartitions v0. An empty list means all topics. The topics are sorted by name and returned in pages of
 * partitions. The cursor in the response says where the next page starts.
 */
export const describeTopicPartitions = handler(DescribeTopicPartitions, (request, context) => {
  const { image, config } = context.node;
  const access = accessFor(context);
  const reachable = reachableBrokerIds(context);
  const { cursor, responsePartitionLimit } = request;
  const asked = request.topics.length > 0 ? request.topics : [...image.topics()];
  const names = new Set(asked.map(({ name }) => name));
  if (cursor && (cursor.partitionIndex < 0 || (request.topics.length > 0 && !names.has(cursor.topicName))))
    return { topics: request.topics.map(({ name }) => ({ name, errorCode: ErrorCode.INVALID_REQUEST })) };

  const wanted = [...names].filter((each) => each >= (cursor?.topicName ?? ''));
  const isListing = request.topics.length === 0;
  // A denial is logged only for a topic that the client has named.
  const mayDescribe = (name: string): boolean =>
    !access ||
    (isListing ? access.isAllowed('DESCRIBE', 'TOPIC', name) : access.authorize('DESCRIBE', 'TOPIC', name));
  const forbidden = new Set(wanted.filter((name) => !mayDescribe(name)));
  const unauthorized = (isListing ? [] : [...forbidden]).map((name) => ({
    name,
    errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED,
  }));
  const topics: Init<DescribeTopicPartitionsResponseTopic>[] = [];
  let remaining = Math.max(
    1,
    Math.min(responsePartitionLimit, config.get('max.request.partition.size.limit')),
  );
  for (const name of wanted.filter((each) => !forbidden.has(each)).sort()) {
    if (remaining === 0)
      return { topics: [...topics, ...unauthorized], nextCursor: { topicName: name, partitionIndex: 0 } };
    const topicFields = {
      name,
      isInternal: isInternalTopic(name),
      topicAuthorizedOperations: authorizedOperations('TOPIC', name, context),
    };
    const topic = image.topic(name);
    if (!topic) {
      const errorCode = topicNameProblem(name)
        ? ErrorCode.INVALID_TOPIC_EXCEPTION
        : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
      topics.push({ ...topicFields, errorCode });
      continue;
    }
    const start = name === cursor?.topicName ? cursor.partitionIndex : 0;
    const page = topic.partitions.slice(start, start + remaining);
    topics.push({
      ...topicFields,
      topicId: topic.id,
      partitions: page.map((state) => describePartition(reachable, state, context)),
    });
    if (start + remaining < topic.partitions.length)
      return {
        topics: [...topics, ...unauthorized],
        nextCursor: { topicName: name, partitionIndex: start + remaining },
      };
    remaining -= page.length;
  }
  return { topics: [...topics, ...unauthorized] };
});
