import assert from 'node:assert/strict';
import { PartitionModel, type Settings } from './partition-model.ts';

const NO_OFFSET = -1;

/** One group's offset in one partition. Commits only ever raise it. */
export class CommitModel {
  #acknowledged = NO_OFFSET;
  #durable = NO_OFFSET;
  readonly #possible = new Set([NO_OFFSET]);

  get acknowledged(): number {
    return this.#acknowledged;
  }

  send(offset: number): void {
    this.#possible.add(offset);
  }

  refuse(offset: number): void {
    this.#possible.delete(offset);
  }

  acknowledge(offset: number): void {
    this.#acknowledged = Math.max(this.#acknowledged, offset);
  }

  markDurable(offset: number = this.#acknowledged): void {
    this.#durable = Math.max(this.#durable, offset);
  }

  reconcile(name: string, offset: number, wasPowerCut: boolean): void {
    const owed = wasPowerCut ? this.#durable : this.#acknowledged;
    assert(offset >= owed, `${name} lost a commit: it is at ${offset}, not ${owed}`);
    assert(this.#possible.has(offset), `${name} is at ${offset}, which it did not commit there`);
    for (const other of this.#possible) if (other > offset) this.#possible.delete(other);
    this.#acknowledged = offset;
    if (wasPowerCut) this.#durable = offset;
  }
}

export const GROUPS = ['billing', 'search'];

export class TopicModel {
  readonly name: string;
  readonly settings: Settings;
  readonly partitions: PartitionModel[];
  /** Each group's committed offset in partition 0. */
  readonly commits = new Map(GROUPS.map((group) => [group, new CommitModel()]));
  id: string | undefined;
  /** Whether the topic's creation or deletion has had no clear response. */
  isInDoubt = true;

  constructor(name: string, partitionCount: number, settings: Settings) {
    this.name = name;
    this.settings = settings;
    this.partitions = Array.from(
      { length: partitionCount },
      (_, index) => new PartitionModel(`${name}-${index}`, settings),
    );
  }
}

/** Everything that the broker has told its clients. */
export class Model {
  readonly topics = new Map<string, TopicModel>();
  readonly producerIds = new Set<bigint>();
  /** Whether there has been a power cut since the last audit. */
  wasPowerCut = false;
  /** Whether the whole broker runs with `log.flush.interval.messages=1`. */
  readonly isSynced: boolean;
  /** Whether a share group and a Streams group use `__consumer_offsets` too. */
  readonly hasGroups: boolean;
  #counter = 0;

  constructor(isSynced = false, hasGroups = false) {
    this.hasGroups = hasGroups;
    this.isSynced = isSynced;
  }

  /** Returns a number that is higher with each call. */
  unique(): number {
    return ++this.#counter;
  }

  /** Marks everything acknowledged as durable, as it is after a clean stop. */
  markDurable(): void {
    for (const { partitions, commits } of this.topics.values()) {
      for (const partition of partitions) partition.durableOffset = partition.endOffset;
      for (const commit of commits.values()) commit.markDurable();
    }
  }
}
