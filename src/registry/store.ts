/**
 * Runs the registry's operations against `_schemas`. A read first catches up with the topic. A write also decides on
 * records, appends them, and is acknowledged once they have been read back, which shows that they are committed.
 *
 * Deciding changes nothing, and an append takes effect only if nothing was written since the state was read (see
 * topic.ts). So after a lost race, a failover or a restart, the write is simply decided again.
 */
import { OutageError, type View } from '../cluster/view.ts';
import { realClock } from '../host/clock.ts';
import type { Logger } from '../host/logger.ts';
import { Pacer } from '../host/pacer.ts';
import { SerialQueue } from '../host/serial-queue.ts';
import { throttledLogger } from '../network/throttled-logger.ts';
import { SCHEMAS_TOPIC } from '../protocol/topic-name.ts';
import type { CompatibilityLevel } from '../schemas/levels.ts';
import { RegistryError } from './errors.ts';
import { mayConfluentBeRunning, mayHaveOtherWriters } from './other-writers.ts';
import { type Position, type RawRecord, SchemasReader } from './reader.ts';
import { encodeRecord, type RegistryRecord } from './records.ts';
import type { RegistryState } from './state.ts';
import { passingOutage, prepareTopic } from './topic.ts';

const RETRY_MS = 5;
/** The longest wait for a failover or a restart. It is well above Kafka's default `broker.session.timeout.ms`. */
const OUTAGE_TIMEOUT_MS = 30_000;
/** How long another registry may take from its choice of an id to the commit of its record. */
const OTHER_WRITER_MS = 250;
/** Confluent's registry answers a record with a tombstone if it knows the id for another schema, however often it comes. */
const MAX_CONTESTED_WRITES = 4;

export interface Decision<T> {
  readonly records: readonly RegistryRecord[];
  readonly reply: T;
  /**
   * Confluent's registry does not append conditionally, so it may give out the same id or version just after this write.
   * This returns undefined if it has not, and otherwise the records that take this write back.
   */
  readonly undoIfContested?: (state: RegistryState) => readonly RegistryRecord[] | undefined;
}

export type Decide<T> = (state: RegistryState) => Decision<T> | Promise<Decision<T>>;

/** Returns the running brokers, or undefined during a restart. Throws if they have stopped for good. */
export type CurrentView = () => View | undefined;

/** A batch that has been sent, and the records of it that have not been read back yet. */
interface Unconfirmed {
  readonly fromOffset: number;
  readonly missing: Set<string>;
}

const identityOf = ({ key, value }: Pick<RawRecord, 'key' | 'value'>): string => `${key}\n${value}`;

export class SchemaStore {
  readonly #currentView: CurrentView;
  readonly #reader: SchemasReader;
  readonly #catchUps = new SerialQueue();
  readonly #writes = new SerialQueue();
  #unconfirmed: Unconfirmed | undefined;

  constructor(currentView: CurrentView, logger: Logger, defaultLevel?: CompatibilityLevel) {
    this.#currentView = currentView;
    this.#reader = new SchemasReader(
      throttledLogger(logger, realClock),
      (record) => {
        if (this.#unconfirmed && record.offset >= this.#unconfirmed.fromOffset)
          this.#unconfirmed.missing.delete(identityOf(record));
      },
      defaultLevel,
    );
  }

  /** Resolves to the current state. While the topic has no leader, that is the state which was read last. */
  read(): Promise<RegistryState> {
    return this.#retry(realClock.monotonicMs(), async (view) => {
      try {
        return (await this.#catchUp(view)).state;
      } catch (error) {
        const state = error instanceof OutageError && !error.isPassing && this.#reader.lastState(view);
        if (state) return state;
        throw error;
      }
    });
  }

  /** Resolves to the decision's reply once its records are committed. Writes run one at a time. */
  write<T>(decide: Decide<T>): Promise<T> {
    const startMs = realClock.monotonicMs();
    return this.#writes.run(async () => {
      for (let attempt = 0; attempt < MAX_CONTESTED_WRITES; attempt++) {
        const { records, reply, undoIfContested } = await this.#commit(startMs, decide);
        const view = records.length > 0 && undoIfContested && this.#currentView();
        if (!view || !mayHaveOtherWriters(view)) return reply;
        await new Pacer(realClock).sleep(OTHER_WRITER_MS);
        const undone = await this.#commit(realClock.monotonicMs(), (state) => {
          const undo = undoIfContested(state);
          return { records: undo ?? [], reply: undo !== undefined };
        });
        if (!undone.reply) return reply;
      }
      throw new RegistryError(
        'STORE_ERROR',
        `Another schema registry keeps overwriting this version in the topic ${SCHEMAS_TOPIC}; restart that registry, and send registrations to only one of the two.`,
      );
    });
  }

  /** Whether Confluent's registry may be running on the same topic. See other-writers.ts. */
  isBesideConfluent(): Promise<boolean> {
    return this.#retry(realClock.monotonicMs(), mayConfluentBeRunning);
  }

  async #commit<T>(startMs: number, decide: Decide<T>): Promise<Decision<T>> {
    // A request that needs no record, such as the registration of a known schema, is answered even without a leader.
    let decidedOn = await this.read();
    let decidedAtOffset = decidedOn.lastOffset;
    let decision = await decide(decidedOn);
    if (decision.records.length === 0) return decision;
    try {
      return await this.#retry(startMs, async (view) => {
        let { state, endOffset, leader } = await this.#catchUp(view);
        if (this.#isConfirmed) return decision;
        if (await prepareTopic(view)) ({ state, endOffset, leader } = await this.#catchUp(view));
        if (!leader) throw passingOutage('is being created');
        // A new topic has another state object than no topic, but both are empty.
        if (state.lastOffset !== decidedAtOffset || (state !== decidedOn && decidedAtOffset >= 0)) {
          this.#unconfirmed = undefined;
          [decidedOn, decidedAtOffset] = [state, state.lastOffset];
          decision = await decide(state);
          if (decision.records.length === 0) return decision;
        }
        if (this.#currentView()?.image !== view.image) throw passingOutage('is on a broker that restarts');
        const encoded = decision.records.map(encodeRecord);
        this.#unconfirmed = { fromOffset: endOffset, missing: new Set(encoded.map(identityOf)) };
        await leader.append(
          encoded.map(({ key, value }) => ({
            key: Buffer.from(key),
            value: value === null ? null : Buffer.from(value),
          })),
          endOffset,
        );
        await this.#catchUp(view);
        if (this.#isConfirmed) return decision;
        throw passingOutage('has another writer');
      });
    } finally {
      this.#unconfirmed = undefined;
    }
  }

  get #isConfirmed(): boolean {
    return this.#unconfirmed?.missing.size === 0;
  }

  #catchUp(view: View): Promise<Position> {
    return this.#catchUps.run(() => this.#reader.catchUp(view));
  }

  /** Runs `attempt` again after each outage that ends by itself. Any other outage becomes a RegistryError. */
  async #retry<T>(startMs: number, attempt: (view: View) => Promise<T>): Promise<T> {
    for (;;) {
      const view = this.#currentView();
      try {
        if (!view) throw passingOutage('is on a broker that restarts');
        return await attempt(view);
      } catch (error) {
        // A broker that stops in the middle of a request may fail it in any way.
        const hasRestarted = this.#currentView()?.image !== view?.image;
        if (!hasRestarted) {
          if (!(error instanceof OutageError)) throw error;
          if (!error.isPassing) throw new RegistryError('STORE_ERROR', error.message, { cause: error });
          if (realClock.monotonicMs() - startMs > OUTAGE_TIMEOUT_MS)
            throw new RegistryError('OPERATION_TIMEOUT', error.message, { cause: error });
        }
      }
      await new Pacer(realClock).sleep(RETRY_MS);
    }
  }
}
