import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import { Fetch, type FetchResponse } from '../protocol/messages/fetch.ts';
import { changeIn } from '../replica/waiting.ts';
import { FetchRead } from './fetch-read.ts';
import { type Context, handler } from './handler.ts';

/** In the dev profile. kafkajs lets its fetch run out before it disconnects, which takes 5 s against Kafka. */
const IDLE_WAIT_MS = 100;

/** The session epochs that ask for a new session, and for none. Any other continues one. */
const FULL_FETCH_EPOCHS = [0, -1];

/**
 * Fetch v4-18; from v13 topics are given by id. It waits until `minBytes` are there, a partition has an error, or
 * `maxWaitMs` is over. Sessions are declined, by session id 0, so every request names all its partitions.
 */
export const fetch = handler(Fetch, (request, context) => {
  if (!FULL_FETCH_EPOCHS.includes(request.sessionEpoch))
    return { errorCode: ErrorCode.FETCH_SESSION_ID_NOT_FOUND };
  const read = new FetchRead(request, context);
  const isShortened = !context.node.config.strict && request.minBytes <= 1;
  const waitMs = isShortened ? Math.min(request.maxWaitMs, IDLE_WAIT_MS) : request.maxWaitMs;
  return read.attempt() || waitMs <= 0 ? read.response() : waitForMore(read, waitMs, context);
});

async function waitForMore(
  read: FetchRead,
  waitMs: number,
  { node: { clock }, peer }: Context,
): Promise<Init<FetchResponse>> {
  const deadlineMs = clock.monotonicMs() + waitMs;
  for (;;) {
    const hasChanged = await changeIn(read.partitions, deadlineMs - clock.monotonicMs(), clock, peer);
    if (peer.isClosed || read.attempt() || !hasChanged || clock.monotonicMs() >= deadlineMs)
      return read.response();
  }
}
