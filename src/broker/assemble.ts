/** Creates the parts of a broker and wires them together. Nothing here touches the disk or the network. */
import { DeletedTopics } from '../api/deleted-topics.ts';
import type { Handler, Node } from '../api/handler.ts';
import { HANDLERS } from '../api/table.ts';
import { ControllerClient } from '../controller-client/client.ts';
import { MetadataFollower } from '../controller-client/metadata-follower.ts';
import { DeliveryTracker } from '../coordinator/group/deliveries.ts';
import { createCoordinators, listCoordinators } from '../coordinator/table.ts';
import type { MetadataImage, Topic } from '../metadata/image.ts';
import { type Channel, type ChannelLookup, LocalChannel } from '../network/channel.ts';
import type { Dispatch } from '../network/dispatch.ts';
import { throttledLogger } from '../network/throttled-logger.ts';
import { FetchSessionCache } from '../replica/fetch-sessions.ts';
import { ReplicaManager } from '../replica/replica-manager.ts';
import type { ReplicationContext } from '../replica/replication.ts';
import { RetentionHolds } from '../replica/retention-holds.ts';
import { createAuthorizer } from '../security/authorizer.ts';
import { QuotaManager } from '../security/quota-manager.ts';
import { CoordinatorLeadership } from './coordinator-leadership.ts';
import type { BrokerParts, Deployment, StartupContext } from './deployment.ts';
import { MetadataListeners } from './metadata-listeners.ts';

/**
 * Looks up the channel from this broker to any broker. The broker also has a channel to itself, so that a request such
 * as WriteTxnMarkers is sent in the same way to every broker.
 */
class BrokerRoutes {
  readonly #nodeId: number;
  readonly #image: MetadataImage;
  readonly #deployment: Deployment;
  #toSelf: Channel | undefined;

  constructor(nodeId: number, image: MetadataImage, deployment: Deployment) {
    this.#nodeId = nodeId;
    this.#image = image;
    this.#deployment = deployment;
  }

  readonly channelTo: ChannelLookup = (nodeId) => {
    if (nodeId === this.#nodeId) return this.#toSelf;
    const broker = this.#image.brokers.get(nodeId);
    return broker && this.#deployment.channelTo(broker);
  };

  connectToSelf(dispatch: Dispatch): void {
    this.#toSelf = new LocalChannel(dispatch);
  }

  close(): void {
    this.#deployment.close();
    this.#toSelf?.close();
  }
}

/** The broker's metadata and its channels to other nodes. The `ReplicaManager` and the `Node` both need them. */
interface ClusterAccess extends Pick<Node, 'image' | 'controller' | 'channelTo'> {
  readonly metadataListeners: MetadataListeners;
}

/** While `retriesReadErrors` returns true, a failed read of the metadata log or of a coordinator's log is retried. */
export function assembleParts(
  context: StartupContext,
  deployment: Deployment,
  createDispatch: (handlers: readonly Handler[], node: Node) => Dispatch,
  retriesReadErrors: () => boolean,
): BrokerParts {
  const { nodeId, clock, fail } = context;
  const metadataListeners = new MetadataListeners();
  const metadataFollower = new MetadataFollower(deployment.readMetadata, clock, retriesReadErrors);
  const { image } = metadataFollower;
  const controller = new ControllerClient(
    nodeId,
    deployment.controller,
    metadataFollower,
    () => metadataListeners.whenDurable(),
    deployment.remoteController,
    context.events,
  );
  const routes = new BrokerRoutes(nodeId, image, deployment);
  const access = { image, controller, channelTo: routes.channelTo, metadataListeners };

  const replicas = createReplicas(context, deployment, access);
  const node = createNode(context, deployment, access, replicas);
  const dispatch = createDispatch(HANDLERS, node);
  routes.connectToSelf(dispatch);

  const coordinatorLeadership = new CoordinatorLeadership(node, retriesReadErrors, fail);
  // The order matters. A coordinator must unload a partition before its log is deleted, and can load a partition
  // only after its replica has become the leader. The `Deployment` adds its own listeners after these.
  metadataListeners.add(
    { onChange: (topics) => node.deletedTopics.topicsChanged(topics, image) },
    { onChange: (topics) => coordinatorLeadership.unloadDeletedTopics(topics) },
    { onChange: (topics) => replicas.update(topics), whenDurable: () => replicas.settle() },
    { onChange: (topics) => coordinatorLeadership.followLeadership(topics) },
    ...listCoordinators(node).map(({ coordinator }) => ({
      onChange: (topics: readonly Topic[]) => coordinator.topicsChanged?.(topics),
    })),
  );

  async function close(): Promise<void> {
    metadataFollower.stop();
    node.shares.stop();
    routes.close();
    coordinatorLeadership.unloadAll();
    await replicas.close();
  }
  return { node, dispatch, metadataFollower, metadataListeners, coordinatorLeadership, close };
}

function createReplicas(
  { nodeId, config, clock, logger, logManager, fail }: StartupContext,
  { kafkaTopics }: Deployment,
  { image, controller, channelTo, metadataListeners }: ClusterAccess,
): ReplicaManager {
  const replication: Omit<ReplicationContext, 'checkpoint'> = {
    nodeId,
    config,
    clock,
    logger: throttledLogger(logger, clock),
    image,
    fail,
    channelTo,
    brokerEpoch: () => controller.brokerEpoch,
    alterPartitions: (topics) => controller.alterPartitions(topics),
    assignDirectory: (topicId, index, directoryId) => controller.assignDirectory(topicId, index, directoryId),
  };
  const holds = new RetentionHolds(config, image, nodeId, kafkaTopics);
  return new ReplicaManager(logManager, image, config, holds, replication, (topics) =>
    metadataListeners.publish(topics),
  );
}

function createNode(
  { nodeId, config, clock, random, logger, logManager, events, fail, teardown }: StartupContext,
  deployment: Deployment,
  { image, controller, channelTo }: ClusterAccess,
  replicas: ReplicaManager,
): Node {
  const deliveries = config.policies.replacesDisconnectedMembers
    ? (deployment.deliveries ?? new DeliveryTracker())
    : undefined;
  if (deliveries) teardown.push(deliveries.attach(replicas));
  const nextProducerId = (): Promise<bigint> => controller.nextProducerId();
  return {
    nodeId,
    clusterId: logManager.clusterId,
    config,
    clock,
    logger: throttledLogger(logger, clock),
    image,
    ...createCoordinators({
      nodeId,
      config,
      clock,
      random,
      logger,
      image,
      deliveries,
      groupEvents: events?.groups,
      channelTo,
      nextProducerId,
      fail,
    }),
    deletedTopics: new DeletedTopics(),
    replicas,
    fetchSessions: new FetchSessionCache(config, clock, random),
    sharePartitions: { manager: undefined, fail },
    authorizer: createAuthorizer(config, image, logger, clock, events),
    telemetry: { random },
    quotaManager: new QuotaManager(config, image, clock),
    controller,
    channelTo,
    events,
  };
}
