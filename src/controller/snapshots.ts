import { join } from 'node:path';
import { messageOf, systemErrorCode } from '../host/errors.ts';
import { readFile, syncFile, writeFile } from '../host/files.ts';
import {
  encodeSnapshot,
  parseSnapshotFileName,
  snapshotFileName,
  type SnapshotId,
} from '../metadata/snapshot.ts';
import type { StoredMetadata } from '../metadata/stored.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { StorageContext } from '../storage/context.ts';
import type { Log } from '../storage/log.ts';

/** A shorter log replays in a few milliseconds. */
const MIN_LOG_BYTES = 64 * 1024;

/**
 * Replaces the metadata log's past with a snapshot once the log has outgrown the last one. So a start reads at most
 * about twice what the cluster holds, however long its history.
 */
export class Snapshots {
  readonly #context: StorageContext;
  readonly #log: Log;
  readonly #stored: StoredMetadata;
  readonly #maxLogBytes: number;
  #latest: StoredMetadata['snapshot'];
  /** `log.appendedBytes` as it stood at the latest snapshot. It is negative for one from before this start. */
  #appendedBytesThen: number;
  #writing: Promise<void> | undefined;

  /** `stored.image` is the controller's, which always stands at the log's end. */
  constructor(context: StorageContext, log: Log, stored: StoredMetadata, maxLogBytes: number) {
    this.#context = context;
    this.#log = log;
    this.#stored = stored;
    this.#maxLogBytes = maxLogBytes;
    this.#latest = stored.snapshot;
    this.#appendedBytesThen = -stored.bytesSinceSnapshot;
  }

  get latest(): SnapshotId | undefined {
    return this.#latest;
  }

  /** Undefined if a later snapshot has replaced it. */
  read(id: SnapshotId): Buffer | undefined {
    return readFile(this.#context.disk, join(this.#log.directory, snapshotFileName(id)));
  }

  async idle(): Promise<void> {
    await this.#writing;
  }

  /** Ends once a snapshot that was due has been written. It rejects only on a bug. */
  async writeIfDue(): Promise<void> {
    if (this.#writing) return;
    const dueBytes = Math.min(this.#maxLogBytes, Math.max(MIN_LOG_BYTES, this.#latest?.sizeBytes ?? 0));
    if (this.#log.appendedBytes - this.#appendedBytesThen < dueBytes || this.#stored.image.isInTransaction)
      return;
    await (this.#writing = this.#write()
      .catch((error: unknown) => {
        if (!(error instanceof KafkaError) && systemErrorCode(error) === undefined) throw error;
        this.#context.logger.error({ problem: messageOf(error) }, 'Could not write a metadata snapshot');
      })
      .finally(() => (this.#writing = undefined)));
  }

  /** Nothing is deleted before the snapshot, and the log up to it, would survive a power cut. */
  async #write(): Promise<void> {
    const [{ disk, clock }, log] = [this.#context, this.#log];
    const id = { endOffset: log.endOffset, epoch: log.epochs.latest ?? 0 };
    const { image, quorumRecords } = this.#stored;
    const bytes = encodeSnapshot(image, [...quorumRecords.values()], id.epoch, clock.nowMs());
    this.#appendedBytesThen = log.appendedBytes;
    log.roll();
    await log.flush();
    // The log has reported why.
    if (log.recoveryPoint < id.endOffset) return;

    const path = join(log.directory, snapshotFileName(id));
    writeFile(disk, `${path}.part`, bytes);
    await syncFile(disk, `${path}.part`);
    disk.rename(`${path}.part`, path);
    await disk.syncDirectory(log.directory);
    this.#latest = { ...id, sizeBytes: bytes.length };

    log.advanceStart(id.endOffset);
    while (log.dropHiddenSegment());
    for (const { name } of disk.list(log.directory)) {
      const other = parseSnapshotFileName(name.replace(/\.part$/, ''));
      if (other && other.endOffset < id.endOffset) disk.remove(join(log.directory, name));
    }
  }
}
