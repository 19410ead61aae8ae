/**
 * Stores the entries. Ordinary traffic, errors and rare events each have a store of their own, so that a flood of one
 * kind cannot push out the others. All three take their ids from one counter, and a reader gets them merged.
 */
import { BoundedMap } from '../host/bounded-map.ts';
import { clipName } from './bounds.ts';
import { describeEntry, type StoredEntry } from './entry.ts';
import { TrafficRing } from './traffic-ring.ts';
import type { ActivityEntry, ActivityFilter } from './types.ts';

const MAX_ERROR_BYTES = 600 * 1024;
const MAX_EVENT_BYTES = 500 * 1024;

/** Gets an entry that is valid only during the call. It runs in the middle of a request, and must not throw. */
export type EntryListener = (entry: StoredEntry) => void;

/**
 * Errors with the same key are one entry. The key leaves out the connection and the numbers in the reason, because a
 * client that retries often reconnects, and its sizes and sequence numbers change.
 */
function foldingKey({ kind, client, api, topics, group, error, reason }: StoredEntry): string {
  const { nodeId, clientId, principal, address } = client;
  const wording = reason?.replace(/"[^"]*"|\d+/g, (match) => (match.startsWith('"') ? match : ''));
  return JSON.stringify([kind, nodeId, clientId, principal, address, api, topics, group, error, wording]);
}

/** Returns a test for whether an entry passes the filter. It does not apply `limit`. */
function entryMatcher(filter: ActivityFilter): (entry: StoredEntry) => boolean {
  const { errorsOnly, afterId = 0 } = filter;
  const [topic, group, clientId] = [filter.topic, filter.group, filter.clientId].map(
    (name) => name && clipName(name),
  );
  return (entry) =>
    entry.id > afterId &&
    (!errorsOnly || (entry.error !== null && !entry.isRoutine)) &&
    (topic === undefined || entry.topics.includes(topic)) &&
    (group === undefined || entry.group === group) &&
    (clientId === undefined || entry.client.clientId === clientId);
}

export class ActivityLog {
  readonly #traffic = new TrafficRing();
  readonly #errors = new BoundedMap<string, StoredEntry>(MAX_ERROR_BYTES);
  readonly #events = new BoundedMap<number | string, StoredEntry>(MAX_EVENT_BYTES);
  #listeners: readonly EntryListener[] = [];
  #lastId = 0;

  get lastId(): number {
    return this.#lastId;
  }

  /** The caller may add the same entry again with another time, duration and totals, but must change nothing else. */
  addTraffic(entry: StoredEntry): void {
    entry.id = entry.firstId = ++this.#lastId;
    this.#traffic.add(entry);
    this.#notify(entry);
  }

  addError(entry: StoredEntry): void {
    const key = foldingKey(entry);
    this.#number(entry, this.#errors.get(key));
    this.#errors.set(key, entry, entry.memoryBytes() + 2 * key.length);
    this.#notify(entry);
  }

  addEvent(entry: StoredEntry, key?: string): void {
    this.#number(entry, key === undefined ? undefined : this.#events.get(key));
    this.#events.set(key ?? entry.id, entry, entry.memoryBytes() + 2 * (key?.length ?? 0));
    this.#notify(entry);
  }

  /** Returns the entries that pass the filter, oldest first. */
  entries(filter: ActivityFilter): ActivityEntry[] {
    const matches = this.#matches(filter);
    return matches.slice(Math.max(0, matches.length - (filter.limit ?? Infinity))).map(describeEntry);
  }

  /** Returns the oldest entries that pass the filter, up to `maxCount`. It does not apply the filter's `limit`. */
  oldestEntries(filter: ActivityFilter, maxCount: number): ActivityEntry[] {
    return this.#matches(filter).slice(0, maxCount).map(describeEntry);
  }

  /** Returns a function that removes the listener. */
  subscribe(listener: EntryListener): () => void {
    this.#listeners = [...this.#listeners, listener];
    return () => void (this.#listeners = this.#listeners.filter((each) => each !== listener));
  }

  /** Forgets all entries. Ids keep rising, so a reader's cursor stays valid. */
  clear(): void {
    this.#traffic.clear();
    this.#errors.clear();
    this.#events.clear();
  }

  /** Gives an entry its id. `earlier` is the entry that it repeats and replaces. */
  #number(entry: StoredEntry, earlier: StoredEntry | undefined): void {
    entry.id = ++this.#lastId;
    entry.firstId = earlier?.firstId ?? entry.id;
    entry.count = (earlier?.count ?? 0) + 1;
  }

  #matches(filter: ActivityFilter): StoredEntry[] {
    return [
      ...this.#traffic.valuesAfter(filter.afterId ?? 0),
      ...this.#errors.values(),
      ...this.#events.values(),
    ]
      .filter(entryMatcher(filter))
      .sort((a, b) => a.id - b.id);
  }

  #notify(entry: StoredEntry): void {
    for (const listener of this.#listeners) listener(entry);
  }
}
