/**
 * One connection's way into a SASL listener.
 *
 *   ApiVersions (may be left out), SaslHandshake, tokens until the mechanism decides, then any request.
 *
 * After handshake v0 tokens are bare frames, and after v1 they are in SaslAuthenticate. A connection dispatches one
 * frame at a time, so what is sent behind a login waits for its outcome.
 */
import type { SaslSettings } from '../../config/security/sasl.ts';
import type { Clock, Timer } from '../../host/clock.ts';
import { joinChunks } from '../../host/disk.ts';
import type { Logger } from '../../host/logger.ts';
import type { Connection } from '../../network/connection.ts';
import { DISCONNECT, type Dispatch, type Reply } from '../../network/dispatch.ts';
import { Reader } from '../../protocol/codec/reader.ts';
import { type Api, hasVersion, type Init } from '../../protocol/codec/schema.ts';
import { ErrorCode, MalformedError } from '../../protocol/errors.ts';
import { encodeReply, readRequestBody, readRequestHeader, SIZE_BYTES } from '../../protocol/frames.ts';
import { ApiVersions } from '../../protocol/messages/api-versions.ts';
import { SaslAuthenticate } from '../../protocol/messages/sasl-authenticate.ts';
import { SaslHandshake } from '../../protocol/messages/sasl-handshake.ts';
import { type Acceptance, type Exchange, type Mechanism, type Refusal, refused } from './exchange.ts';

const LOGIN_TIMEOUT_MS = 10_000;
/** The longest login has five: ApiVersions twice, the handshake and two tokens. */
const MAX_LOGIN_FRAMES = 8;
const MIN_RELOGIN_INTERVAL_MS = 1000;
/** Of what a client chose, in a log line or a message. */
const LONGEST_TEXT = 200;
/** In an ApiVersions reply, after the size and the correlation id. */
const ERROR_CODE_POSITION = 8;

export interface Offer {
  readonly begin: Mechanism;
  readonly maxSessionMs: number | undefined;
}

/** What the connections of one listener share. */
export interface Gate {
  readonly settings: SaslSettings;
  readonly offers: ReadonlyMap<string, Offer>;
  readonly dispatch: Dispatch;
  readonly clock: Clock;
  readonly logger: Logger;
}

interface Attempt {
  readonly offer: Offer;
  readonly exchange: Exchange;
  readonly hasBareTokens: boolean;
}

interface Session {
  readonly mechanism: string | undefined;
  /** On the monotonic clock. Undefined if it never ends. */
  readonly endMs: number | undefined;
}

interface Call<Request, Response> {
  readonly request: Request;
  readonly version: number;
  readonly reply: (response: Init<Response>) => Reply;
}

function keyOf(frame: Buffer): number | undefined {
  return frame.length < 2 ? undefined : frame.readInt16BE(0);
}

function readCall<Request, Response>(api: Api<Request, Response>, frame: Buffer): Call<Request, Response> {
  const reader = new Reader(frame);
  const { version, correlationId } = readRequestHeader(reader);
  if (!hasVersion(api.request, version)) throw new MalformedError(`${api.name} v${version} is not served`);
  return {
    request: readRequestBody(api, version, reader),
    version,
    reply: (response) => encodeReply(api, version, correlationId, response),
  };
}

function bareFrame(bytes: Buffer): Reply {
  const size = Buffer.alloc(SIZE_BYTES);
  size.writeInt32BE(bytes.length);
  return [Buffer.concat([size, bytes])];
}

export class Login {
  readonly #gate: Gate;
  readonly #connection: Connection;
  /** The last login that succeeded. It lets requests through only while no other is under way. */
  #session: Session | undefined;
  #isUnderWay = false;
  #deadline: Timer | undefined;
  #frameCount = 0;
  #hasVersions = false;
  #mechanism: string | undefined;
  #attempt: Attempt | undefined;
  #isLogged = false;
  #reloginAtMs = -Infinity;

  constructor(gate: Gate, connection: Connection) {
    this.#gate = gate;
    this.#connection = connection;
    this.#begin();
    connection.peer.onClose(() => this.#deadline?.cancel());
  }

  readonly dispatch: Dispatch = (frame, peer) => {
    if (this.#isUnderWay) return this.#advance(frame);
    const endMs = this.#session?.endMs;
    if (endMs !== undefined) {
      const nowMs = this.#gate.clock.monotonicMs();
      if (keyOf(frame) === SaslHandshake.key && nowMs - this.#reloginAtMs >= MIN_RELOGIN_INTERVAL_MS) {
        this.#reloginAtMs = nowMs;
        this.#begin();
        return this.#advance(frame);
      }
      if (nowMs > endMs) return this.#drop('its session has ended, and it did not log in again');
    }
    return this.#gate.dispatch(frame, peer);
  };

  #begin(): void {
    const { clock, settings } = this.#gate;
    this.#isUnderWay = true;
    this.#frameCount = 0;
    this.#connection.limitFrames({ bytes: settings.maxFrameBytes, setting: 'sasl.server.max.receive.size' });
    if (this.#connection.peer.isClosed) return;
    this.#deadline = clock.after(LOGIN_TIMEOUT_MS, () => {
      this.#drop(`it did not log in within ${LOGIN_TIMEOUT_MS / 1000} s`);
      this.#connection.close();
    });
  }

  #advance(frame: Buffer): Reply | Promise<Reply> {
    if (++this.#frameCount > MAX_LOGIN_FRAMES)
      return this.#drop('it sent too many requests before its login');
    if (this.#attempt) return this.#takeToken(this.#attempt, frame);
    const key = keyOf(frame);
    if (key === SaslHandshake.key) return this.#shakeHands(frame);
    if (key === ApiVersions.key && !this.#hasVersions) return this.#tellVersions(frame);
    return this.#drop('it sent a request before its login; check that the client is set up for SASL');
  }

  async #tellVersions(frame: Buffer): Promise<Reply> {
    const reply = await this.#gate.dispatch(frame, this.#connection.peer);
    // A client that was refused may ask again, at another version.
    if (reply !== DISCONNECT && reply.length > 0)
      this.#hasVersions = joinChunks(reply).readInt16BE(ERROR_CODE_POSITION) === ErrorCode.NONE;
    return reply;
  }

  #shakeHands(frame: Buffer): Reply | Promise<Reply> {
    const { request, version, reply } = readCall(SaslHandshake, frame);
    const mechanisms = [...this.#gate.offers.keys()];
    const offer = this.#gate.offers.get(request.mechanism);
    this.#mechanism = request.mechanism;
    if (!offer) {
      return this.#refuse(
        refused(undefined, `the listener offers only ${mechanisms.join(', ')}`),
        reply({ errorCode: ErrorCode.UNSUPPORTED_SASL_MECHANISM, mechanisms }),
      );
    }
    this.#attempt = { offer, exchange: offer.begin(), hasBareTokens: version === 0 };
    return reply({ mechanisms });
  }

  async #takeToken({ offer, exchange, hasBareTokens }: Attempt, frame: Buffer): Promise<Reply> {
    if (this.#session && this.#session.mechanism !== this.#mechanism)
      return this.#refuse(refused(undefined, 'it logged in again by another mechanism'), []);
    if (!hasBareTokens && keyOf(frame) !== SaslAuthenticate.key) return this.#refuseOutOfTurn(frame);
    const call = hasBareTokens ? undefined : readCall(SaslAuthenticate, frame);

    let step = await exchange((call?.request.authBytes ?? frame).toString());
    if (step.kind === 'accepted') step = this.#changeOfUser(step) ?? step;
    if (step.kind === 'refused') {
      const errorMessage =
        step.message?.slice(0, 3 * LONGEST_TEXT) ??
        `Authentication failed during ${this.#session ? 're-' : ''}authentication due to invalid credentials with SASL mechanism ${this.#mechanism}`;
      const errorCode = ErrorCode.SASL_AUTHENTICATION_FAILED;
      return this.#refuse(step, call?.reply({ errorCode, errorMessage }) ?? []);
    }
    if (step.kind === 'challenge' && step.refusal) this.#log(step.refusal);
    const sessionLifetimeMs = step.kind === 'accepted' ? this.#admit(step, offer) : 0n;
    return call?.reply({ authBytes: step.bytes, sessionLifetimeMs }) ?? bareFrame(step.bytes);
  }

  #changeOfUser({ user }: Acceptance): Refusal | undefined {
    const { principal } = this.#connection.peer;
    if (!this.#session || principal === `User:${user}`) return undefined;
    const message = `Cannot change principals during re-authentication from ${principal.replace(':', '.')}: User.${user}`;
    return refused(user, 'the connection belongs to another user', message);
  }

  /** Returns the session's lifetime, or 0 if it has no end. */
  #admit({ user, lifetimeMs = Infinity }: Acceptance, { maxSessionMs = Infinity }: Offer): bigint {
    const shorterMs = Math.min(lifetimeMs, maxSessionMs);
    const hasEnd = shorterMs !== Infinity;
    const sessionMs = Math.min(Math.max(0, Math.floor(shorterMs)), Number.MAX_SAFE_INTEGER);
    const endMs = hasEnd ? this.#gate.clock.monotonicMs() + sessionMs : undefined;
    this.#session = { mechanism: this.#mechanism, endMs };
    this.#isUnderWay = false;
    this.#isLogged = false;
    this.#attempt = undefined;
    this.#deadline?.cancel();
    this.#connection.limitFrames(undefined);
    this.#connection.peer.principal = `User:${user}`;
    return hasEnd ? BigInt(sessionMs) : 0n;
  }

  #refuseOutOfTurn(frame: Buffer): Promise<Reply> {
    const errorCode = ErrorCode.ILLEGAL_SASL_STATE;
    const key = keyOf(frame);
    let reply: Reply = [];
    if (key === SaslHandshake.key) reply = readCall(SaslHandshake, frame).reply({ errorCode });
    if (key === ApiVersions.key) reply = readCall(ApiVersions, frame).reply({ errorCode });
    return this.#refuse(refused(undefined, 'it sent another request in the middle of its login'), reply);
  }

  /** The answer is held back, which slows down guessing. Nothing more is read, and the connection closes behind it. */
  #refuse(refusal: Refusal, reply: Reply): Promise<Reply> {
    const { clock, settings } = this.#gate;
    this.#log(refusal);
    this.#deadline?.cancel();
    return new Promise((resolve) => {
      const timer = clock.after(settings.failureDelayMs, () => this.#connection.closeWith(reply));
      this.#connection.peer.onClose(() => {
        timer.cancel();
        resolve(DISCONNECT);
      });
    });
  }

  #drop(reason: string): Reply {
    this.#log(refused(undefined, reason));
    return DISCONNECT;
  }

  /** Once for a login, though a mechanism may take two steps to refuse it. */
  #log({ user, reason }: Refusal): void {
    if (this.#isLogged) return;
    this.#isLogged = true;
    const { principal, remoteAddress, listenerName } = this.#connection.peer;
    const known = this.#session && principal;
    const fields = {
      principal: (user === undefined ? known : `User:${user}`)?.slice(0, LONGEST_TEXT),
      client: remoteAddress,
      listener: listenerName,
      mechanism: this.#mechanism?.slice(0, LONGEST_TEXT),
      reason: reason.slice(0, LONGEST_TEXT),
    };
    this.#gate.logger.warn(fields, 'Refused a login');
  }
}
