import type { BrokerConfig } from '../broker-config.ts';

/** As PEM, what a client must trust to reach any of the listeners. Empty if none has a throwaway certificate. */
export function certificatesToTrust({ listeners }: BrokerConfig): string {
  return [...new Set(listeners.flatMap(({ tls }) => (tls?.ca ? `${tls.ca.trim()}\n` : [])))].join('');
}
