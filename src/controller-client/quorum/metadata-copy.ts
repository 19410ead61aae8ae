import type { BrokerConfig } from '../../config/broker-config.ts';
import { messageOf, systemErrorCode } from '../../host/errors.ts';
import { isUnreachable } from '../../network/channel.ts';
import { KafkaError } from '../../protocol/errors.ts';
import type { RecordBatch } from '../../protocol/records/batch.ts';
import type { StorageContext } from '../../storage/context.ts';
import type { CommittedBatches, MetadataReader, Position } from '../metadata-reader.ts';
import { CopyWriter } from './copy-writer.ts';
import type { QuorumLog } from './observer.ts';
import { readStoredCopy, type StoredCopy } from './stored-copy.ts';

const START: Position = { offset: 0, epoch: 0 };
/** The controller is asked for a newer snapshot after this many bytes of log, which replay in well under a second. */
const SNAPSHOT_CHECK_BYTES = 1024 * 1024;
const RETRY_AFTER_ERROR_MS = 60_000;

/**
 * A broker's own copy of the metadata log (KIP-631), so that a restart fetches only what is new.
 *
 * The start replays the copy once the active controller has confirmed that it is a committed part of its own log. From
 * `start` on, the copy takes the batches that the broker fetches. Whenever it lacks earlier ones, as after a first
 * start, it fetches those itself. Its snapshots are the controller's, byte for byte. The broker never depends on the
 * copy, so an error in writing it is only logged.
 */
export class MetadataCopy {
  readonly #context: StorageContext;
  readonly #config: BrokerConfig;
  readonly #directory: string;
  readonly #quorum: QuorumLog;
  readonly #writer: CopyWriter;
  readonly #fail: (error: unknown) => void;
  /** The confirmed copy, until the broker has replayed it. */
  #unreplayed: Promise<StoredCopy | undefined> | undefined;
  #isUsable = true;
  #snapshotEnd = START;
  #end = START;
  #bytesSinceCheck = 0;
  #state: 'unopened' | 'open' | 'closed' = 'unopened';
  /** After an error, the copy is opened again at this time. */
  #reopenAtMs: number | undefined;
  #working: Promise<void> | undefined;

  constructor(
    context: StorageContext,
    config: BrokerConfig,
    directory: string,
    quorum: QuorumLog,
    fail: (error: unknown) => void,
  ) {
    this.#context = context;
    this.#config = config;
    this.#directory = directory;
    this.#quorum = quorum;
    this.#writer = new CopyWriter(context, config, directory);
    this.#fail = fail;
  }

  readonly read: MetadataReader = async (from, mayWait) => {
    if (this.#state === 'unopened') {
      const stored = await this.#load();
      if (stored?.snapshot && from.offset < stored.snapshot.end.offset)
        return {
          highWatermark: Infinity,
          batches: stored.snapshot.batches,
          snapshotEnd: stored.snapshot.end,
        };
      if (stored && from.offset < stored.end.offset)
        return { highWatermark: Infinity, batches: stored.batches };
    }
    const result = await this.#quorum.read(from, mayWait);
    if (this.#state === 'open' && !this.#working) void this.#work(() => this.#keepUp(from, result));
    return result;
  };

  /** Begins to write, and resolves once the copy has caught up or has failed to. */
  start(): Promise<void> {
    this.#state = 'open';
    this.#unreplayed = undefined;
    return this.#work(async () => {
      await this.#open();
      await this.#catchUp();
    });
  }

  /** Without `isClean`, the files are left as a killed process would leave them. */
  async close(isClean: boolean): Promise<void> {
    this.#state = 'closed';
    await this.#working;
    if (isClean) await this.#work(() => this.#writer.close());
    this.#writer.abandon();
  }

  #load(): Promise<StoredCopy | undefined> {
    return (this.#unreplayed ??= this.#readConfirmed().catch((error: unknown) => {
      this.#unreplayed = undefined;
      throw error;
    }));
  }

  async #readConfirmed(): Promise<StoredCopy | undefined> {
    const stored = readStoredCopy(this.#context, this.#directory);
    const verdict = !stored
      ? 'different'
      : stored.end.offset === 0
        ? 'committed'
        : await this.#quorum.check(stored.end);
    this.#isUsable = verdict !== 'different';
    const kept = this.#isUsable ? stored : undefined;
    [this.#snapshotEnd, this.#end] = [kept?.snapshot?.end ?? START, kept?.end ?? START];
    this.#bytesSinceCheck = kept?.batches.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0) ?? 0;
    return verdict === 'committed' ? stored : undefined;
  }

  async #open(): Promise<void> {
    if (!this.#isUsable) {
      this.#context.logger.warn(
        { directory: this.#writer.setAside() },
        "Set aside a copy of the metadata log that is damaged or differs from the controllers'; it may be deleted",
      );
      this.#isUsable = true;
    }
    const endOffset = await this.#writer.open(this.#snapshotEnd, this.#end.offset > this.#snapshotEnd.offset);
    // Recovery has found damage in records that the snapshot covers, and has removed the later ones with it.
    if (endOffset !== this.#end.offset) await this.#writer.open((this.#end = this.#snapshotEnd), false);
    this.#reopenAtMs = undefined;
  }

  /** Stores what the broker has just fetched from `from`, and whatever the copy lacks before that. */
  async #keepUp(from: Position, result: CommittedBatches): Promise<void> {
    if (this.#reopenAtMs !== undefined) {
      if (this.#context.clock.monotonicMs() < this.#reopenAtMs) return;
      await this.#readConfirmed();
      await this.#open();
    }
    if (from.offset > this.#end.offset) return this.#catchUp();
    await this.#store(result);
    const dueBytes = this.#config.get('metadata.log.max.record.bytes.between.snapshots');
    if (this.#bytesSinceCheck < Math.min(SNAPSHOT_CHECK_BYTES, dueBytes)) return;
    this.#bytesSinceCheck = 0;
    const latest = await this.#quorum.snapshotAfter(this.#snapshotEnd.offset);
    if (latest) await this.#store(latest);
  }

  async #catchUp(): Promise<void> {
    for (let highWatermark = Infinity; this.#state === 'open' && this.#end.offset < highWatermark;) {
      const result = await this.#quorum.read(this.#end, false);
      await this.#store(result);
      ({ highWatermark } = result);
    }
  }

  async #store({ snapshotEnd, batches }: CommittedBatches): Promise<void> {
    if (!snapshotEnd) return this.#append(batches);
    if (snapshotEnd.offset <= this.#snapshotEnd.offset) return;
    await this.#writer.addSnapshot(snapshotEnd, batches);
    this.#snapshotEnd = snapshotEnd;
    if (snapshotEnd.offset > this.#end.offset) this.#end = snapshotEnd;
  }

  #append(batches: readonly RecordBatch[]): void {
    for (const batch of batches) {
      if (batch.baseOffset !== this.#end.offset) continue;
      this.#writer.append(batch);
      this.#end = { offset: batch.lastOffset + 1, epoch: batch.leaderEpoch };
      this.#bytesSinceCheck += batch.sizeBytes;
    }
  }

  /** Only one task writes at a time. What the broker fetches meanwhile is fetched again by a later one. */
  #work(task: () => Promise<void>): Promise<void> {
    return (this.#working = task()
      .catch((error: unknown) => {
        if (isUnreachable(error)) return;
        if (!(error instanceof KafkaError) && systemErrorCode(error) === undefined) throw error;
        if (this.#reopenAtMs === undefined)
          this.#context.logger.error(
            { problem: messageOf(error) },
            'Could not write the copy of the metadata log',
          );
        this.#reopenAtMs = this.#context.clock.monotonicMs() + RETRY_AFTER_ERROR_MS;
        this.#writer.abandon();
      })
      .catch(this.#fail)
      .finally(() => (this.#working = undefined)));
  }
}
