import type { BrokerConfig } from '../config/broker-config.ts';
import { Runner } from '../coordinator/runner.ts';
import { invariant } from '../host/errors.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { type MetadataRecord, metadataFormat } from '../metadata/records.ts';
import type { StoredMetadata } from '../metadata/stored.ts';
import { type Dispatch, dispatcher, type RequestHandler } from '../network/dispatch.ts';
import { throttled } from '../network/throttled-logger.ts';
import { KafkaError, refusal } from '../protocol/errors.ts';
import { AllocateProducerIds } from '../protocol/messages/allocate-producer-ids.ts';
import { AlterConfigs } from '../protocol/messages/alter-configs.ts';
import { AlterPartition } from '../protocol/messages/alter-partition.ts';
import { BrokerHeartbeat } from '../protocol/messages/broker-heartbeat.ts';
import { BrokerRegistration } from '../protocol/messages/broker-registration.ts';
import { CreatePartitions } from '../protocol/messages/create-partitions.ts';
import { CreateTopics } from '../protocol/messages/create-topics.ts';
import { DeleteTopics } from '../protocol/messages/delete-topics.ts';
import { IncrementalAlterConfigs } from '../protocol/messages/incremental-alter-configs.ts';
import { UpdateFeatures } from '../protocol/messages/update-features.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { LogStore } from '../storage/log-store.ts';
import { Turns } from '../storage/turns.ts';
import { aclHandlers } from './acls.ts';
import { amendConfigs, refuseAlterations, replaceConfigs } from './alter-configs.ts';
import { alterPartition } from './alter-partition.ts';
import { createPartitions, refuseGrowth } from './create-partitions.ts';
import { createTopics, refusedTopic } from './create-topics.ts';
import { type ControllerNode, decided, inTurn } from './decided.ts';
import { deleteTopics, refuseDeletions } from './delete-topics.ts';
import { describeQuorum } from './describe-quorum.ts';
import { allocateProducerIds, fence, heartbeat, register } from './membership.ts';
import { openMetadataLog } from './metadata-log.ts';
import { quotaHandlers } from './quotas.ts';
import { fetchMetadata, fetchSnapshot } from './replication.ts';
import { scramHandlers } from './scram.ts';
import { Sessions } from './sessions.ts';
import { Snapshots } from './snapshots.ts';
import { ControllerState } from './state.ts';
import { refuseUpdates, updateFeatures } from './update-features.ts';

const withCode = ({ code }: KafkaError): { errorCode: number } => ({ errorCode: code });

const HANDLERS: RequestHandler<ControllerNode>[] = [
  fetchMetadata,
  fetchSnapshot,
  decided(
    BrokerRegistration,
    (request, { runner, partition, rules, clusterId }) => {
      if (request.clusterId !== clusterId) throw new KafkaError('INCONSISTENT_CLUSTER_ID');
      return register(runner.machine.image, rules.config, request, partition.log.endOffset);
    },
    withCode,
  ),
  decided(
    BrokerHeartbeat,
    (request, { runner, rules, sessions }, _version, peer) => {
      const decision = heartbeat(runner.machine.image, rules.config, request);
      if (!decision.reply.errorCode) sessions?.renew(request.brokerId, request.brokerEpoch, peer);
      return decision;
    },
    withCode,
  ),
  decided(
    AlterPartition,
    (request, { runner, rules }) => alterPartition(runner.machine.image, rules.config, request),
    withCode,
  ),
  decided(
    AllocateProducerIds,
    (request, { runner }) => allocateProducerIds(runner.machine.image, request),
    withCode,
  ),
  decided(
    CreateTopics,
    (request, { runner, rules }) => createTopics(runner.machine.image, request, rules),
    (error, { topics }) => ({ topics: topics.map(({ name }) => refusedTopic(name, error)) }),
  ),
  decided(
    DeleteTopics,
    (request, { runner, rules }, version) => {
      if (rules.config.get('delete.topic.enable')) return deleteTopics(runner.machine.image, request);
      throw new KafkaError(version < 3 ? 'INVALID_REQUEST' : 'TOPIC_DELETION_DISABLED');
    },
    (error, request) => refuseDeletions(request, error),
  ),
  decided(
    CreatePartitions,
    (request, { runner }) => createPartitions(runner.machine.image, request),
    refuseGrowth,
  ),
  decided(
    AlterConfigs,
    (request, { runner, rules }) => replaceConfigs(runner.machine.image, request, rules),
    refuseAlterations,
  ),
  decided(
    IncrementalAlterConfigs,
    (request, { runner, rules }) => amendConfigs(runner.machine.image, request, rules),
    refuseAlterations,
  ),
  decided(
    UpdateFeatures,
    (request, { runner }, version) => updateFeatures(runner.machine.image, request, version),
    refuseUpdates,
  ),
  describeQuorum,
  ...aclHandlers,
  ...scramHandlers,
  ...quotaHandlers,
];

/** The embedded controller: the only writer of the metadata log. Brokers reach it in Kafka's own requests. */
export class Controller {
  readonly dispatch: Dispatch;
  readonly #node: ControllerNode;

  /** Goes on from what `readStoredMetadata` found, and takes over its image. */
  constructor(store: LogStore, config: BrokerConfig, stored: StoredMetadata, fail: (error: unknown) => void) {
    const { clock, random, logger } = store.context;
    const partition = openMetadataLog(store, config, stored);
    const { log } = partition;
    invariant(log.endOffset === stored.nextOffset, 'the metadata log ends where its reader stopped');
    const runner = new Runner(
      partition,
      metadataFormat,
      clock,
      () => new ControllerState(stored.image, config.form === 'lone' ? undefined : config),
      log.endOffset,
    );
    const snapshots = new Snapshots(
      store.context,
      log,
      stored,
      config.get('metadata.log.max.record.bytes.between.snapshots'),
    );
    this.#node = {
      partition,
      snapshots,
      runner,
      clock,
      turns: new Turns(),
      clusterId: store.clusterId,
      sessions:
        config.form === 'lone'
          ? undefined
          : new Sessions(config, clock, (id, epoch) => void this.#expire(id, epoch).catch(fail)),
      rules: {
        config,
        nodeId: store.nodeId,
        logger: throttled(logger, clock),
        random,
        foldsCase: store.foldsCase,
      },
    };
    this.dispatch = dispatcher(HANDLERS, this.#node);
  }

  /** Commits the records of `activationRecords`. */
  async activate(records: readonly MetadataRecord[]): Promise<void> {
    await this.#node.partition.opened;
    await this.#node.runner.run(() => ({ records, reply: undefined }));
    for (const { brokerId, brokerEpoch } of this.image.liveBrokers())
      this.#node.sessions?.renew(brokerId, brokerEpoch);
  }

  /** Ahead of the brokers' by what is not committed yet. */
  get image(): MetadataImage {
    return this.#node.runner.machine.image;
  }

  /** Ends once all that has been asked of the controller so far is committed or refused. */
  settled(): Promise<void> {
    return this.#node.turns.take(async () => {});
  }

  /** From now on no broker is fenced for its silence. */
  stopWatching(): void {
    this.#node.sessions?.close();
  }

  /** If the record cannot be written, the next tick tries again. */
  async #expire(brokerId: number, brokerEpoch: bigint): Promise<void> {
    const { sessions, rules } = this.#node;
    await inTurn(this.#node, () => {
      const broker = this.image.brokers.get(brokerId);
      if (!sessions?.isExpired(brokerId)) return { reply: undefined };
      if (broker?.brokerEpoch !== brokerEpoch || broker.fenced) return { reply: sessions.end(brokerId) };
      rules.logger.info({ nodeId: brokerId }, 'Fencing a broker that is out of reach');
      return { records: fence(this.image, rules.config, broker), reply: undefined };
    }).catch(refusal);
  }

  /** Of the topics that were deleted since the last snapshot. */
  deletedTopicIds(): Set<Uuid> {
    const ids = new Set<Uuid>();
    for (const batch of this.#node.partition.log.batches()) {
      for (const stored of batch.isControl ? [] : batch.records()) {
        const record = metadataFormat.decode(stored);
        if (record.kind === 'RemoveTopicRecord') ids.add(record.body.topicId);
      }
    }
    return ids;
  }

  async close(): Promise<void> {
    const { runner, partition, snapshots } = this.#node;
    this.stopWatching();
    runner.close();
    await snapshots.idle();
    partition.resign();
    await partition.log.close();
  }
}
