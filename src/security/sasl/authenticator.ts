/**
 * Authenticates one connection to a SASL listener, like Kafka's SaslServerAuthenticator.
 *
 *   ApiVersions (optional) -> SaslHandshake -> tokens, until the mechanism decides -> any request
 *
 * After SaslHandshake v0 the tokens are raw frames. After v1 they are wrapped in SaslAuthenticate (KIP-152). If the
 * session expires, the client can re-authenticate with another SaslHandshake (KIP-368). A connection dispatches one
 * frame at a time, so requests that are pipelined behind an authentication wait for its outcome.
 */
import type { SaslSettings } from '../../config/security/sasl.ts';
import type { Clock, Timer } from '../../host/clock.ts';
import { joinChunks } from '../../host/disk.ts';
import type { Logger } from '../../host/logger.ts';
import { quote } from '../../host/wording.ts';
import type { Connection } from '../../network/connection.ts';
import { DISCONNECT, type Dispatch, type Reply } from '../../network/dispatch.ts';
import type { ConnectionEvents, RequestLabel } from '../../network/events.ts';
import { ErrorCode, type ErrorName } from '../../protocol/errors.ts';
import { ApiVersions } from '../../protocol/messages/api-versions.ts';
import { SaslAuthenticate } from '../../protocol/messages/sasl-authenticate.ts';
import { SaslHandshake } from '../../protocol/messages/sasl-handshake.ts';
import {
  type AuthSuccess,
  type Exchange,
  type Mechanism,
  type AuthFailure,
  authFailure,
} from './exchange.ts';
import { rawFrame, readApiKey, readCall } from './login-frames.ts';

const LOGIN_TIMEOUT_MS = 10_000;
/**
 * The most frames that a client may send before it is authenticated. The longest valid authentication has five:
 * ApiVersions twice, the handshake and two tokens.
 */
const MAX_LOGIN_FRAMES = 8;
const MIN_RELOGIN_INTERVAL_MS = 1000;
/** Text from a client is cut to this length in log lines. */
const MAX_TEXT_LENGTH = 200;
/** The position of the error code in an ApiVersions response, after the size and the correlation id. */
const ERROR_CODE_POSITION = 8;

/** A mechanism that is enabled on a listener, with its `connections.max.reauth.ms`. */
export interface EnabledMechanism {
  readonly begin: Mechanism;
  readonly maxSessionMs: number | undefined;
}

/** The settings and mechanisms that all the connections of one SASL listener share. */
export interface SaslListener {
  readonly settings: SaslSettings;
  readonly enabledMechanisms: ReadonlyMap<string, EnabledMechanism>;
  readonly dispatch: Dispatch;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly events: ConnectionEvents | undefined;
}

interface Attempt {
  readonly enabledMechanism: EnabledMechanism;
  readonly exchange: Exchange;
  readonly usesRawTokens: boolean;
}

interface Session {
  readonly mechanism: string | undefined;
  /** When the session expires, on the monotonic clock, or undefined if it never does. */
  readonly endMs: number | undefined;
}

export class SaslServerAuthenticator {
  readonly #listener: SaslListener;
  readonly #connection: Connection;
  /** The last successful authentication. Requests pass only while no re-authentication is in progress. */
  #session: Session | undefined;
  #isAuthenticating = false;
  #deadline: Timer | undefined;
  #frameCount = 0;
  #hasVersions = false;
  #mechanism: string | undefined;
  #attempt: Attempt | undefined;
  #isLogged = false;
  #reloginAtMs = -Infinity;

  constructor(listener: SaslListener, connection: Connection) {
    this.#listener = listener;
    this.#connection = connection;
    this.#begin();
    connection.peer.onClose(() => this.#deadline?.cancel());
  }

  readonly dispatch: Dispatch = (frame, peer) => {
    if (this.#isAuthenticating) return this.#handleLoginFrame(frame);
    const endMs = this.#session?.endMs;
    if (endMs !== undefined) {
      const nowMs = this.#listener.clock.monotonicMs();
      if (readApiKey(frame) === SaslHandshake.key && nowMs - this.#reloginAtMs >= MIN_RELOGIN_INTERVAL_MS) {
        this.#reloginAtMs = nowMs;
        this.#begin();
        return this.#handleLoginFrame(frame);
      }
      if (nowMs > endMs)
        return this.#disconnect('the session expired, and the client did not re-authenticate');
    }
    return this.#listener.dispatch(frame, peer);
  };

  #begin(): void {
    const { clock, settings } = this.#listener;
    this.#isAuthenticating = true;
    this.#frameCount = 0;
    this.#connection.limitFrames({ bytes: settings.maxFrameBytes, setting: 'sasl.server.max.receive.size' });
    if (this.#connection.peer.isClosed) return;
    this.#deadline = clock.after(LOGIN_TIMEOUT_MS, () => {
      this.#disconnect(`the client did not log in within ${LOGIN_TIMEOUT_MS / 1000} s`);
      this.#connection.close();
    });
  }

  #handleLoginFrame(frame: Buffer): Reply | Promise<Reply> {
    if (++this.#frameCount > MAX_LOGIN_FRAMES)
      return this.#disconnect('the client sent too many requests before logging in');
    if (this.#attempt) return this.#handleToken(this.#attempt, frame);
    const key = readApiKey(frame);
    if (key === SaslHandshake.key) return this.#handleHandshake(frame);
    if (key === ApiVersions.key && !this.#hasVersions) return this.#handleApiVersions(frame);
    return this.#disconnect('the client sent a request before logging in; check that it is set up for SASL');
  }

  async #handleApiVersions(frame: Buffer): Promise<Reply> {
    const reply = await this.#listener.dispatch(frame, this.#connection.peer);
    // After an error, the client may send ApiVersions again at another version.
    if (reply !== DISCONNECT && reply.length > 0)
      this.#hasVersions = joinChunks(reply).readInt16BE(ERROR_CODE_POSITION) === ErrorCode.NONE;
    return reply;
  }

  #handleHandshake(frame: Buffer): Reply | Promise<Reply> {
    const { request, label, reply } = readCall(SaslHandshake, frame);
    const mechanisms = [...this.#listener.enabledMechanisms.keys()];
    const enabledMechanism = this.#listener.enabledMechanisms.get(request.mechanism);
    this.#mechanism = request.mechanism;
    if (!enabledMechanism) {
      return this.#fail(
        authFailure(undefined, `the listener offers only ${mechanisms.join(', ')}`),
        reply({ errorCode: ErrorCode.UNSUPPORTED_SASL_MECHANISM, mechanisms }),
        label,
        'UNSUPPORTED_SASL_MECHANISM',
      );
    }
    this.#attempt = {
      enabledMechanism,
      exchange: enabledMechanism.begin(),
      usesRawTokens: label.version === 0,
    };
    this.#listener.events?.onLoginRequest(this.#connection.peer, label);
    return reply({ mechanisms });
  }

  async #handleToken({ enabledMechanism, exchange, usesRawTokens }: Attempt, frame: Buffer): Promise<Reply> {
    if (this.#session && this.#session.mechanism !== this.#mechanism)
      return this.#fail(authFailure(undefined, 'the client re-authenticated with a different mechanism'), []);
    if (!usesRawTokens && readApiKey(frame) !== SaslAuthenticate.key)
      return this.#failUnexpectedRequest(frame);
    const call = usesRawTokens ? undefined : readCall(SaslAuthenticate, frame);

    let step = await exchange((call?.request.authBytes ?? frame).toString());
    if (step.kind === 'accepted') step = this.#checkSamePrincipal(step) ?? step;
    if (step.kind === 'failed') {
      const errorMessage =
        step.message?.slice(0, 3 * MAX_TEXT_LENGTH) ??
        `Authentication failed during ${this.#session ? 're-' : ''}authentication due to invalid credentials with SASL mechanism ${this.#mechanism}`;
      const errorCode = ErrorCode.SASL_AUTHENTICATION_FAILED;
      return this.#fail(step, call?.reply({ errorCode, errorMessage }) ?? [], call?.label);
    }
    if (step.kind === 'challenge' && step.failure) this.#log(step.failure, call?.label);
    const sessionLifetimeMs = step.kind === 'accepted' ? this.#startSession(step, enabledMechanism) : 0n;
    if (call && !this.#isLogged) this.#listener.events?.onLoginRequest(this.#connection.peer, call.label);
    return call?.reply({ authBytes: step.bytes, sessionLifetimeMs }) ?? rawFrame(step.bytes);
  }

  #checkSamePrincipal({ user }: AuthSuccess): AuthFailure | undefined {
    const { principal } = this.#connection.peer;
    if (!this.#session || principal === `User:${user}`) return undefined;
    const message = `Cannot change principals during re-authentication from ${principal.replace(':', '.')}: User.${user}`;
    return authFailure(user, 'the connection belongs to another user', message);
  }

  /** Starts the session, and returns its lifetime in milliseconds, or 0 if it does not expire. */
  #startSession(
    { user, lifetimeMs = Infinity, isDelegated }: AuthSuccess,
    { maxSessionMs = Infinity }: EnabledMechanism,
  ): bigint {
    const shorterMs = Math.min(lifetimeMs, maxSessionMs);
    const expires = shorterMs !== Infinity;
    const sessionMs = Math.min(Math.max(0, Math.floor(shorterMs)), Number.MAX_SAFE_INTEGER);
    const endMs = expires ? this.#listener.clock.monotonicMs() + sessionMs : undefined;
    this.#session = { mechanism: this.#mechanism, endMs };
    this.#isAuthenticating = false;
    this.#isLogged = false;
    this.#attempt = undefined;
    this.#deadline?.cancel();
    this.#connection.limitFrames(undefined);
    this.#connection.peer.principal = `User:${user}`;
    this.#connection.peer.login = isDelegated ? 'delegation token' : 'sasl';
    return expires ? BigInt(sessionMs) : 0n;
  }

  #failUnexpectedRequest(frame: Buffer): Promise<Reply> {
    const errorCode = ErrorCode.ILLEGAL_SASL_STATE;
    const key = readApiKey(frame);
    let reply: Reply = [];
    if (key === SaslHandshake.key) reply = readCall(SaslHandshake, frame).reply({ errorCode });
    if (key === ApiVersions.key) reply = readCall(ApiVersions, frame).reply({ errorCode });
    return this.#fail(
      authFailure(undefined, 'the client sent another request in the middle of its login'),
      reply,
      undefined,
      'ILLEGAL_SASL_STATE',
    );
  }

  /**
   * Sends the failure after a delay that slows down password guessing (KIP-306), and then closes the connection. No
   * further request is read.
   */
  #fail(failure: AuthFailure, reply: Reply, request?: RequestLabel, error?: ErrorName): Promise<Reply> {
    const { clock, settings } = this.#listener;
    this.#log(failure, request, error);
    this.#deadline?.cancel();
    return new Promise((resolve) => {
      const timer = clock.after(settings.failureDelayMs, () => this.#connection.closeWith(reply));
      this.#connection.peer.onClose(() => {
        timer.cancel();
        resolve(DISCONNECT);
      });
    });
  }

  #disconnect(reason: string): Reply {
    this.#log(authFailure(undefined, reason));
    return DISCONNECT;
  }

  /** Logs only the first failure of an authentication, because OAUTHBEARER reports a failure in two steps. */
  #log(
    { user, reason }: AuthFailure,
    request?: RequestLabel,
    error: ErrorName = 'SASL_AUTHENTICATION_FAILED',
  ): void {
    if (this.#isLogged) return;
    this.#isLogged = true;
    const { principal, remoteAddress, listenerName } = this.#connection.peer;
    const known = this.#session && principal;
    const fields = {
      principal: (user === undefined ? known : `User:${user}`)?.slice(0, MAX_TEXT_LENGTH),
      client: remoteAddress,
      listener: listenerName,
      mechanism: this.#mechanism?.slice(0, MAX_TEXT_LENGTH),
      reason: reason.slice(0, MAX_TEXT_LENGTH),
    };
    this.#listener.logger.warn(fields, 'Refused a login');
    const who = user === undefined ? '' : ` as ${quote(user)}`;
    const how = this.#mechanism === undefined ? '' : ` with ${quote(this.#mechanism)}`;
    this.#listener.events?.onConnectionFailure(this.#connection.peer, {
      error,
      reason: how ? `the login${who}${how} failed: ${reason}` : reason,
      request,
      principal: fields.principal,
    });
  }
}
