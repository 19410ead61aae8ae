import { type Accepted, Net, type Server } from '../host/net.ts';

interface Door {
  /** Undefined between two brokers. */
  accept: ((arrival: Accepted) => void) | undefined;
  readonly waiting: Accepted[];
}

/** Keeps a broker's ports bound through its restarts, so that a parallel test cannot take them. Clients wait meanwhile. */
export class HeldPorts extends Net {
  readonly #net: Net;
  /** In the order of the listeners. */
  readonly #held: { server: Server; door: Door }[] = [];
  /** They outlast a release, so that a port which was picked once is bound again. */
  readonly #numbers: number[] = [];
  #isPaused = false;

  constructor(net = new Net()) {
    super();
    this.#net = net;
  }

  override resolve(host: string): Promise<string | undefined> {
    return this.#net.resolve(host);
  }

  override async listen(address: string, port: number, accept: (arrival: Accepted) => void): Promise<Server> {
    const { server, door } =
      this.#held.find((each) => !each.door.accept) ?? (await this.#hold(address, port));
    door.accept = accept;
    this.#admit(door);
    return { address, port: server.port, close: async () => (door.accept = undefined) };
  }

  /** Until `resume`, new clients wait even if a broker listens. */
  pause(): void {
    this.#isPaused = true;
  }

  resume(): void {
    this.#isPaused = false;
    for (const { door } of this.#held) this.#admit(door);
  }

  /** Connections are refused until the next `listen`. */
  async release(): Promise<void> {
    const closing = this.#held.splice(0).map(({ server, door }) => {
      for (const arrival of door.waiting.splice(0)) arrival.refuse();
      return server.close();
    });
    await Promise.all(closing);
  }

  #admit({ accept, waiting }: Door): void {
    if (accept && !this.#isPaused) for (const arrival of waiting.splice(0)) accept(arrival);
  }

  async #hold(address: string, port: number): Promise<{ server: Server; door: Door }> {
    const door: Door = { accept: undefined, waiting: [] };
    const index = this.#held.length;
    const server = await this.#net.listen(address, this.#numbers[index] ?? port, (arrival) => {
      door.waiting.push(arrival);
      this.#admit(door);
    });
    this.#numbers[index] = server.port;
    this.#held.push({ server, door });
    return { server, door };
  }
}

/** For a broker that no client is to reach. */
export class NoPorts extends Net {
  override async listen(address: string, port: number): Promise<Server> {
    return { address, port, close: async () => {} };
  }
}
