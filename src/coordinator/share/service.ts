import type { BrokerConfig } from '../../config/broker-config.ts';
import type { Clock, Timer } from '../../host/clock.ts';
import type { Logger } from '../../host/logger.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import type { ChannelLookup } from '../../network/channel.ts';
import { asKafkaError, errorNameOf } from '../../protocol/errors.ts';
import { SHARE_STATE_TOPIC } from '../../protocol/topic-name.ts';
import { Runner } from '../runtime/runner.ts';
import { CoordinatorRuntime, runOn } from '../runtime/runtime.ts';
import type { Decision } from '../runtime/state-machine.ts';
import { deleteStateOfDeletedTopics, prune, type ShareRunner, snapshotColdStates } from './housekeeping.ts';
import { type SharePartitionKey, shareKeyText } from './key.ts';
import type { Operation } from './operations.ts';
import { type Outcome, Persister } from './persister.ts';
import { type ShareRecord, shareRecordFormat } from './records.ts';
import { ShareStates } from './states.ts';

export interface ShareCoordinatorOptions {
  readonly nodeId: number;
  readonly config: BrokerConfig;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly image: MetadataImage;
  readonly channelTo: ChannelLookup;
  /** Reports an unexpected error from background work. */
  readonly fail: (error: unknown) => void;
}

const COLD_INTERVAL = 'share.coordinator.cold.partition.snapshot.interval.ms';
const PRUNE_INTERVAL = 'share.coordinator.state.topic.prune.interval.ms';

/**
 * Routes each operation to the partition of `__share_group_state` that holds its share-partition, and runs the periodic
 * work on those partitions. This matches Kafka's `ShareCoordinatorService`.
 */
export class ShareCoordinatorService {
  readonly runtime: CoordinatorRuntime<ShareRecord, ShareStates>;
  readonly persister: Persister;
  readonly #options: ShareCoordinatorOptions;
  /** The timers of the periodic work, by the setting that gives their interval. They start with the first partition. */
  readonly #timers = new Map<string, Timer>();

  constructor(options: ShareCoordinatorOptions) {
    const { config, clock, logger, image, fail } = options;
    this.#options = options;
    this.persister = new Persister(options);
    this.runtime = new CoordinatorRuntime({
      topic: SHARE_STATE_TOPIC,
      image,
      clock,
      createRunner: (partition) =>
        new Runner(
          partition,
          shareRecordFormat(logger, partition.index),
          clock,
          () => new ShareStates(config),
        ),
      onLoaded: (runner) => {
        // A coordinator that crashed just after a topic was deleted leaves that topic's state behind.
        this.#deleteLostState(runner).catch(fail);
        if (this.#timers.size > 0) return;
        this.#repeat(COLD_INTERVAL, (each) => this.#snapshotCold(each));
        this.#repeat(PRUNE_INTERVAL, prune);
      },
    });
  }

  /** Runs an operation, and returns its reply once that is committed. A failure is an error code in the reply. */
  run<Data, Reply>(
    key: SharePartitionKey,
    operation: Operation<Data, Reply>,
    data: Data,
  ): Reply | Outcome | Promise<Reply | Outcome> {
    const { config, image, clock } = this.#options;
    const decide = (states: ShareStates): Decision<ShareRecord, Reply | Outcome> => {
      try {
        return operation({ key, state: states.get(key), config, image, nowMs: clock.nowMs() }, data);
      } catch (error) {
        const { code, message } = asKafkaError(error);
        return { reply: { errorCode: code, errorMessage: message } };
      }
    };
    return runOn(this.runtime.runnerFor(shareKeyText(key)), decide, (errorCode) => ({
      errorCode,
      errorMessage: `The share coordinator cannot serve this share-partition: ${errorNameOf(errorCode)}.`,
    }));
  }

  topicsDeleted(): void {
    for (const runner of this.runtime.loadedRunners())
      this.#deleteLostState(runner).catch(this.#options.fail);
  }

  /** Writes cold snapshots and prunes now, without waiting for their intervals. */
  async runPeriodicChecks(): Promise<void> {
    const checks = this.runtime.loadedRunners().map(async (runner) => {
      await this.#snapshotCold(runner);
      await prune(runner);
    });
    await Promise.all(checks);
  }

  close(): void {
    this.runtime.close();
    for (const timer of this.#timers.values()) timer.cancel();
    this.#timers.clear();
  }

  async #deleteLostState(runner: ShareRunner): Promise<void> {
    const { config, image } = this.#options;
    // A directory opened with `--from` may lack its metadata log. Its topics then have new ids.
    if (!config.policies.acceptsPartialDirectory) await deleteStateOfDeletedTopics(runner, image);
  }

  async #snapshotCold(runner: ShareRunner): Promise<void> {
    const { config, clock } = this.#options;
    await Promise.all([
      this.#deleteLostState(runner),
      snapshotColdStates(runner, clock.nowMs(), config.get(COLD_INTERVAL)),
    ]);
  }

  #repeat(
    setting: typeof COLD_INTERVAL | typeof PRUNE_INTERVAL,
    work: (runner: ShareRunner) => Promise<void>,
  ): void {
    const { config, clock, fail } = this.#options;
    if (!config.policies.expiresData) return;
    const timer = clock.after(config.get(setting), () => {
      this.#repeat(setting, work);
      for (const runner of this.runtime.loadedRunners()) work(runner).catch(fail);
    });
    this.#timers.set(setting, timer);
  }
}
