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
import { type Coordinator, CoordinatorRuntime, type ErrorReply, runOn } from '../runtime/runtime.ts';
import { ConsumerSettings } from './consumer/settings.ts';
import { TopicHashes } from './modern/topic-hashes.ts';
import type { ResponseCallback, OptionalDecision, GroupDecision } from './context.ts';
import type { DeliveryTracker } from './deliveries.ts';
import type { GroupEvents } from './events.ts';
import { Groups } from './groups.ts';
import { matchesTopicId } from './offsets.ts';
import type { GroupRecord, OffsetRecord } from './record-types.ts';
import { groupRecordFormat } from './record-format.ts';
import { splitIntoBatches } from './tombstones.ts';

export interface GroupCoordinatorOptions {
  readonly nodeId: number;
  readonly config: BrokerConfig;
  readonly clock: Clock;
  readonly random: Random;
  readonly logger: Logger;
  readonly image: MetadataImage;
  /**
   * Tracks which records have been sent to group members. It is undefined unless the policy
   * `replacesDisconnectedMembers` is on.
   */
  readonly deliveries: DeliveryTracker | undefined;
  readonly groupEvents?: GroupEvents | undefined;
}

type GroupRunner = Runner<GroupRecord, Groups>;
type Decide<Reply> = (groups: Groups) => GroupDecision<Reply>;

/**
 * The group coordinator, like Kafka's GroupCoordinatorService. It keeps a `Groups` state machine for each partition of
 * `__consumer_offsets` that this broker leads, and routes each request to the one that holds its group.
 */
export class GroupCoordinator implements Coordinator {
  readonly runtime: CoordinatorRuntime<GroupRecord, Groups>;
  readonly settings: ConsumerSettings;
  readonly deliveries: DeliveryTracker | undefined;
  readonly #options: GroupCoordinatorOptions;
  readonly #topics: TopicHashes;
  /** The topics that were deleted while a partition was loading. Their offsets are deleted when the load ends. */
  readonly #deletedDuringLoad = new WeakMap<GroupRunner, Topic[]>();

  constructor(options: GroupCoordinatorOptions) {
    this.#options = options;
    this.deliveries = options.deliveries;
    this.settings = new ConsumerSettings(options.config, options.image, options.logger);
    this.#topics = new TopicHashes(options.image);
    this.runtime = new CoordinatorRuntime({
      topic: OFFSETS_TOPIC,
      image: options.image,
      clock: options.clock,
      createRunner: (partition) => this.#createRunner(partition),
      onLoaded: (runner) => {
        this.#deleteOffsetsOfTopics(runner, this.#deletedDuringLoad.get(runner) ?? []);
        this.#deletedDuringLoad.delete(runner);
        this.#deleteOffsetsOfUnknownTopics(runner);
      },
    });
  }

  close(): void {
    this.runtime.close();
  }

  /**
   * Calls `decide` on the state machine that holds the group, and appends the records that it returns. The result is a
   * promise only if the reply must wait for the log to be committed.
   */
  run<Reply>(
    groupId: string,
    decide: Decide<Reply>,
    errorReply: ErrorReply<NoInfer<Reply>>,
  ): Reply | Promise<Reply> {
    return runOn(this.runtime.runnerFor(groupId), decide, errorReply);
  }

  /**
   * Calls `decide` on every partition of `__consumer_offsets` that this broker leads. For a partition that is still
   * loading, the reply comes from `errorReply`.
   */
  runOnAll<Reply>(decide: Decide<Reply>, errorReply: ErrorReply<NoInfer<Reply>>): Promise<Reply[]> {
    return Promise.all(this.runtime.allRunners().map(async (runner) => runOn(runner, decide, errorReply)));
  }

  /**
   * Returns the state machine that holds the group, or undefined if this broker is not its coordinator or is still
   * loading. The state may not be committed yet, so replies to clients must come from `run`.
   */
  stateMachineFor(groupId: string): Groups | undefined {
    const runner = this.runtime.runnerFor(groupId);
    return runner?.isLoading ? undefined : runner?.machine;
  }

  /** Returns the ids of the groups in the partitions that are loaded. */
  groupIds(): string[] {
    return this.runtime.loadedRunners().flatMap(({ machine }) => machine.all().map(({ id }) => id));
  }

  /** Writes a transaction marker to a partition of `__consumer_offsets`, and returns the error code. */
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
   * Runs a request that the state machine answers later, such as a JoinGroup or SyncGroup that waits for a rebalance.
   *
   * If the connection closes, the promise resolves at once, so that nothing keeps the request in memory. The group
   * still counts the request as received.
   */
  park<Reply extends { readonly errorCode?: number }>(
    groupId: string,
    peer: Peer,
    decide: (groups: Groups, answer: ResponseCallback<Reply>) => OptionalDecision,
    errorReply: ErrorReply<Reply>,
  ): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const stopWatching = peer.onClose(() => resolve(errorReply(ErrorCode.NETWORK_EXCEPTION)));
      const end = (reply: Reply): void => {
        stopWatching();
        resolve(reply);
      };
      // The state machine may call `answer` before the log is committed. That response may depend on uncommitted
      // records, so it is sent only after they are committed.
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
        (errorCode) => end(held?.errorCode ? held : errorReply(errorCode)),
      );
      if (decided instanceof Promise) decided.then(release, reject);
      else release();
    });
  }

  /**
   * Handles topics that were created, altered or deleted in the metadata image. The committed offsets of a deleted
   * topic are deleted too.
   */
  topicsChanged(topics: readonly Topic[]): void {
    this.#topics.onTopicsChanged(topics);
    const deleted = topics.filter(({ id }) => !this.#options.image.topicById(id));
    if (deleted.length === 0) return;
    for (const runner of this.runtime.allRunners()) {
      if (!runner.isLoading) this.#deleteOffsetsOfTopics(runner, deleted);
      else this.#deletedDuringLoad.set(runner, [...(this.#deletedDuringLoad.get(runner) ?? []), ...deleted]);
    }
  }

  #deleteOffsetsOfTopics(runner: GroupRunner, topics: readonly Topic[]): void {
    const { machine } = runner;
    const tombstones = topics.flatMap(({ name, id }) => [
      ...machine.offsets.tombstonesForTopic(name, id),
      ...machine.pendingOffsets.tombstones(
        ({ key, value }) => key.topic === name && value !== null && matchesTopicId(value, id),
      ),
    ]);
    this.#writeTombstones(runner, tombstones);
    for (const group of machine.all()) {
      const decision = group.forgetDeletedTopics?.();
      // If this write fails, the group's next record leaves the topics out.
      if (decision)
        void runOn(
          runner,
          () => decision,
          () => {},
        );
    }
  }

  #createRunner(partition: Partition): GroupRunner {
    const { nodeId, config, clock, image, random, logger, deliveries, groupEvents } = this.#options;
    const shared = {
      nodeId,
      config,
      settings: this.settings,
      image,
      topics: this.#topics,
      deliveries,
      events: groupEvents,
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

  /**
   * Deletes the offsets of topics that no longer exist. A coordinator that crashed just after a topic was deleted
   * leaves them behind.
   */
  #deleteOffsetsOfUnknownTopics(runner: GroupRunner): void {
    const { config, image } = this.#options;
    // A directory opened with `--from` may lack its metadata log. Its topics then have new ids, and no stored id would
    // match.
    if (config.policies.acceptsPartialDirectory) return;
    const { machine } = runner;
    const lost = [...machine.offsets.tombstonesForUnknownTopics((id) => image.topicById(id) !== undefined)];
    this.#writeTombstones(
      runner,
      lost.filter(({ key }) => !machine.skippedRecords.has(key.group)),
    );
  }

  #writeTombstones(runner: GroupRunner, tombstones: readonly OffsetRecord[]): void {
    const warn = (errorCode: number): void =>
      this.#options.logger.warn(
        { partition: runner.partition.index, errorCode },
        'Could not delete the committed offsets of a deleted topic',
      );
    for (const records of splitIntoBatches(tombstones, runner.partition.log.config.maxMessageBytes))
      void runOn(runner, (): GroupDecision => ({ records, reply: undefined }), warn);
  }
}
