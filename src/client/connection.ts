import { connect, type Socket } from 'node:net';
import { formatAddress } from '../config/listeners.ts';
import { messageOf } from '../host/errors.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { MalformedError } from '../protocol/errors.ts';
import { decodeResponse, encodeRequest, SIZE_BYTES } from '../protocol/frames.ts';
import { type ApiVersion, ApiVersions } from '../protocol/messages/api-versions.ts';
import { CLIENT_ID } from './client-ids.ts';
import { ClientError, type ClientErrorKind, ConnectionError } from './errors.ts';
import { logIn, refuseCleartext } from './login.ts';
import type { ClientSecurity, Login } from './security.ts';
import { certificateError, connectTls } from './tls.ts';

const OPEN_TIMEOUT_MS = 4000;
/** The value for the `timeoutMs` field of the requests that have one. */
export const BROKER_TIMEOUT_MS = 10_000;
const IDLE_TIMEOUT_MS = BROKER_TIMEOUT_MS + 5000;
/**
 * The size limit for a connection's first response. It detects a server that is not Kafka: the first bytes from an
 * HTTP, TLS or SSH server, read as a size field, give a far larger size.
 */
const MAX_FIRST_RESPONSE_BYTES = 64 * 1024;
const MAX_RESPONSE_BYTES = 1024 * 1024 * 1024;
/** After this fraction of a SASL session's lifetime, the next call re-authenticates first (KIP-368). */
const REAUTHENTICATION_POINT = 0.8;

const NOT_TLS = 'it does not answer in TLS';
const NOT_KAFKA = "it does not answer in Kafka's protocol";
const NO_ANSWER = `no answer in ${OPEN_TIMEOUT_MS / 1000} s`;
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
  /** The highest version that the caller can send, by API key. Other APIs use the codec's highest version. */
  readonly maxVersions?: ReadonlyMap<number, number>;
  /**
   * Whether the address came from the cluster's metadata, and not from the user. An error then reports an unreachable
   * advertised address, and not an unreachable bootstrap address.
   */
  readonly isAdvertised?: boolean;
  readonly security: ClientSecurity;
  readonly clientId?: string;
  /** A call fails if no byte arrives for this long. */
  readonly idleTimeoutMs?: number;
}

interface InFlightRequest {
  /** Decodes the response and resolves the call. Throws MalformedError. */
  accept(frame: Buffer): void;
  reject(error: Error): void;
}

/**
 * A connection to one broker. Calls may overlap, and are answered in order. After the connection has failed,
 * every call rejects with the same error.
 */
export class Connection {
  /** The broker's address, as `host:port`. */
  readonly address: string;
  /**
   * Resolves once the broker has answered ApiVersions and has accepted the login. `call` waits for this
   * itself.
   */
  readonly opened: Promise<void>;
  readonly #options: Required<ConnectionOptions>;
  readonly #socket: Socket;
  readonly #inFlight: InFlightRequest[] = [];
  #versions: ReadonlyMap<number, ApiVersion> | undefined;
  #failure: Error | undefined;
  /**
   * The step that the connection has yet to complete. It helps to explain why a broker closed the connection.
   */
  #stage: 'tls-handshake' | 'api-versions' | 'first-request' | 'ready';
  /**
   * The re-authentication in progress. Calls wait for it, because no other request may interrupt a SASL
   * exchange.
   */
  #reauthentication: Promise<void> | undefined;
  #reauthenticateAtMs = Infinity;
  #nextCorrelationId = 0;
  #unread: Buffer[] = [];
  #unreadBytes = 0;

  constructor({ host, port }: Address, options: ConnectionOptions) {
    this.address = formatAddress(host, port);
    this.#options = {
      maxVersions: new Map(),
      clientId: CLIENT_ID,
      isAdvertised: false,
      idleTimeoutMs: IDLE_TIMEOUT_MS,
      ...options,
    };
    const { tls } = options.security;
    this.#stage = tls ? 'tls-handshake' : 'api-versions';
    this.#socket = (tls ? connectTls(host, port, tls) : connect({ host, port, noDelay: true }))
      .on('secureConnect', () => (this.#stage = 'api-versions'))
      .on('data', (chunk: Buffer) => this.#receive(chunk))
      .on('timeout', () => this.#fail(`it was silent for ${this.#options.idleTimeoutMs / 1000} s`))
      .on('error', (error: NodeJS.ErrnoException) => {
        const certificateFailure = tls && certificateError(this.address, this.#socket, error, tls);
        if (certificateFailure) this.#closeWith(certificateFailure);
        else this.#fail(SOCKET_FAILURES[error.code ?? ''] ?? error.code ?? messageOf(error));
      })
      .on('close', () => this.#fail(CLOSED));
    this.opened = this.#open();
    // Each `call` reports a failure to open the connection, so this promise must not cause an unhandled rejection.
    this.opened.catch(() => {});
  }

  get isClosed(): boolean {
    return this.#failure !== undefined;
  }

  async supports(api: Api<unknown, unknown>): Promise<boolean> {
    await this.opened;
    return this.#highestCommonVersion(api) !== undefined;
  }

  /** Sends a request. By default it uses the highest version that both the client and the broker support. */
  async call<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version?: number,
  ): Promise<Response> {
    await this.opened;
    const { login } = this.#options.security;
    if (login && performance.now() >= this.#reauthenticateAtMs)
      this.#reauthentication ??= this.#reauthenticate(login);
    if (this.#reauthentication) await this.#reauthentication;
    const response = await this.#send(api, request, version ?? this.#requireVersion(api));
    this.#stage = 'ready';
    return response;
  }

  close(): void {
    this.#fail('the client closed the connection');
  }

  async #open(): Promise<void> {
    const timer = setTimeout(() => this.#fail(NO_ANSWER), OPEN_TIMEOUT_MS);
    // A busy broker can use up much of the time for its TLS handshake, so its first response gets the time anew.
    this.#socket.once('secureConnect', () => timer.refresh());
    try {
      // Every broker supports ApiVersions v0, and the later versions add nothing that this client uses.
      const { apiKeys } = await this.#send(ApiVersions, {}, 0);
      this.#versions = new Map(apiKeys.map((each) => [each.apiKey, each]));
    } finally {
      clearTimeout(timer);
    }
    this.#stage = 'first-request';
    const { login } = this.#options.security;
    if (login)
      await this.#logIn(login).catch((error: unknown) => Promise.reject(this.#closeWith(error as Error)));
  }

  async #logIn(login: Login): Promise<void> {
    refuseCleartext(this.address, this.#socket.remoteAddress, this.#options.security);
    const startMs = performance.now();
    const lifetimeMs = await logIn(this.address, login, (api, request) =>
      this.#send(api, request, this.#requireVersion(api)),
    );
    this.#reauthenticateAtMs = startMs + REAUTHENTICATION_POINT * lifetimeMs;
  }

  async #reauthenticate(login: Login): Promise<void> {
    try {
      await this.#logIn(login);
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      // The credentials may still be valid, because Kafka also refuses a re-authentication that comes too soon. So this
      // throws a ConnectionError, which is retried with a new connection and a new login.
      throw this.#closeWith(new ConnectionError('reauthentication-failed', this.address, error.problem));
    } finally {
      this.#reauthentication = undefined;
    }
  }

  #requireVersion(api: Api<unknown, unknown>): number {
    const version = this.#highestCommonVersion(api);
    if (version !== undefined) return version;
    throw new ClientError(
      'unsupported-broker',
      `${this.address} serves no version of ${api.name} that Ottla sends`,
    );
  }

  #highestCommonVersion({ key, request }: Api<unknown, unknown>): number | undefined {
    const brokerRange = this.#versions?.get(key);
    if (!brokerRange) return undefined;
    const highest = Math.min(
      brokerRange.maxVersion,
      this.#options.maxVersions.get(key) ?? request.maxVersion,
    );
    return highest >= Math.max(brokerRange.minVersion, request.minVersion) ? highest : undefined;
  }

  #send<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version: number,
  ): Promise<Response> {
    if (this.#failure) return Promise.reject(this.#failure);
    const correlationId = this.#nextCorrelationId++ | 0;
    const { clientId, idleTimeoutMs } = this.#options;
    this.#socket.write(encodeRequest(api, { version, correlationId, clientId }, request));
    this.#socket.setTimeout(idleTimeoutMs);
    return new Promise((resolve, reject) => {
      const accept = (frame: Buffer): void => {
        const reply = decodeResponse(api, version, frame);
        if (reply.correlationId !== correlationId) throw new MalformedError('a response to another request');
        resolve(reply.response);
      };
      this.#inFlight.push({ accept, reject });
    });
  }

  #receive(chunk: Buffer): void {
    this.#unread.push(chunk);
    this.#unreadBytes += chunk.length;
    try {
      for (let frame; (frame = this.#nextFrame()); this.#inFlight.shift()) {
        const [call] = this.#inFlight;
        if (!call) throw new MalformedError('a response to no request');
        call.accept(frame);
      }
      if (this.#inFlight.length === 0) this.#socket.setTimeout(0);
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      this.#fail(NOT_KAFKA);
    }
  }

  /**
   * Returns the next complete frame without its size field, if there is one. The frame's memory is never
   * reused, so the records in a response stay valid.
   */
  #nextFrame(): Buffer | undefined {
    if (this.#unreadBytes < SIZE_BYTES) return undefined;
    const frameBytes = Buffer.concat(this.#unread, SIZE_BYTES).readUInt32BE();
    if (frameBytes > (this.#versions ? MAX_RESPONSE_BYTES : MAX_FIRST_RESPONSE_BYTES))
      throw new MalformedError('an impossible size');
    const end = SIZE_BYTES + frameBytes;
    if (this.#unreadBytes < end) return undefined;
    const bytes = Buffer.concat(this.#unread);
    this.#unreadBytes -= end;
    this.#unread = this.#unreadBytes > 0 ? [bytes.subarray(end)] : [];
    return bytes.subarray(SIZE_BYTES, end);
  }

  /**
   * Chooses the kind of error for a failed connection. Kafka closes the connection without an error if a client lacks
   * TLS, a certificate or a login. The stage that the connection had reached shows which of the three is the likely
   * cause.
   */
  #failureKind(reason: string): ClientErrorKind {
    const { isAdvertised, security } = this.#options;
    const { tls, login } = security;
    // A port without TLS may take the handshake for the start of a long request, and wait for the rest.
    const isHandshakeIgnored =
      reason === NO_ANSWER && this.#stage === 'tls-handshake' && !this.#socket.connecting;
    const isRejected =
      isHandshakeIgnored ||
      reason === NOT_KAFKA ||
      reason === NOT_TLS ||
      (reason === CLOSED && this.#inFlight.length > 0);
    if (!isRejected || this.#stage === 'ready')
      return isAdvertised ? 'advertised-address-unreachable' : 'bootstrap-address-unreachable';
    if (this.#stage === 'tls-handshake') return 'rejected-in-tls-handshake';
    if (this.#stage === 'first-request') return login ? 'rejected-with-login' : 'rejected-without-login';
    if (!tls) return 'rejected-without-tls';
    return tls.identity ? 'rejected-with-certificate' : 'rejected-without-certificate';
  }

  #fail(reason: string): void {
    const { address } = this;
    this.#closeWith(
      new ConnectionError(this.#failureKind(reason), address, `Cannot reach ${address}: ${reason}`),
    );
  }

  /**
   * Closes the socket and rejects the requests in flight. Returns the first failure that the connection had.
   */
  #closeWith(failure: Error): Error {
    this.#failure ??= failure;
    this.#socket.destroy();
    for (const call of this.#inFlight.splice(0)) call.reject(this.#failure);
    return this.#failure;
  }
}
