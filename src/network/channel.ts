import { joinChunks } from '../host/disk.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { KafkaError } from '../protocol/errors.ts';
import { decodeResponse, encodeRequest, SIZE_BYTES } from '../protocol/frames.ts';
import { DISCONNECT, type Dispatch } from './dispatch.ts';
import { NO_LISTENER, MutablePeer } from './peer.ts';

/**
 * Sends requests to one node, in this process or over the network. Calls may overlap, and then take effect in any
 * order.
 */
export interface Channel {
  /** Rejects with `NETWORK_EXCEPTION` if no response arrives. The request may still have taken effect. */
  call<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version?: number,
  ): Promise<Response>;
  /** Ends the calls that are still waiting for a response. */
  close(): void;
}

/** Returns the channel to a broker, or undefined if there is none at present. */
export type ChannelLookup = (nodeId: number) => Channel | undefined;

export function unreachableError(why: string): KafkaError {
  return new KafkaError('NETWORK_EXCEPTION', why);
}

export function isUnreachable(error: unknown): error is KafkaError {
  return error instanceof KafkaError && error.errorName === 'NETWORK_EXCEPTION';
}

/** A `catch` handler that turns `NETWORK_EXCEPTION` into undefined, and rethrows any other error. */
export function ignoreUnreachable(error: unknown): undefined {
  if (isUnreachable(error)) return undefined;
  throw error;
}

/**
 * A channel to a node in this process. Calls pass through the codec, so both ends see exactly what a socket would
 * carry.
 */
export class LocalChannel implements Channel {
  readonly #dispatch: Dispatch;
  readonly #clientId: string | null;
  readonly #peer = new MutablePeer(NO_LISTENER, '', '');

  constructor(dispatch: Dispatch, clientId: string | null = null) {
    this.#dispatch = dispatch;
    this.#clientId = clientId;
  }

  /** Returns a channel that the node sees as another client's connection. It closes with this one at the latest. */
  openAnother(clientId: string): Channel {
    const other = new LocalChannel(this.#dispatch, clientId);
    other.#peer.onClose(this.#peer.onClose(() => other.close()));
    return other;
  }

  async call<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version: number = api.request.maxVersion,
  ): Promise<Response> {
    const frame = encodeRequest(api, { version, correlationId: 0, clientId: this.#clientId }, request);
    const chunks = await this.#dispatch(frame.subarray(SIZE_BYTES), this.#peer);
    if (chunks === DISCONNECT) throw unreachableError('The node closed the connection.');
    return decodeResponse(api, version, joinChunks(chunks).subarray(SIZE_BYTES)).response;
  }

  close(): void {
    this.#peer.close();
  }
}
