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
import type { UnifiedLog } from '../storage/unified-log.ts';

/** No snapshot is written for fewer new log bytes than this, because they replay in a few milliseconds. */
const MIN_LOG_BYTES = 64 * 1024;

/**
 * Writes metadata snapshots (KIP-630) and deletes the log segments that they replace, like Kafka's
 * SnapshotGenerator. A snapshot is due when the log since the last snapshot is larger than that snapshot, or
 * reaches `metadata.log.max.record.bytes.between.snapshots`. So a start reads at most about twice the size of
 * the current metadata, however long the cluster's history is.
 */
export class SnapshotGenerator {
  readonly #context: StorageContext;
  readonly #log: UnifiedLog;
  readonly #stored: StoredMetadata;
  readonly #maxLogBytes: number;
  #latest: StoredMetadata['snapshot'];
  /**
   * The value of `log.appendedBytes` at the latest snapshot. It is negative if that snapshot was written
   * before this start.
   */
  #appendedBytesAtSnapshot: number;
  #writing: Promise<void> | undefined;

  /**
   * `stored.image` must be the controller's own image, which always includes every record up to the log end
   * offset.
   */
  constructor(context: StorageContext, log: UnifiedLog, stored: StoredMetadata, maxLogBytes: number) {
    this.#context = context;
    this.#log = log;
    this.#stored = stored;
    this.#maxLogBytes = maxLogBytes;
    this.#latest = stored.snapshot;
    this.#appendedBytesAtSnapshot = -stored.bytesSinceSnapshot;
  }

  get latest(): SnapshotId | undefined {
    return this.#latest;
  }

  /** Returns a snapshot's bytes, or undefined if a later snapshot has replaced it. */
  read(id: SnapshotId): Buffer | undefined {
    return readFile(this.#context.disk, join(this.#log.directory, snapshotFileName(id)));
  }

  async idle(): Promise<void> {
    await this.#writing;
  }

  /**
   * Writes a snapshot if one is due, and resolves when it is written. A disk error is only logged, so the
   * promise rejects only because of a bug.
   */
  async writeIfDue(): Promise<void> {
    if (this.#writing) return;
    const dueBytes = Math.min(this.#maxLogBytes, Math.max(MIN_LOG_BYTES, this.#latest?.sizeBytes ?? 0));
    if (
      this.#log.appendedBytes - this.#appendedBytesAtSnapshot < dueBytes ||
      this.#stored.image.isInTransaction
    )
      return;
    await (this.#writing = this.#write()
      .catch((error: unknown) => {
        if (!(error instanceof KafkaError) && systemErrorCode(error) === undefined) throw error;
        this.#context.logger.error({ problem: messageOf(error) }, 'Could not write a metadata snapshot');
      })
      .finally(() => (this.#writing = undefined)));
  }

  /**
   * Old segments and snapshots are deleted only after the new snapshot, and the log up to its end offset, are
   * synced to disk.
   */
  async #write(): Promise<void> {
    const [{ disk, clock }, log] = [this.#context, this.#log];
    const id = { endOffset: log.endOffset, epoch: log.epochs.latest ?? 0 };
    const { image, quorumRecords } = this.#stored;
    const bytes = encodeSnapshot(image, [...quorumRecords.values()], id.epoch, clock.nowMs());
    this.#appendedBytesAtSnapshot = log.appendedBytes;
    log.roll();
    await log.flush();
    // The flush failed, and the log has already reported the error.
    if (log.recoveryPoint < id.endOffset) return;

    const path = join(log.directory, snapshotFileName(id));
    writeFile(disk, `${path}.part`, bytes);
    await syncFile(disk, `${path}.part`);
    disk.rename(`${path}.part`, path);
    await disk.syncDirectory(log.directory);
    this.#latest = { ...id, sizeBytes: bytes.length };

    log.maybeIncrementLogStartOffset(id.endOffset);
    while (log.deleteSegmentBeforeStart());
    for (const { name } of disk.list(log.directory)) {
      const other = parseSnapshotFileName(name.replace(/\.part$/, ''));
      if (other && other.endOffset < id.endOffset) disk.remove(join(log.directory, name));
    }
  }
}
