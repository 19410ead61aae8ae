/** Starts the parts of a broker in order. No step waits on a timer. */
import { DeletedTopics } from '../api/deleted-topics.ts';
import type { Handler, Node } from '../api/handler.ts';
import { HANDLERS } from '../api/table.ts';
import type { BrokerConfig } from '../config/broker-config.ts';
import { dialableHost, isLoopback } from '../config/listeners.ts';
import { storedSecurityWarnings } from '../config/security/security-checks.ts';
import { ControllerClient } from '../controller-client/client.ts';
import { MetadataFollower } from '../controller-client/metadata-follower.ts';
import { embeddedReader } from '../controller-client/metadata-reader.ts';
import { GroupCoordinator } from '../coordinator/group/coordinator.ts';
import { Deliveries } from '../coordinator/group/deliveries.ts';
import { TransactionCoordinator } from '../coordinator/transaction/coordinator.ts';
import { systemErrorCode } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import type { Logger } from '../host/logger.ts';
import type { Net } from '../host/net.ts';
import type { Topic } from '../metadata/image.ts';
import { type ChannelTo, LocalChannel } from '../network/channel.ts';
import { type Dispatch, dispatcher, type RequestHooks } from '../network/dispatch.ts';
import { FetchSessions } from '../replica/fetch-sessions.ts';
import { type BoundListener, exposure, Listeners } from '../network/listeners.ts';
import { throttled } from '../network/throttled-logger.ts';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../protocol/topic-name.ts';
import { Replicas } from '../replica/replicas.ts';
import { Replication } from '../replica/replication.ts';
import { RetentionHolds } from '../replica/retention-holds.ts';
import { Upkeep } from '../replica/upkeep.ts';
import { authorizerOf } from '../security/authorizer.ts';
import { Throttles } from '../security/throttles.ts';
import { LogStore } from '../storage/log-store.ts';
import { storageError } from '../storage/storage-error.ts';
import { loneLinks, startController } from './embedded.ts';
import { openEntrance } from './entrance.ts';
import { createTopics } from './initial-topics.ts';
import { Isolation } from './isolation.ts';
import type { Links } from './links.ts';
import { Membership } from './membership.ts';
import { registrationOf } from './registration.ts';
import { StrandedTransactions } from './stranded-transactions.ts';
import type { Teardown } from './teardown.ts';

export interface Address {
  readonly name: string;
  readonly host: string;
  readonly port: number;
}

export interface Parts {
  readonly node: Node;
  readonly upkeep: Upkeep;
  readonly addresses: readonly Address[];
}

/** For what stands outside the broker: the test kit, seeds and metrics. Both wrappers also see in-process calls. */
export interface Hooks {
  readonly requestHooks?: RequestHooks<Node>;
  /** Runs when all is loaded, before any client is served. If it throws, the start fails. */
  readonly prepare?: (node: Node) => Promise<void>;
}

interface Surroundings {
  readonly hooks: Hooks;
  readonly config: BrokerConfig;
  readonly host: Host;
  readonly logger: Logger;
  readonly net: Net;
  /** Only for a node of a local cluster. */
  readonly links: Links | undefined;
  readonly stopRequest: Promise<unknown> | undefined;
  readonly fail: (error: unknown) => void;
}

export async function startParts(
  { config, host, logger, net, links: given, stopRequest, fail, hooks }: Surroundings,
  teardown: Teardown,
): Promise<Parts> {
  const { clock, random } = host;
  teardown.push(() => given?.close());
  const listeners = new Listeners(net, config, { clock, logger, fail });
  teardown.push(() => listeners.close());
  await listeners.bind();

  const store = new LogStore(host, config, logger, fail);
  teardown.push(() => store.unlock());
  const { nodeId } = store;
  const joiner = { nodeId, config, clock, stopRequest };
  const links = config.quorum
    ? await (await import('./quorum/links.ts')).quorumLinks(config.quorum, store, joiner, fail, teardown)
    : (given ?? loneLinks(await startController(store, config, fail, teardown)));
  const { quorum } = links;

  const isolation =
    config.form === 'local' && config.policies.fencesBrokersOnDisconnect
      ? new Isolation(links.controller, fail)
      : undefined;
  const toController = isolation?.controller ?? links.controller;
  const follower = new MetadataFollower(quorum?.read ?? embeddedReader(toController), clock);
  const settle = (): Promise<void> => replicas.settle();
  const client = new ControllerClient(nodeId, toController, follower, settle, quorum);
  const { image } = follower;
  const toSelf = new LocalChannel((frame, peer) => dispatch(frame, peer));
  const channelTo: ChannelTo = (id) => {
    const broker = image.brokers.get(id);
    return id === nodeId ? toSelf : broker && links.channelTo(broker);
  };
  const membership =
    (given ?? quorum) && new Membership({ ...joiner, logger, image, controller: client, quorum });
  const replication = new Replication({
    nodeId,
    config,
    clock,
    logger: throttled(logger, clock),
    image,
    fail,
    channelTo,
    brokerEpoch: () => client.brokerEpoch,
    alterPartitions: (topics) => client.alterPartitions(topics),
    checkpoint: () => (replicas.checkpoint(), replicas.checkpointed),
  });
  const onChange = (topics: Topic[]): void => {
    applyChange(node, topics, follower.isPatient);
    quorum?.reportDirectories(topics, image, client.brokerEpoch).catch(fail);
    if (membership) membership.imageChanged();
    else stranded.review();
  };
  const holds = new RetentionHolds(config, image, nodeId, links.kafkaTopics);
  const replicas: Replicas = new Replicas(store, image, config, holds, replication, onChange);
  const deliveries = config.policies.replacesDisconnectedMembers
    ? (links.deliveries ?? new Deliveries())
    : undefined;
  if (deliveries) teardown.push(deliveries.attach(replicas));
  const groups = new GroupCoordinator({ config, clock, random, logger, image, deliveries });
  const nextProducerId = (): Promise<bigint> => client.nextProducerId();
  const transactions = new TransactionCoordinator({
    config,
    clock,
    logger,
    image,
    channelTo,
    nextProducerId,
    fail,
  });
  const node = {
    nodeId,
    clusterId: store.clusterId,
    config,
    clock,
    logger: throttled(logger, clock),
    image,
    deletedTopics: new DeletedTopics(),
    replicas,
    fetchSessions: new FetchSessions(config, clock, random),
    authorizer: authorizerOf(config, image, logger, clock),
    throttles: new Throttles(config, image, clock),
    groups,
    transactions,
    controller: client,
    channelTo,
  };
  let hasWritten = !membership;
  const stranded = new StrandedTransactions(node, fail);
  const handlers: readonly Handler[] = quorum?.handlers ?? HANDLERS;
  const dispatch: Dispatch = dispatcher(handlers, node, hooks.requestHooks);
  const entrance = await openEntrance(node, random, isolation?.gate(dispatch, links) ?? dispatch, teardown);
  teardown.push(async (isSound) => {
    membership?.stop();
    follower.stop();
    links.close();
    toSelf.close();
    transactions.close();
    groups.close();
    replicas.close();
    await replication.close();
    await replicas.checkpointed;
    if (isSound && hasWritten) await store.closeLogs(replicas.highWatermarks(), client.brokerEpoch);
  });

  await (membership ?? client).register(registrationOf(store, config, listeners.bound));
  for (const warning of [
    ...config.warnings,
    ...storedSecurityWarnings(image.brokerSettings(nodeId)),
    ...listeners.bound.flatMap(misdirection),
    ...listeners.bound.flatMap(exposure),
  ])
    logger.warn({}, warning);
  if (membership) {
    // Up to here a refusal by the cluster has left the directory as it was.
    hasWritten = true;
    await store.beginWriting();
    await store.format();
    // No name counts as known, since a topic may have been deleted and made again while this broker was down.
    await store.finishDeletions(
      () => false,
      () => links.deletedTopicIds?.() ?? follower.deletedTopicIds,
    );
  }
  await replicas.start();
  follower.follow(onChange).catch(fail);
  links.serve?.(dispatch);
  if (membership) {
    await quorum?.reportDirectories(image.topics(), image, client.brokerEpoch);
    await membership.join(fail);
  } else {
    // Kafka would wait out the session of a broker that was left unfenced.
    teardown.push((isSound) => (isSound ? client.setServing(false) : undefined));
    await client.setServing(true);
  }
  await createTopics(node, config.topics);
  await hooks.prepare?.(node);

  const upkeep = new Upkeep(store.context, replicas, config, fail);
  teardown.push(() => upkeep.close());
  follower.isPatient = true;
  teardown.push(() => void (follower.isPatient = false));
  isolation?.start(node, onChange);
  teardown.push(() => isolation?.stop());
  listeners.serve(entrance);
  teardown.push(() => listeners.close());
  if (membership)
    teardown.push((isSound) => {
      if (isSound && !links.isDisbanding?.()) return membership.leave();
      isolation?.stop();
      return links.close();
    });
  // On a full disk, the steps of the stop need the room that deleted data takes.
  teardown.push((isSound) => (isSound ? store.context.trash.empty() : undefined));
  teardown.push(() => store.guard.patrol());
  return { node, upkeep, addresses: listeners.bound.map(dialable) };
}

/** A coordinator's log that cannot be read fails a start. A broker that runs (`isPatient`) tries it again. */
function applyChange(node: Node, topics: Topic[], isPatient: boolean): void {
  const { image, replicas, groups, transactions, logger } = node;
  node.deletedTopics.topicsChanged(topics, image);
  const internal = topics.flatMap(({ name, id }) => {
    if (name !== OFFSETS_TOPIC && name !== TRANSACTIONS_TOPIC) return [];
    return { id, coordinator: name === OFFSETS_TOPIC ? groups : transactions };
  });
  for (const { id, coordinator } of internal) if (!image.topicById(id)) coordinator.close();
  replicas.update(topics);
  for (const { id, coordinator } of internal) {
    for (const index of image.topicById(id)?.partitions.keys() ?? []) {
      const partition = replicas.hosted(id, index);
      if (!partition?.isLeader || replicas.isCutOff) {
        coordinator.resign(index);
        continue;
      }
      try {
        coordinator.lead(partition);
      } catch (error) {
        if (!isPatient || systemErrorCode(error) === undefined) throw error;
        storageError(error, partition.log.directory, logger);
        replicas.retryLater(id);
      }
    }
  }
  groups.topicsChanged(topics);
}

/** A compose file counts on Docker to map one port to the other. */
function misdirection({
  config: { name, advertisedHost = '', advertisedPort },
  address,
  port,
}: BoundListener): string[] {
  if (!isLoopback(address) || !isLoopback(advertisedHost) || (advertisedPort ?? port) === port) return [];
  return [
    `Listener ${name} is on port ${port} but sends its clients on to port ${advertisedPort}; unless something forwards that, make the two the same.`,
  ];
}

function dialable({ config: { name }, address, port }: BoundListener): Address {
  return { name, host: dialableHost(address), port };
}
