/**
 * The dev profile of a local cluster. Its controller fences a node the moment that their connection is lost, so such a
 * node can know that others have taken over. It sends its clients on at once, where Kafka lets them wait for timeouts.
 */
import type { Node } from '../api/handler.ts';
import type { Topic } from '../metadata/image.ts';
import { type Channel, isUnreachable, unanswered } from '../network/channel.ts';
import { DISCONNECT, type Dispatch } from '../network/dispatch.ts';
import { DescribeCluster } from '../protocol/messages/describe-cluster.ts';
import { DescribeTopicPartitions } from '../protocol/messages/describe-topic-partitions.ts';
import { FindCoordinator } from '../protocol/messages/find-coordinator.ts';
import { InitProducerId } from '../protocol/messages/init-producer-id.ts';
import { Metadata } from '../protocol/messages/metadata.ts';
import type { Links } from './links.ts';

/**
 * A node that is still connected answers these. No error code makes a client take them elsewhere, and after a hang-up
 * kafkajs comes back to the same node until it gives up.
 */
const PASSED_ON = new Set(
  [Metadata, FindCoordinator, DescribeCluster, DescribeTopicPartitions, InitProducerId].map(({ key }) => key),
);

export class Isolation {
  /** The way to the controller, watched. */
  readonly controller: Channel;
  #watched: { readonly node: Node; readonly onChange: (topics: Topic[]) => void } | undefined;
  #isCatchingUp = false;
  readonly #fail: (error: unknown) => void;

  constructor(controller: Channel, fail: (error: unknown) => void) {
    this.#fail = fail;
    this.controller = {
      call: async (api, request, version) => {
        try {
          const response = await controller.call(api, request, version);
          this.#reached();
          return response;
        } catch (error) {
          if (isUnreachable(error)) this.#lost();
          throw error;
        }
      },
      close: () => controller.close(),
    };
  }

  /** Until `stop`. `onChange` gives the node its roles again, as for a change in the image. */
  start(node: Node, onChange: (topics: Topic[]) => void): void {
    this.#watched = { node, onChange };
  }

  stop(): void {
    this.#watched = undefined;
  }

  /** For the requests of clients. */
  gate(dispatch: Dispatch, { standIn }: Links): Dispatch {
    return (frame, peer) =>
      this.#watched?.node.replicas.isCutOff && frame.length >= 2 && PASSED_ON.has(frame.readInt16BE(0))
        ? (standIn?.()?.(frame, peer) ?? DISCONNECT)
        : dispatch(frame, peer);
  }

  #lost(): void {
    if (!this.#watched || this.#watched.node.replicas.isCutOff) return;
    const { replicas, groups, transactions, logger } = this.#watched.node;
    logger.warn({}, 'Cut off from the controller, so clients are sent to the other nodes');
    replicas.isCutOff = true;
    groups.close();
    transactions.close();
    for (const partition of replicas.all()) partition.dismissWaiters();
  }

  #reached(): void {
    if (!this.#watched?.node.replicas.isCutOff || this.#isCatchingUp) return;
    this.#isCatchingUp = true;
    this.#resume(this.#watched.node)
      .catch(unanswered)
      .catch(this.#fail)
      .finally(() => (this.#isCatchingUp = false));
  }

  async #resume({ controller, replicas, image }: Node): Promise<void> {
    await controller.catchUp();
    replicas.isCutOff = false;
    this.#watched?.onChange([...image.topics()]);
  }
}
