import type { CachedPartition } from '../../replica/fetch-sessions.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import type { FetchableTopicResponse, PartitionData } from '../../protocol/messages/fetch.ts';
import type { Endpoint } from '../endpoints.ts';
import type { Context } from '../handler.ts';
import { LeaderHints } from '../leader-hints.ts';
import type { FetchPartitionStatus } from './read.ts';

/** Groups consecutive partitions by topic. The order is kept, so a topic may appear more than once. */
export function groupByTopic(statuses: readonly FetchPartitionStatus[]): Init<FetchableTopicResponse>[] {
  const responses: { topic: string; topicId: string; partitions: Init<PartitionData>[] }[] = [];
  for (const { subscription, response } of statuses) {
    const { topic, topicId } = subscription.from;
    const last = responses.at(-1);
    if (last?.topic === topic && last.topicId === topicId) last.partitions.push(response);
    else responses.push({ topic, topicId, partitions: [response] });
  }
  return responses;
}

/** From v16, adds the current leader to each leadership error, and returns those leaders' addresses (KIP-951). */
export function addLeaderHints(
  statuses: readonly FetchPartitionStatus[],
  context: Context,
): Endpoint[] | undefined {
  if (context.version < 16) return undefined;
  let hints: LeaderHints | undefined;
  for (const status of statuses) {
    const { errorCode } = status.response;
    if (errorCode !== ErrorCode.NOT_LEADER_OR_FOLLOWER && errorCode !== ErrorCode.FENCED_LEADER_EPOCH)
      continue;
    hints ??= new LeaderHints(context);
    status.response = {
      ...status.response,
      currentLeader: hints.currentLeader(status.topic, status.subscription.wanted.partition),
    };
  }
  return hints?.endpoints;
}

/** Whether an incremental fetch response must list the partition. */
export function hasChanges({ subscription, response, sentBytes }: FetchPartitionStatus): boolean {
  return (
    sentBytes > 0 ||
    Boolean(response.errorCode) ||
    response.divergingEpoch !== undefined ||
    response.preferredReadReplica !== undefined ||
    response.highWatermark !== subscription.highWatermark ||
    response.logStartOffset !== subscription.logStartOffset
  );
}

/**
 * Stores in the fetch session the offsets that the response reports for a partition. A response with an error has a
 * high watermark of -1, so the partition counts as changed, and is listed again, when the error ends.
 */
export function updateCachedOffsets({ subscription, response }: FetchPartitionStatus): CachedPartition {
  subscription.highWatermark = Number(response.highWatermark);
  subscription.logStartOffset = Number(response.logStartOffset ?? -1);
  return subscription;
}
