/**
 * Loads the latest metadata snapshot, and the metadata log after it, into a MetadataImage. Nothing is
 * written, so a start can still be refused with the data directory untouched.
 */
import { dirname, join } from 'node:path';
import type { Disk } from '../host/disk.ts';
import { UserError } from '../host/errors.ts';
import { readFile } from '../host/files.ts';
import { decode } from '../protocol/codec/codec.ts';
import { Reader } from '../protocol/codec/reader.ts';
import { MalformedError } from '../protocol/errors.ts';
import { RegisterControllerRecord } from '../protocol/messages/carried-metadata-records.ts';
import { LeaderChangeMessage } from '../protocol/messages/quorum-records.ts';
import { batchesIn, type LogRecord, type RecordBatch } from '../protocol/records/batch.ts';
import type { NewRecord } from '../protocol/records/builder.ts';
import { ControlType, controlTypeOf } from '../protocol/records/control.ts';
import { topicNameProblem } from '../protocol/topic-name.ts';
import { DamagedFileError } from '../storage/damage.ts';
import { FileCache } from '../storage/file-cache.ts';
import { parseOffsetFileName } from '../storage/names.ts';
import { findNextIntactBatch } from '../storage/find-intact-batch.ts';
import { scanIntactBatches } from '../storage/segment-recovery.ts';
import { LogSegment } from '../storage/log-segment.ts';
import { MetadataImage } from './image.ts';
import { MetadataVersion, type MetadataRecord, metadataFormat, NewerFormatError } from './records.ts';
import { parseSnapshotFileName, snapshotFileName, type SnapshotId } from './snapshot.ts';

/**
 * A higher next producer id is treated as damage. No cluster allocates this many ids, and allocating more
 * could overflow an int64.
 */
const MAX_PRODUCER_ID = 2n ** 63n - 2n ** 40n;

export interface StoredMetadata {
  /** The replayed metadata. Its `metadata.version` is undefined if no cluster has run in this directory. */
  readonly image: MetadataImage;
  /** The offset after the last record that was replayed into the image. */
  nextOffset: number;
  snapshot: (SnapshotId & { readonly sizeBytes: number }) | undefined;
  bytesSinceSnapshot: number;
  /** The bootstrap records that `kafka-storage.sh format` left for the first controller to write. */
  readonly bootstrap: MetadataRecord[];
  /**
   * The latest KRaftVersion and Voters control records (KIP-853), by control type. Every new snapshot must
   * repeat them.
   */
  readonly quorumRecords: Map<number, NewRecord>;
  /** The position at which the log's intact batches end, if incomplete or damaged bytes follow them. */
  tornTail?: { readonly path: string; readonly position: number };
  /** The ids of the quorum's voters, from the last LeaderChange record in the log. */
  voterIds: number[];
  /** The ids of the controllers that have registered (KIP-919). Unlike the voters, these are in snapshots too. */
  readonly controllerIds: Set<number>;
}

/**
 * Reads the metadata in a directory, and ignores a torn tail of the log. Throws DamagedFileError for any
 * other damage, and UserError for metadata that a newer Kafka wrote.
 */
export function readStoredMetadata(disk: Disk, directory: string): StoredMetadata {
  const stored: StoredMetadata = {
    image: new MetadataImage(),
    nextOffset: 0,
    snapshot: undefined,
    bytesSinceSnapshot: 0,
    bootstrap: [],
    quorumRecords: new Map(),
    voterIds: [],
    controllerIds: new Set(),
  };
  const names = (disk.stat(directory) ? disk.list(directory) : []).map(({ name }) => name).sort();

  const newest = names.map(parseSnapshotFileName).findLast(Boolean);
  if (newest && newest.endOffset > 0) {
    const path = join(directory, snapshotFileName(newest));
    stored.snapshot = {
      ...newest,
      sizeBytes: readSnapshot(disk, path, stored, (record) => replay(record, stored)),
    };
    stored.nextOffset = newest.endOffset;
  } else {
    // Kafka 4.4 keeps the bootstrap records in the snapshot at offset 0. Earlier releases keep them in
    // `bootstrap.checkpoint`.
    const paths = [
      newest && join(directory, snapshotFileName(newest)),
      join(dirname(directory), 'bootstrap.checkpoint'),
    ];
    for (const path of paths) {
      if (path && stored.bootstrap.length === 0 && disk.stat(path)) {
        readSnapshot(disk, path, stored, (record) => stored.bootstrap.push(record));
      }
    }
  }

  const baseOffsets = names
    .map(parseOffsetFileName)
    .flatMap((file) => (file?.kind === 'log' ? file.offset : []));
  const files = new FileCache(disk);
  for (const [index, baseOffset] of baseOffsets.entries()) {
    const segment = new LogSegment(files, directory, baseOffset);
    try {
      readSegment(segment, stored, baseOffsets[index + 1] ?? Infinity);
    } finally {
      segment.closePermanently();
    }
  }
  checkPartitions(stored.image, directory);
  return stored;
}

/**
 * Throws if a topic's partition indexes have a gap. This is checked after the whole replay, because a topic's
 * PartitionRecords may come in any order.
 */
function checkPartitions(image: MetadataImage, directory: string): void {
  for (const { name, partitions } of image.topics()) {
    const missing = partitions.findIndex((partition) => !partition);
    if (missing === -1) continue;
    throw new UserError(
      'OTTLA_BAD_DIRECTORY',
      `The metadata in ${directory} lacks partition ${missing} of the topic ${name}; restore it from a copy.`,
    );
  }
}

/** Passes each metadata record of a snapshot to `onRecord`, and returns the file's size in bytes. */
function readSnapshot(
  disk: Disk,
  path: string,
  stored: StoredMetadata,
  onRecord: (record: MetadataRecord) => void,
): number {
  const bytes = readFile(disk, path) ?? Buffer.alloc(0);
  const fix =
    'Restore the file from a copy, or delete it if an older snapshot and the log after it are there.';
  let [position, lastControlType] = [0, -1];
  for (const batch of batchesIn(bytes)) {
    if (!batch.isIntact()) throw new DamagedFileError(path, position, 'a batch fails its CRC', fix);
    readBatch(batch, path, position, (record) => {
      lastControlType = batch.isControl ? readControl(record, stored) : -1;
      if (!batch.isControl) onRecord(decodeAndValidate(record));
    });
    position += batch.sizeBytes;
  }
  if (position < bytes.length || lastControlType !== ControlType.SNAPSHOT_FOOTER) {
    throw new DamagedFileError(path, position, 'the snapshot does not end with its footer', fix);
  }
  return bytes.length;
}

function readSegment(segment: LogSegment, stored: StoredMetadata, nextBaseOffset: number): void {
  const isLast = nextBaseOffset === Infinity;
  const { path } = segment.file;
  const checkNoGap = (offset: number, position: number): void => {
    if (offset <= stored.nextOffset) return;
    const problem = `the metadata continues at offset ${offset}, but the records from offset ${stored.nextOffset} up to there are missing`;
    throw new DamagedFileError(
      path,
      position,
      problem,
      'Restore the snapshot or segment before it from a copy.',
    );
  };
  checkNoGap(segment.baseOffset, 0);
  const { endPosition } = scanIntactBatches(segment, 0, (batch, position) => {
    if (batch.lastOffset < stored.nextOffset) return;
    if (batch.lastOffset >= nextBaseOffset)
      throw new DamagedFileError(path, position, "a batch's offsets reach into the next segment");
    checkNoGap(batch.baseOffset, position);
    readBatch(batch, path, position, (record) => {
      if (record.offset < stored.nextOffset) return;
      if (batch.isControl) readControl(record, stored);
      else replay(decodeAndValidate(record), stored);
    });
    stored.nextOffset = batch.lastOffset + 1;
    stored.bytesSinceSnapshot += batch.sizeBytes;
  });
  if (endPosition === segment.sizeBytes) return;
  stored.tornTail = { path, position: endPosition };
  // A crash can tear only the very end of the log. Truncating at any other position would forget topics that
  // hold records.
  if (!isLast || findNextIntactBatch(segment.file.open(), endPosition, segment.sizeBytes) !== undefined) {
    throw new DamagedFileError(path, endPosition, 'a batch is damaged, and more metadata follows it');
  }
}

function readBatch(
  batch: RecordBatch,
  path: string,
  position: number,
  visit: (record: LogRecord) => void,
): void {
  try {
    for (const record of batch.records()) visit(record);
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    if (!(error instanceof NewerFormatError)) throw new DamagedFileError(path, position, error.message);
    throw new UserError(
      'OTTLA_NEWER_DIRECTORY',
      `${path} is from a Kafka newer than 4.4: at byte ${position} ${error.message}. Use a newer Ottla.`,
    );
  }
}

function replay(record: MetadataRecord, { image, controllerIds }: StoredMetadata): void {
  image.apply(record);
  if (record.kind !== 'carried') return;
  const reader = new Reader(record.body);
  const [, type, version] = [reader.uvarint(), reader.uvarint(), reader.uvarint()];
  if (type === RegisterControllerRecord.type)
    controllerIds.add(decode(RegisterControllerRecord, version, reader).controllerId);
}

function decodeAndValidate(stored: LogRecord): MetadataRecord {
  const record = metadataFormat.decode(stored);
  // The topic name and the partition index become a directory name, so both must be validated.
  const nameProblem = record.kind === 'TopicRecord' ? topicNameProblem(record.body.name) : undefined;
  if (nameProblem) throw new MalformedError("a topic's name is illegal");
  if (record.kind === 'PartitionRecord' && record.body.partitionId < 0)
    throw new MalformedError(`a partition has the negative index ${record.body.partitionId}`);
  if (record.kind === 'ProducerIdsRecord' && record.body.nextProducerId > MAX_PRODUCER_ID)
    throw new MalformedError(`the next producer id, ${record.body.nextProducerId}, is impossibly high`);
  if (record.kind === 'FeatureLevelRecord' && record.body.name === 'metadata.version') {
    const { featureLevel } = record.body;
    if (featureLevel > MetadataVersion.NEWEST) {
      throw new NewerFormatError(
        `metadata.version is ${featureLevel}, and ${MetadataVersion.NEWEST} is the newest known`,
      );
    }
  }
  return record;
}

/** Stores what a control record says about the quorum, and returns the record's control type. */
function readControl(record: LogRecord, stored: StoredMetadata): number {
  const type = controlTypeOf(record);
  const [key, value] = [Buffer.from(record.key ?? []), Buffer.from(record.value ?? [])];
  if (type > ControlType.KRAFT_VOTERS)
    throw new NewerFormatError(`a control record has the unknown type ${type}`);
  if (type >= ControlType.KRAFT_VERSION) stored.quorumRecords.set(type, { key, value });
  stored.image.applyControlRecord(record);
  if (type === ControlType.LEADER_CHANGE) {
    // The first field of a LeaderChangeMessage is the message's own version.
    const { voters } = decode(LeaderChangeMessage, value.length < 2 ? 0 : value.readInt16BE(), value);
    stored.voterIds = voters.map(({ voterId }) => voterId);
  }
  return type;
}
