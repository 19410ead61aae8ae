import type { SkippedRecord } from './records.ts';

/**
 * The groups that have records which we do not read, such as Kafka's share and streams groups. Such a group
 * looks empty and idle here, whatever it is to Kafka, so nothing of it is deleted unless a user asks.
 */
export class SkippedRecords {
  /** No set is ever empty. */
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
