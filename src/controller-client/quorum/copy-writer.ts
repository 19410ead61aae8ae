import { dirname, join } from 'node:path';
import type { BrokerConfig } from '../../config/broker-config.ts';
import { metadataLogConfig, writeQuorumState } from '../../controller/metadata-log.ts';
import { syncFile, writeFile } from '../../host/files.ts';
import { METADATA_TOPIC_ID } from '../../metadata/records.ts';
import { parseSnapshotFileName, snapshotFileName } from '../../metadata/snapshot.ts';
import { KafkaError } from '../../protocol/errors.ts';
import type { RecordBatch } from '../../protocol/records/batch.ts';
import { METADATA_TOPIC } from '../../protocol/topic-name.ts';
import type { StorageContext } from '../../storage/context.ts';
import { loadLog } from '../../storage/log-loader.ts';
import {
  LEADER_EPOCHS_FILE,
  parseOffsetFileName,
  QUORUM_STATE_FILE,
  suffixedPartitionName,
} from '../../storage/names.ts';
import { PartitionFiles, readTopicId } from '../../storage/partition-files.ts';
import { UnifiedLog } from '../../storage/unified-log.ts';
import type { Position } from '../metadata-reader.ts';

/**
 * Writes a broker's `__cluster_metadata-0` as Kafka's KafkaRaftLog does: a snapshot, and the log from there on. A
 * snapshot is synced before any segment that it replaces is removed, because Kafka does not start on a log whose
 * beginning is missing. The methods throw a KafkaError or the disk's error.
 */
export class CopyWriter {
  readonly #context: StorageContext;
  readonly #config: BrokerConfig;
  readonly #directory: string;
  #log: UnifiedLog | undefined;

  constructor(context: StorageContext, config: BrokerConfig, directory: string) {
    this.#context = context;
    this.#config = config;
    this.#directory = directory;
  }

  get #openLog(): UnifiedLog {
    if (this.#log) return this.#log;
    throw new KafkaError('KAFKA_STORAGE_ERROR');
  }

  /** Renames the whole directory to a name that Kafka ignores, and returns its new path. */
  setAside(): string {
    const { disk, random } = this.#context;
    const name = suffixedPartitionName({ topic: METADATA_TOPIC, index: 0 }, 'stray', random);
    const path = join(dirname(this.#directory), name);
    disk.rename(this.#directory, path);
    return path;
  }

  /** Opens the log after the snapshot that ends at `start`, and returns its end offset. */
  async open(start: Position, keepsSegments: boolean): Promise<number> {
    const { disk } = this.#context;
    this.abandon();
    disk.makeDirectory(this.#directory);
    const files = new PartitionFiles(disk, this.#directory);
    if (readTopicId(disk, this.#directory) === undefined) files.writeTopicId(METADATA_TOPIC_ID);
    if (!keepsSegments)
      this.#removeFiles((name) => !!parseOffsetFileName(name) || name === LEADER_EPOCHS_FILE);
    const config = metadataLogConfig(this.#config);
    const known = { wasClosedCleanly: false, recoveryPoint: start.offset, startOffset: start.offset };
    const state = loadLog(this.#context, files, known, config.indexIntervalBytes);
    this.#log = new UnifiedLog(this.#context, files, config, state);
    this.#storeEpoch(Math.max(start.epoch, state.epochs.latest ?? 0));
    await this.#log.flush();
    return state.endOffset;
  }

  append(batch: RecordBatch): void {
    const log = this.#openLog;
    if (batch.leaderEpoch !== log.epochs.latest) this.#storeEpoch(batch.leaderEpoch);
    log.appendAsFollower(batch);
  }

  /** Stores a snapshot, and removes the older ones and the segments that it covers. */
  async addSnapshot(end: Position, batches: readonly RecordBatch[]): Promise<void> {
    const { disk } = this.#context;
    const log = this.#openLog;
    // The segments before a new one are synced first, so that a power cut cannot leave a hole in the log.
    if (!(await log.tryFlush())) throw new KafkaError('KAFKA_STORAGE_ERROR');
    log.roll();
    const path = join(this.#directory, snapshotFileName({ endOffset: end.offset, epoch: end.epoch }));
    writeFile(disk, `${path}.part`, Buffer.concat(batches.map(({ bytes }) => bytes)));
    await syncFile(disk, `${path}.part`);
    disk.rename(`${path}.part`, path);
    await disk.syncDirectory(this.#directory);
    if (end.offset > log.endOffset) {
      await log.close();
      await this.open(end, false);
    } else {
      log.maybeIncrementLogStartOffset(end.offset);
      while (log.deleteSegmentBeforeStart());
    }
    this.#removeFiles((name) => {
      const other = parseSnapshotFileName(name.replace(/\.(part|deleted)$/, ''));
      return other ? other.endOffset < end.offset : false;
    });
  }

  async close(): Promise<void> {
    const log = this.#log;
    this.#log = undefined;
    await log?.close();
  }

  /** Closes the files without writing anything. */
  abandon(): void {
    this.#log?.closePermanently();
    this.#log = undefined;
  }

  /** An observer casts no vote, so the file needs only the epoch. */
  #storeEpoch(epoch: number): void {
    const { disk } = this.#context;
    disk.remove(join(this.#directory, QUORUM_STATE_FILE));
    writeQuorumState(disk, new PartitionFiles(disk, this.#directory), epoch);
  }

  #removeFiles(isObsolete: (name: string) => boolean): void {
    const { disk } = this.#context;
    const names = disk.list(this.#directory).map(({ name }) => name);
    for (const name of names.filter(isObsolete).sort()) disk.remove(join(this.#directory, name));
  }
}
