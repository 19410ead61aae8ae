/** Makes metadata for partitions that come without any, as from the days when it lived in ZooKeeper. */
import { dirname, join } from 'node:path';
import type { BrokerConfig } from '../config/broker-config.ts';
import { readFile, withFile } from '../host/files.ts';
import { NO_LEADER, ResourceType, UNASSIGNED_DIRECTORY } from '../metadata/image.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import { MalformedError } from '../protocol/errors.ts';
import { isInternalTopic, OFFSETS_TOPIC } from '../protocol/topic-name.ts';
import { randomUuid } from '../protocol/uuid.ts';
import { parseEpochCheckpoint } from '../storage/checkpoint.ts';
import type { StorageContext } from '../storage/context.ts';
import type { LogStore } from '../storage/log-store.ts';
import { LEADER_EPOCHS_FILE, parseOffsetFileName } from '../storage/names.ts';
import { readTopicId } from '../storage/partition-files.ts';
import { decodeProducerSnapshot } from '../storage/producer-snapshot.ts';
import { BatchScanner, LOOKUP_WINDOW_BYTES } from '../storage/scanner.ts';

/** ZooKeeper may have given ids to producers that never wrote here. */
const PRODUCER_ID_MARGIN = 1_000_000n;
/** No broker has counted this far. A larger id was made up by its client, and following it could overflow. */
const MAX_COUNTED_PRODUCER_ID = 2n ** 62n;

/** What the real settings were is unknown, so nothing may be deleted on the strength of the defaults. */
const KEEP_EVERYTHING = { 'retention.ms': '-1', 'retention.bytes': '-1', 'cleanup.policy': 'delete' };

/** The highest leader epoch and producer id that a partition's files hold, or -1. */
function survey({ disk }: StorageContext, directory: string): { leaderEpoch: number; producerId: bigint } {
  const epochs = parseEpochCheckpoint(
    readFile(disk, join(directory, LEADER_EPOCHS_FILE))?.toString('latin1') ?? '',
  );
  const highest = { leaderEpoch: epochs?.at(-1)?.epoch ?? -1, producerId: -1n };
  const see = (producerId: bigint): void => {
    if (producerId > highest.producerId && producerId < MAX_COUNTED_PRODUCER_ID)
      highest.producerId = producerId;
  };
  for (const { name } of disk.list(directory)) {
    const [kind, path] = [parseOffsetFileName(name)?.kind, join(directory, name)];
    if (kind === 'log') {
      withFile(disk, path, 'read', (file) => {
        const scanner = new BatchScanner({ open: () => file }, 0, file.size(), LOOKUP_WINDOW_BYTES);
        for (let header; (header = scanner.next());) {
          highest.leaderEpoch = Math.max(highest.leaderEpoch, header.leaderEpoch);
          if (header.hasProducerId) see(header.producerId);
        }
      });
    } else if (kind === 'snapshot') {
      try {
        for (const { producerId } of decodeProducerSnapshot(readFile(disk, path) ?? Buffer.alloc(0)))
          see(producerId);
      } catch (error) {
        // Opening the log reports it, and the batches have the same ids.
        if (!(error instanceof MalformedError)) throw error;
      }
    }
  }
  return highest;
}

/**
 * Groups are spread by this count, so it must be the old one. Without gaps it shows in the directories. With gaps
 * this was one broker of several, which need not hold the last partition.
 */
function partitionCountOf(topic: string, paths: ReadonlyMap<number, string>, config: BrokerConfig): number {
  const count = Math.max(...paths.keys()) + 1;
  return topic === OFFSETS_TOPIC && paths.size < count
    ? Math.max(count, config.get('offsets.topic.num.partitions'))
    : count;
}

/** Reads the header of every batch, once. Each partition is left without a leader, for the usual election. */
export function adoptionRecords(
  store: LogStore,
  config: BrokerConfig,
  partitions: ReturnType<LogStore['unopenedPartitions']>,
): MetadataRecord[] {
  const { context, nodeId, directoryIds } = store;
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
    for (const [key, value] of Object.entries(
      isInternalTopic(name) ? { 'cleanup.policy': 'compact' } : KEEP_EVERYTHING,
    )) {
      records.push(
        metadataRecord('ConfigRecord', {
          resourceType: ResourceType.TOPIC,
          resourceName: name,
          name: key,
          value,
        }),
      );
    }
    for (
      let partitionId = 0, count = partitionCountOf(name, paths, config);
      partitionId < count;
      partitionId++
    ) {
      const path = paths.get(partitionId);
      const { leaderEpoch = -1, producerId = -1n } = path === undefined ? {} : survey(context, path);
      if (producerId > highestProducerId) highestProducerId = producerId;
      // Left unassigned, Kafka would assign it at its start, in a race with its own registration.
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
