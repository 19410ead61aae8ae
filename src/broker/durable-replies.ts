import type { Node } from '../api/handler.ts';
import type { RequestHandler } from '../network/dispatch.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import { DeleteRecords, type DeleteRecordsResponse } from '../protocol/messages/delete-records.ts';

/** Holds the reply to DeleteRecords until the new log starts are synced, and takes back its successes if they are not. */
export function withDurableReplies(handlers: readonly RequestHandler<Node>[]): RequestHandler<Node>[] {
  return handlers.map((handler) => {
    if (handler.api !== DeleteRecords) return handler;
    return {
      ...handler,
      async handle(request, context) {
        const reply = (await handler.handle(request, context)) as Init<DeleteRecordsResponse>;
        if (await context.node.replicas.checkpointed) return reply;
        for (const partition of (reply.topics ?? []).flatMap(({ partitions }) => partitions ?? [])) {
          if (!partition.errorCode)
            Object.assign(partition, { lowWatermark: -1, errorCode: ErrorCode.KAFKA_STORAGE_ERROR });
        }
        return reply;
      },
    };
  });
}
