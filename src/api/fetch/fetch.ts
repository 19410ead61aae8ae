import { type FetchSession, partitionsInRequest } from '../../replica/fetch-sessions.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { asKafkaError } from '../../protocol/errors.ts';
import { Fetch, type FetchResponse } from '../../protocol/messages/fetch.ts';
import { waitForPartitionChange } from '../../replica/delayed-operations.ts';
import { type Context, handler } from '../handler.ts';
import { trackFetch, trackDelivery, memberWaitMs } from './members.ts';
import { FetchReader } from './read.ts';
import { groupByTopic, hasChanges, addLeaderHints, updateCachedOffsets } from './response.ts';
import { recordFetchQuota, recordLeaderQuota } from './throttle.ts';

/** The session epochs of a full fetch, which lists all its partitions. Any other epoch marks an incremental fetch. */
const SessionEpoch = { INITIAL: 0, FINAL: -1 } as const;

/**
 * Fetch v4-18. From v13 topics are given by id. The request waits until `minBytes` are available, a partition has an
 * error, or `maxWaitMs` has passed. From v7 it may create a fetch session, whose later responses list only the
 * partitions that have changed (KIP-227). From v11 a follower serves consumers too, and a leader may name the follower in
 * the consumer's rack (KIP-392).
 */
export const fetch = handler(Fetch, (request, context) => {
  const { node, peer, version } = context;
  const { sessionId, sessionEpoch } = request;
  const isFull = sessionEpoch === SessionEpoch.INITIAL || sessionEpoch === SessionEpoch.FINAL;
  let session: FetchSession | undefined;
  try {
    if (isFull) node.fetchSessions.close(sessionId);
    else session = node.fetchSessions.resume(request, version >= 13, peer);
  } catch (error) {
    return { errorCode: asKafkaError(error).code };
  }
  const reader = new FetchReader(
    request,
    session?.partitions ?? (isFull ? partitionsInRequest(request) : []),
    context,
  );

  function respond(): Init<FetchResponse> {
    const listed = session ? reader.statuses.filter(hasChanges) : reader.statuses;
    const nodeEndpoints = addLeaderHints(listed, context);
    const responses = groupByTopic(listed);
    const requestDelayMs = reader.followerId < 0 ? node.quotaManager.throttleRequest(context) : 0;
    const throttleTimeMs =
      requestDelayMs || (reader.quotaBytes === Infinity ? 0 : recordFetchQuota(responses, context));
    // A throttled response is empty. It creates no session, and an existing session reports its changes next time.
    if (throttleTimeMs > 0) return { throttleTimeMs, sessionId: session?.id ?? 0 };
    if (reader.followerId < 0) trackDelivery(reader, request, context);
    else recordLeaderQuota(listed, context);
    if (session) {
      for (const status of listed) {
        updateCachedOffsets(status);
        if (status.sentBytes > 0) session.moveToBack(status.subscription);
      }
      return { sessionId, responses, nodeEndpoints };
    }
    if (sessionEpoch !== SessionEpoch.INITIAL) return { responses, nodeEndpoints };
    return {
      sessionId: node.fetchSessions.open(reader.statuses.map(updateCachedOffsets), version >= 13, peer),
      responses,
      nodeEndpoints,
    };
  }

  if (reader.followerId < 0) node.events?.onFetch(peer, reader);
  const isReady = reader.attempt();
  const client =
    reader.followerId < 0 ? node.groups.deliveries?.readersForClient(context.clientId) : undefined;
  if (client) trackFetch(reader, client, context);
  if (isReady || request.maxWaitMs <= 0) return respond();
  const waitMs = client ? memberWaitMs(request, reader, client, context) : request.maxWaitMs;
  return delayFetch(reader, waitMs, context).then(respond);
});

/** Reads again after each change in a partition, until the fetch can complete. This is Kafka's DelayedFetch. */
async function delayFetch(
  reader: FetchReader,
  waitMs: number,
  { node: { clock }, peer }: Context,
): Promise<void> {
  const deadlineMs = clock.monotonicMs() + waitMs;
  for (;;) {
    const hasChanged = await waitForPartitionChange(
      reader.partitions,
      deadlineMs - clock.monotonicMs(),
      clock,
      peer,
      reader.followerId >= 0,
    );
    if (peer.isClosed || reader.attempt() || !hasChanged || clock.monotonicMs() >= deadlineMs) return;
  }
}
