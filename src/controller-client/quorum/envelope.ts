/**
 * Forwards a client's request to Kafka's controller in an Envelope (KIP-590). The Envelope carries the client's
 * principal and address, so the controller applies the client's own ACLs and quota.
 */
import { isUnreachable, unreachableError } from '../../network/channel.ts';
import type { Peer } from '../../network/peer.ts';
import { encodeTo } from '../../protocol/codec/codec.ts';
import type { Api, Init } from '../../protocol/codec/schema.ts';
import { Writer } from '../../protocol/codec/writer.ts';
import { errorNameOf, MalformedError } from '../../protocol/errors.ts';
import { decodeResponse, encodeRequest, SIZE_BYTES } from '../../protocol/frames.ts';
import { Envelope } from '../../protocol/messages/envelope.ts';
import { DefaultPrincipalData } from '../../protocol/messages/principal.ts';
import { addressBytes } from '../../security/hosts.ts';
import type { Forward, OriginalClient } from '../client.ts';
import type { ActiveController } from './active-controller.ts';

/**
 * Serializes a principal as `| i16 version | DefaultPrincipalData |`, which Kafka's DefaultKafkaPrincipalBuilder reads.
 */
function principalBytes({ principal }: Peer): Buffer {
  const colon = principal.indexOf(':');
  const writer = new Writer();
  writer.int16(0);
  encodeTo(writer, DefaultPrincipalData, 0, {
    type: principal.slice(0, colon),
    name: principal.slice(colon + 1),
  });
  return writer.toBuffer();
}

/** Resolves to the forwarded request's response, or to the Envelope's error code if it has no response. */
async function callInEnvelope<Request, Response>(
  active: ActiveController,
  api: Api<Request, Response>,
  request: Init<NoInfer<Request>>,
  version: number,
  { peer, clientId }: OriginalClient,
): Promise<Response | number> {
  const { errorCode, responseData } = await active.call(Envelope, {
    requestData: encodeRequest(api, { version, correlationId: 0, clientId }, request).subarray(SIZE_BYTES),
    requestPrincipal: principalBytes(peer),
    clientHostAddress: addressBytes(peer.remoteAddress),
  });
  if (errorCode || !responseData) return errorCode;
  try {
    return decodeResponse(api, version, responseData).response;
  } catch (error) {
    throw error instanceof MalformedError ? unreachableError(`The controller's reply is malformed.`) : error;
  }
}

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
