/** The places in a partition that users can name, for reading records and for resetting a group's offsets. */
import type { Init } from '../protocol/codec/schema.ts';
import type { AlterShareGroupOffsetsRequestTopic } from '../protocol/messages/alter-share-group-offsets.ts';
import { groupBy } from './group-by.ts';

/** A negative offset counts back from the partition's end. */
export type Position = 'earliest' | 'latest' | { readonly offset: number } | { readonly timeMs: number };

export interface PartitionBounds {
  /** The log start offset. For a time, it is the first offset at or after that time, or -1 if there is none. */
  readonly start: number;
  readonly end: number;
}

/** One partition's part of a reset. */
export interface OffsetChange {
  readonly topic: string;
  readonly partition: number;
  readonly previous: number | null;
  readonly offset: number;
}

const wantedOffset = (position: Position): number =>
  typeof position === 'object' && 'offset' in position ? position.offset : 0;

/** Partitions differ in length, so an offset outside one partition becomes that partition's nearest offset. */
export function offsetAt(position: Position, { start, end }: PartitionBounds): number {
  if (position === 'latest' || start < 0) return end;
  const wanted = wantedOffset(position);
  return Math.max(start, wanted < 0 ? end + wanted : Math.min(wanted, end));
}

/** Returns a sentence for an error message if the position is an offset past the end of every partition. */
export function pastEndProblem(
  topic: string,
  position: Position,
  ends: Iterable<number>,
): string | undefined {
  const [wanted, highestEnd] = [wantedOffset(position), [...ends].reduce((a, b) => Math.max(a, b), 0)];
  return wanted > highestEnd
    ? `Offset ${wanted} is past the end of ${topic}, which is ${highestEnd}`
    : undefined;
}

/** Returns a reset's changes as the topics of an AlterShareGroupOffsets request. */
export function toStartOffsets(changes: readonly OffsetChange[]): Init<AlterShareGroupOffsetsRequestTopic>[] {
  return Array.from(
    groupBy(changes, ({ topic }) => topic),
    ([topicName, own]) => ({
      topicName,
      partitions: own.map(({ partition, offset }) => ({ partitionIndex: partition, startOffset: offset })),
    }),
  );
}
