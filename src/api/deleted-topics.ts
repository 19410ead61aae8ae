import type { MetadataImage, Topic } from '../metadata/image.ts';

const MOST_NAMES = 10_000;

/** The names of the topics that this broker has seen deleted, and not created again. The oldest are forgotten first. */
export class DeletedTopics {
  readonly #names = new Set<string>();

  has(name: string): boolean {
    return this.#names.has(name);
  }

  /** The image has made, altered or removed these topics. */
  topicsChanged(topics: readonly Topic[], image: MetadataImage): void {
    for (const { name } of topics) {
      if (image.topic(name)) this.#names.delete(name);
      else this.#names.add(name);
    }
    for (const name of this.#names) {
      if (this.#names.size <= MOST_NAMES) break;
      this.#names.delete(name);
    }
  }
}
