import type { RequestListener, Server as HttpServer } from 'node:http';
import type { Duplex } from 'node:stream';
import { bindPort, type Server } from '../host/bind.ts';
import { realClock } from '../host/clock.ts';
import { Net } from '../host/net.ts';
import { listenOn, type ListenTarget } from '../network/listen.ts';

const DEFAULT_MAX_CONNECTIONS = 64;
/** A URL can hold a cursor with one offset for each of a topic's partitions. */
const MAX_HEADER_BYTES = 128 * 1024;
const IDLE_TIMEOUT_MS = 30_000;

interface HttpOptions {
  /** This limit, for each bound socket, keeps HTTP clients from using up the file descriptors that logs and clients need. */
  readonly maxConnections?: number;
  /** Answers a request that cannot be parsed, in place of Node's empty response, and closes the socket. */
  readonly onMalformed?: (error: NodeJS.ErrnoException, socket: Duplex) => void;
}

/**
 * Serves HTTP on the same addresses that a Kafka listener with this host would bind. Rejects with a UserError. Closing
 * the server also ends its connections.
 */
export async function listenHttp(
  target: ListenTarget,
  handleRequest: RequestListener,
  { maxConnections = DEFAULT_MAX_CONNECTIONS, onMalformed }: HttpOptions = {},
): Promise<Server> {
  // The module is loaded here, so that a start with --no-http does not pay for it.
  const { createServer } = process.getBuiltinModule('node:http');
  const sockets = new Set<Duplex>();
  const create = (): HttpServer => {
    // A request without a Host header goes to the handler, which has its own rules for that header. TCP's
    // keep-alive reveals a client that has vanished during a long wait.
    const server = createServer(
      {
        requireHostHeader: false,
        maxHeaderSize: MAX_HEADER_BYTES,
        keepAlive: true,
        keepAliveInitialDelay: IDLE_TIMEOUT_MS,
      },
      (request, response) => {
        // Node would keep its own Date header with a timer, which outlives the server by up to a second.
        response.setHeader('date', new Date(realClock.nowMs()).toUTCString());
        handleRequest(request, response);
      },
    );
    server.maxConnections = maxConnections;
    server.timeout = server.keepAliveTimeout = server.headersTimeout = IDLE_TIMEOUT_MS;
    server.requestTimeout = 2 * IDLE_TIMEOUT_MS;
    if (onMalformed) server.on('clientError', onMalformed);
    server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
    return server;
  };
  const bound = await listenOn(new Net(), target, (host) => bindPort(create, host, target.port));
  async function close(): Promise<void> {
    const released = bound.close();
    // Node reports a server as closed before its sockets are, and a request's timers end only with its socket.
    const ended = [...sockets].map(
      (socket) => new Promise((closed) => socket.destroy().once('close', closed)),
    );
    await Promise.all([released, ...ended]);
  }
  return { ...bound, close };
}
