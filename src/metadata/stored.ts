/** Reads the metadata log and its snapshot without changing a byte, so that a start can still be refused. */
import { dirname, join } from 'node:path';
import type { Disk } from '../host/disk.ts';
import { UserError } from '../host/errors.ts';
import { readFile } from '../host/files.ts';
import { decode } from '../protocol/codec/codec.ts';
import { MalformedError } from '../protocol/errors.ts';
import { LeaderChangeMessage } from '../protocol/messages/quorum-records.ts';
import { batchesIn, type LogRecord, type RecordBatch } from '../protocol/records/batch.ts';
import type { NewRecord } from '../protocol/records/builder.ts';
import { ControlType, controlTypeOf } from '../protocol/records/control.ts';
import { topicNameProblem } from '../protocol/topic-name.ts';
import { DamagedFileError } from '../storage/damage.ts';
import { FileCache } from '../storage/file-cache.ts';
import { parseOffsetFileName } from '../storage/names.ts';
import { nextIntactBatch } from '../storage/salvage.ts';
import { walkIntact } from '../storage/segment-recovery.ts';
import { Segment } from '../storage/segment.ts';
import { MetadataImage } from './image.ts';
import { MetadataLevel, type MetadataRecord, metadataFormat, NewerFormatError } from './records.ts';
import { parseSnapshotFileName, snapshotFileName, type SnapshotId } from './snapshot.ts';

/** No cluster has counted this far, and counting on from here could overflow. */
const MAX_PRODUCER_ID = 2n ** 63n - 2n ** 40n;

export interface StoredMetadata {
  /** Its level is undefined if no cluster has run here. */
  readonly image: MetadataImage;
  /** The offset after the last record that the image holds. */
  nextOffset: number;
  snapshot: (SnapshotId & { readonly sizeBytes: number }) | undefined;
  bytesSinceSnapshot: number;
  /** What `kafka-storage.sh format` left for the first controller to write. */
  readonly bootstrap: MetadataRecord[];
  /** The latest control records on the quorum's version and voters, by type. Every snapshot must repeat them. */
  readonly quorumRecords: Map<number, NewRecord>;
  /** Where the log stops being whole batches, if it does. */
  tornTail?: { readonly path: string; readonly position: number };
  /** As of the last election in the log. */
  voterIds: number[];
}

/** Throws DamagedFileError, and UserError for what is newer than we understand. A torn tail is left out. */
export function readStoredMetadata(disk: Disk, directory: string): StoredMetadata {
  const stored: StoredMetadata = {
    image: new MetadataImage(),
    nextOffset: 0,
    snapshot: undefined,
    bytesSinceSnapshot: 0,
    bootstrap: [],
    quorumRecords: new Map(),
    voterIds: [],
  };
  const names = (disk.stat(directory) ? disk.list(directory) : []).map(({ name }) => name).sort();

  const newest = names.map(parseSnapshotFileName).findLast(Boolean);
  if (newest && newest.endOffset > 0) {
    const path = join(directory, snapshotFileName(newest));
    stored.snapshot = {
      ...newest,
      sizeBytes: readSnapshot(disk, path, stored, (record) => stored.image.apply(record)),
    };
    stored.nextOffset = newest.endOffset;
  } else {
    // Kafka 4.4 keeps its first records in snapshot 0, and earlier releases in a file of their own.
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
    const segment = new Segment(files, directory, baseOffset);
    try {
      readSegment(segment, stored, baseOffsets[index + 1] ?? Infinity);
    } finally {
      segment.retire();
    }
  }
  checkPartitions(stored.image, directory);
  return stored;
}

/** Only at the end, since nothing promises the order of a topic's records. */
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

function readSnapshot(
  disk: Disk,
  path: string,
  stored: StoredMetadata,
  take: (record: MetadataRecord) => void,
): number {
  const bytes = readFile(disk, path) ?? Buffer.alloc(0);
  const fix =
    'Restore the file from a copy, or delete it if an older snapshot and the log after it are there.';
  let [position, lastControlType] = [0, -1];
  for (const batch of batchesIn(bytes)) {
    if (!batch.isIntact()) throw new DamagedFileError(path, position, 'a batch fails its CRC', fix);
    readBatch(batch, path, position, (record) => {
      lastControlType = batch.isControl ? readControl(record, stored) : -1;
      if (!batch.isControl) take(decodeKnown(record));
    });
    position += batch.sizeBytes;
  }
  if (position < bytes.length || lastControlType !== ControlType.SNAPSHOT_FOOTER) {
    throw new DamagedFileError(path, position, 'the snapshot does not end with its footer', fix);
  }
  return bytes.length;
}

function readSegment(segment: Segment, stored: StoredMetadata, nextBaseOffset: number): void {
  const isLast = nextBaseOffset === Infinity;
  const { path } = segment.file;
  const checkContinues = (offset: number, position: number): void => {
    if (offset <= stored.nextOffset) return;
    const problem = `the metadata goes on at offset ${offset}, and all from offset ${stored.nextOffset} up to there is missing`;
    throw new DamagedFileError(
      path,
      position,
      problem,
      'Restore the snapshot or segment before it from a copy.',
    );
  };
  checkContinues(segment.baseOffset, 0);
  const { endPosition } = walkIntact(segment, 0, (batch, position) => {
    if (batch.lastOffset < stored.nextOffset) return;
    if (batch.lastOffset >= nextBaseOffset)
      throw new DamagedFileError(path, position, "a batch's offsets reach into the next segment");
    checkContinues(batch.baseOffset, position);
    readBatch(batch, path, position, (record) => {
      if (record.offset < stored.nextOffset) return;
      if (batch.isControl) readControl(record, stored);
      else stored.image.apply(decodeKnown(record));
    });
    stored.nextOffset = batch.lastOffset + 1;
    stored.bytesSinceSnapshot += batch.sizeBytes;
  });
  if (endPosition === segment.sizeBytes) return;
  stored.tornTail = { path, position: endPosition };
  // A crash tears only the very end. Cutting anywhere else would forget topics that hold records.
  if (!isLast || nextIntactBatch(segment.file.open(), endPosition, segment.sizeBytes) !== undefined) {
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

function decodeKnown(stored: LogRecord): MetadataRecord {
  const record = metadataFormat.decode(stored);
  // Both become the name of a directory.
  const nameProblem = record.kind === 'TopicRecord' ? topicNameProblem(record.body.name) : undefined;
  if (nameProblem) throw new MalformedError("a topic's name is illegal");
  if (record.kind === 'PartitionRecord' && record.body.partitionId < 0)
    throw new MalformedError(`a partition has the number ${record.body.partitionId}`);
  if (record.kind === 'ProducerIdsRecord' && record.body.nextProducerId > MAX_PRODUCER_ID)
    throw new MalformedError(`the next producer id is ${record.body.nextProducerId}`);
  if (record.kind === 'FeatureLevelRecord' && record.body.name === 'metadata.version') {
    const { featureLevel } = record.body;
    if (featureLevel > MetadataLevel.NEWEST) {
      throw new NewerFormatError(
        `metadata.version is ${featureLevel}, and ${MetadataLevel.NEWEST} is the newest known`,
      );
    }
  }
  return record;
}

/** Returns its type. */
function readControl(record: LogRecord, stored: StoredMetadata): number {
  const type = controlTypeOf(record);
  const [key, value] = [Buffer.from(record.key ?? []), Buffer.from(record.value ?? [])];
  if (type > ControlType.KRAFT_VOTERS)
    throw new NewerFormatError(`a control record has the unknown type ${type}`);
  if (type >= ControlType.KRAFT_VERSION) stored.quorumRecords.set(type, { key, value });
  if (type === ControlType.LEADER_CHANGE) {
    // Its first field is its own version.
    const { voters } = decode(LeaderChangeMessage, value.length < 2 ? 0 : value.readInt16BE(), value);
    stored.voterIds = voters.map(({ voterId }) => voterId);
  }
  return type;
}
