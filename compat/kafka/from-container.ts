/**
 * Runs Kafka from its official image. `@testcontainers/kafka` is not used, because it runs Confluent's scripts, which
 * this image lacks. The image's own script is not used either, because it works only as the image's user, who cannot
 * write to the suite's directories. So `java` gets the same files and arguments as with jars, mounted at the same
 * paths.
 */
import { rmSync } from 'node:fs';
import {
  GenericContainer,
  getContainerRuntimeClient,
  Wait,
  type ContainerRuntimeClient,
} from 'testcontainers';
import { awaitAnswer, type Broker, LOOPBACK } from '../harness/broker.ts';
import { within } from '../harness/wait.ts';
import type { Address } from '../harness/wire.ts';
import { KAFKA_VERSION } from './jars.ts';
import { JVM_SIGTERM_EXIT_CODE, type KafkaOptions, type NodeFiles, writeNodeFiles } from './node-files.ts';

const IMAGE = `apache/kafka:${KAFKA_VERSION}`;
const STARTUP_TIMEOUT_MS = 120_000;

/**
 * `hostConfig` is a protected field of GenericContainer. It is needed because no method sets the address that a port is
 * published on.
 */
interface WithHostConfig {
  hostConfig: { PortBindings: Record<string, { HostIp: string; HostPort: string }[]> };
}

class KafkaContainer implements Broker {
  readonly address: Address;
  readonly dataDir: string;
  readonly #files: NodeFiles;
  #running: ReturnType<ContainerRuntimeClient['container']['getById']> | undefined;
  #logEnded: Promise<unknown> = Promise.resolve();
  #log = '';

  constructor(files: NodeFiles) {
    this.#files = files;
    this.address = files.address;
    this.dataDir = files.dataDir;
  }

  async format(args: readonly string[]): Promise<void> {
    await this.#run(this.#java(args).withWaitStrategy(Wait.forOneShotStartup()));
    await this.kill();
  }

  /** Each start creates a new container. The broker's state lasts in the mounted directory. */
  async start(): Promise<void> {
    // The port has the same number inside and outside the container, because Kafka must know which port to advertise
    // before it starts.
    const { port } = this.address;
    const builder = this.#java(this.#files.serveArgs)
      .withExposedPorts({ container: port, host: port })
      .withWaitStrategy(Wait.forLogMessage('Kafka Server started'));
    (builder as unknown as WithHostConfig).hostConfig.PortBindings = {
      [`${port}/tcp`]: [{ HostIp: LOOPBACK, HostPort: `${port}` }],
    };
    await this.#run(builder);
    await awaitAnswer(this.address, () => {});
  }

  async stop(): Promise<void> {
    await this.#running?.kill({ signal: 'SIGTERM' });
    const exit = await this.#running?.wait();
    await within(STARTUP_TIMEOUT_MS, "The container's log", this.#logEnded);
    await this.kill();
    if (exit?.StatusCode !== JVM_SIGTERM_EXIT_CODE) {
      throw new Error(`Kafka stopped with code ${exit?.StatusCode}:\n${this.#log.slice(-4000)}`);
    }
  }

  /** A forced removal sends SIGKILL, and also works on a container that has already exited. */
  async kill(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    await running?.remove({ force: true, v: true });
  }

  log(): string {
    return this.#log;
  }

  async dispose(): Promise<void> {
    await this.kill();
    rmSync(this.#files.scratchDir, { recursive: true, force: true });
  }

  #java(args: readonly string[]): GenericContainer {
    const { scratchDir, dataDir } = this.#files;
    const mounts = dataDir.startsWith(`${scratchDir}/`) ? [scratchDir] : [scratchDir, dataDir];
    return new GenericContainer(IMAGE)
      .withEntrypoint(['java'])
      .withCommand(['-cp', '/opt/kafka/libs/*', ...args])
      .withUser(`${process.getuid?.() ?? 0}:${process.getgid?.() ?? 0}`)
      .withBindMounts(mounts.map((path) => ({ source: path, target: path })))
      .withStartupTimeout(STARTUP_TIMEOUT_MS)
      .withLogConsumer((stream) => {
        this.#logEnded = new Promise((resolve) => stream.on('close', resolve).on('error', resolve));
        stream.on('data', (text) => (this.#log += String(text)));
      });
  }

  async #run(builder: GenericContainer): Promise<void> {
    this.#log = '';
    const engine = await getContainerRuntimeClient();
    try {
      this.#running = engine.container.getById((await builder.start()).getId());
    } catch (cause) {
      throw new Error(`${IMAGE} did not start:\n${this.#log.slice(-4000)}`, { cause });
    }
  }
}

/** Formats the directory and does not start the broker. The engine must be on this host. */
export async function kafkaFromContainer(options: KafkaOptions = {}): Promise<Broker> {
  // Kafka binds all addresses, because a published port reaches the container by its own address and not by its
  // loopback.
  const files = await writeNodeFiles(options, '0.0.0.0');
  const broker = new KafkaContainer(files);
  try {
    if (files.formatArgs) await broker.format(files.formatArgs);
  } catch (error) {
    await broker.dispose();
    throw error;
  }
  return broker;
}
