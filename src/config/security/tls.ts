/** Builds the TLS context of a listener from its `ssl.*` settings. This is the counterpart of Kafka's `SslFactory`. */
import type { SecureContext, SecureContextOptions } from 'node:tls';
import { messageOf } from '../../host/errors.ts';
import { parseTrusted } from '../../host/same-subject.ts';
import { throwawayCertificate } from '../../host/throwaway-certificate.ts';
import type { TlsServerOptions } from '../../host/tls-handshake.ts';
import type { SecurityInput } from './input.ts';
import { type Identity, readKeyStore, readTrustStore } from './key-stores.ts';
import type { ListenerSettings } from '../listener-settings.ts';
import { parsePrincipalRules, type PrincipalRule } from './principal-rules.ts';
import { storeSettings } from './store-sources.ts';
import { resolveVersions } from './tls-versions.ts';
import { badSetting } from '../errors.ts';

export interface TlsSettings extends TlsServerOptions {
  /**
   * The certificate that clients must trust, in PEM. This is defined only if the listener has a throwaway certificate.
   */
  readonly ca: string | undefined;
  readonly principalName: PrincipalRule;
}

const CLIENT_AUTH = 'ssl.client.auth';
const RULES = 'ssl.principal.mapping.rules';

function resolveClientAuth(listener: ListenerSettings, warnings: string[]): TlsServerOptions['clientAuth'] {
  const mode = (listener.text(CLIENT_AUTH)?.toLowerCase() ?? 'none') as TlsServerOptions['clientAuth'];
  if (mode === 'none' || !listener.hasSasl || listener.prefixed(CLIENT_AUTH)) return mode;
  warnings.push(
    `As in Kafka, ${listener.label(CLIENT_AUTH)} does not apply to the SASL_SSL listener ${listener.name}; set listener.name.${listener.name.toLowerCase()}.${CLIENT_AUTH} if it should.`,
  );
  return 'none';
}

function validityWarnings(listener: ListenerSettings, { chain: [leaf = ''] }: Identity): string[] {
  const { validFrom, validTo } = new (process.getBuiltinModule('node:crypto').X509Certificate)(leaf);
  if (Date.parse(validFrom) <= Date.now() && Date.now() <= Date.parse(validTo)) return [];
  return [
    `The certificate of listener ${listener.name} is valid only from ${validFrom} to ${validTo}, so clients will refuse it; issue a new one.`,
  ];
}

/**
 * Kafka serves a certificate that is signed with SHA-1, and leaves it to clients to judge. OpenSSL does so only at
 * security level 0. That level would also accept forgeable client certificates, so it is only for a listener that asks
 * for none.
 */
function withWeakSignatures(options: SecureContextOptions): SecureContextOptions {
  const { DEFAULT_CIPHERS } = process.getBuiltinModule('node:tls');
  // The level is a part of the list of TLS 1.2 suites, which must not be empty even if that version is off.
  const filler = options.minVersion === 'TLSv1.3' ? ':HIGH' : '';
  return { ...options, ciphers: `${options.ciphers ?? DEFAULT_CIPHERS}${filler}:@SECLEVEL=0` };
}

function createContext(
  listener: ListenerSettings,
  options: SecureContextOptions,
  mayLowerLevel: boolean,
): SecureContext {
  const { constants } = process.getBuiltinModule('node:crypto');
  try {
    return process.getBuiltinModule('node:tls').createSecureContext({
      ...options,
      // The DHE suites need these parameters. Bun has no such suites, and refuses the option.
      dhparam: process.versions.bun ? undefined : 'auto',
      honorCipherOrder: true,
      // Java trusts every certificate in a trust store, whether it is a root or not.
      allowPartialTrustChain: true,
      // Without session tickets and renegotiation, each connection has exactly one full handshake. So the client's
      // certificate is always checked, and never changes.
      secureOptions: constants.SSL_OP_NO_TICKET | constants.SSL_OP_NO_RENEGOTIATION,
      sessionIdContext: 'ottla',
    });
  } catch (error) {
    if (mayLowerLevel && (error as NodeJS.ErrnoException).code === 'ERR_SSL_CA_MD_TOO_WEAK')
      return createContext(listener, withWeakSignatures(options), false);
    throw badSetting(
      `OpenSSL refuses the key store of listener ${listener.name} (${messageOf(error)}); use an EC key or an RSA key of at least 2048 bits, signed with SHA-256.`,
    );
  }
}

/** `hosts` lists the names that the certificate must be valid for, if a throwaway one is generated. */
export function resolveTls(
  listener: ListenerSettings,
  input: SecurityInput,
  hosts: string[],
  warnings: string[],
): TlsSettings {
  const stores = storeSettings(listener, input.environment ?? {});
  const stored = readKeyStore(stores);
  const throwaway = stored.length === 0 && input.tls ? throwawayCertificate(hosts) : undefined;
  const identities = throwaway ? [throwaway] : stored;
  if (identities.length === 0) {
    throw badSetting(
      `Listener ${listener.name} uses ${listener.protocol} and has no certificate; set ssl.keystore.location, or get a throwaway one with --tls or the tls option.`,
    );
  }
  warnings.push(...stored.flatMap((identity) => validityWarnings(listener, identity)));

  const clientAuth = resolveClientAuth(listener, warnings);
  const trusted = clientAuth === 'none' ? [] : readTrustStore(stores);
  // Kafka would fall back on the public certificate authorities, and so accept anyone who has a certificate from one.
  if (!trusted) {
    throw badSetting(
      `${listener.label(CLIENT_AUTH)} is ${clientAuth}, but listener ${listener.name} trusts no issuer; set ssl.truststore.location.`,
    );
  }
  const keys = {
    key: identities.map(({ key }) => key),
    cert: identities.map(({ chain }) => chain.join('')),
    ca: trusted,
  };
  return {
    context: createContext(
      listener,
      { ...keys, ...resolveVersions(listener, warnings) },
      clientAuth === 'none',
    ),
    clientAuth,
    trusted: parseTrusted(trusted.join('')),
    ca: throwaway?.ca,
    principalName: parsePrincipalRules(listener.label(RULES), listener.text(RULES) ?? 'DEFAULT'),
  };
}
