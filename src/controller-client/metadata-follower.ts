import type { Clock } from '../host/clock.ts';
import { systemErrorCode, UserError } from '../host/errors.ts';
import { MetadataImage, type Topic } from '../metadata/image.ts';
import { type MetadataRecord, metadataFormat, NewerFormatError } from '../metadata/records.ts';
import { isUnreachable } from '../network/channel.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { LogRecord, RecordBatch } from '../protocol/records/batch.ts';
import type { Uuid } from '../protocol/uuid.ts';
import { Interrupted, Pacer } from '../host/pacer.ts';
import type { MetadataReader, Position } from './metadata-reader.ts';

const RETRY_MS = 500;
const RECONNECT_MS = 50;

function decoded(record: LogRecord): MetadataRecord {
  try {
    return metadataFormat.decode(record);
  } catch (error) {
    if (!(error instanceof NewerFormatError)) throw error;
    throw new UserError(
      'OTTLA_REFUSED_BY_CLUSTER',
      `The cluster's metadata is newer than Kafka 4.4's (${error.message}); use a newer Ottla, or give --release-version 4.4 to kafka-storage.sh format for a new cluster.`,
    );
  }
}

/** Builds a broker's image by fetching the committed metadata log from the controller. */
export class MetadataFollower {
  readonly image = new MetadataImage();
  /** The topics whose removal it has read before `follow`. */
  readonly deletedTopicIds = new Set<Uuid>();
  readonly #read: MetadataReader;
  readonly #pacer: Pacer;
  readonly #retriesReadErrors: () => boolean;
  #next: Position = { offset: 0, epoch: 0 };
  #onChange: ((topics: Topic[]) => void) | undefined;

  /** While `retriesReadErrors` returns true, a disk error in reading the metadata log is retried instead of thrown. */
  constructor(read: MetadataReader, clock: Clock, retriesReadErrors = () => false) {
    this.#retriesReadErrors = retriesReadErrors;
    this.#pacer = new Pacer(clock);
    this.#read = read;
  }

  /** Of the last record in the image. */
  get offset(): number {
    return this.#next.offset - 1;
  }

  /** Once this ends, the image holds all that the controller had committed when it began. */
  async catchUp(): Promise<void> {
    while ((await this.#fetchPatiently(false)) > this.#next.offset);
  }

  /** Follows until `stop`, and reports each step, with the topics that it made, altered or removed. */
  async follow(onChange: (topics: Topic[]) => void): Promise<void> {
    this.#onChange = onChange;
    while (this.#onChange) {
      try {
        await this.#fetchPatiently(true);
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
  async #fetchPatiently(mayWait: boolean): Promise<number> {
    try {
      return await this.#fetch(mayWait);
    } catch (error) {
      const cause = error instanceof KafkaError ? error.cause : error;
      if (systemErrorCode(cause) === undefined || !this.#retriesReadErrors()) throw error;
    }
    return (await this.#sleep(RETRY_MS)) ? Infinity : this.#next.offset;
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
  async #fetch(mayWait: boolean): Promise<number> {
    const { highWatermark, batches, snapshotEnd } = await this.#read(this.#next, mayWait);
    const changed = new Set<Topic>();
    if (snapshotEnd) {
      if (snapshotEnd.offset <= this.#next.offset) return highWatermark;
      this.image.clear(changed);
      for (const batch of batches) this.#apply(batch, 0, changed);
      this.#next = snapshotEnd;
      // Of a topic that was there before and after, only the new form counts.
      this.#report(new Set([...changed].map((topic) => this.image.topicById(topic.id) ?? topic)));
    } else {
      let hasNews = false;
      for (const batch of batches) {
        if (batch.lastOffset < this.#next.offset) continue;
        if (this.#apply(batch, this.#next.offset, changed)) hasNews = true;
        this.#next = { offset: batch.lastOffset + 1, epoch: batch.leaderEpoch };
      }
      if (hasNews) this.#report(changed);
    }
    return highWatermark;
  }

  /** Whether it held anything. An idle quorum writes a record without meaning twice a second. */
  #apply(batch: RecordBatch, fromOffset: number, changed: Set<Topic>): boolean {
    let hasNews = false;
    for (const stored of batch.isControl ? [] : batch.records()) {
      if (stored.offset < fromOffset) continue;
      const record = decoded(stored);
      this.image.apply(record, changed);
      hasNews ||= record.kind !== 'NoOpRecord';
    }
    return hasNews;
  }

  #report(changed: ReadonlySet<Topic>): void {
    if (this.#onChange) return this.#onChange([...changed]);
    for (const { id } of changed) if (!this.image.topicById(id)) this.deletedTopicIds.add(id);
  }
}
