import { MetadataImage, type Topic } from '../metadata/image.ts';
import { METADATA_TOPIC_ID, metadataFormat } from '../metadata/records.ts';
import type { Channel } from '../network/channel.ts';
import { Fetch } from '../protocol/messages/fetch.ts';
import { batchesIn } from '../protocol/records/batch.ts';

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
    const { records, highWatermark } = responses[0]?.partitions[0] ?? {};
    const changed = new Set<Topic>();
    for (const batch of batchesIn(records ?? Buffer.alloc(0))) {
      if (batch.lastOffset < this.#nextOffset) continue;
      for (const stored of batch.isControl ? [] : batch.records()) {
        const record = metadataFormat.decode(stored);
        if (record) this.image.apply(record, changed);
      }
      this.#nextOffset = batch.lastOffset + 1;
    }
    if (changed.size > 0) this.#onChange?.([...changed]);
    return records?.length ? Number(highWatermark) : this.#nextOffset;
  }
}
