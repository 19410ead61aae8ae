import { connect, type Socket } from 'node:net';
import { formatAddress } from '../config/listeners.ts';
import { messageOf, UserError } from '../host/errors.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { MalformedError } from '../protocol/errors.ts';
import { decodeReply, encodeRequest, SIZE_BYTES } from '../protocol/frames.ts';
import { type ApiVersion, ApiVersions } from '../protocol/messages/api-versions.ts';
import { ConnectionError } from './errors.ts';

const CLIENT_ID = 'ottla';
const OPEN_TIMEOUT_MS = 4000;
/** How long a request may ask a broker to work on it. */
export const BROKER_TIMEOUT_MS = 10_000;
const SILENCE_TIMEOUT_MS = BROKER_TIMEOUT_MS + 5000;
/** The greetings of HTTP, TLS and SSH all read as sizes far above this. */
const MAX_FIRST_REPLY_BYTES = 64 * 1024;
const MAX_REPLY_BYTES = 1024 * 1024 * 1024;

const NOT_KAFKA = "it does not answer in Kafka's protocol";
const CLOSED = 'it closed the connection';
const SOCKET_FAILURES: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'nothing listens there',
  ENOTFOUND: 'no host has that name',
  EAI_AGAIN: 'its name could not be looked up',
  ECONNRESET: CLOSED,
  EPIPE: CLOSED,
};

export interface Address {
  readonly host: string;
  readonly port: number;
}

export interface ConnectionOptions {
  /** By API key: the newest version that the caller can fill in, where that is not the codec's newest. */
  readonly newestVersions: ReadonlyMap<number, number>;
  /** What the user should do if the connection fails. */
  readonly fix: string;
}

interface Call {
  /** Throws MalformedError. */
  accept(frame: Buffer): void;
  reject(error: Error): void;
}

/** A socket to one broker. Calls may overlap, and are answered in order. After a failure every call rejects. */
export class Connection {
  /** As `host:port`. */
  readonly address: string;
  /** Resolves once the broker has said which versions it has. Calls wait for that by themselves. */
  readonly opened: Promise<void>;
  readonly #options: ConnectionOptions;
  readonly #socket: Socket;
  readonly #calls: Call[] = [];
  #versions: ReadonlyMap<number, ApiVersion> | undefined;
  #failure: ConnectionError | undefined;
  #nextCorrelationId = 0;
  #unread: Buffer[] = [];
  #unreadBytes = 0;

  constructor({ host, port }: Address, options: ConnectionOptions) {
    this.address = formatAddress(host, port);
    this.#options = options;
    this.#socket = connect({ host, port, noDelay: true })
      .on('data', (chunk: Buffer) => this.#receive(chunk))
      .on('timeout', () => this.#fail(`it was silent for ${SILENCE_TIMEOUT_MS / 1000} s`))
      .on('error', (error: NodeJS.ErrnoException) => {
        this.#fail(SOCKET_FAILURES[error.code ?? ''] ?? error.code ?? messageOf(error));
      })
      .on('close', () => this.#fail(CLOSED));
    this.opened = this.#greet();
    // The failure reaches whoever calls.
    this.opened.catch(() => {});
  }

  get isClosed(): boolean {
    return this.#failure !== undefined;
  }

  async supports(api: Api<unknown, unknown>): Promise<boolean> {
    await this.opened;
    return this.#sharedVersion(api) !== undefined;
  }

  /** The default version is the newest that both ends have. */
  async call<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version?: number,
  ): Promise<Response> {
    await this.opened;
    const chosen = version ?? this.#sharedVersion(api);
    if (chosen !== undefined) return this.#send(api, request, chosen);
    throw new UserError(
      'OTTLA_UNSUPPORTED_BROKER',
      `${this.address} serves no version of ${api.name} that Ottla sends; name a broker of Kafka 2.8 or later, and not a controller.`,
    );
  }

  close(): void {
    this.#fail('the connection was given up');
  }

  async #greet(): Promise<void> {
    const timer = setTimeout(() => this.#fail(`no answer in ${OPEN_TIMEOUT_MS / 1000} s`), OPEN_TIMEOUT_MS);
    try {
      // Every broker has version 0, and the later ones add nothing that we use.
      const { apiKeys } = await this.#send(ApiVersions, {}, 0);
      this.#versions = new Map(apiKeys.map((each) => [each.apiKey, each]));
    } finally {
      clearTimeout(timer);
    }
  }

  #sharedVersion({ key, request }: Api<unknown, unknown>): number | undefined {
    const theirs = this.#versions?.get(key);
    if (!theirs) return undefined;
    const newest = Math.min(theirs.maxVersion, this.#options.newestVersions.get(key) ?? request.maxVersion);
    return newest >= Math.max(theirs.minVersion, request.minVersion) ? newest : undefined;
  }

  #send<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version: number,
  ): Promise<Response> {
    if (this.#failure) return Promise.reject(this.#failure);
    const correlationId = this.#nextCorrelationId++ | 0;
    this.#socket.write(encodeRequest(api, { version, correlationId, clientId: CLIENT_ID }, request));
    this.#socket.setTimeout(SILENCE_TIMEOUT_MS);
    return new Promise((resolve, reject) => {
      const accept = (frame: Buffer): void => {
        const reply = decodeReply(api, version, frame);
        if (reply.correlationId !== correlationId) throw new MalformedError('a reply to another request');
        resolve(reply.response);
      };
      this.#calls.push({ accept, reject });
    });
  }

  #receive(chunk: Buffer): void {
    this.#unread.push(chunk);
    this.#unreadBytes += chunk.length;
    try {
      for (let frame; (frame = this.#nextFrame()); this.#calls.shift()) {
        const [call] = this.#calls;
        if (!call) throw new MalformedError('a reply to no request');
        call.accept(frame);
      }
      if (this.#calls.length === 0) this.#socket.setTimeout(0);
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      this.#fail(NOT_KAFKA);
    }
  }

  /** Less its size. Its bytes are never reused, so the records in a reply stay good. */
  #nextFrame(): Buffer | undefined {
    if (this.#unreadBytes < SIZE_BYTES) return undefined;
    const frameBytes = Buffer.concat(this.#unread, SIZE_BYTES).readUInt32BE();
    if (frameBytes > (this.#versions ? MAX_REPLY_BYTES : MAX_FIRST_REPLY_BYTES))
      throw new MalformedError('an impossible size');
    const end = SIZE_BYTES + frameBytes;
    if (this.#unreadBytes < end) return undefined;
    const bytes = Buffer.concat(this.#unread);
    this.#unreadBytes -= end;
    this.#unread = this.#unreadBytes > 0 ? [bytes.subarray(end)] : [];
    return bytes.subarray(SIZE_BYTES, end);
  }

  #fail(reason: string): void {
    const { address } = this;
    // Kafka hangs up on plaintext at a TLS port, and on a client that does not log in.
    const isShutOut = reason === NOT_KAFKA || (reason === CLOSED && this.#calls.length > 0);
    const fix = isShutOut ? 'check that a broker runs there, without TLS or SASL' : this.#options.fix;
    this.#failure ??= new ConnectionError(address, `Cannot reach a broker at ${address}: ${reason}; ${fix}.`);
    this.#socket.destroy();
    for (const call of this.#calls.splice(0)) call.reject(this.#failure);
  }
}
