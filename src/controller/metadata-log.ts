import { join } from 'node:path';
import type { BrokerConfig } from '../config/broker-config.ts';
import { resolveTopicConfig, type TopicConfig } from '../config/topic-config.ts';
import type { Disk } from '../host/disk.ts';
import { readJson, replaceFile } from '../host/files.ts';
import { METADATA_TOPIC_ID } from '../metadata/records.ts';
import type { StoredMetadata } from '../metadata/stored.ts';
import { Partition } from '../replica/partition.ts';
import { loadLog } from '../storage/log-loader.ts';
import type { LogManager } from '../storage/log-manager.ts';
import { UnifiedLog } from '../storage/unified-log.ts';
import { parseOffsetFileName, QUORUM_STATE_FILE } from '../storage/names.ts';
import { PartitionFiles, readTopicId } from '../storage/partition-files.ts';

/** The largest batch in the metadata log. Kafka's controllers fetch at most this many bytes at once. */
const MAX_BATCH_BYTES = 8 * 1024 * 1024;

export function metadataLogConfig(brokerConfig: BrokerConfig): TopicConfig {
  return {
    ...resolveTopicConfig(brokerConfig, new Map()),
    maxMessageBytes: MAX_BATCH_BYTES,
    segmentBytes: brokerConfig.get('metadata.log.segment.bytes'),
    segmentMs: Infinity,
    flushMessages: 1,
    fileDeleteDelayMs: 0,
  };
}

/**
 * Opens `__cluster_metadata-0` with this node as its leader. Each append is synced to disk before it counts
 * as committed.
 */
export function openMetadataLog(
  { context, metadataLogPath }: LogManager,
  brokerConfig: BrokerConfig,
  { snapshot, bytesSinceSnapshot }: StoredMetadata,
): Partition {
  const { disk } = context;
  const config = metadataLogConfig(brokerConfig);
  disk.makeDirectory(metadataLogPath);
  const files = new PartitionFiles(disk, metadataLogPath);
  if (readTopicId(disk, metadataLogPath) === undefined) files.writeTopicId(METADATA_TOPIC_ID);
  // If the log has no records after the snapshot, it may even end before the snapshot does. The old segments
  // are deleted, so that the log restarts at the snapshot's end offset.
  if (snapshot && bytesSinceSnapshot === 0) removeSegmentsBefore(snapshot.endOffset, disk, metadataLogPath);

  // The offset checkpoint files do not cover the metadata log, so the whole log is recovered at every start,
  // as in Kafka.
  const known = { wasClosedCleanly: false, recoveryPoint: 0, startOffset: snapshot?.endOffset ?? 0 };
  const state = loadLog(context, files, known, config.indexIntervalBytes);
  const partition = new Partition(0, new UnifiedLog(context, files, config, state), context.clock);
  // The only voter needs no Raft election, so it continues in the log's latest epoch.
  partition.makeLeader(Math.max(1, state.epochs.latest ?? 0, snapshot?.epoch ?? 0));
  writeQuorumState(disk, files, partition.leaderEpoch);
  return partition;
}

function removeSegmentsBefore(offset: number, disk: Disk, directory: string): void {
  for (const name of disk
    .list(directory)
    .map((entry) => entry.name)
    .sort()) {
    const file = parseOffsetFileName(name);
    if (file?.kind === 'log' && file.offset < offset) disk.remove(join(directory, name));
  }
}

/**
 * Writes the `quorum-state` file if there is none, because Kafka logs a warning unless this file has the
 * log's epoch. The file names no leader, so that any quorum of Kafka controllers can later hold an election.
 */
export function writeQuorumState(disk: Disk, files: PartitionFiles, leaderEpoch: number): void {
  const path = join(files.directory, QUORUM_STATE_FILE);
  if (readJson(disk, path) !== undefined) return;
  const state = {
    clusterId: '',
    leaderId: -1,
    leaderEpoch,
    votedId: -1,
    appliedOffset: 0,
    currentVoters: [],
  };
  replaceFile(disk, path, JSON.stringify({ ...state, data_version: 0 }));
  files.markUnsynced(path);
}
