/**
 * Lets Kafka in a container reach ports of the host's loopback, as 127.0.0.1 and by the same numbers. Every node of a
 * cluster then has one address for all its peers and clients, whether they run on the host or in other containers.
 *
 * Docker Desktop has no host networking, and on Linux a container cannot connect to the host's loopback. So every
 * connection is opened by the host, which keeps one idle connection to a published port of the container.
 * `HostPorts.java` listens on the container's loopback. When Kafka connects there, it writes the port's number on the
 * idle connection, as two bytes. The host then joins that connection to its own port, and opens the next idle one.
 *
 * Testcontainers' `exposeHostPorts` does not fit, because it gives the host a name that only containers can resolve.
 */
import { connect, type Socket } from 'node:net';
import { fileURLToPath } from 'node:url';
import { freePorts, LOOPBACK } from '../harness/broker.ts';
import { pipeLines } from '../harness/command.ts';

const SOURCE = fileURLToPath(new URL('HostPorts.java', import.meta.url));
const PORT_BYTES = 2;
const RETRY_MS = 50;

export class HostPorts {
  /** The port that the container must publish. */
  readonly tunnelPort: number;
  readonly #ports: readonly number[];

  private constructor(tunnelPort: number, ports: readonly number[]) {
    this.tunnelPort = tunnelPort;
    this.#ports = ports;
  }

  /** Compiles the container's end into `classDir`, since the image has no compiler. */
  static async prepare(ports: readonly number[], classDir: string): Promise<HostPorts> {
    await pipeLines('javac', ['-J-XX:TieredStopAtLevel=1', '--release', '17', '-d', classDir, SOURCE]);
    return new HostPorts((await freePorts(1))[0]!, ports);
  }

  /** The arguments of `java` that go before Kafka's main class. */
  get mainArgs(): string[] {
    return ['HostPorts', `${this.tunnelPort}`, this.#ports.join()];
  }

  /** Relays the container's connections until `signal` is aborted, which closes them all. */
  relay(signal: AbortSignal): void {
    if (signal.aborted) return;
    const idle = dial(this.tunnelPort, signal);
    // The connection is refused or closed until the JVM listens.
    const retry = (): void => void setTimeout(() => this.relay(signal), RETRY_MS);
    const onReadable = (): void => {
      const header = idle.read(PORT_BYTES) as Buffer | null;
      if (header?.length !== PORT_BYTES) return;
      idle.off('readable', onReadable).off('close', retry);
      this.relay(signal);
      const port = header.readUInt16BE();
      if (this.#ports.includes(port)) join(idle, dial(port, signal));
      else idle.destroy();
    };
    idle.on('readable', onReadable).on('close', retry);
  }
}

/** Errors are ignored, because each is followed by `close`. */
function dial(port: number, signal: AbortSignal): Socket {
  const socket = connect({ host: LOOPBACK, port, noDelay: true }).on('error', () => {});
  const destroy = (): void => void socket.destroy();
  signal.addEventListener('abort', destroy);
  return socket.on('close', () => signal.removeEventListener('abort', destroy));
}

function join(one: Socket, other: Socket): void {
  one.pipe(other).pipe(one);
  one.on('close', () => other.destroySoon());
  other.on('close', () => one.destroySoon());
}
