import type { BrokerConfig, ListenerConfig } from '../config/broker-config.ts';
import { formatAddress, isLoopback } from '../config/listeners.ts';
import { allowsAnonymous } from '../config/security/security-checks.ts';
import { badSetting } from '../config/errors.ts';
import type { Server } from '../host/bind.ts';
import type { Timer } from '../host/clock.ts';
import type { AcceptedSocket, IncomingSocket, Net } from '../host/net.ts';
import { BufferBudget, maxBufferedBytes } from './buffer-budget.ts';
import { ConnectionQuotas } from './connection-quota.ts';
import { Connection, type ConnectionContext, type DispatchFactory } from './connection.ts';
import type { ConnectionErrorName, ConnectionEvents } from './events.ts';
import { FrameReader } from './frame-reader.ts';
import { TlsHandshakes } from './handshakes.ts';
import { listenOn } from './listen.ts';
import { MutablePeer } from './peer.ts';
import { throttledLogger } from './throttled-logger.ts';

const SHARED_READ_BYTES = 128 * 1024;

export interface BoundListener {
  readonly config: ListenerConfig;
  readonly address: string;
  readonly port: number;
}

/** Returns a warning if the listener requires no authentication and other machines can reach it. */
export function openListenerWarnings({ config, address, port }: BoundListener): string[] {
  if (isLoopback(address) || !allowsAnonymous(config)) return [];
  return [
    `Listener ${config.name} on ${formatAddress(address, port)} asks for no login, so anyone who can reach it gets in; bind it to 127.0.0.1 (for a container, publish its port only there), or require SASL or a client certificate.`,
  ];
}

type Context = Pick<ConnectionContext, 'clock' | 'logger' | 'fail'>;

/**
 * A broker's listeners and client connections. It does the work of Kafka's SocketServer, with its Acceptor and
 * Processor threads, on the event loop.
 *
 * The ports are bound first, so that a port in use fails the start before anything is written. Clients that connect
 * before `serve` is called are accepted, but nothing is read from them until then.
 */
export class SocketServer {
  readonly bound: BoundListener[] = [];
  readonly #net: Net;
  readonly #config: BrokerConfig;
  readonly #context: Context;
  readonly #quota: ConnectionQuotas;
  readonly #handshakes: TlsHandshakes;
  readonly #servers: Server[] = [];
  readonly #connections = new Set<Connection>();
  readonly #waitingSockets: { listener: ListenerConfig; incoming: AcceptedSocket }[] = [];
  readonly #sharedBuffer = Buffer.allocUnsafeSlow(SHARED_READ_BYTES);
  #connectionContext: ConnectionContext | undefined;
  readonly #throttledSockets = new Map<AcceptedSocket, Timer>();
  #throttleMsFor: ((address: string) => number) | undefined;
  #idleTimer: Timer | undefined;
  #unwatch: (() => void) | undefined;

  constructor(net: Net, config: BrokerConfig, context: Context) {
    this.#net = net;
    this.#config = config;
    this.#context = { ...context, logger: throttledLogger(context.logger, context.clock) };
    this.#quota = new ConnectionQuotas(config);
    this.#handshakes = new TlsHandshakes(this.#context);
  }

  async bind(): Promise<void> {
    const [badOverride] = await this.#quota.loadOverrides(this.#net);
    if (badOverride !== undefined) throw badSetting(badOverride);
    this.#unwatch = this.#quota.watchOverrides(this.#net, this.#context);
    for (const config of this.#config.listeners) {
      const server = await listenOn(this.#net, config, (host) =>
        this.#net.listen(host, config.port, (incoming) => this.#accept(config, incoming)),
      );
      this.#servers.push(server);
      this.bound.push({ config, address: server.address, port: server.port });
    }
  }

  /** `throttleMsFor` counts a new connection from an address, and returns 0 if its quota allows the connection. */
  serve(
    createDispatch: DispatchFactory,
    events?: ConnectionEvents,
    throttleMsFor?: (address: string) => number,
  ): void {
    this.#throttleMsFor = throttleMsFor;
    const budget = new BufferBudget(maxBufferedBytes(this.#config), this.#context.clock);
    this.#connectionContext = {
      ...this.#context,
      createDispatch,
      events,
      budget,
      forget: (connection) => {
        budget.release(connection);
        if (!this.#connections.delete(connection)) return;
        this.#quota.release(connection.remoteAddress);
        events?.onClose(connection.peer);
      },
    };
    for (const { listener, incoming } of this.#waitingSockets.splice(0)) this.#open(listener, incoming);
    this.#closeIdle();
  }

  async close(): Promise<void> {
    const closed = this.#servers.splice(0).map((server) => server.close());
    // If `serve` was never called, the waiting sockets are turned into connections, so that the loop below closes them.
    if (!this.#connectionContext) this.serve(() => () => []);
    this.#idleTimer?.cancel();
    this.#unwatch?.();
    this.#handshakes.close();
    for (const incoming of this.#throttledSockets.keys()) this.#closeThrottled(incoming);
    for (const connection of this.#connections) connection.close();
    await Promise.all(closed);
  }

  #accept(listener: ListenerConfig, incoming: AcceptedSocket): void {
    const problem = this.#quota.admit(incoming.remoteAddress);
    if (problem === undefined) {
      const throttleMs = this.#throttleMsFor?.(incoming.remoteAddress) ?? 0;
      return throttleMs > 0 ? this.#throttle(listener, incoming, throttleMs) : this.#open(listener, incoming);
    }
    this.#context.logger.warn({ client: incoming.remoteAddress, problem }, 'Refused a connection');
    this.#reportRefusal(listener, incoming, 'TOO_MANY_CONNECTIONS', problem);
    incoming.refuse();
  }

  /** As in Kafka, the socket is held unread before it is closed, which slows down a client that reconnects at once. */
  #throttle(listener: ListenerConfig, incoming: AcceptedSocket, throttleMs: number): void {
    const problem =
      'its address is over its connection_creation_rate; reuse connections, or raise that quota';
    this.#context.logger.warn({ client: incoming.remoteAddress, problem }, 'Refused a connection');
    this.#reportRefusal(listener, incoming, 'TOO_MANY_CONNECTIONS', problem);
    this.#throttledSockets.set(
      incoming,
      this.#context.clock.after(throttleMs, () => this.#closeThrottled(incoming)),
    );
  }

  #closeThrottled(incoming: AcceptedSocket): void {
    this.#throttledSockets.get(incoming)?.cancel();
    this.#throttledSockets.delete(incoming);
    this.#quota.release(incoming.remoteAddress);
    incoming.refuse();
  }

  #reportRefusal(
    listener: ListenerConfig,
    { remoteAddress }: AcceptedSocket,
    error: ConnectionErrorName,
    reason: string,
  ): void {
    const peer = new MutablePeer(listener.name, '', remoteAddress);
    this.#connectionContext?.events?.onConnectionFailure(peer, { error, reason });
  }

  #open(listener: ListenerConfig, incoming: AcceptedSocket): void {
    const connectionContext = this.#connectionContext;
    if (!connectionContext) return void this.#waitingSockets.push({ listener, incoming });
    if (!listener.tls) return this.#connect(connectionContext, listener, incoming);
    this.#handshakes.begin(listener, listener.tls, incoming, (secured, problem) => {
      if (problem !== undefined) this.#reportRefusal(listener, incoming, 'TLS_HANDSHAKE_FAILED', problem);
      if (secured) this.#connect(connectionContext, listener, secured);
      else this.#quota.release(incoming.remoteAddress);
    });
  }

  #connect(connectionContext: ConnectionContext, listener: ListenerConfig, incoming: IncomingSocket): void {
    const frames = new FrameReader(
      this.#sharedBuffer,
      this.#net.pool,
      this.#config.get('socket.request.max.bytes'),
    );
    this.#connections.add(new Connection(connectionContext, listener, frames, incoming));
  }

  /** Closes the connections that exceed `connections.max.idle.ms`, and runs again when the next one could do so. */
  #closeIdle(): void {
    const maxIdleMs = this.#config.get('connections.max.idle.ms');
    if (maxIdleMs <= 0) return;
    const { clock } = this.#context;
    const nowMs = clock.monotonicMs();
    let delayMs = maxIdleMs;
    for (const connection of this.#connections) {
      const leftMs = (connection.idleSinceMs ?? nowMs) + maxIdleMs - nowMs;
      if (leftMs <= 0) connection.close();
      else delayMs = Math.min(delayMs, leftMs);
    }
    this.#idleTimer = clock.after(delayMs, () => this.#closeIdle());
  }
}
