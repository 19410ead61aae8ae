import type { LogRecord } from '../../protocol/records/batch.ts';
import type { Partition } from '../../replica/partition.ts';
import { filterCommitted } from '../records.ts';

/**
 * Yields what a `read_committed` consumer would get from the leader's log, from `fromOffset` up to the last stable
 * offset. A record's buffers are valid only until the next record is requested.
 */
export function* readCommitted(
  { log, lastStableOffset }: Partition,
  fromOffset: number,
): Generator<LogRecord> {
  const firstOffset = Math.max(fromOffset, log.startOffset);
  if (firstOffset >= lastStableOffset) return;
  const aborted = log.segments
    .between(firstOffset, Infinity)
    .flatMap((segment) => segment.aborted)
    .filter(({ lastOffset }) => lastOffset >= firstOffset);
  yield* filterCommitted(log.batches(firstOffset), aborted, firstOffset, lastStableOffset);
}
