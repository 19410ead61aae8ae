/** Requests that the controller decides. The broker passes them on at the client's version. */
import type { Api, Init } from '../../protocol/codec/schema.ts';
import { CreateTopics } from '../../protocol/messages/create-topics.ts';
import { DeleteTopics } from '../../protocol/messages/delete-topics.ts';
import { type Handler, handler } from '../handler.ts';

function forwarded<Request, Response>(api: Api<Request, Response>): Handler<Request, Response> {
  return handler(api, async (request, { node, version }) => {
    return (await node.controller.forward(api, request as Init<Request>, version)) as Init<Response>;
  });
}

export const createTopics = forwarded(CreateTopics);
export const deleteTopics = forwarded(DeleteTopics);
