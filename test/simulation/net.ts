import type { Server } from '../../src/host/bind.ts';
import { joinChunks } from '../../src/host/disk.ts';
import { type IncomingSocket, Net, type Receiver, type Socket } from '../../src/host/net.ts';

const ADDRESS = '127.0.0.1';

/** Connections without sockets, so that only the seed decides the order of events. */
export class SimulatedNet extends Net {
  #accept: ((arrival: IncomingSocket) => void) | undefined;
  readonly #idle: SimulatedConnection[] = [];

  override resolve(): Promise<string> {
    return Promise.resolve(ADDRESS);
  }

  override listen(_host: string, port: number, accept: (arrival: IncomingSocket) => void): Promise<Server> {
    this.#accept = accept;
    return Promise.resolve({ address: ADDRESS, port, close: () => Promise.resolve() });
  }

  connect(): SimulatedConnection {
    const connection = new SimulatedConnection();
    this.#accept!(connection);
    return connection;
  }

  /** Sends a request on an idle connection. Resolves to undefined if the connection closes before the response. */
  async exchange(frame: Buffer): Promise<Buffer | undefined> {
    let connection = this.#idle.pop();
    if (!connection?.isOpen) connection = this.connect();
    const reply = await connection.exchange(frame);
    this.#idle.push(connection);
    return reply;
  }
}

class SimulatedConnection implements IncomingSocket {
  readonly remoteAddress = ADDRESS;
  isOpen = true;
  #receiver!: Receiver;
  #answer: (reply: Buffer | undefined) => void = () => {};

  refuse(): void {
    throw new Error('A connection was refused');
  }

  open(receiver: Receiver): Socket {
    this.#receiver = receiver;
    const close = (): void => {
      this.isOpen = false;
      this.#answer(undefined);
    };
    const send = (chunks: Parameters<typeof joinChunks>[0]): void => {
      try {
        this.#answer(joinChunks(chunks));
      } catch {
        // A real socket is also closed when a file range cannot be read.
        close();
      }
    };
    const output = { send, flush() {}, isBackedUp: false, heldBytes: 0 };
    return { localAddress: ADDRESS, output, pause() {}, resume() {}, close };
  }

  /** Closes the client's end. */
  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.#answer(undefined);
    this.#receiver.closed(undefined);
  }

  exchange(frame: Buffer): Promise<Buffer | undefined> {
    return new Promise((resolve) => {
      this.#answer = resolve;
      for (let done = 0; done < frame.length && this.isOpen;) {
        const byteCount = frame.copy(this.#receiver.room(), 0, done);
        done += byteCount;
        this.#receiver.received(byteCount);
      }
    });
  }
}
