import { joinChunks } from '../host/disk.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { KafkaError } from '../protocol/errors.ts';
import { decodeReply, encodeRequest, SIZE_BYTES } from '../protocol/frames.ts';
import { DISCONNECT, type Dispatch } from './dispatch.ts';
import { NO_LISTENER, OwnedPeer } from './peer.ts';

/** Calls to one node, wherever it runs. They may overlap, and then take effect in any order. */
export interface Channel {
  /** Rejects with `NETWORK_EXCEPTION` if no answer comes. The request may have taken effect all the same. */
  call<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version?: number,
  ): Promise<Response>;
  /** Ends the calls that wait. */
  close(): void;
}

/** The way to a broker, if there is one now. */
export type ChannelTo = (nodeId: number) => Channel | undefined;

export function unreachable(why: string): KafkaError {
  return new KafkaError('NETWORK_EXCEPTION', why);
}

export function isUnreachable(error: unknown): error is KafkaError {
  return error instanceof KafkaError && error.errorName === 'NETWORK_EXCEPTION';
}

/** For `catch`: a call that got no answer gives undefined. */
export function unanswered(error: unknown): undefined {
  if (isUnreachable(error)) return undefined;
  throw error;
}

/** Calls to a node in this process. They pass through the codec, so both ends see just what a socket would carry. */
export class LocalChannel implements Channel {
  readonly #dispatch: Dispatch;
  readonly #peer = new OwnedPeer(NO_LISTENER, '', '');

  constructor(dispatch: Dispatch) {
    this.#dispatch = dispatch;
  }

  async call<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version: number = api.request.maxVersion,
  ): Promise<Response> {
    const frame = encodeRequest(api, { version, correlationId: 0, clientId: null }, request);
    const chunks = await this.#dispatch(frame.subarray(SIZE_BYTES), this.#peer);
    if (chunks === DISCONNECT) throw unreachable('The node hung up.');
    return decodeReply(api, version, joinChunks(chunks).subarray(SIZE_BYTES)).response;
  }

  close(): void {
    this.#peer.close();
  }
}
