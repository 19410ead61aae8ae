/** Builds a Produce response, once the result of every partition is final. */
import type { Topic } from '../../metadata/image.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode, type ErrorName, ExplainedError, type KafkaError } from '../../protocol/errors.ts';
import type { PartitionProduceResponse, ProduceResponse } from '../../protocol/messages/produce.ts';
import { RecordsError } from '../../protocol/records/validate.ts';
import type { Partition } from '../../replica/partition.ts';
import type { Context } from '../handler.ts';
import { LeaderHints } from '../leader-hints.ts';
import type { ProduceTopic } from './topics.ts';

/** The outcome for one partition, like Kafka's LogAppendResult. */
export interface AppendResult {
  readonly index: number;
  readonly error: KafkaError | undefined;
  readonly baseOffset: number;
  readonly logAppendTimeMs: number | bigint;
  readonly logStartOffset: number;
}

const ERRORS_WITHOUT_LOG_START_OFFSET = new Set<ErrorName>([
  'MESSAGE_TOO_LARGE',
  'RECORD_LIST_TOO_LARGE',
  'CORRUPT_MESSAGE',
  'KAFKA_STORAGE_ERROR',
  'NOT_LEADER_OR_FOLLOWER',
]);

/**
 * Builds the result of a failed append. If `partition` is given, the result includes its log start offset, except for
 * the errors that Kafka reports without one.
 */
export function failedAppend(index: number, error: KafkaError, partition?: Partition): AppendResult {
  const logStartOffset =
    partition && !ERRORS_WITHOUT_LOG_START_OFFSET.has(error.errorName) ? partition.log.startOffset : -1;
  return { index, error, baseOffset: -1, logAppendTimeMs: -1, logStartOffset };
}

/** Builds the Produce response. `results` has one list for each entry of `topics`, in the same order. */
export function buildResponse(
  topics: readonly ProduceTopic[],
  results: readonly (readonly AppendResult[])[],
  throttleTimeMs: number,
  context: Context,
): Init<ProduceResponse> {
  const { node, version } = context;
  // From v10, a producer that reached the wrong broker is told the current leader (KIP-951).
  const hints = version >= 10 && node.config.form !== 'lone' ? new LeaderHints(context) : undefined;
  const responses = topics.map(({ name, topicId, topic }, position) => ({
    name,
    topicId,
    partitionResponses: results[position]!.map((result) => partitionResponse(result, topic, hints, version)),
  }));
  return { responses, throttleTimeMs, nodeEndpoints: hints?.endpoints };
}

function partitionResponse(
  { index, error, baseOffset, logAppendTimeMs, logStartOffset }: AppendResult,
  topic: Topic | undefined,
  hints: LeaderHints | undefined,
  version: number,
): Init<PartitionProduceResponse> {
  if (!error) return { index, errorCode: ErrorCode.NONE, baseOffset, logAppendTimeMs, logStartOffset };
  // Clients before v4 do not know KAFKA_STORAGE_ERROR, but they retry NOT_LEADER_OR_FOLLOWER.
  const errorCode =
    error.errorName === 'KAFKA_STORAGE_ERROR' && version < 4 ? ErrorCode.NOT_LEADER_OR_FOLLOWER : error.code;
  return {
    index,
    errorCode,
    baseOffset,
    logAppendTimeMs,
    logStartOffset,
    // Kafka sends a message only with these errors. For other errors, clients show their own text, and applications may
    // depend on that text.
    ...(error instanceof RecordsError && { recordErrors: error.recordErrors, errorMessage: error.detail }),
    ...(error instanceof ExplainedError && { errorMessage: error.detail }),
    ...(errorCode === ErrorCode.NOT_LEADER_OR_FOLLOWER && {
      currentLeader: hints?.currentLeader(topic, index),
    }),
  };
}
