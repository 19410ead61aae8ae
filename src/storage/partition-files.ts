import { join } from 'node:path';
import type { Disk } from '../host/disk.ts';
import { systemErrorCode } from '../host/errors.ts';
import { readFile, replaceFile, syncFile, writeFile } from '../host/files.ts';
import { inParallel } from '../host/parallel.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { LeaderEpochFileCache } from './leader-epoch-file-cache.ts';
import { LEADER_EPOCHS_FILE, offsetFileName, PARTITION_METADATA_FILE } from './names.ts';
import { encodeProducerSnapshot } from './producer-snapshot.ts';
import type { ProducerStateManager } from './producer-state-manager.ts';
import type { LogSegment } from './log-segment.ts';

/** Returns the topic id in a directory's `partition.metadata`, or undefined if the file is missing or malformed. */
export function readTopicId(disk: Disk, directory: string): Uuid | undefined {
  const text = readFile(disk, join(directory, PARTITION_METADATA_FILE))?.toString('latin1');
  return /^version: 0\r?\ntopic_id: ([\w-]{22})\s*$/.exec(text ?? '')?.[1];
}

/** Writes a partition's small files, and tracks which of the partition's files the next sync must cover. */
export class PartitionFiles {
  #directory: string;
  readonly #disk: Disk;
  readonly #unsynced = new Set<string>();
  #hasFailedSync = false;

  constructor(disk: Disk, directory: string) {
    this.#disk = disk;
    this.#directory = directory;
  }

  get directory(): string {
    return this.#directory;
  }

  /** Switches to a copy of the directory, in which only the named files have not been synced. */
  relocate(directory: string, unsyncedNames: Iterable<string>): void {
    this.#directory = directory;
    this.#unsynced.clear();
    // One file is always marked, so that the next sync also covers the rename of the directory.
    for (const name of [PARTITION_METADATA_FILE, ...unsyncedNames]) this.markUnsynced(join(directory, name));
  }

  /**
   * Whether a sync has failed in a way that leaves the disk's contents unknown. A failure to open a file does not
   * count, unless the file is gone.
   */
  get hasFailedSync(): boolean {
    return this.#hasFailedSync;
  }

  writeTopicId(topicId: Uuid): void {
    this.#replace(PARTITION_METADATA_FILE, `version: 0\ntopic_id: ${topicId}`);
  }

  writeEpochs(epochs: LeaderEpochFileCache): void {
    this.#replace(LEADER_EPOCHS_FILE, epochs.toCheckpoint());
  }

  /**
   * Writes a producer snapshot in place, without a rename. Its CRC exposes a torn write, and recovery can rebuild it.
   */
  writeProducers(producers: ProducerStateManager, endOffset: number): void {
    const path = join(this.directory, offsetFileName(endOffset, 'snapshot'));
    this.markUnsynced(path);
    try {
      writeFile(this.#disk, path, encodeProducerSnapshot(producers.toEntries()));
    } catch (error) {
      this.#disk.remove(path);
      throw error;
    }
  }

  markSegmentUnsynced(segment: LogSegment): void {
    for (const file of [segment.file, ...segment.indexes.files]) this.markUnsynced(file.path);
    this.markUnsynced(segment.pathOf('txnindex'));
  }

  /**
   * Notes that the file was created, replaced, renamed or removed, so that the next sync covers it and its directory.
   */
  markUnsynced(path: string): void {
    this.#unsynced.add(path);
  }

  /**
   * Syncs the active segment's `.log` file and every marked file. If any file was marked, it also syncs the partition's
   * directory and the data directory. After a failure, all the files stay marked.
   */
  async sync(active: LogSegment): Promise<void> {
    const [disk, marked] = [this.#disk, [...this.#unsynced]];
    this.#unsynced.clear();
    // A file may have been deleted after `markUnsynced` was called for it. The active segment is missing only if
    // another program removed it.
    const syncs = marked
      .filter((path) => path !== active.file.path)
      .map((path) => async () => disk.stat(path) && syncFile(disk, path));
    syncs.push(() => syncFile(disk, active.file.path));
    if (marked.length > 0) {
      syncs.push(() => disk.syncDirectory(this.directory));
      syncs.push(() => disk.syncDirectory(join(this.directory, '..')));
    }
    try {
      await inParallel(
        syncs.map((sync) => () => sync().catch((error: unknown) => this.#noteSyncFailure(error))),
      );
    } catch (error) {
      for (const path of marked) this.#unsynced.add(path);
      throw error;
    }
  }

  #noteSyncFailure(error: unknown): never {
    const { syscall = '' } = error as { syscall?: string };
    this.#hasFailedSync ||= !['open', 'stat'].includes(syscall) || systemErrorCode(error) === 'ENOENT';
    throw error;
  }

  #replace(name: string, content: string): void {
    const path = join(this.directory, name);
    replaceFile(this.#disk, path, content);
    this.markUnsynced(path);
  }
}
