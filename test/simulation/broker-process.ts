import assert from 'node:assert/strict';
import { setImmediate as microtasksDone } from 'node:timers/promises';
import { Broker } from '../../src/broker/broker.ts';
import type { BrokerConfig } from '../../src/config/broker-config.ts';
import type { Disk } from '../../src/host/disk.ts';
import { UserError } from '../../src/host/errors.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import type { Api, Init } from '../../src/protocol/codec/schema.ts';
import { decodeResponse, encodeRequest, SIZE_BYTES } from '../../src/protocol/frames.ts';
import type { Dice } from '../../compat/harness/dice.ts';
import { SimulatedDisk } from './disk.ts';
import type { Connection } from './groups/link.ts';
import type { Directory } from './inodes.ts';
import { SimulatedNet } from './net.ts';

const STALL_STEP_MS = 100;
const STALL_STEPS = 100;
const REQUEST_TIMEOUT_MS = 900;

export interface Machine {
  readonly root: Directory;
  readonly config: BrokerConfig;
  readonly dice: Dice;
  readonly trace: ((line: string) => void) | undefined;
  /** Wraps the broker's disk, to plant a fault. */
  readonly tamper: ((disk: Disk) => Disk) | undefined;
}

/** Is thrown to unwind the simulation's current step when the process dies. */
export const DIED = Symbol('died');

/** One process of the broker, from its start to its crash or its stop. This class also acts as its event loop. */
export class BrokerProcess {
  readonly clock: ManualClock;
  readonly disk: SimulatedDisk;
  /**
   * The number of disk failures that the broker has had time to recover from. Any later one lets it refuse requests.
   */
  #excusedFailures = 0;
  readonly #machine: Machine;
  readonly #net = new SimulatedNet();
  #broker: Broker | undefined;
  #bug: Error | undefined;

  constructor(machine: Machine, nowMs: number) {
    this.#machine = machine;
    this.clock = new ManualClock(nowMs);
    this.disk = new SimulatedDisk(machine.root, this.clock, machine.dice, machine.trace);
  }

  /**
   * Whether the broker may refuse requests because of a disk failure. After a failed sync, a log accepts no writes
   * until the next start.
   */
  get mayRefuse(): boolean {
    return this.disk.failureCount > this.#excusedFailures || this.disk.hasFailedSync;
  }

  /** Returns false if a failing disk made the broker refuse to start. */
  async start(): Promise<boolean> {
    const { config, dice, trace, tamper } = this.#machine;
    const log = (fields: object, message: string): void => {
      if (!this.disk.isDead) trace?.(`  log: ${message} ${JSON.stringify(fields)}`);
    };
    const logger = { debug() {}, info: log, warn: log, error: log };
    const random = (count: number): Buffer => dice.bytes(count);
    const host = { clock: this.clock, disk: tamper?.(this.disk) ?? this.disk, random };
    try {
      this.#broker = await this.until(Broker.start({ config, host, logger, net: this.#net }));
    } catch (error) {
      if (
        error instanceof UserError &&
        this.mayRefuse &&
        /EIO|ENOSPC|KAFKA_STORAGE_ERROR/.test(error.message)
      )
        return false;
      throw error;
    }
    void this.#broker.stopped.then((bug) => (this.#bug = bug));
    return true;
  }

  stop(): Promise<void> {
    return this.until(this.#broker!.close());
  }

  /** Sends a request. Resolves to undefined if the connection closed, and never settles if the process dies first. */
  async call<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: Init<NoInfer<Request>>,
  ): Promise<Response | undefined> {
    const frame = encodeRequest(api, { version, correlationId: 0, clientId: null }, request);
    const reply = await this.#net.exchange(frame);
    if (this.disk.isDead) return new Promise(() => {});
    assert(reply || this.mayRefuse, `${api.name} lost its connection`);
    return reply && decodeResponse(api, version, reply.subarray(SIZE_BYTES)).response;
  }

  /** Opens a connection that lasts until it is closed, or a response is late. Its calls never settle if the process dies. */
  connect(): Omit<Connection, 'leaderEpoch'> {
    const [connection, { clock, disk }] = [this.#net.connect(), this];
    return {
      get isOpen() {
        return connection.isOpen && !disk.isDead;
      },
      close: () => (disk.isDead ? undefined : connection.close()),
      async call(api, version, request) {
        const timer = clock.after(REQUEST_TIMEOUT_MS, () => this.close());
        const reply = await connection.exchange(
          encodeRequest(api, { version, correlationId: 0, clientId: null }, request),
        );
        timer.cancel();
        if (disk.isDead) return new Promise(() => {});
        return reply && decodeResponse(api, version, reply.subarray(SIZE_BYTES)).response;
      },
    };
  }

  /**
   * Completes disk operations in random order and advances the clock, until the promise settles. Other work may be left
   * unfinished.
   */
  async until<T>(promise: Promise<T>, maxStalls = STALL_STEPS): Promise<T> {
    let isSettled = false;
    const note = (): boolean => (isSettled = true);
    promise.then(note, note);
    for (let stalls = 0; ;) {
      await this.#turn();
      if (isSettled) return promise;
      if (this.disk.isBusy) {
        this.disk.finishOne();
      } else {
        assert(++stalls < maxStalls, 'the broker hangs');
        this.clock.advance(stalls === 1 ? 0 : STALL_STEP_MS);
      }
    }
  }

  /** Advances the clock, and then runs at most `steps` steps of background work. */
  async pass(ms: number, steps = Infinity): Promise<void> {
    this.clock.advance(ms);
    for (let idleTurns = 0; idleTurns < 2 && steps > 0; steps--) {
      await this.#turn();
      idleTurns = this.disk.isBusy ? 0 : idleTurns + 1;
      this.disk.finishOne();
      this.clock.advance(0);
    }
    await this.#turn();
  }

  /** Ends the disk's failures, and gives the broker time to recover. From then on it must refuse no request. */
  async heal(): Promise<void> {
    this.disk.isFull = false;
    this.disk.failsIn = Infinity;
    if (!this.mayRefuse) return;
    await this.pass(0);
    for (let round = 0; round < 3; round++) await this.pass(1000);
    this.#excusedFailures = this.disk.failureCount;
  }

  async #turn(): Promise<void> {
    await microtasksDone();
    if (this.disk.misuse) throw this.disk.misuse;
    if (this.disk.isDead) throw DIED;
    if (this.#bug) throw new Error(`The broker stopped as for a bug: ${this.#bug.stack}`);
  }
}
