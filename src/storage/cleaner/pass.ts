import { syncFile } from '../../host/files.ts';
import { inParallel } from '../../host/parallel.ts';
import type { LogRecord, RecordBatch } from '../../protocol/records/batch.ts';
import type { StorageContext } from '../context.ts';
import { DamagedFileError } from '../damage.ts';
import type { UnifiedLog } from '../unified-log.ts';
import { BULK_WINDOW_BYTES } from '../scanner.ts';
import { MAX_RELATIVE_OFFSET, LogSegment } from '../log-segment.ts';
import type { AbortedTransaction } from '../transaction-index.ts';
import { OffsetMap } from './offset-map.ts';
import { Interrupted, type Pacer } from '../../host/pacer.ts';
import type { CleaningPlan } from './plan.ts';
import { SegmentSwap } from './swap.ts';
import { buildRetainedBatch } from './retained-batch.ts';
import { CleanedTransactionMetadata } from './cleaned-transaction-metadata.ts';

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
 * The pass never reads the active segment, so appends and fetches continue whenever the pass pauses.
 */
export class CleaningPass {
  readonly #context: StorageContext;
  readonly #log: UnifiedLog;
  readonly #pacer: Pacer;
  readonly #plan: CleaningPlan;
  readonly #offsetMap: OffsetMap;
  readonly #nowMs: number;
  /**
   * The offset map covers the dirty records below this offset. It stops short of the plan's end if the map fills up.
   */
  #mappedOffset: number;
  #swap: SegmentSwap | undefined;

  constructor(
    context: StorageContext,
    log: UnifiedLog,
    pacer: Pacer,
    plan: CleaningPlan,
    offsetMapBytes: number,
  ) {
    this.#context = context;
    this.#log = log;
    this.#pacer = pacer;
    this.#plan = plan;
    this.#offsetMap = new OffsetMap(offsetMapBytes, plan.endOffset - plan.firstDirtyOffset);
    this.#nowMs = context.clock.nowMs();
    this.#mappedOffset = plan.firstDirtyOffset;
  }

  /** The swap that a failure interrupted, if any. It must be finished before the log's segments change again. */
  get unfinishedSwap(): SegmentSwap | undefined {
    return this.#swap;
  }

  /** Returns the offset up to which the log is now clean, or undefined if the log could not be flushed first. */
  async run(): Promise<number | undefined> {
    const log = this.#log;
    // A record may be removed only after the record that supersedes it has been synced to disk.
    await log.flush();
    this.#throwIfInterrupted();
    if (log.recoveryPoint < this.#plan.endOffset) return undefined;

    const aborted = log.segments.all.flatMap((segment) => segment.aborted);
    await this.#buildOffsetMap(new CleanedTransactionMetadata(aborted));
    const transactions = new CleanedTransactionMetadata(aborted);
    for (const group of this.#groupSegmentsBySize()) {
      this.#swap = new SegmentSwap(this.#context, log, await this.#cleanSegments(group, transactions), group);
      await this.#swap.run(() => this.#throwIfInterrupted());
      this.#swap = undefined;
    }
    return this.#mappedOffset;
  }

  async #buildOffsetMap(transactions: CleanedTransactionMetadata): Promise<void> {
    const { firstDirtyOffset, endOffset } = this.#plan;
    for (const segment of this.#log.segments.between(firstDirtyOffset, endOffset)) {
      for (const batch of intactBatches(segment, firstDirtyOffset)) {
        const isLiveData = !batch.isControl && !transactions.isAborted(batch);
        for (const record of isLiveData ? batch.records() : []) {
          if (record.key !== null && record.offset >= firstDirtyOffset) {
            if (this.#offsetMap.isFull) return;
            this.#offsetMap.set(record.key, record.offset);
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
  #groupSegmentsBySize(): LogSegment[][] {
    const { segments, config } = this.#log;
    const all = segments.between(0, this.#mappedOffset);
    const limits = [config.segmentBytes, config.segmentIndexBytes, config.segmentIndexBytes];
    const groups: { members: LogSegment[]; sizes: number[] }[] = [];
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
  async #cleanSegments(
    group: readonly LogSegment[],
    transactions: CleanedTransactionMetadata,
  ): Promise<LogSegment> {
    const [{ disk, files }, log] = [this.#context, this.#log];
    const cleaned = new LogSegment(files, log.directory, (group[0] as LogSegment).baseOffset, '.cleaned');
    try {
      cleaned.create();
      const indexEntries: AbortedTransaction[] = [];
      for (const segment of group) {
        for (const batch of intactBatches(segment, 0)) {
          const filtered = await this.#filterBatch(batch, transactions, indexEntries);
          if (filtered) cleaned.append(filtered, log.config.indexIntervalBytes);
          if (this.#pacer.spend(batch.sizeBytes)) await this.#pause();
        }
      }
      cleaned.seal();
      cleaned.replaceAborted(indexEntries);
      // Retention uses the file's modification time if the records have no timestamps.
      cleaned.file.openForWriting().setModified((group.at(-1) as LogSegment).modifiedMs);
      await inParallel(cleaned.paths().map((path) => () => syncFile(disk, path)));
      this.#throwIfInterrupted();
      return cleaned;
    } catch (error) {
      cleaned.closePermanently();
      // Once the log is closed, its paths may belong to a new topic of the same name.
      if (!log.isClosed) for (const path of cleaned.paths()) disk.remove(path);
      throw error;
    }
  }

  /** Returns the batch itself, a copy with only the retained records, or undefined if the whole batch is removed. */
  async #filterBatch(
    batch: RecordBatch,
    transactions: CleanedTransactionMetadata,
    indexEntries: AbortedTransaction[],
  ): Promise<RecordBatch | undefined> {
    const deleteHorizon = batch.hasDeleteHorizon ? batch.baseTimestamp : undefined;
    const isPastHorizon = deleteHorizon !== undefined && deleteHorizon <= this.#nowMs;
    const { isDiscardable, indexEntry } = batch.isControl
      ? transactions.onControlBatch(batch)
      : { isDiscardable: false, indexEntry: undefined };
    if (indexEntry) indexEntries.push(indexEntry);
    const discardsAllRecords = batch.isControl
      ? isDiscardable && isPastHorizon
      : transactions.isAborted(batch);

    const retained = [];
    let isWhole = true;
    for (const record of discardsAllRecords ? [] : batch.records()) {
      if (batch.isControl || this.#shouldRetainRecord(record, isPastHorizon)) retained.push(record);
      else isWhole = false;
      if (this.#pacer.spend(bytesOf(record))) await this.#pause();
    }
    if (retained.length === 0)
      return this.#log.mustRetainEmptyBatch(batch) ? buildRetainedBatch(batch, [], undefined) : undefined;
    // The delete horizon is the time after which a tombstone, or a marker whose transaction has no data left, is
    // removed. The first pass that keeps such a record gives consumers `delete.retention.ms` from now to read it.
    const startsHorizon =
      deleteHorizon === undefined && (isDiscardable || retained.some(({ value }) => value === null));
    if (!startsHorizon) return isWhole ? batch : buildRetainedBatch(batch, retained, deleteHorizon);
    const horizon = BigInt(this.#nowMs) + BigInt(this.#log.config.deleteRetentionMs);
    return buildRetainedBatch(batch, retained, horizon > LONG_MAX ? LONG_MAX : horizon);
  }

  #shouldRetainRecord({ offset, key, value }: LogRecord, isPastHorizon: boolean): boolean {
    if (offset >= this.#mappedOffset) return true;
    return key !== null && (value !== null || !isPastHorizon) && offset >= this.#offsetMap.get(key);
  }

  async #pause(): Promise<void> {
    await this.#pacer.sleep(0);
    this.#throwIfInterrupted();
  }

  #throwIfInterrupted(): void {
    if (this.#log.isClosed || this.#pacer.isStopped) throw new Interrupted();
  }
}

/**
 * Throws at a damaged batch, which ends the pass. A rewrite would give the damaged batch a valid CRC, or drop the
 * batches after it.
 */
function* intactBatches(segment: LogSegment, fromOffset: number): Iterable<RecordBatch> {
  const scanner = segment.scan(segment.positionOf(fromOffset), BULK_WINDOW_BYTES);
  for (let batch; (batch = scanner.nextIntact());) yield batch;
  if (scanner.position < segment.sizeBytes) {
    throw new DamagedFileError(segment.file.path, scanner.position, 'no intact batch starts there');
  }
}
