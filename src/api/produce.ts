import type { Topic } from '../metadata/image.ts';
import { DISCONNECT, NO_REPLY, type Outcome } from '../network/dispatch.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode, type ErrorName, ExplainedError, KafkaError, refusal } from '../protocol/errors.ts';
import {
  type PartitionProduceData,
  type PartitionProduceResponse,
  Produce,
  type ProduceRequest,
  type ProduceResponse,
  type TopicProduceData,
} from '../protocol/messages/produce.ts';
import { Inflation } from '../protocol/records/inflation.ts';
import { checkProducedShape, RecordsError, validateProducedBatch } from '../protocol/records/validate.ts';
import { isInternalTopic } from '../protocol/topic-name.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { Partition } from '../replica/partition.ts';
import { whenCommittedWithin } from '../replica/waiting.ts';
import type { Access } from '../security/authorizer.ts';
import { accessOf } from './access.ts';
import { type Context, handler } from './handler.ts';
import { LeaderHints } from './leader-hints.ts';
import type { Admission } from './transaction/admission.ts';
import { admitProduce, isTransactional } from './transaction/produce-admission.ts';

const Acks = { NONE: 0, LEADER: 1, ALL: -1 } as const;

type Answer = Init<PartitionProduceResponse>;
type Denials = Map<TopicProduceData, KafkaError>;

interface Reply extends Init<ProduceResponse> {
  readonly responses: { name: string; topicId: Uuid; partitionResponses: Answer[] }[];
}

/** What the partitions of one request share. */
interface Shared {
  readonly acks: number;
  readonly timeoutMs: number;
  /** Undefined without transactional batches. */
  readonly admission: Admission | KafkaError | undefined;
  /** An answer that has to wait is completed in place, by a promise that is added here. */
  readonly waits: Promise<void>[];
  readonly inflation: Inflation;
}

/** Kafka reports these without the log's start offset. */
const BARE_ERRORS = new Set<ErrorName>([
  'MESSAGE_TOO_LARGE',
  'RECORD_LIST_TOO_LARGE',
  'CORRUPT_MESSAGE',
  'KAFKA_STORAGE_ERROR',
  'NOT_LEADER_OR_FOLLOWER',
]);

/**
 * Produce v3-13; from v13 topics are given by id. Partitions fail independently, and every append is made before any
 * is waited for. With acks=0 there is no reply, so a failure closes the connection to make the client look again.
 */
export const produce = handler(Produce, (request, context) => {
  const topicData = distinct(request.topicData);
  const access = accessOf(context);
  const denials = access && denialsOf(request.transactionalId, topicData, access, context);
  const allowed = denials ? topicData.filter((topic) => !denials.has(topic)) : topicData;
  const admission = admitProduce(request.transactionalId, allowed, context);
  return admission instanceof Promise
    ? admission.then((admitted) => appendAll(request, topicData, denials, admitted, context))
    : appendAll(request, topicData, denials, admission, context);
});

/** Transactional batches need a right to their id, without which the whole request fails. */
function denialsOf(
  transactionalId: string | null,
  topicData: TopicProduceData[],
  access: Access,
  { node, version }: Context,
): Denials {
  const hasTransaction = topicData.some(({ partitionData }) =>
    partitionData.some(({ records }) => isTransactional(records)),
  );
  if (
    hasTransaction &&
    (transactionalId === null || !access.permits('WRITE', 'TRANSACTIONAL_ID', transactionalId))
  )
    return new Map(
      topicData.map((topic) => [topic, new KafkaError('TRANSACTIONAL_ID_AUTHORIZATION_FAILED')]),
    );
  const denials: Denials = new Map();
  for (const topic of topicData) {
    const name = version >= 13 ? node.image.topicById(topic.topicId)?.name : topic.name;
    if (name === undefined) denials.set(topic, new KafkaError('UNKNOWN_TOPIC_ID'));
    else if (!access.permits('WRITE', 'TOPIC', name))
      denials.set(topic, new KafkaError('TOPIC_AUTHORIZATION_FAILED'));
  }
  return denials;
}

function appendAll(
  request: ProduceRequest,
  topicData: TopicProduceData[],
  denials: Denials | undefined,
  admission: Admission | KafkaError | undefined,
  context: Context,
): Outcome<ProduceResponse> | Promise<Outcome<ProduceResponse>> {
  const waits: Promise<void>[] = [];
  const shared = {
    acks: request.acks,
    timeoutMs: request.timeoutMs,
    admission,
    waits,
    inflation: new Inflation(),
  };
  const responses = topicData.map((asked) => {
    const { name, topicId, partitionData } = asked;
    const denial = denials?.get(asked);
    const topic =
      context.version >= 13 ? context.node.image.topicById(topicId) : context.node.image.topic(name);
    const partitionResponses = partitionData.map((data) =>
      denial ? refused(data.index, denial, context.version, undefined) : append(topic, data, shared, context),
    );
    return { name, topicId, partitionResponses };
  });
  const throttleTimeMs = context.node.throttles.produce(context, context.sizeBytes);
  if (request.acks === Acks.NONE) {
    const hasFailed = responses.some(({ partitionResponses }) =>
      partitionResponses.some(({ errorCode }) => errorCode),
    );
    return hasFailed ? DISCONNECT : NO_REPLY;
  }
  const reply = { responses, throttleTimeMs };
  return waits.length === 0
    ? withLeaders(reply, context)
    : Promise.all(waits).then(() => withLeaders(reply, context));
}

/** Of a partition that is listed twice, only the last batch counts. A topic without partitions gets no answer. */
function distinct(topicData: TopicProduceData[]): TopicProduceData[] {
  if (topicData.length === 1 && topicData[0]?.partitionData.length === 1) return topicData;
  const topics = new Map<string, { topic: TopicProduceData; byIndex: Map<number, PartitionProduceData> }>();
  for (const topic of topicData) {
    const key = topic.name || topic.topicId;
    const entry = topics.get(key) ?? { topic, byIndex: new Map() };
    for (const data of topic.partitionData) entry.byIndex.set(data.index, data);
    if (entry.byIndex.size > 0) topics.set(key, entry);
  }
  return [...topics.values()].map(({ topic, byIndex }) => ({
    ...topic,
    partitionData: [...byIndex.values()],
  }));
}

function append(
  topic: Topic | undefined,
  { index, records }: PartitionProduceData,
  { acks, timeoutMs, admission, waits, inflation }: Shared,
  context: Context,
): Answer {
  const { node, version, clientId } = context;
  let partition: Partition | undefined;
  try {
    if (admission instanceof KafkaError) throw admission;
    if (!topic && version >= 13) throw new KafkaError('UNKNOWN_TOPIC_ID');
    if (!topic?.partitions[index]) throw new KafkaError('UNKNOWN_TOPIC_OR_PARTITION');
    checkProducedShape(records, version);
    if (acks !== Acks.ALL && acks !== Acks.LEADER && acks !== Acks.NONE)
      throw new KafkaError('INVALID_REQUIRED_ACKS');
    if (isInternalTopic(topic.name))
      throw new KafkaError('INVALID_TOPIC_EXCEPTION', `Only the broker writes to ${topic.name}.`);
    const leader = node.replicas.leader(topic, index, acks !== Acks.ALL);
    if (admission && isTransactional(records)) admission.check(leader);
    partition = leader;
    if (acks === Acks.ALL && partition.lacksReplicas) throw new KafkaError('NOT_ENOUGH_REPLICAS');
    const batch = validateProducedBatch(records, partition.log.config, node.clock.nowMs(), inflation);

    const { baseOffset, endOffset, timestamp, isRetry } = partition.append(batch);
    const logAppendTimeMs = batch.isLogAppendTime || isRetry ? timestamp : -1;
    const answer = {
      index,
      errorCode: ErrorCode.NONE,
      baseOffset,
      logAppendTimeMs,
      logStartOffset: partition.log.startOffset,
    };
    const mustWait = acks === Acks.ALL || (acks === Acks.LEADER && partition.isSyncing);
    if (mustWait && endOffset > partition.highWatermark)
      waits.push(committed(partition, endOffset, answer, timeoutMs, context));
    return answer;
  } catch (error) {
    const reason = refusal(error);
    if (reason.detail !== null) {
      node.logger.warn(
        { topic: topic?.name, partition: index, clientId, problem: reason.detail },
        'Refused a batch',
      );
    }
    return refused(index, reason, version, partition);
  }
}

function committed(
  partition: Partition,
  endOffset: number,
  answer: Answer,
  timeoutMs: number,
  { node, version }: Context,
): Promise<void> {
  return new Promise((resolve) =>
    whenCommittedWithin(partition, endOffset, timeoutMs, node.clock, (error) => {
      if (error) Object.assign(answer, refused(partition.index, error, version, undefined));
      resolve();
    }),
  );
}

/** From v10 a producer that came to the wrong node is told the right one. */
function withLeaders(reply: Reply, context: Context): Reply {
  const { node, version } = context;
  if (version < 10 || node.config.form === 'lone') return reply;
  let hints: LeaderHints | undefined;
  for (const { name, topicId, partitionResponses } of reply.responses) {
    for (const answer of partitionResponses) {
      if (answer.errorCode !== ErrorCode.NOT_LEADER_OR_FOLLOWER) continue;
      const topic = version >= 13 ? node.image.topicById(topicId) : node.image.topic(name);
      hints ??= new LeaderHints(context);
      Object.assign(answer, { currentLeader: hints.leaderOf(topic, answer.index ?? -1) });
    }
  }
  return hints ? { ...reply, nodeEndpoints: hints.endpoints } : reply;
}

function refused(
  index: number,
  error: KafkaError,
  version: number,
  partition: Partition | undefined,
): Answer {
  // Clients before v4 do not know that code, and retry this one.
  const isUnknownCode = error.errorName === 'KAFKA_STORAGE_ERROR' && version < 4;
  return {
    index,
    errorCode: isUnknownCode ? ErrorCode.NOT_LEADER_OR_FOLLOWER : error.code,
    baseOffset: -1,
    logAppendTimeMs: -1,
    logStartOffset: partition && !BARE_ERRORS.has(error.errorName) ? partition.log.startOffset : -1,
    // Kafka explains only these. For the rest clients have a text of their own, which apps match on.
    ...(error instanceof RecordsError && { recordErrors: error.recordErrors, errorMessage: error.detail }),
    ...(error instanceof ExplainedError && { errorMessage: error.detail }),
  };
}
