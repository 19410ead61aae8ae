import { join } from 'node:path';
import type { BrokerConfig } from '../config/broker-config.ts';
import { resolveTopicConfig } from '../config/topic-config.ts';
import type { Disk } from '../host/disk.ts';
import { readJson, replaceFile } from '../host/files.ts';
import { METADATA_TOPIC_ID } from '../metadata/records.ts';
import type { StoredMetadata } from '../metadata/stored.ts';
import { Partition } from '../replica/partition.ts';
import { loadLog } from '../storage/log-loader.ts';
import type { LogStore } from '../storage/log-store.ts';
import { Log } from '../storage/log.ts';
import { parseOffsetFileName, QUORUM_STATE_FILE } from '../storage/names.ts';
import { PartitionFiles, readTopicId } from '../storage/partition-files.ts';

/** The most that Kafka's controllers fetch at once. */
const MAX_BATCH_BYTES = 8 * 1024 * 1024;

/** `__cluster_metadata-0`, led by this node. Each append is synced before it counts as committed. */
export function openMetadataLog(
  { context, metadataLogPath }: LogStore,
  brokerConfig: BrokerConfig,
  { snapshot, bytesSinceSnapshot }: StoredMetadata,
): Partition {
  const { disk } = context;
  const config = {
    ...resolveTopicConfig(brokerConfig, new Map()),
    maxMessageBytes: MAX_BATCH_BYTES,
    segmentBytes: brokerConfig.get('metadata.log.segment.bytes'),
    segmentMs: Infinity,
    flushMessages: 1,
    fileDeleteDelayMs: 0,
  };
  disk.makeDirectory(metadataLogPath);
  const files = new PartitionFiles(disk, metadataLogPath);
  if (readTopicId(disk, metadataLogPath) === undefined) files.writeTopicId(METADATA_TOPIC_ID);
  // A log that adds nothing to the snapshot may even end before it, so it starts anew at the snapshot's end.
  if (snapshot && bytesSinceSnapshot === 0) removeSegmentsBefore(snapshot.endOffset, disk, metadataLogPath);

  // The checkpoint files do not cover this log, so it is checked whole at every start, as in Kafka.
  const known = { wasClosedCleanly: false, recoveryPoint: 0, startOffset: snapshot?.endOffset ?? 0 };
  const state = loadLog(context, files, known, config.indexIntervalBytes);
  const partition = new Partition(0, new Log(context, files, config, state), context.clock);
  // A lone voter holds no election, so it stays in the epoch that the log has reached.
  partition.lead(Math.max(1, state.epochs.latest ?? 0, snapshot?.epoch ?? 0));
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

/** Kafka warns if this file does not know the log's epoch. It names no leader, so that any quorum can hold an election. */
function writeQuorumState(disk: Disk, files: PartitionFiles, leaderEpoch: number): void {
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
  files.noteEntry(path);
}
