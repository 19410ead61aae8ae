/**
 * Applies each Fetch response from the leader to the follower's log. Kafka does this in AbstractFetcherThread.
 *
 * Usually the follower only appends the batches. After a leader change, its log may end with records that the new
 * leader does not have. The leader detects this from the last fetched epoch and responds with a diverging epoch
 * (KIP-101, KIP-595), and the follower truncates its log to match. The follower never truncates to its own high
 * watermark, because that could drop committed records. If its log lies wholly outside the leader's, the follower
 * deletes everything and starts again at an offset that the leader has. These two operations are called repairs.
 */
import type { Logger } from '../host/logger.ts';
import { ErrorCode, errorNameOf, KafkaError } from '../protocol/errors.ts';
import type { PartitionData } from '../protocol/messages/fetch.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import { completeBatches } from '../protocol/records/legacy.ts';
import type { Partition } from './partition.ts';

/** A partition that this broker follows, during one leader epoch. */
export interface FollowedPartition {
  readonly partition: Partition;
  readonly topic: string;
  readonly topicId: string;
  readonly leaderEpoch: number;
  /**
   * Becomes false when the leader or the leader epoch changes. A running truncation must then stop changing the log.
   */
  isCurrent: boolean;
}

export interface RepairContext {
  readonly logger: Logger;
  /** Writes and syncs the checkpoint files, and resolves to whether that succeeded. */
  checkpoint(): Promise<boolean>;
  /** Asks the leader for its log start offset and log end offset. Rejects with KafkaError. */
  fetchLeaderOffsets(followed: FollowedPartition): Promise<{ startOffset: number; endOffset: number }>;
}

/** Returns the leader epoch of the last record, or -1. The leader uses it to check that the two logs agree. */
export function lastFetchedEpoch({ log }: Partition): number {
  return log.endOffset > log.startOffset ? (log.epochs.epochAt(log.endOffset - 1) ?? -1) : -1;
}

/**
 * Appends the fetched records and returns undefined. If the log must be truncated or restarted at another offset, it
 * starts that repair and returns its promise instead. Throws KafkaError.
 */
export function processPartitionData(
  followed: FollowedPartition,
  data: PartitionData,
  context: RepairContext,
): Promise<void> | undefined {
  const { partition } = followed;
  const { log } = partition;
  if (data.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) return handleOutOfRange(followed, context);
  if (data.errorCode !== ErrorCode.NONE) throw new KafkaError(errorNameOf(data.errorCode));
  const { epoch, endOffset } = data.divergingEpoch;
  if (endOffset >= 0n) {
    // The diverging epoch may end at different offsets in the leader's log and in this one. The logs can agree only up
    // to the lower of the two. The next fetch checks whether the remaining records agree.
    const localEndOffset = log.epochs.endOf(epoch, log.endOffset)?.endOffset ?? log.endOffset;
    const offset = Math.min(Number(endOffset), localEndOffset, log.endOffset - 1);
    // After an unclean leader election, the logs may already differ among the deleted records below the log start offset.
    // A truncation would keep those batches on disk, with their producer state, so the replica starts anew.
    if (offset === log.startOffset && log.lastEpochBeforeStart() > epoch)
      return restartAt(followed, offset, context);
    return truncate(followed, offset, context);
  }
  for (const batch of completeBatches(data.records)) {
    if (!batch.isIntact())
      throw new KafkaError('CORRUPT_MESSAGE', `The leader's batch at offset ${log.endOffset} is damaged.`);
    // Compaction never merges batches, so a batch that spans the follower's log end offset means that the logs diverge.
    if (batch.baseOffset < log.endOffset && log.endOffset > log.startOffset)
      return truncate(followed, batch.baseOffset, context);
    // The follower's log is empty, and the leader's log start offset lies inside this batch. The log must restart at
    // the batch's base offset. A fetch at that offset would be out of range, so `restartAt` also appends the batch.
    if (batch.baseOffset < log.endOffset) return restartAt(followed, batch.baseOffset, context, batch);
    partition.appendAsFollower(batch);
  }
  partition.updateFromLeader(Number(data.highWatermark), Number(data.logStartOffset));
  return undefined;
}

async function handleOutOfRange(followed: FollowedPartition, context: RepairContext): Promise<void> {
  const { startOffset, endOffset } = await context.fetchLeaderOffsets(followed);
  const { log } = followed.partition;
  if (!followed.isCurrent) return;
  if (log.endOffset < startOffset) return restartAt(followed, startOffset, context);
  if (log.endOffset > endOffset) return truncate(followed, endOffset, context);
  throw new KafkaError('OFFSET_OUT_OF_RANGE');
}

function truncate(followed: FollowedPartition, offset: number, context: RepairContext): Promise<void> {
  const { partition, topic } = followed;
  const { log, highWatermark, index } = partition;
  if (offset < log.startOffset) return restartAt(followed, offset, context);
  const fields = { topic, partition: index, from: log.endOffset, to: offset };
  if (offset < highWatermark)
    context.logger.warn(
      fields,
      'Dropping committed records that the new leader does not have; this can follow an unclean leader election',
    );
  else context.logger.info(fields, 'Truncating uncommitted records that the new leader does not have');
  return withExclusiveAccess(followed, () => truncateDurably(followed, offset, context));
}

function restartAt(
  followed: FollowedPartition,
  offset: number,
  context: RepairContext,
  firstBatch?: RecordBatch,
): Promise<void> {
  const { partition, topic } = followed;
  context.logger.info(
    { topic, partition: partition.index, offset },
    "Starting a replica anew at an offset that the leader has, because its log lies outside the leader's",
  );
  return withExclusiveAccess(followed, async () => {
    await truncateDurably(followed, 0, context);
    if (!followed.isCurrent) return;
    partition.restartAt(offset);
    await flushOrThrow(partition);
    await checkpointOrThrow(context);
    if (firstBatch && followed.isCurrent) partition.appendAsFollower(firstBatch);
  });
}

/** Runs `work` while retention and the log cleaner are kept away from the log's segments. */
async function withExclusiveAccess(
  { partition }: FollowedPartition,
  work: () => Promise<void>,
): Promise<void> {
  if (partition.isBusy) throw new KafkaError('REPLICA_NOT_AVAILABLE');
  partition.isBusy = true;
  try {
    await work();
  } finally {
    partition.isBusy = false;
  }
}

/**
 * Truncates the log, one segment at a time. The checkpoints are lowered first. Otherwise, after a power cut, they would
 * mark the records that replace the truncated ones as flushed and committed.
 */
async function truncateDurably(
  followed: FollowedPartition,
  offset: number,
  context: RepairContext,
): Promise<void> {
  const { partition } = followed;
  const { log } = partition;
  await flushOrThrow(partition);
  if (!followed.isCurrent) return;
  partition.prepareTruncation(offset);
  await checkpointOrThrow(context);
  while (followed.isCurrent && log.endOffset > Math.max(offset, log.segments.all[0]?.baseOffset ?? 0)) {
    partition.truncateOneSegment(offset);
    await flushOrThrow(partition);
    if (followed.isCurrent) partition.prepareTruncation(offset);
  }
}

async function flushOrThrow({ log }: Partition): Promise<void> {
  await log.flush();
  if (log.failure ?? log.hasUnsyncedTruncation) throw log.failure ?? new KafkaError('KAFKA_STORAGE_ERROR');
}

async function checkpointOrThrow(context: RepairContext): Promise<void> {
  if (!(await context.checkpoint())) throw new KafkaError('KAFKA_STORAGE_ERROR');
}
