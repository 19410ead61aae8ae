/**
 * One JVM in a container of Kafka's official image. `@testcontainers/kafka` is not used, because it runs Confluent's
 * scripts, which this image lacks. The image's own script is not used either, because it works only as the image's
 * user, who cannot write to the suite's directories.
 */
import {
  GenericContainer,
  getContainerRuntimeClient,
  StartupCheckStrategy,
  type StartupStatus,
} from 'testcontainers';
import { LOOPBACK } from '../harness/broker.ts';
import { KAFKA_VERSION } from './jars.ts';

const IMAGE = `apache/kafka:${KAFKA_VERSION}`;
export const IMAGE_JARS = '/opt/kafka/libs/*';

export interface ContainerPlan {
  /** The arguments of `java`. */
  readonly args: readonly string[];
  /** Paths of the host, each of which is mounted at the same path. */
  readonly mounts: readonly { readonly path: string; readonly mode: 'ro' | 'rw' }[];
  /** Each is published under the same number, because Kafka must know what to advertise before it starts. */
  readonly ports: readonly number[];
  onOutput(text: string): void;
}

export interface JavaContainer {
  /** Resolves with the exit code, once all output has arrived and the container is removed. */
  readonly exited: Promise<number>;
  /** Sends a signal, unless the JVM has ended. */
  signal(name: 'SIGTERM' | 'SIGKILL'): Promise<void>;
}

/** The caller does the waiting, because a controller becomes ready only after its peers have started. */
class NoWait extends StartupCheckStrategy {
  checkStartupState(): Promise<StartupStatus> {
    return Promise.resolve('SUCCESS');
  }
}

class LoopbackContainer extends GenericContainer {
  /** Testcontainers alone would publish the ports on every address of the host. */
  withLoopbackPorts(ports: readonly number[]): this {
    this.withExposedPorts(...ports);
    this.hostConfig.PortBindings = Object.fromEntries(
      ports.map((port) => [`${port}/tcp`, [{ HostIp: LOOPBACK, HostPort: `${port}` }]]),
    );
    return this;
  }
}

export async function runJava(plan: ContainerPlan): Promise<JavaContainer> {
  let outputEnded: Promise<unknown> | undefined;
  const container = await new LoopbackContainer(IMAGE)
    .withLoopbackPorts(plan.ports)
    .withEntrypoint(['java'])
    .withCommand([...plan.args])
    .withUser(`${process.getuid?.() ?? 0}:${process.getgid?.() ?? 0}`)
    .withBindMounts(plan.mounts.map(({ path, mode }) => ({ source: path, target: path, mode })))
    .withWaitStrategy(new NoWait())
    .withLogConsumer((stream) => {
      outputEnded = new Promise((resolve) => stream.on('close', resolve).on('error', resolve));
      stream.on('data', (text) => plan.onOutput(String(text)));
    })
    .start();
  // The engine's own handle can send a signal and tell the exit code, and that of Testcontainers cannot.
  const handle = (await getContainerRuntimeClient()).container.getById(container.getId());
  const exited = (async () => {
    // The output ends when the JVM does. To wait on a running container would keep Podman 4 polling on a whole core.
    await outputEnded;
    const { StatusCode } = (await handle.wait()) as { StatusCode: number };
    await handle.remove({ force: true, v: true });
    return StatusCode;
  })();
  const signal = async (name: string): Promise<void> => {
    await handle.kill({ signal: name }).catch((error: { statusCode?: number }) => {
      // The container is removed (404), or no longer runs (409).
      if (error.statusCode !== 404 && error.statusCode !== 409) throw error;
    });
  };
  return { exited, signal };
}
