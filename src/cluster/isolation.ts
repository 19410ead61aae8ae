/**
 * Handles the requests of a local cluster's node while it is cut off from the controller, in the dev profile.
 *
 * In that profile the controller fences a node as soon as their connection is lost. So a node that loses the connection
 * knows that other nodes have taken over its partitions, and sends its clients to them at once. An isolated Kafka broker
 * cannot know that, and its clients wait for their timeouts.
 */
import type { BrokerParts } from '../broker/deployment.ts';
import { type Channel, isUnreachable, ignoreUnreachable } from '../network/channel.ts';
import { DISCONNECT, type Dispatch } from '../network/dispatch.ts';
import { DescribeCluster } from '../protocol/messages/describe-cluster.ts';
import { DescribeTopicPartitions } from '../protocol/messages/describe-topic-partitions.ts';
import { FindCoordinator } from '../protocol/messages/find-coordinator.ts';
import { InitProducerId } from '../protocol/messages/init-producer-id.ts';
import { Metadata } from '../protocol/messages/metadata.ts';

/**
 * An isolated node passes these requests to a connected node, which answers them. There is no error code that makes a
 * client send them to another broker. Closing the connection does not help either, because kafkajs reconnects to the
 * same broker until it gives up.
 */
const PROXIED_API_KEYS = new Set(
  [Metadata, FindCoordinator, DescribeCluster, DescribeTopicPartitions, InitProducerId].map(({ key }) => key),
);

export class IsolationHandler {
  /** The channel to the controller. The outcome of each call on it tells whether the node is cut off. */
  readonly controller: Channel;
  /** The parts of this node's broker. They are set only between `start` and `stop`. */
  #parts: BrokerParts | undefined;
  #isCatchingUp = false;
  readonly #fail: (error: unknown) => void;

  constructor(controller: Channel, fail: (error: unknown) => void) {
    this.#fail = fail;
    this.controller = {
      call: async (api, request, version) => {
        try {
          const response = await controller.call(api, request, version);
          this.#onControllerReached();
          return response;
        } catch (error) {
          if (isUnreachable(error)) this.#onControllerLost();
          throw error;
        }
      },
      close: () => controller.close(),
    };
  }

  start(parts: BrokerParts): void {
    this.#parts = parts;
  }

  stop(): void {
    this.#parts = undefined;
  }

  /** Returns the dispatcher for clients' requests, which passes some of them to another node while this one is cut off. */
  wrapDispatch(dispatch: Dispatch, otherNodeDispatch: () => Dispatch | undefined): Dispatch {
    return (frame, peer) =>
      this.#parts?.node.replicas.isCutOff && frame.length >= 2 && PROXIED_API_KEYS.has(frame.readInt16BE(0))
        ? (otherNodeDispatch()?.(frame, peer) ?? DISCONNECT)
        : dispatch(frame, peer);
  }

  #onControllerLost(): void {
    if (!this.#parts || this.#parts.node.replicas.isCutOff) return;
    const { replicas, logger } = this.#parts.node;
    logger.warn({}, 'Cut off from the controller, so clients are sent to the other nodes');
    this.#parts.coordinatorLeadership.unloadAll();
    replicas.suspendLeadership();
  }

  #onControllerReached(): void {
    if (!this.#parts?.node.replicas.isCutOff || this.#isCatchingUp) return;
    this.#isCatchingUp = true;
    this.#resume(this.#parts)
      .catch(ignoreUnreachable)
      .catch(this.#fail)
      .finally(() => (this.#isCatchingUp = false));
  }

  /** Catches up on the metadata, and then publishes every topic so that the coordinators load their partitions again. */
  async #resume({ node: { controller, replicas, image } }: BrokerParts): Promise<void> {
    await controller.catchUp();
    replicas.resumeLeadership();
    this.#parts?.metadataListeners.publish([...image.topics()]);
  }
}
