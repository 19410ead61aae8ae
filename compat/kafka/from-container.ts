/**
 * Runs a Kafka node in a container, with the files and arguments that it would get from jars. Its listeners are
 * published, the files that its settings name are mounted, and the loopback ports that they name are relayed.
 */
import { setMaxListeners } from 'node:events';
import { rmSync, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import { awaitAnswer, type Broker, LOOPBACK } from '../harness/broker.ts';
import { until } from '../harness/wait.ts';
import type { Address } from '../harness/wire.ts';
import { type ContainerPlan, IMAGE_JARS, type JavaContainer, runJava } from './container.ts';
import { HostPorts } from './host-ports.ts';
import { JVM_SIGTERM_EXIT_CODE, type NodeFiles, writeNodeFiles } from './node-files.ts';
import { loopbackPortsIn, type NodePlan, type Settings } from './node-plan.ts';

class KafkaContainer implements Broker {
  readonly address: Address;
  readonly dataDir: string;
  readonly #plan: NodePlan;
  readonly #files: NodeFiles;
  readonly #ownPorts: readonly number[];
  #hostPorts: HostPorts | undefined;
  #container: JavaContainer | undefined;
  #isRunning = false;
  #log = '';

  constructor(plan: NodePlan) {
    this.address = plan.address;
    this.dataDir = plan.dataDir;
    this.#plan = plan;
    this.#files = writeNodeFiles({ ...plan, settings: listeningEverywhere(plan.settings) });
    this.#ownPorts = loopbackPortsIn(plan.settings.listeners!);
  }

  get isRunning(): boolean {
    return this.#isRunning;
  }

  async prepare(): Promise<void> {
    const { settings, peerPorts, scratchDir } = this.#plan;
    const named = new Set([...peerPorts, ...loopbackPortsIn(Object.values(settings).join())]);
    const outside = [...named].filter((port) => !this.#ownPorts.includes(port));
    if (outside.length > 0) this.#hostPorts = await HostPorts.prepare(outside, scratchDir);

    if (!this.#files.formatArgs) return;
    const { exited } = await this.#run(this.#files.formatArgs, []);
    if ((await exited) !== 0) throw new Error(`Kafka could not format its directory:\n${this.#logTail()}`);
  }

  /** Each start creates a new container. The node's state lasts in the mounted directory. */
  async spawn(): Promise<void> {
    const { jvmArgs, mainArgs } = this.#files;
    const tunnel = this.#hostPorts;
    const { exited } = await this.#run(
      [...jvmArgs, ...(tunnel?.mainArgs ?? []), ...mainArgs],
      [...this.#ownPorts, ...(tunnel ? [tunnel.tunnelPort] : [])],
    );
    const life = new AbortController();
    setMaxListeners(0, life.signal);
    tunnel?.relay(life.signal);
    this.#isRunning = true;
    void exited.finally(() => {
      this.#isRunning = false;
      life.abort();
    });
  }

  async start(): Promise<void> {
    await this.spawn();
    const checkAlive = (): void => {
      if (!this.#isRunning) throw new Error(`Kafka ended before it answered:\n${this.#logTail()}`);
    };
    // The log arrives later than the responses do, and tests read what Kafka logged while it started.
    const hasStarted = async (): Promise<boolean> => {
      checkAlive();
      return this.#log.includes('Kafka Server started');
    };
    await until("Kafka's log to say that it has started", hasStarted, Boolean);
    await awaitAnswer(this.address, checkAlive);
  }

  async stop(): Promise<void> {
    const code = await this.#end('SIGTERM');
    if (code !== JVM_SIGTERM_EXIT_CODE)
      throw new Error(`Kafka stopped with code ${code}:\n${this.#logTail()}`);
  }

  async kill(): Promise<void> {
    await this.#end('SIGKILL');
  }

  log(): string {
    return this.#log;
  }

  async dispose(): Promise<void> {
    await this.kill();
    rmSync(this.#plan.scratchDir, { recursive: true, force: true });
  }

  async #run(args: readonly string[], ports: readonly number[]): Promise<JavaContainer> {
    this.#log = '';
    this.#container = await runJava({
      args: ['-cp', `${IMAGE_JARS}:${this.#plan.scratchDir}`, ...args],
      mounts: mountsOf(this.#plan),
      ports,
      onOutput: (text) => (this.#log += text),
    });
    return this.#container;
  }

  async #end(signal: 'SIGTERM' | 'SIGKILL'): Promise<number | undefined> {
    if (this.#isRunning) await this.#container?.signal(signal);
    return this.#container?.exited;
  }

  #logTail(): string {
    return this.#log.slice(-4000);
  }
}

/**
 * A published port reaches the container by its own address, and not by its loopback. So every listener binds all
 * addresses, and advertises the address that it had.
 */
function listeningEverywhere(settings: Settings): Settings {
  const listeners = settings.listeners!.split(',');
  const advertised = settings['advertised.listeners']?.split(',') ?? [];
  const nameOf = (listener: string): string | undefined => listener.split(':')[0];
  const rest = listeners.filter((listener) => !advertised.map(nameOf).includes(nameOf(listener)));
  return {
    ...settings,
    listeners: listeners.join().replaceAll(LOOPBACK, '0.0.0.0'),
    'advertised.listeners': [...advertised, ...rest].join(),
  };
}

function mountsOf({ scratchDir, dataDir, settings }: NodePlan): ContainerPlan['mounts'] {
  const directories = dataDir.startsWith(`${scratchDir}/`) ? [scratchDir] : [scratchDir, dataDir];
  const files = Object.values(settings)
    .map((value) => (value.startsWith('file:') ? fileURLToPath(value) : value))
    .filter((path) => isAbsolute(path) && statSync(path, { throwIfNoEntry: false })?.isFile());
  return [
    ...directories.map((path) => ({ path, mode: 'rw' as const })),
    ...[...new Set(files)].map((path) => ({ path, mode: 'ro' as const })),
  ];
}

/** Formats the directory and does not start the node. The engine must be on this host. */
export async function nodeFromContainer(plan: NodePlan): Promise<Broker> {
  const node = new KafkaContainer(plan);
  try {
    await node.prepare();
  } catch (error) {
    await node.dispose();
    throw error;
  }
  return node;
}
