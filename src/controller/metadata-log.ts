import { join } from 'node:path';
import type { BrokerConfig } from '../config/broker-config.ts';
import { resolveTopicConfig } from '../config/topic-config.ts';
import type { Disk } from '../host/disk.ts';
import { replaceFile } from '../host/files.ts';
import { METADATA_TOPIC_ID } from '../metadata/records.ts';
import { Partition } from '../replica/partition.ts';
import { loadLog } from '../storage/log-loader.ts';
import type { LogStore } from '../storage/log-store.ts';
import { Log } from '../storage/log.ts';
import { PartitionFiles, readTopicId } from '../storage/partition-files.ts';

/** The most that Kafka's controllers fetch at once. */
const MAX_BATCH_BYTES = 8 * 1024 * 1024;

/** `__cluster_metadata-0`, led by this node. Each append is synced before it counts as committed. */
export function openMetadataLog(
  { context, metadataLogPath }: LogStore,
  brokerConfig: BrokerConfig,
): Partition {
  const config = {
    ...resolveTopicConfig(brokerConfig, new Map()),
    maxMessageBytes: MAX_BATCH_BYTES,
    segmentBytes: brokerConfig.get('metadata.log.segment.bytes'),
    segmentMs: Infinity,
    flushMessages: 1,
  };
  context.disk.makeDirectory(metadataLogPath);
  const files = new PartitionFiles(context.disk, metadataLogPath);
  if (readTopicId(context.disk, metadataLogPath) === undefined) files.writeTopicId(METADATA_TOPIC_ID);
  // The checkpoint files do not cover this log, so it is checked whole at every start, as in Kafka.
  const state = loadLog(
    context,
    files,
    { wasClosedCleanly: false, recoveryPoint: 0, startOffset: 0 },
    config.indexIntervalBytes,
  );
  const partition = new Partition(0, new Log(context, files, config, state), context.clock);
  // A lone voter holds no election, so it stays in the epoch that the log has reached.
  partition.lead(state.epochs.latest ?? 1);
  writeQuorumState(context.disk, metadataLogPath, partition.leaderEpoch);
  return partition;
}

/** Kafka warns if this file does not know the log's epoch. It names no leader, so that any quorum can hold an election. */
function writeQuorumState(disk: Disk, directory: string, leaderEpoch: number): void {
  const path = join(directory, 'quorum-state');
  if (disk.stat(path)?.sizeBytes) return;
  const state = {
    clusterId: '',
    leaderId: -1,
    leaderEpoch,
    votedId: -1,
    appliedOffset: 0,
    currentVoters: [],
  };
  replaceFile(disk, path, JSON.stringify({ ...state, data_version: 0 }));
}
