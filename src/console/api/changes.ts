/**
 * Follows the broker's change events, and refreshes the queries that they concern.
 *
 * A browser opens only six connections to one server, for all its tabs together. So only the visible tab that was last in
 * front holds the stream. Any other visible tab relies on its queries' intervals.
 */
import { stream } from './client.ts';
import { refresh, type Subject } from './queries.ts';

/** The pause after a refresh is also at least as long as the refresh took, so that a busy broker is asked less often. */
const MIN_PAUSE_MS = 400;
const RECONNECT_MS = 1000;

export const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

async function follow(signal: AbortSignal): Promise<void> {
  let pending = new Set<Subject>();
  let isRefreshing = false;
  async function refreshPending(): Promise<void> {
    for (isRefreshing = true; pending.size > 0;) {
      const [subjects, startedAt] = [pending, performance.now()];
      pending = new Set();
      await refresh(subjects);
      await pause(Math.max(MIN_PAUSE_MS, performance.now() - startedAt));
    }
    isRefreshing = false;
  }
  for (let isFirstStream = true; !signal.aborted; isFirstStream = false) {
    let isFirstEvent = true;
    try {
      for await (const { changed } of stream('GET /api/events', {}, signal)) {
        // The first event names every subject. A page that has just loaded is reading them already.
        if (isFirstEvent && !isFirstStream) void refresh();
        if (!isFirstEvent) for (const subject of changed) pending.add(subject);
        isFirstEvent = false;
        if (!isRefreshing) void refreshPending();
      }
    } catch {
      // The shell reports the cause, which its own query meets in the refresh below.
    }
    if (signal.aborted) return;
    void refresh(new Set(['nodes']));
    await pause(RECONNECT_MS);
  }
}

export function followChanges(): void {
  const tabs = new BroadcastChannel('ottla.changes');
  let following: AbortController | undefined;
  function stop(): void {
    following?.abort();
    following = undefined;
  }
  function takeOver(): void {
    if (document.hidden) return stop();
    if (following) return;
    tabs.postMessage('taken');
    following = new AbortController();
    void follow(following.signal);
  }
  tabs.addEventListener('message', stop);
  document.addEventListener('visibilitychange', takeOver);
  addEventListener('focus', takeOver);
  takeOver();
}
