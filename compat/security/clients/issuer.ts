/** An identity provider on loopback: its keys, and tokens for client credentials. */
import { generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { LOOPBACK } from '../../harness/broker.ts';

export const AUDIENCE = 'kafka';

export interface Issuer {
  readonly url: string;
  readonly jwksUrl: string;
  readonly tokenUrl: string;
  close(): void;
}

export function tokenParts(header: object, claims: object): string {
  const iat = Math.floor(Date.now() / 1000);
  return [header, { ...claims, iat, exp: iat + 600 }]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
}

/** A client whose secret is not `password` gets a forged token, so that the broker is the one to refuse it. */
export async function startIssuer(password: string): Promise<Issuer> {
  const [own, forger] = [0, 1].map(() => generateKeyPairSync('rsa', { modulusLength: 2048 }));
  const header = { alg: 'RS256', kid: 'only' };
  const server = createServer((request, response) => {
    request.resume();
    response.setHeader('content-type', 'application/json');
    if (request.url === '/jwks')
      return response.end(
        JSON.stringify({ keys: [{ ...own!.publicKey.export({ format: 'jwk' }), ...header, use: 'sig' }] }),
      );
    const [sub, secret] = atob(request.headers.authorization?.slice('Basic '.length) ?? '').split(':');
    const signed = tokenParts(header, { sub, iss: url, aud: AUDIENCE });
    const signature = sign('sha256', Buffer.from(signed), (secret === password ? own : forger)!.privateKey);
    return response.end(JSON.stringify({ access_token: `${signed}.${signature.toString('base64url')}` }));
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
  return { url, jwksUrl: `${url}/jwks`, tokenUrl: `${url}/token`, close: () => void server.close() };
}
