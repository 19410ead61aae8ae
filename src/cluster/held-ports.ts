import { boundAddress, type Server } from '../host/bind.ts';
import { type AcceptedSocket, Net } from '../host/net.ts';

interface AcceptQueue {
  /** The running broker's callback. It is undefined while no broker listens on the port. */
  accept: ((connection: AcceptedSocket) => void) | undefined;
  readonly waiting: AcceptedSocket[];
}

/**
 * Keeps a broker's ports bound through its restarts, so that a test that runs in parallel cannot take them. Connections
 * that arrive while no broker listens wait in a queue.
 */
export class HeldPorts extends Net {
  readonly #net: Net;
  /** The bound ports, in the order of the broker's listeners. */
  readonly #held: { server: Server; queue: AcceptQueue }[] = [];
  /** The port numbers are remembered after `release`, so that a port which the OS picked once is bound again. */
  readonly #portNumbers: number[] = [];
  #isPaused = false;

  constructor(net = new Net()) {
    super();
    this.#net = net;
  }

  override resolve(host: string): Promise<string | undefined> {
    return this.#net.resolve(host);
  }

  override async listen(
    host: string,
    port: number,
    accept: (connection: AcceptedSocket) => void,
  ): Promise<Server> {
    const { server, queue } = this.#held.find((each) => !each.queue.accept) ?? (await this.#hold(host, port));
    queue.accept = accept;
    this.#deliver(queue);
    return { address: server.address, port: server.port, close: async () => (queue.accept = undefined) };
  }

  /** Makes new connections wait until `resume`, even if a broker listens. */
  pause(): void {
    this.#isPaused = true;
  }

  resume(): void {
    this.#isPaused = false;
    for (const { queue } of this.#held) this.#deliver(queue);
  }

  /** Unbinds the ports. Connections are refused until the next `listen`. */
  async release(): Promise<void> {
    const closing = this.#held.splice(0).map(({ server, queue }) => {
      for (const connection of queue.waiting.splice(0)) connection.refuse();
      return server.close();
    });
    await Promise.all(closing);
  }

  #deliver({ accept, waiting }: AcceptQueue): void {
    if (accept && !this.#isPaused) for (const connection of waiting.splice(0)) accept(connection);
  }

  async #hold(host: string, port: number): Promise<{ server: Server; queue: AcceptQueue }> {
    const queue: AcceptQueue = { accept: undefined, waiting: [] };
    const index = this.#held.length;
    const server = await this.#net.listen(host, this.#portNumbers[index] ?? port, (connection) => {
      queue.waiting.push(connection);
      this.#deliver(queue);
    });
    this.#portNumbers[index] = server.port;
    this.#held.push({ server, queue });
    return { server, queue };
  }
}

/** A network that binds nothing, for a broker that no client needs to reach. */
export class NoPorts extends Net {
  override async listen(host: string, port: number): Promise<Server> {
    return { address: boundAddress(host), port, close: async () => {} };
  }
}
