/**
 * The sources of OAUTHBEARER tokens that Kafka's Java client has: an unsigned token (KIP-255), a file, or an
 * OAuth token endpoint (KIP-768).
 */
import { readFile } from 'node:fs/promises';
import { decodeText } from '../host/text.ts';
import { quote } from '../host/wording.ts';
import { messageOf, systemErrorCode } from '../host/errors.ts';
import { ClientError, type ClientErrorKind } from './errors.ts';

const ENDPOINT_TIMEOUT_MS = 10_000;

export interface ClientCredentials {
  readonly clientId: string;
  readonly clientSecret: string;
  readonly scope: string | undefined;
}

function tokenError(kind: ClientErrorKind, source: string, why: string): ClientError {
  return new ClientError(kind, `Cannot get a token from ${quote(source)}: ${why}`);
}

/**
 * Checks the syntax of a bearer token. If a token had other characters, the broker could read a part of it as further
 * fields of the SASL message.
 */
const isToken = (text: unknown): text is string => typeof text === 'string' && /^[\w.~+/-]+=*$/.test(text);

export function createUnsignedToken(claims: object, lifetimeSeconds: number): string {
  const iat = Date.now() / 1000;
  const part = (fields: object): string => Buffer.from(JSON.stringify(fields)).toString('base64url');
  return `${part({ alg: 'none' })}.${part({ ...claims, iat, exp: iat + lifetimeSeconds })}.`;
}

export async function readTokenFile(path: string): Promise<string> {
  const text = await readFile(path).then(decodeText, (error: unknown) => {
    throw tokenError('token-file-unreadable', path, `it cannot be read (${systemErrorCode(error)})`);
  });
  if (isToken(text.trim())) return text.trim();
  throw tokenError('token-file-malformed', path, 'it holds something other than a token');
}

/** Requests a token from an OAuth token endpoint, with the client credentials grant. */
export async function requestToken(
  url: URL,
  { clientId, clientSecret, scope }: ClientCredentials,
): Promise<string> {
  // Error messages leave out the URL's query, which may contain a secret.
  const source = url.origin + url.pathname;
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      accept: 'application/json',
      authorization: `Basic ${Buffer.from(`${clientId}:${clientSecret}`).toString('base64')}`,
    },
    body: new URLSearchParams({ grant_type: 'client_credentials', ...(scope ? { scope } : {}) }),
    redirect: 'manual',
    signal: AbortSignal.timeout(ENDPOINT_TIMEOUT_MS),
  }).catch((error: unknown) => {
    throw tokenError('token-endpoint-unreachable', source, messageOf((error as Error).cause ?? error));
  });
  const body = (await response.json().catch(() => null)) as {
    access_token?: unknown;
    error?: unknown;
  } | null;
  if (response.ok && isToken(body?.access_token)) return body.access_token;
  const errorText = typeof body?.error === 'string' ? ` with ${quote(body.error)}` : '';
  throw tokenError(
    'token-endpoint-refused',
    source,
    `it answers ${response.status}${errorText}, and no token`,
  );
}
