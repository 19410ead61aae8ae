/**
 * Tells from a run's requests whether its app has nothing left to do, so that a stall need not last until its timeout.
 *
 * Silence proves nothing: a client may be backing off, or short of CPU. The proof is polling. kafkajs fetches only after
 * its handler has returned, and commits on no timer. So a kafkajs member that keeps fetching nothing is running and has
 * finished. Other clients fetch in the background while their app works, and are never taken for idle.
 */
import { type Fields, requestGroup, responseErrors } from '../activity/message-fields.ts';
import type { View } from '../cluster/view.ts';
import type { Peer } from '../network/peer.ts';
import type { Point, Request } from './points.ts';

const KAFKAJS_FETCH_VERSION = 11;
const MIN_EMPTY_FETCHES = 3;

export class Idleness {
  /** Rises with each request that is more than polling, and with its response. */
  changeCount = 0;
  #inFlightCount = 0;
  #hasOtherConsumers = false;
  /** For each connection that fetches, its empty fetches since the last change. */
  readonly #emptyFetches = new Map<Peer, number>();
  /** The requests that have failed and not succeeded since, by client. Their retry may be on its way. */
  readonly #awaitedRetries = new Set<string>();
  readonly #groupIds = new Set<string>();

  onRequest(request: Request, point: Point | undefined, outcome: unknown): void {
    const { api, body, context } = request;
    const { peer, version, node, clientId } = context;
    if (api.name === 'JoinGroup') this.#groupIds.add(requestGroup(body as Fields) ?? '');
    if (api.name === 'Fetch') {
      this.#hasOtherConsumers ||= version !== KAFKAJS_FETCH_VERSION || peer.software !== undefined;
      this.#emptyFetches.set(peer, this.#emptyFetches.get(peer) ?? 0);
    }
    this.#hasOtherConsumers ||= api.name.endsWith('GroupHeartbeat');
    const isPolling = !point && (api.name === 'Fetch' || api.name.endsWith('Heartbeat'));
    if (!isPolling) this.#changed();

    const onOutcome = (response: unknown): void => {
      this.#inFlightCount--;
      const hasFailed =
        typeof response !== 'object' || responseErrors(response as Fields, node.image).length > 0;
      if (hasFailed || !isPolling) this.#changed();
      else if (api.name === 'Fetch') this.#emptyFetches.set(peer, (this.#emptyFetches.get(peer) ?? 0) + 1);
      // A commit is left out, because kafkajs does not repeat it until it has read more. That is the usual stall.
      if (point && api.name !== 'OffsetCommit')
        this.#awaitedRetries[hasFailed ? 'add' : 'delete'](`${api.name} ${clientId}`);
    };
    this.#inFlightCount++;
    if (outcome instanceof Promise) void outcome.then(onOutcome, () => {});
    else onOutcome(outcome);
  }

  isIdle(view: View): boolean {
    if (this.#hasOtherConsumers || this.#inFlightCount > 0 || this.#awaitedRetries.size > 0) return false;
    const groups = [...this.#groupIds].map((id) => view.stateMachineFor(id)?.get(id)?.summarize());
    if (!groups.every((group) => group?.state === 'Stable')) return false;
    const readers = groups
      .flatMap((group) => group!.members)
      .filter(({ partitions }) => partitions.length > 0);
    const counts = [...this.#emptyFetches].filter(([peer]) => !peer.isClosed).map(([, count]) => count);
    return (
      readers.length > 0 &&
      counts.length >= readers.length &&
      counts.every((count) => count >= MIN_EMPTY_FETCHES)
    );
  }

  #changed(): void {
    this.changeCount++;
    for (const peer of this.#emptyFetches.keys()) {
      if (peer.isClosed) this.#emptyFetches.delete(peer);
      else this.#emptyFetches.set(peer, 0);
    }
  }
}
