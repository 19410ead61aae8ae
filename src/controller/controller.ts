import type { BrokerConfig } from '../config/broker-config.ts';
import { Runner } from '../coordinator/runtime/runner.ts';
import type { Timer } from '../host/clock.ts';
import { invariant } from '../host/errors.ts';
import { tokenSecret } from '../metadata/delegation-tokens.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { type MetadataRecord, metadataFormat, metadataRecord } from '../metadata/records.ts';
import type { StoredMetadata } from '../metadata/stored.ts';
import { type Dispatch, dispatcher } from '../network/dispatch.ts';
import { throttledLogger } from '../network/throttled-logger.ts';
import { asKafkaError } from '../protocol/errors.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { KafkaTopics } from '../replica/retention-holds.ts';
import type { LogManager } from '../storage/log-manager.ts';
import { SerialQueue } from '../host/serial-queue.ts';
import { type ControllerNode, runElections, runDecision } from './decisions.ts';
import { electPreferredLeaders } from './elect-leaders.ts';
import { fenceBroker } from './cluster-control.ts';
import { openMetadataLog } from './metadata-log.ts';
import { MetadataObservers } from './metadata-observers.ts';
import { BrokerHeartbeatManager } from './broker-heartbeat-manager.ts';
import { SnapshotGenerator } from './snapshot-generator.ts';
import { type ControllerDecision, ControllerState } from './state.ts';
import { envelopeHandler } from './envelope.ts';
import { MutationQuotas } from './mutation-quota.ts';
import { CONTROLLER_HANDLERS } from './handlers.ts';

/**
 * The embedded controller, which is the only writer of the metadata log. Brokers reach it with Kafka's own requests. It
 * corresponds to Kafka's QuorumController in a quorum of one voter.
 */
export class Controller {
  readonly dispatch: Dispatch;
  /** The topics that existed while Kafka ran on this directory, and so may hold records that Kafka wrote. */
  readonly kafkaTopics: KafkaTopics;
  readonly #node: ControllerNode;
  #rebalanceTimer: Timer | undefined;
  #tokenSweepTimer: Timer | undefined;

  /** Continues from the state that `readStoredMetadata` has read, and takes ownership of its image. */
  constructor(
    logManager: LogManager,
    config: BrokerConfig,
    stored: StoredMetadata,
    kafkaTopics: KafkaTopics,
    fail: (error: unknown) => void,
  ) {
    this.kafkaTopics = kafkaTopics;
    const { clock, random, logger } = logManager.context;
    const partition = openMetadataLog(logManager, config, stored);
    const { log } = partition;
    invariant(log.endOffset === stored.nextOffset, 'the metadata log ends where its reader stopped');
    const runner = new Runner(
      partition,
      metadataFormat,
      clock,
      () => new ControllerState(stored.image, config.form === 'lone' ? undefined : config),
      log.endOffset,
    );
    // The stored image already holds the whole log, so this call replays nothing and completes the load.
    runner.loadSlice();
    const snapshots = new SnapshotGenerator(
      logManager.context,
      log,
      stored,
      config.get('metadata.log.max.record.bytes.between.snapshots'),
    );
    this.#node = {
      partition,
      snapshots,
      runner,
      clock,
      observers: new MetadataObservers(clock),
      queue: new SerialQueue(),
      mutationQuotas: new MutationQuotas(config, stored.image.quotas, clock),
      clusterId: logManager.clusterId,
      electionOptions: {},
      heartbeatManager:
        config.form === 'lone'
          ? undefined
          : new BrokerHeartbeatManager(
              config,
              clock,
              (id, epoch) => void this.#fenceExpiredBroker(id, epoch).catch(fail),
            ),
      decisionContext: {
        config,
        nodeId: logManager.nodeId,
        acceptsAllBrokerConfigs: config.form !== 'lone',
        logger: throttledLogger(logger, clock),
        random,
        foldsCase: logManager.foldsCase,
      },
    };
    const envelope = envelopeHandler((frame, client) => this.dispatch(frame, client));
    this.dispatch = dispatcher([...CONTROLLER_HANDLERS, envelope], this.#node);
    if (tokenSecret(config) !== undefined && config.policies.expiresData) this.#scheduleTokenSweep(fail);
    if (config.form !== 'lone' && config.get('auto.leader.rebalance.enable')) this.#scheduleRebalance(fail);
  }

  /**
   * Commits the records that `activationRecords` built, and starts a session for each broker that is unfenced in the
   * log.
   */
  async activate(records: readonly MetadataRecord[]): Promise<void> {
    await this.#node.partition.opened;
    await this.#node.runner.run(() => ({ records, reply: undefined }));
    for (const { brokerId, brokerEpoch } of this.image.liveBrokers())
      this.#node.heartbeatManager?.renew(brokerId, brokerEpoch);
  }

  /** The controller's metadata image. Unlike a broker's image, it includes records that are not committed yet. */
  get image(): MetadataImage {
    return this.#node.runner.machine.image;
  }

  /** Resolves once every request that the controller has received so far is committed or has failed. */
  settled(): Promise<void> {
    return this.#node.queue.run(async () => {});
  }

  /** Stops the timers. From now on no broker is fenced for missing heartbeats, and no preferred leader is elected. */
  stopTimers(): void {
    this.#node.heartbeatManager?.close();
    this.#rebalanceTimer?.cancel();
    this.#tokenSweepTimer?.cancel();
  }

  /**
   * Suspends or resumes unclean leader elections. They are suspended while a whole cluster starts, because the replica
   * that has all the records may be about to register.
   */
  suspendUncleanElections(isSuspended: boolean): void {
    this.#node.electionOptions.isUnclean = isSuspended ? false : undefined;
  }

  /** Runs a preferred leader election: each partition's first replica becomes its leader, if it is in the ISR. */
  rebalance(): Promise<void> {
    return runElections(this.#node, electPreferredLeaders);
  }

  #scheduleRebalance(fail: (error: unknown) => void): void {
    const { clock, decisionContext } = this.#node;
    this.#rebalanceTimer = clock.after(
      1000 * decisionContext.config.get('leader.imbalance.check.interval.seconds'),
      () => {
        this.#scheduleRebalance(fail);
        this.rebalance().catch(fail);
      },
    );
  }

  /** Removes the expired delegation tokens. If the records cannot be written, the next sweep tries again. */
  #scheduleTokenSweep(fail: (error: unknown) => void): void {
    const { clock, decisionContext } = this.#node;
    const sweep = (): ControllerDecision<undefined> => ({
      records: this.image.delegationTokens
        .expired(clock.nowMs())
        .map(({ tokenId }) => metadataRecord('RemoveDelegationTokenRecord', { tokenId })),
      reply: undefined,
    });
    this.#tokenSweepTimer = clock.after(
      decisionContext.config.get('delegation.token.expiry.check.interval.ms'),
      () => {
        this.#scheduleTokenSweep(fail);
        runDecision(this.#node, sweep).catch(asKafkaError).catch(fail);
      },
    );
  }

  /**
   * Fences a broker whose session has expired. If the records cannot be written, the next check of the sessions tries
   * again.
   */
  async #fenceExpiredBroker(brokerId: number, brokerEpoch: bigint): Promise<void> {
    const { heartbeatManager, decisionContext } = this.#node;
    await runDecision(this.#node, () => {
      const broker = this.image.brokers.get(brokerId);
      if (!heartbeatManager?.isExpired(brokerId)) return { reply: undefined };
      if (broker?.brokerEpoch !== brokerEpoch || broker.fenced)
        return { reply: heartbeatManager.end(brokerId) };
      decisionContext.logger.info({ nodeId: brokerId }, 'Fencing a broker that is out of reach');
      return {
        records: fenceBroker(this.image, decisionContext.config, broker, this.#node.electionOptions),
        reply: undefined,
      };
    }).catch(asKafkaError);
  }

  /** Returns the ids of the topics that were deleted since the last snapshot. */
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
    this.stopTimers();
    runner.close();
    await snapshots.idle();
    partition.resign();
    await partition.log.close();
  }
}
