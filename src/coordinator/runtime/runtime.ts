import type { Clock, Timer } from '../../host/clock.ts';
import type { Lazy } from '../../host/lazy.ts';
import type { MetadataImage, Topic } from '../../metadata/image.ts';
import { ErrorCode, asKafkaError } from '../../protocol/errors.ts';
import type { Partition } from '../../replica/partition.ts';
import { coordinatorPartitionFor } from './partition-for.ts';
import type { Runner } from './runner.ts';
import type { Decision, StateMachine } from './state-machine.ts';
import { coordinatorErrorCode } from './write-errors.ts';

/** Builds the response to a request that reached no state machine, or whose records were not committed. */
export type ErrorReply<Reply> = (errorCode: number) => Reply;

/**
 * Runs a decision and turns any failure into a coordinator's error code. An undefined runner means that this broker is
 * not the coordinator. The result is a promise only if the reply must wait for a commit.
 */
export function runOn<Record, Machine extends StateMachine<Record>, Reply>(
  runner: Runner<Record, Machine> | undefined,
  decide: (machine: Machine) => Decision<Record, Reply>,
  errorReply: ErrorReply<NoInfer<Reply>>,
): Reply | Promise<Reply> {
  if (!runner) return errorReply(ErrorCode.NOT_COORDINATOR);
  if (runner.isLoading) return errorReply(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
  const onFailure = (error: unknown): Reply => errorReply(coordinatorErrorCode(asKafkaError(error)));
  try {
    const reply = runner.run(decide);
    return reply instanceof Promise ? reply.catch(onFailure) : reply;
  } catch (error) {
    return onFailure(error);
  }
}

/**
 * Receives the result of a partition's load, if the load did not finish within `onElection`. Neither method is called
 * if the broker loses the partition's leadership first.
 */
export interface LoadListener {
  onLoaded(): void;
  /**
   * The runtime calls this when the load has failed. The partition is unloaded again, so a later `onElection` starts
   * from the beginning of its log.
   */
  onFailed(error: unknown): void;
}

/** The methods of a `CoordinatorRuntime` that the broker calls when it gains or loses the leadership of a partition. */
export interface PartitionLoader {
  /** Whether any partition is loading. */
  readonly isLoading: boolean;
  /**
   * Begins to load a partition that this broker leads, unless it is loading or loaded already. A new leader epoch for the
   * same broker therefore changes nothing. About 1 MiB of the log is replayed before this returns, and an error in that
   * part is thrown.
   */
  onElection(partition: Partition, listener: LoadListener): void;
  /** Drops the state of a partition, and cancels its load if that is still running. */
  onResignation(index: number): void;
}

/** The interface that every coordinator implements. coordinator/table.ts lists the implementations. */
export interface Coordinator {
  readonly runtime: PartitionLoader;
  /** The broker calls this with the topics that were created, altered or deleted in the metadata image. */
  topicsChanged?(topics: readonly Topic[]): void;
  /** Unloads every partition and cancels all timers. The coordinator may be elected for partitions again afterwards. */
  close(): void;
}

export interface CoordinatorRuntimeOptions<Record, Machine extends StateMachine<Record>> {
  readonly topic: string;
  readonly image: MetadataImage;
  readonly clock: Clock;
  readonly createRunner: (partition: Partition) => Runner<Record, Machine>;
  /** The runtime calls this as soon as a partition's load ends, before any request reaches the partition. */
  readonly onLoaded?: (runner: Runner<Record, Machine>) => void;
}

/**
 * Keeps a `Runner` for each partition of an internal topic that this broker leads, like Kafka's CoordinatorRuntime.
 *
 * A new leader must replay the partition's log before it can answer. The broker has one thread, so it replays in slices
 * of a few milliseconds, and serves other requests between them. The first slice runs at the election, so a small log
 * loads without any wait. Longer logs then take turns, in the order of their elections, at one slice for each turn of
 * the event loop. Meanwhile requests for those partitions get COORDINATOR_LOAD_IN_PROGRESS.
 */
export class CoordinatorRuntime<Record, Machine extends StateMachine<Record>> implements PartitionLoader {
  readonly #options: CoordinatorRuntimeOptions<Record, Machine>;
  /** The loading and the loaded runners, by partition index. */
  readonly #runners = new Map<number, Runner<Record, Machine>>();
  /**
   * The runners that are still loading their logs, oldest first. `#sliceTimer` is set if and only if this map is not
   * empty.
   */
  readonly #loadQueue = new Map<Runner<Record, Machine>, LoadListener>();
  #sliceTimer: Timer | undefined;

  constructor(options: CoordinatorRuntimeOptions<Record, Machine>) {
    this.#options = options;
  }

  get isLoading(): boolean {
    return this.#loadQueue.size > 0;
  }

  onElection(partition: Partition, listener: LoadListener): void {
    if (this.#runners.get(partition.index)?.partition === partition) return;
    this.onResignation(partition.index);
    const runner = this.#options.createRunner(partition);
    runner.loadSlice();
    this.#runners.set(partition.index, runner);
    if (!runner.isLoading) return this.#options.onLoaded?.(runner);
    this.#loadQueue.set(runner, listener);
    this.#updateSliceTimer();
  }

  onResignation(index: number): void {
    const runner = this.#runners.get(index);
    if (!runner) return;
    runner.close();
    this.#runners.delete(index);
    this.#loadQueue.delete(runner);
    this.#updateSliceTimer();
  }

  close(): void {
    for (const index of this.#runners.keys()) this.onResignation(index);
  }

  /** Returns the runner of a partition, which may still be loading. */
  runnerAt(index: number): Runner<Record, Machine> | undefined {
    return this.#runners.get(index);
  }

  /** Returns the runner that owns a key, such as a group id or a transactional id. It may still be loading. */
  runnerFor(key: string): Runner<Record, Machine> | undefined {
    const count = this.#options.image.topic(this.#options.topic)?.partitions.length;
    return count ? this.runnerAt(coordinatorPartitionFor(key, count)) : undefined;
  }

  /** Returns the runners of all partitions, including those that are loading. */
  allRunners(): Runner<Record, Machine>[] {
    return [...this.#runners.values()];
  }

  loadedRunners(): Runner<Record, Machine>[] {
    return this.allRunners().filter(({ isLoading }) => !isLoading);
  }

  #loadNextSlice(): void {
    this.#sliceTimer = undefined;
    const [runner, listener] = this.#loadQueue.entries().next().value!;
    try {
      const neededCode = runner.loadSlice();
      if (neededCode) return this.#awaitCode(neededCode, runner, listener);
      if (runner.isLoading) return this.#updateSliceTimer();
      this.#options.onLoaded?.(runner);
    } catch (error) {
      this.onResignation(runner.partition.index);
      return listener.onFailed(error);
    }
    this.#loadQueue.delete(runner);
    this.#updateSliceTimer();
    listener.onLoaded();
  }

  /** Pauses all loads until the code has arrived. */
  #awaitCode(code: Lazy<unknown>, runner: Runner<Record, Machine>, listener: LoadListener): void {
    const pause: Timer = { cancel() {} };
    this.#sliceTimer = pause;
    const resume = (): void => {
      if (this.#sliceTimer === pause) this.#sliceTimer = undefined;
      this.#updateSliceTimer();
    };
    code.load().then(resume, (error: unknown) => {
      if (this.#loadQueue.has(runner)) {
        this.onResignation(runner.partition.index);
        listener.onFailed(error);
      }
      resume();
    });
  }

  #updateSliceTimer(): void {
    if (this.isLoading) {
      this.#sliceTimer ??= this.#options.clock.after(0, () => this.#loadNextSlice());
    } else {
      this.#sliceTimer?.cancel();
      this.#sliceTimer = undefined;
    }
  }
}
