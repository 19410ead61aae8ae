/**
 * Forwards a client's request to Kafka's controller in an Envelope (KIP-590). The Envelope carries the client's
 * principal and address, so the controller applies the client's own ACLs and quota.
 */
import { isUnreachable, unreachableError } from '../../network/channel.ts';
import { errorNameOf } from '../../protocol/errors.ts';
import type { Forward } from '../client.ts';
import { callInEnvelope } from '../envelope.ts';
import type { ActiveController } from './active-controller.ts';

/**
 * Returns a `Forward` that retries through an election of a new controller. It gives up when the request is `timeoutMs`
 * old, when no controller has been active for that long, or when the client has disconnected.
 */
export function envelopeForwarder(active: ActiveController, timeoutMs: number, nowMs: () => number): Forward {
  return async (api, request, version, sender) => {
    const deadlineMs = nowMs() + timeoutMs;
    for (;;) {
      let outcome;
      try {
        if (!sender?.peer.remoteAddress) return await active.call(api, request, version);
        outcome = await callInEnvelope(active, api, request, version ?? api.request.maxVersion, sender);
      } catch (error) {
        const shouldGiveUp = active.absentMs >= timeoutMs || nowMs() >= deadlineMs || sender?.peer.isClosed;
        if (!isUnreachable(error) || shouldGiveUp) throw error;
        continue;
      }
      if (typeof outcome !== 'number') return outcome;
      throw unreachableError(`The controller answers a forwarded ${api.name} with ${errorNameOf(outcome)}.`);
    }
  };
}
