/** Walks a file of batches to its end, around any damage. */
import type { DiskFile, FileRange } from '../../host/disk.ts';
import { MAX_INFLATED_BYTES } from '../../protocol/compression/index.ts';
import { KafkaError, MalformedError } from '../../protocol/errors.ts';
import { BATCH_HEADER_BYTES, type RecordBatch } from '../../protocol/records/batch.ts';
import { storedBatch } from '../../protocol/records/legacy.ts';
import { nextIntactBatch } from '../../storage/salvage.ts';
import { BatchScanner, BULK_WINDOW_BYTES } from '../../storage/scanner.ts';
import { type BatchFacts, factsOf, type Follower } from './batch-facts.ts';
import type { Context } from './context.ts';
import { firstNonZero } from './files.ts';
import { count } from '../../host/wording.ts';
import { RESTORE, byteSize, clause } from './wording.ts';

const CUT_TAIL =
  'This is a torn tail: the next start of Ottla cuts it and sets it aside in a .damaged file. Kafka cuts it only after an unclean stop.';
const RESTORE_BEFORE_START =
  'Restore the file from a copy or a replica before the next start: a recovery ends the log here, and takes all that follows out of it.';

export interface BatchFile {
  readonly path: string;
  /** `tail` is the segment that was being written. */
  readonly kind: 'sealed' | 'tail' | 'snapshot';
  /** Whether a file of this size may end in the zeros that Kafka's `preallocate` wrote. */
  readonly mayBePreallocated?: (sizeBytes: number) => boolean;
}

interface Damage {
  readonly position: number;
  readonly problem: string;
}

/** Intact batches, one after another. */
interface Run {
  readonly position: number;
  readonly endPosition: number;
  readonly batchCount: number;
  readonly firstOffset: number | undefined;
  readonly lastOffset: number | undefined;
}

export function walkBatches(context: Context, target: BatchFile, file: DiskFile, follower: Follower): void {
  new BatchWalk(context, target, file, follower).walk();
}

class BatchWalk {
  readonly #context: Context;
  readonly #target: BatchFile;
  readonly #file: DiskFile;
  readonly #source: FileRange['source'];
  readonly #sizeBytes: number;
  readonly #follower: Follower;
  #shownPosition = 0;

  constructor(context: Context, target: BatchFile, file: DiskFile, follower: Follower) {
    this.#context = context;
    this.#target = target;
    this.#file = file;
    this.#source = { open: () => file };
    this.#sizeBytes = file.size();
    this.#follower = follower;
  }

  walk(): void {
    const { report, totals } = this.#context;
    const { path, kind, mayBePreallocated } = this.#target;
    const sizeBytes = this.#sizeBytes;
    let { endPosition: position } = this.#readRun(0);
    while (position < sizeBytes) {
      const isZeros = firstNonZero(this.#file, position) === undefined;
      if (isZeros && mayBePreallocated?.(sizeBytes)) {
        report.note(path, 'the rest is zeros, as a preallocated segment has until it is closed', position);
        break;
      }
      this.#follower.damage();
      const problem = isZeros ? 'there are zeros in place of a batch' : this.#problemAt(position);
      const resumesAt = isZeros ? undefined : nextIntactBatch(this.#file, position + 1, sizeBytes);
      if (resumesAt === undefined) {
        const fix = { tail: CUT_TAIL, sealed: RESTORE_BEFORE_START, snapshot: RESTORE }[kind];
        const rest = `nothing is intact in the ${count(sizeBytes - position, 'byte')} from here to the end`;
        report.fault(path, position, `${problem}, and ${rest}`, fix);
        break;
      }
      const run = this.#readRun(resumesAt);
      this.#reportHole({ position, problem }, run);
      position = run.endPosition;
    }
    this.#showProgress(sizeBytes);
    totals.bytes += sizeBytes;
  }

  #reportHole({ position, problem }: Damage, run: Run): void {
    const behind = `behind ${count(run.position - position, 'damaged byte')}, ${count(run.batchCount, 'batch is', 'batches are')} intact from byte ${run.position}`;
    const offsets =
      run.firstOffset === undefined ? '' : `, with offsets ${run.firstOffset} to ${run.lastOffset}`;
    const fix = this.#target.kind === 'snapshot' ? RESTORE : RESTORE_BEFORE_START;
    this.#context.report.fault(this.#target.path, position, `${problem}; ${behind}${offsets}`, fix);
  }

  #readRun(position: number): Run {
    const scanner = new BatchScanner(this.#source, position, this.#sizeBytes, BULK_WINDOW_BYTES);
    let batchCount = 0;
    let firstOffset, lastOffset;
    for (let batch; (batch = scanner.nextIntact());) {
      batchCount++;
      const facts = this.#parse(batch, scanner.position);
      firstOffset ??= facts?.baseOffset;
      lastOffset = facts?.lastOffset ?? lastOffset;
      if (facts) this.#follower.batch(facts);
      else this.#follower.damage();
      if (scanner.position - this.#shownPosition >= BULK_WINDOW_BYTES) this.#showProgress(scanner.position);
    }
    this.#context.totals.batches += batchCount;
    return { position, endPosition: scanner.position, batchCount, firstOffset, lastOffset };
  }

  #parse(batch: RecordBatch, position: number): BatchFacts | undefined {
    const { report, totals } = this.#context;
    const { path } = this.#target;
    try {
      const facts = factsOf(batch, position);
      totals.records += facts.recordCount;
      if (facts.isTooLarge) {
        const limit = byteSize(MAX_INFLATED_BYTES);
        report.note(path, `the batch inflates to more than ${limit}, so only its CRC was checked`, position);
      }
      return facts;
    } catch (error) {
      if (error instanceof MalformedError) {
        const problem = `the batch has the right CRC, but its records cannot be read: ${clause(error.message)}`;
        report.fault(path, position, problem, 'It was written so, and consumers must seek past it.');
      } else if (error instanceof KafkaError) {
        const problem = `the batch could not be inflated: ${clause(error.message)}`;
        report.fault(path, position, problem, 'Verify on a machine where its codec loads.');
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
