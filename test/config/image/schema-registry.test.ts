import { expect, test } from 'vitest';
import { translate } from '../../../src/config/image/translate.ts';
import { layOut } from './container.ts';

function translated(variables) {
  const entries = Object.entries(variables).map(([name, value]) => [
    name.startsWith('OTTLA_') ? name : `SCHEMA_REGISTRY_${name}`,
    value,
  ]);
  const { environment } = layOut({ environment: Object.fromEntries(entries) });
  const { input } = translate({ environment }, { isInMemory: true });
  return { ...input, port: input.environment.OTTLA_REGISTRY_PORT, warnings: input.imageWarnings.join('\n') };
}

test.each([
  [{}, undefined, /^$/],
  [{ URL: 'http://registry:8081', PORT: 'tcp://10.0.0.1:8081' }, undefined, /^$/],
  [{ HOST_NAME: 'registry', URL: 'x' }, '8081', /^$/],
  [{ KAFKASTORE_BOOTSTRAP_SERVERS: 'kafka:9092' }, '8081', /no effect .*KAFKASTORE_BOOTSTRAP_SERVERS/],
  [{ LISTENERS: 'https://0.0.0.0:8443, http://0.0.0.0:8085' }, '8085', /^$/],
  [{ LISTENERS: 'http://0.0.0.0:8085', OTTLA_REGISTRY_PORT: '8086' }, '8086', /no effect .*LISTENERS/],
  [{ LISTENERS: 'https://0.0.0.0:8443' }, undefined, /gets no port.*TLS/],
  [{ HOST_NAME: 'a', AUTHENTICATION_METHOD: 'BASIC' }, undefined, /gets no port.*logins/],
  [{ KAFKASTORE_TOPIC: 'schemas' }, undefined, /gets no port.*another topic/],
])("Schema Registry's variables %j give the port %s", (variables, port, warning) => {
  expect(translated(variables)).toMatchObject({ port, warnings: expect.stringMatching(warning) });
});

test("the registry's host name and its default level are read", () => {
  const levels = { AVRO_COMPATIBILITY_LEVEL: 'none', SCHEMA_COMPATIBILITY_LEVEL: 'full' };
  expect(translated({ ...levels, HOST_NAME: 'registry.local', OTTLA_HTTP_ALLOW_HOST: 'a.b' })).toMatchObject({
    defaultCompatibility: 'FULL',
    environment: { OTTLA_HTTP_ALLOW_HOST: 'a.b,registry.local' },
  });
  expect(() => translated({ SCHEMA_COMPATIBILITY_LEVEL: 'ful' })).toThrow('use one of NONE, BACKWARD');
});
