import type { Caller } from './context.ts';

export interface MemberIdentity {
  readonly memberId: string;
  /** The `group.instance.id` of a static member (KIP-345), or null for a dynamic member. */
  readonly groupInstanceId: string | null;
}

/** A member's client id and host, formatted as Kafka stores them and as its tools show them. */
export interface ClientInfo {
  readonly clientId: string;
  readonly clientHost: string;
}

/** Formats an address as Java does: with a leading slash, IPv4 not mapped into IPv6, and IPv6 with all eight groups. */
function formatAsJavaAddress(address: string): string {
  const [head = '', tail] = address.replace(/^::ffff:(?=\d+\.)/i, '').split('::');
  if (tail === undefined) return `/${head}`;
  const [before, after] = [head ? head.split(':') : [], tail ? tail.split(':') : []];
  const zeros = Array.from({ length: 8 - before.length - after.length }, () => '0');
  return `/${[...before, ...zeros, ...after].join(':')}`;
}

export function clientInfo({ clientId, peer }: Caller): ClientInfo {
  return { clientId: clientId ?? '', clientHost: formatAsJavaAddress(peer.remoteAddress) };
}
