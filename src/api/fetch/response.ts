import type { Subscription } from '../../replica/fetch-sessions.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import type { FetchableTopicResponse, PartitionData } from '../../protocol/messages/fetch.ts';
import type { Endpoint } from '../endpoints.ts';
import type { Context } from '../handler.ts';
import { LeaderHints } from '../leader-hints.ts';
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

/** From v16 a refusal names the leader. This adds that, and gives the addresses that go with it. */
export function nameLeaders(slots: readonly Slot[], context: Context): Endpoint[] | undefined {
  if (context.version < 16) return undefined;
  let hints: LeaderHints | undefined;
  for (const slot of slots) {
    const { errorCode } = slot.answer;
    if (errorCode !== ErrorCode.NOT_LEADER_OR_FOLLOWER && errorCode !== ErrorCode.FENCED_LEADER_EPOCH)
      continue;
    hints ??= new LeaderHints(context);
    slot.answer = {
      ...slot.answer,
      currentLeader: hints.leaderOf(slot.topic, slot.subscription.wanted.partition),
    };
  }
  return hints?.endpoints;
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
