import { quote } from '../host/wording.ts';

export const OVERRIDES = 'max.connections.per.ip.overrides';

export interface ConnectionOverride {
  readonly text: string;
  /** Undefined if the entry is malformed. An IPv6 address has no brackets. */
  readonly host: string | undefined;
  readonly count: number;
}

/** Reads a list such as `127.0.0.1:200,[::1]:5`. */
export function connectionOverrides(list: string): ConnectionOverride[] {
  const entries = list.split(',').filter((text) => text.trim() !== '');
  return entries.map((text) => {
    const colon = text.lastIndexOf(':');
    const [host, count] = [text.slice(0, Math.max(0, colon)).trim(), text.slice(colon + 1).trim()];
    const isSound = /^\[?[\w.%:-]+\]?$/.test(host) && /^\d+$/.test(count);
    return { text, host: isSound ? host.replace(/^\[(.*)\]$/, '$1') : undefined, count: Number(count) };
  });
}

export function overrideProblem(entry: string): string {
  return `${OVERRIDES} cannot hold ${quote(entry)}; use a host that resolves and a count, as in 127.0.0.1:200.`;
}
