import type { BrokerConfig } from '../config/broker-config.ts';
import type { Runner } from '../coordinator/runtime/runner.ts';
import type { MetadataImage } from '../metadata/image.ts';
import type { MetadataRecord } from '../metadata/records.ts';
import type { RequestHandler } from '../network/dispatch.ts';
import type { Peer } from '../network/peer.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { type KafkaError, refusal } from '../protocol/errors.ts';
import { DeleteTopics } from '../protocol/messages/delete-topics.ts';
import type { Turns } from '../host/turns.ts';
import type { AlterRules } from './alter-configs.ts';
import type { TopicRules } from './create-topics.ts';
import type { Caution } from './membership.ts';
import type { MetadataSource } from './replication.ts';
import type { Sessions } from './sessions.ts';
import type { ControllerDecision, ControllerState } from './state.ts';

export interface ControllerNode extends MetadataSource {
  readonly runner: Runner<MetadataRecord, ControllerState>;
  readonly rules: TopicRules & AlterRules;
  /** With one unsynced batch at most, a power cut can tear only the log's very end, and any other damage is no crash. */
  readonly turns: Turns;
  readonly clusterId: string;
  readonly caution: Caution;
  /** A lone broker has none: it lives and dies with its controller. */
  readonly sessions: Sessions | undefined;
}

/** Carries out a decision in its turn. Rejects with KafkaError. */
export function inTurn<Reply>(
  node: ControllerNode,
  decide: () => ControllerDecision<Reply>,
  maySnapshot = true,
): Promise<Reply> {
  return node.turns.take(async () => {
    const reply = await node.runner.run(decide);
    if (maySnapshot) await node.snapshots.writeIfDue();
    return reply;
  });
}

/** A request that is one decision. `refuse` makes the reply when that throws, or when its records are not written. */
export function decided<Request, Response>(
  api: Api<Request, Response>,
  decide: (
    request: Request,
    node: ControllerNode,
    version: number,
    peer: Peer,
  ) => ControllerDecision<Init<NoInfer<Response>>>,
  refuse: (error: KafkaError, request: Request) => Init<NoInfer<Response>>,
): RequestHandler<ControllerNode, Request, Response> {
  return {
    api,
    async handle(request, { node, version, peer }) {
      try {
        // A deletion's record must outlast its directories, or a start after a crash would take them for strays.
        return await inTurn(node, () => decide(request, node, version, peer), api.key !== DeleteTopics.key);
      } catch (error) {
        return refuse(refusal(error), request);
      }
    },
  };
}

/** Ends once every live broker has acted on all that is committed now. */
export async function seenByAll({ runner, sessions, observers, partition }: ControllerNode): Promise<void> {
  const peers = runner.machine.image
    .liveBrokers()
    .flatMap(({ brokerId }) => sessions?.peerOf(brokerId) ?? []);
  await observers.reach(peers, partition.highWatermark);
}

/** In a cluster, the reply waits for a further step. */
export function thenInCluster<Request, Response>(
  handler: RequestHandler<ControllerNode, Request, Response>,
  step: (node: ControllerNode, request: Request) => Promise<void> | undefined,
): RequestHandler<ControllerNode, Request, Response> {
  return {
    api: handler.api,
    async handle(request, context) {
      const reply = await handler.handle(request, context);
      if (context.node.sessions) await step(context.node, request);
      return reply;
    },
  };
}

/** For elections that no request waits for. If their records cannot be written, they are held the next time. */
export async function hold(
  node: ControllerNode,
  elections: (image: MetadataImage, config: BrokerConfig) => MetadataRecord[],
): Promise<void> {
  const { runner, rules } = node;
  await inTurn(node, () => ({
    records: elections(runner.machine.image, rules.config),
    reply: undefined,
  })).catch(refusal);
}
