/**
 * Sends the requests of `connectBroker`. It uses node:http and the real clock, because users' tests mock `fetch` and
 * fake the timers. Nothing here blocks, so the broker may run in the same thread.
 */
import { setMaxListeners } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { badOption, optional, readOptionsArgument, wrongType } from '../../config/argument-checks.ts';
import { realClock } from '../../host/clock.ts';
import { messageOf, UserError } from '../../host/errors.ts';
import { escapeControls } from '../../host/wording.ts';

/** How long the broker may take to answer the first request, or to answer a wait after its timeout. */
export const ANSWER_MS = 30_000;

const WHICH_URL =
  'pass the HTTP address from the ready line of `ottla`, or `broker.url` of startBroker({ http: true })';

export interface Call {
  readonly method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: object;
  readonly body?: object;
  /** The call fails if no answer has begun by then. By default it waits, since a restart can take long. */
  readonly deadlineMs?: number;
}

/** The URL is never shown in an error, because it may hold the token. */
function readUrl(given: unknown): URL {
  const text = typeof given === 'string' ? given : (given as Partial<URL> | null | undefined)?.href;
  if (typeof text !== 'string') throw wrongType('The URL', given, "one such as 'http://127.0.0.1:7092'");
  if (text.trim() === '') throw badOption(`The URL is empty; ${WHICH_URL}.`);
  if (/^\s*https?:\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  throw badOption(
    `The URL is not like http://127.0.0.1:7092; ${WHICH_URL}, and not the address for Kafka clients.`,
  );
}

export class ApiClient {
  /** The broker's address, without the token. */
  readonly origin: string;
  /** The same with the token, if there is one. */
  readonly link: string;
  readonly #transport: typeof http | typeof https;
  readonly #agent: http.Agent;
  readonly #headers: http.OutgoingHttpHeaders;
  /** Whether the address has been seen to be right. */
  #hasAnswered = false;
  readonly #closing = new AbortController();
  /** Aborts, with the error for later calls, once `close` has been called. */
  readonly closed: AbortSignal = this.#closing.signal;

  constructor(givenUrl: unknown, options: unknown) {
    const url = readUrl(givenUrl);
    const fields = readOptionsArgument('connectBroker', options, ['token']);
    const token = (
      optional('The token option', fields.token, 'string') ?? url.searchParams.get('token')
    )?.trim();
    if (token && !/^[ -~]+$/.test(token))
      throw badOption('The token has a character that no token has; copy it again.');
    this.origin = url.origin;
    this.link = token ? `${url.origin}/?token=${encodeURIComponent(token)}` : url.origin;
    this.#headers = token ? { authorization: `Bearer ${token}` } : {};
    this.#transport = url.protocol === 'https:' ? https : http;
    this.#agent = new this.#transport.Agent({ keepAlive: true });
    setMaxListeners(0, this.closed);
  }

  /** Returns the answer's JSON. Rejects with the broker's error, or with one that says why it did not answer. */
  async json<Answer>(call: Call): Promise<Answer> {
    return (await this.#readJson(await this.open(call))) as Answer;
  }

  /** Returns a successful response, whose body the caller must read or destroy. */
  async open(call: Call): Promise<IncomingMessage> {
    const response = await this.#send(call).catch((error: unknown) => this.throwLost(error));
    this.#hasAnswered ||= response.statusCode === 200;
    if (response.statusCode === 200) return response;
    const { code, message } = ((await this.#readJson(response)) ?? {}) as Record<string, unknown>;
    if (typeof code !== 'string' || !code.startsWith('OTTLA_')) throw this.notOttlaError(response.statusCode);
    if (code === 'OTTLA_UNAUTHORIZED') {
      const problem = this.link === this.origin ? 'requires a token' : 'refused the token';
      throw new UserError(
        code,
        `The broker at ${this.origin} ${problem}; pass the whole link from its ready line or from broker.url, or the token option.`,
      );
    }
    throw new UserError(code as UserError['code'], escapeControls(String(message)));
  }

  notOttlaError(status = 200): UserError {
    return new UserError(
      'OTTLA_UNREACHABLE',
      `The server at ${this.origin} is not Ottla's HTTP API (status ${status}); ${WHICH_URL}.`,
    );
  }

  /** Throws the error for a connection that could not be made, or that ended too early. */
  throwLost(error: unknown): never {
    this.closed.throwIfAborted();
    if (error instanceof UserError) throw error;
    const { code = '' } = error as { code?: string };
    if (this.#hasAnswered && ['ECONNREFUSED', 'ECONNRESET', 'EPIPE'].includes(code)) {
      const message = `The broker at ${this.origin} has stopped, or has ended the connection; await the call before you close the broker.`;
      throw new UserError('OTTLA_UNREACHABLE', message, { cause: error });
    }
    const problem =
      code === 'ECONNREFUSED'
        ? `Nothing listens at ${this.origin}; start the broker, and ${WHICH_URL}`
        : code === 'ECONNRESET' || code === 'EPIPE' || code.startsWith('HPE_')
          ? `The server at ${this.origin} ended the connection without an answer, so the broker has stopped, or this is its Kafka port; ${WHICH_URL}`
          : `Cannot reach ${this.origin} (${escapeControls(code || messageOf(error))}); ${WHICH_URL}`;
    throw new UserError('OTTLA_UNREACHABLE', `${problem}.`, { cause: error });
  }

  /** Ends all connections. Calls in progress reject with `reason`. */
  close(reason: Error): void {
    this.#closing.abort(reason);
    this.#agent.destroy();
  }

  async #readJson(response: IncomingMessage): Promise<unknown> {
    if (!response.headers['content-type']?.startsWith('application/json')) {
      response.destroy();
      throw this.notOttlaError(response.statusCode);
    }
    const bytes = await buffer(response).catch((error: unknown) => this.throwLost(error));
    try {
      return JSON.parse(bytes.toString());
    } catch {
      throw this.notOttlaError(response.statusCode);
    }
  }

  #send(call: Call): Promise<IncomingMessage> {
    const { method, path, query = {}, body, deadlineMs = Infinity } = call;
    const url = new URL(path, this.origin);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    return new Promise((resolve, reject) => {
      this.closed.throwIfAborted();
      const headers = body ? { ...this.#headers, 'content-type': 'application/json' } : this.#headers;
      const request = this.#transport.request(url.href, { method, headers, agent: this.#agent });
      const onDeadline = (): void => {
        const message = `The server at ${this.origin} did not answer within ${deadlineMs} ms; check that the broker is not paused, and ${WHICH_URL}.`;
        request.destroy(new UserError('OTTLA_UNREACHABLE', message));
      };
      const timer = deadlineMs < Infinity ? realClock.after(deadlineMs, onDeadline) : undefined;
      let isAnswered = false;
      request.on('response', (response) => {
        isAnswered = true;
        timer?.cancel();
        resolve(response);
      });
      request.on('error', (error: NodeJS.ErrnoException) => {
        timer?.cancel();
        if (isAnswered) return;
        // The server closes an idle connection, and a request that was sent at that moment has not been read.
        if (request.reusedSocket && (error.code === 'ECONNRESET' || error.code === 'EPIPE'))
          resolve(this.#send(call));
        else reject(error);
      });
      request.end(body && JSON.stringify(body));
    });
  }
}
