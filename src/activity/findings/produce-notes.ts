/**
 * What the findings about producers need and the logs do not show: which writes got no reply, who is writing each
 * transaction, and whether a topic has gained partitions. This runs for every Produce request, so it reads only a batch's
 * header. The records are read from the log when findings are asked for (see `recent-batches.ts`).
 */
import type { Clock } from '../../host/clock.ts';
import type { Topic } from '../../metadata/image.ts';
import { DISCONNECT, NO_REPLY, type Outcome, type RequestListener } from '../../network/dispatch.ts';
import type { Peer } from '../../network/peer.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import type { ProduceResponse } from '../../protocol/messages/produce.ts';
import type { RecordBatch } from '../../protocol/records/batch.ts';
import type { Partition } from '../../replica/partition.ts';
import type { LogAppendInfo } from '../../storage/unified-log.ts';
import { BoundedMap } from '../bounds.ts';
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
interface PlainBatch {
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

/** Whether a partition has an error. For a batch that was stored, that is a timeout or a change of the ISR or leader. */
function hasError({ responses }: Init<ProduceResponse>): boolean {
  for (const { partitionResponses } of responses ?? [])
    for (const { errorCode } of partitionResponses ?? []) if (errorCode) return true;
  return false;
}

/** Follows the Produce requests of one connection, which handles one request at a time. */
class ProduceListener implements RequestListener {
  readonly peer: Peer;
  batches: PlainBatch | undefined;
  startMs = 0;
  readonly #clock: Clock;
  readonly #unanswered: BoundedMap<string, UnansweredBatch>;

  constructor(peer: Peer, clock: Clock, unanswered: BoundedMap<string, UnansweredBatch>) {
    this.peer = peer;
    this.#clock = clock;
    this.#unanswered = unanswered;
  }

  onOutcome(outcome: Outcome<unknown>): void {
    const { batches } = this;
    this.batches = undefined;
    if (!batches || outcome === NO_REPLY) return;
    const durationMs = this.#clock.monotonicMs() - this.startMs;
    let reply: UnansweredBatch['reply'];
    if (outcome === DISCONNECT || this.peer.isClosed) reply = 'lost';
    else if (hasError(outcome as Init<ProduceResponse>)) reply = 'failed';
    else if (durationMs >= SLOW_REPLY_MS) reply = 'slow';
    else return;
    for (let batch: PlainBatch | undefined = batches; batch; batch = batch.previous) {
      const key = batchKey(batch.topicId, batch.partition, batch.baseOffset);
      this.#unanswered.set(key, { reply, durationMs }, ROW_BYTES);
    }
  }
}

export class ProduceNotes {
  readonly #clock: Clock;
  readonly #listeners = new WeakMap<Client, ProduceListener>();
  readonly #topics = new BoundedMap<string, WrittenTopic>(MAX_TOPIC_BYTES);
  readonly #unanswered = new BoundedMap<string, UnansweredBatch>(MAX_UNANSWERED_BYTES);
  readonly #transactionWriters = new BoundedMap<bigint, TransactionWriter>(MAX_TRANSACTION_BYTES);
  #lastTopic: WrittenTopic | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Returns the listener for a Produce request that has just arrived. */
  onProduce(client: Client, peer: Peer): RequestListener {
    let listener = this.#listeners.get(client);
    if (!listener)
      this.#listeners.set(client, (listener = new ProduceListener(peer, this.#clock, this.#unanswered)));
    listener.startMs = this.#clock.monotonicMs();
    return listener;
  }

  onAppend(
    client: Client,
    topic: Topic,
    { index }: Partition,
    batch: RecordBatch,
    { baseOffset }: LogAppendInfo,
  ): void {
    if (topic.id !== this.#lastTopic?.id) this.#noteTopic(topic);
    if (batch.hasProducerId && !batch.isTransactional) return;
    const listener = this.#listeners.get(client);
    if (!listener) return;
    if (batch.isTransactional) this.#noteTransactionWriter(batch.producerId, client, listener.peer);
    else listener.batches = { topicId: topic.id, partition: index, baseOffset, previous: listener.batches };
  }

  /** Returns the topics that have been written, with the most recently written one first. */
  writtenTopics(): WrittenTopic[] {
    return this.#topics.values().sort((a, b) => b.order - a.order);
  }

  unanswered(topicId: string, partition: number, baseOffset: number): UnansweredBatch | undefined {
    return this.#unanswered.get(batchKey(topicId, partition, baseOffset));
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

  #noteTransactionWriter(producerId: bigint, client: Client, peer: Peer): void {
    const lastWriteAt = this.#clock.nowMs();
    const known = this.#transactionWriters.get(producerId);
    if (known?.peer === peer) known.lastWriteAt = lastWriteAt;
    else
      this.#transactionWriters.set(
        producerId,
        { client, peer, lastWriteAt },
        ROW_BYTES + PEER_BYTES + client.bytes,
      );
  }
}
