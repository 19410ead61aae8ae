import { join } from 'node:path';
import { Broker } from '../broker/broker.ts';
import { Cluster } from '../broker/cluster.ts';
import { HeldPorts } from '../broker/held-ports.ts';
import type { Hooks } from '../broker/parts.ts';
import { realHost } from '../broker/real-host.ts';
import { type BrokerConfig, NOTHING_STORED } from '../config/broker-config.ts';
import type { LibraryOptions } from '../config/library-options.ts';
import type { ConfigInput } from '../config/input.ts';
import { resolveConfig } from '../config/resolve.ts';
import { badOption } from '../config/shapes.ts';
import { UserError } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import { type Logger, silentLogger } from '../host/logger.ts';
import { MemoryDisk } from '../host/memory-disk.ts';
import { realRandom } from '../host/random.ts';
import { Turns } from '../storage/turns.ts';
import { passingProducerIds } from './producer-ids.ts';
import { ShiftedClock } from './shifted-clock.ts';
import { DataSnapshot, onlyDirectoryOf, ownEntries } from './snapshot.ts';

/** The broker under test, through its restarts. Calls take turns, so none meets a broker that is half stopped. */
export class Subject {
  readonly clock: ShiftedClock;
  readonly #input: ConfigInput;
  #config: BrokerConfig;
  readonly #host: Host;
  readonly #logger: Logger;
  readonly #hooks: Hooks;
  readonly #onChange: () => void;
  readonly #ports = new HeldPorts();
  readonly #turns = new Turns();
  #broker: Broker | undefined;
  cluster: Cluster | undefined;
  /** Why there will be no broker again. */
  #end: Error | undefined;
  #closing: Promise<void> | undefined;

  /** `onChange` is called when a broker has started or has stopped for good, and after each of its timers. */
  constructor(
    { input, logger = silentLogger, snapshot: given }: LibraryOptions,
    hooks: Hooks,
    onChange: () => void,
  ) {
    const expected = 'the path of a data directory, or what `await broker.snapshot()` gave';
    const snapshot = given === undefined ? undefined : DataSnapshot.from('The from option', given, expected);
    this.#input = snapshot?.inheritance.under(input) ?? input;
    this.#config = resolveConfig({ ...this.#input, defaultPort: 0 });
    this.#logger = logger;
    this.#hooks = hooks;
    this.#onChange = onChange;
    const clock = (this.clock = new ShiftedClock(0, onChange));
    if (snapshot) {
      clock.shiftMs = snapshot.shiftMs;
      this.#host = { clock, disk: new MemoryDisk(clock), random: realRandom };
      snapshot.copyTo({ disk: this.#host.disk, path: snapshot.path });
    } else {
      const directory = input.dataDir ?? input.overrides?.['log.dirs'] ?? input.overrides?.['log.dir'];
      this.#host = realHost(this.#config, directory === undefined, clock);
    }
  }

  /** Undefined during a restart. Throws once the broker has stopped for good. */
  get running(): Broker | undefined {
    this.checkOpen();
    return this.cluster?.connected[0] ?? this.#broker;
  }

  get isUp(): boolean {
    return this.#broker !== undefined && !this.#end;
  }

  checkOpen(): void {
    if (this.#end) throw this.#end;
  }

  /** If it fails, all is closed. */
  async start(prepare?: Hooks['prepare']): Promise<Broker> {
    // A broker lays its stored settings over the config, so each gets its own.
    const options = {
      config: this.#config.under(NOTHING_STORED),
      host: this.#host,
      logger: this.#logger,
      net: this.#ports,
      prepare,
    };
    if (this.#config.form === 'local') {
      this.cluster = await Cluster.start({ ...options, ...this.#hooks, net: undefined, prepare: undefined });
      return (this.#broker = this.cluster.brokers[0]!);
    }
    const broker = await Broker.start({ ...options, ...this.#hooks }).catch((error: unknown) =>
      this.#giveUp(error),
    );
    this.#broker = broker;
    // Only the first start creates them, or a restart would bring back a topic that the test has deleted.
    if (this.#config.topics.length > 0)
      this.#config = resolveConfig({ ...this.#input, defaultPort: 0, topics: [] });
    void broker.stopped.then((failure) => failure && this.#endWith(failure));
    this.#onChange();
    return broker;
  }

  use<T>(work: (broker: Broker) => T | Promise<T>): Promise<T> {
    return this.#turns.take(async () => work(this.running as Broker));
  }

  restart(isCrash: boolean): Promise<void> {
    return this.use(async (broker) => {
      await this.#stop(broker, isCrash);
      await this.start();
    });
  }

  snapshot(): Promise<DataSnapshot> {
    return this.use(({ node }) => DataSnapshot.take(node, this.#host.disk, this.#input, this.clock.shiftMs));
  }

  /** `forget` is called between the two brokers. */
  restore(snapshot: DataSnapshot, forget: () => void): Promise<void> {
    return this.use(async (broker) => {
      const { disk } = this.#host;
      const path = onlyDirectoryOf(broker.node);
      const { nodeId = snapshot.nodeId } = this.#config;
      if (nodeId !== snapshot.nodeId)
        throw badOption(
          `The snapshot is of node ${snapshot.nodeId}; start this broker with that node.id, or with none.`,
        );
      const passProducerIds = await passingProducerIds(broker.node);
      await this.#stop(broker, true);
      try {
        for (const name of ownEntries(broker.node)) await disk.removeTree(join(path, name));
        snapshot.copyTo({ disk, path });
      } catch (error) {
        await this.#giveUp(error);
      }
      this.clock.shiftMs = snapshot.shiftMs;
      forget();
      await this.start(passProducerIds);
    });
  }

  /** Rejects if a fault had stopped the broker: with no logger, nothing else may have told the user. */
  close(): Promise<void> {
    return (this.#closing ??= this.#turns.take(async () => {
      const broker = this.#broker;
      await this.cluster?.close();
      if (broker) await this.#stop(broker, false);
      await this.#endWith(
        new UserError('OTTLA_CLOSED', 'The broker is closed; await the call before close().'),
      );
      const failure = await broker?.stopped;
      if (failure) throw failure;
    }));
  }

  async #stop(broker: Broker, isCrash: boolean): Promise<void> {
    this.#broker = undefined;
    await (isCrash ? broker.kill() : broker.close());
  }

  async #giveUp(error: unknown): Promise<never> {
    await this.#endWith(error as Error);
    throw error;
  }

  #endWith(reason: Error): Promise<void> {
    this.#end ??= reason;
    this.#onChange();
    return this.#ports.release();
  }
}
