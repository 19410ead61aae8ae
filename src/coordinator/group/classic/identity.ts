/** The names by which Kafka's tools show a member. */
import { type Random, randomUuidBytes } from '../../../host/random.ts';
import type { Caller } from '../context.ts';
import type { Client } from './member.ts';

/** From this version of JoinGroup on, a client first asks for an id, so that its retries do not each add a member. */
export const FIRST_VERSION_WITH_PENDING_IDS = 4;

export function newMemberId(prefix: string, random: Random): string {
  const hex = randomUuidBytes(random).toString('hex');
  return `${prefix}-${hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')}`;
}

/** As Java prints an address: a slash first, IPv4 never mapped into IPv6, and IPv6 with all eight groups. */
function javaAddress(address: string): string {
  const [head = '', tail] = address.replace(/^::ffff:(?=\d+\.)/i, '').split('::');
  if (tail === undefined) return `/${head}`;
  const [before, after] = [head ? head.split(':') : [], tail ? tail.split(':') : []];
  const zeros = Array.from({ length: 8 - before.length - after.length }, () => '0');
  return `/${[...before, ...zeros, ...after].join(':')}`;
}

export function clientOf({ clientId, peer }: Caller): Client {
  return { clientId: clientId ?? '', clientHost: javaAddress(peer.remoteAddress) };
}
