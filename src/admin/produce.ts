/** Stores records by the broker's own Produce request, so that every check on a client's records applies. */
import { afterAutoCreation } from '../api/auto-create.ts';
import type { Node } from '../api/handler.ts';
import { refuseOutages, type View } from '../cluster/view.ts';
import { badOption } from '../config/shapes.ts';
import { UserError } from '../host/errors.ts';
import type { Topic } from '../metadata/image.ts';
import type { Channel } from '../network/channel.ts';
import { errorNameOf, KafkaError, refusal } from '../protocol/errors.ts';
import { Produce } from '../protocol/messages/produce.ts';
import { partitionForKey } from '../protocol/partitioner.ts';
import { BATCH_HEADER_BYTES, type RecordHeader } from '../protocol/records/batch.ts';
import { buildBatch } from '../protocol/records/builder.ts';
import { RecordsError, validateProducedBatch } from '../protocol/records/validate.ts';
import { isInternalTopic, topicNameProblem } from '../protocol/topic-name.ts';
import type { Partition } from '../replica/partition.ts';
import { requireTopic, partitionRangeClause } from './local/topics.ts';
import { quoteIfNeeded } from './names.ts';
import { recordSizeUpperBound } from './records.ts';

export interface RecordPlace {
  topic: string;
  partition: number;
  offset: number;
  timestamp: number;
}

export interface NewMessage {
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: RecordHeader[];
  readonly partition: number | undefined;
  readonly timestamp: number | undefined;
}

/** A producer's default, so that a consumer gets batches of the usual size. */
const BATCH_BYTES = 16 * 1024;
const REPLICATION_TIMEOUT_MS = 30_000;

interface Draft {
  readonly node: Node;
  readonly partition: Partition;
  /** Places in the caller's list. */
  readonly indexes: number[];
  sizeBytes: number;
}

/** All records are checked before any is stored. Throws UserError. */
export async function appendRecords(
  view: View,
  topicName: string,
  messages: readonly NewMessage[],
): Promise<RecordPlace[]> {
  const topic = await topicFor(topicName, view);
  const nowMs = view.entry.clock.nowMs();
  const places: RecordPlace[] = [];
  let current: Draft | undefined;
  try {
    const batches = draftsOf(messages, topic, view).map((draft) => {
      current = draft;
      const { bytes } = buildBatch(
        draft.indexes.map((index) => messages[index] as NewMessage),
        { timestamp: nowMs },
      );
      validateProducedBatch(Buffer.from(bytes), draft.partition.log.config, nowMs);
      return { draft, bytes };
    });
    for (const { draft, bytes } of batches) {
      current = draft;
      const partition = draft.partition.index;
      const { baseOffset, logAppendTimeMs } = await send(draft.node, topic, partition, bytes);
      for (const [delta, index] of draft.indexes.entries()) {
        const timestamp = logAppendTimeMs >= 0 ? logAppendTimeMs : (messages[index]?.timestamp ?? nowMs);
        places[index] = { topic: topicName, partition, offset: baseOffset + delta, timestamp };
      }
    }
  } catch (error) {
    throw refused(topicName, current, refusal(error));
  }
  return places;
}

function refused(topicName: string, draft: Draft | undefined, error: KafkaError): UserError {
  const first = error instanceof RecordsError ? error.recordErrors[0] : undefined;
  const index = draft?.indexes[first?.batchIndex ?? 0] ?? 0;
  const detail = (first?.batchIndexErrorMessage ?? error.detail)?.replace(/\.$/, '');
  const message = `Topic ${topicName} refused record ${index} with ${error.errorName}${detail ? `: ${detail}` : ''}.`;
  return new UserError('OTTLA_REFUSED', message, { cause: error });
}

function lackOfReplicas({ name }: Topic, { index }: Partition): UserError {
  return new UserError(
    'OTTLA_REFUSED',
    `Topic ${name} refused the records with NOT_ENOUGH_REPLICAS: partition ${index} has fewer in sync than min.insync.replicas; start() or rejoin() one of its nodes.`,
  );
}

async function topicFor(name: string, view: View): Promise<Topic> {
  const problem = isInternalTopic(name) ? 'Only the broker writes there.' : topicNameProblem(name);
  if (problem) throw badOption(`Cannot produce to ${quoteIfNeeded(name)}: ${problem}`);
  if (!view.image.topic(name) && view.entry.config.get('auto.create.topics.enable')) {
    await afterAutoCreation([name], view.entry, () => {});
    await view.settled();
  }
  return requireTopic(name, view);
}

function draftsOf(messages: readonly NewMessage[], topic: Topic, view: View): Draft[] {
  const count = topic.partitions.length;
  const drafts: Draft[] = [];
  const open = new Map<number, Draft>();
  let keyless: number | undefined;
  for (const [index, message] of messages.entries()) {
    const { key } = message;
    const number =
      message.partition ?? (key ? partitionForKey(key, count) : (keyless ??= shortest(topic, view)));
    if (number >= count)
      throw badOption(`Record ${index} is for partition ${number}, but ${partitionRangeClause(topic)}.`);
    if (!open.has(number)) refuseOutages([view.writeOutage(topic, number)]);
    const node = view.nodeLeading(topic, number)!;
    const partition = node.replicas.leader(topic, number);
    if (partition.lacksReplicas) throw lackOfReplicas(topic, partition);
    const sizeBytes = recordSizeUpperBound(message);
    let draft = open.get(number);
    if (!draft || draft.sizeBytes + sizeBytes > Math.min(BATCH_BYTES, partition.log.config.maxMessageBytes)) {
      draft = { node, partition, indexes: [], sizeBytes: BATCH_HEADER_BYTES };
      open.set(number, draft);
      drafts.push(draft);
    }
    draft.indexes.push(index);
    draft.sizeBytes += sizeBytes;
  }
  return drafts;
}

/** It spreads calls over the partitions that have a leader, and in the same way in every run. */
function shortest(topic: Topic, view: View): number {
  const ends = topic.partitions.map((_, index) => {
    const partition = view.partition(topic, index);
    return partition?.isLeader ? partition.log.endOffset : Infinity;
  });
  return ends.indexOf(ends.reduce((a, b) => Math.min(a, b)));
}

async function send(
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
