/** Builds the metadata records of new topics and partitions. */
import { type MetadataImage, ResourceType, UNASSIGNED_DIRECTORY } from '../metadata/image.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import type { Uuid } from '../protocol/uuid.ts';

export function topicConfigRecord(topic: string, name: string, value: string | null): MetadataRecord {
  return metadataRecord('ConfigRecord', {
    resourceType: ResourceType.TOPIC,
    resourceName: topic,
    name,
    value,
  });
}

export function countPartitions(image: MetadataImage): number {
  let count = 0;
  for (const { partitions } of image.topics()) count += partitions.length;
  return count;
}

/**
 * Chooses the log directory for a replica on a broker (KIP-858), round-robin by the partition's `ordinal`.
 */
export function chooseLogDirectory(image: MetadataImage, brokerId: number, ordinal: number): Uuid {
  const logDirs = image.brokers.get(brokerId)?.logDirs ?? [];
  return logDirs[ordinal % logDirs.length] ?? UNASSIGNED_DIRECTORY;
}

/**
 * Returns the PartitionRecord of a new partition. `ordinal` is the number of partitions that the cluster had
 * before this one, and selects the log directories.
 */
export function newPartitionRecord(
  image: MetadataImage,
  partition: { topicId: Uuid; partitionId: number; replicas: number[] },
  ordinal: number,
): MetadataRecord {
  const isr = partition.replicas.filter((id) => !image.brokers.get(id)?.fenced);
  const directories = (image.supportsDirectoryAssignment ? partition.replicas : []).map((id) =>
    chooseLogDirectory(image, id, ordinal),
  );
  const state = { isr, directories, leader: isr[0], leaderEpoch: 0, partitionEpoch: 0 };
  return metadataRecord('PartitionRecord', { ...partition, ...state });
}
