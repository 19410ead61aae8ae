import { join } from 'node:path';
import type { Node } from '../api/handler.ts';
import { HeldPorts } from '../cluster/held-ports.ts';
import type { RequestHooks } from '../network/dispatch.ts';
import { realHost } from '../broker/real-host.ts';
import { brokersOf, type Service, type ServiceOptions, startService, viewOf } from '../cluster/service.ts';
import { OutageError, type View } from '../cluster/view.ts';
import { type BrokerConfig, NOTHING_STORED } from '../config/broker-config.ts';
import type { ConfigInput } from '../config/input.ts';
import type { LibraryOptions } from '../config/library-options.ts';
import { resolveConfig } from '../config/resolve.ts';
import { realClock } from '../host/clock.ts';
import { UserError } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import { type Logger, silentLogger } from '../host/logger.ts';
import { MemoryDisk } from '../host/memory-disk.ts';
import { realRandom } from '../host/random.ts';
import { Pacer } from '../host/pacer.ts';
import { Turns } from '../host/turns.ts';
import { passingProducerIds } from './producer-ids.ts';
import { ShiftedClock } from './shifted-clock.ts';
import { DataSnapshot, onlyDirectoryOf, ownEntries } from './snapshot.ts';
import { DEFAULT_TIMEOUT_MS, nextLoopTurn } from './waits.ts';

const USUAL_SIZE = 3;
const RETRY_MS = 5;

/** The broker or cluster under test, through its restarts. Calls take turns, so none meets one that is half stopped. */
export class Subject {
  readonly clock: ShiftedClock;
  readonly #input: ConfigInput;
  #config: BrokerConfig;
  readonly #host: Host;
  readonly #logger: Logger;
  readonly #hooks: RequestHooks<Node>;
  readonly #onChange: () => void;
  readonly #ports: HeldPorts[];
  readonly #turns = new Turns();
  #service: Service | undefined;
  /** Why there will be no broker again. */
  #end: Error | undefined;
  #closing: Promise<void> | undefined;

  /** `onChange` is called when a broker has started or has stopped for good, and after each of its timers. */
  constructor(
    { input, isCluster, logger = silentLogger, snapshot: given }: LibraryOptions,
    hooks: RequestHooks<Node>,
    onChange: () => void,
  ) {
    const expected = 'the path of a data directory, or what `await broker.snapshot()` gave';
    const snapshot = given === undefined ? undefined : DataSnapshot.from('The from option', given, expected);
    const brokers = isCluster ? (input.brokers ?? snapshot?.size ?? USUAL_SIZE) : undefined;
    snapshot?.checkSize(brokers);
    this.#input = { ...(snapshot?.inheritance.under(input) ?? input), brokers };
    this.#config = resolveConfig({ ...this.#input, defaultPort: 0 });
    this.#ports = Array.from({ length: this.#config.brokerCount }, () => new HeldPorts());
    this.#logger = logger;
    this.#hooks = hooks;
    this.#onChange = onChange;
    const clock = (this.clock = new ShiftedClock(0, onChange));
    if (snapshot) {
      clock.shiftMs = snapshot.shiftMs;
      this.#host = { clock, disk: new MemoryDisk(clock, this.#config.maxMemoryBytes), random: realRandom };
      snapshot.copyTo({ disk: this.#host.disk, path: snapshot.path });
    } else {
      const directory = input.dataDir ?? input.overrides?.['log.dirs'] ?? input.overrides?.['log.dir'];
      this.#host = realHost(this.#config, directory === undefined, clock);
    }
  }

  /** Without the settings that are stored. */
  get config(): BrokerConfig {
    return this.#config;
  }

  /** Undefined during a restart. */
  get view(): View | undefined {
    return this.#service && viewOf(this.#service);
  }

  /** False from the moment that this life of a node begins to end. */
  isUp(node: Node): boolean {
    return !this.#end && !!this.#service && brokersOf(this.#service).some((broker) => broker.node === node);
  }

  /** Throws once the broker has stopped for good. */
  checkOpen(): void {
    if (this.#end) throw this.#end;
  }

  /** If it fails, all is closed. */
  async start(prepare?: ServiceOptions['prepare']): Promise<Service> {
    const service = await startService({
      // A broker lays its stored settings over the config, so each gets its own.
      config: this.#config.under(NOTHING_STORED),
      host: this.#host,
      logger: this.#logger,
      ports: this.#ports,
      prepare,
      requestHooks: this.#hooks,
    }).catch((error: unknown) => this.#giveUp(error));
    this.#service = service;
    // Only the first start creates them, or a restart would bring back a topic that the test has deleted.
    if (this.#config.topics.length > 0) this.#config = this.#config.with({ topics: [] });
    void service.stopped.then((failure) => failure && this.#endWith(failure));
    this.#onChange();
    return service;
  }

  /** Work that meets a failover is run again once that is over, so it must look for outages before it changes anything. */
  async use<T>(work: (service: Service, view: View) => T | Promise<T>): Promise<T> {
    const patienceMs = this.#config.get('broker.session.timeout.ms') * 1.25 + DEFAULT_TIMEOUT_MS;
    for (let waitedMs = 0; ; waitedMs += RETRY_MS) {
      try {
        return await this.#turns.take(async () => {
          // Most calls need no I/O, so a test that polls with them would otherwise starve its app and its own timeout.
          await nextLoopTurn();
          this.checkOpen();
          return work(this.#service!, viewOf(this.#service!));
        });
      } catch (error) {
        if (!(error instanceof OutageError && error.isPassing) || waitedMs >= patienceMs) throw error;
      }
      // Out of turn, since a node's start may be what ends it.
      await new Pacer(realClock).sleep(RETRY_MS);
    }
  }

  /** For calls that change a broker by no request. */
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

  /** `forget` is called between the two brokers, and `restored` before the next call has its turn. */
  restore(snapshot: DataSnapshot, forget: () => void, restored: (view: View) => void): Promise<void> {
    return this.use(async (service) => {
      const { disk } = this.#host;
      const path = onlyDirectoryOf(this.#config);
      snapshot.checkSize(this.#input.brokers);
      snapshot.checkNodeId(this.#config.nodeId);
      const passProducerIds = await passingProducerIds(service);
      await this.#stop(service, true);
      try {
        for (const name of ownEntries(service)) await disk.removeTree(join(path, name));
        snapshot.copyTo({ disk, path });
      } catch (error) {
        await this.#giveUp(error);
      }
      this.clock.shiftMs = snapshot.shiftMs;
      forget();
      restored(viewOf(await this.start(passProducerIds)));
    });
  }

  /** Rejects if a fault had stopped the broker, or the stop was not clean: with no logger, nothing else may have told the user. */
  close(): Promise<void> {
    return (this.#closing ??= this.#turns.take(async () => {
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
    this.#service = undefined;
    await (isCrash ? service.kill() : service.close());
  }

  async #giveUp(error: unknown): Promise<never> {
    await this.#endWith(error as Error);
    throw error;
  }

  async #endWith(reason: Error): Promise<void> {
    this.#end ??= reason;
    this.#host.disk.close?.();
    this.#onChange();
    await Promise.all(this.#ports.map((ports) => ports.release()));
  }
}
