import { once } from 'node:events';
import { createServer } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { pemOf, sameSubject } from '../../compat/security/certificates.ts';
import { connectTls } from '../../src/client/tls.ts';

/** Writes to a server that shows this certificate. Returns what the server read, and the code of the client's error. */
async function writeTo(certificate, checksHost) {
  const server = createServer({ ...sameSubject(certificate), ciphers: 'DEFAULT@SECLEVEL=0' });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const result = { read: '', code: undefined };
  server.on('secureConnection', (socket) =>
    socket.on('error', () => {}).on('data', (chunk) => socket.end((result.read += chunk))),
  );
  const serverClosed = once(server, 'connection').then(([socket]) => once(socket, 'close'));
  const client = connectTls('127.0.0.1', server.address().port, { ca: pemOf('same-subject/ca'), checksHost });
  client.on('error', ({ code }) => (result.code = code)).resume();
  client.write('secret');
  await serverClosed;
  return result;
}

test.each([
  ['valid', true],
  ['v1', false],
])(
  "the client trusts the broker's certificate %s, which has its authority's subject",
  async (name, checksHost) => {
    expect(await writeTo(name, checksHost)).toEqual({ read: 'secret', code: undefined });
  },
);

test.each([
  ['v1', true, 'ERR_TLS_CERT_ALTNAME_INVALID'],
  ['forged', false, 'DEPTH_ZERO_SELF_SIGNED_CERT'],
  ['md5', false, 'DEPTH_ZERO_SELF_SIGNED_CERT'],
  ['expired', false, 'CERT_HAS_EXPIRED'],
  ['mail', false, 'INVALID_PURPOSE'],
  ['critical', false, expect.any(String)],
])('the client sends nothing to a broker with the certificate %s', async (name, checksHost, code) => {
  expect(await writeTo(name, checksHost)).toEqual({ read: '', code });
});
