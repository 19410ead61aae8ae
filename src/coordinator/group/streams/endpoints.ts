/** Tells each member where the others keep their state, so that interactive queries can be routed (KIP-1071). */
import type { MetadataImage } from '../../../metadata/image.ts';
import type {
  EndpointToPartitions,
  TopicPartition,
} from '../../../protocol/messages/streams-group-heartbeat.ts';
import { type PartitionEpochs, withoutEpochs } from '../modern/assignment.ts';
import type { StreamsGroupState } from './state.ts';
import { Role, roleOf, subtopologyOf } from './tasks.ts';
import { inputTopics, type Topology } from './topology.ts';

/**
 * Returns the partitions that the active tasks read, or those that the other tasks would read. An input topic may have
 * fewer partitions than its subtopology has tasks.
 */
export function inputPartitions(
  topology: Topology | undefined,
  image: MetadataImage,
  tasks: PartitionEpochs,
  isActive: boolean,
): TopicPartition[] {
  return [...withoutEpochs(tasks)].flatMap(([key, indexes]) => {
    const subtopology = topology?.subtopologies.get(subtopologyOf(key));
    if (!subtopology || (roleOf(key) === Role.ACTIVE) !== isActive) return [];
    return inputTopics(subtopology).flatMap((topic) => {
      const partitions = indexes.filter((index) => image.topic(topic)?.partitions[index]);
      return partitions.length > 0 ? { topic, partitions } : [];
    });
  });
}

/** Returns one entry for each member that has an endpoint. As in Kafka, the entry of `lastId` comes last. */
export function partitionsByEndpoint(
  group: StreamsGroupState,
  image: MetadataImage,
  lastId: string,
): EndpointToPartitions[] {
  return [...[...group.members.keys()].filter((id) => id !== lastId), lastId].flatMap((memberId) => {
    const userEndpoint = group.members.get(memberId)?.userEndpoint;
    if (!userEndpoint) return [];
    const { assigned } = group.currentAssignment(memberId);
    return {
      userEndpoint,
      activePartitions: inputPartitions(group.topology, image, assigned, true),
      standbyPartitions: inputPartitions(group.topology, image, assigned, false),
    };
  });
}
