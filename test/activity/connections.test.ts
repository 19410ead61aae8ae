import { expect, test } from 'vitest';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { SaslAuthenticate } from '../../src/protocol/messages/sasl-authenticate.ts';
import { SaslHandshake } from '../../src/protocol/messages/sasl-handshake.ts';
import { eventually } from '../support/eventually.ts';
import { batchOf } from '../support/fixtures.ts';
import { recorded } from './support.ts';

const SOFTWARE = { clientSoftwareName: 'librdkafka', clientSoftwareVersion: '2.6.1' };

async function logIn(client, user, password) {
  await client.call(SaslHandshake, 1, { mechanism: 'PLAIN' });
  await client.call(SaslAuthenticate, 2, { authBytes: Buffer.from(`\0${user}\0${password}`) });
}

test('a connection shows its software, its principal and what it has written and read, also once it has closed', async () => {
  const { broker, client } = await recorded({ users: { alice: 'secret' } });
  await client.call(ApiVersions, 3, SOFTWARE);
  await logIn(client, 'alice', 'secret');
  const batch = batchOf(['a', 'b', 'c']);
  await client.produce('orders', batch);
  await client.produce('orders', batch);
  // The limit cuts this response short after its first batch.
  await client.call(Fetch, 12, { topics: [{ topic: 'orders', partitions: [{ partitionMaxBytes: 1 }] }] });
  const expected = {
    clientId: 'test',
    software: 'librdkafka',
    softwareVersion: '2.6.1',
    principal: 'User:alice',
    listener: 'SASL_PLAINTEXT',
    address: expect.stringMatching(/^(127\.0\.0\.1|::1)$/),
    requests: 6,
    writes: [{ topic: 'orders', records: 6, bytes: 2 * batch.sizeBytes }],
    reads: [{ topic: 'orders', records: 3, bytes: batch.sizeBytes }],
  };
  expect(await broker.connections()).toMatchObject([{ ...expected, closedAt: null }]);
  client.socket.end();
  await eventually(async () =>
    expect(await broker.connections()).toMatchObject([{ ...expected, closedAt: expect.any(Number) }]),
  );
  expect(await broker.activity({ limit: 1 })).toMatchObject([{ message: 'Client "test" disconnected.' }]);
});

test('a refused login tells an unknown user from a wrong password, and never holds the password', async () => {
  const { broker, client, dial, errors } = await recorded({ users: { alice: 'secret' } });
  await logIn(client, 'alice', 'hunter2');
  await logIn(await dial(), 'mallory', 'hunter2');
  const anonymous = await dial();
  void anonymous.call(Metadata, 9, {});
  await anonymous.closed;
  const error = 'SASL_AUTHENTICATION_FAILED';
  expect(await errors()).toMatchObject([
    {
      error,
      clientId: 'test',
      principal: 'User:alice',
      reason: 'the login as "alice" with "PLAIN" failed: wrong password',
    },
    { error, principal: null, reason: 'the login with "PLAIN" failed: unknown user' },
    { error, principal: null, reason: expect.stringContaining('check that it is set up for SASL') },
  ]);
  expect(JSON.stringify([await broker.activity(), await broker.connections()])).not.toMatch(/hunter2|secret/);
});

test.each([
  ['TLS_HANDSHAKE_FAILED', { tls: true }, (frame) => frame, 'does not speak TLS'],
  [
    'REQUEST_TOO_LARGE',
    { config: { 'socket.request.max.bytes': 10 } },
    (frame) => frame,
    'socket.request.max.bytes is 10',
  ],
  ['UNSUPPORTED_VERSION', {}, (frame) => (frame.writeInt16BE(99, 6), frame), 'Metadata v99 is not served'],
  ['UNSUPPORTED_VERSION', {}, (frame) => (frame.writeInt16BE(999, 4), frame), 'API key 999 is not served'],
  ['MALFORMED_REQUEST', {}, (frame) => (frame.writeInt32BE(frame.length - 6), frame.subarray(0, -2)), ''],
])('a connection that is closed with %s says why', async (error, options, spoil, reason) => {
  const { broker, client, errors } = await recorded(options);
  client.socket.write(spoil(client.frame(Metadata, 9, { topics: [] })));
  await client.closed;
  const expected = { error, reason: expect.stringContaining(reason) };
  expect(await errors()).toMatchObject([{ kind: 'connection', ...expected }]);
  expect(await broker.connections()).toMatchObject([{ ...expected, closedAt: expect.any(Number) }]);
});

test('a connection past a limit names the setting, and a probe of the port leaves no trace', async () => {
  const { broker, client, dial, errors } = await recorded({ config: { 'max.connections.per.ip': 1 } });
  await (
    await dial()
  ).closed;
  expect(await errors()).toMatchObject([
    { error: 'TOO_MANY_CONNECTIONS', reason: expect.stringContaining('max.connections.per.ip') },
  ]);
  await broker.clear();
  client.socket.end();
  await eventually(async () => expect(await broker.connections()).toEqual([]));
  expect(await broker.activity()).toEqual([]);
});
