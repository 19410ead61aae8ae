/** Requests that the controller decides. The broker passes them on at the client's version. */
import type { Api, Init } from '../../protocol/codec/schema.ts';
import { AlterConfigs } from '../../protocol/messages/alter-configs.ts';
import { CreatePartitions } from '../../protocol/messages/create-partitions.ts';
import { CreateTopics } from '../../protocol/messages/create-topics.ts';
import { DeleteTopics } from '../../protocol/messages/delete-topics.ts';
import { IncrementalAlterConfigs } from '../../protocol/messages/incremental-alter-configs.ts';
import { UpdateFeatures } from '../../protocol/messages/update-features.ts';
import { type Handler, handler } from '../handler.ts';

export function forwarded<Request, Response>(api: Api<Request, Response>): Handler<Request, Response> {
  return handler(api, async (request, { node, version }) => {
    return (await node.controller.forward(api, request as Init<Request>, version)) as Init<Response>;
  });
}

export const forwardedHandlers: Handler[] = [
  forwarded(CreateTopics),
  forwarded(DeleteTopics),
  forwarded(CreatePartitions),
  forwarded(AlterConfigs),
  forwarded(IncrementalAlterConfigs),
  forwarded(UpdateFeatures),
];
