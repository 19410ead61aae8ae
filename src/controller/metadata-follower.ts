import type { Clock } from '../host/clock.ts';
import { invariant, systemErrorCode } from '../host/errors.ts';
import { MetadataImage, type Topic } from '../metadata/image.ts';
import { METADATA_TOPIC_ID, metadataFormat } from '../metadata/records.ts';
import { type Channel, isUnreachable } from '../network/channel.ts';
import { KafkaError } from '../protocol/errors.ts';
import { FetchSnapshot } from '../protocol/messages/fetch-snapshot.ts';
import { Fetch, type SnapshotId } from '../protocol/messages/fetch.ts';
import { batchesIn, type RecordBatch } from '../protocol/records/batch.ts';
import { METADATA_TOPIC } from '../protocol/topic-name.ts';
import { Interrupted, Pacer } from '../storage/cleaner/pacer.ts';

const POLL_MS = 60_000;
const RETRY_MS = 500;
const RECONNECT_MS = 50;
const FETCH_BYTES = 8 * 1024 * 1024;

/** Builds a broker's image by fetching the committed metadata log from the controller. */
export class MetadataFollower {
  readonly image = new MetadataImage();
  /** Whether to wait for a log that cannot be read. A start or a stop would rather fail than hang. */
  isPatient = false;
  readonly #channel: Channel;
  readonly #pacer: Pacer;
  #nextOffset = 0;
  #onChange: ((topics: Topic[]) => void) | undefined;

  constructor(channel: Channel, clock: Clock) {
    this.#pacer = new Pacer(clock);
    this.#channel = channel;
  }

  /** Of the last record in the image. */
  get offset(): number {
    return this.#nextOffset - 1;
  }

  /** Once this ends, the image holds all that the controller had committed when it began. */
  async catchUp(): Promise<void> {
    while ((await this.#fetchPatiently(0)) > this.#nextOffset);
  }

  /** Follows until `stop`, and reports each step, with the topics that it made, altered or removed. */
  async follow(onChange: (topics: Topic[]) => void): Promise<void> {
    this.#onChange = onChange;
    while (this.#onChange) {
      try {
        await this.#fetchPatiently(POLL_MS);
      } catch (error) {
        if (!isUnreachable(error)) throw error;
        await this.#sleep(RECONNECT_MS);
      }
    }
  }

  stop(): void {
    this.#onChange = undefined;
    this.#pacer.stop();
  }

  /** After a failed read it gives Infinity, so that the caller asks again. */
  async #fetchPatiently(maxWaitMs: number): Promise<number> {
    try {
      return await this.#fetch(maxWaitMs);
    } catch (error) {
      const cause = error instanceof KafkaError ? error.cause : error;
      if (systemErrorCode(cause) === undefined || !this.isPatient) throw error;
    }
    return (await this.#sleep(RETRY_MS)) ? Infinity : this.#nextOffset;
  }

  /** False after `stop`. */
  async #sleep(delayMs: number): Promise<boolean> {
    try {
      await this.#pacer.sleep(delayMs);
      return true;
    } catch (error) {
      if (error instanceof Interrupted) return false;
      throw error;
    }
  }

  /** Returns the high watermark. Fetches may overlap, so records that have been applied are skipped. */
  async #fetch(maxWaitMs: number): Promise<number> {
    const partitions = [{ fetchOffset: this.#nextOffset, partitionMaxBytes: FETCH_BYTES }];
    const topics = [{ topicId: METADATA_TOPIC_ID, partitions }];
    const { responses } = await this.#channel.call(Fetch, { maxWaitMs, maxBytes: FETCH_BYTES, topics });
    const answer = responses[0]?.partitions[0];
    invariant(answer, 'the controller answers for the metadata log');
    const { records, highWatermark, snapshotId } = answer;
    if (snapshotId.endOffset >= 0n) {
      await this.#loadSnapshot(snapshotId);
    } else if (records?.length) {
      const changed = new Set<Topic>();
      for (const batch of batchesIn(records)) {
        this.#apply(batch, this.#nextOffset, changed);
        this.#nextOffset = Math.max(this.#nextOffset, batch.lastOffset + 1);
      }
      this.#report(changed);
    } else {
      return this.#nextOffset;
    }
    return Number(highWatermark);
  }

  /** If a later snapshot has replaced this one, nothing changes, and the next fetch names that. */
  async #loadSnapshot(snapshotId: SnapshotId): Promise<void> {
    const request = { topics: [{ name: METADATA_TOPIC, partitions: [{ snapshotId }] }] };
    const bytes = (await this.#channel.call(FetchSnapshot, request)).topics[0]?.partitions[0]
      ?.unalignedRecords;
    if (!bytes?.length || snapshotId.endOffset <= this.#nextOffset) return;
    const changed = new Set<Topic>();
    this.image.clear(changed);
    for (const batch of batchesIn(bytes)) this.#apply(batch, 0, changed);
    this.#nextOffset = Number(snapshotId.endOffset);
    // Of a topic that was there before and after, only the new form counts.
    this.#report(new Set([...changed].map((topic) => this.image.topicById(topic.id) ?? topic)));
  }

  #apply(batch: RecordBatch, fromOffset: number, changed: Set<Topic>): void {
    if (batch.isControl || batch.lastOffset < fromOffset) return;
    for (const record of batch.records()) {
      if (record.offset >= fromOffset) this.image.apply(metadataFormat.decode(record), changed);
    }
  }

  #report(changed: ReadonlySet<Topic>): void {
    this.#onChange?.([...changed]);
  }
}
