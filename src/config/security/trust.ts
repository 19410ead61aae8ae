import type { BrokerConfig } from '../broker-config.ts';

/** Returns, in PEM, the throwaway certificates that a client must trust. The text is empty if no listener has one. */
export function certificatesToTrust({ listeners }: BrokerConfig): string {
  return [...new Set(listeners.flatMap(({ tls }) => (tls?.ca ? `${tls.ca.trim()}\n` : [])))].join('');
}
