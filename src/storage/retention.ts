import type { TopicConfig } from '../config/topic-config.ts';
import type { LogSegment } from './log-segment.ts';
import type { LogSegments } from './log-segments.ts';

interface RetainedLog {
  readonly config: TopicConfig;
  readonly segments: LogSegments;
  readonly startOffset: number;
  readonly endOffset: number;
}

/**
 * Returns the new log start offset under Kafka's retention rules, which delete only whole segments, oldest first.
 *
 * Segments below the present log start offset are not counted. A segment expires if the log would still hold
 * `retention.bytes` without it. After those, a segment expires if its largest timestamp is older than `retention.ms`.
 * The active segment can expire too, unless it is empty. A segment that reaches past the high watermark never expires.
 */
export function retentionStartOffset(log: RetainedLog, highWatermark: number, nowMs: number): number {
  const { cleanupPolicy, retentionBytes, retentionMs } = log.config;
  const segments = log.segments.between(log.startOffset, Infinity);
  let count = 0;
  const endOf = (index: number): number => segments[index + 1]?.baseOffset ?? log.endOffset;
  const dropWhile = (isDue: (segment: LogSegment) => boolean): void => {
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
        nowMs - segment.largestTimestampMs > retentionMs &&
        nowMs - segment.verifiedLargestTimestampMs() > retentionMs,
    );
  return count === 0 ? log.startOffset : endOf(count - 1);
}
