import type { BrokerConfig } from '../../config/broker-config.ts';
import type { Clock } from '../../host/clock.ts';
import type { Logger } from '../../host/logger.ts';
import type { Random } from '../../host/random.ts';
import type { MetadataImage, Topic } from '../../metadata/image.ts';
import type { Peer } from '../../network/peer.ts';
import { ErrorCode, refusal } from '../../protocol/errors.ts';
import { OFFSETS_TOPIC } from '../../protocol/topic-name.ts';
import type { Partition } from '../../replica/partition.ts';
import { coordinatorPartitionFor } from '../partition-for.ts';
import { Runner } from '../runner.ts';
import type { Answer, Effect, GroupDecision } from './context.ts';
import { Groups } from './groups.ts';
import { type GroupRecord, groupRecordFormat, type OffsetRecord } from './records.ts';
import { inBatches } from './tombstones.ts';
import { coordinatorErrorCode } from './write-errors.ts';

export interface GroupCoordinatorOptions {
  readonly config: BrokerConfig;
  readonly clock: Clock;
  readonly random: Random;
  readonly logger: Logger;
  readonly image: MetadataImage;
}

interface Shard {
  readonly partition: Partition;
  readonly runner: Runner<GroupRecord, Groups>;
}

type Decide<Reply> = (groups: Groups) => GroupDecision<Reply>;
/** Makes the reply for a request that got no decision, or whose records were not written. */
type Refuse<Reply> = (errorCode: number) => Reply;

function runOn<Reply>(
  { runner }: Shard,
  decide: Decide<Reply>,
  refuse: Refuse<Reply>,
): Reply | Promise<Reply> {
  const failed = (error: unknown): Reply => refuse(coordinatorErrorCode(refusal(error)));
  try {
    const reply = runner.run(decide);
    return reply instanceof Promise ? reply.catch(failed) : reply;
  } catch (error) {
    return failed(error);
  }
}

/** Keeps a state machine for each partition of `__consumer_offsets` that this node leads, and routes to them. */
export class GroupCoordinator {
  readonly #options: GroupCoordinatorOptions;
  readonly #shards = new Map<number, Shard>();

  constructor(options: GroupCoordinatorOptions) {
    this.#options = options;
  }

  /** Replays the partition. A new epoch for one that this node leads already changes nothing. */
  lead(partition: Partition): void {
    if (this.#shards.get(partition.index)?.partition === partition) return;
    this.resign(partition.index);
    const { config, clock, random, logger } = this.#options;
    const maxBatchBytes = (): number => partition.log.config.maxMessageBytes;
    const runner = new Runner(
      partition,
      groupRecordFormat(logger, partition.index),
      clock,
      (scheduler) => new Groups({ config, scheduler, random, logger, maxBatchBytes }),
    );
    const shard = { partition, runner };
    this.#shards.set(partition.index, shard);
    this.#forgetLostTopics(shard);
  }

  resign(index: number): void {
    this.#shards.get(index)?.runner.close();
    this.#shards.delete(index);
  }

  close(): void {
    for (const index of this.#shards.keys()) this.resign(index);
  }

  /** Decides on the machine that holds the group. The reply is a promise only if it must wait for a commit. */
  run<Reply>(groupId: string, decide: Decide<Reply>, refuse: Refuse<NoInfer<Reply>>): Reply | Promise<Reply> {
    const partitionCount = this.#options.image.topic(OFFSETS_TOPIC)?.partitions.length;
    const shard = partitionCount && this.#shards.get(coordinatorPartitionFor(groupId, partitionCount));
    return shard ? runOn(shard, decide, refuse) : refuse(ErrorCode.NOT_COORDINATOR);
  }

  runOnAll<Reply>(decide: Decide<Reply>, refuse: Refuse<NoInfer<Reply>>): Promise<Reply[]> {
    return Promise.all([...this.#shards.values()].map(async (shard) => runOn(shard, decide, refuse)));
  }

  /**
   * For a call that the machine answers when it is ready, as in a rebalance. A closed connection ends the call at
   * once, so that nothing holds on to it, although the group still counts the call as made.
   */
  park<Reply>(
    groupId: string,
    peer: Peer,
    decide: (groups: Groups, answer: Answer<Reply>) => Effect,
    refuse: Refuse<Reply>,
  ): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const stopWatching = peer.onClose(() => resolve(refuse(ErrorCode.NETWORK_EXCEPTION)));
      const answer = (reply: Reply): void => {
        stopWatching();
        resolve(reply);
      };
      const decided = this.run(
        groupId,
        (groups) => decide(groups, answer) ?? { reply: undefined },
        (errorCode) => answer(refuse(errorCode)),
      );
      if (decided instanceof Promise) decided.catch(reject);
    });
  }

  /** Deletes the offsets of deleted topics. */
  forgetTopics(topics: readonly Topic[]): void {
    for (const shard of this.#shards.values()) {
      const { offsets } = shard.runner.machine;
      this.#forget(
        shard,
        topics.flatMap(({ name, id }) => [...offsets.tombstonesForTopic(name, id)]),
      );
    }
  }

  /** A broker that died just after it deleted a topic has left the topic's offsets behind. */
  #forgetLostTopics(shard: Shard): void {
    const { config, image } = this.#options;
    // A borrowed directory may have come without its metadata, and then its topics have new ids.
    if (config.isBorrowed) return;
    const { offsets, skipped } = shard.runner.machine;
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
      void runOn(shard, () => ({ records, reply: undefined }), warn);
  }
}
