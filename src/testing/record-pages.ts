/**
 * Reads a topic's committed records in pages, for `waitForRecords` in this process and in another. The reader keeps a
 * cursor, and the broker keeps nothing for it, so a reader may be slow or vanish.
 */
import { readCommitted } from '../admin/local/records.ts';
import { recordSizeUpperBound } from '../admin/records.ts';
import type { View } from '../cluster/view.ts';
import type { Topic } from '../metadata/image.ts';
import type { Partition } from '../replica/partition.ts';
import type { OffsetBaseline } from './offset-baseline.ts';
import { type UserRecord, toUserRecord, type Encoding } from './user-records.ts';

const PAGE_BYTES = 2 * 2 ** 20;

interface PartitionCursor {
  readonly nextOffset: number;
  /** The leader epoch of the record before `nextOffset`, by which a truncation below that offset is noticed. */
  readonly lastEpoch: number;
  /** Where the present pass over the topic ends. It is fixed, so that a busy producer cannot prolong the pass. */
  readonly endOffset: number;
}

export interface RecordCursor {
  /** Changes when the topic is created anew, purged, cleared or restored. The reading then starts again. */
  readonly version: string;
  /** The position in each partition, by index. It is null for a partition that has had no leader so far. */
  readonly partitions: readonly (PartitionCursor | null)[];
}

export interface RecordPage {
  readonly records: UserRecord[];
  /** The partitions that are read from their start again. Their records in earlier pages no longer count. */
  readonly restarted: number[];
  /** Whether the present pass over the topic has records left. */
  readonly hasMore: boolean;
  readonly cursor: RecordCursor;
}

const isUnfinished = (position: PartitionCursor | null): boolean =>
  position !== null && position.nextOffset < position.endOffset;

const epochBefore = ({ log }: Partition, offset: number): number => log.epochs.epochAt(offset - 1) ?? -1;

/** Whether the leader's log still has what was read up to this position. An unclean election can replace records. */
function isIntact(partition: Partition, { nextOffset, lastEpoch }: PartitionCursor): boolean {
  const { startOffset, endOffset } = partition.log;
  return (
    nextOffset <= startOffset || (nextOffset <= endOffset && epochBefore(partition, nextOffset) === lastEpoch)
  );
}

/** Returns the next records after `cursor`, by partition and offset. A page may exceed its size by one record. */
export function readPage(
  topic: Topic,
  view: View,
  baseline: OffsetBaseline,
  encoding: Encoding,
  cursor: RecordCursor | undefined,
): RecordPage {
  const version = `${topic.id} ${baseline.versionOf(topic)}`;
  const earlier = cursor?.version === version ? cursor.partitions : [];
  const restarted = cursor && cursor.version !== version ? [...cursor.partitions.keys()] : [];
  const isNewPass = !earlier.some(isUnfinished);
  const records: UserRecord[] = [];
  let bytesLeft = PAGE_BYTES;

  const partitions = topic.partitions.map((_, index): PartitionCursor | null => {
    const partition = view.partition(topic, index);
    let position = earlier[index] ?? null;
    if (!partition) return position && { ...position, endOffset: position.nextOffset };
    if (position && !isIntact(partition, position)) {
      restarted.push(index);
      position = null;
    }
    const endOffset = Math.min(
      partition.lastStableOffset,
      position && !isNewPass ? position.endOffset : Infinity,
    );
    const fromOffset = position?.nextOffset ?? baseline.startOffset(topic, partition);
    let nextOffset = bytesLeft > 0 ? Math.max(fromOffset, endOffset) : fromOffset;
    for (const stored of fromOffset < nextOffset ? readCommitted(partition, fromOffset) : []) {
      if (stored.offset >= endOffset) break;
      records.push(toUserRecord(topic.name, index, stored, encoding));
      bytesLeft -= recordSizeUpperBound(stored);
      if (bytesLeft > 0) continue;
      nextOffset = stored.offset + 1;
      break;
    }
    return { nextOffset, lastEpoch: epochBefore(partition, nextOffset), endOffset };
  });
  return { records, restarted, hasMore: partitions.some(isUnfinished), cursor: { version, partitions } };
}
