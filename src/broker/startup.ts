/**
 * The start-up sequence of a broker, which Kafka has in `BrokerServer.startup`.
 *
 *   1. Bind the ports, so that a port in use fails the start before anything is written.
 *   2. Lock the data directories.
 *   3. Start or find the controller.
 *   4. Create the parts of the broker.
 *   5. Register with the controller, and replay the metadata log.
 *   6. Open and recover the logs.
 *   7. Get unfenced, and load the coordinators of the partitions that the broker now leads.
 *   8. Create the topics that the configuration names.
 *   9. Serve clients. Until now their connections have waited.
 *
 * Each phase adds the steps that undo it to the teardown, which runs them in reverse order. The phases that differ
 * between a lone broker and a member of a cluster go through the interfaces in `deployment.ts`. A lone broker's start
 * never waits for a timeout.
 */
import type { BrokerEvents } from '../api/events.ts';
import type { Node } from '../api/handler.ts';
import { quotaDispatcher } from '../api/security/request-quota.ts';
import type { BrokerConfig } from '../config/broker-config.ts';
import { NEWEST_KAFKA_VERSION } from '../config/kafka-version.ts';
import { dynamicSecurityWarnings } from '../config/security/security-checks.ts';
import type { Host } from '../host/host.ts';
import type { Logger } from '../host/logger.ts';
import type { Net } from '../host/net.ts';
import type { RequestHooks } from '../network/dispatch.ts';
import { type BoundListener, openListenerWarnings, SocketServer } from '../network/socket-server.ts';
import { LogMaintenance } from '../replica/log-maintenance.ts';
import { LogManager } from '../storage/log-manager.ts';
import { assembleParts } from './assemble.ts';
import { setUpAuthentication } from './authentication.ts';
import type { BrokerParts, DeploymentFactory, Lifecycle, StartupContext } from './deployment.ts';
import { createTopics } from './initial-topics.ts';
import { type Address, advertisedPortWarnings, dialableAddress } from './addresses.ts';
import { registrationRequest } from './registration.ts';

/**
 * The callbacks through which the testing API (src/testing), the loading of seed data, and the metrics attach to a
 * broker.
 */
export interface BrokerHooks {
  /** These hooks also see the requests that brokers send within the process. */
  readonly requestHooks?: RequestHooks<Node>;
  /** Returns the listener for what no request or response shows. It is called at each start of a broker. */
  readonly createEvents?: (nodeId: number) => BrokerEvents;
  /** Runs when the broker has loaded everything, before any client is served. If it throws, the start fails. */
  readonly prepare?: (node: Node) => Promise<void>;
}

interface StartupOptions extends BrokerHooks, Pick<StartupContext, 'stopRequest' | 'fail' | 'teardown'> {
  readonly config: BrokerConfig;
  readonly host: Host;
  readonly logger: Logger;
  readonly net: Net;
  readonly deploy: DeploymentFactory;
}

export interface RunningBroker {
  readonly node: Node;
  readonly logMaintenance: LogMaintenance;
  readonly addresses: readonly Address[];
}

export async function startUp(options: StartupOptions): Promise<RunningBroker> {
  const { config, host, fail, teardown } = options;
  // A failed disk read is retried only while the broker is running. During the start or the stop the error is thrown,
  // so that neither can hang.
  let isRunning = false;

  const socketServer = await bindListeners(options);
  const context = lockDirectories(options);
  const deployment = await options.deploy(context);

  const { kafkaVersion = NEWEST_KAFKA_VERSION } = config;
  const createDispatch =
    kafkaVersion === NEWEST_KAFKA_VERSION
      ? quotaDispatcher
      : (await import('../api/older-release.ts')).dispatcherOfRelease(kafkaVersion);
  const parts = assembleParts(
    context,
    deployment,
    (handlers, node) => createDispatch(handlers, node, options.requestHooks),
    () => isRunning,
  );
  const { node } = parts;
  const lifecycle = deployment.createLifecycle(parts);
  const authentication = await setUpAuthentication(node, host.random, lifecycle.clientDispatch, teardown);
  teardown.push((isClean) => closeParts(context, parts, isClean && lifecycle.hasWrittenDirectory));

  await register(context, parts, lifecycle, socketServer.bound);
  await openLogs(context, parts, lifecycle);
  await lifecycle.unfence();
  await parts.coordinatorLeadership.whenLoaded();
  await createTopics(node, config.topics);
  await options.prepare?.(node);

  const logMaintenance = new LogMaintenance(context.logManager.context, node.replicas, config, fail);
  teardown.push(() => logMaintenance.close());
  isRunning = true;
  teardown.push(() => void (isRunning = false));
  socketServer.serve(authentication, node.events, (address) => node.quotaManager.admitConnection(address));
  teardown.push(() => socketServer.close());
  // A closing connection releases its member's records, which a killed process could not store.
  teardown.push((isClean) => (isClean ? undefined : node.sharePartitions.manager?.unloadAll()));
  lifecycle.onServing?.();
  checkDiskBeforeStop(context);
  return { node, logMaintenance, addresses: socketServer.bound.map(dialableAddress) };
}

async function bindListeners(options: StartupOptions): Promise<SocketServer> {
  const { config, host, logger, net, fail, teardown } = options;
  const socketServer = new SocketServer(net, config, { clock: host.clock, logger, fail });
  teardown.push(() => socketServer.close());
  await socketServer.bind();
  return socketServer;
}

function lockDirectories(options: StartupOptions): StartupContext {
  const { config, host, logger, stopRequest, fail, teardown } = options;
  const logManager = new LogManager(host, config, logger, fail);
  teardown.push(() => logManager.unlock());
  const { clock, random } = host;
  return {
    nodeId: logManager.nodeId,
    config,
    clock,
    random,
    logger,
    logManager,
    events: options.createEvents?.(logManager.nodeId),
    stopRequest,
    fail,
    teardown,
  };
}

/**
 * Registers with the controller, and then logs the configuration warnings. They are logged after the registration
 * because some are about settings in the metadata log.
 */
async function register(
  { nodeId, config, logger, logManager }: StartupContext,
  { node }: BrokerParts,
  lifecycle: Lifecycle,
  listeners: readonly BoundListener[],
): Promise<void> {
  await lifecycle.register(registrationRequest(logManager, config, listeners));
  const warnings = [
    ...config.warnings,
    ...dynamicSecurityWarnings(node.image.brokerSettings(nodeId)),
    ...listeners.flatMap(advertisedPortWarnings),
    ...listeners.flatMap(openListenerWarnings),
  ];
  for (const warning of warnings) logger.warn({}, warning);
}

/** Opens the logs that the metadata image places on this broker. Then it starts to publish metadata changes. */
async function openLogs(
  { fail }: StartupContext,
  { node, metadataFollower, metadataListeners }: BrokerParts,
  lifecycle: Lifecycle,
): Promise<void> {
  await lifecycle.prepareDirectory?.();
  await node.replicas.start();
  metadataFollower.follow((topics) => metadataListeners.publish(topics)).catch(fail);
}

/**
 * Stops the broker's parts, and closes the logs if `closesLogs` is set. Closing the logs writes the clean shutdown
 * marker. Without that marker, the next start recovers the logs as after a crash.
 */
async function closeParts(
  { logManager }: StartupContext,
  parts: BrokerParts,
  closesLogs: boolean,
): Promise<void> {
  await parts.close();
  const { replicas, controller } = parts.node;
  if (closesLogs) await logManager.closeLogs(replicas.highWatermarks(), controller.brokerEpoch);
}

/**
 * Adds the first two steps of a stop. The first checks that the data directory is still this broker's. The second
 * removes deleted files, because on a full disk the other steps need that space.
 */
function checkDiskBeforeStop({ logManager, teardown }: StartupContext): void {
  teardown.push((isClean) => (isClean ? logManager.context.trash.empty() : undefined));
  teardown.push(() => logManager.guard.checkForLoss());
}
