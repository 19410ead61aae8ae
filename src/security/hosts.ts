/**
 * The host field of an ACL. It is an IP address as Java prints it, or a CIDR range such as `10.0.0.0/8`. Host names are
 * never resolved.
 */
import { isIP } from 'node:net';
import { WILDCARD } from '../metadata/acls.ts';

/** Parses an IPv4 address into four 8-bit numbers, or an IPv6 address into eight 16-bit numbers. */
function parseGroups(address: string): number[] {
  if (!address.includes(':')) return address.split('.').map(Number);
  // The URL parser converts a trailing dotted IPv4 part to hexadecimal.
  const plain = new URL(`x://[${address.replace(/%.*/s, '')}]`).hostname.slice(1, -1);
  const [head = [], tail = []] = plain
    .split('::')
    .map((half) => half.split(':').flatMap((group) => (group ? Number.parseInt(group, 16) : [])));
  return [...head, ...Array.from({ length: 8 - head.length - tail.length }, () => 0), ...tail];
}

/** Formats an address as Java does, without shortening IPv6: `::1` becomes `0:0:0:0:0:0:0:1`. */
export function toJavaAddress(address: string): string {
  if (isIP(address) !== 6) return address;
  return parseGroups(address)
    .map((group) => group.toString(16))
    .join(':');
}

/** Returns the 4 bytes of an IPv4 address, or the 16 bytes of an IPv6 address. */
export function addressBytes(address: string): Buffer {
  const groups = parseGroups(address);
  return Buffer.from(groups.length === 4 ? groups : groups.flatMap((group) => [group >> 8, group & 0xff]));
}

function parseCidr(host: string): { address: string; prefixBits: number } | undefined {
  const [, address = '', bits] = /^([^/%]+)\/(\d{1,3})$/.exec(host) ?? [];
  const family = isIP(address);
  return family && Number(bits) <= (family === 4 ? 32 : 128)
    ? { address, prefixBits: Number(bits) }
    : undefined;
}

export function isCidrRange(host: string): boolean {
  return parseCidr(host) !== undefined;
}

/** Whether an ACL's host matches a client's address, which must be in the form that `toJavaAddress` returns. */
export function hostMatches(host: string, address: string): boolean {
  if (host === WILDCARD || host === address) return true;
  const range = parseCidr(host);
  if (!range || isIP(range.address) !== isIP(address)) return false;
  const wanted = parseGroups(range.address);
  const width = wanted.length === 4 ? 8 : 16;
  return parseGroups(address).every((group, index) => {
    const freeBits = Math.min(width, Math.max(0, (index + 1) * width - range.prefixBits));
    return group >> freeBits === wanted[index]! >> freeBits;
  });
}
