import type { Masks } from './masks.ts';

export const UNANSWERED = 'unanswered';

/** An API, or a stand-in for entries that belong to none. */
export interface Subject {
  readonly name: string;
  readonly key?: number;
}

export interface Entry {
  /**
   * Identifies the entry by its connection and its position on it. The entries of two brokers are paired by this id.
   */
  readonly id: string;
  /** An API's name, `bytes` for a frame that belongs to none, or `note`. */
  readonly api: string;
  readonly apiKey?: number;
  readonly version: number;
  /** The turn of `eachVersion` that made the entry, such as `v3`. It is empty outside such a loop. */
  readonly scope: string;
  /** When the request was sent, by `performance.now()`. */
  readonly sentAtMs: number;
  readonly request: unknown;
  reply: unknown;
}

/** What one broker answered in one scenario. Order counts within a connection, and not between two. */
export class Transcript {
  readonly masks: Masks;
  /**
   * Entries and connections are numbered within the scope, so a version that one broker skips or fails shifts no other
   * version's numbers.
   */
  scope = '';
  readonly #entries: Entry[] = [];
  readonly #counts = new Map<string, number>();

  constructor(masks: Masks) {
    this.masks = masks;
  }

  scoped(label: string): string {
    return this.scope === '' ? label : `${this.scope} ${label}`;
  }

  /** Returns 1 at the first call for a label in the present scope, then 2, and so on. */
  nextNumber(label: string): number {
    const count = (this.#counts.get(this.scoped(label)) ?? 0) + 1;
    this.#counts.set(this.scoped(label), count);
    return count;
  }

  add(connection: string, { name: api, key: apiKey }: Subject, version: number, request: unknown): Entry {
    const id = `${this.scoped(connection)} #${this.nextNumber(connection)}`;
    const entry = {
      id,
      api,
      apiKey,
      version,
      scope: this.scope,
      sentAtMs: performance.now(),
      request,
      reply: UNANSWERED,
    };
    this.#entries.push(entry);
    return entry;
  }

  /**
   * The entries are masked only at the end, because a response may mention an id before the response that introduces it
   * arrives.
   */
  finish(): Entry[] {
    return this.#entries.map((entry) => ({ ...entry, reply: this.masks.apply(entry) }));
  }
}
