/** Sorts the names of topics and groups, and writes them into messages. */
import { closestName, quote } from '../host/wording.ts';

const MAX_LISTED_NAMES = 10;

/** Compares by UTF-16 code unit, so that the order does not depend on the locale. */
export const compareNames = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

/** Lists the first few names for a message. The name that is closest to `wanted` comes first. */
export function listNames(wanted: string, names: readonly string[]): string {
  if (names.length === 0) return 'none';
  const listed = [...new Set([closestName(wanted, names) ?? [], names].flat())].slice(0, MAX_LISTED_NAMES);
  const rest = names.length - listed.length;
  return listed.map(quoteIfNeeded).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** Quotes a name unless it is short and has only letters, digits and `_ . : -`. */
export function quoteIfNeeded(name: string): string {
  return /^[\w.:-]{1,200}$/.test(name) ? name : quote(name);
}
