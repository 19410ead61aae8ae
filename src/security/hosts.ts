/** The hosts of rules: an address as Java prints it, or a range such as `10.0.0.0/8`. No name is ever looked up. */
import { isIP } from 'node:net';
import { WILDCARD } from '../metadata/acls.ts';

/** Four numbers of 8 bits, or eight of 16. */
function groupsOf(address: string): number[] {
  if (!address.includes(':')) return address.split('.').map(Number);
  // The URL parser rewrites a dotted tail in hex.
  const plain = new URL(`x://[${address.replace(/%.*/s, '')}]`).hostname.slice(1, -1);
  const [head = [], tail = []] = plain
    .split('::')
    .map((half) => half.split(':').flatMap((group) => (group ? Number.parseInt(group, 16) : [])));
  return [...head, ...Array.from({ length: 8 - head.length - tail.length }, () => 0), ...tail];
}

/** Java shortens no IPv6 address: `::1` is `0:0:0:0:0:0:0:1`. */
export function spelledOut(address: string): string {
  if (isIP(address) !== 6) return address;
  return groupsOf(address)
    .map((group) => group.toString(16))
    .join(':');
}

/** Four bytes, or sixteen. */
export function addressBytes(address: string): Buffer {
  const groups = groupsOf(address);
  return Buffer.from(groups.length === 4 ? groups : groups.flatMap((group) => [group >> 8, group & 0xff]));
}

function rangeOf(host: string): { address: string; prefixBits: number } | undefined {
  const [, address = '', bits] = /^([^/%]+)\/(\d{1,3})$/.exec(host) ?? [];
  const family = isIP(address);
  return family && Number(bits) <= (family === 4 ? 32 : 128)
    ? { address, prefixBits: Number(bits) }
    : undefined;
}

export function isRange(host: string): boolean {
  return rangeOf(host) !== undefined;
}

/** `address` is spelled out. */
export function coversAddress(host: string, address: string): boolean {
  if (host === WILDCARD || host === address) return true;
  const range = rangeOf(host);
  if (!range || isIP(range.address) !== isIP(address)) return false;
  const wanted = groupsOf(range.address);
  const width = wanted.length === 4 ? 8 : 16;
  return groupsOf(address).every((group, index) => {
    const freeBits = Math.min(width, Math.max(0, (index + 1) * width - range.prefixBits));
    return group >> freeBits === wanted[index]! >> freeBits;
  });
}
