/** A client's request, passed on to Kafka's controller, which checks the client's rights and quota itself. */
import { isUnreachable, unreachable } from '../../network/channel.ts';
import type { Peer } from '../../network/peer.ts';
import { encodeTo } from '../../protocol/codec/codec.ts';
import type { Api, Init } from '../../protocol/codec/schema.ts';
import { Writer } from '../../protocol/codec/writer.ts';
import { errorNameOf, MalformedError } from '../../protocol/errors.ts';
import { decodeReply, encodeRequest, SIZE_BYTES } from '../../protocol/frames.ts';
import { Envelope } from '../../protocol/messages/envelope.ts';
import { DefaultPrincipalData } from '../../protocol/messages/principal.ts';
import { addressBytes } from '../../security/hosts.ts';
import type { Forward, Sender } from '../client.ts';
import type { ActiveController } from './active-controller.ts';

/** `| i16 version | body |`, as Kafka's default principal builder reads it. */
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

async function enveloped<Request, Response>(
  active: ActiveController,
  api: Api<Request, Response>,
  request: Init<NoInfer<Request>>,
  version: number,
  { peer, clientId }: Sender,
): Promise<Response | number> {
  const { errorCode, responseData } = await active.call(Envelope, {
    requestData: encodeRequest(api, { version, correlationId: 0, clientId }, request).subarray(SIZE_BYTES),
    requestPrincipal: principalBytes(peer),
    clientHostAddress: addressBytes(peer.remoteAddress),
  });
  if (errorCode || !responseData) return errorCode;
  try {
    return decodeReply(api, version, responseData).response;
  } catch (error) {
    throw error instanceof MalformedError ? unreachable(`The controller's reply is malformed.`) : error;
  }
}

/** It outlasts an election by asking again, until no controller has answered for `patienceMs`. */
export function envelopeForwarder(
  active: ActiveController,
  patienceMs: number,
  nowMs: () => number,
): Forward {
  return async (api, request, version, sender) => {
    const deadlineMs = nowMs() + patienceMs;
    for (;;) {
      let outcome;
      try {
        if (!sender?.peer.remoteAddress) return await active.call(api, request, version);
        outcome = await enveloped(active, api, request, version ?? api.request.maxVersion, sender);
      } catch (error) {
        const isHopeless = active.absentMs >= patienceMs || nowMs() >= deadlineMs || sender?.peer.isClosed;
        if (!isUnreachable(error) || isHopeless) throw error;
        continue;
      }
      if (typeof outcome !== 'number') return outcome;
      throw unreachable(`The controller answers a forwarded ${api.name} with ${errorNameOf(outcome)}.`);
    }
  };
}
