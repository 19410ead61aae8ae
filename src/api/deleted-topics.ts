import type { MetadataImage, Topic } from '../metadata/image.ts';

const MAX_NAMES = 10_000;

/**
 * The names of topics that were deleted, and not created again, while this broker ran. Metadata uses them when it
 * auto-creates a topic. Beyond MAX_NAMES, the oldest names are forgotten.
 */
export class DeletedTopics {
  readonly #names = new Set<string>();

  has(name: string): boolean {
    return this.#names.has(name);
  }

  /** Updates the deleted names. Pass the topics that were just created, changed or deleted in the metadata image. */
  topicsChanged(topics: readonly Topic[], image: MetadataImage): void {
    for (const { name } of topics) {
      if (image.topic(name)) this.#names.delete(name);
      else this.#names.add(name);
    }
    for (const name of this.#names) {
      if (this.#names.size <= MAX_NAMES) break;
      this.#names.delete(name);
    }
  }
}
