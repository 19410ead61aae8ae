import type { SkippedRecord } from './record-types.ts';

/**
 * Remembers the groups that have records which this broker cannot read, such as a type of a later Kafka.
 * Such a group looks empty here even if it is active in Kafka, so the group and its offsets never expire.
 */
export class SkippedRecords {
  /** The stored keys that have no tombstone yet, by group id. No set is empty. */
  readonly #keysByGroup = new Map<string, Set<string>>();

  has(groupId: string): boolean {
    return this.#keysByGroup.has(groupId);
  }

  apply({ key: { group, id }, isTombstone }: SkippedRecord): void {
    const keys = this.#keysByGroup.get(group) ?? new Set<string>();
    if (isTombstone) keys.delete(id);
    else keys.add(id);
    if (keys.size > 0) this.#keysByGroup.set(group, keys);
    else this.#keysByGroup.delete(group);
  }
}
