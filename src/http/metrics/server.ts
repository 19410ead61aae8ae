/** Serves /health and /metrics over HTTP, on the port that `--metrics-port` names. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { View } from '../../cluster/view.ts';
import type { BrokerConfig } from '../../config/broker-config.ts';
import { dialableHost, formatAddress, isLoopback } from '../../config/listeners.ts';
import type { Server } from '../../host/bind.ts';
import { realClock } from '../../host/clock.ts';
import type { Logger } from '../../host/logger.ts';
import { plainAddress } from '../../host/net.ts';
import { type Access, createAuthorizer } from '../../security/authorizer.ts';
import { BASIC_CHALLENGE, BasicLogins, isSecured } from '../../security/http-basic.ts';
import { listenHttp } from '../listen.ts';
import { readClientMetrics } from './client-metrics.ts';
import { CONTENT_TYPE, formatMetrics } from './exposition.ts';
import { readGauges } from './gauges.ts';
import { RequestMetrics } from './request-metrics.ts';

const NOT_SERVING = 'The broker is starting or stopping.\n';
const LOG_IN = 'The broker is secured; log in as one of its users, by HTTP Basic.\n';
const NO_PASSWORDS =
  'The broker is secured, and has no passwords to check a login against; give it a listener with PLAIN or SCRAM, or bind --host to 127.0.0.1 and ask there.\n';

function send(
  response: ServerResponse,
  status: number,
  body: string,
  type = 'text/plain; charset=utf-8',
): void {
  const headers = { 'content-type': type, 'content-length': Buffer.byteLength(body) };
  response.writeHead(status, { ...headers, 'x-content-type-options': 'nosniff' }).end(body);
}

/** The server runs until the process ends, so that it can answer 503 while the broker starts or stops. */
export class MetricsServer {
  readonly requestMetrics = new RequestMetrics();
  /** Returns the state of the running brokers, or undefined while they start, restart or stop. */
  view: () => View | undefined = () => undefined;
  /** `listen` sets this field before the first request can arrive. */
  #server!: Server;
  readonly #config: BrokerConfig;
  readonly #logger: Logger;
  readonly #logins: BasicLogins;

  private constructor(config: BrokerConfig, logger: Logger) {
    this.#config = config;
    this.#logger = logger;
    this.#logins = new BasicLogins(config, realClock, logger);
  }

  /** Listens on the address of `--host`, regardless of the addresses in the `listeners` setting. */
  static async listen(config: BrokerConfig, port: number, logger: Logger): Promise<MetricsServer> {
    const metrics = new MetricsServer(config, logger);
    const service = { name: 'metrics', flag: '--metrics-port' };
    const target = { host: config.listeners[0]!.fallbackHost, port, service };
    metrics.#server = await listenHttp(target, (request, response) => {
      metrics.#handleRequest(request, response).catch((error: unknown) => {
        logger.error({ err: error }, 'Could not gather the metrics');
        send(response, 500, "The metrics could not be gathered; see the broker's log.\n");
      });
    });
    return metrics;
  }

  get port(): number {
    return this.#server.port;
  }

  /** A URL of the metrics that works from this machine, even if the server is bound to all addresses. */
  get url(): string {
    const { address, port } = this.#server;
    return `http://${formatAddress(dialableHost(address), port)}/metrics`;
  }

  async #handleRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url = '' } = request;
    const [path] = url.split('?', 1);
    if (path !== '/health' && path !== '/metrics') return send(response, 404, 'Try /metrics or /health.\n');
    if (method !== 'GET' && method !== 'HEAD')
      return send(response.setHeader('allow', 'GET, HEAD'), 405, 'Use GET.\n');
    let view = this.view();
    if (!view) return send(response, 503, NOT_SERVING);
    if (path === '/health') return send(response, 200, 'ok\n');
    if (!this.#needsLogin(request)) return this.#sendMetrics(response, view, undefined);

    if (!this.#logins.hasPasswords) return send(response, 403, NO_PASSWORDS);
    const { image } = view;
    const remoteAddress = plainAddress(request.socket.remoteAddress);
    const { authorization } = request.headers;
    const principal = await this.#logins.authenticate(authorization, image.credentials, remoteAddress);
    if (principal === undefined)
      return send(response.setHeader('www-authenticate', BASIC_CHALLENGE), 401, LOG_IN);
    view = this.view();
    if (!view) return send(response, 503, NOT_SERVING);
    const authorizer = createAuthorizer(this.#config, image, this.#logger, realClock);
    await this.#sendMetrics(response, view, authorizer?.accessForClient({ principal, remoteAddress }));
  }

  /**
   * Whether the request needs a login. On a secured broker it does, unless the server is bound to loopback and the Host
   * header names loopback too. The client's address is not used, because a proxy makes every client look local. A
   * request with another Host header has come through a proxy, or from a web page whose name now resolves to 127.0.0.1
   * (DNS rebinding).
   */
  #needsLogin({ headers }: IncomingMessage): boolean {
    const { address } = this.#server;
    const host = (headers.host ?? address).replace(/^\[(.*)\].*$|^([^:]*):\d*$/, '$1$2');
    return isSecured(this.#config) && !(isLoopback(address) && isLoopback(host));
  }

  async #sendMetrics(response: ServerResponse, view: View, access: Access | undefined): Promise<void> {
    send(
      response,
      200,
      formatMetrics([
        ...this.requestMetrics.families(),
        ...(await readGauges(view, access)),
        ...readClientMetrics(view, access),
      ]),
      CONTENT_TYPE,
    );
  }
}
