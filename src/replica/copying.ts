/** What a follower does to its log with each answer from its leader. */
import type { Logger } from '../host/logger.ts';
import { ErrorCode, errorNameOf, KafkaError } from '../protocol/errors.ts';
import type { PartitionData } from '../protocol/messages/fetch.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import { wholeBatches } from '../protocol/records/legacy.ts';
import type { Partition } from './partition.ts';

/** One partition that this node follows, in one leader epoch. */
export interface Following {
  readonly partition: Partition;
  readonly topic: string;
  readonly topicId: string;
  readonly leaderEpoch: number;
  /** False once the leader or its epoch has changed. Nothing may touch the log on its behalf then. */
  isCurrent: boolean;
}

export interface RepairContext {
  readonly logger: Logger;
  /** Whether the checkpoints were written and synced. */
  checkpoint(): Promise<boolean>;
  /** The leader's log start and end. Throws KafkaError. */
  leaderRange(following: Following): Promise<{ startOffset: number; endOffset: number }>;
}

/** Of the last record, which lets the leader tell whether the two logs agree up to there. */
export function lastEpochOf({ log }: Partition): number {
  return log.endOffset > log.startOffset ? (log.epochs.epochAt(log.endOffset - 1) ?? -1) : -1;
}

/** Appends the answer's records, or repairs the log, which is a promise. Throws KafkaError. */
export function takeAnswer(
  following: Following,
  answer: PartitionData,
  context: RepairContext,
): Promise<void> | undefined {
  const { partition } = following;
  const { log } = partition;
  if (answer.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) return enterRange(following, context);
  if (answer.errorCode !== ErrorCode.NONE) throw new KafkaError(errorNameOf(answer.errorCode));
  const { epoch, endOffset } = answer.divergingEpoch;
  if (endOffset >= 0n) {
    // The logs agree at most to where that epoch ends in both. The next fetch finds out whether they do.
    const ownEnd = log.epochs.endOf(epoch, log.endOffset)?.endOffset ?? log.endOffset;
    return truncate(following, Math.min(Number(endOffset), ownEnd, log.endOffset - 1), context);
  }
  for (const batch of wholeBatches(answer.records)) {
    if (!batch.isIntact())
      throw new KafkaError('CORRUPT_MESSAGE', `The leader's batch at offset ${log.endOffset} is damaged.`);
    // Compaction never joins batches, so one that straddles our end means that the logs differ there.
    if (batch.baseOffset < log.endOffset && log.endOffset > log.startOffset)
      return truncate(following, batch.baseOffset, context);
    // The leader's log starts within this batch, so it could not be asked for by its own offset.
    if (batch.baseOffset < log.endOffset) return restartAt(following, batch.baseOffset, context, batch);
    partition.appendCopy(batch);
  }
  partition.followMarks(Number(answer.highWatermark), Number(answer.logStartOffset));
  return undefined;
}

async function enterRange(following: Following, context: RepairContext): Promise<void> {
  const { startOffset, endOffset } = await context.leaderRange(following);
  const { log } = following.partition;
  if (!following.isCurrent) return;
  if (log.endOffset < startOffset) return restartAt(following, startOffset, context);
  if (log.endOffset > endOffset) return truncate(following, endOffset, context);
  throw new KafkaError('OFFSET_OUT_OF_RANGE');
}

function truncate(following: Following, offset: number, context: RepairContext): Promise<void> {
  const { partition, topic } = following;
  const { log, highWatermark, index } = partition;
  if (offset < log.startOffset) return restartAt(following, offset, context);
  const fields = { topic, partition: index, from: log.endOffset, to: offset };
  if (offset < highWatermark)
    context.logger.warn(
      fields,
      'Dropping committed records that the new leader lacks, as after an unclean election',
    );
  else
    context.logger.info(fields, 'Dropping records that were never committed, and that the new leader lacks');
  return exclusively(following, () => cutTo(following, offset, context));
}

function restartAt(
  following: Following,
  offset: number,
  context: RepairContext,
  first?: RecordBatch,
): Promise<void> {
  const { partition, topic } = following;
  context.logger.info(
    { topic, partition: partition.index, offset },
    "Starting a replica anew, within its leader's log",
  );
  return exclusively(following, async () => {
    await cutTo(following, 0, context);
    if (!following.isCurrent) return;
    partition.restartAt(offset);
    await synced(partition);
    await checkpointed(context);
    if (first && following.isCurrent) partition.appendCopy(first);
  });
}

/** Neither retention nor the cleaner may be at the log's segments meanwhile. */
async function exclusively({ partition }: Following, work: () => Promise<void>): Promise<void> {
  if (partition.isBusy) throw new KafkaError('REPLICA_NOT_AVAILABLE');
  partition.isBusy = true;
  try {
    await work();
  } finally {
    partition.isBusy = false;
  }
}

/** The checkpoints go first: after a power cut they must not vouch for what is written in place of the cut records. */
async function cutTo(following: Following, offset: number, context: RepairContext): Promise<void> {
  const { partition } = following;
  const { log } = partition;
  await synced(partition);
  if (!following.isCurrent) return;
  partition.distrustFrom(offset);
  await checkpointed(context);
  while (following.isCurrent && log.endOffset > Math.max(offset, log.segments.all[0]?.baseOffset ?? 0)) {
    partition.cutToward(offset);
    await synced(partition);
    if (following.isCurrent) partition.distrustFrom(offset);
  }
}

async function synced({ log }: Partition): Promise<void> {
  await log.flush();
  if (log.failure ?? log.hasUnsyncedCut) throw log.failure ?? new KafkaError('KAFKA_STORAGE_ERROR');
}

async function checkpointed(context: RepairContext): Promise<void> {
  if (!(await context.checkpoint())) throw new KafkaError('KAFKA_STORAGE_ERROR');
}
