/** A broker in a KRaft cluster whose controllers are Kafka's own. Only such a broker loads this folder. */
import { quorumMemberHandlers } from '../../api/admin/quorum-members.ts';
import { handlersWith } from '../../api/table.ts';
import { SocketChannel } from '../../client/socket-channel.ts';
import type { QuorumSettings } from '../../config/quorum.ts';
import { ActiveController } from '../../controller-client/quorum/active-controller.ts';
import { envelopeForwarder } from '../../controller-client/quorum/envelope.ts';
import { FETCH_MAX_WAIT_MS, observerReader } from '../../controller-client/quorum/observer.ts';
import type { Topic } from '../../metadata/image.ts';
import type { Uuid } from '../../protocol/uuid.ts';
import { ClusterLifecycle } from '../cluster-lifecycle.ts';
import type { BrokerParts, Deployment, StartupContext } from '../deployment.ts';
import { retryJoinStep } from '../join-retry.ts';
import { BrokerChannels, connectionOptions } from './channels.ts';
import { DirectoryAssignments } from './directory-assignments.ts';
import { checkFeatures, checkNodeId, resolveClusterId } from './join-checks.ts';

/**
 * Finds the active controller, and checks or learns the cluster id. Nothing is written, on this broker's disk or in the
 * cluster. Throws UserError if the broker cannot join.
 */
export async function deployUnderQuorum(
  context: StartupContext,
  quorum: QuorumSettings,
): Promise<Deployment> {
  const { nodeId, config, clock, logManager, fail, teardown } = context;
  const { logger } = logManager.context;
  const timeoutMs = config.get('request.timeout.ms');
  const active = createActiveController(context, quorum);
  const brokers = new BrokerChannels(
    quorum.toBrokers.listenerName,
    connectionOptions(quorum.toBrokers, nodeId, timeoutMs + config.get('replica.fetch.wait.max.ms')),
  );
  const assignments = new DirectoryAssignments(logManager, active, fail);
  const close = (): void => {
    assignments.close();
    active.close();
    brokers.close();
  };
  teardown.push(close);

  await retryJoinStep(context, async () => {
    await resolveClusterId(active, logManager, config, quorum.label);
    await checkNodeId(active, nodeId, quorum.controllers);
    return true;
  });
  const observer = {
    clusterId: logManager.clusterId,
    nodeId,
    directoryId: logManager.directoryIds[0],
    logger,
  };
  return {
    controller: active,
    remoteController: {
      forward: envelopeForwarder(active, timeoutMs, () => clock.monotonicMs()),
      isAbsent: () => active.absentMs > 0,
    },
    readMetadata: observerReader(active, observer),
    handlers: handlersWith(quorumMemberHandlers),
    kafkaTopics: 'all',
    channelTo: (broker) => brokers.to(broker),
    createLifecycle: (parts) => new QuorumLifecycle(context, parts, quorum, assignments, close),
    close,
  };
}

function createActiveController(
  { nodeId, config, clock, logManager }: StartupContext,
  { controllers, toControllers }: QuorumSettings,
): ActiveController {
  const timeoutsMs = {
    short: config.get('controller.quorum.request.timeout.ms') + FETCH_MAX_WAIT_MS,
    long: config.get('request.timeout.ms'),
  };
  const options = connectionOptions(toControllers, nodeId, timeoutsMs.long);
  return new ActiveController({
    controllers,
    clock,
    logger: logManager.context.logger,
    dial: (address, timeout) =>
      new SocketChannel(address, { ...options, idleTimeoutMs: timeoutsMs[timeout] }),
  });
}

class QuorumLifecycle extends ClusterLifecycle {
  readonly #assignments: DirectoryAssignments;
  readonly #closeChannels: () => void;

  constructor(
    context: StartupContext,
    parts: BrokerParts,
    { controllers }: QuorumSettings,
    assignments: DirectoryAssignments,
    closeChannels: () => void,
  ) {
    super(context, parts, { checkFeatures: (image) => checkFeatures(image, controllers) });
    this.#assignments = assignments;
    this.#closeChannels = closeChannels;
    parts.metadataListeners.add({
      onChange: (topics) => void this.#reportDirectories(topics).catch(context.fail),
    });
  }

  override async unfence(): Promise<void> {
    await this.#reportDirectories(this.parts.node.image.topics());
    await super.unfence();
  }

  protected override deletedTopicIds(): ReadonlySet<Uuid> {
    return this.parts.metadataFollower.deletedTopicIds;
  }

  protected override disconnect(): void {
    this.#closeChannels();
  }

  #reportDirectories(topics: Iterable<Topic>): Promise<void> {
    const { image, controller } = this.parts.node;
    return this.#assignments.report(topics, image, controller.brokerEpoch);
  }
}
