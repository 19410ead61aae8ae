import { throwawayCertificate } from '../host/throwaway-certificate.ts';
import type { TlsTerms } from '../host/tls-handshake.ts';
import type { ConfigInput } from './input.ts';
import type { ListenerSettings } from './listener-settings.ts';
import { unsupportedSetting } from './wording.ts';

export interface TlsSettings extends TlsTerms {
  /** What a client must trust, in PEM, if the certificate is a throwaway one. */
  readonly ca: string | undefined;
  /** The user's name for a certificate's subject. Undefined if no rule fits. */
  readonly nameOf: (subject: string) => string | undefined;
}

/** `hosts` are those that a throwaway certificate must be good for. */
export function resolveTls(listener: ListenerSettings, input: ConfigInput, hosts: string[]): TlsSettings {
  if (!input.tls || listener.text('ssl.client.auth'))
    throw unsupportedSetting(
      `Listener ${listener.name} uses ${listener.protocol}, and Ottla reads no key stores yet.`,
    );
  const { key, chain, ca } = throwawayCertificate(hosts);
  const context = process
    .getBuiltinModule('node:tls')
    .createSecureContext({ key: key.export({ type: 'pkcs8', format: 'pem' }), cert: chain.join('') });
  return { context, clientAuth: 'none', ca, nameOf: (subject) => subject };
}
