/** A real broker whose clock, disk, dice and sockets are all simulated, so that a seed replays exactly. */
import { setImmediate as settle } from 'node:timers/promises';
import { Activity } from '../../src/activity/activity.ts';
import { Broker } from '../../src/broker/broker.ts';
import { createView } from '../../src/cluster/service.ts';
import type { BrokerConfig } from '../../src/config/broker-config.ts';
import { BufferPool } from '../../src/host/buffer-pool.ts';
import { type Disk, joinChunks } from '../../src/host/disk.ts';
import { loadEverything } from '../../src/host/lazy.ts';
import { silentLogger } from '../../src/host/logger.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import type { IncomingSocket, Receiver } from '../../src/host/net.ts';
import { decodeResponse, encodeRequest, SIZE_BYTES } from '../../src/protocol/frames.ts';
import { NOW_MS } from './batches.ts';
import type { Dice } from '../../compat/harness/dice.ts';
import { fenced } from './oracles.ts';

/** Both ends of a connection. */
export class Wire implements IncomingSocket {
  readonly remoteAddress = '127.0.0.1';
  readonly replies: Buffer[] = [];
  isClosed = false;
  #receiver: Receiver;

  open(receiver: Receiver) {
    this.#receiver = receiver;
    const send = (chunks) => {
      if (chunks.length > 0) this.replies.push(joinChunks(chunks).subarray(SIZE_BYTES));
    };
    const output = { send, flush() {}, isBackedUp: false, heldBytes: 0 };
    return { localAddress: '127.0.0.1', output, pause() {}, resume() {}, close: () => this.close() };
  }

  refuse(): void {
    this.isClosed = true;
  }

  close(): void {
    if (!this.isClosed) queueMicrotask(() => this.#receiver.closed(undefined));
    this.isClosed = true;
  }

  write(bytes: Buffer): void {
    for (let done = 0; done < bytes.length && !this.isClosed;) {
      const byteCount = bytes.copy(this.#receiver.room(), 0, done);
      done += byteCount;
      this.#receiver.received(byteCount);
    }
    if (!this.isClosed) this.#receiver.room();
  }
}

export class Subject {
  readonly clock = new ManualClock(NOW_MS);
  #accept: (arrival: IncomingSocket) => void;
  #broker: Broker;

  /**
   * Runs `use` on a started broker, and stops it. Throws if the broker stopped because of a bug, or wrote outside its
   * directory.
   */
  static async run(dice: Dice, config: BrokerConfig, disk: Disk, use: (subject: Subject) => Promise<void>) {
    // Code that loads at its first use would take real time, which the simulated clock counts as a hang.
    await loadEverything();
    const subject = new Subject();
    const fence = fenced(disk, [...config.logDirs, config.get('metadata.log.dir') ?? []].flat());
    const net = {
      pool: new BufferPool(),
      resolve: async () => '127.0.0.1',
      async listen(address, port, accept) {
        subject.#accept ??= accept;
        return { address, port: port || 9092, close: async () => {} };
      },
    };
    const host = { clock: subject.clock, disk: fence.disk, random: (count) => dice.bytes(count) };
    let stopProblem: string | undefined;
    const error = ({ problem }, message) => {
      if (message === 'A step of stopping failed') stopProblem = problem;
    };
    // Users' brokers always record their activity, so the same input must not make the recording fail.
    const activity = new Activity(subject.clock, () => subject.#broker && createView(subject.#broker));
    const hooks = { requestHooks: { observers: [activity.observer] }, createEvents: activity.createEvents };
    let failure: unknown;
    try {
      subject.#broker = await Broker.start({
        config,
        host,
        logger: { ...silentLogger, error },
        net,
        ...hooks,
      });
      await use(subject);
      JSON.stringify([activity.entries(), activity.connections()]);
    } catch (thrown) {
      failure = thrown;
    }
    await subject.#broker?.close();
    const bug = await subject.#broker?.stopped;
    fence.check();
    if (bug) throw new Error(`The broker stopped as for a bug: ${bug.message}`, { cause: bug });
    if (stopProblem) throw new Error(`The broker could not stop cleanly: ${stopProblem}`);
    if (failure) throw failure;
  }

  dial(): Wire {
    const wire = new Wire();
    this.#accept(wire);
    return wire;
  }

  async pass(ms: number): Promise<void> {
    this.clock.advance(ms);
    await settle();
  }

  /** Returns the next response, or undefined if the connection closed or none came within `patience` turns. */
  async replyOn(wire: Wire, patience = 50): Promise<Buffer | undefined> {
    for (let turn = 0; turn < patience && wire.replies.length === 0 && !wire.isClosed; turn++)
      await this.pass(turn === 0 ? 0 : 100);
    return wire.replies.shift();
  }

  /** Sends a request that the broker answers without waiting. Returns undefined if the connection closed. */
  async call(api, version: number, request: object) {
    const wire = this.dial();
    wire.write(encodeRequest(api, { version, correlationId: 1, clientId: 'fuzz' }, request));
    const reply = await this.replyOn(wire);
    if (!reply && !wire.isClosed) throw new Error(`A hang: ${api.name} got no reply`);
    wire.close();
    return reply && decodeResponse(api, version, reply).response;
  }
}
