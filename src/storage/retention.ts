import type { Log } from './log.ts';

/**
 * The offset before which whole segments are due to go, by Kafka's rules: first those before the log's start, then the
 * oldest for as long as `retention.bytes` would still be left, then the oldest whose newest record is past
 * `retention.ms`. The active segment is no exception to the last two, unless it is empty.
 */
export function retentionBoundary(log: Log, highWatermark: number, nowMs: number): number {
  const { cleanupPolicy, retentionBytes, retentionMs } = log.config;
  const segments = log.segments.between(log.startOffset, Infinity);
  let count = 0;
  const endOf = (index: number): number => segments[index + 1]?.baseOffset ?? log.endOffset;
  const dropWhile = (isDue: (segment: (typeof segments)[number]) => boolean): void => {
    for (let segment; (segment = segments[count]); count++) {
      if (endOf(count) > highWatermark || endOf(count) === segment.baseOffset || !isDue(segment)) break;
    }
  };

  if (cleanupPolicy.includes('delete') && retentionBytes >= 0) {
    let spareBytes = segments.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0) - retentionBytes;
    dropWhile(({ sizeBytes }) => (spareBytes -= sizeBytes) >= 0);
  }
  if (cleanupPolicy.includes('delete') && retentionMs >= 0)
    dropWhile(
      (segment) =>
        nowMs - segment.newestMs > retentionMs && nowMs - segment.confirmedNewestMs() > retentionMs,
    );
  return count === 0 ? log.startOffset : endOf(count - 1);
}
