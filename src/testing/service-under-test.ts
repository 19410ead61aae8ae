import { join } from 'node:path';
import type { Node } from '../api/handler.ts';
import { HeldPorts } from '../cluster/held-ports.ts';
import type { RequestHooks, RequestInterceptor, RequestObserver } from '../network/dispatch.ts';
import { realHost } from '../broker/real-host.ts';
import {
  runningBrokers,
  type Service,
  type ServiceOptions,
  startService,
  createView,
} from '../cluster/service.ts';
import { OutageError, type View } from '../cluster/view.ts';
import { type BrokerConfig, NO_DYNAMIC_SETTINGS } from '../config/broker-config.ts';
import type { ConfigInput } from '../config/input.ts';
import type { LibraryOptions } from '../config/library-options.ts';
import { resolveConfig } from '../config/resolve.ts';
import { Activity } from '../activity/activity.ts';
import { logActivity } from '../activity/logging.ts';
import { realClock } from '../host/clock.ts';
import { UserError } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import { type Logger, silentLogger } from '../host/logger.ts';
import { MemoryDisk } from '../host/memory-disk.ts';
import { realRandom } from '../host/random.ts';
import { Pacer } from '../host/pacer.ts';
import { SerialQueue } from '../host/serial-queue.ts';
import type { Registry } from '../registry/registry.ts';
import { prepareProducerIdSkip } from './producer-ids.ts';
import { ShiftedClock } from './shifted-clock.ts';
import { DataSnapshot, singleDataDirectory, brokerEntries } from './snapshot.ts';
import { DEFAULT_TIMEOUT_MS, nextLoopTurn, type Waits } from './waits.ts';

const DEFAULT_CLUSTER_SIZE = 3;
const RETRY_MS = 5;

/** What the command line adds to the library's options. */
export interface CommandLineStart extends Pick<ServiceOptions, 'prepare' | 'stopRequest'> {
  /** The configuration, which the command line has resolved from the options' `input`. */
  readonly config: BrokerConfig;
  readonly isInMemory: boolean;
  readonly observers: readonly RequestObserver<Node>[];
}

export interface KitOptions extends LibraryOptions {
  readonly commandLine?: CommandLineStart;
  /** Returns an interceptor to use in place of that of the injected faults, to which it should pass requests on. */
  readonly interpose?: (faults: RequestInterceptor<Node>, waits: Waits) => RequestInterceptor<Node>;
}

/**
 * The broker or the cluster under test, across its restarts and restores. It keeps the ports, the disk and
 * the clock. Calls run one at a time, so that none sees a broker that is half stopped.
 */
export class ServiceUnderTest {
  readonly clock: ShiftedClock;
  #markEnded!: (reason: Error) => void;
  /** Resolves with the reason when the service has stopped permanently, by `close` or by a failure. */
  readonly ended = new Promise<Error>((resolve) => (this.#markEnded = resolve));
  readonly #input: ConfigInput;
  #config: BrokerConfig;
  readonly activity: Activity;
  /** Runs before a clean stop, so that the clients in this process can disconnect as those on sockets do. */
  beforeCleanStop: ((view: View) => Promise<void>) | undefined;
  readonly #host: Host;
  readonly #logger: Logger;
  readonly #hooks: RequestHooks<Node>;
  readonly #onChange: () => void;
  readonly #ports: HeldPorts[];
  readonly #queue = new SerialQueue();
  readonly #stopRequest: ServiceOptions['stopRequest'];
  /** The command line's `prepare`, until the first start has used it. */
  #prepareOnce: ServiceOptions['prepare'];
  #service: Service | undefined;
  /** The reason why the service has stopped permanently. It is undefined until then. */
  #endReason: Error | undefined;
  #closing: Promise<void> | undefined;
  #registry: Promise<Registry> | undefined;

  /**
   * `onChange` is called when a broker has started or has stopped permanently, and after each of its requests and timers.
   */
  constructor(
    { input, isCluster, logger = silentLogger, snapshot: given, commandLine }: KitOptions,
    hooks: RequestHooks<Node>,
    onChange: () => void,
  ) {
    const expected = 'the path of a data directory, or what `await broker.snapshot()` gave';
    const snapshot = given === undefined ? undefined : DataSnapshot.from('The from option', given, expected);
    const brokers = isCluster ? (input.brokers ?? snapshot?.size ?? DEFAULT_CLUSTER_SIZE) : undefined;
    snapshot?.checkSize(brokers);
    this.#input = { ...(snapshot?.inheritedConfig.mergeWith(input) ?? input), brokers };
    this.#config = commandLine?.config ?? resolveConfig({ ...this.#input, defaultPort: 0 });
    this.#ports = Array.from({ length: this.#config.brokerCount }, () => new HeldPorts());
    this.#logger = logger;
    this.#stopRequest = commandLine?.stopRequest;
    this.#prepareOnce = commandLine?.prepare;
    this.#onChange = onChange;
    const clock = (this.clock = new ShiftedClock(0, onChange));
    this.activity = new Activity(clock, () => this.view);
    logActivity(this.activity, logger, clock);
    const observers = [this.activity.observer, ...(hooks.observers ?? []), ...(commandLine?.observers ?? [])];
    this.#hooks = { ...hooks, observers, onChange };
    if (snapshot) {
      clock.shiftMs = snapshot.shiftMs;
      this.#host = { clock, disk: new MemoryDisk(clock, this.#config.maxMemoryBytes), random: realRandom };
      snapshot.copyTo({ disk: this.#host.disk, path: snapshot.path });
    } else {
      const directory = input.dataDir ?? input.overrides?.['log.dirs'] ?? input.overrides?.['log.dir'];
      this.#host = realHost(this.#config, commandLine?.isInMemory ?? directory === undefined, clock);
    }
  }

  /** The static configuration, without the dynamic settings that are stored in the metadata log. */
  get config(): BrokerConfig {
    return this.#config;
  }

  /** The running broker or cluster, or undefined during a restart. */
  get service(): Service | undefined {
    return this.#service;
  }

  /** The state of the running brokers, or undefined during a restart. */
  get view(): View | undefined {
    return this.#service && createView(this.#service);
  }

  /** The schema registry, which loads at its first use. Its calls do not wait for the queue of `use`. */
  registry(): Promise<Registry> {
    return (this.#registry ??= import('../registry/registry.ts').then(
      ({ Registry }) =>
        new Registry(() => (this.checkOpen(), this.view), this.#logger, this.config.defaultCompatibility),
    ));
  }

  /**
   * Whether the node is running. This is false from the moment that it begins to stop. A restart creates a
   * new `Node`.
   */
  isUp(node: Node): boolean {
    return (
      !this.#endReason &&
      !!this.#service &&
      runningBrokers(this.#service).some((broker) => broker.node === node)
    );
  }

  get hasEnded(): boolean {
    return this.#endReason !== undefined;
  }

  /** Throws if the service has stopped permanently. */
  checkOpen(): void {
    if (this.#endReason) throw this.#endReason;
  }

  /**
   * Starts the service. If that fails, the ports and the disk are released, and the service is stopped
   * permanently.
   */
  async start(prepare = this.#prepareOnce): Promise<Service> {
    this.#prepareOnce = undefined;
    const service = await startService({
      // A broker applies its dynamic settings to the config object, so each start gets a new copy.
      config: this.#config.withDynamicSettings(NO_DYNAMIC_SETTINGS),
      createEvents: this.activity.createEvents,
      host: this.#host,
      logger: this.#logger,
      ports: this.#ports,
      prepare,
      stopRequest: this.#stopRequest,
      requestHooks: this.#hooks,
    }).catch((error: unknown) => this.#endAndThrow(error));
    this.#service = service;
    this.activity.onStarted();
    // Only the first start creates the configured topics. Otherwise a restart would bring back a deleted
    // topic.
    if (this.#config.topics.length > 0) this.#config = this.#config.with({ topics: [] });
    void service.stopped.then((failure) => failure && this.#endWith(failure));
    this.#onChange();
    return service;
  }

  /**
   * Runs `work` after all earlier calls have finished. If it throws a temporary OutageError, as during a
   * failover, it is run again. So `work` must check for outages before it changes anything.
   */
  async use<T>(work: (service: Service, view: View) => T | Promise<T>): Promise<T> {
    const retryTimeoutMs = this.#config.get('broker.session.timeout.ms') * 1.25 + DEFAULT_TIMEOUT_MS;
    for (let waitedMs = 0; ; waitedMs += RETRY_MS) {
      try {
        return await this.#queue.run(async () => {
          // Most of the test kit's calls do no I/O. Without this turn of the event loop, a test that calls them in a
          // loop would keep its app and its own timeout from running.
          await nextLoopTurn();
          this.checkOpen();
          return work(this.#service!, createView(this.#service!));
        });
      } catch (error) {
        if (!(error instanceof OutageError && error.isPassing) || waitedMs >= retryTimeoutMs) throw error;
      }
      // The sleep is outside the queue of calls, because a queued call that starts a node may be what ends
      // the outage.
      await new Pacer(realClock).sleep(RETRY_MS);
    }
  }

  /**
   * Like `use`, but for work that changes a broker without a request. Pending waits, such as `waitForRecords`, are
   * checked again afterwards.
   */
  change(work: (service: Service, view: View) => void | Promise<void>): Promise<void> {
    return this.use(work).finally(this.#onChange);
  }

  restart(isCrash: boolean): Promise<void> {
    return this.use(async (service) => {
      await this.#stop(service, isCrash);
      await this.start();
    });
  }

  snapshot(): Promise<DataSnapshot> {
    return this.use((service) =>
      DataSnapshot.take(service, this.#config, this.#host.disk, this.#input, this.clock.shiftMs),
    );
  }

  /**
   * Restarts the service on the snapshot's data. `onStopped` is called while no broker runs, and `onRestored`
   * after the start, before any other call runs.
   */
  restore(snapshot: DataSnapshot, onStopped: () => void, onRestored: (view: View) => void): Promise<void> {
    return this.use(async (service) => {
      const { disk } = this.#host;
      const path = singleDataDirectory(this.#config);
      snapshot.checkSize(this.#input.brokers);
      snapshot.checkNodeId(this.#config.nodeId);
      const skipProducerIds = await prepareProducerIdSkip(service);
      await this.#stop(service, true);
      try {
        for (const name of brokerEntries(service)) await disk.removeTree(join(path, name));
        snapshot.copyTo({ disk, path });
      } catch (error) {
        await this.#endAndThrow(error);
      }
      this.clock.shiftMs = snapshot.shiftMs;
      this.activity.reset();
      onStopped();
      onRestored(createView(await this.start(skipProducerIds)));
    });
  }

  /**
   * Stops the service permanently. Rejects if a failure had stopped the broker, or if the shutdown was not
   * clean, because without a logger the user may not learn of it in any other way.
   */
  close(): Promise<void> {
    return (this.#closing ??= this.#queue.run(async () => {
      const service = this.#service;
      if (service) await this.#stop(service, false);
      const what = this.#config.form === 'local' ? 'cluster' : 'broker';
      await this.#endWith(
        new UserError('OTTLA_CLOSED', `The ${what} is closed; await the call before close().`),
      );
      const failure = (await service?.stopped) ?? service?.uncleanStop;
      if (failure) throw failure;
    }));
  }

  async #stop(service: Service, isCrash: boolean): Promise<void> {
    if (!isCrash && !this.hasEnded && this.beforeCleanStop) await this.beforeCleanStop(createView(service));
    this.#service = undefined;
    await (isCrash ? service.kill() : service.close());
  }

  async #endAndThrow(error: unknown): Promise<never> {
    await this.#endWith(error as Error);
    throw error;
  }

  async #endWith(reason: Error): Promise<void> {
    this.#markEnded((this.#endReason ??= reason));
    this.#host.disk.close?.();
    this.#onChange();
    await Promise.all(this.#ports.map((ports) => ports.release()));
  }
}
