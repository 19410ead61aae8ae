/** Reads a broker's own copy of the metadata log, which Ottla or Kafka has left. It writes nothing. */
import { join } from 'node:path';
import { readFile } from '../../host/files.ts';
import { parseSnapshotFileName, snapshotFileName } from '../../metadata/snapshot.ts';
import { batchesIn, RecordBatch } from '../../protocol/records/batch.ts';
import { ControlType, controlTypeOf } from '../../protocol/records/control.ts';
import type { StorageContext } from '../../storage/context.ts';
import { LogSegment } from '../../storage/log-segment.ts';
import { parseOffsetFileName } from '../../storage/names.ts';
import { scanIntactBatches } from '../../storage/segment-recovery.ts';
import type { Position } from '../metadata-reader.ts';

export interface StoredCopy {
  readonly snapshot: { readonly end: Position; readonly batches: RecordBatch[] } | undefined;
  /** The batches after the snapshot. A Kafka broker also stores batches that are not committed yet. */
  readonly batches: RecordBatch[];
  readonly end: Position;
}

function isWholeSnapshot(batches: readonly RecordBatch[]): boolean {
  const last = batches.at(-1);
  if (!last?.isControl || !batches.every((batch) => batch.isIntact())) return false;
  return [...last.records()].some((record) => controlTypeOf(record) === ControlType.SNAPSHOT_FOOTER);
}

/** Returns undefined if the copy is damaged. A torn last batch, as a crash leaves it, is only left out. */
export function readStoredCopy({ disk, files }: StorageContext, directory: string): StoredCopy | undefined {
  const names = (disk.stat(directory) ? disk.list(directory) : []).map(({ name }) => name).sort();
  // The snapshot at offset 0 holds only what `kafka-storage.sh format` wrote.
  const id = names.map(parseSnapshotFileName).findLast((each) => each && each.endOffset > 0);
  const snapshot = id && {
    end: { offset: id.endOffset, epoch: id.epoch },
    batches: [...batchesIn(readFile(disk, join(directory, snapshotFileName(id)))!)],
  };
  if (snapshot && !isWholeSnapshot(snapshot.batches)) return undefined;

  let end = snapshot?.end ?? { offset: 0, epoch: 0 };
  const batches: RecordBatch[] = [];
  const baseOffsets = names
    .map(parseOffsetFileName)
    .flatMap((file) => (file?.kind === 'log' ? file.offset : []));
  for (const [index, baseOffset] of baseOffsets.entries()) {
    if ((baseOffsets[index + 1] ?? Infinity) <= end.offset) continue;
    let hasGap = baseOffset > end.offset;
    const segment = new LogSegment(files, directory, baseOffset);
    try {
      scanIntactBatches(segment, 0, (batch) => {
        if (batch.lastOffset < end.offset) return;
        hasGap ||= batch.baseOffset !== end.offset;
        batches.push(new RecordBatch(Buffer.from(batch.bytes)));
        end = { offset: batch.lastOffset + 1, epoch: batch.leaderEpoch };
      });
    } finally {
      segment.closePermanently();
    }
    if (hasGap) return undefined;
  }
  return { snapshot, batches, end };
}
