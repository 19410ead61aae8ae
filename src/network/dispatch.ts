import type { Chunk } from '../host/disk.ts';
import { Reader } from '../protocol/codec/reader.ts';
import { type Api, hasVersion, type Init } from '../protocol/codec/schema.ts';
import { MalformedError } from '../protocol/errors.ts';
import { encodeReply, readRequestBody, readRequestHeader } from '../protocol/frames.ts';
import type { Peer } from './peer.ts';

/** Sends nothing, as acks=0 asks. */
export const NO_REPLY = Symbol('no reply');
/** Closes the connection in place of a reply. */
export const DISCONNECT = Symbol('disconnect');

export type Outcome<Response> = Init<Response> | typeof NO_REPLY | typeof DISCONNECT;

export interface RequestContext<Node> {
  readonly node: Node;
  readonly peer: Peer;
  readonly version: number;
  readonly clientId: string | null;
  /** Of the request, with its header. */
  readonly sizeBytes: number;
}

export interface RequestHandler<Node, Request = unknown, Response = unknown> {
  readonly api: Api<Request, Response>;
  /**
   * Refusals go in the reply: anything thrown is a bug, and stops the broker.
   * A request's `records` are views into the read buffer, so they must be used before the first await.
   */
  handle(request: Request, context: RequestContext<Node>): Outcome<Response> | Promise<Outcome<Response>>;
  /** Sent at version 0 for a version that is not served. Without it, such a request closes the connection. */
  readonly unknownVersionReply?: Init<Response>;
}

/** The chunks to send, which may be none. */
export type Reply = readonly Chunk[] | typeof DISCONNECT;

/** Answers one frame. Throws, or rejects with, MalformedError if the frame is no request that is served. */
export type Dispatch = (frame: Buffer, peer: Peer) => Reply | Promise<Reply>;

export interface RequestHooks<Node> {
  readonly wrapHandler?: (handler: RequestHandler<Node>) => RequestHandler<Node>;
  readonly wrapDispatch?: (dispatch: Dispatch) => Dispatch;
}

export function dispatcher<Node>(
  handlers: readonly RequestHandler<Node>[],
  node: Node,
  hooks: RequestHooks<Node> = {},
): Dispatch {
  const byKey = new Map(
    handlers.map((handler) => [handler.api.key, hooks.wrapHandler?.(handler) ?? handler]),
  );
  const dispatch: Dispatch = (frame, peer) => {
    const reader = new Reader(frame);
    const { apiKey, version, correlationId, clientId } = readRequestHeader(reader);
    const handler = byKey.get(apiKey);
    if (!handler) throw new MalformedError(`API key ${apiKey} is not served`);
    const { api, unknownVersionReply } = handler;
    if (!hasVersion(api.request, version)) {
      if (unknownVersionReply) return encodeReply(api, 0, correlationId, unknownVersionReply);
      const { minVersion, maxVersion } = api.request;
      throw new MalformedError(`${api.name} v${version} is not served; use v${minVersion} to v${maxVersion}`);
    }
    const toReply = (outcome: unknown): Reply => {
      if (outcome === DISCONNECT) return outcome;
      return outcome === NO_REPLY ? [] : encodeReply(api, version, correlationId, outcome);
    };
    const outcome = handler.handle(readRequestBody(api, version, reader), {
      node,
      peer,
      version,
      clientId,
      sizeBytes: frame.length,
    });
    return outcome instanceof Promise ? outcome.then(toReply) : toReply(outcome);
  };
  return hooks.wrapDispatch?.(dispatch) ?? dispatch;
}
