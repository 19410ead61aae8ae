/**
 * Reads every batch of a segment or a metadata snapshot. At damaged bytes it reports a fault, searches for
 * the next intact batch, and continues there.
 */
import type { DiskFile, FileRange } from '../../host/disk.ts';
import { MAX_DECOMPRESSED_BYTES } from '../../protocol/compression/index.ts';
import { KafkaError, MalformedError } from '../../protocol/errors.ts';
import { BATCH_HEADER_BYTES, type RecordBatch } from '../../protocol/records/batch.ts';
import { storedBatch } from '../../protocol/records/legacy.ts';
import { findNextIntactBatch } from '../../storage/find-intact-batch.ts';
import { BatchScanner, BULK_WINDOW_BYTES } from '../../storage/scanner.ts';
import { type BatchSummary, summarizeBatch, type BatchVisitor } from './batch-summary.ts';
import type { VerifyContext } from './context.ts';
import { firstNonZero } from './files.ts';
import { count } from '../../host/wording.ts';
import { RESTORE_FILE, formatBytes, asClause } from './wording.ts';

const TORN_TAIL_ADVICE =
  'This is a torn tail: the next start of Ottla truncates it and saves the bytes in a .damaged file. Kafka truncates it only after an unclean shutdown.';
const RESTORE_BEFORE_START =
  'Restore the file from a copy or a replica before the next start: log recovery would truncate the log here, and remove all later records from it.';

export interface BatchFile {
  readonly path: string;
  /**
   * `active` is the newest segment of a log, `sealed` is any older segment, and `snapshot` is a metadata
   * snapshot.
   */
  readonly kind: 'sealed' | 'active' | 'snapshot';
  /**
   * Returns whether a file of this size may end in zeros that Kafka wrote because of the `preallocate`
   * config.
   */
  readonly mayBePreallocated?: (sizeBytes: number) => boolean;
}

interface Damage {
  readonly position: number;
  readonly problem: string;
}

/** A sequence of intact batches with no damaged bytes between them. */
interface IntactRun {
  readonly position: number;
  readonly endPosition: number;
  readonly batchCount: number;
  readonly firstOffset: number | undefined;
  readonly lastOffset: number | undefined;
}

export function walkBatches(
  context: VerifyContext,
  target: BatchFile,
  file: DiskFile,
  visitor: BatchVisitor,
): void {
  new BatchWalk(context, target, file, visitor).walk();
}

class BatchWalk {
  readonly #context: VerifyContext;
  readonly #target: BatchFile;
  readonly #file: DiskFile;
  readonly #source: FileRange['source'];
  readonly #sizeBytes: number;
  readonly #visitor: BatchVisitor;
  #shownPosition = 0;

  constructor(context: VerifyContext, target: BatchFile, file: DiskFile, visitor: BatchVisitor) {
    this.#context = context;
    this.#target = target;
    this.#file = file;
    this.#source = { open: () => file };
    this.#sizeBytes = file.size();
    this.#visitor = visitor;
  }

  walk(): void {
    const { report, totals } = this.#context;
    const { path, kind, mayBePreallocated } = this.#target;
    const sizeBytes = this.#sizeBytes;
    let { endPosition: position } = this.#readRun(0);
    while (position < sizeBytes) {
      const isZeros = firstNonZero(this.#file, position) === undefined;
      if (isZeros && mayBePreallocated?.(sizeBytes)) {
        report.note(
          path,
          'the rest of the file is zeros, which is normal for a preallocated segment that has not been closed',
          position,
        );
        break;
      }
      this.#visitor.onDamage();
      const problem = isZeros ? 'there are zeros in place of a batch' : this.#problemAt(position);
      const resumesAt = isZeros ? undefined : findNextIntactBatch(this.#file, position + 1, sizeBytes);
      if (resumesAt === undefined) {
        const fix = { active: TORN_TAIL_ADVICE, sealed: RESTORE_BEFORE_START, snapshot: RESTORE_FILE }[kind];
        const rest = `nothing is intact in the ${count(sizeBytes - position, 'byte')} from here to the end`;
        report.fault(path, position, `${problem}, and ${rest}`, fix);
        break;
      }
      const run = this.#readRun(resumesAt);
      this.#reportDamagedRange({ position, problem }, run);
      position = run.endPosition;
    }
    this.#showProgress(sizeBytes);
    totals.bytes += sizeBytes;
  }

  #reportDamagedRange({ position, problem }: Damage, run: IntactRun): void {
    const intact = `after ${count(run.position - position, 'damaged byte')}, ${count(run.batchCount, 'batch is', 'batches are')} intact from byte ${run.position}`;
    const offsets =
      run.firstOffset === undefined ? '' : `, with offsets ${run.firstOffset} to ${run.lastOffset}`;
    const fix = this.#target.kind === 'snapshot' ? RESTORE_FILE : RESTORE_BEFORE_START;
    this.#context.report.fault(this.#target.path, position, `${problem}; ${intact}${offsets}`, fix);
  }

  #readRun(position: number): IntactRun {
    const scanner = new BatchScanner(this.#source, position, this.#sizeBytes, BULK_WINDOW_BYTES);
    let batchCount = 0;
    let firstOffset, lastOffset;
    for (let batch; (batch = scanner.nextIntact());) {
      batchCount++;
      const summary = this.#parse(batch, scanner.position);
      firstOffset ??= summary?.baseOffset;
      lastOffset = summary?.lastOffset ?? lastOffset;
      if (summary) this.#visitor.onBatch(summary);
      else this.#visitor.onDamage();
      if (scanner.position - this.#shownPosition >= BULK_WINDOW_BYTES) this.#showProgress(scanner.position);
    }
    this.#context.totals.batches += batchCount;
    return { position, endPosition: scanner.position, batchCount, firstOffset, lastOffset };
  }

  #parse(batch: RecordBatch, position: number): BatchSummary | undefined {
    const { report, totals } = this.#context;
    const { path } = this.#target;
    try {
      const summary = summarizeBatch(batch, position);
      totals.records += summary.recordCount;
      if (summary.isTooLarge) {
        const limit = formatBytes(MAX_DECOMPRESSED_BYTES);
        report.note(
          path,
          `the batch decompresses to more than ${limit}, so only its CRC was checked`,
          position,
        );
      }
      return summary;
    } catch (error) {
      if (error instanceof MalformedError) {
        const problem = `the batch has the right CRC, but its records cannot be read: ${asClause(error.message)}`;
        report.fault(
          path,
          position,
          problem,
          'The batch was already malformed when it was written; consumers must seek past it.',
        );
      } else if (error instanceof KafkaError) {
        const problem = `the batch could not be decompressed: ${asClause(error.message)}`;
        report.fault(
          path,
          position,
          problem,
          'Verify on a machine where its compression codec can be loaded.',
        );
      } else {
        throw error;
      }
      return undefined;
    }
  }

  #problemAt(position: number): string {
    const bytes = Buffer.alloc(BATCH_HEADER_BYTES);
    const readBytes = this.#file.read(bytes, position);
    const header = storedBatch(bytes.subarray(0, readBytes));
    if (!header)
      return readBytes < bytes.length ? "the file ends inside a batch's header" : 'no batch starts here';
    return header.sizeBytes > this.#sizeBytes - position
      ? `the batch declares ${header.sizeBytes} bytes, which is past the end of the file`
      : 'the batch fails its CRC';
  }

  #showProgress(position: number): void {
    this.#context.progress.advance(position - this.#shownPosition);
    this.#shownPosition = position;
  }
}
