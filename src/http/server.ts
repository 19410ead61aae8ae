/**
 * The HTTP server of a broker or a local cluster. A start loads only this bare listener, which applies the access rules
 * and the limits. The routes in `api/`, those in `registry/`, and the console each load at their first request.
 * A second server of this class has the registry's own port, and serves only the registry.
 */
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import type { BrokerConfig } from '../config/broker-config.ts';
import type { HttpSettings } from '../config/http.ts';
import { dialableHost, formatAddress, isLoopback } from '../config/listeners.ts';
import type { Server } from '../host/bind.ts';
import { UserError } from '../host/errors.ts';
import type { Logger } from '../host/logger.ts';
import { realRandom } from '../host/random.ts';
import { INSTANCE_HEADER } from '../protocol/http-lookup.ts';
import { isSecured } from '../security/http-basic.ts';
import { AccessRules } from './access.ts';
import type { ApiContext } from './api/router.ts';
import { HttpError, statusOf } from './errors.ts';
import {
  apiErrorBody,
  busyError,
  Exchange,
  LIMITS,
  type Limits,
  registryErrorBody,
  type Usage,
} from './exchange.ts';
import { listenHttp } from './listen.ts';

const TOKEN_BYTES = 24;
const INSTANCE_BYTES = 8;
const REGISTRY_PATH = '/registry';

/** How many requests a client may send on one connection before it has read the response to an earlier one. */
const MAX_PIPELINED_REQUESTS = 16;

type ParserError = NodeJS.ErrnoException & { readonly rawPacket?: Buffer };

/** Answers what Node's parser refuses, for which there is no request object. */
function refuseMalformed({ code }: ParserError, socket: Duplex, isForRegistry: boolean): void {
  const [status, message] =
    code === 'HPE_HEADER_OVERFLOW'
      ? [431, 'The URL and the headers are too long; shorten them.']
      : code === 'ERR_HTTP_REQUEST_TIMEOUT'
        ? [408, 'The request did not arrive in time; send it again.']
        : [
            400,
            "The request is not valid HTTP/1.1; use http://, and give Kafka clients the broker's Kafka port.",
          ];
  const { type, text } = isForRegistry
    ? registryErrorBody(status, message)
    : apiErrorBody(status === 431 ? 'OTTLA_TOO_LARGE' : 'OTTLA_BAD_REQUEST', message);
  const { STATUS_CODES } = process.getBuiltinModule('node:http');
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\ncontent-type: ${type}`;
  if (socket.writable) socket.write(`${head}\r\ncontent-length: ${text.length}\r\n\r\n${text}`);
  socket.destroy();
}

/** A browser gets the console at any address outside the API. Any other client is told that it has missed a route. */
function isForConsole({ method, headers }: IncomingMessage, pathname: string): boolean {
  if ((method !== 'GET' && method !== 'HEAD') || /^\/api(\/|$)/.test(pathname)) return false;
  return (
    pathname === '/' || pathname.startsWith('/assets/') || headers.accept?.includes('text/html') === true
  );
}

/** The names that the user has given for the broker's own addresses. */
const listenerNames = ({ listeners }: BrokerConfig): string[] =>
  listeners.flatMap(({ host, advertisedHost }) => [host, advertisedHost ?? host]);

export class ApiServer {
  /** `listen` sets this field before the first request can arrive. */
  #server!: Server;
  readonly #logger: Logger;
  readonly #limits: Limits;
  readonly #usage: Usage = { requests: 0, heldBytes: 0 };
  readonly #pipelined = new WeakMap<object, number>();
  readonly #settings: HttpSettings;
  readonly #instance = realRandom(INSTANCE_BYTES).toString('hex');
  #randomToken: string | undefined;
  #serving: { context: ApiContext; rules: AccessRules; token: string | undefined } | undefined;
  #api: Promise<(exchange: Exchange, url: URL) => Promise<void>> | undefined;
  #console: Promise<(exchange: Exchange, pathname: string) => void> | undefined;
  #registry: Promise<(exchange: Exchange, target: string) => Promise<void>> | undefined;

  private constructor(settings: HttpSettings, logger: Logger, limits: Limits) {
    this.#settings = settings;
    this.#logger = logger;
    this.#limits = limits;
  }

  /** Binds the port. The server answers 503 until `serve` is called. */
  static async listen(settings: HttpSettings, logger: Logger, limits = LIMITS): Promise<ApiServer> {
    const server = new ApiServer(settings, logger, limits);
    const { host, port, optionNames, isRegistryOnly } = settings;
    const service = isRegistryOnly
      ? { name: 'the schema registry', flag: optionNames.port, hostFlag: `a ${optionNames.host}` }
      : { name: 'HTTP', flag: optionNames.port, hostFlag: `an ${optionNames.host}` };
    const onMalformed = (error: ParserError, socket: Duplex): void => {
      // The parser keeps only its last piece of input, which begins with the request line unless the request is long.
      const [, target] = error.rawPacket?.toString('latin1', 0, 64).split(' ') ?? [];
      refuseMalformed(error, socket, server.#registryTarget(target) !== undefined);
    };
    server.#server = await listenHttp(
      { host, port, service },
      (request, response) => server.#onRequest(request, response),
      // The spare connections are for idle clients, and for telling a client that it is over the limit.
      { maxConnections: limits.requests * 2, onMalformed },
    );
    return server;
  }

  /** The server's address without the token. It works from this machine, even if all addresses are bound. */
  get url(): string {
    const { address, port } = this.#server;
    return `http://${formatAddress(dialableHost(address), port)}`;
  }

  /** The same as `url`, with the token if the server has made one up. A token that the user chose is not repeated. */
  get link(): string {
    return this.#randomToken === undefined ? this.url : `${this.url}/?token=${this.#randomToken}`;
  }

  get #boundAddress(): { host: string; port: number } {
    return { host: this.#server.address, port: this.#server.port };
  }

  get registryUrl(): string {
    return this.#settings.isRegistryOnly ? this.url : this.url + REGISTRY_PATH;
  }

  /** The registry's own port takes the token of `api`, which must be serving already. */
  serve(context: ApiContext, api?: ApiServer): void {
    const { config, activity } = context.underTest;
    const { host, allowHosts, isRegistryOnly } = this.#settings;
    let { token } = this.#settings;
    // Listeners and the authorizer are not dynamic settings in Ottla, so a broker cannot become secured later.
    if (isSecured(config))
      token ??= isRegistryOnly
        ? api && api.#serving?.token
        : (this.#randomToken = realRandom(TOKEN_BYTES).toString('hex'));
    const rules = new AccessRules([host, ...allowHosts, ...listenerNames(config)], token);
    this.#serving = { context, rules, token };
    // The registry's own port is served last, so the commands are sent there if there is one.
    const path = isRegistryOnly ? '' : REGISTRY_PATH;
    const apiServer = isRegistryOnly ? api : this;
    activity.onServed({
      api: apiServer && apiServer.#boundAddress,
      registry: { ...this.#boundAddress, instance: this.#instance, path },
    });
    if (isRegistryOnly) return;
    if (!isLoopback(this.#server.address) && token === undefined)
      this.#logger.warn(
        {},
        `The HTTP API listens on ${host} without a token, so anyone who can reach it controls the broker.`,
      );
  }

  /** Releases the port, and ends all connections, which aborts their waits and event streams. */
  close(): Promise<void> {
    return this.#server.close();
  }

  #onRequest(request: IncomingMessage, response: ServerResponse): void {
    if (!response.socket) return this.#awaitTurn(request, response);
    const exchange = new Exchange(request, response, this.#limits, this.#usage);
    const registryTarget = this.#registryTarget(request.url);
    if (registryTarget !== undefined) response.setHeader(INSTANCE_HEADER, this.#instance);
    function sendError(status: number, code: string, message: string, headers = {}): void {
      const body =
        registryTarget === undefined ? apiErrorBody(code, message) : registryErrorBody(status, message);
      exchange.sendError(status, body, headers);
    }
    this.#handle(exchange, registryTarget).catch((error: unknown) => {
      if (error instanceof UserError) {
        const headers = error instanceof HttpError ? error.headers : {};
        return sendError(statusOf(error), error.code, error.message, headers);
      }
      if (exchange.signal.aborted) return;
      // The URL is not logged, because it may hold the token.
      this.#logger.error({ err: error }, 'An HTTP request failed because of a bug in Ottla');
      sendError(500, 'OTTLA_INTERNAL', `This is a bug in Ottla; please report it: ${String(error)}`);
    });
  }

  /** Returns the path and the query below the registry's root, or undefined if the request is not for the registry. */
  #registryTarget(target = ''): string | undefined {
    if (this.#settings.isRegistryOnly) return target;
    const rest = target.slice(REGISTRY_PATH.length);
    return target.startsWith(REGISTRY_PATH) && /^(?:$|[/?])/.test(rest) ? rest : undefined;
  }

  /** A pipelined request starts when its response gets the socket. Before that, it would not learn of a disconnect. */
  #awaitTurn(request: IncomingMessage, response: ServerResponse): void {
    const { socket } = request;
    const addWaiting = (change: number): number => {
      const count = (this.#pipelined.get(socket) ?? 0) + change;
      this.#pipelined.set(socket, count);
      return count;
    };
    if (addWaiting(1) > MAX_PIPELINED_REQUESTS) return void socket.destroy();
    response.once('socket', () => (addWaiting(-1), this.#onRequest(request, response)));
  }

  async #handle(exchange: Exchange, registryTarget: string | undefined): Promise<void> {
    const { request } = exchange;
    if (!this.#serving)
      throw new HttpError(503, 'OTTLA_STARTING', 'The broker is starting; try again.', {
        'retry-after': '1',
      });
    const { context, rules } = this.#serving;
    rules.checkSource(request);
    if (!request.url?.startsWith('/'))
      throw new HttpError(400, 'OTTLA_BAD_REQUEST', 'The request must name a path, such as /api/broker.');
    if (registryTarget !== undefined) {
      this.#checkRequestCount();
      this.#registry ??= import('./registry/app.ts').then(({ createRegistryApi }) =>
        createRegistryApi(context.underTest, rules, this.#logger),
      );
      return (await this.#registry)(exchange, registryTarget);
    }
    const url = new URL(`http://ottla${request.url}`);
    if (isForConsole(request, url.pathname)) {
      this.#checkRequestCount();
      this.#console ??= import('./console-files.ts').then(({ createConsole }) => createConsole());
      (await this.#console)(exchange, url.pathname);
      // The API loads while the browser is still busy with the page. If that fails, its first request reports why.
      this.#api ??= import('./api/app.ts').then(({ createApi }) => createApi(context, { countsAhead: true }));
      return void this.#api.catch(() => {});
    }
    rules.checkToken(request, url.searchParams.get('token'));
    url.searchParams.delete('token');
    this.#checkRequestCount();
    this.#api ??= import('./api/app.ts').then(({ createApi }) => createApi(context));
    await (
      await this.#api
    )(exchange, url);
  }

  #checkRequestCount(): void {
    if (this.#usage.requests > this.#limits.requests)
      throw busyError(`${this.#limits.requests} requests, waits and event streams`);
  }
}
