import { type Channel, unreachableError } from '../network/channel.ts';
import type { Peer } from '../network/peer.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { MalformedError } from '../protocol/errors.ts';
import { decodeResponse, encodeRequest, SIZE_BYTES } from '../protocol/frames.ts';
import { Envelope } from '../protocol/messages/envelope.ts';
import { addressBytes } from '../security/hosts.ts';
import { encodePrincipal } from '../security/principal.ts';

/**
 * Sends a client's request in an Envelope (KIP-590), which tells the controller who the client is. Resolves to the
 * request's response, or to the Envelope's error code if it has no response.
 */
export async function callInEnvelope<Request, Response>(
  controller: Pick<Channel, 'call'>,
  api: Api<Request, Response>,
  request: Init<NoInfer<Request>>,
  version: number,
  { peer, clientId }: { readonly peer: Peer; readonly clientId: string | null },
): Promise<Response | number> {
  const { errorCode, responseData } = await controller.call(Envelope, {
    requestData: encodeRequest(api, { version, correlationId: 0, clientId }, request).subarray(SIZE_BYTES),
    requestPrincipal: encodePrincipal(peer),
    clientHostAddress: addressBytes(peer.remoteAddress),
  });
  if (errorCode || !responseData) return errorCode;
  try {
    return decodeResponse(api, version, responseData).response;
  } catch (error) {
    throw error instanceof MalformedError ? unreachableError(`The controller's reply is malformed.`) : error;
  }
}
