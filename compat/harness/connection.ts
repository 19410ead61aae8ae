import assert from 'node:assert/strict';
import type { Api, Init } from '../../src/protocol/codec/schema.ts';
import { encodeRequest } from '../../src/protocol/frames.ts';
import type { Entry, Subject, Transcript } from './transcript.ts';
import { until } from './wait.ts';
import { checkedReply, CLIENT_ID, ConnectionClosedError, type Wire } from './wire.ts';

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
  readonly #wire: Wire;
  readonly #transcript: Transcript;
  readonly #guard: Guard;

  constructor(label: string, wire: Wire, transcript: Transcript, guard: Guard) {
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
    const frame = this.frame(api, version, request, options);
    this.write(frame);
    return this.#reply(api, version, frame, request, options);
  }

  /** Repeats a request until its reply is the awaited one, and records only that reply. */
  async callUntil<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: Init<NoInfer<Request>>,
    isDone: (reply: Response) => boolean,
    options: CallOptions<NoInfer<Response>> = {},
  ): Promise<Response> {
    const ask = (): Promise<Response> => this.call(api, version, request, { ...options, unrecorded: true });
    const reply = await until(`a reply to ${api.name}`, ask, isDone);
    const entry = this.#entry(api, version, request, options);
    if (entry) entry.reply = options.view ? options.view(reply) : reply;
    return reply;
  }

  /** Encodes a whole request, for a scenario that changes the bytes or writes them in pieces. */
  frame<Request>(
    api: Api<Request, unknown>,
    version: number,
    request: Init<NoInfer<Request>>,
    options: Pick<CallOptions, 'correlationId' | 'clientId'> = {},
  ): Buffer {
    this.#guard(api.name, request);
    const { correlationId = this.#wire.nextCorrelationId(), clientId = CLIENT_ID } = options;
    return encodeRequest(api, { version, correlationId, clientId }, request);
  }

  /** Sends bytes and expects nothing for them. */
  write(bytes: Buffer): void {
    this.#wire.write(bytes);
  }

  /** Reads the response to a frame that was sent with `write`. `version` is the version of the response. */
  replyTo<Response>(frame: Buffer, api: Api<unknown, Response>, version: number): Promise<Response> {
    return this.#reply(api, version, frame, undefined, {});
  }

  /** Sends bytes, and fails unless the broker closes the connection with no reply. */
  async expectClose(bytes: Buffer, api: Subject = { name: 'bytes' }, version = -1): Promise<void> {
    const entry = this.#transcript.add(this.#label, api, version, undefined);
    this.write(bytes);
    entry.reply = await this.#wire.read().then(
      () => 'a reply',
      () => 'closed',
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

  #reply<Response>(
    api: Api<unknown, Response>,
    version: number,
    frame: Buffer,
    request: unknown,
    options: CallOptions<Response>,
  ): Promise<Response> {
    const entry = this.#entry(api, version, request, options);
    const reply = this.#wire.read().then(
      (bytes) => {
        const response = checkedReply(api, version, frame.readInt32BE(8), bytes);
        this.#transcript.masks.learn(this.#label, api.name, response);
        if (entry) entry.reply = options.view ? options.view(response) : response;
        return response;
      },
      (error: unknown) => {
        if (entry) entry.reply = 'closed';
        throw new ConnectionClosedError(`${api.name} v${version} got no reply`, { cause: error });
      },
    );
    // A scenario may end or fail while a call is still waiting, so this prevents an unhandled rejection. A caller that
    // awaits the call still gets the error.
    reply.catch(() => {});
    return reply;
  }
}
