/**
 * Appends records to a topic of the brokers in this process. It sends real Produce requests, without a socket, so the
 * records pass every check that a client's records would.
 */
import { autoCreateAndRespond } from '../../api/auto-create.ts';
import type { Node } from '../../api/handler.ts';
import { throwOnOutage, type View } from '../../cluster/view.ts';
import { badOption } from '../../config/argument-checks.ts';
import { UserError } from '../../host/errors.ts';
import type { Topic } from '../../metadata/image.ts';
import type { Channel } from '../../network/channel.ts';
import { errorNameOf, KafkaError, asKafkaError } from '../../protocol/errors.ts';
import { Produce } from '../../protocol/messages/produce.ts';
import { partitionForKey } from '../../protocol/partitioner.ts';
import { BATCH_HEADER_BYTES, type RecordHeader } from '../../protocol/records/batch.ts';
import { buildBatch } from '../../protocol/records/builder.ts';
import { RecordsError, validateProducedBatch } from '../../protocol/records/validate.ts';
import { isInternalTopic, topicNameProblem } from '../../protocol/topic-name.ts';
import type { Partition } from '../../replica/partition.ts';
import { requireTopic, partitionRangeClause } from './topics.ts';
import { quoteIfNeeded } from '../names.ts';
import { recordSizeUpperBound } from '../records.ts';

export interface RecordPlace {
  topic: string;
  partition: number;
  offset: number;
  timestamp: number;
}

export interface RecordToAppend {
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: RecordHeader[];
  readonly partition: number | undefined;
  readonly timestamp: number | undefined;
}

/** The default `batch.size` of Kafka's producer, so that consumers get batches of the usual size. */
const BATCH_BYTES = 16 * 1024;
const REPLICATION_TIMEOUT_MS = 30_000;

interface PendingBatch {
  readonly node: Node;
  readonly partition: Partition;
  /** The positions of the batch's records in the caller's list. */
  readonly indexes: number[];
  sizeBytes: number;
}

/**
 * Appends the records with acks=all, and returns where each was stored, in the same order. All batches are
 * validated before the first is sent. Throws UserError.
 */
export async function appendRecords(
  view: View,
  topicName: string,
  newRecords: readonly RecordToAppend[],
): Promise<RecordPlace[]> {
  const topic = await findOrCreateTopic(topicName, view);
  const nowMs = view.forwardingNode.clock.nowMs();
  const places: RecordPlace[] = [];
  let current: PendingBatch | undefined;
  try {
    const encoded = groupIntoBatches(newRecords, topic, view).map((batch) => {
      current = batch;
      const { bytes } = buildBatch(
        batch.indexes.map((index) => newRecords[index] as RecordToAppend),
        { timestamp: nowMs },
      );
      validateProducedBatch(Buffer.from(bytes), batch.partition.log.config, nowMs);
      return { batch, bytes };
    });
    for (const { batch, bytes } of encoded) {
      current = batch;
      const partition = batch.partition.index;
      const { baseOffset, logAppendTimeMs } = await sendProduce(batch.node, topic, partition, bytes);
      for (const [delta, index] of batch.indexes.entries()) {
        const timestamp = logAppendTimeMs >= 0 ? logAppendTimeMs : (newRecords[index]?.timestamp ?? nowMs);
        places[index] = { topic: topicName, partition, offset: baseOffset + delta, timestamp };
      }
    }
  } catch (error) {
    throw refusedRecordError(topicName, current, asKafkaError(error));
  }
  return places;
}

function refusedRecordError(
  topicName: string,
  batch: PendingBatch | undefined,
  error: KafkaError,
): UserError {
  const first = error instanceof RecordsError ? error.recordErrors[0] : undefined;
  const index = batch?.indexes[first?.batchIndex ?? 0] ?? 0;
  const detail = (first?.batchIndexErrorMessage ?? error.detail)?.replace(/\.$/, '');
  const message = `Topic ${topicName} refused record ${index} with ${error.errorName}${detail ? `: ${detail}` : ''}.`;
  return new UserError('OTTLA_REFUSED', message, { cause: error });
}

function notEnoughReplicasError({ name }: Topic, { index }: Partition): UserError {
  return new UserError(
    'OTTLA_REFUSED',
    `Topic ${name} refused the records with NOT_ENOUGH_REPLICAS: partition ${index} has fewer in-sync replicas than min.insync.replicas; start or rejoin one of its nodes.`,
  );
}

/** Throws if no topic of this name can be written to. */
export function checkProducible(name: string): void {
  const problem = isInternalTopic(name) ? 'Only the broker writes there.' : topicNameProblem(name);
  if (problem) throw badOption(`Cannot produce to ${quoteIfNeeded(name)}: ${problem}`);
}

async function findOrCreateTopic(name: string, view: View): Promise<Topic> {
  checkProducible(name);
  if (!view.image.topic(name) && view.forwardingNode.config.get('auto.create.topics.enable')) {
    await autoCreateAndRespond([name], view.forwardingNode, () => {});
    await view.settled();
  }
  return requireTopic(name, view);
}

function groupIntoBatches(newRecords: readonly RecordToAppend[], topic: Topic, view: View): PendingBatch[] {
  const count = topic.partitions.length;
  const batches: PendingBatch[] = [];
  const openBatches = new Map<number, PendingBatch>();
  let keylessPartition: number | undefined;
  for (const [index, record] of newRecords.entries()) {
    const { key } = record;
    const partitionIndex =
      record.partition ??
      (key ? partitionForKey(key, count) : (keylessPartition ??= shortestPartition(topic, view)));
    if (partitionIndex >= count)
      throw badOption(
        `Record ${index} is for partition ${partitionIndex}, but ${partitionRangeClause(topic)}.`,
      );
    if (!openBatches.has(partitionIndex)) throwOnOutage([view.writeOutage(topic, partitionIndex)]);
    const node = view.leaderNode(topic, partitionIndex)!;
    const partition = node.replicas.leader(topic, partitionIndex);
    if (partition.isUnderMinIsr) throw notEnoughReplicasError(topic, partition);
    const sizeBytes = recordSizeUpperBound(record);
    let batch = openBatches.get(partitionIndex);
    if (!batch || batch.sizeBytes + sizeBytes > Math.min(BATCH_BYTES, partition.log.config.maxMessageBytes)) {
      batch = { node, partition, indexes: [], sizeBytes: BATCH_HEADER_BYTES };
      openBatches.set(partitionIndex, batch);
      batches.push(batch);
    }
    batch.indexes.push(index);
    batch.sizeBytes += sizeBytes;
  }
  return batches;
}

/**
 * Chooses the partition for records without a key: the one with the lowest log end offset, among those that
 * have a leader. This spreads successive calls over the partitions, and in the same way in every run.
 */
function shortestPartition(topic: Topic, view: View): number {
  const ends = topic.partitions.map((_, index) => {
    const partition = view.partition(topic, index);
    return partition?.isLeader ? partition.log.endOffset : Infinity;
  });
  return ends.indexOf(ends.reduce((a, b) => Math.min(a, b)));
}

async function sendProduce(
  node: Node,
  { id: topicId }: Topic,
  index: number,
  records: Buffer,
): Promise<{ baseOffset: number; logAppendTimeMs: number }> {
  const channel = node.channelTo(node.nodeId) as Channel;
  const { responses } = await channel.call(Produce, {
    acks: -1,
    timeoutMs: REPLICATION_TIMEOUT_MS,
    topicData: [{ topicId, partitionData: [{ index, records }] }],
  });
  const { errorCode, errorMessage, baseOffset, logAppendTimeMs } = responses[0]!.partitionResponses[0]!;
  if (errorCode) throw new KafkaError(errorNameOf(errorCode), errorMessage ?? undefined);
  return { baseOffset: Number(baseOffset), logAppendTimeMs: Number(logAppendTimeMs) };
}
