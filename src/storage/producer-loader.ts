/** Rebuilds a log's producer state from a snapshot and the batches after it, like Kafka's `rebuildProducerState`. */
import { join } from 'node:path';
import { readFile } from '../host/files.ts';
import { MalformedError } from '../protocol/errors.ts';
import type { StorageContext } from './context.ts';
import { offsetFileName } from './names.ts';
import type { PartitionFiles } from './partition-files.ts';
import { decodeProducerSnapshot } from './producer-snapshot.ts';
import { ProducerStateManager } from './producer-state-manager.ts';
import type { LogSegment } from './log-segment.ts';
import type { AbortedTransaction } from './transaction-index.ts';

interface LoadedSegments {
  readonly segments: readonly LogSegment[];
  readonly startOffset: number;
  readonly endOffset: number;
  readonly recoveryPoint: number;
}

/**
 * Loads the newest valid snapshot at or below the recovery point, and replays the batches after it. It writes a new
 * snapshot for each replayed segment, and rebuilds the transaction indexes from the recovery point onwards.
 */
export function loadProducers(
  context: StorageContext,
  files: PartitionFiles,
  log: LoadedSegments,
  snapshotOffsets: ReadonlySet<number>,
): ProducerStateManager {
  const { segments, endOffset, recoveryPoint } = log;
  const { offset: fromOffset, producers } = newestSnapshot(context, files.directory, log, snapshotOffsets);
  for (const [index, segment] of segments.entries()) {
    const segmentEnd = segments[index + 1]?.baseOffset ?? endOffset;
    const aborted: AbortedTransaction[] = [];
    if (segmentEnd > fromOffset) {
      const scanner = segment.scan(segment.positionBefore(fromOffset));
      for (let header; (header = scanner.next());) {
        if (!header.hasProducerId || header.lastOffset < fromOffset) continue;
        const transaction = producers.apply(header.isControl ? scanner.whole() : header);
        if (transaction) aborted.push(transaction);
      }
      files.writeProducers(producers, segmentEnd);
    }
    // A transaction index that was synced is not rebuilt, because it may hold the first offsets of transactions whose
    // records have since been removed.
    if (segment.baseOffset < recoveryPoint) continue;
    segment.replaceAborted(aborted);
    if (aborted.length > 0) files.markUnsynced(segment.pathOf('txnindex'));
  }
  return producers;
}

/**
 * Loads the newest usable snapshot. It also deletes the snapshots that lie outside the log, and those that were written
 * neither at a segment's base offset nor at the last shutdown.
 */
function newestSnapshot(
  { disk, logger, clock, producerExpirationMs }: StorageContext,
  directory: string,
  { segments, startOffset, endOffset, recoveryPoint }: LoadedSegments,
  offsets: ReadonlySet<number>,
): { offset: number; producers: ProducerStateManager } {
  const baseOffsets = new Set(segments.map((segment) => segment.baseOffset));
  const newestFirst = [...offsets].sort((a, b) => b - a);
  let newest;
  for (const offset of newestFirst) {
    const path = join(directory, offsetFileName(offset, 'snapshot'));
    const isAtLastStop =
      offset === newestFirst[0] && offset > (segments.at(-1)?.baseOffset ?? 0) && offset <= recoveryPoint;
    const isUseful = offset <= endOffset && (baseOffsets.has(offset) || isAtLastStop);
    if (isUseful && !newest && offset <= recoveryPoint) {
      try {
        newest = {
          offset,
          producers: new ProducerStateManager(
            decodeProducerSnapshot(readFile(disk, path) ?? Buffer.alloc(0)),
          ).expire(clock.nowMs() - producerExpirationMs),
        };
      } catch (error) {
        if (!(error instanceof MalformedError)) throw error;
        logger.warn(
          { file: path, problem: error.message },
          'Rebuilding a damaged producer snapshot from the log',
        );
        disk.remove(path);
      }
    }
    if (!isUseful || offset < startOffset) disk.remove(path);
  }
  return newest ?? { offset: segments[0]?.baseOffset ?? 0, producers: new ProducerStateManager() };
}
