/**
 * Turns a request frame into a response frame: decodes the request, calls the handler of its API, and encodes
 * the result. Kafka's matching code is `KafkaApis.handle`.
 *
 * Two kinds of hooks can take part. Observers only watch, as the metrics and the test kit do. The interceptor
 * can change what happens, and exists for injected faults.
 *
 *   decode -> observers -> interceptor -> `onHandling` -> handler -> `onHandled` -> (waiting) -> encode -> `onOutcome`
 */
import type { Chunk } from '../host/disk.ts';
import { Reader } from '../protocol/codec/reader.ts';
import { type Api, hasVersion, type Init } from '../protocol/codec/schema.ts';
import { MalformedError } from '../protocol/errors.ts';
import { encodeResponse, readRequestBody, readRequestHeader } from '../protocol/frames.ts';
import { UnreadableRequestError } from './events.ts';
import type { Peer } from './peer.ts';

/** A handler returns this to send no response, as for a Produce request with acks=0. */
export const NO_REPLY = Symbol('no reply');
/** A handler returns this to close the connection instead of sending a response. */
export const DISCONNECT = Symbol('disconnect');

export type Outcome<Response> = Init<Response> | typeof NO_REPLY | typeof DISCONNECT;

export interface RequestContext<Node> {
  readonly node: Node;
  readonly peer: Peer;
  readonly version: number;
  readonly clientId: string | null;
  /** The size of the request, including its header but not the frame's 4-byte size field. */
  readonly sizeBytes: number;
}

export interface RequestHandler<Node, Request = unknown, Response = unknown> {
  readonly api: Api<Request, Response>;
  /**
   * A handler reports errors as error codes in its response. Anything that it throws is a bug, and stops the
   * broker. A request's `records` are views into the read buffer, so they must be used before the first await.
   */
  handle(request: Request, context: RequestContext<Node>): Outcome<Response> | Promise<Outcome<Response>>;
  /**
   * The response to a request of an unsupported version, which is encoded as version 0. If a handler has no
   * such response, a request of an unsupported version closes the connection.
   */
  readonly unknownVersionReply?: Init<Response>;
  /** Serves fewer versions than the API has, or none at all. `cause` says why, for the log and the activity. */
  readonly limit?: { readonly maxVersion: number; readonly cause: string };
}

/** The chunks of an encoded response. The list is empty if no response is sent. */
export type Reply = readonly Chunk[] | typeof DISCONNECT;

/** Answers one frame. Throws, or rejects with, MalformedError if the frame is not a supported request. */
export type Dispatch = (frame: Buffer, peer: Peer) => Reply | Promise<Reply>;

/** A request as observers and the interceptor get it. */
export interface DecodedRequest<Node> {
  readonly api: Api<unknown, unknown>;
  readonly correlationId: number;
  /**
   * The request's fields. Its `records` are valid only until the first await. Observers get undefined for a
   * request of an unsupported version that is answered with `unknownVersionReply`.
   */
  readonly body: unknown;
  readonly context: RequestContext<Node>;
}

/**
 * Is called for each request, before the interceptor and the handler, including the requests that come from the
 * broker's own process. An observer that wants to follow the request returns a listener for it. Observers and
 * their listeners must not throw, and must not change the request or the response.
 */
export type RequestObserver<Node> = (request: DecodedRequest<Node>) => RequestListener | undefined;

/** Follows one request for an observer. */
export interface RequestListener {
  /** Is called just before the handler. The interceptor can delay or prevent this call. */
  onHandling?(): void;
  /**
   * Is called when the handler has returned, even if its response is still pending, as that of a waiting Fetch
   * is. The interceptor can delay this call, or prevent it by answering the request itself. `outcome` is what
   * the handler returned, which may be a promise.
   */
  onHandled?(outcome: unknown): void;
  /** Is called if the interceptor has returned anything but the handler's own outcome, and so has applied a fault. */
  onIntercepted?(): void;
  /**
   * Is called once, when the result is ready to be sent. `outcome` is the response, NO_REPLY or DISCONNECT.
   * `responseBytes` includes the frame's size field, and is 0 if nothing is sent.
   */
  onOutcome?(outcome: Outcome<unknown>, responseBytes: number): void;
}

export interface RequestInterceptor<Node> {
  /** While this is false, `intercept` is not called. */
  readonly isActive: boolean;
  /**
   * Runs instead of the handler, and returns an outcome or the promise of one. It may call `handle` at once, later,
   * with another body, or never.
   */
  intercept(request: DecodedRequest<Node>, handle: (body: unknown) => unknown): unknown;
}

export interface RequestHooks<Node> {
  readonly observers?: readonly RequestObserver<Node>[];
  readonly interceptor?: RequestInterceptor<Node>;
  /**
   * Is called whenever a request may have changed the broker: after its handler has run, because a Fetch may then wait
   * a long time for records, and again when a response that had to wait is ready. It must defer its work.
   */
  readonly onChange?: () => void;
}

export function dispatcher<Node>(
  handlers: readonly RequestHandler<Node>[],
  node: Node,
  hooks?: RequestHooks<Node>,
): Dispatch {
  const byKey = new Map(handlers.map((handler) => [handler.api.key, handler]));
  return (frame, peer) => {
    const reader = new Reader(frame);
    const { apiKey, version, correlationId, clientId } = readRequestHeader(reader);
    const handler = byKey.get(apiKey);
    if (!handler) {
      const label = { api: `API key ${apiKey}`, version, clientId };
      throw new UnreadableRequestError('UNSUPPORTED_VERSION', `API key ${apiKey} is not served`, label);
    }
    const { api, unknownVersionReply, limit } = handler;
    const context = { node, peer, version, clientId, sizeBytes: frame.length };
    if (!hasVersion(api.request, version) || (limit && version > limit.maxVersion)) {
      if (unknownVersionReply) {
        const request = { api, correlationId, body: undefined, context };
        return encodeAndNotify(request, 0, unknownVersionReply, notifyObservers(request, hooks));
      }
      const reason = describeUnserved(handler, version);
      throw new UnreadableRequestError('UNSUPPORTED_VERSION', reason, { api: api.name, version, clientId });
    }
    const body = readBody(api, context, reader);
    if (hooks) return dispatchWithHooks(handler, { api, correlationId, body, context }, hooks);
    const outcome = handler.handle(body, context);
    return outcome instanceof Promise
      ? outcome.then((ready) => encodeOutcome(api, version, correlationId, ready))
      : encodeOutcome(api, version, correlationId, outcome);
  };
}

function describeUnserved<Node>({ api, limit }: RequestHandler<Node>, version: number): string {
  const { minVersion } = api.request;
  const { maxVersion } = limit ?? api.request;
  const cause = limit && hasVersion(api.request, version) ? `, because ${limit.cause}` : '';
  if (maxVersion < minVersion) return `${api.name} is not served${cause}`;
  return `${api.name} v${version} is not served${cause}; use v${minVersion} to v${maxVersion}`;
}

function readBody(
  api: Api<unknown, unknown>,
  { version, clientId }: RequestContext<unknown>,
  reader: Reader,
): unknown {
  try {
    return readRequestBody(api, version, reader);
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    throw new UnreadableRequestError('MALFORMED_REQUEST', error.message, {
      api: api.name,
      version,
      clientId,
    });
  }
}

function encodeOutcome(
  api: Api<unknown, unknown>,
  version: number,
  correlationId: number,
  outcome: unknown,
): Reply {
  if (outcome === DISCONNECT) return outcome;
  return outcome === NO_REPLY ? [] : encodeResponse(api, version, correlationId, outcome);
}

/** Handles a request with the hooks. If the request neither waits nor is intercepted, they allocate nothing here. */
function dispatchWithHooks<Node>(
  handler: RequestHandler<Node>,
  request: DecodedRequest<Node>,
  hooks: RequestHooks<Node>,
): Reply | Promise<Reply> {
  const listener = notifyObservers(request, hooks);
  const outcome = hooks.interceptor?.isActive
    ? intercept(handler, request, hooks, listener)
    : handleAndNotify(handler, request.body, request.context, hooks, listener);
  return outcome instanceof Promise
    ? awaitOutcome(request, outcome, hooks, listener)
    : encodeAndNotify(request, request.context.version, outcome, listener);
}

function handleAndNotify<Node>(
  handler: RequestHandler<Node>,
  body: unknown,
  context: RequestContext<Node>,
  hooks: RequestHooks<Node>,
  listener: RequestListener | undefined,
): unknown {
  listener?.onHandling?.();
  const outcome = handler.handle(body, context);
  listener?.onHandled?.(outcome);
  hooks.onChange?.();
  return outcome;
}

function intercept<Node>(
  handler: RequestHandler<Node>,
  request: DecodedRequest<Node>,
  hooks: RequestHooks<Node>,
  listener: RequestListener | undefined,
): unknown {
  let handled: unknown;
  const outcome = hooks.interceptor!.intercept(
    request,
    (body) => (handled = handleAndNotify(handler, body, request.context, hooks, listener)),
  );
  if (outcome !== handled) {
    listener?.onIntercepted?.();
    hooks.onChange?.();
  }
  return outcome;
}

function awaitOutcome<Node>(
  request: DecodedRequest<Node>,
  outcome: Promise<unknown>,
  hooks: RequestHooks<Node>,
  listener: RequestListener | undefined,
): Promise<Reply> {
  return outcome.then((ready) => {
    hooks.onChange?.();
    return encodeAndNotify(request, request.context.version, ready, listener);
  });
}

/** Returns one listener for all the observers that follow the request. Usually only the activity does. */
function notifyObservers<Node>(
  request: DecodedRequest<Node>,
  hooks: RequestHooks<Node> | undefined,
): RequestListener | undefined {
  let all: RequestListener | undefined;
  for (const observer of hooks?.observers ?? []) {
    const listener = observer(request);
    if (listener) all = all ? bothListeners(all, listener) : listener;
  }
  return all;
}

function bothListeners(first: RequestListener, second: RequestListener): RequestListener {
  return {
    onHandling: () => (first.onHandling?.(), second.onHandling?.()),
    onHandled: (outcome) => (first.onHandled?.(outcome), second.onHandled?.(outcome)),
    onIntercepted: () => (first.onIntercepted?.(), second.onIntercepted?.()),
    onOutcome: (outcome, bytes) => (first.onOutcome?.(outcome, bytes), second.onOutcome?.(outcome, bytes)),
  };
}

function encodeAndNotify(
  { api, correlationId }: DecodedRequest<unknown>,
  version: number,
  outcome: unknown,
  listener: RequestListener | undefined,
): Reply {
  const reply = encodeOutcome(api, version, correlationId, outcome);
  let responseBytes = 0;
  if (reply !== DISCONNECT) for (const chunk of reply) responseBytes += chunk.length;
  listener?.onOutcome?.(outcome, responseBytes);
  return reply;
}
