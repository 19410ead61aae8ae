/**
 * A decision is one controller operation: it reads the metadata image, and returns the records to write and a reply,
 * like Kafka's ControllerResult. The embedded controller runs its decisions one at a time, and commits each before the
 * next begins.
 */
import type { BrokerConfig } from '../config/broker-config.ts';
import type { Runner } from '../coordinator/runtime/runner.ts';
import type { MetadataImage } from '../metadata/image.ts';
import type { MetadataRecord } from '../metadata/records.ts';
import type { RequestHandler } from '../network/dispatch.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { type KafkaError, asKafkaError } from '../protocol/errors.ts';
import { DeleteTopics } from '../protocol/messages/delete-topics.ts';
import type { Client } from '../security/quota-manager.ts';
import type { SerialQueue } from '../host/serial-queue.ts';
import type { AlterConfigsContext } from './alter-configs.ts';
import type { TopicCreationContext } from './create-topics.ts';
import type { ElectionOptions } from './cluster-control.ts';
import type { MetadataFetchContext } from './fetch-metadata.ts';
import type { BrokerHeartbeatManager } from './broker-heartbeat-manager.ts';
import type { MutationQuotas } from './mutation-quota.ts';
import type { ControllerDecision, ControllerState } from './state.ts';

/** The parts of the embedded controller that its request handlers act on. */
export interface ControllerNode extends MetadataFetchContext {
  readonly runner: Runner<MetadataRecord, ControllerState>;
  readonly decisionContext: TopicCreationContext & AlterConfigsContext;
  /**
   * Runs decisions one at a time, so that the metadata log has at most one batch that is not synced. A power cut can
   * therefore tear only the last batch, and recovery can treat damage anywhere else as corruption.
   */
  readonly queue: SerialQueue;
  readonly mutationQuotas: MutationQuotas;
  readonly clusterId: string;
  readonly electionOptions: ElectionOptions;
  /** The brokers' heartbeat sessions. A lone broker's controller has none, because the two start and stop together. */
  readonly heartbeatManager: BrokerHeartbeatManager | undefined;
}

/**
 * Runs a controller operation (`decide`) after all earlier ones, and resolves to its reply once its records are
 * committed. Rejects with KafkaError if they cannot be committed.
 */
export function runDecision<Reply>(
  node: ControllerNode,
  decide: () => ControllerDecision<Reply>,
  maySnapshot = true,
): Promise<Reply> {
  return node.queue.run(async () => {
    const reply = await node.runner.run(decide);
    if (maySnapshot) await node.snapshots.writeIfDue();
    return reply;
  });
}

/**
 * Builds the handler of a request that needs a single controller operation, `decide`. `refuse` builds the response if
 * `decide` throws a KafkaError, or if the records cannot be written.
 */
export function decisionHandler<Request, Response>(
  api: Api<Request, Response>,
  decide: (
    request: Request,
    node: ControllerNode,
    version: number,
    client: Client,
  ) => ControllerDecision<Init<NoInfer<Response>>>,
  refuse: (error: KafkaError, request: Request) => Init<NoInfer<Response>>,
): RequestHandler<ControllerNode, Request, Response> {
  return {
    api,
    async handle(request, context) {
      const { node, version } = context;
      try {
        // No snapshot follows DeleteTopics. The RemoveTopicRecord must stay in the log until the topic's directories
        // are gone. Otherwise a start after a crash would treat them as unknown partitions, and rename them to
        // `-stray`.
        return await runDecision(
          node,
          () => decide(request, node, version, context),
          api.key !== DeleteTopics.key,
        );
      } catch (error) {
        return refuse(asKafkaError(error), request);
      }
    },
  };
}

/** Resolves once every unfenced broker has replayed all the records that are committed now. */
export async function awaitMetadataPropagation({
  runner,
  heartbeatManager,
  observers,
  partition,
}: ControllerNode): Promise<void> {
  const peers = runner.machine.image
    .liveBrokers()
    .flatMap(({ brokerId }) => heartbeatManager?.heartbeatConnection(brokerId) ?? []);
  await observers.waitForOffset(peers, partition.highWatermark);
}

/** Wraps a handler so that, in a local cluster, its response also waits for `step`. A lone broker skips the step. */
export function withClusterStep<Request, Response>(
  handler: RequestHandler<ControllerNode, Request, Response>,
  step: (node: ControllerNode, request: Request) => Promise<void> | undefined,
): RequestHandler<ControllerNode, Request, Response> {
  return {
    api: handler.api,
    async handle(request, context) {
      const reply = await handler.handle(request, context);
      if (context.node.heartbeatManager) await step(context.node, request);
      return reply;
    },
  };
}

/**
 * Runs leader elections that no request waits for. If their records cannot be written, the error is ignored, because
 * the next call finds the same partitions in need of an election.
 */
export async function runElections(
  node: ControllerNode,
  elections: (image: MetadataImage, config: BrokerConfig) => MetadataRecord[],
): Promise<void> {
  const { runner, decisionContext } = node;
  await runDecision(node, () => ({
    records: elections(runner.machine.image, decisionContext.config),
    reply: undefined,
  })).catch(asKafkaError);
}
