import net from 'node:net';
import { noteArrival, rushOfArrivals } from './arrivals.ts';
import { BufferPool } from './buffer-pool.ts';
import { systemErrorCode } from './errors.ts';
import { loadSendfile, type Sendfile } from './sendfile.ts';
import { isEncrypted, readByEvents, readInPlace, type Sink } from './socket-input.ts';
import { SocketOutput } from './socket-output.ts';
import { type HandshakeWatcher, shakeHands, type TlsTerms } from './tls-handshake.ts';

/** Taken at once, so that a user's fake timers cannot hold a socket open. */
const { setImmediate } = process.getBuiltinModule('node:timers');

/** What a socket tells its owner. */
export interface Receiver extends Sink {
  /** The output is no longer backed up, and wants a flush. */
  drained(): void;
  closed(error: Error | undefined): void;
}

export interface Socket {
  readonly localAddress: string;
  readonly output: Pick<SocketOutput, 'send' | 'flush' | 'isBackedUp' | 'heldBytes'>;
  pause(): void;
  resume(): void;
  /** What a request that has just come should wait for, if new clients are being let in. */
  rush?(): Promise<void> | undefined;
  /** What the kernel has not taken yet is dropped. */
  close(): void;
}

/** An accepted socket, from which nothing is read before `open`. */
export interface Arrival {
  readonly remoteAddress: string;
  /** Whom its certificate names, if it showed one. */
  readonly principal?: string | undefined;
  open(receiver: Receiver): Socket;
  refuse(): void;
}

/** An arrival as it comes from the port. */
export interface Accepted extends Arrival {
  /** Begins a TLS handshake, which `refuse` ends. Call `open` when it has succeeded. */
  secure(terms: TlsTerms, watcher: HandshakeWatcher): void;
}

export interface Server {
  readonly address: string;
  readonly port: number;
  close(): Promise<void>;
}

/** The fast paths, which are used wherever they work. */
export interface NetPaths {
  readonly readsInPlace: boolean;
  readonly loadSendfile: () => Sendfile | undefined;
}

/** An IPv4 client of a socket that is bound to `::` shows as `::ffff:127.0.0.1`. */
const plainAddress = (address = ''): string => address.replace(/^::ffff:(?=\d+\.)/, '');

/** Node may keep encrypted bytes until the end of this turn of the loop, and the last reply can be among them. */
function closeEncrypted(socket: net.Socket): void {
  socket.pause().end();
  setImmediate(() => socket.destroy());
}

/** TCP, by the OS. */
export class Net {
  readonly pool = new BufferPool();
  readonly #paths: NetPaths;

  constructor(paths: NetPaths = { readsInPlace: true, loadSendfile }) {
    this.#paths = paths;
  }

  /** The address to bind for a name: IPv4 first, as Java chooses. Undefined if the name does not resolve. */
  async resolve(host: string): Promise<string | undefined> {
    if (net.isIP(host)) return host;
    const { promises: dns } = process.getBuiltinModule('node:dns');
    try {
      const found = await dns.lookup(host, { all: true });
      return (found.find(({ family }) => family === 4) ?? found[0])?.address;
    } catch (error) {
      if (systemErrorCode(error) === undefined) throw error;
      return undefined;
    }
  }

  listen(address: string, port: number, accept: (arrival: Accepted) => void): Promise<Server> {
    const server = net.createServer({ pauseOnConnect: true, noDelay: true, keepAlive: true }, (socket) => {
      noteArrival();
      accept(this.#accepted(socket));
    });
    return new Promise((resolve, reject) => {
      // Later errors are failed accepts, as when descriptors run out. They cost only that client its connection.
      server.on('error', reject);
      server.listen({ host: address, port, exclusive: true }, () =>
        resolve({
          address,
          port: (server.address() as net.AddressInfo).port,
          close: () => new Promise((closed) => server.close(() => closed())),
        }),
      );
    });
  }

  #accepted(plain: net.Socket): Accepted {
    let socket = plain;
    return {
      remoteAddress: plainAddress(plain.remoteAddress),
      open: (receiver) => this.#open(socket, receiver),
      refuse: () => void socket.destroy(),
      secure: (terms, watcher) => {
        socket = shakeHands(plain, terms, watcher);
      },
    };
  }

  #open(accepted: net.Socket, receiver: Receiver): Socket {
    const localAddress = plainAddress(accepted.localAddress);
    const socket =
      (this.#paths.readsInPlace && readInPlace(accepted, receiver)) || readByEvents(accepted, receiver);
    let failure: Error | undefined;
    socket.on('error', (error) => (failure = error));
    // As with Kafka, a client that has stopped sending has left.
    socket.on('end', () => socket.destroy());
    socket.on('close', () => receiver.closed(failure));
    return {
      localAddress,
      output: new SocketOutput(socket, this.pool, this.#paths.loadSendfile, () => receiver.drained()),
      pause: () => void socket.pause(),
      resume: () => void socket.resume(),
      rush: rushOfArrivals,
      close: () => (isEncrypted(socket) ? closeEncrypted(socket) : void socket.destroy()),
    };
  }
}
