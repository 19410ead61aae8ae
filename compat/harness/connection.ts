import assert from 'node:assert/strict';
import { messageOf } from '../../src/host/errors.ts';
import type { Api, Init } from '../../src/protocol/codec/schema.ts';
import { encodeRequest } from '../../src/protocol/frames.ts';
import { CannotRunError, NotAdvertisedError } from './target.ts';
import type { Entry, Subject, Transcript } from './transcript.ts';
import { until } from './wait.ts';
import { CLIENT_ID, ConnectionClosedError, type Transport } from './wire.ts';

export interface CallOptions<Response = unknown> {
  correlationId?: number;
  clientId?: string | null;
  /** Leaves the call out of the transcript. Use this for set-up, and for responses that depend on a race. */
  unrecorded?: boolean;
  /** Selects what the transcript keeps of the response, for when each broker may choose a part of it freely. */
  view?: (reply: Response) => unknown;
}

/** Throws if the request would change something that is not the scenario's own. */
export type Guard = (api: string, request: unknown) => void;

/** A scenario's raw client. Calls that are not awaited in between are pipelined. */
export class Connection {
  readonly #label: string;
  readonly #wire: Transport;
  readonly #transcript: Transcript;
  readonly #guard: Guard;
  readonly #patienceMs: number | undefined;

  constructor(label: string, wire: Transport, transcript: Transcript, guard: Guard, patienceMs?: number) {
    this.#patienceMs = patienceMs;
    this.#label = label;
    this.#wire = wire;
    this.#transcript = transcript;
    this.#guard = guard;
  }

  call<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: Init<NoInfer<Request>>,
    options: CallOptions<NoInfer<Response>> = {},
  ): Promise<Response> {
    const sent = this.#wire.versionFor(api, version, request);
    const frame = this.frame(api, sent, request, options);
    return this.#record(api, sent, request, options, this.#wire.exchange(api, sent, frame, request));
  }

  /** Repeats a request until its reply is the awaited one, and records only the last reply. */
  async callUntil<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: Init<NoInfer<Request>>,
    isDone: (reply: Response) => boolean,
    options: CallOptions<NoInfer<Response>> = {},
  ): Promise<Response> {
    let last: Response | undefined;
    const ask = async (): Promise<Response> =>
      (last = await this.call(api, version, request, { ...options, unrecorded: true }));
    try {
      return await until(`a reply to ${api.name}`, ask, isDone, this.#patienceMs);
    } finally {
      if (last !== undefined) {
        const entry = this.#entry(api, this.#wire.versionFor(api, version, request), request, options);
        if (entry) entry.reply = options.view ? options.view(last) : last;
      }
    }
  }

  /** Encodes a whole request, for a scenario that changes the bytes or writes them in pieces. */
  frame<Request>(
    api: Api<Request, unknown>,
    version: number,
    request: Init<NoInfer<Request>>,
    options: Pick<CallOptions, 'correlationId' | 'clientId'> = {},
  ): Buffer {
    this.#guard(api.name, request);
    if (this.#wire.versionFor(api, version, request) !== version) throw new NotAdvertisedError(api, version);
    const { correlationId = this.#wire.nextCorrelationId(), clientId = CLIENT_ID } = options;
    return encodeRequest(api, { version, correlationId, clientId }, request);
  }

  /** Sends bytes and expects nothing for them. */
  write(bytes: Buffer): void {
    this.#wire.write(bytes);
  }

  /** Reads the response to a frame that was sent with `write`. `version` is the version of the response. */
  replyTo<Response>(frame: Buffer, api: Api<unknown, Response>, version: number): Promise<Response> {
    return this.#record(api, version, undefined, {}, this.#wire.replyTo(frame, api, version));
  }

  /** Sends bytes, and fails unless the broker closes the connection with no reply. */
  async expectClose(bytes: Buffer, api: Subject = { name: 'bytes' }, version = -1): Promise<void> {
    const entry = this.#transcript.add(this.#label, api, version, undefined);
    this.write(bytes);
    entry.reply = await this.#wire.read().then(
      () => 'a reply',
      (error: unknown) => {
        if (error instanceof ConnectionClosedError) return 'closed';
        throw error;
      },
    );
    assert.equal(
      entry.reply,
      'closed',
      `The broker answered ${bytes.toString('hex', 0, 16)}... and did not close`,
    );
  }

  close(): void {
    this.#wire.close();
  }

  #entry(api: Subject, version: number, request: unknown, options: CallOptions<never>): Entry | undefined {
    return options.unrecorded ? undefined : this.#transcript.add(this.#label, api, version, request);
  }

  #record<Response>(
    api: Api<unknown, Response>,
    version: number,
    request: unknown,
    options: CallOptions<Response>,
    awaited: Promise<Response>,
  ): Promise<Response> {
    const entry = this.#entry(api, version, request, options);
    const label = this.#transcript.scoped(this.#label);
    const reply = awaited.then(
      (response) => {
        this.#transcript.masks.learn(label, api.name, response);
        // If the view throws, because the response lacks what it reads, the transcript keeps the whole response.
        if (entry) entry.reply = response;
        if (entry && options.view) entry.reply = options.view(response);
        return response;
      },
      (error: unknown) => {
        if (error instanceof CannotRunError) throw error;
        const isClosed = error instanceof ConnectionClosedError;
        if (entry) entry.reply = isClosed ? 'closed' : `malformed: ${messageOf(error).split('\n')[0]}`;
        throw isClosed
          ? new ConnectionClosedError(`${api.name} v${version} got no reply`, { cause: error })
          : error;
      },
    );
    // A scenario may end or fail while a call is still waiting, so this prevents an unhandled rejection. A caller that
    // awaits the call still gets the error.
    reply.catch(() => {});
    return reply;
  }
}
