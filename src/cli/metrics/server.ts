/** `--metrics-port`: /health and /metrics over HTTP. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { View } from '../../broker/view.ts';
import type { BrokerConfig } from '../../config/broker-config.ts';
import { dialableHost, formatAddress } from '../../config/listeners.ts';
import { badSetting, quote } from '../../config/wording.ts';
import { systemErrorCode, UserError } from '../../host/errors.ts';
import type { Logger } from '../../host/logger.ts';
import { Net } from '../../host/net.ts';
import { CONTENT_TYPE, expose } from './exposition.ts';
import { gauges } from './gauges.ts';
import { Traffic } from './traffic.ts';

/** Scrapers must not take the descriptors that logs and clients need. */
const MAX_CONNECTIONS = 64;
const IDLE_MS = 30_000;

function listenError(code: string, address: string, port: number): UserError {
  const where = formatAddress(address, port);
  if (code === 'EADDRINUSE') {
    return new UserError(
      'OTTLA_PORT_IN_USE',
      `The metrics port ${port} is in use at ${where}; stop the program that holds it, or choose another --metrics-port (0 picks a free one).`,
    );
  }
  const fix =
    code === 'EACCES' ? 'choose a --metrics-port above 1023' : 'choose a --host that this machine has';
  return new UserError('OTTLA_CANNOT_LISTEN', `Cannot serve metrics on ${where} (${code}); ${fix}.`);
}

function send(
  response: ServerResponse,
  status: number,
  body: string,
  type = 'text/plain; charset=utf-8',
): void {
  const headers = { 'content-type': type, 'content-length': Buffer.byteLength(body) };
  response.writeHead(status, { ...headers, 'x-content-type-options': 'nosniff' }).end(body);
}

/** It lasts until the process ends, so that it can say when the broker is not serving. */
export class MetricsServer {
  readonly traffic = new Traffic();
  /** Set for as long as the broker serves clients. */
  view: View | undefined;
  readonly #server = createServer();

  private constructor(logger: Logger) {
    this.#server.maxConnections = MAX_CONNECTIONS;
    this.#server.timeout = IDLE_MS;
    this.#server.on('request', (request: IncomingMessage, response: ServerResponse) => {
      this.#answer(request, response).catch((error: unknown) => {
        logger.error({ err: error }, 'Could not gather the metrics');
        send(response, 500, "The metrics could not be gathered; see the broker's log.\n");
      });
    });
    // Once it listens these are failed accepts, which cost only that scraper its connection.
    this.#server.on('error', () => {});
  }

  /** On `--host`, whatever the `listeners` setting binds. */
  static async listen(
    { listeners, brokerCount }: BrokerConfig,
    port: number,
    logger: Logger,
  ): Promise<MetricsServer> {
    if (listeners.some(({ port: first }) => first !== 0 && port >= first && port < first + brokerCount))
      throw badSetting(`Port ${port} is the one for Kafka clients; choose another --metrics-port.`);
    const host = listeners[0]!.fallbackHost;
    const address = await new Net().resolve(host);
    if (address === undefined) {
      const problem = `The host ${quote(host)} does not resolve`;
      throw new UserError('OTTLA_CANNOT_LISTEN', `${problem}; choose an address that this machine has.`);
    }
    const metrics = new MetricsServer(logger);
    try {
      await once(metrics.#server.listen({ host: address, port, exclusive: true }), 'listening');
    } catch (error) {
      const code = systemErrorCode(error);
      throw code === undefined ? error : listenError(code, address, port);
    }
    return metrics;
  }

  get port(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  /** One that this machine can dial. */
  get url(): string {
    const { address, port } = this.#server.address() as AddressInfo;
    return `http://${formatAddress(dialableHost(address), port)}/metrics`;
  }

  async #answer({ method, url = '' }: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path] = url.split('?', 1);
    if (path !== '/health' && path !== '/metrics') return send(response, 404, 'Try /metrics or /health.\n');
    if (method !== 'GET' && method !== 'HEAD')
      return send(response.setHeader('allow', 'GET, HEAD'), 405, 'Use GET.\n');
    if (!this.view) return send(response, 503, 'The broker is starting or stopping.\n');
    if (path === '/health') return send(response, 200, 'ok\n');
    send(response, 200, expose([...this.traffic.families(), ...(await gauges(this.view))]), CONTENT_TYPE);
  }
}
