import type { Topic } from '../metadata/image.ts';

/** A part of the broker that reacts to changes in the metadata image. Kafka calls this a MetadataPublisher. */
export interface MetadataListener {
  /** The image has changed. `topics` are those that were created, altered or deleted, and there may be none. */
  onChange(topics: readonly Topic[]): void;
  /** Resolves once the listener's work on disk for the changes so far has ended. */
  whenDurable?(): Promise<void>;
}

/** Passes each metadata change to all listeners, in one synchronous step and in the order in which they were added. */
export class MetadataListeners {
  readonly #listeners: MetadataListener[] = [];

  add(...listeners: MetadataListener[]): void {
    this.#listeners.push(...listeners);
  }

  /** Callers may also publish topics that have not changed, to have the listeners try them again. */
  publish(topics: readonly Topic[]): void {
    for (const listener of this.#listeners) listener.onChange(topics);
  }

  async whenDurable(): Promise<void> {
    for (const listener of this.#listeners) if (listener.whenDurable) await listener.whenDurable();
  }
}
