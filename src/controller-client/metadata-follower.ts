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

const READ_RETRY_MS = 500;
const RECONNECT_MS = 50;

function decodeRecord(record: LogRecord): MetadataRecord {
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

/**
 * Builds a broker's metadata image by replaying the committed metadata log, which it fetches from the controller.
 * Kafka's counterpart is the MetadataLoader.
 */
export class MetadataFollower {
  readonly image = new MetadataImage();
  /** The topics whose deletion was replayed before `follow` was called. */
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

  /** The offset of the last record in the image. */
  get offset(): number {
    return this.#next.offset - 1;
  }

  /** Resolves once the image holds all the records that were committed when this was called. */
  async catchUp(): Promise<void> {
    while ((await this.#fetchWithRetry(false)) > this.#next.offset);
  }

  /**
   * Keeps fetching until `stop`. After each change it calls `onChange` with the topics that were created, altered or
   * deleted.
   */
  async follow(onChange: (topics: Topic[]) => void): Promise<void> {
    this.#onChange = onChange;
    while (this.#onChange) {
      try {
        await this.#fetchWithRetry(true);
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

  /**
   * Returns the high watermark. After a failed read that is to be retried it returns Infinity, so that `catchUp`
   * fetches again.
   */
  async #fetchWithRetry(mayWait: boolean): Promise<number> {
    try {
      return await this.#fetch(mayWait);
    } catch (error) {
      const cause = error instanceof KafkaError ? error.cause : error;
      if (systemErrorCode(cause) === undefined || !this.#retriesReadErrors()) throw error;
    }
    return (await this.#sleep(READ_RETRY_MS)) ? Infinity : this.#next.offset;
  }

  /** Waits for `delayMs`. Returns false if this MetadataFollower was stopped in the meantime. */
  async #sleep(delayMs: number): Promise<boolean> {
    try {
      await this.#pacer.sleep(delayMs);
      return true;
    } catch (error) {
      if (error instanceof Interrupted) return false;
      throw error;
    }
  }

  /**
   * Fetches once, and returns the high watermark. Fetches may overlap, so records that are already applied are skipped.
   */
  async #fetch(mayWait: boolean): Promise<number> {
    const { highWatermark, batches, snapshotEnd } = await this.#read(this.#next, mayWait);
    const changed = new Set<Topic>();
    if (snapshotEnd) {
      if (snapshotEnd.offset <= this.#next.offset) return highWatermark;
      this.image.clear(changed);
      for (const batch of batches) this.#apply(batch, 0, changed);
      this.#next = snapshotEnd;
      // A topic that exists both before and after the snapshot is reported once, in its new state.
      this.#report(new Set([...changed].map((topic) => this.image.topicById(topic.id) ?? topic)));
    } else {
      let hasChanges = false;
      for (const batch of batches) {
        if (batch.lastOffset < this.#next.offset) continue;
        if (this.#apply(batch, this.#next.offset, changed)) hasChanges = true;
        this.#next = { offset: batch.lastOffset + 1, epoch: batch.leaderEpoch };
      }
      if (hasChanges) this.#report(changed);
    }
    return highWatermark;
  }

  /**
   * Applies a batch, and returns whether it held anything but NoOpRecords. An idle quorum writes those twice a second
   * (KIP-835).
   */
  #apply(batch: RecordBatch, fromOffset: number, changed: Set<Topic>): boolean {
    let hasChanges = false;
    if (batch.isControl) for (const stored of batch.records()) this.image.applyControlRecord(stored);
    for (const stored of batch.isControl ? [] : batch.records()) {
      if (stored.offset < fromOffset) continue;
      const record = decodeRecord(stored);
      this.image.apply(record, changed);
      hasChanges ||= record.kind !== 'NoOpRecord';
    }
    return hasChanges;
  }

  #report(changed: ReadonlySet<Topic>): void {
    if (this.#onChange) return this.#onChange([...changed]);
    for (const { id } of changed) if (!this.image.topicById(id)) this.deletedTopicIds.add(id);
  }
}
