import { encodeTo } from '../../protocol/codec/codec.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { Writer } from '../../protocol/codec/writer.ts';
import { Fetch, type FetchableTopicResponse } from '../../protocol/messages/fetch.ts';
import { SIZE_BYTES } from '../../protocol/frames.ts';
import type { Context } from '../handler.ts';
import type { FetchPartitionStatus } from './read.ts';

/**
 * Charges a response to the client's quota, and returns its `throttleTimeMs`. The size of the response is measured
 * without reading the records from disk.
 */
export function recordFetchQuota(responses: Init<FetchableTopicResponse>[], context: Context): number {
  const writer = new Writer();
  encodeTo(writer, Fetch.response, context.version, { responses });
  return context.node.quotaManager.fetch(context, SIZE_BYTES + writer.sizeBytes);
}

/** Charges the records that a follower is sent for throttled replicas to the leader's replication quota. */
export function recordLeaderQuota(statuses: readonly FetchPartitionStatus[], { node }: Context): void {
  const quota = node.replicas.quotas.leader;
  for (const { topic, subscription, sentBytes } of statuses)
    if (sentBytes > 0 && quota.isThrottled(topic!.name, subscription.wanted.partition))
      quota.record(sentBytes);
}
