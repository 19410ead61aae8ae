/**
 * Server-sent events. A route supplies its events as an async generator, which runs only when the client has taken the
 * event before. So no queue of events exists, and a slow client costs nothing. A generator keeps a cursor, and reads
 * what is new each time that `wakeups` yields:
 *
 *   for await (const _ of wakeups((wake) => activity.log.subscribe(wake), signal))
 *     for (const entry of activity.entries({ afterId })) yield { event: 'entry', id: (afterId = entry.id), data: entry };
 */
import { realClock } from '../../host/clock.ts';

export const EVENT_STREAM_TYPE = 'text/event-stream';

/** A comment is sent after this much silence. It keeps proxies from closing the stream, and reveals a vanished client. */
const KEEP_ALIVE_MS = 15_000;

export interface ServerEvent<Data> {
  readonly event: string;
  /** A browser that reconnects sends the last id back, and the route gets it as `lastEventId`. */
  readonly id?: number;
  readonly data: Data;
}

/**
 * Yields at once, and then after each call of `wake`, until the signal aborts. Calls that come while the consumer is
 * busy, or within `gapMs` of the first, are merged into one. `subscribe` returns the function that ends the subscription.
 */
export async function* wakeups(
  subscribe: (wake: () => void) => () => void,
  signal: AbortSignal,
  gapMs = 0,
): AsyncGenerator<void> {
  let isDue = false;
  let timer: { cancel(): void } | undefined;
  let resume = (): void => {};
  const unsubscribe = subscribe(() => {
    timer ??= realClock.after(gapMs, () => ((isDue = true), resume()));
  });
  const stop = (): void => {
    signal.removeEventListener('abort', stop);
    unsubscribe();
    timer?.cancel();
    resume();
  };
  signal.addEventListener('abort', stop);
  try {
    while (!signal.aborted) {
      yield;
      if (!isDue && !signal.aborted) await new Promise<void>((resolve) => (resume = resolve));
      [isDue, timer] = [false, undefined];
    }
  } finally {
    stop();
  }
}

/** Resolves as the promise does, or with undefined if that takes longer than KEEP_ALIVE_MS. */
function untilKeepAlive<T>(promise: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = realClock.after(KEEP_ALIVE_MS, () => resolve(undefined));
    void promise.then(resolve, reject).finally(() => timer.cancel());
  });
}

/** Writes events in the wire format. JSON has no line breaks, so a user's text cannot end an event or start another. */
export async function* encodeEvents(events: AsyncIterable<ServerEvent<unknown>>): AsyncGenerator<Uint8Array> {
  const iterator = events[Symbol.asyncIterator]();
  try {
    for (;;) {
      const next = iterator.next();
      let result;
      while (!(result = await untilKeepAlive(next))) yield Buffer.from(':\n\n');
      if (result.done) return;
      const { event, id, data } = result.value;
      yield Buffer.from(
        `event: ${event}\n${id === undefined ? '' : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`,
      );
    }
  } finally {
    await iterator.return?.();
  }
}
