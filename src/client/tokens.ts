/** The ways in which Kafka's own client comes by a token for OAUTHBEARER. */
import { readFile } from 'node:fs/promises';
import { quote } from '../host/wording.ts';
import { messageOf, systemErrorCode, UserError } from '../host/errors.ts';

const ENDPOINT_TIMEOUT_MS = 10_000;

export interface ClientCredentials {
  readonly clientId: string;
  readonly clientSecret: string;
  readonly scope: string | undefined;
}

function noToken(source: string, why: string): UserError {
  return new UserError('OTTLA_LOGIN_FAILED', `Cannot get a token from ${quote(source)}: ${why}.`);
}

/** Anything else could pass for more of the SASL message. */
const isToken = (text: unknown): text is string => typeof text === 'string' && /^[\w.~+/-]+=*$/.test(text);

export function unsignedToken(claims: object, lifetimeSeconds: number): string {
  const iat = Date.now() / 1000;
  const part = (fields: object): string => Buffer.from(JSON.stringify(fields)).toString('base64url');
  return `${part({ alg: 'none' })}.${part({ ...claims, iat, exp: iat + lifetimeSeconds })}.`;
}

export async function tokenInFile(path: string): Promise<string> {
  const text = await readFile(path, 'utf8').catch((error: unknown) => {
    throw noToken(path, `it cannot be read (${systemErrorCode(error)}); check the path`);
  });
  if (isToken(text.trim())) return text.trim();
  throw noToken(path, 'it holds something else; put only the token there');
}

/** OAuth's client credentials grant. */
export async function grantedToken(
  url: URL,
  { clientId, clientSecret, scope }: ClientCredentials,
): Promise<string> {
  // The rest of a URL may hold a secret.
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
    throw noToken(
      source,
      `${messageOf((error as Error).cause ?? error)}; check sasl.oauthbearer.token.endpoint.url`,
    );
  });
  const body = (await response.json().catch(() => null)) as {
    access_token?: unknown;
    error?: unknown;
  } | null;
  if (response.ok && isToken(body?.access_token)) return body.access_token;
  const said = typeof body?.error === 'string' ? ` with ${quote(body.error)}` : '';
  throw noToken(
    source,
    `it answers ${response.status}${said}, and no token; check the URL, the client's id and its secret`,
  );
}
