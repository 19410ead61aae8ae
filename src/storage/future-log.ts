import { join } from 'node:path';
import { copyChunk } from '../host/disk.ts';
import { copyRange, readFile, replaceFile, syncFile, withFile, writeFile } from '../host/files.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { StorageContext } from './context.ts';
import { CachedFile } from './file-cache.ts';
import { isCompactionFile } from './inventory.ts';
import type { LogSegment } from './log-segment.ts';
import { checkMemoryLimit } from './memory-limit.ts';
import {
  LEADER_EPOCHS_FILE,
  MOVED_HERE_FILE,
  offsetFileName,
  PARTITION_METADATA_FILE,
  parseOffsetFileName,
  suffixedPartitionName,
  type TopicPartition,
} from './names.ts';
import { PartitionFiles } from './partition-files.ts';
import type { UnifiedLog } from './unified-log.ts';

/** The files that belong to a segment besides its `.log` file. They no longer change once the segment has rolled. */
const COMPANION_KINDS = ['index', 'timeindex', 'txnindex', 'snapshot'] as const;
const REST_SLICE_BYTES = 1024 * 1024;
/** `publish` pauses after renaming the files of this many segments. */
const SEGMENTS_PER_PAUSE = 32;

interface SegmentCopy {
  readonly segment: LogSegment;
  sizeBytes: number;
  /** Whether the segment has rolled, and all its files have been copied. */
  isComplete: boolean;
  /** The suffix of the copy's file names. */
  suffix: '' | '.cleaned';
}

/**
 * The copy of a log in a `<partition>.<id>-future` directory (KIP-113). Kafka appends the batches to a second log. This
 * class copies the files instead, so that the open log can switch to them and keep all its state.
 *
 * Until `publish`, the files have the suffix `.cleaned`, which Kafka and Ottla both remove when they load a log. So
 * whichever finds the directory after a stop or a crash sees an empty future log, and copies again. The methods throw
 * the disk's errors.
 */
export class FutureLog {
  readonly path: string;
  readonly #context: StorageContext;
  readonly #log: UnifiedLog;
  readonly #partition: TopicPartition;
  readonly #logDir: string;
  /** The copies of the log's oldest segments, in order. Only the last can be incomplete. */
  readonly #copies: SegmentCopy[] = [];
  readonly #unsyncedNames = new Set<string>();
  #truncationCount: number;
  #isPublished = false;

  constructor(context: StorageContext, log: UnifiedLog, partition: TopicPartition, logDir: string) {
    this.#context = context;
    this.#log = log;
    this.#partition = partition;
    this.#logDir = logDir;
    this.#truncationCount = log.truncationCount;
    this.path = join(logDir, suffixedPartitionName(partition, 'future', context.random));
  }

  get sizeBytes(): number {
    return this.#copies.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  }

  /** The number of offsets that the copy lacks. */
  get offsetLag(): number {
    const { segments, startOffset, endOffset, truncationCount } = this.#log;
    const last = this.#copies.at(-1);
    const index = last && truncationCount === this.#truncationCount ? segments.all.indexOf(last.segment) : -1;
    if (!last || index < 0) return endOffset - startOffset;
    const scanner = last.segment.scan(Math.max(0, last.segment.indexes.positionAtMost(last.sizeBytes)));
    let header = scanner.next();
    while (header && scanner.position + header.sizeBytes <= last.sizeBytes) header = scanner.next();
    return (
      endOffset -
      Math.max(startOffset, header?.baseOffset ?? segments.all[index + 1]?.baseOffset ?? endOffset)
    );
  }

  /** The files that have been written since the last `sync` began. */
  get unsyncedNames(): ReadonlySet<string> {
    return this.#unsyncedNames;
  }

  get hasCaughtUp(): boolean {
    const [last, { active }] = [this.#copies.at(-1), this.#log.segments];
    return last?.segment === active && last.sizeBytes === active.sizeBytes;
  }

  /** Creates the directory. Kafka does not start on one without a topic id, so it gets its name only once it has one. */
  async create(topicId: Uuid): Promise<void> {
    const { disk, random } = this.#context;
    const draft = join(this.#logDir, suffixedPartitionName(this.#partition, 'delete', random));
    disk.makeDirectory(draft);
    new PartitionFiles(disk, draft).writeTopicId(topicId);
    await syncFile(disk, join(draft, PARTITION_METADATA_FILE));
    await disk.syncDirectory(draft);
    disk.rename(draft, this.path);
    await disk.syncDirectory(this.#logDir);
  }

  /** Copies the next bytes of one segment. Returns their number, and whether that segment is now complete. */
  copySlice(maxBytes: number): { copiedBytes: number; hasCompletedSegment: boolean } {
    const { segments } = this.#log;
    const isInStep = segments.all[this.#copies.length - 1] === this.#copies.at(-1)?.segment;
    if (!isInStep || this.#truncationCount !== this.#log.truncationCount) this.#dropOutdated();
    const copy = this.#currentCopy();
    const { segment, sizeBytes: position, suffix } = copy;
    const length = Math.min(maxBytes, segment.sizeBytes - position);
    if (length > 0) {
      checkMemoryLimit(this.#context, length);
      const [bytes, { modifiedMs }] = [Buffer.allocUnsafe(length), segment];
      copyChunk({ source: segment.file, position, length }, bytes, 0);
      const name = offsetFileName(segment.baseOffset, 'log') + suffix;
      withFile(this.#context.disk, join(this.path, name), 'write', (file) => {
        file.write(bytes, position);
        // Retention uses this time if the records have none.
        file.setModified(modifiedMs);
      });
      this.#unsyncedNames.add(name);
      copy.sizeBytes += length;
    }
    if (segment !== segments.active && copy.sizeBytes === segment.sizeBytes) {
      for (const kind of COMPANION_KINDS)
        this.#copySmallFile(offsetFileName(segment.baseOffset, kind), suffix);
      copy.isComplete = true;
    }
    return { copiedBytes: length, hasCompletedSegment: copy.isComplete };
  }

  /**
   * Whether only recent appends are left to copy. That is not so if segments have been replaced since they were copied,
   * or while a deletion or a compaction that a disk error interrupted has still to be finished.
   */
  isReadyToFinish(): boolean {
    const { segments, directory } = this.#log;
    return (
      !this.#dropOutdated() &&
      segments.all.every(({ file }) => file.path.endsWith('.log')) &&
      !this.#context.disk.list(directory).some(({ name }) => isCompactionFile(name))
    );
  }

  /** Gives the copied files their real names, and adds the marker. No segment may be removed from the log afterwards. */
  async publish(): Promise<void> {
    const { disk } = this.#context;
    await this.sync();
    this.#isPublished = true;
    for (const [index, copy] of this.#copies.entries()) {
      for (const path of this.#pathsOf(copy))
        if (disk.stat(path + copy.suffix)) disk.rename(path + copy.suffix, path);
      copy.suffix = '';
      if ((index + 1) % SEGMENTS_PER_PAUSE === 0) await disk.syncDirectory(this.path);
    }
    writeFile(disk, join(this.path, MOVED_HERE_FILE), '');
    this.#unsyncedNames.add(MOVED_HERE_FILE);
  }

  /** Makes the published copy equal to the log's directory, in one step. */
  copyRest(): void {
    const { disk, files } = this.#context;
    const { directory } = this.#log;
    while (!this.hasCaughtUp) this.copySlice(REST_SLICE_BYTES);
    const complete = new Set(
      this.#copies.flatMap((copy) => (copy.isComplete ? copy.segment.baseOffset : [])),
    );
    for (const { name, isDirectory } of disk.list(directory)) {
      const parsed = parseOffsetFileName(name);
      if (parsed ? parsed.kind === 'log' || complete.has(parsed.offset) : isDirectory) continue;
      if (parsed || name === LEADER_EPOCHS_FILE) this.#copySmallFile(name, '');
      // The other files, such as damaged bytes that were set aside, never change.
      else if (!/\.(deleted|tmp)$/.test(name) && !disk.stat(join(this.path, name))) {
        const source = new CachedFile(files, join(directory, name));
        copyRange(disk, { source, position: 0, length: source.open().size() }, join(this.path, name));
        source.close();
        this.#unsyncedNames.add(name);
      }
    }
  }

  async sync(): Promise<void> {
    const { disk } = this.#context;
    const paths = [...this.#unsyncedNames].map((name) => join(this.path, name));
    this.#unsyncedNames.clear();
    for (const path of paths) if (disk.stat(path)) await syncFile(disk, path);
    if (paths.length > 0) await disk.syncDirectory(this.path);
  }

  #currentCopy(): SegmentCopy {
    const last = this.#copies.at(-1);
    if (last && !last.isComplete) return last;
    const segment = this.#log.segments.all[this.#copies.length]!;
    const suffix = this.#isPublished ? '' : '.cleaned';
    const name = offsetFileName(segment.baseOffset, 'log') + suffix;
    writeFile(this.#context.disk, join(this.path, name), '');
    this.#unsyncedNames.add(name);
    const copy: SegmentCopy = { segment, sizeBytes: 0, isComplete: false, suffix };
    this.#copies.push(copy);
    return copy;
  }

  /**
   * Removes the copies of segments that retention has deleted. It also removes those from the first segment on that
   * compaction has replaced, or all after a truncation, and returns whether there were any of these.
   */
  #dropOutdated(): boolean {
    const { segments, truncationCount } = this.#log;
    const isTruncated = truncationCount !== this.#truncationCount;
    this.#truncationCount = truncationCount;
    const expired = this.#copies.filter(({ segment }) => segment.baseOffset < segments.all[0]!.baseOffset);
    this.#copies.splice(0, expired.length);
    const first = isTruncated ? 0 : this.#copies.findIndex(({ segment }, at) => segment !== segments.all[at]);
    const replaced = first < 0 ? [] : this.#copies.splice(first);
    for (const copy of [...expired, ...replaced])
      for (const path of this.#pathsOf(copy)) this.#context.disk.remove(path + copy.suffix);
    return replaced.length > 0 || this.#copies.length === 0;
  }

  #pathsOf({ segment }: SegmentCopy): string[] {
    return [...COMPANION_KINDS, 'log' as const].map((kind) =>
      join(this.path, offsetFileName(segment.baseOffset, kind)),
    );
  }

  /** A file that has not changed is not written again, so that it stays synced. */
  #copySmallFile(name: string, suffix: string): void {
    const { disk } = this.#context;
    const [bytes, target] = [readFile(disk, join(this.#log.directory, name)), join(this.path, name + suffix)];
    if (!bytes || readFile(disk, target)?.equals(bytes)) return;
    replaceFile(disk, target, bytes);
    this.#unsyncedNames.add(name + suffix);
  }
}
