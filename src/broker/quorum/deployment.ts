/** A broker in a KRaft cluster whose controllers are Kafka's own. Only such a broker loads this folder. */
import { SocketChannel } from '../../client/socket-channel.ts';
import type { QuorumSettings } from '../../config/quorum.ts';
import { ActiveController } from '../../controller-client/quorum/active-controller.ts';
import { envelopeForwarder } from '../../controller-client/quorum/envelope.ts';
import { MetadataCopy } from '../../controller-client/quorum/metadata-copy.ts';
import { FETCH_MAX_WAIT_MS, observeQuorum } from '../../controller-client/quorum/observer.ts';
import type { Topic } from '../../metadata/image.ts';
import type { Uuid } from '../../protocol/uuid.ts';
import { ClusterLifecycle } from '../cluster-lifecycle.ts';
import type { BrokerParts, Deployment, StartupContext } from '../deployment.ts';
import { retryJoinStep } from '../join-retry.ts';
import { BrokerChannels, connectionOptions } from './channels.ts';
import { DirectoryAssignments } from './directory-assignments.ts';
import { checkFeatures, checkNodeId, resolveClusterId } from './join-checks.ts';
import { LogDirFailures } from './log-dir-failures.ts';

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
  const failures = new LogDirFailures(context);
  const close = (): void => {
    failures.close();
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
  const quorumLog = observeQuorum(active, observer);
  const copy = new MetadataCopy(logManager.context, config, logManager.metadataLogPath, quorumLog, fail);
  teardown.push((isClean) => {
    close();
    return copy.close(isClean);
  });
  return {
    controller: active,
    remoteController: {
      forward: envelopeForwarder(active, timeoutMs, () => clock.monotonicMs()),
      isAbsent: () => active.absentMs > 0,
    },
    readMetadata: copy.read,
    kafkaTopics: 'all',
    channelTo: (broker) => brokers.to(broker),
    createLifecycle: (parts) =>
      new QuorumLifecycle(context, parts, quorum, { assignments, failures, copy, close }),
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

/** The parts that only a broker under Kafka's controllers has. */
interface QuorumParts {
  readonly assignments: DirectoryAssignments;
  readonly failures: LogDirFailures;
  readonly copy: MetadataCopy;
  /** Closes the channels, and stops the timers. */
  readonly close: () => void;
}

class QuorumLifecycle extends ClusterLifecycle {
  readonly #own: QuorumParts;

  constructor(
    context: StartupContext,
    parts: BrokerParts,
    { controllers }: QuorumSettings,
    own: QuorumParts,
  ) {
    super(context, parts, { checkFeatures: (image) => checkFeatures(image, controllers) });
    this.#own = own;
    parts.metadataListeners.add({
      onChange: (topics) => void this.#reportDirectories(topics).catch(context.fail),
    });
  }

  override async prepareDirectory(): Promise<void> {
    await super.prepareDirectory();
    await this.#own.copy.start();
  }

  override onServing(): void {
    this.#own.failures.start(this.parts.node, () => this.sendHeartbeat());
    super.onServing();
  }

  override async unfence(): Promise<void> {
    await this.#reportDirectories(this.parts.node.image.topics());
    await super.unfence();
  }

  protected override deletedTopicIds(): ReadonlySet<Uuid> {
    return this.parts.metadataFollower.deletedTopicIds;
  }

  protected override disconnect(): void {
    this.#own.close();
  }

  #reportDirectories(topics: Iterable<Topic>): Promise<void> {
    const { image, controller } = this.parts.node;
    return this.#own.assignments.report(topics, image, controller.brokerEpoch);
  }
}
