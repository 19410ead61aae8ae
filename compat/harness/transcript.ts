import type { Masks } from './masks.ts';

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
  readonly request: unknown;
  reply: unknown;
}

/** What one broker answered in one scenario. Order counts within a connection, and not between two. */
export class Transcript {
  readonly masks: Masks;
  readonly #entries: Entry[] = [];
  readonly #counts = new Map<string, number>();

  constructor(masks: Masks) {
    this.masks = masks;
  }

  add(connection: string, { name: api, key: apiKey }: Subject, version: number, request: unknown): Entry {
    const count = (this.#counts.get(connection) ?? 0) + 1;
    this.#counts.set(connection, count);
    const entry = { id: `${connection} #${count}`, api, apiKey, version, request, reply: 'unanswered' };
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
