import type { Node } from '../api/handler.ts';
import type { BrokerConfig } from '../config/broker-config.ts';
import { messageOf, UserError } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import type { Logger } from '../host/logger.ts';
import { Net } from '../host/net.ts';
import type { LogMaintenance } from '../replica/log-maintenance.ts';
import { refuseClusterDirectory } from './cluster-layout.ts';
import type { DeploymentFactory } from './deployment.ts';
import { deployAlone } from './lone-deployment.ts';
import type { Address } from './addresses.ts';
import { startError } from './start-error.ts';
import { type BrokerHooks, type RunningBroker, startUp } from './startup.ts';
import { catchTaskErrors, tearDown, type Teardown } from './teardown.ts';

export interface BrokerOptions extends BrokerHooks {
  readonly config: BrokerConfig;
  readonly host: Host;
  readonly logger: Logger;
  readonly net?: Net;
  /**
   * Connects the broker to its controller. A local cluster passes this for each of its nodes. If it is omitted, the
   * configuration decides whether the broker runs alone or under Kafka's controllers.
   */
  readonly deploy?: DeploymentFactory;
  /** When this promise settles, a start that is waiting for its cluster fails with the code OTTLA_INTERRUPTED. */
  readonly stopRequest?: Promise<unknown>;
}

/** Chooses between a lone broker and a broker under Kafka's controllers. */
const deployByConfig: DeploymentFactory = (context) => {
  const { quorum } = context.config;
  if (!quorum) return deployAlone(context);
  return import('./quorum/deployment.ts').then(({ deployUnderQuorum }) => deployUnderQuorum(context, quorum));
};

/** One running broker, like Kafka's BrokerServer. A lone broker also runs its own controller. */
export class Broker {
  /**
   * Resolves once the broker has stopped. Its value is the error, if a bug or the loss of the data directory stopped
   * it.
   */
  readonly stopped: Promise<Error | undefined>;
  readonly #logger: Logger;
  readonly #teardown: Teardown = [];
  #running!: RunningBroker;
  #markStopped!: (failure: Error | undefined) => void;
  #failure: Error | undefined;
  #uncleanStop: Error | undefined;
  #closing: Promise<void> | undefined;

  private constructor(logger: Logger) {
    this.#logger = logger;
    this.stopped = new Promise((resolve) => (this.#markStopped = resolve));
  }

  /** Starts a broker. A start that fails leaves nothing open, and a user's mistake is thrown as a UserError. */
  static async start({
    config,
    host,
    logger,
    net = new Net(),
    deploy = deployByConfig,
    stopRequest,
    ...hooks
  }: BrokerOptions): Promise<Broker> {
    const broker = new Broker(logger);
    const fail = (error: unknown): void => broker.#fail(error);
    try {
      if (config.form === 'lone') refuseClusterDirectory(host.disk, config);
      const guardedHost = { ...host, clock: catchTaskErrors(host.clock, fail) };
      broker.#running = await startUp({
        ...hooks,
        config,
        host: guardedHost,
        logger,
        net,
        deploy,
        stopRequest,
        fail,
        teardown: broker.#teardown,
      });
      if (broker.#failure) throw broker.#failure;
    } catch (error) {
      await broker.close();
      throw startError(broker.#failure ?? error);
    }
    return broker;
  }

  /** One address for each listener, at which a client on this machine can reach it. */
  get addresses(): readonly Address[] {
    return this.#running.addresses;
  }

  get node(): Node {
    return this.#running.node;
  }

  get logMaintenance(): LogMaintenance {
    return this.#running.logMaintenance;
  }

  /** The error that kept the stop from being clean, if there was one. */
  get uncleanStop(): Error | undefined {
    return this.#uncleanStop;
  }

  get nodeId(): number {
    return this.#running.node.nodeId;
  }

  get clusterId(): string {
    return this.#running.node.clusterId;
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#stop(true));
  }

  /** Stops the broker, and leaves its logs as a killed process would. */
  kill(): Promise<void> {
    return (this.#closing ??= this.#stop(false));
  }

  async #stop(isOrderly: boolean): Promise<void> {
    // Let the request or timer that asked for the stop return first.
    await Promise.resolve();
    const isClean = (): boolean => isOrderly && !this.#failure && !this.#uncleanStop;
    const failedStep = await tearDown(this.#teardown, isClean, this.#logger);
    this.#uncleanStop ??= failedStep;
    this.#markStopped(this.#failure);
  }

  #fail(error: unknown): void {
    // Errors from parts that are being closed are expected and ignored, but a lost data directory must be reported.
    if (this.#closing && error instanceof UserError && error.code === 'OTTLA_DIRECTORY_LOST')
      this.#uncleanStop ??= error;
    if (this.#closing || this.#failure) return;
    this.#failure = error instanceof Error ? error : new Error(messageOf(error), { cause: error });
    // If the broker is still starting, `Broker.start` reports the failure. It also stops the broker's parts, once it
    // has finished creating them.
    if (!(this.#running as RunningBroker | undefined)) return;
    this.#logger.error(
      error instanceof UserError ? { problem: error.message } : { err: this.#failure },
      'Stopping, because of a failure that Ottla cannot recover from',
    );
    void this.close();
  }
}
