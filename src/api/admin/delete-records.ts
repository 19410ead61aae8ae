import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode, KafkaError, asKafkaError } from '../../protocol/errors.ts';
import { DeleteRecords, type DeleteRecordsPartitionResult } from '../../protocol/messages/delete-records.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import type { Partition } from '../../replica/partition.ts';
import { waitForPartitionChange } from '../../replica/delayed-operations.ts';
import { type Context, handler, type Node } from '../handler.ts';

const HIGH_WATERMARK = -1n;

type Result = Init<DeleteRecordsPartitionResult>;

interface Deletion {
  readonly partition: Partition;
  readonly offset: number;
}

function deleteBefore(name: string, index: number, requested: bigint, { image, replicas }: Node): Deletion {
  const partition = replicas.leader(image.topic(name), index);
  const { log, highWatermark } = partition;
  if (isInternalTopic(name)) throw new KafkaError('INVALID_TOPIC_EXCEPTION');
  if (log.config.compact && !log.config.cleanupPolicy.includes('delete'))
    throw new KafkaError('POLICY_VIOLATION');
  const offset = requested === HIGH_WATERMARK ? highWatermark : Number(requested);
  if (offset < 0 || offset > highWatermark) throw new KafkaError('OFFSET_OUT_OF_RANGE');
  partition.maybeIncrementLogStartOffset(offset);
  return { partition, offset };
}

const isPending = ({ partition, offset }: Deletion): boolean =>
  partition.isLeader && partition.lowWatermark < offset;

/** Resolves when every live replica has raised its log start offset too, or at the deadline. */
async function waitForLowWatermarks(
  deletions: Deletion[],
  deadlineMs: number,
  { node: { clock }, peer }: Context,
): Promise<void> {
  for (;;) {
    const pending = deletions.filter(isPending).map(({ partition }) => partition);
    const leftMs = deadlineMs - clock.monotonicMs();
    if (pending.length === 0 || leftMs <= 0 || !(await waitForPartitionChange(pending, leftMs, clock, peer)))
      return;
  }
}

function partitionResult(outcome: Deletion | KafkaError, isSynced: boolean): Result {
  if (outcome instanceof KafkaError) return { lowWatermark: -1, errorCode: outcome.code };
  const { isLeader, lowWatermark } = outcome.partition;
  if (!isSynced) return { lowWatermark: -1, errorCode: ErrorCode.KAFKA_STORAGE_ERROR };
  if (!isLeader) return { lowWatermark: -1, errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER };
  return { lowWatermark, errorCode: isPending(outcome) ? ErrorCode.REQUEST_TIMED_OUT : ErrorCode.NONE };
}

/**
 * DeleteRecords v0-2 (KIP-107). It raises the log start offset at once and durably. The segments below that offset are
 * deleted at the next retention check. If a partition is listed twice, its last offset is used.
 */
export const deleteRecords = handler(DeleteRecords, async ({ topics, timeoutMs }, context) => {
  const { node } = context;
  const requested = new Map<string, Map<number, bigint>>();
  for (const { name, partitions } of topics) {
    for (const { partitionIndex, offset } of partitions) {
      requested.set(name, (requested.get(name) ?? new Map<number, bigint>()).set(partitionIndex, offset));
    }
  }
  const deadlineMs = node.clock.monotonicMs() + timeoutMs;
  const deletions: Deletion[] = [];
  const outcomes = [...requested].map(([name, offsets]) => ({
    name,
    partitions: [...offsets].map(([partitionIndex, offset]) => {
      try {
        const outcome = deleteBefore(name, partitionIndex, offset, node);
        deletions.push(outcome);
        return { partitionIndex, outcome };
      } catch (error) {
        return { partitionIndex, outcome: asKafkaError(error) };
      }
    }),
  }));
  // The checkpoint is written before the response is sent, so that no crash can bring the records back.
  node.replicas.checkpoint();
  const isSynced = await node.replicas.checkpointed;
  await waitForLowWatermarks(deletions, deadlineMs, context);
  return {
    topics: outcomes.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ partitionIndex, outcome }) => ({
        partitionIndex,
        ...partitionResult(outcome, isSynced),
      })),
    })),
  };
});
