/**
 * Adoption: generates metadata records for partition directories that have no metadata log, such as those of
 * a broker that kept its metadata in ZooKeeper.
 */
import { dirname, join } from 'node:path';
import type { BrokerConfig } from '../config/broker-config.ts';
import { readFile, withFile } from '../host/files.ts';
import { NO_LEADER, UNASSIGNED_DIRECTORY } from '../metadata/image.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import { MalformedError } from '../protocol/errors.ts';
import { isInternalTopic, OFFSETS_TOPIC, SHARE_STATE_TOPIC } from '../protocol/topic-name.ts';
import { randomUuid } from '../protocol/uuid.ts';
import { parseEpochCheckpoint } from '../storage/checkpoint.ts';
import type { StorageContext } from '../storage/context.ts';
import type { LogManager } from '../storage/log-manager.ts';
import { LEADER_EPOCHS_FILE, parseOffsetFileName } from '../storage/names.ts';
import { readTopicId } from '../storage/partition-files.ts';
import { decodeProducerSnapshot } from '../storage/producer-snapshot.ts';
import { BatchScanner, LOOKUP_WINDOW_BYTES } from '../storage/scanner.ts';
import { topicConfigRecord } from './topic-records.ts';

/**
 * The number of producer ids to skip, because ZooKeeper may have allocated ids to producers that never wrote
 * to these partitions.
 */
const PRODUCER_ID_MARGIN = 1_000_000n;
/**
 * No broker has allocated a producer id this high. A higher id was invented by a client, and allocating ids
 * after it could overflow an int64.
 */
const MAX_ALLOCATED_PRODUCER_ID = 2n ** 62n;

/**
 * The configs of an adopted topic. Its original configs are unknown, so the broker's default retention must
 * not delete any of its records.
 */
const KEEP_EVERYTHING = { 'retention.ms': '-1', 'retention.bytes': '-1', 'cleanup.policy': 'delete' };

/**
 * Returns the highest leader epoch and the highest producer id in a partition's files. Each is -1 if there is
 * none.
 */
function findHighestIds(
  { disk }: StorageContext,
  directory: string,
): { leaderEpoch: number; producerId: bigint } {
  const epochs = parseEpochCheckpoint(
    readFile(disk, join(directory, LEADER_EPOCHS_FILE))?.toString('latin1') ?? '',
  );
  const highest = { leaderEpoch: epochs?.at(-1)?.epoch ?? -1, producerId: -1n };
  const trackProducerId = (producerId: bigint): void => {
    if (producerId > highest.producerId && producerId < MAX_ALLOCATED_PRODUCER_ID)
      highest.producerId = producerId;
  };
  for (const { name } of disk.list(directory)) {
    const [kind, path] = [parseOffsetFileName(name)?.kind, join(directory, name)];
    if (kind === 'log') {
      withFile(disk, path, 'read', (file) => {
        const scanner = new BatchScanner({ open: () => file }, 0, file.size(), LOOKUP_WINDOW_BYTES);
        for (let header; (header = scanner.next());) {
          highest.leaderEpoch = Math.max(highest.leaderEpoch, header.leaderEpoch);
          if (header.hasProducerId) trackProducerId(header.producerId);
        }
      });
    } else if (kind === 'snapshot') {
      try {
        for (const { producerId } of decodeProducerSnapshot(readFile(disk, path) ?? Buffer.alloc(0)))
          trackProducerId(producerId);
      } catch (error) {
        // A damaged producer snapshot is skipped here. Loading the log reports the damage, and the batches
        // hold the same producer ids.
        if (!(error instanceof MalformedError)) throw error;
      }
    }
  }
  return highest;
}

/**
 * Infers a topic's partition count from the directories that are present. For the topics of groups and of
 * their share state the count must be the original one, because keys are hashed by it. If the indexes have gaps, this
 * was one broker of several and may not hold the last partition, so the configured count is used as a lower bound.
 */
function inferPartitionCount(
  topic: string,
  paths: ReadonlyMap<number, string>,
  config: BrokerConfig,
): number {
  const count = Math.max(...paths.keys()) + 1;
  if (paths.size === count) return count;
  if (topic === OFFSETS_TOPIC) return Math.max(count, config.get('offsets.topic.num.partitions'));
  if (topic === SHARE_STATE_TOPIC)
    return Math.max(count, config.get('share.coordinator.state.topic.num.partitions'));
  return count;
}

/**
 * Returns the records that describe the given partitions. This reads the header of every batch once. Each
 * partition starts without a leader, and gets one when the broker is unfenced.
 */
export function adoptionRecords(
  logManager: LogManager,
  config: BrokerConfig,
  partitions: ReturnType<LogManager['unopenedPartitions']>,
): MetadataRecord[] {
  const { context, nodeId, directoryIds } = logManager;
  const topics = new Map<string, Map<number, string>>();
  for (const { topic, index, path } of partitions) {
    topics.set(topic, (topics.get(topic) ?? new Map<number, string>()).set(index, path));
  }

  const records: MetadataRecord[] = [];
  let highestProducerId = -1n;
  for (const [name, paths] of topics) {
    const storedId = [...paths.values()].map((path) => readTopicId(context.disk, path)).find(Boolean);
    const topicId = storedId ?? randomUuid(context.random);
    records.push(metadataRecord('TopicRecord', { name, topicId }));
    // Compaction would keep only the last of a share-partition's updates, which all have one key.
    const configs =
      isInternalTopic(name) && name !== SHARE_STATE_TOPIC ? { 'cleanup.policy': 'compact' } : KEEP_EVERYTHING;
    for (const [key, value] of Object.entries(configs)) records.push(topicConfigRecord(name, key, value));
    const partitionCount = inferPartitionCount(name, paths, config);
    for (let partitionId = 0; partitionId < partitionCount; partitionId++) {
      const path = paths.get(partitionId);
      const { leaderEpoch = -1, producerId = -1n } = path === undefined ? {} : findHighestIds(context, path);
      if (producerId > highestProducerId) highestProducerId = producerId;
      // The log directory is assigned here (KIP-858). If it were left unassigned, Kafka would assign it
      // during a later start, in a race with its own broker registration.
      const directoryId =
        directoryIds[path === undefined ? 0 : config.logDirs.indexOf(dirname(path))] ?? UNASSIGNED_DIRECTORY;
      const placement = {
        replicas: [nodeId],
        isr: [nodeId],
        directories: [directoryId],
        leader: NO_LEADER,
      };
      const epochs = { leaderEpoch: Math.max(0, leaderEpoch), partitionEpoch: 0 };
      records.push(metadataRecord('PartitionRecord', { topicId, partitionId, ...placement, ...epochs }));
    }
  }
  const nextProducerId = highestProducerId + 1n + PRODUCER_ID_MARGIN;
  return [...records, metadataRecord('ProducerIdsRecord', { brokerId: nodeId, nextProducerId })];
}
