import type { Subscription } from '../../network/fetch-sessions.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import type { FetchableTopicResponse, PartitionData } from '../../protocol/messages/fetch.ts';
import type { Slot } from './read.ts';

/** Keeps the slots' order, so a topic may come more than once. */
export function byTopic(slots: readonly Slot[]): Init<FetchableTopicResponse>[] {
  const responses: { topic: string; topicId: string; partitions: Init<PartitionData>[] }[] = [];
  for (const { subscription, answer } of slots) {
    const { topic, topicId } = subscription.from;
    const last = responses.at(-1);
    if (last?.topic === topic && last.topicId === topicId) last.partitions.push(answer);
    else responses.push({ topic, topicId, partitions: [answer] });
  }
  return responses;
}

/** Whether a session's reply must list the partition. */
export function isNews({ subscription, answer, sentBytes }: Slot): boolean {
  return (
    sentBytes > 0 ||
    Boolean(answer.errorCode) ||
    answer.divergingEpoch !== undefined ||
    answer.highWatermark !== subscription.highWatermark ||
    answer.logStartOffset !== subscription.logStartOffset
  );
}

/** An error's watermark is -1, so the partition is listed once more when it has recovered. */
export function remember({ subscription, answer }: Slot): Subscription {
  subscription.highWatermark = Number(answer.highWatermark);
  subscription.logStartOffset = Number(answer.logStartOffset ?? -1);
  return subscription;
}
