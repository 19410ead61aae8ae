/**
 * Keeps a RegistryState equal to the committed records of `_schemas`. It reads only when it is asked to catch up, so an
 * idle registry has no request in progress and no timer.
 *
 * The state is built anew whenever the records that it was built from may have changed:
 *
 * - The brokers have started again, perhaps on a snapshot's data.
 * - The topic has another id or another log start offset, after a deletion or a purge.
 * - The leader epoch has changed, and the log may have been truncated.
 * - Compaction has removed records that were not read yet, among which a tombstone may have been.
 */
import type { View } from '../cluster/view.ts';
import { realClock } from '../host/clock.ts';
import { messageOf } from '../host/errors.ts';
import type { Logger } from '../host/logger.ts';
import { Pacer } from '../host/pacer.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { KafkaError, MalformedError } from '../protocol/errors.ts';
import type { LogRecord, RecordBatch } from '../protocol/records/batch.ts';
import { SCHEMAS_TOPIC } from '../protocol/topic-name.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { CompatibilityLevel } from '../schemas/levels.ts';
import { RegistryError } from './errors.ts';
import { decodeRecord, JunkRecordError } from './records.ts';
import { RegistryState } from './state.ts';
import { passingOutage, SchemasLeader } from './topic.ts';

/** Parsing, hashing and indexing a record costs about as much as copying this many bytes more. */
const APPLY_COST_BYTES = 4096;

/** A state, and the part of the log that it was built from. */
interface Loaded {
  readonly state: RegistryState;
  /** Each start of the brokers has its own image. */
  readonly image: MetadataImage;
  readonly topicId: Uuid;
  readonly leaderEpoch: number;
  readonly startOffset: number;
  endOffset: number;
}

/** A record's key and value, as text. */
export interface RawRecord {
  readonly offset: number;
  readonly timestampMs: number;
  readonly key: string | null;
  readonly value: string | null;
}

/** What a catch-up has found. The state has all records below `endOffset`. */
export interface Position {
  readonly state: RegistryState;
  readonly endOffset: number;
  /** This is undefined if the topic does not exist. */
  readonly leader: SchemasLeader | undefined;
}

/** A batch's buffers are only lent, so its records are turned into text in one step. */
function readBatch(batch: RecordBatch): RawRecord[] {
  const toRaw = ({ offset, timestamp, key, value }: LogRecord): RawRecord => ({
    offset,
    timestampMs: Number(timestamp),
    key: key && key.toString(),
    value: value && value.toString(),
  });
  try {
    if (!batch.isIntact()) throw new MalformedError('the batch fails its CRC');
    return batch.isControl ? [] : Array.from(batch.records(), toRaw);
  } catch (error) {
    if (!(error instanceof MalformedError || error instanceof KafkaError)) throw error;
    const problem = `Cannot read ${SCHEMAS_TOPIC} at offset ${batch.lastOffset}: ${messageOf(error)}`;
    throw new RegistryError('STORE_ERROR', `${problem}; check the data directory with ottla verify.`);
  }
}

export class SchemasReader {
  readonly #logger: Logger;
  readonly #onRecord: (record: RawRecord) => void;
  readonly #pacer = new Pacer(realClock);
  readonly #empty: RegistryState;
  #loaded: Loaded | undefined;

  constructor(logger: Logger, onRecord: (record: RawRecord) => void, defaultLevel?: CompatibilityLevel) {
    this.#empty = new RegistryState(defaultLevel);
    this.#logger = logger;
    this.#onRecord = onRecord;
  }

  /** Returns the state that was last read from this view's topic, if any. It may lack the latest records. */
  lastState({ image }: View): RegistryState | undefined {
    const loaded = this.#loaded;
    return loaded?.image === image && loaded.topicId === image.topic(SCHEMAS_TOPIC)?.id
      ? loaded.state
      : undefined;
  }

  /** Reads all that is committed now. Calls must not overlap. Throws OutageError or RegistryError. */
  async catchUp(view: View): Promise<Position> {
    const leader = SchemasLeader.find(view);
    if (!leader) {
      this.#loaded = undefined;
      return { state: this.#empty, endOffset: 0, leader };
    }
    let loaded = this.#loaded;
    const isSameLog = this.lastState(view) !== undefined && loaded!.leaderEpoch === leader.leaderEpoch;
    if (!loaded || !isSameLog || !(await this.#readOn(loaded, leader, false))) {
      const startOffset = await leader.logStartOffset();
      const { topic, leaderEpoch } = leader;
      const origin = { image: view.image, topicId: topic.id, leaderEpoch, startOffset };
      loaded = { state: new RegistryState(this.#empty.defaultLevel), ...origin, endOffset: startOffset };
      if (!(await this.#readOn(loaded, leader, true))) throw passingOutage('has changed while it was read');
      this.#loaded = loaded;
    }
    return { state: loaded.state, endOffset: loaded.endOffset, leader };
  }

  /** Applies the records after `loaded.endOffset`. Resolves to false if the state must be built anew. */
  async #readOn(loaded: Loaded, leader: SchemasLeader, allowsGaps: boolean): Promise<boolean> {
    const { replica } = leader;
    if (replica?.highWatermark === loaded.endOffset) return replica.log.startOffset === loaded.startOffset;
    let targetOffset: number | undefined;
    do {
      const fetched = await leader.fetch(loaded.endOffset);
      if (fetched?.logStartOffset !== loaded.startOffset) return false;
      targetOffset ??= fetched.highWatermark;
      if (fetched.batches.length === 0) {
        if (!allowsGaps) return fetched.highWatermark === loaded.endOffset;
        loaded.endOffset = fetched.highWatermark;
        return true;
      }
      for (const batch of fetched.batches) {
        if (!allowsGaps && batch.recordCount !== batch.lastOffset + 1 - loaded.endOffset) return false;
        let isPauseDue = false;
        // One write is one batch, so no answer is given from half of it.
        for (const record of readBatch(batch)) {
          if (record.offset >= loaded.endOffset) this.#apply(loaded.state, record);
          isPauseDue = this.#pacer.spend(APPLY_COST_BYTES + (record.value?.length ?? 0));
          if (isPauseDue && loaded !== this.#loaded) await this.#pacer.sleep(0);
        }
        loaded.endOffset = batch.lastOffset + 1;
        if (isPauseDue) await this.#pacer.sleep(0);
      }
    } while (loaded.endOffset < targetOffset);
    return true;
  }

  #apply(state: RegistryState, raw: RawRecord): void {
    this.#onRecord(raw);
    try {
      const record = decodeRecord(raw.key, raw.value);
      if (record) state.apply(record, raw);
    } catch (error) {
      if (!(error instanceof JunkRecordError)) throw error;
      const fields = { topic: SCHEMAS_TOPIC, offset: raw.offset, reason: error.message };
      this.#logger.warn(fields, "Skipped a record that is not in the schema registry's format");
    }
  }
}
