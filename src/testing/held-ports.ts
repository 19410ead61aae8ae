import { type Accepted, Net, type Server } from '../host/net.ts';

interface Door {
  /** Undefined between two brokers. */
  accept: ((arrival: Accepted) => void) | undefined;
  readonly waiting: Accepted[];
}

/** Keeps a broker's ports bound through its restarts, so that a parallel test cannot take them. Clients wait meanwhile. */
export class HeldPorts extends Net {
  /** In the order of the listeners. */
  readonly #held: { server: Server; door: Door }[] = [];

  override async listen(address: string, port: number, accept: (arrival: Accepted) => void): Promise<Server> {
    const { server, door } =
      this.#held.find((each) => !each.door.accept) ?? (await this.#hold(address, port));
    door.accept = accept;
    for (const arrival of door.waiting.splice(0)) accept(arrival);
    return { address, port: server.port, close: async () => (door.accept = undefined) };
  }

  async release(): Promise<void> {
    const closing = this.#held.splice(0).map(({ server, door }) => {
      for (const arrival of door.waiting.splice(0)) arrival.refuse();
      return server.close();
    });
    await Promise.all(closing);
  }

  async #hold(address: string, port: number): Promise<{ server: Server; door: Door }> {
    const door: Door = { accept: undefined, waiting: [] };
    const server = await super.listen(address, port, (arrival) =>
      door.accept ? door.accept(arrival) : door.waiting.push(arrival),
    );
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
