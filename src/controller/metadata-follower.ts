import { invariant } from '../host/errors.ts';
import { MetadataImage, type Topic } from '../metadata/image.ts';
import { METADATA_TOPIC_ID, metadataFormat } from '../metadata/records.ts';
import type { Channel } from '../network/channel.ts';
import { FetchSnapshot } from '../protocol/messages/fetch-snapshot.ts';
import { Fetch, type SnapshotId } from '../protocol/messages/fetch.ts';
import { batchesIn, type RecordBatch } from '../protocol/records/batch.ts';
import { METADATA_TOPIC } from '../protocol/topic-name.ts';

const POLL_MS = 60_000;
const FETCH_BYTES = 8 * 1024 * 1024;

/** Builds a broker's image by fetching the committed metadata log from the controller. */
export class MetadataFollower {
  readonly image = new MetadataImage();
  readonly #channel: Channel;
  #nextOffset = 0;
  #onChange: ((topics: Topic[]) => void) | undefined;

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** Once this ends, the image holds all that the controller had committed when it began. */
  async catchUp(): Promise<void> {
    while ((await this.#fetch(0)) > this.#nextOffset);
  }

  /** Follows until `stop`, and reports the topics that each step made, altered or removed. */
  async follow(onChange: (topics: Topic[]) => void): Promise<void> {
    this.#onChange = onChange;
    while (this.#onChange) await this.#fetch(POLL_MS);
  }

  stop(): void {
    this.#onChange = undefined;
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
    if (changed.size > 0) this.#onChange?.([...changed]);
  }
}
