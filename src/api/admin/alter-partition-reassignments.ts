import { checkedReplicas } from '../../controller/placement.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import { KafkaError, refusal } from '../../protocol/errors.ts';
import {
  AlterPartitionReassignments,
  type ReassignablePartition,
} from '../../protocol/messages/alter-partition-reassignments.ts';
import { handler } from '../handler.ts';

function check(
  image: MetadataImage,
  name: string,
  { partitionIndex, replicas }: ReassignablePartition,
): void {
  if (!image.topic(name)?.partitions[partitionIndex])
    throw new KafkaError('UNKNOWN_TOPIC_OR_PARTITION', 'There is no such topic or partition.');
  if (replicas === null) throw new KafkaError('NO_REASSIGNMENT_IN_PROGRESS');
  checkedReplicas(image, partitionIndex, replicas, replicas.length);
}

/** AlterPartitionReassignments v0-1. With one broker, the only assignment that passes is the one in place. */
export const alterPartitionReassignments = handler(AlterPartitionReassignments, (request, { node }) => ({
  allowReplicationFactorChange: request.allowReplicationFactorChange,
  errorMessage: request.topics.length > 0 ? null : '',
  responses: request.topics.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map((partition) => {
      const { partitionIndex } = partition;
      try {
        check(node.image, name, partition);
        return { partitionIndex, errorMessage: null };
      } catch (error) {
        const { code, detail } = refusal(error);
        return { partitionIndex, errorCode: code, errorMessage: detail };
      }
    }),
  })),
}));
