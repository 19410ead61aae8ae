/** Finds a broker's HTTP API, and reads JSON from it. */
import { randomUUID } from 'node:crypto';
import type { Command } from 'commander';
import type { ClusterClient } from '../../client/cluster-client.ts';
import { ClientError, throwIfError } from '../../client/errors.ts';
import { badSetting } from '../../config/errors.ts';
import { formatAddress, isLoopback } from '../../config/listeners.ts';
import { messageOf, systemErrorCode, UserError } from '../../host/errors.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { HTTP_LOOKUP } from '../../protocol/http-lookup.ts';
import { FindCoordinator } from '../../protocol/messages/find-coordinator.ts';
import { hasBootstrapFlag, withCluster } from './connect.ts';
import { type ClientFlags, readVariable, TOKEN_VARIABLE, URL_VARIABLE } from './flags.ts';

const ANSWER_TIMEOUT_MS = 15_000;

/** Each lookup has a client id of its own that starts with this, so that `ottla activity` can leave out its requests. */
export const LOOKUP_PREFIX = 'ottla-activity-';

export interface HttpApi {
  /** The address without the token, which may be printed. */
  readonly base: string;
  readonly token: string | undefined;
}

/** The error does not repeat the text, because it may hold the token. */
function parseLink(what: string, text: string): HttpApi {
  const link = /^\w+:\/\//.test(text) ? text : `http://${text}`;
  const url = URL.canParse(link) ? new URL(link) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw badSetting(`${what} must be the link from the broker's ready line, as in http://127.0.0.1:7092.`);
  return {
    base: url.origin + url.pathname.replace(/\/+$/, ''),
    token: url.searchParams.get('token') ?? undefined,
  };
}

/**
 * Returns the host on which to reach a server that the broker has bound, or undefined if it is on another machine's
 * loopback. It is the host that the user named, so that a broker cannot send a command and its secret to a third machine.
 */
export function hostToDial(boundHost: string, brokerAddress: string): string | undefined {
  const dialled = brokerAddress.replace(/:\d+$|[[\]]/g, '');
  if (!isLoopback(boundHost)) return dialled;
  return isLoopback(dialled) ? boundHost : undefined;
}

/** Asks the Kafka port for the HTTP port. */
async function askForApi(cluster: ClusterClient): Promise<HttpApi> {
  const broker = await cluster.anyBroker();
  const found = await broker.call(FindCoordinator, HTTP_LOOKUP);
  if (found.errorCode === ErrorCode.INVALID_REQUEST)
    throw new ClientError(
      'activity-unsupported',
      `${broker.address} is Apache Kafka or an older Ottla, which keeps no record of its activity`,
    );
  throwIfError('find the HTTP API', found);
  if (found.port < 0)
    throw new ClientError(
      'http-off',
      `The broker at ${broker.address} serves no HTTP API, which this command reads`,
    );
  const host = hostToDial(found.host, broker.address);
  if (host === undefined)
    throw new ClientError(
      'http-on-loopback',
      `The HTTP API of ${broker.address} listens only on ${formatAddress(found.host, found.port)} of that broker's machine`,
    );
  return { base: `http://${formatAddress(host, found.port)}`, token: undefined };
}

/** Throws if a secret would go to another machine without TLS. `what` names the secret, or the place that it is from. */
export function refuseCleartext(what: string, base: string, { allowCleartext }: ClientFlags): void {
  const { protocol, hostname } = new URL(base);
  if (protocol === 'https:' || isLoopback(hostname.replace(/^\[|\]$/g, '')) || allowCleartext) return;
  throw new UserError(
    'OTTLA_CLEARTEXT_LOGIN',
    `Not sending ${what} to ${base}, since anyone on the network could read it; accept the risk with --allow-cleartext.`,
  );
}

function withToken(api: HttpApi, flags: ClientFlags): HttpApi {
  const token = api.token ?? readVariable(TOKEN_VARIABLE);
  if (token === undefined) return api;
  if (!/^[!-~]+$/.test(token))
    throw badSetting(
      "The token has characters that no token has; copy it again from the broker's ready line.",
    );
  // A link that the user gave together with its token already says where that token may go.
  if (api.token === undefined) refuseCleartext(TOKEN_VARIABLE, api.base, flags);
  return { base: api.base, token };
}

/**
 * If the broker runs in a container, the port that it names may belong to another Ottla on this machine. The right one has
 * seen the lookup.
 */
async function requireSameBroker(api: HttpApi, clientId: string): Promise<void> {
  const { entries } = await getJson<{ entries: unknown[] }>(api, '/api/activity', { clientId });
  if (entries.length > 0) return;
  // On a busy broker, newer entries may have replaced those of the lookup already.
  const { connections } = await getJson<{ connections: { clientId: unknown }[] }>(api, '/api/connections');
  if (connections.some((connection) => connection.clientId === clientId)) return;
  throw new UserError(
    'OTTLA_BAD_REPLY',
    `The broker names its HTTP port as that of ${api.base}, but another Ottla answers there; name the published port with --url.`,
  );
}

/** `--url` outranks `-b` and `--command-config`, which outrank the variables. */
export async function locateApi(command: Command): Promise<HttpApi> {
  const flags = command.opts<ClientFlags & { url?: string }>();
  if (flags.url !== undefined) return withToken(parseLink('--url', flags.url), flags);
  const link =
    hasBootstrapFlag(command) || flags.commandConfig !== undefined ? undefined : readVariable(URL_VARIABLE);
  if (link !== undefined) return withToken(parseLink(URL_VARIABLE, link), flags);
  const clientId = LOOKUP_PREFIX + randomUUID().slice(0, 8);
  const api = withToken(await withCluster(command, askForApi, clientId), flags);
  await requireSameBroker(api, clientId);
  return api;
}

/** Throws a UserError, whose code is OTTLA_UNREACHABLE if trying again may help. */
export async function getJson<T>(
  { base, token }: HttpApi,
  path: string,
  query: Record<string, string | number | boolean | undefined> = {},
): Promise<T> {
  const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
    value === undefined ? [] : [[name, `${value}`]],
  );
  let response: Response;
  let text: string;
  try {
    response = await fetch(`${base}${path}?${new URLSearchParams(given).toString()}`, {
      headers: token === undefined ? {} : { authorization: `Bearer ${token}` },
      redirect: 'manual',
      signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS),
    });
    text = await response.text();
  } catch (error) {
    const cause = (error as Error).cause ?? error;
    const reason = systemErrorCode(cause) === 'ECONNREFUSED' ? 'nothing listens there' : messageOf(cause);
    throw new UserError(
      'OTTLA_UNREACHABLE',
      `Cannot reach the HTTP API at ${base}: ${reason}; check that this is the broker's HTTP port, and that a container publishes it, or name another with --url.`,
    );
  }
  if (response.status === 401) {
    const problem = token === undefined ? 'requires a token' : 'refuses the token';
    throw new UserError(
      'OTTLA_UNAUTHORIZED',
      `The HTTP API at ${base} ${problem}; give --url the link from the broker's ready line, or set ${TOKEN_VARIABLE}.`,
    );
  }
  if (!response.headers.get('content-type')?.startsWith('application/json'))
    throw new UserError(
      'OTTLA_BAD_REPLY',
      `${base} is not Ottla's HTTP API; give --url the link from the broker's ready line.`,
    );
  const body = JSON.parse(text) as T & { message?: string };
  if (response.ok) return body;
  const isPassing = response.status === 503 || response.status === 429;
  throw new UserError(
    isPassing ? 'OTTLA_UNREACHABLE' : 'OTTLA_REFUSED',
    `The HTTP API at ${base} answers ${response.status}: ${body.message}`,
  );
}
