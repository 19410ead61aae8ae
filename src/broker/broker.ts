import type { Node } from '../api/handler.ts';
import type { BrokerConfig } from '../config/broker-config.ts';
import { messageOf, UserError } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import type { Logger } from '../host/logger.ts';
import { Net } from '../host/net.ts';
import type { Upkeep } from '../replica/upkeep.ts';
import { refuseClusterDirectory } from './cluster-layout.ts';
import type { Links } from './links.ts';
import { type Address, type Hooks, type Parts, startParts } from './parts.ts';
import { startError } from './start-error.ts';
import { guarded, tearDown, type Teardown } from './teardown.ts';

export interface BrokerOptions extends Hooks {
  readonly config: BrokerConfig;
  readonly host: Host;
  readonly logger: Logger;
  readonly net?: Net;
  /** For a node of a local cluster. */
  readonly links?: Links;
  /** Once it settles, a start that waits for its cluster fails with the code OTTLA_INTERRUPTED. */
  readonly stopRequest?: Promise<unknown>;
}

/** One running broker. A lone one has its controller with it. */
export class Broker {
  /** Settles once the broker has stopped, with the error if a bug or the loss of its directory stopped it. */
  readonly stopped: Promise<Error | undefined>;
  readonly #logger: Logger;
  readonly #teardown: Teardown = [];
  #parts!: Parts;
  #markStopped!: (failure: Error | undefined) => void;
  #failure: Error | undefined;
  #uncleanStop: Error | undefined;
  #closing: Promise<void> | undefined;

  private constructor(logger: Logger) {
    this.#logger = logger;
    this.stopped = new Promise((resolve) => (this.#markStopped = resolve));
  }

  /** A start that fails leaves nothing open. A user's mistake is thrown as a UserError. */
  static async start({
    config,
    host,
    logger,
    net = new Net(),
    links,
    stopRequest,
    ...hooks
  }: BrokerOptions): Promise<Broker> {
    const broker = new Broker(logger);
    const fail = (error: unknown): void => broker.#fail(error);
    try {
      if (config.form === 'lone') refuseClusterDirectory(host.disk, config);
      const guardedHost = { ...host, clock: guarded(host.clock, fail) };
      broker.#parts = await startParts(
        { config, host: guardedHost, logger, net, links, stopRequest, fail, hooks },
        broker.#teardown,
      );
      if (broker.#failure) throw broker.#failure;
    } catch (error) {
      await broker.close();
      throw startError(broker.#failure ?? error);
    }
    return broker;
  }

  /** For each listener, an address that this machine can dial. */
  get addresses(): readonly Address[] {
    return this.#parts.addresses;
  }

  get node(): Node {
    return this.#parts.node;
  }

  get upkeep(): Upkeep {
    return this.#parts.upkeep;
  }

  /** What went wrong while the broker stopped, if anything did. */
  get uncleanStop(): Error | undefined {
    return this.#uncleanStop;
  }

  get nodeId(): number {
    return this.#parts.node.nodeId;
  }

  get clusterId(): string {
    return this.#parts.node.clusterId;
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#stop(true));
  }

  /** Stops, and leaves the logs as a killed process would. */
  kill(): Promise<void> {
    return (this.#closing ??= this.#stop(false));
  }

  async #stop(isOrderly: boolean): Promise<void> {
    // Not from inside whichever request or timer asked for it.
    await Promise.resolve();
    const isSound = (): boolean => isOrderly && !this.#failure && !this.#uncleanStop;
    const failedStep = await tearDown(this.#teardown, isSound, this.#logger);
    this.#uncleanStop ??= failedStep;
    this.#markStopped(this.#failure);
  }

  #fail(error: unknown): void {
    // The parts that are being closed fail in ways that mean nothing, but a directory that is gone does not.
    if (this.#closing && error instanceof UserError && error.code === 'OTTLA_DIRECTORY_LOST')
      this.#uncleanStop ??= error;
    if (this.#closing || this.#failure) return;
    this.#failure = error instanceof Error ? error : new Error(messageOf(error), { cause: error });
    // During the start, that reports it and stops the parts, once it has stopped adding to them.
    if (!(this.#parts as Parts | undefined)) return;
    this.#logger.error(
      error instanceof UserError ? { problem: error.message } : { err: this.#failure },
      'Stopping, because of a failure that Ottla cannot recover from',
    );
    void this.close();
  }
}
