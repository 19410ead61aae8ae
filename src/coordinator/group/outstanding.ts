/**
 * Decides whether a disconnected member may still be processing records. Only the dev profile does this, and Kafka has
 * no equivalent. A member has outstanding work if it has fetched records that its group has not committed, or if it may
 * still be fetching. The group does not remove such a member early, because the next owner of its partitions would
 * process the same records at the same time. Whenever the broker cannot tell, it assumes that there is such work.
 */
import { systemErrorCode } from '../../host/errors.ts';
import { KafkaError } from '../../protocol/errors.ts';
import type { UnifiedLog } from '../../storage/unified-log.ts';
import { partitionName } from '../../storage/names.ts';
import type { GroupContext } from './context.ts';
import type { DeliveryTracker, Delivery, Readers } from './deliveries.ts';
import { matchesTopicId, type GroupOffsets } from './offsets.ts';

export type NamedPartitions = readonly { readonly topic: string; readonly partitions: Iterable<number> }[];

/** The assignor names of the Java, librdkafka, Go and Python clients. kafkajs and NestJS use other names. */
const STANDARD_ASSIGNORS = new Set(['range', 'roundrobin', 'sticky', 'cooperative-sticky']);

export interface TrackedMember {
  /** Returns the member's current client id, which can change when a static member restarts. */
  readonly clientId: () => string;
  /** Returns the group's committed offsets, without the pending offsets of open transactions. */
  readonly committedOffsets: () => GroupOffsets;
  readonly isConnected: () => boolean;
}

/**
 * Returns true if `[fromOffset, endOffset)` has a record that a consumer would pass to its application. Transaction
 * markers do not count, and aborted records count only with `includesAborted`. A read error also returns true.
 */
function hasConsumableRecords(
  log: UnifiedLog,
  fromOffset: number,
  endOffset: number,
  includesAborted: boolean,
): boolean {
  const maxOffset = Math.min(endOffset, log.endOffset);
  try {
    const read = log.read(fromOffset, { maxOffset, maxBytes: 2 ** 31, minOneBatch: true }, !includesAborted);
    if (!read) return false;
    for (const { baseOffset, lastOffset, isControl, producerId } of log.batches(fromOffset)) {
      if (lastOffset >= maxOffset) break;
      const isAborted = read.aborted.some(
        (each) =>
          each.producerId === producerId && each.firstOffset <= baseOffset && baseOffset < each.lastOffset,
      );
      if (!isControl && !isAborted) return true;
    }
    return false;
  } catch (error) {
    if (error instanceof KafkaError || systemErrorCode(error) !== undefined) return true;
    throw error;
  }
}

/** Tracks whether one member may still be fetching, or has fetched records that its group has not committed. */
export class OutstandingWork {
  /** True if the member uses the classic protocol with an assignor that is not a standard one, as kafkajs does. */
  mayBeKafkajs = false;
  readonly #context: GroupContext;
  readonly #deliveries: DeliveryTracker;
  readonly #member: TrackedMember;
  /**
   * The tracked partitions by name. A revoked partition stays in the map, because the member may still be processing
   * its records.
   */
  readonly #partitions = new Map<string, { readonly delivery: Delivery; readonly readers: Readers }>();
  /** True if the member was assigned something other than partitions, as a Kafka Connect worker is. */
  #hasOpaqueAssignment = false;
  /** The client id under which the partitions are registered in `DeliveryTracker`. */
  #clientId = '';

  constructor(context: GroupContext, deliveries: DeliveryTracker, member: TrackedMember) {
    this.#context = context;
    this.#deliveries = deliveries;
    this.#member = member;
  }

  get isConnected(): boolean {
    return this.#member.isConnected();
  }

  /** If `hasUntrackedFetches` is true, the member already owned these partitions and may have fetched any record. */
  setAssignment(assigned: NamedPartitions, hasUntrackedFetches: boolean, classicAssignor?: string): void {
    const clientId = this.#member.clientId();
    if (clientId !== this.#clientId) this.clear();
    this.#clientId = clientId;
    this.mayBeKafkajs = classicAssignor !== undefined && !STANDARD_ASSIGNORS.has(classicAssignor);
    const [startOffset, endOffset] = hasUntrackedFetches ? [0, Infinity] : [Infinity, 0];
    const names = new Set<string>();
    for (const { topic, partitions } of assigned) {
      for (const index of partitions) {
        // The leader of a classic group can assign partitions that do not exist. Tracking them would waste memory.
        if (!this.#context.image.topic(topic)?.partitions[index]) continue;
        const name = partitionName({ topic, index });
        const delivery = this.#partitions.get(name)?.delivery ?? {
          topic,
          index,
          member: this,
          startOffset,
          endOffset,
          includesAborted: hasUntrackedFetches,
        };
        this.#partitions.set(name, { delivery, readers: this.#deliveries.startTracking(clientId, delivery) });
        names.add(name);
      }
    }
    for (const [name, { delivery, readers }] of this.#partitions)
      if (!names.has(name)) readers.revoke(delivery);
  }

  setOpaqueAssignment(): void {
    this.#hasOpaqueAssignment = true;
  }

  /** Describes the member's outstanding work for a log message. Returns undefined if it certainly has none. */
  describe(): string | undefined {
    if (this.#hasOpaqueAssignment)
      return 'it is not a consumer, so the broker cannot tell what it is working on';
    for (const [name, { delivery, readers }] of this.#partitions) {
      if (this.#hasUncommittedRecords(delivery))
        return `it may have records of ${name} that it has not committed`;
      if (readers.mayBeFetching(delivery)) return `it may still be fetching ${name}`;
    }
    return undefined;
  }

  clear(): void {
    for (const { delivery } of this.#partitions.values())
      this.#deliveries.stopTracking(this.#clientId, delivery);
    this.#partitions.clear();
  }

  #hasUncommittedRecords(delivery: Delivery): boolean {
    const { config, image } = this.#context;
    const topic = image.topic(delivery.topic);
    const state = topic?.partitions[delivery.index];
    if (!topic || !state) return false;
    const log = this.#deliveries.findLeader(topic.id, delivery.index, state.leaderEpoch)?.log;
    // In a cluster with Kafka's controllers, other replicas run in other processes, and their fetches are not tracked.
    const isUntracked = config.quorum && (!log || state.replicas.length > 1);
    const { startOffset, endOffset, includesAborted } = isUntracked
      ? { startOffset: 0, endOffset: Infinity, includesAborted: true }
      : delivery;
    const committed = this.#member.committedOffsets().get(topic.name)?.get(delivery.index);
    const fromOffset = Math.max(
      startOffset,
      committed && matchesTopicId(committed, topic.id) ? Number(committed.offset) : 0,
    );
    if (fromOffset >= endOffset) return false;
    if (!log) return true;
    // The partition's next owner cannot fetch records below the log start offset, so they do not count.
    return hasConsumableRecords(log, Math.max(fromOffset, log.startOffset), endOffset, includesAborted);
  }
}
