import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { resolveConfig } from '../../src/config/resolve.ts';

const ROLE = { 'process.roles': 'broker', 'controller.quorum.voters': '7@localhost:9093' };
const PLAIN = 'org.apache.kafka.common.security.plain.PlainLoginModule required';
const SASL = {
  'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:SASL_PLAINTEXT',
  'sasl.mechanism.controller.protocol': 'PLAIN',
};
const resolve = (overrides, input = {}) => resolveConfig({ overrides: { ...ROLE, ...overrides }, ...input });

test("a compose file's variables name the controllers, the way to them and the listener between brokers", () => {
  const { form, quorum, listeners, warnings } = resolveConfig({
    host: '0.0.0.0',
    environment: {
      KAFKA_PROCESS_ROLES: 'broker',
      KAFKA_CONTROLLER_QUORUM_VOTERS: '1@one:9093, 2@[::1]:9094',
      KAFKA_CONTROLLER_LISTENER_NAMES: 'QUORUM',
      KAFKA_LISTENERS: 'INNER://:19092',
      KAFKA_INTER_BROKER_LISTENER_NAME: 'INNER',
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: 'INNER:PLAINTEXT,QUORUM:SASL_PLAINTEXT',
      KAFKA_SASL_MECHANISM_CONTROLLER_PROTOCOL: 'PLAIN',
      KAFKA_LISTENER_NAME_QUORUM_PLAIN_SASL_JAAS_CONFIG: `${PLAIN} username="u" password="p";`,
      KAFKA_DEFAULT_REPLICATION_FACTOR: '3',
    },
  });
  expect(form).toBe('quorum');
  expect(quorum?.controllers).toEqual([
    { nodeId: 1, host: 'one', port: 9093 },
    { nodeId: 2, host: '::1', port: 9094 },
  ]);
  expect(quorum?.toControllers.jaasOptions?.get('username')).toBe('u');
  expect(quorum?.toBrokers).toMatchObject({ listenerName: 'INNER', jaasOptions: undefined });
  expect(listeners[0]?.advertisedHost).toBe(hostname());
  expect(warnings).toEqual([]);
});

test('with both roles, a lone voter is still ignored', () => {
  expect(resolve({ 'process.roles': 'broker,controller' })).toMatchObject({
    form: 'lone',
    quorum: undefined,
  });
});

test('a broker on loopback under controllers elsewhere is warned', () => {
  expect(resolve({ 'controller.quorum.voters': '7@far:9093' }).warnings).toEqual([
    expect.stringContaining('Listener PLAINTEXT is on loopback'),
  ]);
});

test.for([
  [{ 'controller.quorum.voters': '' }, 'no controller is named'],
  [{ 'controller.quorum.voters': 'localhost:9093' }, 'write id@host:port'],
  [{ 'controller.quorum.voters': '7@localhost:0' }, 'write id@host:port'],
  [{ 'controller.quorum.voters': '', 'controller.quorum.bootstrap.servers': '7@a:1' }, 'write host:port'],
  [{ 'process.roles': 'controller' }, 'cannot be a member of a KRaft quorum'],
  [{ 'inter.broker.listener.name': 'INNER' }, 'set inter.broker.listener.name to one of PLAINTEXT'],
  [{ 'inter.broker.listener.name': 'A', 'security.inter.broker.protocol': 'SSL' }, 'remove one'],
  [{ 'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT' }, 'CONTROLLER has no security protocol'],
  [{ ...SASL, 'sasl.mechanism.controller.protocol': '' }, 'GSSAPI'],
  [SASL, 'give listener.name.controller.plain.sasl.jaas.config a username and a password'],
  [{ ...SASL, 'sasl.client.callback.handler.class': 'my.Handler' }, 'cannot run Java classes'],
  [{ 'controller.listener.names': 'SSL', 'ssl.provider': 'Mine' }, 'cannot load Java code'],
] as const)('%o stops the start', ([overrides, reason]) => {
  expect(() => resolve(overrides)).toThrow(reason);
});

test('a scratch copy, a local cluster and a seed do not go with joining', () => {
  expect(() => resolve({}, { from: ['data'] })).toThrow('a scratch copy must not join');
  expect(() => resolve({}, { seededNames: [] })).toThrow('a seed cannot fill');
  expect(() => resolve({}, { brokers: 3 })).toThrow('a controller of its own');
});
