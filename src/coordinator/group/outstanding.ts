import { systemErrorCode } from '../../host/errors.ts';
import { KafkaError } from '../../protocol/errors.ts';
import type { Log } from '../../storage/log.ts';
import { partitionName } from '../../storage/names.ts';
import type { GroupContext } from './context.ts';
import type { Deliveries, Delivery, Readers } from './deliveries.ts';
import { belongsTo, type GroupOffsets } from './offsets.ts';

export type NamedPartitions = readonly { readonly topic: string; readonly partitions: Iterable<number> }[];

/** The assignors of Java, librdkafka and the Go and Python clients. kafkajs has its own, and so has NestJS. */
const STANDARD_ASSIGNORS = new Set(['range', 'roundrobin', 'sticky', 'cooperative-sticky']);

export interface Recipient {
  /** A static member's next process may have another. */
  readonly clientId: () => string;
  /** Without those that an open transaction has staged. */
  readonly committed: () => GroupOffsets;
  readonly isConnected: () => boolean;
}

/** Whether an app would be handed a record from `[fromOffset, endOffset)`. A log that cannot be read may hold one. */
function hasRecords(log: Log, fromOffset: number, endOffset: number, includesAborted: boolean): boolean {
  const ceilingOffset = Math.min(endOffset, log.endOffset);
  try {
    const read = log.read(
      fromOffset,
      { ceilingOffset, maxBytes: 2 ** 31, atLeastOne: true },
      !includesAborted,
    );
    if (!read) return false;
    for (const { baseOffset, lastOffset, isControl, producerId } of log.batches(fromOffset)) {
      if (lastOffset >= ceilingOffset) break;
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

/** The work that one member may have in hand: the records that it was sent, and that its group has not committed. */
export class Outstanding {
  mayBeKafkajs = false;
  readonly #context: GroupContext;
  readonly #deliveries: Deliveries;
  readonly #recipient: Recipient;
  /** By partition name. A revoked partition stays, since its records may still be in hand. */
  readonly #accounts = new Map<string, { readonly delivery: Delivery; readonly readers: Readers }>();
  /** The member was assigned something other than partitions, as a worker of Kafka Connect is. */
  #hasOpaqueAssignment = false;
  /** Under which its accounts are open. */
  #clientId = '';

  constructor(context: GroupContext, deliveries: Deliveries, recipient: Recipient) {
    this.#context = context;
    this.#deliveries = deliveries;
    this.#recipient = recipient;
  }

  get isConnected(): boolean {
    return this.#recipient.isConnected();
  }

  /** With `isReloaded`, the member had these partitions before, and may have been sent any of their records. */
  assign(assigned: NamedPartitions, isReloaded: boolean, classicAssignor?: string): void {
    const clientId = this.#recipient.clientId();
    if (clientId !== this.#clientId) this.end();
    this.#clientId = clientId;
    this.mayBeKafkajs = classicAssignor !== undefined && !STANDARD_ASSIGNORS.has(classicAssignor);
    const [startOffset, endOffset] = isReloaded ? [0, Infinity] : [Infinity, 0];
    const names = new Set<string>();
    for (const { topic, partitions } of assigned) {
      for (const index of partitions) {
        // A classic leader may assign anything, and a partition that does not exist must cost no memory.
        if (!this.#context.image.topic(topic)?.partitions[index]) continue;
        const name = partitionName({ topic, index });
        const delivery = this.#accounts.get(name)?.delivery ?? {
          topic,
          index,
          member: this,
          startOffset,
          endOffset,
          includesAborted: isReloaded,
        };
        this.#accounts.set(name, { delivery, readers: this.#deliveries.open(clientId, delivery) });
        names.add(name);
      }
    }
    for (const [name, { delivery, readers }] of this.#accounts)
      if (!names.has(name)) readers.revoke(delivery);
  }

  assignOpaque(): void {
    this.#hasOpaqueAssignment = true;
  }

  /** A clause for a message. Undefined if the member can have no work in hand. */
  find(): string | undefined {
    if (this.#hasOpaqueAssignment)
      return 'it is not a consumer, so the broker cannot tell what it has in hand';
    for (const [name, { delivery, readers }] of this.#accounts) {
      if (this.#isUncommitted(delivery)) return `it may have records of ${name} that it has not committed`;
      if (readers.mayBeFetching(delivery)) return `it may still be fetching ${name}`;
    }
    return undefined;
  }

  end(): void {
    for (const { delivery } of this.#accounts.values()) this.#deliveries.close(this.#clientId, delivery);
    this.#accounts.clear();
  }

  #isUncommitted(delivery: Delivery): boolean {
    const { config, image } = this.#context;
    const topic = image.topic(delivery.topic);
    const state = topic?.partitions[delivery.index];
    if (!topic || !state) return false;
    const log = this.#deliveries.leaderOf(topic.id, delivery.index, state.leaderEpoch)?.log;
    // Under Kafka's controllers, the other replicas are in processes whose fetches this broker does not see.
    const isUnseen = config.quorum && (!log || state.replicas.length > 1);
    const { startOffset, endOffset, includesAborted } = isUnseen
      ? { startOffset: 0, endOffset: Infinity, includesAborted: true }
      : delivery;
    const stored = this.#recipient.committed().get(topic.name)?.get(delivery.index);
    const fromOffset = Math.max(
      startOffset,
      stored && belongsTo(stored, topic.id) ? Number(stored.offset) : 0,
    );
    if (fromOffset >= endOffset) return false;
    if (!log) return true;
    // Records that were deleted after they were sent cannot go to a successor.
    return hasRecords(log, Math.max(fromOffset, log.startOffset), endOffset, includesAborted);
  }
}
