/** Requests that the controller handles. The broker forwards them at the version that the client used. */
import type { Api, Init } from '../../protocol/codec/schema.ts';
import { type Handler, handler } from '../handler.ts';

export function forwarded<Request, Response>(api: Api<Request, Response>): Handler<Request, Response> {
  return handler(api, async (request, context) => {
    const { node, version } = context;
    const response = await node.controller.forward(api, request as Init<Request>, version, context);
    // The controller enforces `controller_mutation_rate`, but only this broker can mute the client's connection.
    context.peer.mute((response as { throttleTimeMs?: number }).throttleTimeMs ?? 0);
    return response as Init<Response>;
  });
}
