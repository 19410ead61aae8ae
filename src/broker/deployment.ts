/**
 * A broker is deployed in one of three ways, and each has its own implementation of the interfaces in this file:
 *
 *   a lone broker with an embedded controller    broker/lone-deployment.ts
 *   a node of a local cluster                    cluster/local-deployment.ts
 *   a broker under Kafka's controllers           broker/quorum/deployment.ts
 *
 * The start-up sequence in `startup.ts` is the same for all three.
 */
import type { BrokerEvents } from '../api/events.ts';
import type { Node } from '../api/handler.ts';
import type { BrokerConfig } from '../config/broker-config.ts';
import type { RemoteController } from '../controller-client/client.ts';
import type { MetadataFollower } from '../controller-client/metadata-follower.ts';
import type { MetadataReader } from '../controller-client/metadata-reader.ts';
import type { DeliveryTracker } from '../coordinator/group/deliveries.ts';
import type { Clock } from '../host/clock.ts';
import type { Logger } from '../host/logger.ts';
import type { Random } from '../host/random.ts';
import type { BrokerState } from '../metadata/image.ts';
import type { Channel } from '../network/channel.ts';
import type { Dispatch } from '../network/dispatch.ts';
import type { Init } from '../protocol/codec/schema.ts';
import type { BrokerRegistrationRequest } from '../protocol/messages/broker-registration.ts';
import type { KafkaTopics } from '../replica/retention-holds.ts';
import type { LogManager } from '../storage/log-manager.ts';
import type { CoordinatorLeadership } from './coordinator-leadership.ts';
import type { MetadataListeners } from './metadata-listeners.ts';
import type { Teardown } from './teardown.ts';

/** The objects that exist once a starting broker has locked its data directories. */
export interface StartupContext {
  readonly nodeId: number;
  readonly config: BrokerConfig;
  readonly clock: Clock;
  readonly random: Random;
  readonly logger: Logger;
  readonly logManager: LogManager;
  readonly events: BrokerEvents | undefined;
  /** When this promise settles, the start stops waiting for the cluster. */
  readonly stopRequest: Promise<unknown> | undefined;
  /** Stops the broker because of an error that it cannot recover from. */
  readonly fail: (error: unknown) => void;
  readonly teardown: Teardown;
}

/** The parts of a broker, wired together by `assemble.ts`. */
export interface BrokerParts {
  readonly node: Node;
  readonly dispatch: Dispatch;
  readonly metadataFollower: MetadataFollower;
  readonly metadataListeners: MetadataListeners;
  readonly coordinatorLeadership: CoordinatorLeadership;
  /** Stops the parts and closes the deployment's channels. The logs stay open. */
  close(): Promise<void>;
}

/** Starts or finds the controller. Throws UserError if the broker cannot use it. */
export type DeploymentFactory = (context: StartupContext) => Deployment | Promise<Deployment>;

/** Connects a broker to its controller and to the other brokers. Each start of a broker creates a new one. */
export interface Deployment {
  readonly controller: Channel;
  /** Present only if the controller runs in another process. */
  readonly remoteController?: RemoteController;
  readonly readMetadata: MetadataReader;
  /** The topics that may hold records which a Kafka broker wrote. */
  readonly kafkaTopics: KafkaTopics | 'all';
  /** Tracks which records have been sent to group members. All the nodes of a local cluster share one tracker. */
  readonly deliveries?: DeliveryTracker;
  /** Returns the channel to another broker, or undefined if there is none now. */
  channelTo(broker: BrokerState): Channel | undefined;
  createLifecycle(parts: BrokerParts): Lifecycle;
  /** Closes all channels. Calling this twice is harmless. */
  close(): void;
}

/**
 * The steps of the start that differ between a lone broker and a member of a cluster, in the order in which they run. A
 * step that must be undone at the stop adds that to the teardown itself.
 */
export interface Lifecycle {
  /** Handles the requests that arrive through the listeners. */
  readonly clientDispatch: Dispatch;
  /** While this is false the data directory is as the broker found it, and a stop must not write to it either. */
  readonly hasWrittenDirectory: boolean;
  register(request: Init<BrokerRegistrationRequest>): Promise<void>;
  /** Makes the data directory ready for its logs to be opened, unless the deployment has done so earlier. */
  prepareDirectory?(): Promise<void>;
  /** Resolves once the broker's own metadata image shows it unfenced, and so it leads its partitions. */
  unfence(): Promise<void>;
  /** Is called at the moment when the listeners begin to serve clients, with no `await` in between. */
  onServing?(): void;
}
