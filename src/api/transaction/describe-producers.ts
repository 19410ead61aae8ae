import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode, asKafkaError } from '../../protocol/errors.ts';
import { DescribeProducers, type PartitionResponse } from '../../protocol/messages/describe-producers.ts';
import { topicNameProblem } from '../../protocol/topic-name.ts';
import { handler, type Node } from '../handler.ts';
import { memoizeByKey } from '../memoize.ts';

function describe(name: string, partitionIndex: number, { image, replicas }: Node): Init<PartitionResponse> {
  const topic = image.topic(name);
  if (!topic) {
    const problem = topicNameProblem(name);
    const errorCode = problem ? ErrorCode.INVALID_TOPIC_EXCEPTION : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    return { partitionIndex, errorCode, errorMessage: problem ?? 'There is no such topic.' };
  }
  try {
    const entries = replicas.leader(topic, partitionIndex).log.producers.toEntries();
    const activeProducers = entries.map((entry) => ({
      producerId: entry.producerId,
      producerEpoch: entry.epoch,
      lastSequence: entry.lastSequence,
      lastTimestamp: entry.timestamp,
      coordinatorEpoch: entry.coordinatorEpoch,
      currentTxnStartOffset: entry.transactionStart,
    }));
    return { partitionIndex, activeProducers };
  } catch (error) {
    return { partitionIndex, errorCode: asKafkaError(error).code };
  }
}

/** DescribeProducers v0 (KIP-664). It lists the state of each partition's idempotent and transactional producers. */
export const describeProducers = handler(DescribeProducers, ({ topics }, { node }) => {
  const once = memoizeByKey<Init<PartitionResponse>>();
  return {
    topics: topics.map(({ name, partitionIndexes }) => ({
      name,
      partitions: partitionIndexes.map((index) =>
        // A partition that the request repeats is described only once. Partitions of an unknown topic are not cached,
        // because each cache key would copy a topic name that can be very long.
        node.image.topic(name)
          ? once(`${index} ${name}`, () => describe(name, index, node))
          : describe(name, index, node),
      ),
    })),
  };
});
