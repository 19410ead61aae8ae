import { type FetchSession, subscriptionsIn } from '../../replica/fetch-sessions.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { refusal } from '../../protocol/errors.ts';
import { Fetch, type FetchResponse } from '../../protocol/messages/fetch.ts';
import { changeIn } from '../../replica/waiting.ts';
import { type Context, handler } from '../handler.ts';
import { noteFetch, noteSent, waitMsOf } from './members.ts';
import { FetchRead } from './read.ts';
import { byTopic, isNews, nameLeaders, remember } from './response.ts';
import { throttleTimeOf } from './throttle.ts';

/** The session epochs of a request that names all its partitions. Any other continues a session. */
const SessionEpoch = { OPEN: 0, NONE: -1 } as const;

/**
 * Fetch v4-18; from v13 topics are given by id. It waits until `minBytes` are there, a partition has an error, or
 * `maxWaitMs` is over. From v7 it may open a session, whose later replies list only the partitions with news.
 */
export const fetch = handler(Fetch, (request, context) => {
  const { node, peer, version } = context;
  const { sessionId, sessionEpoch } = request;
  const isFull = sessionEpoch === SessionEpoch.OPEN || sessionEpoch === SessionEpoch.NONE;
  let session: FetchSession | undefined;
  try {
    if (isFull) node.fetchSessions.close(sessionId);
    else session = node.fetchSessions.resume(request, version >= 13, peer);
  } catch (error) {
    return { errorCode: refusal(error).code };
  }
  const read = new FetchRead(
    request,
    session?.subscriptions ?? (isFull ? subscriptionsIn(request) : []),
    context,
  );

  function respond(): Init<FetchResponse> {
    const listed = session ? read.slots.filter(isNews) : read.slots;
    const nodeEndpoints = nameLeaders(listed, context);
    const responses = byTopic(listed);
    const throttleTimeMs = read.quotaBytes === Infinity ? 0 : throttleTimeOf(responses, context);
    // A throttled reply is empty: it opens no session, and an open one keeps its news for the next reply.
    if (throttleTimeMs > 0) return { throttleTimeMs, sessionId: session?.id ?? 0 };
    if (read.followerId < 0) noteSent(read, request, context);
    if (session) {
      for (const slot of listed) {
        remember(slot);
        if (slot.sentBytes > 0) session.moveToBack(slot.subscription);
      }
      return { sessionId, responses, nodeEndpoints };
    }
    if (sessionEpoch !== SessionEpoch.OPEN) return { responses, nodeEndpoints };
    return {
      sessionId: node.fetchSessions.open(read.slots.map(remember), version >= 13, peer),
      responses,
      nodeEndpoints,
    };
  }

  const isReady = read.attempt();
  const client = read.followerId < 0 ? node.groups.deliveries?.readersOf(context.clientId) : undefined;
  if (client) noteFetch(read, client, context);
  if (isReady || request.maxWaitMs <= 0) return respond();
  const waitMs = client ? waitMsOf(request, read, client, context) : request.maxWaitMs;
  return waitForMore(read, waitMs, context).then(respond);
});

async function waitForMore(
  read: FetchRead,
  waitMs: number,
  { node: { clock }, peer }: Context,
): Promise<void> {
  const deadlineMs = clock.monotonicMs() + waitMs;
  for (;;) {
    const hasChanged = await changeIn(
      read.partitions,
      deadlineMs - clock.monotonicMs(),
      clock,
      peer,
      read.followerId >= 0,
    );
    if (peer.isClosed || read.attempt() || !hasChanged || clock.monotonicMs() >= deadlineMs) return;
  }
}
