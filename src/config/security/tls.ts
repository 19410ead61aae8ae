import type { SecureContext, SecureContextOptions } from 'node:tls';
import { messageOf } from '../../host/errors.ts';
import { throwawayCertificate } from '../../host/throwaway-certificate.ts';
import type { TlsTerms } from '../../host/tls-handshake.ts';
import type { SecurityInput } from './input.ts';
import { type Identity, readKeyStore, readTrustStore } from './key-stores.ts';
import type { ListenerSettings } from '../listener-settings.ts';
import { parsePrincipalRules, type PrincipalRule } from './principal-rules.ts';
import { storeSettingsOf } from './store-sources.ts';
import { resolveVersions } from './tls-versions.ts';
import { badSetting } from '../errors.ts';

export interface TlsSettings extends TlsTerms {
  /** What a client must trust, in PEM, if the certificate is a throwaway one. */
  readonly ca: string | undefined;
  readonly nameOf: PrincipalRule;
}

const CLIENT_AUTH = 'ssl.client.auth';
const RULES = 'ssl.principal.mapping.rules';

function resolveClientAuth(listener: ListenerSettings, warnings: string[]): TlsTerms['clientAuth'] {
  const mode = (listener.text(CLIENT_AUTH)?.toLowerCase() ?? 'none') as TlsTerms['clientAuth'];
  if (mode === 'none' || !listener.hasSasl || listener.own(CLIENT_AUTH)) return mode;
  warnings.push(
    `As in Kafka, ${listener.label(CLIENT_AUTH)} does not apply to the SASL_SSL listener ${listener.name}; set listener.name.${listener.name.toLowerCase()}.${CLIENT_AUTH} if it should.`,
  );
  return 'none';
}

function datesWarning(listener: ListenerSettings, { chain: [own = ''] }: Identity): string[] {
  const { validFrom, validTo } = new (process.getBuiltinModule('node:crypto').X509Certificate)(own);
  if (Date.parse(validFrom) <= Date.now() && Date.now() <= Date.parse(validTo)) return [];
  return [
    `The certificate of listener ${listener.name} is valid only from ${validFrom} to ${validTo}, so clients will refuse it; issue a new one.`,
  ];
}

function contextOf(listener: ListenerSettings, options: SecureContextOptions): SecureContext {
  const { constants } = process.getBuiltinModule('node:crypto');
  try {
    return process.getBuiltinModule('node:tls').createSecureContext({
      ...options,
      dhparam: 'auto',
      honorCipherOrder: true,
      // Java trusts whatever is in a trust store, whether it is a root or not.
      allowPartialTrustChain: true,
      // Each connection has one whole handshake, so its certificate is always checked, and never changes.
      secureOptions: constants.SSL_OP_NO_TICKET | constants.SSL_OP_NO_RENEGOTIATION,
      sessionIdContext: 'ottla',
    });
  } catch (error) {
    throw badSetting(
      `OpenSSL refuses the key store of listener ${listener.name} (${messageOf(error)}); use an EC key or 2048 bits of RSA, signed with SHA-256.`,
    );
  }
}

/** `hosts` are those that a throwaway certificate must be good for. */
export function resolveTls(
  listener: ListenerSettings,
  input: SecurityInput,
  hosts: string[],
  warnings: string[],
): TlsSettings {
  const stores = storeSettingsOf(listener, input.environment ?? {});
  const stored = readKeyStore(stores);
  const throwaway = !stored && input.tls ? throwawayCertificate(hosts) : undefined;
  const identity = stored ?? throwaway;
  if (!identity) {
    throw badSetting(
      `Listener ${listener.name} uses ${listener.protocol} and has no certificate; set ssl.keystore.location, or get a throwaway one with --tls or the tls option.`,
    );
  }
  if (stored) warnings.push(...datesWarning(listener, stored));

  const clientAuth = resolveClientAuth(listener, warnings);
  const trusted = clientAuth === 'none' ? [] : readTrustStore(stores);
  // Kafka would fall back on the public authorities, and so let in anyone who has a certificate from one.
  if (!trusted) {
    throw badSetting(
      `${listener.label(CLIENT_AUTH)} is ${clientAuth}, but listener ${listener.name} trusts no issuer; set ssl.truststore.location.`,
    );
  }
  const own = { key: identity.key, cert: identity.chain.join(''), ca: trusted };
  return {
    context: contextOf(listener, { ...own, ...resolveVersions(listener, warnings) }),
    clientAuth,
    ca: throwaway?.ca,
    nameOf: parsePrincipalRules(listener.label(RULES), listener.text(RULES) ?? 'DEFAULT'),
  };
}
