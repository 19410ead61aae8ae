/** A `file:` URL is not a path behind a prefix: it escapes blanks, and on Windows it starts with `file:///C:/`. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { resolveConfig } from '../../src/config/resolve.ts';
import { realClock } from '../../src/host/clock.ts';
import { silentLogger } from '../../src/host/logger.ts';
import { Jwks } from '../../src/security/sasl/jwks.ts';
import { tempDir } from '../support/fixtures.ts';

function verifierOf(mechanism, settings, environment = {}) {
  const overrides = { listeners: 'SASL_PLAINTEXT://127.0.0.1:0', 'sasl.enabled.mechanisms': mechanism };
  const { listeners } = resolveConfig({ overrides: { ...overrides, ...settings }, environment });
  return listeners[0].sasl.mechanisms[0].verifier;
}

// Java's `File.toURI` writes the second form.
describe.each(['file:///', 'file:/'])('a URL that starts with %s', (prefix) => {
  function urlOf(content) {
    const path = join(tempDir(), 'my files #1');
    writeFileSync(path, content);
    return pathToFileURL(path).href.replace('file:///', prefix);
  }

  test('names a JAAS file', () => {
    const url = urlOf(
      'KafkaServer { org.apache.kafka.common.security.plain.PlainLoginModule required user_ann="one"; };',
    );
    const { passwords } = verifierOf('PLAIN', {}, { KAFKA_OPTS: `-Djava.security.auth.login.config=${url}` });
    expect(Object.fromEntries(passwords)).toEqual({ ann: 'one' });
  });

  test('names a JWKS', async () => {
    const keySet = { keys: [{ kty: 'RSA', kid: 'first' }] };
    const { jwks } = verifierOf('OAUTHBEARER', {
      'sasl.oauthbearer.jwks.endpoint.url': urlOf(JSON.stringify(keySet)),
      'sasl.oauthbearer.expected.issuer': 'issuer',
      'sasl.oauthbearer.expected.audience': 'audience',
    });
    const keys = await (await Jwks.open(jwks, realClock, silentLogger)).current();
    expect(keys.jwks()).toEqual(keySet);
  });
});
