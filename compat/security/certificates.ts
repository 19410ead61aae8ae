import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const PASSWORD = 'hunter2';
export const KEY_PASSWORD = 'hunter2-key';
export const UNICODE_PASSWORD = 'hunter2-é日🙂';
export const storePath = (name: string): string =>
  fileURLToPath(new URL(`../../test/fixtures/tls/${name}`, import.meta.url));
export const pemOf = (name: string): string => readFileSync(storePath(`${name}.pem`), 'utf8');

/** An SSL listener that clients of `ca.pem` can trust, and that trusts them. */
export const SSL = {
  listeners: 'SSL://127.0.0.1:0',
  'ssl.keystore.location': storePath('broker.pem'),
  'ssl.truststore.location': storePath('ca.pem'),
};
