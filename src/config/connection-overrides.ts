import { quote } from '../host/wording.ts';

export const CONNECTION_OVERRIDES = 'max.connections.per.ip.overrides';

export interface ConnectionOverride {
  readonly text: string;
  /** The host is undefined if the entry is malformed. An IPv6 address is given without brackets. */
  readonly host: string | undefined;
  readonly count: number;
}

/** Parses the value of `max.connections.per.ip.overrides`, which is a list such as `127.0.0.1:200,[::1]:5`. */
export function connectionOverrides(list: string): ConnectionOverride[] {
  const entries = list.split(',').filter((text) => text.trim() !== '');
  return entries.map((text) => {
    const colon = text.lastIndexOf(':');
    const [host, count] = [text.slice(0, Math.max(0, colon)).trim(), text.slice(colon + 1).trim()];
    const isValid = /^\[?[\w.%:-]+\]?$/.test(host) && /^\d+$/.test(count);
    return { text, host: isValid ? host.replace(/^\[(.*)\]$/, '$1') : undefined, count: Number(count) };
  });
}

export function overrideProblem(entry: string): string {
  return `${CONNECTION_OVERRIDES} cannot hold ${quote(entry)}; use a host that resolves and a count, as in 127.0.0.1:200.`;
}
