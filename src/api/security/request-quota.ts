/**
 * Enforces `request_percentage` (KIP-124). Kafka measures the time of its threads. Ottla measures how long a request's
 * handler holds the event loop, until it answers or starts to wait. The time comes from the broker's
 * Clock, so in a simulation a request costs only what the simulation says.
 */
import { type Dispatch, dispatcher, type RequestHooks } from '../../network/dispatch.ts';
import { ApiVersions } from '../../protocol/messages/api-versions.ts';
import { Fetch, type FetchRequest } from '../../protocol/messages/fetch.ts';
import { Produce, type ProduceRequest } from '../../protocol/messages/produce.ts';
import { WriteTxnMarkers } from '../../protocol/messages/write-txn-markers.ts';
import type { Context, Handler, Node } from '../handler.ts';

/** As in Kafka, replication, markers, writes without a response, and requests before a login are not charged. */
function isExempt(apiKey: number, request: unknown, { node, peer }: Context): boolean {
  if (apiKey === Produce.key) return (request as ProduceRequest).acks === 0;
  if (apiKey === ApiVersions.key)
    return !peer.login && node.config.listeners.some(({ name, sasl }) => sasl && name === peer.listenerName);
  if (apiKey !== Fetch.key) return apiKey === WriteTxnMarkers.key;
  const { replicaId, replicaState } = request as FetchRequest;
  return Math.max(replicaId, replicaState.replicaId) >= 0;
}

function withThrottleTime(outcome: unknown, context: Context): unknown {
  if (typeof outcome !== 'object') return outcome;
  const delayMs = context.node.quotaManager.throttleRequest(context);
  const { throttleTimeMs = 0 } = outcome as { throttleTimeMs?: number };
  return delayMs > throttleTimeMs ? { ...outcome, throttleTimeMs: delayMs } : outcome;
}

function metered(handler: Handler): Handler {
  const { key } = handler.api;
  return {
    ...handler,
    handle(request, context) {
      if (isExempt(key, request, context)) return handler.handle(request, context);
      const { clock, quotaManager } = context.node;
      const startMs = clock.monotonicMs();
      const outcome = handler.handle(request, context);
      quotaManager.recordRequestTime(context, clock.monotonicMs() - startMs);
      // A throttled Fetch is answered empty, so its handler asks for the throttle time itself.
      if (key === Fetch.key) return outcome;
      return outcome instanceof Promise
        ? outcome.then((ready) => withThrottleTime(ready, context))
        : withThrottleTime(outcome, context);
    },
  };
}

/** Creates the broker's dispatcher. While nobody has a `request_percentage`, it calls the handlers unwrapped. */
export function quotaDispatcher(
  handlers: readonly Handler[],
  node: Node,
  hooks?: RequestHooks<Node>,
): Dispatch {
  const { requestPercentages } = node.image.quotas;
  const plain = dispatcher(handlers, node, hooks);
  let measuring: Dispatch | undefined;
  return (frame, peer) =>
    requestPercentages.size === 0
      ? plain(frame, peer)
      : (measuring ??= dispatcher(handlers.map(metered), node, hooks))(frame, peer);
}
