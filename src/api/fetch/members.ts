/** What a Fetch means to the members of groups in the dev profile. See coordinator/group/deliveries.ts. */
import type { ClientReaders, Readers } from '../../coordinator/group/deliveries.ts';
import type { FetchRequest } from '../../protocol/messages/fetch.ts';
import type { Context } from '../handler.ts';
import { type FetchRead, READ_COMMITTED, type Slot } from './read.ts';

/** kafkajs sends no later version, and opens no fetch session. */
const KAFKAJS_FETCH_VERSION = 11;
const NO_SESSION_EPOCH = -1;

/** The lengths of a shortened wait. The longer one leaves time for a disconnect to end within half a second. */
const ACTIVE_WAIT_MS = 100;
const QUIET_WAIT_MS = 350;
const QUIET_AFTER_MS = 500;

function readersOf(client: ClientReaders, { topic, subscription }: Slot): Readers | undefined {
  return topic && client.get(topic.name)?.get(subscription.wanted.partition);
}

/** Notes that the connection reads these partitions. Call it after the first attempt. */
export function noteFetch({ slots }: FetchRead, client: ClientReaders, { node, peer }: Context): void {
  const nowMs = node.clock.monotonicMs();
  for (const slot of slots)
    if (slot.partition) readersOf(client, slot)?.fetched(peer, slot.partition.log.endOffset, nowMs);
}

/** Notes the records that go out in the reply. */
export function noteSent(read: FetchRead, request: FetchRequest, { node, peer, clientId }: Context): void {
  // Looked up again, because a member may have got its partitions while the request waited.
  const client = node.groups.deliveries?.readersOf(clientId);
  if (!client || peer.isClosed) return;
  const [includesAborted, nowMs] = [request.isolationLevel !== READ_COMMITTED, node.clock.monotonicMs()];
  for (const slot of read.slots) {
    if (slot.sentBytes === 0) continue;
    const startOffset = Number(slot.subscription.wanted.fetchOffset);
    readersOf(client, slot)?.sent(startOffset, read.sentEndOffset(slot), includesAborted, nowMs);
  }
}

/**
 * How long a fetch that found nothing waits. kafkajs lets its fetch run out before it disconnects, which takes 5 s
 * against Kafka, so the wait of a kafkajs member is shortened. It waits longer once its partitions have been quiet for a
 * while, so that an idle consumer costs little. Every other client gets its `maxWaitMs`: some take an early, empty
 * reply for a timeout.
 */
export function waitMsOf(
  { maxWaitMs, minBytes, sessionEpoch }: FetchRequest,
  { slots }: FetchRead,
  client: ClientReaders,
  { node, version }: Context,
): number {
  if (version !== KAFKAJS_FETCH_VERSION || sessionEpoch !== NO_SESSION_EPOCH || minBytes > 1)
    return maxWaitMs;
  let activeAtMs = -Infinity;
  for (const slot of slots) {
    const readers = readersOf(client, slot);
    if (!readers?.mayBeKafkajs) return maxWaitMs;
    activeAtMs = Math.max(activeAtMs, readers.activeAtMs);
  }
  const nowMs = node.clock.monotonicMs();
  if (nowMs - activeAtMs < QUIET_AFTER_MS) return Math.min(maxWaitMs, ACTIVE_WAIT_MS);
  // Quiet waits all end together, since waking the process costs more than answering a fetch.
  return Math.min(maxWaitMs, QUIET_WAIT_MS - (Math.floor(nowMs) % QUIET_WAIT_MS));
}
