import type { BrokerConfig } from '../../config/broker-config.ts';
import type { Clock } from '../../host/clock.ts';
import type { Logger } from '../../host/logger.ts';
import type { Random } from '../../host/random.ts';
import type { MetadataImage, Topic } from '../../metadata/image.ts';
import type { Peer } from '../../network/peer.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import type { TransactionEnd } from '../../protocol/records/control.ts';
import { OFFSETS_TOPIC } from '../../protocol/topic-name.ts';
import type { Partition } from '../../replica/partition.ts';
import { Runner } from '../runtime/runner.ts';
import { CoordinatorRuntime, type ErrorReply, runOn } from '../runtime/runtime.ts';
import { ConsumerSettings } from './consumer/settings.ts';
import { TopicWatch } from './consumer/topics.ts';
import type { Answer, Effect, GroupDecision } from './context.ts';
import type { Deliveries } from './deliveries.ts';
import { Groups } from './groups.ts';
import { belongsTo } from './offsets.ts';
import { type GroupRecord, groupRecordFormat, type OffsetRecord } from './records.ts';
import { inBatches } from './tombstones.ts';

export interface GroupCoordinatorOptions {
  readonly config: BrokerConfig;
  readonly clock: Clock;
  readonly random: Random;
  readonly logger: Logger;
  readonly image: MetadataImage;
  /** Undefined under `--strict`. */
  readonly deliveries: Deliveries | undefined;
}

type Shard = Runner<GroupRecord, Groups>;
type Decide<Reply> = (groups: Groups) => GroupDecision<Reply>;

/** Keeps a state machine for each partition of `__consumer_offsets` that this node leads, and routes to them. */
export class GroupCoordinator {
  readonly runtime: CoordinatorRuntime<GroupRecord, Groups>;
  readonly settings: ConsumerSettings;
  readonly deliveries: Deliveries | undefined;
  readonly #options: GroupCoordinatorOptions;
  readonly #topics: TopicWatch;
  /** The topics that were deleted while a partition was loading. Their offsets are deleted when the load ends. */
  readonly #deletedDuringLoad = new WeakMap<Shard, Topic[]>();

  constructor(options: GroupCoordinatorOptions) {
    this.#options = options;
    this.deliveries = options.deliveries;
    this.settings = new ConsumerSettings(options.config, options.image, options.logger);
    this.#topics = new TopicWatch(options.image);
    this.runtime = new CoordinatorRuntime({
      topic: OFFSETS_TOPIC,
      image: options.image,
      clock: options.clock,
      createRunner: (partition) => this.#createRunner(partition),
      onLoaded: (shard) => {
        this.#deleteOffsetsOfTopics(shard, this.#deletedDuringLoad.get(shard) ?? []);
        this.#deletedDuringLoad.delete(shard);
        this.#forgetLostTopics(shard);
      },
    });
  }

  close(): void {
    this.runtime.close();
  }

  /** Decides on the machine that holds the group. The reply is a promise only if it must wait for a commit. */
  run<Reply>(
    groupId: string,
    decide: Decide<Reply>,
    refuse: ErrorReply<NoInfer<Reply>>,
  ): Reply | Promise<Reply> {
    return runOn(this.runtime.runnerFor(groupId), decide, refuse);
  }

  runOnAll<Reply>(decide: Decide<Reply>, refuse: ErrorReply<NoInfer<Reply>>): Promise<Reply[]> {
    return Promise.all(this.runtime.allRunners().map(async (shard) => runOn(shard, decide, refuse)));
  }

  /** For a look at state that may not be committed yet. A client's reply comes from `run`. */
  machineFor(groupId: string): Groups | undefined {
    const runner = this.runtime.runnerFor(groupId);
    return runner?.isLoading ? undefined : runner?.machine;
  }

  groupIds(): string[] {
    return this.runtime.loadedRunners().flatMap(({ machine }) => machine.all().map(({ id }) => id));
  }

  /** Writes a marker to a partition of `__consumer_offsets`, and gives the error code. */
  endTransaction(index: number, marker: TransactionEnd): number | Promise<number> {
    const decision: GroupDecision<number> = { marker, reply: ErrorCode.NONE };
    return runOn(
      this.runtime.runnerAt(index),
      () => decision,
      // WriteTxnMarkers must not answer COORDINATOR_LOAD_IN_PROGRESS, which Kafka's transaction coordinator does not retry.
      (errorCode) =>
        errorCode === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS
          ? ErrorCode.COORDINATOR_NOT_AVAILABLE
          : errorCode,
    );
  }

  /**
   * For a call that the machine answers when it is ready, as in a rebalance. A closed connection ends the call at
   * once, so that nothing holds on to it, although the group still counts the call as made.
   */
  park<Reply extends { readonly errorCode?: number }>(
    groupId: string,
    peer: Peer,
    decide: (groups: Groups, answer: Answer<Reply>) => Effect,
    refuse: ErrorReply<Reply>,
  ): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const stopWatching = peer.onClose(() => resolve(refuse(ErrorCode.NETWORK_EXCEPTION)));
      const end = (reply: Reply): void => {
        stopWatching();
        resolve(reply);
      };
      // An answer may follow from records that are not committed, so it is held as any reply is.
      let isHeld = true;
      let held: Reply | undefined;
      const answer = (reply: Reply): void => (isHeld ? void (held ??= reply) : end(reply));
      const release = (): void => {
        isHeld = false;
        if (held) end(held);
      };
      const decided = this.run(
        groupId,
        (groups) => decide(groups, answer) ?? { reply: undefined },
        (errorCode) => end(held?.errorCode ? held : refuse(errorCode)),
      );
      if (decided instanceof Promise) decided.then(release, reject);
      else release();
    });
  }

  /** The image has made, altered or removed these topics. */
  topicsChanged(topics: readonly Topic[]): void {
    this.#topics.changed(topics);
    const deleted = topics.filter(({ id }) => !this.#options.image.topicById(id));
    if (deleted.length === 0) return;
    for (const shard of this.runtime.allRunners()) {
      if (!shard.isLoading) this.#deleteOffsetsOfTopics(shard, deleted);
      else this.#deletedDuringLoad.set(shard, [...(this.#deletedDuringLoad.get(shard) ?? []), ...deleted]);
    }
  }

  #deleteOffsetsOfTopics(shard: Shard, topics: readonly Topic[]): void {
    const { offsets, staged } = shard.machine;
    const tombstones = topics.flatMap(({ name, id }) => [
      ...offsets.tombstonesForTopic(name, id),
      ...staged.tombstones(({ key, value }) => key.topic === name && value !== null && belongsTo(value, id)),
    ]);
    this.#forget(shard, tombstones);
  }

  #createRunner(partition: Partition): Shard {
    const { config, clock, image, random, logger, deliveries } = this.#options;
    const shared = {
      config,
      settings: this.settings,
      image,
      topics: this.#topics,
      deliveries,
      random,
      logger,
    };
    const maxBatchBytes = (): number => partition.log.config.maxMessageBytes;
    return new Runner(
      partition,
      groupRecordFormat(logger, partition.index),
      clock,
      (scheduler) => new Groups({ ...shared, scheduler, maxBatchBytes }),
    );
  }

  /** A broker that died just after it deleted a topic has left the topic's offsets behind. */
  #forgetLostTopics(shard: Shard): void {
    const { config, image } = this.#options;
    // A borrowed directory may have come without its metadata, and then its topics have new ids.
    if (config.policies.acceptsPartialDirectory) return;
    const { offsets, skipped } = shard.machine;
    const lost = [...offsets.tombstonesForLostTopics((id) => image.topicById(id) !== undefined)];
    this.#forget(
      shard,
      lost.filter(({ key }) => !skipped.has(key.group)),
    );
  }

  #forget(shard: Shard, tombstones: readonly OffsetRecord[]): void {
    const warn = (errorCode: number): void =>
      this.#options.logger.warn(
        { partition: shard.partition.index, errorCode },
        'Could not delete the committed offsets of a deleted topic',
      );
    for (const records of inBatches(tombstones, shard.partition.log.config.maxMessageBytes))
      void runOn(shard, (): GroupDecision => ({ records, reply: undefined }), warn);
  }
}
