/**
 * Envelope v0 (KIP-590). A broker wraps a client's request in it when the decision depends on who sent the request.
 * The broker has already authorized the client, and only brokers in this process can reach this controller.
 */
import { joinChunks } from '../host/disk.ts';
import { invariant } from '../host/errors.ts';
import { DISCONNECT, type Dispatch, type RequestHandler } from '../network/dispatch.ts';
import { MutablePeer } from '../network/peer.ts';
import { SIZE_BYTES } from '../protocol/frames.ts';
import { Envelope, type EnvelopeRequest, type EnvelopeResponse } from '../protocol/messages/envelope.ts';
import { decodePrincipal } from '../security/principal.ts';
import type { ControllerNode } from './decisions.ts';

export function envelopeHandler(
  dispatch: Dispatch,
): RequestHandler<ControllerNode, EnvelopeRequest, EnvelopeResponse> {
  return {
    api: Envelope,
    async handle({ requestData, requestPrincipal }) {
      invariant(requestPrincipal !== null, 'a broker names the client of each Envelope');
      const client = new MutablePeer('CONTROLLER', '', '');
      client.principal = decodePrincipal(requestPrincipal);
      const reply = await dispatch(requestData, client);
      return reply === DISCONNECT ? reply : { responseData: joinChunks(reply).subarray(SIZE_BYTES) };
    },
  };
}
