/** Translates `ssl.enabled.protocols` and `ssl.cipher.suites` from Java's names to OpenSSL's. */
import type { SecureContextOptions } from 'node:tls';
import type { ListenerSettings } from '../listener-settings.ts';
import { badSetting } from '../errors.ts';
import { quote } from '../../host/wording.ts';

/** Java accepts these versions in the list but keeps them disabled, so Ottla accepts and ignores them too. */
const DISABLED_VERSIONS = ['TLSv1.1', 'TLSv1', 'SSLv3', 'SSLv2Hello'];
const VERSIONS = ['TLSv1.2', 'TLSv1.3'] as const;

const SUITE_13 = /^TLS_(AES_128_GCM_SHA256|AES_256_GCM_SHA384|CHACHA20_POLY1305_SHA256)$/;
const SUITE_12 =
  /^TLS_(?:(ECDHE_ECDSA|ECDHE_RSA|DHE_RSA)|RSA)_WITH_(?:AES_(128|256)_(?:(GCM)|CBC)_(SHA|SHA256|SHA384)|CHACHA20_POLY1305_SHA256)$/;

function opensslName(suite: string): string | undefined {
  if (SUITE_13.test(suite)) return suite;
  const [found, exchange, bits, mode, hash] = SUITE_12.exec(suite) ?? [];
  if (!found) return undefined;
  const parts = [exchange?.replace('_', '-'), bits ? `AES${bits}` : 'CHACHA20-POLY1305', mode, hash];
  return parts.filter(Boolean).join('-');
}

export function resolveVersions(
  listener: ListenerSettings,
  warnings: string[],
): Pick<SecureContextOptions, 'minVersion' | 'maxVersion' | 'ciphers'> {
  const [protocolsLabel, suitesLabel] = ['ssl.enabled.protocols', 'ssl.cipher.suites'].map((name) =>
    listener.label(name),
  );
  const protocols = listener.list('ssl.enabled.protocols').filter(Boolean);
  const enabled = VERSIONS.filter((version) => protocols.length === 0 || protocols.includes(version));
  const unknown = protocols.find((each) => ![...VERSIONS, ...DISABLED_VERSIONS].includes(each));
  if (unknown !== undefined || enabled.length === 0)
    throw badSetting(
      `${protocolsLabel} cannot be ${quote(protocols.join(','))}; use TLSv1.2, TLSv1.3 or both.`,
    );

  const suites = listener.list('ssl.cipher.suites').filter(Boolean);
  if (suites.length === 0) return { minVersion: enabled[0], maxVersion: enabled.at(-1) };
  const ciphers = suites.flatMap((suite) => opensslName(suite) ?? []);
  // Disable each version that has no suite in the list, because Node would otherwise give it the default suites.
  const usable = enabled.filter((version) =>
    ciphers.some((name) => SUITE_13.test(name) === (version === 'TLSv1.3')),
  );
  if (usable.length === 0) {
    const example = enabled.includes('TLSv1.3')
      ? 'TLS_AES_256_GCM_SHA384'
      : 'TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384';
    throw badSetting(
      `${suitesLabel} has no suite for ${enabled.join(' or ')}; add one by Java's name, such as ${example}.`,
    );
  }
  for (const suite of suites.filter((each) => opensslName(each) === undefined))
    warnings.push(`${suitesLabel} holds ${quote(suite)}, which Ottla does not offer; remove it.`);
  return { minVersion: usable[0], maxVersion: usable.at(-1), ciphers: ciphers.join(':') };
}
