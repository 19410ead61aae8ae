import { connect, type Socket } from 'node:net';
import { formatAddress, isLoopback } from '../config/listeners.ts';
import { messageOf, UserError } from '../host/errors.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { MalformedError } from '../protocol/errors.ts';
import { decodeReply, encodeRequest, SIZE_BYTES } from '../protocol/frames.ts';
import { type ApiVersion, ApiVersions } from '../protocol/messages/api-versions.ts';
import { ConnectionError } from './errors.ts';
import { logIn } from './login.ts';
import type { ClientSecurity, Login } from './security.ts';
import { certificateError, connectTls, identityFix } from './tls.ts';

const CLIENT_ID = 'ottla';
const OPEN_TIMEOUT_MS = 4000;
/** How long a request may ask a broker to work on it. */
export const BROKER_TIMEOUT_MS = 10_000;
const SILENCE_TIMEOUT_MS = BROKER_TIMEOUT_MS + 5000;
/** The greetings of HTTP, TLS and SSH all read as sizes far above this. */
const MAX_FIRST_REPLY_BYTES = 64 * 1024;
const MAX_REPLY_BYTES = 1024 * 1024 * 1024;
/** The part of a session's lifetime after which the next call logs in again. */
const RENEWAL_POINT = 0.8;

const NOT_TLS = 'it does not answer in TLS';
const NOT_KAFKA = "it does not answer in Kafka's protocol";
const CLOSED = 'it closed the connection';
const SOCKET_FAILURES: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'nothing listens there',
  ENOTFOUND: 'no host has that name',
  EAI_AGAIN: 'its name could not be looked up',
  ECONNRESET: CLOSED,
  EPIPE: CLOSED,
  ERR_SSL_WRONG_VERSION_NUMBER: NOT_TLS,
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
  readonly security: ClientSecurity;
  readonly clientId?: string;
  /** How long a call waits for the next byte. */
  readonly silenceMs?: number;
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
  /** Resolves once the broker has said which versions it has, and has taken the login. Calls wait for that by themselves. */
  readonly opened: Promise<void>;
  readonly #options: Required<ConnectionOptions>;
  readonly #socket: Socket;
  readonly #calls: Call[] = [];
  #versions: ReadonlyMap<number, ApiVersion> | undefined;
  #failure: Error | undefined;
  /** How far the connection has come, which tells why a broker hung up. */
  #stage: 'handshake' | 'greeting' | 'greeted' | 'served';
  /** No request may come between those of a login. */
  #renewal: Promise<void> | undefined;
  #renewAtMs = Infinity;
  #nextCorrelationId = 0;
  #unread: Buffer[] = [];
  #unreadBytes = 0;

  constructor({ host, port }: Address, options: ConnectionOptions) {
    this.address = formatAddress(host, port);
    this.#options = { clientId: CLIENT_ID, silenceMs: SILENCE_TIMEOUT_MS, ...options };
    const { tls } = options.security;
    this.#stage = tls ? 'handshake' : 'greeting';
    this.#socket = (tls ? connectTls(host, port, tls) : connect({ host, port, noDelay: true }))
      .on('secureConnect', () => (this.#stage = 'greeting'))
      .on('data', (chunk: Buffer) => this.#receive(chunk))
      .on('timeout', () => this.#fail(`it was silent for ${this.#options.silenceMs / 1000} s`))
      .on('error', (error: NodeJS.ErrnoException) => {
        const refusal = tls && certificateError(this.address, this.#socket, error, tls);
        if (refusal) this.#end(refusal);
        else this.#fail(SOCKET_FAILURES[error.code ?? ''] ?? error.code ?? messageOf(error));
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
    const { login } = this.#options.security;
    if (login && performance.now() >= this.#renewAtMs) this.#renewal ??= this.#renew(login);
    if (this.#renewal) await this.#renewal;
    const response = await this.#send(api, request, version ?? this.#versionOf(api));
    this.#stage = 'served';
    return response;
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
    this.#stage = 'greeted';
    const { login } = this.#options.security;
    if (login) await this.#logIn(login).catch((error: unknown) => Promise.reject(this.#end(error as Error)));
  }

  /**
   * PLAIN and OAUTHBEARER send the secret itself. Each connection is judged by the address that it has reached, since
   * a name can resolve to anything, and a broker on loopback can advertise one that is not.
   */
  #refuseCleartext({ mechanism }: Login): void {
    const { tls, allowsCleartext } = this.#options.security;
    if (tls || allowsCleartext || mechanism.startsWith('SCRAM')) return;
    if (isLoopback(this.#socket.remoteAddress ?? '')) return;
    const [secret, other] =
      mechanism === 'PLAIN' ? ['password', ', choose a SCRAM with --mechanism'] : ['token', ''];
    throw new UserError(
      'OTTLA_CLEARTEXT_LOGIN',
      `Not logging in to ${this.address} by ${mechanism}, since without TLS anyone on the network could read the ${secret}; add --tls or --ca-file${other}, or accept that with --allow-cleartext.`,
    );
  }

  async #logIn(login: Login): Promise<void> {
    this.#refuseCleartext(login);
    const startMs = performance.now();
    const lifetimeMs = await logIn(this.address, login, (api, request) =>
      this.#send(api, request, this.#versionOf(api)),
    );
    this.#renewAtMs = startMs + RENEWAL_POINT * lifetimeMs;
  }

  async #renew(login: Login): Promise<void> {
    try {
      await this.#logIn(login);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      // Kafka also refuses a renewal that comes too soon. A new connection shows whether the login is still good.
      throw this.#end(new ConnectionError(this.address, error.message));
    } finally {
      this.#renewal = undefined;
    }
  }

  #versionOf(api: Api<unknown, unknown>): number {
    const version = this.#sharedVersion(api);
    if (version !== undefined) return version;
    throw new UserError(
      'OTTLA_UNSUPPORTED_BROKER',
      `${this.address} serves no version of ${api.name} that Ottla sends; name a broker of Kafka 2.8 or later, and not a controller.`,
    );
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
    const { clientId, silenceMs } = this.#options;
    this.#socket.write(encodeRequest(api, { version, correlationId, clientId }, request));
    this.#socket.setTimeout(silenceMs);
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

  /** Kafka hangs up without a word on a client that lacks TLS, a certificate or a login. */
  #fixFor(reason: string): string {
    const { fix, security } = this.#options;
    const { tls, login } = security;
    const isShutOut =
      reason === NOT_KAFKA || reason === NOT_TLS || (reason === CLOSED && this.#calls.length > 0);
    if (!isShutOut || this.#stage === 'served') return fix;
    if (this.#stage === 'handshake') return 'check that a broker runs there with TLS, or connect without';
    if (this.#stage === 'greeted')
      return login ? 'its log may say why' : 'if it asks for a login, add --user or --command-config';
    const need = tls
      ? `if it asks who the client is, ${identityFix(tls)}`
      : 'if it has TLS, add --tls or --ca-file';
    return `check that a broker runs there, and ${need}`;
  }

  #fail(reason: string): void {
    const { address } = this;
    this.#end(
      new ConnectionError(
        address,
        `Cannot reach a broker at ${address}: ${reason}; ${this.#fixFor(reason)}.`,
      ),
    );
  }

  /** Gives the first failure. */
  #end(failure: Error): Error {
    this.#failure ??= failure;
    this.#socket.destroy();
    for (const call of this.#calls.splice(0)) call.reject(this.#failure);
    return this.#failure;
  }
}
