import { createPrivateKey, type JsonWebKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const PASSWORD = 'hunter2';
export const KEY_PASSWORD = 'hunter2-key';
export const UNICODE_PASSWORD = 'hunter2-é日🙂';
export const storePath = (name: string): string =>
  fileURLToPath(new URL(`../../test/fixtures/tls/${name}`, import.meta.url));
export const pemOf = (name: string): string => readFileSync(storePath(`${name}.pem`), 'utf8');

/**
 * Certificates for one key, with the subject of `same-subject/ca.pem` and no key identifiers. The authority signed all
 * but `forged`. `mail` is only for e-mail, and `critical` has an unknown critical extension.
 */
export const SAME_SUBJECT = {
  valid: ['valid', 'v1'],
  invalid: ['forged', 'expired', 'md5', 'mail', 'critical'],
};
export const sameSubject = (name: string): { key: string; cert: string } => ({
  key: pemOf('same-subject/valid'),
  cert: pemOf(`same-subject/${name}`),
});

/** A valid certificate, with a key that has the right public half, so that OpenSSL loads it, and another's private half. */
export function withoutItsKey(): { key: string; cert: string } {
  const { key, cert } = sameSubject('valid');
  const jwkOf = (pem: string): JsonWebKey => createPrivateKey(pem).export({ format: 'jwk' });
  const wrong = createPrivateKey({ format: 'jwk', key: { ...jwkOf(pemOf('broker')), n: jwkOf(key).n } });
  return { key: wrong.export({ type: 'pkcs8', format: 'pem' }) as string, cert };
}

/** An SSL listener that clients of `ca.pem` can trust, and that trusts them. */
export const SSL = {
  listeners: 'SSL://127.0.0.1:0',
  'ssl.keystore.location': storePath('broker.pem'),
  'ssl.truststore.location': storePath('ca.pem'),
};
