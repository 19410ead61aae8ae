import { join } from 'node:path';
import type { Disk } from '../host/disk.ts';
import { systemErrorCode } from '../host/errors.ts';
import { readFile, replaceFile, syncFile, writeFile } from '../host/files.ts';
import { inParallel } from '../host/parallel.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { LeaderEpochs } from './leader-epochs.ts';
import { LEADER_EPOCHS_FILE, offsetFileName, PARTITION_METADATA_FILE } from './names.ts';
import { encodeProducerSnapshot } from './producer-snapshot.ts';
import type { Producers } from './producers.ts';
import type { Segment } from './segment.ts';

/** The id in a directory's `partition.metadata`, unless that is missing or unreadable. */
export function readTopicId(disk: Disk, directory: string): Uuid | undefined {
  const text = readFile(disk, join(directory, PARTITION_METADATA_FILE))?.toString('latin1');
  return /^version: 0\r?\ntopic_id: ([\w-]{22})\s*$/.exec(text ?? '')?.[1];
}

/** Writes a partition's small files, and remembers which of its files and entries the next sync must cover. */
export class PartitionFiles {
  readonly directory: string;
  readonly #disk: Disk;
  readonly #unsynced = new Set<string>();
  #isInDoubt = false;

  constructor(disk: Disk, directory: string) {
    this.#disk = disk;
    this.directory = directory;
  }

  /** Whether a sync has failed in a way that leaves unknown what the disk holds. One that could not begin does not. */
  get isInDoubt(): boolean {
    return this.#isInDoubt;
  }

  writeTopicId(topicId: Uuid): void {
    this.#replace(PARTITION_METADATA_FILE, `version: 0\ntopic_id: ${topicId}`);
  }

  writeEpochs(epochs: LeaderEpochs): void {
    this.#replace(LEADER_EPOCHS_FILE, epochs.toCheckpoint());
  }

  /** Not by rename: its CRC exposes a torn one, and the log can make it again. */
  writeProducers(producers: Producers, endOffset: number): void {
    const path = join(this.directory, offsetFileName(endOffset, 'snapshot'));
    this.noteEntry(path);
    try {
      writeFile(this.#disk, path, encodeProducerSnapshot(producers.toEntries()));
    } catch (error) {
      this.#disk.remove(path);
      throw error;
    }
  }

  noteSealed(segment: Segment): void {
    for (const file of [segment.file, ...segment.indexes.files]) this.noteEntry(file.path);
    this.noteEntry(segment.pathOf('txnindex'));
  }

  /** The file was made, replaced or renamed. */
  noteEntry(path: string): void {
    this.#unsynced.add(path);
  }

  /** Syncs all that was noted, and the active segment's batches. If that fails, it all stays noted. */
  async sync(active: Segment): Promise<void> {
    const [disk, noted] = [this.#disk, [...this.#unsynced]];
    this.#unsynced.clear();
    // A noted file may have been deleted since. The active segment cannot, unless the directory was taken from us.
    const syncs = noted
      .filter((path) => path !== active.file.path)
      .map((path) => async () => disk.stat(path) && syncFile(disk, path));
    syncs.push(() => syncFile(disk, active.file.path));
    if (noted.length > 0) {
      syncs.push(() => disk.syncDirectory(this.directory));
      syncs.push(() => disk.syncDirectory(join(this.directory, '..')));
    }
    try {
      await inParallel(syncs.map((sync) => () => sync().catch((error: unknown) => this.#judge(error))));
    } catch (error) {
      for (const path of noted) this.#unsynced.add(path);
      throw error;
    }
  }

  #judge(error: unknown): never {
    const { syscall = '' } = error as { syscall?: string };
    this.#isInDoubt ||= !['open', 'stat'].includes(syscall) || systemErrorCode(error) === 'ENOENT';
    throw error;
  }

  #replace(name: string, content: string): void {
    const path = join(this.directory, name);
    replaceFile(this.#disk, path, content);
    this.noteEntry(path);
  }
}
