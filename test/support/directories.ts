/** Builds data directories in memory, in the states in which another broker might have left them. */
import { join, resolve } from 'node:path';
import { realClock } from '../../src/host/clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { metadataFormat, metadataRecord } from '../../src/metadata/records.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { offsetFileName } from '../../src/storage/names.ts';
import { segmentOf, writeFiles } from './fixtures.ts';

export const ROOT = resolve('/data');
export const METADATA_LOG = join(ROOT, '__cluster_metadata-0');
export const TOPIC_ID = 'BBBBBBBBBBBBBBBBBBBBBA';
export const IDENTITY = 'version=1\nnode.id=1\ncluster.id=MkU3OEVBNTcwNTJENDM2Qk\n';

export const logName = (partition, offset = 0) => `${partition}/${offsetFileName(offset, 'log')}`;

/** Returns a disk with the given files. The keys of `files` are paths relative to the data directory. */
export function directoryOf(files) {
  const entries = Object.entries(files).map(([name, content]) => [join(ROOT, name), content]);
  return writeFiles(new MemoryDisk(realClock), Object.fromEntries(entries));
}

export const level = (featureLevel) =>
  metadataRecord('FeatureLevelRecord', { name: 'metadata.version', featureLevel });

/** Returns the metadata records of a topic that has one partition for each list of replicas. */
export function topicRecords(name, replicaLists = [[1]], topicId = TOPIC_ID) {
  const partitions = replicaLists.map((replicas, partitionId) =>
    metadataRecord('PartitionRecord', {
      topicId,
      partitionId,
      replicas,
      isr: replicas,
      leader: replicas[0],
      leaderEpoch: 0,
    }),
  );
  return [metadataRecord('TopicRecord', { name, topicId }), ...partitions];
}

/** Returns a metadata segment with one batch per record. A Buffer stands for a record with that value. */
export function metadataSegment(records) {
  const encode = (record) =>
    Buffer.isBuffer(record) ? { key: null, value: record } : metadataFormat.encode(record);
  return segmentOf(
    records.map((record) => buildBatch([encode(record)], { timestamp: 1 })),
    0,
    1,
  );
}

export function clusterOf(records, files = {}) {
  return directoryOf({
    'meta.properties': IDENTITY,
    [logName('__cluster_metadata-0')]: metadataSegment(records),
    ...files,
  });
}
