import net from 'node:net';
import { noteAcceptedConnection, currentAcceptBurst } from './accept-burst.ts';
import { bindPort, LOCALHOST, type Server } from './bind.ts';
import { BufferPool } from './buffer-pool.ts';
import { systemErrorCode } from './errors.ts';
import { loadSendfile, type Sendfile } from './sendfile.ts';
import { isEncrypted, readByEvents, readInPlace, type Sink } from './socket-input.ts';
import { SocketOutput } from './socket-output.ts';
import { type HandshakeListener, startTlsHandshake, type TlsServerOptions } from './tls-handshake.ts';

/** `setImmediate` is captured at import, so that a user's fake timers cannot keep a socket from closing. */
const { setImmediate } = process.getBuiltinModule('node:timers');

/** The callbacks through which a socket reports to its owner. */
export interface Receiver extends Sink {
  /** Is called when a full socket has room for output again. The receiver should then flush the socket's output. */
  drained(): void;
  closed(error: Error | undefined): void;
}

export interface Socket {
  /** The address at which the client reached this machine. See `reachedAddress`. */
  readonly localAddress: string;
  readonly output: Pick<SocketOutput, 'send' | 'flush' | 'isBackedUp' | 'heldBytes'>;
  pause(): void;
  resume(): void;
  /** Returns a promise that a new request should wait for, while a burst of new connections is being accepted. */
  acceptBurst?(): Promise<void> | undefined;
  /** Closes the socket, and drops any output that the kernel has not taken yet. */
  close(): void;
}

/** A client's socket that is ready to be used. Nothing is read from it before `open`. */
export interface IncomingSocket {
  readonly remoteAddress: string;
  readonly remotePort?: number | undefined;
  /** The principal from the client's TLS certificate, if it sent one. */
  readonly principal?: string | undefined;
  open(receiver: Receiver): Socket;
  refuse(): void;
}

/** A client's socket as the port accepted it, before any TLS handshake. */
export interface AcceptedSocket extends IncomingSocket {
  /** Starts a TLS handshake. Call `open` after it has succeeded, or `refuse` to abort it. */
  secure(options: TlsServerOptions, listener: HandshakeListener): void;
}

/** Selects the fast paths for socket I/O. By default each is used wherever it works, and tests can turn them off. */
export interface FastPaths {
  readonly readsInPlace: boolean;
  readonly loadSendfile: () => Sendfile | undefined;
}

/** Removes the prefix from an IPv4 address such as `::ffff:127.0.0.1`, which a socket that is bound to `::` reports. */
export const plainAddress = (address = ''): string => address.replace(/^::ffff:(?=\d+\.)/, '');

/**
 * Returns the address that a client connected to, which a listener advertises by default. If the host is bound in both
 * families, ::1 is reported as `localhost`. That is the name which such a client has almost always used, and many
 * certificates hold that name but not the address.
 */
function reachedAddress(socket: net.Socket, boundHost: string): string {
  const address = plainAddress(socket.localAddress);
  return address === '::1' && (boundHost === LOCALHOST || boundHost === '0.0.0.0') ? LOCALHOST : address;
}

/**
 * Closes a TLS socket at the end of this turn of the event loop. Node may buffer encrypted bytes until then, and the
 * last response can be among them.
 */
function closeEncrypted(socket: net.Socket): void {
  socket.pause().end();
  setImmediate(() => socket.destroy());
}

/** Listens for TCP connections through the OS. The simulations replace this class. */
export class Net {
  readonly pool = new BufferPool();
  readonly #fastPaths: FastPaths;
  readonly #platform: NodeJS.Platform;

  constructor(fastPaths: FastPaths = { readsInPlace: true, loadSendfile }, platform = process.platform) {
    this.#fastPaths = fastPaths;
    this.#platform = platform;
  }

  /**
   * Resolves a host name to the address to bind, and prefers IPv4 as Java does. Returns undefined if it does not
   * resolve.
   */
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

  /** Listens on `localhost` or on an IP address, or rejects with the system's error. */
  listen(host: string, port: number, accept: (socket: AcceptedSocket) => void): Promise<Server> {
    const createServer = (): net.Server =>
      net.createServer({ pauseOnConnect: true, noDelay: true, keepAlive: true }, (socket) => {
        noteAcceptedConnection();
        accept(this.#wrapAccepted(socket, host));
      });
    return bindPort(createServer, host, port, this.#platform);
  }

  #wrapAccepted(plain: net.Socket, boundHost: string): AcceptedSocket {
    let socket = plain;
    return {
      remoteAddress: plainAddress(plain.remoteAddress),
      remotePort: plain.remotePort,
      open: (receiver) => this.#open(socket, reachedAddress(socket, boundHost), receiver),
      refuse: () => void socket.destroy(),
      secure: (options, listener) => {
        socket = startTlsHandshake(plain, options, listener);
      },
    };
  }

  #open(accepted: net.Socket, localAddress: string, receiver: Receiver): Socket {
    const socket =
      (this.#fastPaths.readsInPlace && readInPlace(accepted, receiver)) || readByEvents(accepted, receiver);
    let failure: Error | undefined;
    socket.on('error', (error) => (failure = error));
    // As in Kafka, a client that closes its sending side is treated as disconnected.
    socket.on('end', () => socket.destroy());
    socket.on('close', () => receiver.closed(failure));
    return {
      localAddress,
      output: new SocketOutput(socket, this.pool, this.#fastPaths.loadSendfile, () => receiver.drained()),
      pause: () => void socket.pause(),
      resume: () => void socket.resume(),
      acceptBurst: currentAcceptBurst,
      close: () => (isEncrypted(socket) ? closeEncrypted(socket) : void socket.destroy()),
    };
  }
}
