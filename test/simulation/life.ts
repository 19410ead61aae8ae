import assert from 'node:assert/strict';
import { setImmediate as microtasksDone } from 'node:timers/promises';
import { Broker } from '../../src/broker/broker.ts';
import type { BrokerConfig } from '../../src/config/broker-config.ts';
import type { Disk } from '../../src/host/disk.ts';
import { UserError } from '../../src/host/errors.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import type { Api, Init } from '../../src/protocol/codec/schema.ts';
import { decodeReply, encodeRequest, SIZE_BYTES } from '../../src/protocol/frames.ts';
import type { Dice } from '../../compat/harness/dice.ts';
import { SimulatedDisk } from './disk.ts';
import type { Directory } from './inodes.ts';
import { SimulatedNet } from './net.ts';

const STALL_STEP_MS = 100;
const STALL_STEPS = 100;

export interface Machine {
  readonly root: Directory;
  readonly config: BrokerConfig;
  readonly dice: Dice;
  readonly trace: ((line: string) => void) | undefined;
  /** Stands between the broker and the disk, to plant a fault. */
  readonly tamper: ((disk: Disk) => Disk) | undefined;
}

/** Unwinds whatever was going on when the process died. */
export const DIED = Symbol('died');

/** One process of the broker, from its start to its death or its stop. It also plays the event loop's part. */
export class Life {
  readonly clock: ManualClock;
  readonly disk: SimulatedDisk;
  /** The disk has failed, and the broker has not had its time to get over that. */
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

  /** Whether a request may be refused. After a failed sync a log takes no writes until the next start. */
  get isTroubled(): boolean {
    return this.disk.failureCount > this.#excusedFailures || this.disk.hasFailedSync;
  }

  /** False if a failing disk made the broker refuse to start. */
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
        this.isTroubled &&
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

  /** Undefined if the connection closed. It never settles if the process dies first. */
  async call<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: Init<NoInfer<Request>>,
  ): Promise<Response | undefined> {
    const frame = encodeRequest(api, { version, correlationId: 0, clientId: null }, request);
    const reply = await this.#net.exchange(frame);
    if (this.disk.isDead) return new Promise(() => {});
    assert(reply || this.isTroubled, `${api.name} lost its connection`);
    return reply && decodeReply(api, version, reply.subarray(SIZE_BYTES)).response;
  }

  /** Ends the disk's work, in any order, and lets time pass, until the promise settles. Other work may be left running. */
  async until<T>(promise: Promise<T>): Promise<T> {
    let isSettled = false;
    const note = (): boolean => (isSettled = true);
    promise.then(note, note);
    for (let stalls = 0; ;) {
      await this.#turn();
      if (isSettled) return promise;
      if (this.disk.isBusy) {
        this.disk.finishOne();
      } else {
        assert(++stalls < STALL_STEPS, 'the broker hangs');
        this.clock.advance(stalls === 1 ? 0 : STALL_STEP_MS);
      }
    }
  }

  /** Lets time pass, and then up to that many steps of the work in the background. */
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

  /** Makes room, and gives the broker time to notice. From then on it must refuse nothing. */
  async heal(): Promise<void> {
    this.disk.isFull = false;
    this.disk.failsIn = Infinity;
    if (!this.isTroubled) return;
    await this.pass(0);
    for (let round = 0; round < 3; round++) await this.pass(1000);
    this.#excusedFailures = this.disk.failureCount;
  }

  async #turn(): Promise<void> {
    await microtasksDone();
    if (this.disk.isDead) throw DIED;
    if (this.#bug) throw new Error(`The broker stopped as for a bug: ${this.#bug.stack}`);
  }
}
