/**
 * Reads a request's body and writes its response, within limits. The server shares a process with the broker, and with
 * the user's tests, so a slow or vanished client must not make it hold memory for long.
 */
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { realClock, type Timer } from '../host/clock.ts';
import { HttpError } from './errors.ts';

const MIB = 2 ** 20;

export const LIMITS = {
  /** The requests in progress, including waits and event streams. */
  requests: 256,
  bodyBytes: 64 * MIB,
  /** The bodies of the requests in progress, plus the responses that their clients have not read yet. */
  heldBytes: 128 * MIB,
  /** The time for a client to send a body, and to read a response or an event. */
  transferMs: 30_000,
};
export type Limits = typeof LIMITS;

/** A body of this size is let through even when `heldBytes` is used up, so that the API stays usable. */
const SMALL_BODY_BYTES = 64 * 1024;

export const JSON_TYPE = 'application/json';

export const REGISTRY_TYPE = 'application/vnd.schemaregistry.v1+json';

export interface ErrorBody {
  readonly type: string;
  readonly text: string;
}

export const apiErrorBody = (code: string, message: string): ErrorBody => ({
  type: JSON_TYPE,
  text: JSON.stringify({ code, message }),
});

/** Some registry clients fail on an error that has other members than these two. */
export const registryErrorBody = (errorCode: number, message: string): ErrorBody => ({
  type: REGISTRY_TYPE,
  text: JSON.stringify({ error_code: errorCode, message }),
});

const COMMON_HEADERS: OutgoingHttpHeaders = {
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'none'; frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  // The address of a page may hold the token.
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

export const busyError = (what: string): HttpError =>
  new HttpError(429, 'OTTLA_BUSY', `The HTTP server already holds ${what}; try again when some have ended.`, {
    'retry-after': '1',
  });

/** What the requests in progress on one server hold together. */
export interface Usage {
  requests: number;
  heldBytes: number;
}

/** One request and its response. */
export class Exchange {
  readonly request: IncomingMessage;
  readonly #response: ServerResponse;
  readonly #limits: Limits;
  readonly #usage: Usage;
  readonly #ended = new AbortController();
  #heldBytes = 0;
  #deadline: Timer | undefined;

  constructor(request: IncomingMessage, response: ServerResponse, limits: Limits, usage: Usage) {
    this.request = request;
    this.#response = response;
    this.#limits = limits;
    this.#usage = usage;
    usage.requests++;
    // The socket's idle timeout would end a long wait. The deadlines of this class apply in its place.
    response.on('timeout', () => {});
    response.once('close', () => {
      usage.requests--;
      usage.heldBytes -= this.#heldBytes;
      this.#deadline?.cancel();
      this.#ended.abort(new HttpError(400, 'OTTLA_INTERRUPTED', 'The HTTP client has disconnected.'));
    });
  }

  /** Aborts when the response has been sent, the client has gone, or the server has closed. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  readBody(bodyBytes = this.#limits.bodyBytes): Promise<Buffer> {
    const { request, signal } = this;
    const { transferMs } = this.#limits;
    const tooLarge = (): HttpError => {
      const message = `The body is larger than the limit of ${bodyBytes} bytes; split it into several requests.`;
      return new HttpError(413, 'OTTLA_TOO_LARGE', message);
    };
    const chunks: Buffer[] = [];
    let byteCount = 0;
    return new Promise<Buffer>((resolve, reject) => {
      signal.throwIfAborted();
      if (Number(request.headers['content-length']) > bodyBytes) throw tooLarge();
      signal.addEventListener('abort', () => reject(signal.reason));
      this.#setDeadline(() => {
        const message = `The body did not arrive within ${transferMs} ms; check its Content-Length.`;
        reject(new HttpError(408, 'OTTLA_BAD_REQUEST', message, { connection: 'close' }));
      });
      request.on('data', (chunk: Buffer) => {
        byteCount += chunk.length;
        if (byteCount > bodyBytes) reject(tooLarge());
        else if (this.#tryHold(chunk.length)) chunks.push(chunk);
        else reject(this.#memoryError());
      });
      request.on('end', () => resolve(Buffer.concat(chunks)));
    }).finally(() => {
      // The rest of a refused body is read and dropped, because many clients read the answer only after they have sent it.
      request.removeAllListeners('data').resume();
      chunks.length = 0;
      this.#deadline?.cancel();
    });
  }

  send(status: number, headers: OutgoingHttpHeaders, body: Uint8Array): void {
    if (this.signal.aborted) return;
    if (body.length > SMALL_BODY_BYTES && !this.#tryHold(body.length)) throw this.#memoryError();
    this.#setDeadline(() => this.#response.destroy());
    this.#response
      .writeHead(status, { ...COMMON_HEADERS, ...headers, 'content-length': body.length })
      .end(body);
  }

  sendError(status: number, { type, text }: ErrorBody, headers: OutgoingHttpHeaders = {}): void {
    if (this.#response.headersSent) return void this.#response.destroy();
    this.send(status, { ...headers, 'content-type': type }, Buffer.from(text));
  }

  /** Sends a body that has no known end. The next chunk is asked for only when the socket has taken the last one. */
  async stream(
    status: number,
    headers: OutgoingHttpHeaders,
    chunks: AsyncIterable<Uint8Array>,
  ): Promise<void> {
    const response = this.#response.writeHead(status, { ...COMMON_HEADERS, ...headers });
    response.flushHeaders();
    for await (const chunk of chunks) {
      if (this.signal.aborted) return;
      this.#setDeadline(() => response.destroy());
      await new Promise<void>((resolve) => {
        const done = (): void => (response.off('close', done), resolve());
        response.on('close', done).write(chunk, done);
      });
      this.#deadline?.cancel();
    }
    response.end();
  }

  #setDeadline(onExpiry: () => void): void {
    this.#deadline?.cancel();
    this.#deadline = realClock.after(this.#limits.transferMs, onExpiry);
  }

  /** Counts bytes as held until the response closes. A request that is alone may always go ahead. */
  #tryHold(byteCount: number): boolean {
    const own = this.#heldBytes + byteCount;
    const others = this.#usage.heldBytes - this.#heldBytes;
    if (
      this.signal.aborted ||
      (own > SMALL_BODY_BYTES && others > 0 && own + others > this.#limits.heldBytes)
    )
      return false;
    this.#heldBytes += byteCount;
    this.#usage.heldBytes += byteCount;
    return true;
  }

  #memoryError(): HttpError {
    return busyError(`requests and responses up to its limit of ${this.#limits.heldBytes} bytes`);
  }
}
