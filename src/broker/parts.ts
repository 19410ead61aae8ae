/** Starts the parts of a broker in order. No step waits on a timer. */
import type { Handler, Node } from '../api/handler.ts';
import { HANDLERS } from '../api/table.ts';
import type { BrokerConfig } from '../config/broker-config.ts';
import { dialableHost, isLoopback } from '../config/listeners.ts';
import { storedSecurityWarnings } from '../config/security-checks.ts';
import { MAX_PARTITIONS_PER_REQUEST } from '../config/topic-specs.ts';
import { activationRecords } from '../controller/activation.ts';
import { ControllerClient } from '../controller/client.ts';
import { Controller } from '../controller/controller.ts';
import { MetadataFollower } from '../controller/metadata-follower.ts';
import { GroupCoordinator } from '../coordinator/group/coordinator.ts';
import { TransactionCoordinator } from '../coordinator/transaction/coordinator.ts';
import { systemErrorCode, UserError } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import type { Logger } from '../host/logger.ts';
import type { Net } from '../host/net.ts';
import type { Topic } from '../metadata/image.ts';
import { readStoredMetadata } from '../metadata/stored.ts';
import { Channel, type ChannelTo } from '../network/channel.ts';
import { type Dispatch, dispatcher } from '../network/dispatch.ts';
import { FetchSessions } from '../network/fetch-sessions.ts';
import { type BoundListener, exposure, Listeners } from '../network/listeners.ts';
import { throttled } from '../network/throttled-logger.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { errorNameOf } from '../protocol/errors.ts';
import { type CreatableTopic, CreateTopics } from '../protocol/messages/create-topics.ts';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../protocol/topic-name.ts';
import { Replicas } from '../replica/replicas.ts';
import { Upkeep } from '../replica/upkeep.ts';
import { authorizerOf } from '../security/authorizer.ts';
import { Throttles } from '../security/throttles.ts';
import { LogStore } from '../storage/log-store.ts';
import { storageError } from '../storage/storage-error.ts';
import { openEntrance } from './entrance.ts';
import { registrationOf } from './registration.ts';
import { StrandedTransactions } from './stranded-transactions.ts';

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

/** Run last to first. After a bug `isSound` is false, and then nothing may vouch for what is on disk. */
export type Teardown = ((isSound: boolean) => void | Promise<void>)[];

/** For what stands outside the broker: the test kit, seeds and metrics. Both wrappers also see in-process calls. */
export interface Hooks {
  readonly wrapHandler?: (handler: Handler) => Handler;
  readonly wrapDispatch?: (dispatch: Dispatch) => Dispatch;
  /** Runs when all is loaded, before any client is served. If it throws, the start fails. */
  readonly prepare?: (node: Node) => Promise<void>;
}

interface Surroundings {
  readonly hooks: Hooks;
  readonly config: BrokerConfig;
  readonly host: Host;
  readonly logger: Logger;
  readonly net: Net;
  readonly fail: (error: unknown) => void;
}

export async function startParts(
  { config, host, logger, net, fail, hooks }: Surroundings,
  teardown: Teardown,
): Promise<Parts> {
  const { clock, random } = host;
  const listeners = new Listeners(net, config, { clock, logger, fail });
  teardown.push(() => listeners.close());
  await listeners.bind();

  const store = new LogStore(host, config, logger);
  teardown.push(() => store.unlock());
  const { nodeId, clusterId } = store;
  const stored = readStoredMetadata(host.disk, store.metadataLogPath);
  const activation = activationRecords(store, config, stored);
  for (const warning of [
    ...config.warnings,
    ...storedSecurityWarnings(stored.image.brokerSettings(nodeId)),
    ...listeners.bound.flatMap(misdirection),
    ...listeners.bound.flatMap(exposure),
  ])
    logger.warn({}, warning);

  // Up to here a refusal has left the directory as it was.
  await store.beginWriting();
  if (stored.image.level === undefined || config.isBorrowed) await store.allowGaps();
  // The segments before a snapshot are about to go, and a killed broker may not have synced its name.
  if (stored.snapshot && stored.bytesSinceSnapshot === 0)
    await host.disk.syncDirectory(store.metadataLogPath);
  const controller = new Controller(store, config, stored);
  teardown.push(() => controller.close());
  await controller.activate(activation);
  // Only now, so that an adoption which is cut off starts over.
  await store.format();
  await store.finishDeletions(
    (name) => stored.image.topic(name) !== undefined,
    () => controller.deletedTopicIds(),
  );

  const channel = new Channel(controller.dispatch);
  const follower = new MetadataFollower(channel, clock);
  const client = new ControllerClient(nodeId, channel, follower, () => replicas.settle());
  const { image } = follower;
  const onChange = (topics: Topic[]): void => {
    applyChange(node, topics, follower.isPatient);
    stranded.review();
  };
  const replicas: Replicas = new Replicas(store, image, config, onChange);
  const groups = new GroupCoordinator({ config, clock, random, logger, image });
  const toSelf = new Channel((frame, peer) => dispatch(frame, peer));
  const channelTo: ChannelTo = (id) => (id === nodeId ? toSelf : undefined);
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
    clusterId,
    config,
    clock,
    logger: throttled(logger, clock),
    image,
    replicas,
    fetchSessions: new FetchSessions(config, clock, random),
    authorizer: authorizerOf(config, image, logger, clock),
    throttles: new Throttles(config, image, clock),
    groups,
    transactions,
    controller: client,
    channelTo,
  };
  const stranded = new StrandedTransactions(node, fail);
  const served = dispatcher(hooks.wrapHandler ? HANDLERS.map(hooks.wrapHandler) : HANDLERS, node);
  const dispatch: Dispatch = hooks.wrapDispatch?.(served) ?? served;
  const entrance = await openEntrance(node, random, dispatch, teardown);
  teardown.push(async (isSound) => {
    follower.stop();
    channel.close();
    toSelf.close();
    transactions.close();
    groups.close();
    replicas.close();
    await replicas.checkpointed;
    if (isSound) await store.closeLogs(replicas.highWatermarks(), client.brokerEpoch);
  });

  await client.register(registrationOf(store, config, listeners.bound));
  await replicas.start();
  follower.follow(onChange).catch(fail);
  // Kafka would wait out the session of a broker that was left unfenced.
  teardown.push((isSound) => (isSound ? client.heartbeat(true) : undefined));
  await client.heartbeat(false);
  await createTopics(node);
  await hooks.prepare?.(node);

  const upkeep = new Upkeep(store.context, replicas, config, fail);
  teardown.push(() => upkeep.close());
  follower.isPatient = true;
  teardown.push(() => void (follower.isPatient = false));
  listeners.serve(entrance);
  teardown.push(() => listeners.close());
  return { node, upkeep, addresses: listeners.bound.map(dialable) };
}

/** A coordinator's log that cannot be read fails a start. A broker that runs (`isPatient`) tries it again. */
function applyChange(node: Node, topics: Topic[], isPatient: boolean): void {
  const { image, replicas, groups, transactions, logger } = node;
  const internal = topics.flatMap(({ name, id }) => {
    if (name !== OFFSETS_TOPIC && name !== TRANSACTIONS_TOPIC) return [];
    return { id, coordinator: name === OFFSETS_TOPIC ? groups : transactions };
  });
  for (const { id, coordinator } of internal) if (!image.topicById(id)) coordinator.close();
  replicas.update(topics);
  for (const { id, coordinator } of internal) {
    for (const partition of replicas.partitionsOf(id)) {
      try {
        if (partition.isLeader) coordinator.lead(partition);
        else coordinator.resign(partition.index);
      } catch (error) {
        if (!isPatient || systemErrorCode(error) === undefined) throw error;
        storageError(error, partition.log.directory, logger);
        replicas.retryLater(id);
      }
    }
  }
  groups.topicsChanged(topics);
}

async function createTopics({ config, image, controller }: Node): Promise<void> {
  const requests: Init<CreatableTopic>[][] = [];
  let room = 0;
  for (const { name, partitions = config.get('num.partitions'), config: settings } of config.topics) {
    if (image.topic(name)) continue;
    if (partitions > room) {
      requests.push([]);
      room = MAX_PARTITIONS_PER_REQUEST;
    }
    room -= partitions;
    const configs = Object.entries(settings).map(([key, value]) => ({ name: key, value }));
    requests.at(-1)?.push({ name, numPartitions: partitions, replicationFactor: 1, configs });
  }
  for (const topics of requests) {
    const refused = (await controller.forward(CreateTopics, { topics })).topics.find(
      ({ errorCode }) => errorCode,
    );
    if (!refused) continue;
    throw new UserError(
      'OTTLA_BAD_SETTING',
      `Cannot create the topic ${refused.name}: ${refused.errorMessage ?? errorNameOf(refused.errorCode)}`,
    );
  }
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
