/**
 * A broker is the coordinator for the keys of each internal topic partition that it leads. This file makes the
 * coordinators follow that leadership: they load a partition when the broker is elected for it, and unload it when the
 * broker resigns. Kafka does this in `BrokerMetadataPublisher.updateCoordinator`.
 */
import type { Node } from '../api/handler.ts';
import type { Coordinator, LoadListener } from '../coordinator/runtime/runtime.ts';
import { isAnyCoordinatorLoading, listCoordinators } from '../coordinator/table.ts';
import { systemErrorCode } from '../host/errors.ts';
import type { Topic } from '../metadata/image.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { Partition } from '../replica/partition.ts';
import { storageError } from '../storage/storage-error.ts';

export class CoordinatorLeadership {
  readonly #node: Node;
  readonly #byTopicName: ReadonlyMap<string, Coordinator>;
  readonly #retriesReadErrors: () => boolean;
  readonly #fail: (error: unknown) => void;
  readonly #loadWatchers: (() => void)[] = [];
  /** The error of a load that failed after `onElection` had returned, and that is not retried. */
  #fatalError: unknown;
  /**
   * Wakes the pending call of `whenLoaded`. There is at most one, because only the broker's start-up calls that method.
   */
  #wake: (() => void) | undefined;

  constructor(node: Node, retriesReadErrors: () => boolean, fail: (error: unknown) => void) {
    this.#node = node;
    this.#byTopicName = new Map(listCoordinators(node).map(({ topic, coordinator }) => [topic, coordinator]));
    this.#retriesReadErrors = retriesReadErrors;
    this.#fail = fail;
  }

  /**
   * Calls `watcher` whenever a coordinator finishes loading a partition in the background. The call is synchronous, so
   * it comes before the coordinator sends anything.
   */
  watchLoads(watcher: () => void): void {
    this.#loadWatchers.push(watcher);
  }

  /** Resolves once no coordinator is loading a partition. Rejects if a load has failed. */
  async whenLoaded(): Promise<void> {
    while (!this.#fatalError && isAnyCoordinatorLoading(this.#node))
      await new Promise<void>((resolve) => (this.#wake = resolve));
    if (this.#fatalError) throw this.#fatalError;
  }

  unloadDeletedTopics(topics: readonly Topic[]): void {
    for (const { name, id } of topics)
      if (!this.#node.image.topicById(id)) this.#byTopicName.get(name)?.close();
  }

  /**
   * For each of `topics` that is a coordinator's internal topic, loads the partitions that this broker leads and
   * unloads the others.
   */
  followLeadership(topics: readonly Topic[]): void {
    const { image, replicas } = this.#node;
    for (const { name, id } of topics) {
      const coordinator = this.#byTopicName.get(name);
      if (!coordinator) continue;
      for (const index of image.topicById(id)?.partitions.keys() ?? []) {
        const partition = replicas.hosted(id, index);
        if (partition?.isLeader && !replicas.isCutOff) this.#load(coordinator, id, partition);
        else coordinator.runtime.onResignation(index);
      }
    }
    this.#wake?.();
  }

  unloadAll(): void {
    for (const coordinator of this.#byTopicName.values()) coordinator.close();
    this.#wake?.();
  }

  #load({ runtime }: Coordinator, topicId: Uuid, partition: Partition): void {
    const listener: LoadListener = {
      onLoaded: () => {
        this.#wake?.();
        for (const watcher of this.#loadWatchers) watcher();
      },
      onFailed: (error) => {
        this.#wake?.();
        if (this.#scheduleRetry(error, topicId, partition)) return;
        this.#fatalError ??= error;
        this.#fail(error);
      },
    };
    try {
      runtime.onElection(partition, listener);
    } catch (error) {
      if (!this.#scheduleRetry(error, topicId, partition)) throw error;
    }
  }

  /**
   * Schedules another attempt to load the partition and returns true, if `error` is a disk error and the broker is
   * running. Otherwise returns false.
   */
  #scheduleRetry(error: unknown, topicId: Uuid, partition: Partition): boolean {
    if (!this.#retriesReadErrors() || systemErrorCode(error) === undefined) return false;
    storageError(error, partition.log.directory, this.#node.logger);
    this.#node.replicas.retryLater(topicId);
    return true;
  }
}
