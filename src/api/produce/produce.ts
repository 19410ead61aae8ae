/**
 * Produce v3-13. From v13 topics are given by id.
 *
 * A request takes five steps: resolve the topics, authorize, verify the transaction, append, and wait for the high
 * watermark. Partitions fail independently, and every append is made before any is waited for. This is the broker's
 * hottest path, so the handler is not `async`: a request that need not wait allocates no promise.
 *
 * Who owns each buffer:
 * - `records` is a view into the connection's read buffer, and is valid only until the first await. Only verification
 *   can wait before the append, and the records are copied before it does.
 * - Decompression lends a shared buffer, which the next decompression overwrites. It is used only inside
 *   `validateProducedBatch`.
 * - The validated batch is `records` itself, changed in place, unless the topic needs another codec. `Partition.append`
 *   writes it before returning, so the wait for the high watermark holds only offsets.
 */
import type { Clock } from '../../host/clock.ts';
import { DISCONNECT, NO_REPLY, type Outcome } from '../../network/dispatch.ts';
import { KafkaError, asKafkaError } from '../../protocol/errors.ts';
import {
  type PartitionProduceData,
  Produce,
  type ProduceRequest,
  type ProduceResponse,
} from '../../protocol/messages/produce.ts';
import { DecompressionBudget } from '../../protocol/records/decompression-budget.ts';
import { checkProducedShape, validateProducedBatch } from '../../protocol/records/validate.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import type { Partition } from '../../replica/partition.ts';
import { whenCommittedWithin } from '../../replica/delayed-operations.ts';
import { type Context, handler } from '../handler.ts';
import type { Verification } from '../transaction/verification.ts';
import { type AppendResult, buildResponse, failedAppend } from './response.ts';
import {
  authorizeTopics,
  isTransactional,
  type ProduceTopic,
  resolveAgain,
  resolveTopics,
} from './topics.ts';
import { verifyBatches } from './verification.ts';

const Acks = { NONE: 0, LEADER: 1, ALL: -1 } as const;

/** The parameters that are the same for all the appends of one request. */
interface AppendParams {
  readonly acks: number;
  readonly timeoutMs: number;
  readonly verification: Verification;
  /** Limits how many bytes the whole request may decompress to. */
  readonly decompressionBudget: DecompressionBudget;
}

export const produce = handler(Produce, (request, context) => {
  const topics = resolveTopics(request.topicData, context);
  authorizeTopics(topics, request.transactionalId, context);
  const verification = verifyBatches(topics, request.transactionalId, context);
  if (!(verification instanceof Promise)) return appendAndWait(request, topics, verification, context);

  // Verification must wait for the transaction coordinator. The records are copied, because the connection reuses its
  // read buffer during that wait.
  for (const { partitionData } of topics)
    for (const data of partitionData) data.records &&= Buffer.from(data.records);
  return verification.then((verified) =>
    appendAndWait(request, resolveAgain(topics, context), verified, context),
  );
});

function appendAndWait(
  { acks, timeoutMs }: ProduceRequest,
  topics: readonly ProduceTopic[],
  verification: Verification,
  context: Context,
): Outcome<ProduceResponse> | Promise<Outcome<ProduceResponse>> {
  const params = { acks, timeoutMs, verification, decompressionBudget: new DecompressionBudget() };
  const results = topics.map((topic) =>
    topic.partitionData.map((data) => append(topic, data, params, context)),
  );
  const throttleTimeMs = context.node.quotaManager.produce(context, context.sizeBytes);

  if (!results.every(areComplete)) {
    const completions = results.map((ofTopic) =>
      Promise.all(ofTopic.map((result) => Promise.resolve(result))),
    );
    return Promise.all(completions).then((completed) =>
      buildResponse(topics, completed, throttleTimeMs, context),
    );
  }
  if (acks !== Acks.NONE) return buildResponse(topics, results, throttleTimeMs, context);
  // With acks=0 there is no response. An error closes the connection, which makes the producer refresh its metadata.
  return results.some((ofTopic) => ofTopic.some(({ error }) => error)) ? DISCONNECT : NO_REPLY;
}

function areComplete(results: (AppendResult | Promise<AppendResult>)[]): results is AppendResult[] {
  return !results.some((result) => result instanceof Promise);
}

/**
 * Validates and appends one partition's batch. Returns a promise only if the result must wait for the high watermark.
 * The order of the checks decides which error is returned when several checks would fail, so it must not change.
 */
function append(
  { name, topic, error: topicError }: ProduceTopic,
  { index, records }: PartitionProduceData,
  { acks, timeoutMs, verification, decompressionBudget }: AppendParams,
  { node, peer, version, clientId }: Context,
): AppendResult | Promise<AppendResult> {
  // An error reports the log start offset only if it occurs after this variable is set.
  let partition: Partition | undefined;
  try {
    if (topicError) throw topicError;
    if (!topic && version >= 13) throw new KafkaError('UNKNOWN_TOPIC_ID');
    if (!topic?.partitions[index]) throw new KafkaError('UNKNOWN_TOPIC_OR_PARTITION');
    checkProducedShape(records, version);
    if (acks !== Acks.ALL && acks !== Acks.LEADER && acks !== Acks.NONE)
      throw new KafkaError('INVALID_REQUIRED_ACKS');
    if (isInternalTopic(topic.name))
      throw new KafkaError('INVALID_TOPIC_EXCEPTION', `Only the broker writes to ${topic.name}.`);
    const leader = node.replicas.leader(topic, index, acks !== Acks.ALL);
    if (isTransactional(records)) verification.check(leader);
    partition = leader;
    if (acks === Acks.ALL && leader.isUnderMinIsr) throw new KafkaError('NOT_ENOUGH_REPLICAS');
    const batch = validateProducedBatch(records, leader.log.config, node.clock.nowMs(), decompressionBudget);

    const appended = leader.append(batch);
    node.events?.onAppend(peer, topic, leader, batch, appended);
    const { baseOffset, endOffset, timestamp, isRetry } = appended;
    const logAppendTimeMs = batch.isLogAppendTime || isRetry ? timestamp : -1;
    const result = {
      index,
      error: undefined,
      baseOffset,
      logAppendTimeMs,
      logStartOffset: leader.log.startOffset,
    };

    const mustWait = acks === Acks.ALL || (acks === Acks.LEADER && leader.hasPendingFlush);
    if (!mustWait || endOffset <= leader.highWatermark) return result;
    return waitForCommit(leader, endOffset, result, timeoutMs, node.clock);
  } catch (thrown) {
    const error = asKafkaError(thrown);
    node.events?.onRefusedBatch(peer, topic?.name ?? name, index, error);
    if (error.detail !== null)
      node.logger.warn(
        { topic: topic?.name, partition: index, clientId, problem: error.detail },
        'Refused a batch',
      );
    return failedAppend(index, error, partition);
  }
}

/** Resolves to `result` once the high watermark reaches `endOffset`, or to an error. This is Kafka's DelayedProduce. */
function waitForCommit(
  partition: Partition,
  endOffset: number,
  result: AppendResult,
  timeoutMs: number,
  clock: Clock,
): Promise<AppendResult> {
  return new Promise((resolve) =>
    whenCommittedWithin(partition, endOffset, timeoutMs, clock, (error) =>
      resolve(error ? failedAppend(partition.index, error) : result),
    ),
  );
}
