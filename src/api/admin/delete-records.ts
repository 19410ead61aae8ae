import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode, KafkaError, refusal } from '../../protocol/errors.ts';
import { DeleteRecords, type DeleteRecordsPartitionResult } from '../../protocol/messages/delete-records.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import { handler, type Node } from '../handler.ts';

const HIGH_WATERMARK = -1n;

/** Returns the log's new start. */
function deleteBefore(name: string, index: number, wanted: bigint, { image, replicas }: Node): number {
  const { log, highWatermark } = replicas.leader(image.topic(name), index);
  if (isInternalTopic(name)) throw new KafkaError('INVALID_TOPIC_EXCEPTION');
  if (log.config.compact && !log.config.cleanupPolicy.includes('delete'))
    throw new KafkaError('POLICY_VIOLATION');
  const offset = wanted === HIGH_WATERMARK ? highWatermark : Number(wanted);
  if (offset < 0 || offset > highWatermark) throw new KafkaError('OFFSET_OUT_OF_RANGE');
  log.advanceStart(offset);
  return log.startOffset;
}

/**
 * DeleteRecords v0-2. It moves the log's start, at once and for good; whole segments go at the next retention check.
 * Of a partition that is listed twice, the last offset counts.
 */
export const deleteRecords = handler(DeleteRecords, async ({ topics }, { node }) => {
  const wanted = new Map<string, Map<number, bigint>>();
  for (const { name, partitions } of topics) {
    for (const { partitionIndex, offset } of partitions) {
      wanted.set(name, (wanted.get(name) ?? new Map<number, bigint>()).set(partitionIndex, offset));
    }
  }
  const results = [...wanted].map(([name, offsets]) => ({
    name,
    partitions: [...offsets].map(([partitionIndex, offset]): Init<DeleteRecordsPartitionResult> => {
      try {
        return { partitionIndex, lowWatermark: deleteBefore(name, partitionIndex, offset, node) };
      } catch (error) {
        return { partitionIndex, lowWatermark: -1, errorCode: refusal(error).code };
      }
    }),
  }));
  // Before the reply, so that no crash can bring the records back.
  node.replicas.checkpoint();
  if (await node.replicas.checkpointed) return { topics: results };
  const unsynced = { lowWatermark: -1, errorCode: ErrorCode.KAFKA_STORAGE_ERROR };
  return {
    topics: results.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map((result) => (result.errorCode ? result : { ...result, ...unsynced })),
    })),
  };
});
