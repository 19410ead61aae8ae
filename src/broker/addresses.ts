/** The addresses of a running broker's listeners. */
import { dialableHost, isLoopback } from '../config/listeners.ts';
import type { BoundListener } from '../network/socket-server.ts';

export interface Address {
  readonly name: string;
  readonly host: string;
  readonly port: number;
}

/** Returns an address at which a client on this machine can reach the listener. */
export function dialableAddress({ config: { name }, address, port }: BoundListener): Address {
  return { name, host: dialableHost(address), port };
}

/**
 * Warns of a loopback listener that advertises a port other than its own. Settings copied from a Docker Compose file
 * often do that, because Docker mapped one port to the other.
 */
export function advertisedPortWarnings({
  config: { name, advertisedHost = '', advertisedPort },
  address,
  port,
}: BoundListener): string[] {
  if (!isLoopback(address) || !isLoopback(advertisedHost) || (advertisedPort ?? port) === port) return [];
  return [
    `Listener ${name} is on port ${port} but sends its clients on to port ${advertisedPort}; unless something forwards that, make the two the same.`,
  ];
}
