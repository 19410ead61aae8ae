/**
 * Binds a port on a host. Every Kafka listener and HTTP server is bound here.
 *
 * Two hosts stand for both IP families. `localhost` gets a socket on 127.0.0.1 and one on ::1, with the same port
 * number, because clients differ in which address they try. `0.0.0.0` gets one socket on `::` that also accepts IPv4
 * clients, as in Java. On a machine without IPv6, both hosts are bound in IPv4 alone.
 */
import { once } from 'node:events';
import net from 'node:net';
import { isOutOfDescriptors, systemError, systemErrorCode } from './errors.ts';

/** `setImmediate` is captured at import, so that a user's fake timers cannot stall a start. */
const { setImmediate } = process.getBuiltinModule('node:timers');

export const LOCALHOST = 'localhost';
export const IPV4_LOOPBACK = '127.0.0.1';

export interface Server {
  /** The IP address that is bound. If there is one in each family, this is the IPv4 address. */
  readonly address: string;
  readonly port: number;
  close(): Promise<void>;
}

/** How many ports the OS may pick for port 0, until one of them is free in both families. */
const MAX_PORT_PICKS = 20;
/**
 * How long `acceptsConnections` waits. A program on this machine accepts a connection at once, but Windows can take
 * seconds to report that no program listens.
 */
const PROBE_TIMEOUT_MS = 250;

/** Returns the `address` of a server that is bound to the host, which is `localhost` or an IP address. */
export const boundAddress = (host: string): string => (host === LOCALHOST ? IPV4_LOOPBACK : host);

const addressOf = (server: net.Server): net.AddressInfo => server.address() as net.AddressInfo;

/** Whether some program accepts connections at the address. Nothing is sent to that program. */
function acceptsConnections(host: string, port: number): Promise<boolean> {
  const socket = net.connect({ host, port, timeout: PROBE_TIMEOUT_MS });
  return new Promise<boolean>((resolve) => {
    // If the OS picks the target port as the local port, the socket connects to itself, and no program is listening.
    socket.on('connect', () => resolve(socket.localPort !== port));
    socket.on('error', () => resolve(false));
    // If the event loop was busy, the timeout fires first, and the `connect` event follows later in the same turn.
    socket.on('timeout', () => setImmediate(() => resolve(false)));
  }).finally(() => socket.destroy());
}

/**
 * Linux refuses to bind one address if another program holds the port on all addresses, as Docker does, and also the
 * other way round. macOS, the BSDs and Windows allow it, and the more specific socket then takes the other program's
 * clients. So on those systems a port that accepts a connection is treated as in use.
 */
async function requireUnanswered(host: string, port: number): Promise<void> {
  const targets = [LOCALHOST, '0.0.0.0', '::'].includes(host) ? [IPV4_LOOPBACK, '::1'] : [host];
  const answers = await Promise.all(targets.map((target) => acceptsConnections(target, port)));
  const address = targets[answers.indexOf(true)];
  if (address !== undefined)
    throw Object.assign(systemError('EADDRINUSE', 'listen', `${address} port ${port}`), { address });
}

async function listen(server: net.Server, host: string, port: number): Promise<net.Server> {
  // Once the server listens, its errors are failed accepts, for example when descriptors run out. Each affects only
  // one client.
  server.on('error', () => {});
  await once(server.listen({ host, port, exclusive: true }), 'listening');
  return server;
}

/** Windows reports EACCES for a port that is reserved, or that another program holds exclusively. */
function isPortTaken(error: unknown): boolean {
  return systemErrorCode(error) === 'EADDRINUSE' || systemErrorCode(error) === 'EACCES';
}

/**
 * Rethrows an error from an IPv6 bind, unless it means that IPv6 is missing or turned off. Systems report that with many
 * different codes.
 */
function ignoreMissingIpv6(error: unknown): undefined {
  if (isPortTaken(error) || isOutOfDescriptors(error)) throw error;
  return undefined;
}

function combine(address: string, servers: net.Server[]): Server {
  const close = async (): Promise<void> => {
    await Promise.all(servers.map((server) => new Promise((closed) => server.close(closed))));
  };
  return { address, port: addressOf(servers[0]!).port, close };
}

/**
 * A port that another program holds on only one loopback address is in use too. Otherwise some clients of `localhost`
 * would reach that program, and others would reach Ottla.
 */
async function bindLoopbacks(createServer: () => net.Server, port: number): Promise<Server> {
  for (let picks = 1; ; picks++) {
    const ipv4 = await listen(createServer(), IPV4_LOOPBACK, port);
    try {
      const ipv6 = await listen(createServer(), '::1', addressOf(ipv4).port).catch(ignoreMissingIpv6);
      return combine(addressOf(ipv4).address, ipv6 ? [ipv4, ipv6] : [ipv4]);
    } catch (error) {
      ipv4.close();
      if (port !== 0 || picks === MAX_PORT_PICKS) throw error;
    }
  }
}

/**
 * Binds the host, which is `localhost` or an IP address. `createServer` is called for each socket. If the bind fails,
 * this function rejects with the system's error and leaves nothing bound.
 */
export async function bindPort(
  createServer: () => net.Server,
  host: string,
  port: number,
  platform = process.platform,
): Promise<Server> {
  if (platform !== 'linux' && port !== 0) await requireUnanswered(host, port);
  if (host === LOCALHOST) return bindLoopbacks(createServer, port);
  const dualStack = host === '0.0.0.0' && (await listen(createServer(), '::', port).catch(ignoreMissingIpv6));
  return combine(host, [dualStack || (await listen(createServer(), host, port))]);
}
