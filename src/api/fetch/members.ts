/**
 * In the dev profile, tells the group coordinator what each group member fetches and receives. The coordinator uses
 * this to decide whether a disconnected member can be removed early.
 */
import type { ClientReaders, Readers } from '../../coordinator/group/deliveries.ts';
import type { FetchRequest } from '../../protocol/messages/fetch.ts';
import type { Context } from '../handler.ts';
import { consumerIsolation } from '../../replica/read-params.ts';
import type { FetchReader, FetchPartitionStatus } from './read.ts';

/** The highest Fetch version that kafkajs sends. A Fetch at this version without a session may come from kafkajs. */
const KAFKAJS_FETCH_VERSION = 11;
const NO_SESSION_EPOCH = -1;

/**
 * A fetch from a kafkajs group member waits for ACTIVE_WAIT_MS, or for QUIET_WAIT_MS once its partitions have been idle
 * for QUIET_AFTER_MS. Even the longer wait lets `disconnect()` finish within half a second.
 */
const ACTIVE_WAIT_MS = 100;
const QUIET_WAIT_MS = 350;
const QUIET_AFTER_MS = 500;

function partitionReaders(
  client: ClientReaders,
  { topic, subscription }: FetchPartitionStatus,
): Readers | undefined {
  return topic && client.get(topic.name)?.get(subscription.wanted.partition);
}

/** Tells the group coordinator which partitions this connection fetches. Call it after the first `attempt()`. */
export function trackFetch({ statuses }: FetchReader, client: ClientReaders, { node, peer }: Context): void {
  const nowMs = node.clock.monotonicMs();
  for (const status of statuses)
    if (status.partition)
      partitionReaders(client, status)?.recordFetch(peer, status.partition.log.endOffset, nowMs);
}

/** Tells the group coordinator which offset ranges the Fetch response delivers to the consumer. */
export function trackDelivery(
  read: FetchReader,
  request: FetchRequest,
  { node, peer, clientId }: Context,
): void {
  // The client id's partitions are looked up again, because a member may have been assigned some while the fetch
  // waited.
  const client = node.groups.deliveries?.readersForClient(clientId);
  if (!client || peer.isClosed) return;
  const includesAborted = consumerIsolation(request.isolationLevel) !== 'TXN_COMMITTED';
  const nowMs = node.clock.monotonicMs();
  for (const status of read.statuses) {
    if (status.sentBytes === 0) continue;
    const startOffset = Number(status.subscription.wanted.fetchOffset);
    partitionReaders(client, status)?.recordSent(
      startOffset,
      read.sentEndOffset(status),
      includesAborted,
      nowMs,
    );
  }
}

/**
 * Returns how long a fetch that found no records should wait.
 *
 * kafkajs waits for its pending fetch before it disconnects, which takes 5 s against Kafka, so a kafkajs member gets a
 * shorter wait. The wait grows once its partitions have been quiet for a while, so that an idle consumer costs little.
 * Every other client gets its full `maxWaitMs`, because some treat an early, empty response as a timeout.
 */
export function memberWaitMs(
  { maxWaitMs, minBytes, sessionEpoch }: FetchRequest,
  { statuses }: FetchReader,
  client: ClientReaders,
  { node, version }: Context,
): number {
  if (version !== KAFKAJS_FETCH_VERSION || sessionEpoch !== NO_SESSION_EPOCH || minBytes > 1)
    return maxWaitMs;
  let activeAtMs = -Infinity;
  for (const status of statuses) {
    const readers = partitionReaders(client, status);
    if (!readers?.mayBeKafkajs) return maxWaitMs;
    activeAtMs = Math.max(activeAtMs, readers.activeAtMs);
  }
  const nowMs = node.clock.monotonicMs();
  if (nowMs - activeAtMs < QUIET_AFTER_MS) return Math.min(maxWaitMs, ACTIVE_WAIT_MS);
  // The waits of all idle consumers end at the same moment, because waking the process costs more than answering a
  // fetch.
  return Math.min(maxWaitMs, QUIET_WAIT_MS - (Math.floor(nowMs) % QUIET_WAIT_MS));
}
