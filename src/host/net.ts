import { once } from 'node:events';
import net from 'node:net';
import { noteArrival, rushOfArrivals } from './arrivals.ts';
import { BufferPool } from './buffer-pool.ts';
import { systemError, systemErrorCode } from './errors.ts';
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
export const plainAddress = (address = ''): string => address.replace(/^::ffff:(?=\d+\.)/, '');

/** Node may keep encrypted bytes until the end of this turn of the loop, and the last reply can be among them. */
function closeEncrypted(socket: net.Socket): void {
  socket.pause().end();
  setImmediate(() => socket.destroy());
}

/** A program on this machine answers at once. Windows can take seconds to report that none does. */
const PROBE_TIMEOUT_MS = 250;
/** The addresses at which clients on this machine reach a port that is bound on all addresses. */
const LOOPBACKS_OF: Readonly<Record<string, string[]>> = {
  '0.0.0.0': ['127.0.0.1'],
  '::': ['127.0.0.1', '::1'],
};

/** Whether some program accepts connections there. Nothing is sent to it. */
function isAnswered(host: string, port: number): Promise<boolean> {
  const socket = net.connect({ host, port, timeout: PROBE_TIMEOUT_MS });
  return new Promise<boolean>((resolve) => {
    // A socket that is given the very port which it dials connects to itself.
    socket.on('connect', () => resolve(socket.localPort !== port));
    socket.on('error', () => resolve(false));
    // If the event loop was busy, the timer is due first, and the connection shows later in the same turn.
    socket.on('timeout', () => setImmediate(() => resolve(false)));
  }).finally(() => socket.destroy());
}

/** TCP, by the OS. */
export class Net {
  readonly pool = new BufferPool();
  readonly #paths: NetPaths;
  readonly #platform: NodeJS.Platform;

  constructor(paths: NetPaths = { readsInPlace: true, loadSendfile }, platform = process.platform) {
    this.#paths = paths;
    this.#platform = platform;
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

  /**
   * Every port of ours is bound here, HTTP ports too. It rejects with the system's error.
   *
   * Linux refuses to bind an address whose port another program holds on all addresses, as Docker does, and the other
   * way round. macOS, the BSDs and Windows allow it, and the narrower socket then takes the other's clients. So there
   * the port is dialled first, and one that answers counts as in use.
   */
  async bind(server: net.Server, address: string, port: number): Promise<void> {
    if (this.#platform !== 'linux' && port !== 0) {
      const hosts = LOOPBACKS_OF[address] ?? [address];
      const answers = await Promise.all(hosts.map((host) => isAnswered(host, port)));
      if (answers.includes(true)) throw systemError('EADDRINUSE', 'listen', `${address} port ${port}`);
    }
    await once(server.listen({ host: address, port, exclusive: true }), 'listening');
  }

  async listen(address: string, port: number, accept: (arrival: Accepted) => void): Promise<Server> {
    const server = net.createServer({ pauseOnConnect: true, noDelay: true, keepAlive: true }, (socket) => {
      noteArrival();
      accept(this.#accepted(socket));
    });
    // Once it listens these are failed accepts, as when descriptors run out. They cost only that client its connection.
    server.on('error', () => {});
    await this.bind(server, address, port);
    return {
      address,
      port: (server.address() as net.AddressInfo).port,
      close: () => new Promise((closed) => server.close(() => closed())),
    };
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
