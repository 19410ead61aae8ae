/**
 * What the findings about producers need and the logs do not show: which writes got no reply, who is writing each
 * transaction, and whether a topic has gained partitions. This runs for every Produce request, so it reads only a batch's
 * header. The records are read from the log when findings are asked for (see `recent-batches.ts`).
 */
import { BoundedMap } from '../../host/bounded-map.ts';
import type { Topic } from '../../metadata/image.ts';
import type { Peer } from '../../network/peer.ts';
import type { Client } from '../client.ts';

const MAX_TOPIC_BYTES = 250 * 1024;
const MAX_UNANSWERED_BYTES = 150 * 1024;
const MAX_TRANSACTION_BYTES = 200 * 1024;
const ROW_BYTES = 200;
const PEER_BYTES = 400;

/** A reply that takes this long may have come after the client's request timeout. */
export const SLOW_REPLY_MS = 100;

export interface WrittenTopic {
  readonly id: string;
  /** The number of partitions that the topic had at the first write that the broker saw. */
  readonly firstPartitionCount: number;
  /** It is higher for a topic that was written later. */
  order: number;
}

/** A batch without a producer id. The batches of one request form a list. */
export interface PlainBatch {
  readonly topicId: string;
  readonly partition: number;
  readonly baseOffset: number;
  readonly previous: PlainBatch | undefined;
}

/** A batch that was stored, although its producer may believe that it was not. */
export interface UnansweredBatch {
  /** `lost`: the connection closed before the reply. `failed`: the reply had an error. `slow`: the reply came late. */
  readonly reply: 'lost' | 'failed' | 'slow';
  readonly durationMs: number;
}

export interface TransactionWriter {
  readonly client: Client;
  readonly peer: Peer;
  lastWriteAt: number;
}

const batchKey = (topicId: string, partition: number, baseOffset: number): string =>
  [topicId, partition, baseOffset].join();

export class ProduceNotes {
  readonly #topics = new BoundedMap<string, WrittenTopic>(MAX_TOPIC_BYTES);
  readonly #unanswered = new BoundedMap<string, UnansweredBatch>(MAX_UNANSWERED_BYTES);
  readonly #transactionWriters = new BoundedMap<bigint, TransactionWriter>(MAX_TRANSACTION_BYTES);
  #lastTopic: WrittenTopic | undefined;

  onWrite(topic: Topic): void {
    if (topic.id !== this.#lastTopic?.id) this.#noteTopic(topic);
  }

  onTransactionalWrite(producerId: bigint, client: Client, peer: Peer, lastWriteAt: number): void {
    const known = this.#transactionWriters.get(producerId);
    if (known?.peer === peer) known.lastWriteAt = lastWriteAt;
    else
      this.#transactionWriters.set(
        producerId,
        { client, peer, lastWriteAt },
        ROW_BYTES + PEER_BYTES + client.bytes,
      );
  }

  /** Notes the stored batches of a request whose producer may send them again. */
  onUnanswered(batches: PlainBatch, unanswered: UnansweredBatch): void {
    for (let batch: PlainBatch | undefined = batches; batch; batch = batch.previous)
      this.#unanswered.set(batchKey(batch.topicId, batch.partition, batch.baseOffset), unanswered, ROW_BYTES);
  }

  /** Returns the topics that have been written, with the most recently written one first. */
  writtenTopics(): WrittenTopic[] {
    return this.#topics.values().sort((a, b) => b.order - a.order);
  }

  unanswered(topicId: string, partition: number, baseOffset: number): UnansweredBatch | undefined {
    return this.#unanswered.get(batchKey(topicId, partition, baseOffset));
  }

  /** Returns the topics' ids. A key begins with one, and an id has no comma. */
  topicsWithUnansweredBatches(): Set<string> {
    return new Set(this.#unanswered.keys().map((key) => key.split(',')[0]!));
  }

  /** Returns the connection that has last written a transactional batch with this producer id. */
  transactionWriter(producerId: bigint): TransactionWriter | undefined {
    return this.#transactionWriters.get(producerId);
  }

  /** Forgets everything. Call it when the broker's data has been replaced. */
  reset(): void {
    this.#topics.clear();
    this.#unanswered.clear();
    this.#transactionWriters.clear();
    this.#lastTopic = undefined;
  }

  #noteTopic({ id, partitions }: Topic): void {
    let written = this.#topics.get(id);
    if (!written)
      this.#topics.set(id, (written = { id, firstPartitionCount: partitions.length, order: 0 }), ROW_BYTES);
    written.order = (this.#lastTopic?.order ?? 0) + 1;
    this.#lastTopic = written;
  }
}
