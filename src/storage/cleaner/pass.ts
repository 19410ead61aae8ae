import { syncFile } from '../../host/files.ts';
import { inParallel } from '../../host/parallel.ts';
import type { LogRecord, RecordBatch } from '../../protocol/records/batch.ts';
import type { StorageContext } from '../context.ts';
import { DamagedFileError } from '../damage.ts';
import type { Log } from '../log.ts';
import { BULK_WINDOW_BYTES } from '../scanner.ts';
import { MAX_RELATIVE_OFFSET, Segment } from '../segment.ts';
import type { AbortedTransaction } from '../transaction-index.ts';
import { KeyMap } from './key-map.ts';
import { Interrupted, type Pacer } from '../../host/pacer.ts';
import type { Plan } from './plan.ts';
import { Swap } from './swap.ts';
import { thinnedBatch } from './thinned-batch.ts';
import { TransactionFates } from './transactions.ts';

const LONG_MAX = 2n ** 63n - 1n;

const bytesOf = ({ key, value }: LogRecord): number => (key?.length ?? 0) + (value?.length ?? 0);

/**
 * One compaction of one log. Kafka's class is Cleaner.
 *
 * The pass first reads the dirty range, and builds an OffsetMap from each key to its latest offset. It then rewrites
 * the log from its first segment to the end of the mapped range, one group of segments at a time. The rewrite drops
 * superseded records, records without a key, and the records of aborted transactions.
 *
 * A tombstone stays until its batch's delete horizon, which the first pass that keeps it sets to `delete.retention.ms`
 * from then (KIP-534). A transaction marker gets a delete horizon once none of its transaction's batches is left.
 *
 * The pass never reads the active segment, so appends and fetches continue between its slices of work.
 */
export class Pass {
  readonly #context: StorageContext;
  readonly #log: Log;
  readonly #pacer: Pacer;
  readonly #plan: Plan;
  readonly #keys: KeyMap;
  readonly #nowMs: number;
  /**
   * The offset map covers the dirty records below this offset. It stops short of the plan's end if the map fills up.
   */
  #mappedOffset: number;
  #swap: Swap | undefined;

  constructor(context: StorageContext, log: Log, pacer: Pacer, plan: Plan, keyMapBytes: number) {
    this.#context = context;
    this.#log = log;
    this.#pacer = pacer;
    this.#plan = plan;
    this.#keys = new KeyMap(keyMapBytes, plan.endOffset - plan.firstDirtyOffset);
    this.#nowMs = context.clock.nowMs();
    this.#mappedOffset = plan.firstDirtyOffset;
  }

  /** The swap that a failure interrupted, if any. It must be finished before the log's segments change again. */
  get unfinishedSwap(): Swap | undefined {
    return this.#swap;
  }

  /** Returns the offset up to which the log is now clean, or undefined if the log could not be flushed first. */
  async run(): Promise<number | undefined> {
    const log = this.#log;
    // A record may be removed only after the record that supersedes it has been synced to disk.
    await log.flush();
    this.#checkGoesOn();
    if (log.recoveryPoint < this.#plan.endOffset) return undefined;

    const aborted = log.segments.all.flatMap((segment) => segment.aborted);
    await this.#mapKeys(new TransactionFates(aborted));
    const fates = new TransactionFates(aborted);
    for (const group of this.#groups()) {
      this.#swap = new Swap(this.#context, log, await this.#rewrite(group, fates), group);
      await this.#swap.carryOut(() => this.#checkGoesOn());
      this.#swap = undefined;
    }
    return this.#mappedOffset;
  }

  async #mapKeys(fates: TransactionFates): Promise<void> {
    const { firstDirtyOffset, endOffset } = this.#plan;
    for (const segment of this.#log.segments.between(firstDirtyOffset, endOffset)) {
      for (const batch of intactBatches(segment, firstDirtyOffset)) {
        const counts = !batch.isControl && !fates.isAborted(batch);
        for (const record of counts ? batch.records() : []) {
          if (record.key !== null && record.offset >= firstDirtyOffset) {
            if (this.#keys.isFull) return;
            this.#keys.set(record.key, record.offset);
            this.#mappedOffset = record.offset + 1;
          }
          if (this.#pacer.spend(bytesOf(record))) await this.#pause();
        }
        this.#mappedOffset = Math.max(this.#mappedOffset, batch.lastOffset + 1);
        if (this.#pacer.spend(batch.sizeBytes)) await this.#pause();
      }
    }
    this.#mappedOffset = endOffset;
  }

  /**
   * Groups consecutive segments that would fit in one segment even if nothing were removed, as Kafka's
   * `groupSegmentsBySize` does. Each group is rewritten as one segment.
   */
  #groups(): Segment[][] {
    const { segments, config } = this.#log;
    const all = segments.between(0, this.#mappedOffset);
    const limits = [config.segmentBytes, config.segmentIndexBytes, config.segmentIndexBytes];
    const groups: { members: Segment[]; sizes: number[] }[] = [];
    for (const [index, segment] of all.entries()) {
      const own = [segment.sizeBytes, ...segment.indexes.sizesBytes];
      const last = groups.at(-1);
      const sizes = own.map((size, kind) => size + (last?.sizes[kind] ?? 0));
      const span =
        (all[index + 1]?.baseOffset ?? this.#plan.endOffset) - 1 - (last?.members[0]?.baseOffset ?? 0);
      const fits = sizes.every((size, kind) => size <= (limits[kind] as number));
      if (last && fits && (segment.sizeBytes === 0 || span <= MAX_RELATIVE_OFFSET)) {
        last.members.push(segment);
        last.sizes = sizes;
      } else {
        groups.push({ members: [segment], sizes: own });
      }
    }
    return groups.map(({ members }) => members);
  }

  /** Writes the retained batches of the group into one `.cleaned` segment, and syncs its files. */
  async #rewrite(group: readonly Segment[], fates: TransactionFates): Promise<Segment> {
    const [{ disk, files }, log] = [this.#context, this.#log];
    const cleaned = new Segment(files, log.directory, (group[0] as Segment).baseOffset, '.cleaned');
    try {
      cleaned.create();
      const indexEntries: AbortedTransaction[] = [];
      for (const segment of group) {
        for (const batch of intactBatches(segment, 0)) {
          const left = await this.#thin(batch, fates, indexEntries);
          if (left) cleaned.append(left, log.config.indexIntervalBytes);
          if (this.#pacer.spend(batch.sizeBytes)) await this.#pause();
        }
      }
      cleaned.seal();
      cleaned.replaceAborted(indexEntries);
      // Retention uses the file's modification time if the records have no timestamps.
      cleaned.file.openForWriting().setModified((group.at(-1) as Segment).modifiedMs);
      await inParallel(cleaned.paths().map((path) => () => syncFile(disk, path)));
      this.#checkGoesOn();
      return cleaned;
    } catch (error) {
      cleaned.retire();
      // Once the log is closed, its paths may belong to a new topic of the same name.
      if (!log.isRetired) for (const path of cleaned.paths()) disk.remove(path);
      throw error;
    }
  }

  /** Returns the batch itself, a copy with only the retained records, or undefined if the whole batch is removed. */
  async #thin(
    batch: RecordBatch,
    fates: TransactionFates,
    indexEntries: AbortedTransaction[],
  ): Promise<RecordBatch | undefined> {
    const deleteHorizon = batch.hasDeleteHorizon ? batch.baseTimestamp : undefined;
    const isPastHorizon = deleteHorizon !== undefined && deleteHorizon <= this.#nowMs;
    const { isSpent, indexEntry } = batch.isControl
      ? fates.end(batch)
      : { isSpent: false, indexEntry: undefined };
    if (indexEntry) indexEntries.push(indexEntry);
    const isVoid = batch.isControl ? isSpent && isPastHorizon : fates.isAborted(batch);

    const survivors = [];
    let isWhole = true;
    for (const record of isVoid ? [] : batch.records()) {
      if (batch.isControl || this.#survives(record, isPastHorizon)) survivors.push(record);
      else isWhole = false;
      if (this.#pacer.spend(bytesOf(record))) await this.#pause();
    }
    if (survivors.length === 0)
      return this.#log.needsHeaderOf(batch) ? thinnedBatch(batch, [], undefined) : undefined;
    // Consumers get `delete.retention.ms` from now to read a tombstone, or a marker whose transaction has no data left.
    const startsHorizon =
      deleteHorizon === undefined && (isSpent || survivors.some(({ value }) => value === null));
    if (!startsHorizon) return isWhole ? batch : thinnedBatch(batch, survivors, deleteHorizon);
    const horizon = BigInt(this.#nowMs) + BigInt(this.#log.config.deleteRetentionMs);
    return thinnedBatch(batch, survivors, horizon > LONG_MAX ? LONG_MAX : horizon);
  }

  #survives({ offset, key, value }: LogRecord, isPastHorizon: boolean): boolean {
    if (offset >= this.#mappedOffset) return true;
    return key !== null && (value !== null || !isPastHorizon) && offset >= this.#keys.get(key);
  }

  async #pause(): Promise<void> {
    await this.#pacer.sleep(0);
    this.#checkGoesOn();
  }

  #checkGoesOn(): void {
    if (this.#log.isRetired || this.#pacer.isStopped) throw new Interrupted();
  }
}

/**
 * Throws at a damaged batch, which ends the pass. A rewrite would give the damaged batch a valid CRC, or drop the
 * batches after it.
 */
function* intactBatches(segment: Segment, fromOffset: number): Iterable<RecordBatch> {
  const scanner = segment.scan(segment.positionOf(fromOffset), BULK_WINDOW_BYTES);
  for (let batch; (batch = scanner.nextIntact());) yield batch;
  if (scanner.position < segment.sizeBytes) {
    throw new DamagedFileError(segment.file.path, scanner.position, 'no intact batch starts there');
  }
}
