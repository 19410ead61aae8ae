import type { Runner } from '../coordinator/runner.ts';
import type { MetadataRecord } from '../metadata/records.ts';
import type { RequestHandler } from '../network/dispatch.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { type KafkaError, refusal } from '../protocol/errors.ts';
import { DeleteTopics } from '../protocol/messages/delete-topics.ts';
import type { Turns } from '../storage/turns.ts';
import type { AlterRules } from './alter-configs.ts';
import type { TopicRules } from './create-topics.ts';
import type { MetadataSource } from './replication.ts';
import type { ControllerDecision, ControllerState } from './state.ts';

export interface ControllerNode extends MetadataSource {
  readonly runner: Runner<MetadataRecord, ControllerState>;
  readonly rules: TopicRules & AlterRules;
  /** With one unsynced batch at most, a power cut can tear only the log's very end, and any other damage is no crash. */
  readonly turns: Turns;
}

/** A request that is one decision. `refuse` makes the reply when that throws, or when its records are not written. */
export function decided<Request, Response>(
  api: Api<Request, Response>,
  decide: (
    request: Request,
    node: ControllerNode,
    version: number,
  ) => ControllerDecision<Init<NoInfer<Response>>>,
  refuse: (error: KafkaError, request: Request) => Init<NoInfer<Response>>,
): RequestHandler<ControllerNode, Request, Response> {
  return {
    api,
    async handle(request, { node, version }) {
      try {
        return await node.turns.take(async () => {
          const reply = await node.runner.run(() => decide(request, node, version));
          // A deletion's record must outlast its directories, or a start after a crash would take them for strays.
          if (api.key !== DeleteTopics.key) await node.snapshots.writeIfDue();
          return reply;
        });
      } catch (error) {
        return refuse(refusal(error), request);
      }
    },
  };
}
