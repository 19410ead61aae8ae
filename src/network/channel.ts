import { joinChunks } from '../host/disk.ts';
import { invariant } from '../host/errors.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { decodeReply, encodeRequest, SIZE_BYTES } from '../protocol/frames.ts';
import { DISCONNECT, type Dispatch } from './dispatch.ts';
import { NO_LISTENER, OwnedPeer } from './peer.ts';

/** Calls to a node in this process. They pass through the codec, so both ends see just what a socket would carry. */
export class Channel {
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
    invariant(chunks !== DISCONNECT, 'a node answers the requests of its own process');
    return decodeReply(api, version, joinChunks(chunks).subarray(SIZE_BYTES)).response;
  }

  /** Ends the calls that wait. */
  close(): void {
    this.#peer.close();
  }
}

/** The way to a broker, if there is one now. */
export type ChannelTo = (nodeId: number) => Channel | undefined;
