import { Lazy } from '../../host/lazy.ts';
import type { Topic } from '../../metadata/image.ts';
import type { Partition } from '../../replica/partition.ts';
import type { Coordinator, LoadListener, PartitionLoader } from '../runtime/runtime.ts';
import type { Persister } from './persister.ts';
import type { ShareCoordinatorOptions, ShareCoordinatorService } from './service.ts';
import type { ShareStates } from './states.ts';

const SERVICE = new Lazy(async () => (await import('./service.ts')).ShareCoordinatorService);

/**
 * The share coordinator (KIP-932) stores how far each share group has got in each partition, in `__share_group_state`.
 * Most brokers never have that topic, so this class only loads `ShareCoordinatorService` at its first use, and passes
 * calls on to it.
 */
export class ShareCoordinator implements Coordinator, PartitionLoader {
  readonly runtime: PartitionLoader = this;
  readonly #options: ShareCoordinatorOptions;
  /** The partitions that were elected while the service's code was still loading, by index. */
  readonly #waiting = new Map<number, Partition>();
  #service: ShareCoordinatorService | undefined;
  #isStopped = false;

  constructor(options: ShareCoordinatorOptions) {
    this.#options = options;
  }

  get isLoading(): boolean {
    return this.#waiting.size > 0 || this.#service?.runtime.isLoading === true;
  }

  async service(): Promise<ShareCoordinatorService> {
    return this.#instance(await SERVICE.load());
  }

  /** Returns this broker's client of all share coordinators, including its own. */
  async persister(): Promise<Persister> {
    const { persister } = await this.service();
    if (this.#isStopped) persister.stop();
    return persister;
  }

  /** Returns the state in a partition of `__share_group_state`, unless that is loading. It may not be committed yet. */
  stateMachineAt(index: number): ShareStates | undefined {
    const runner = this.#service?.runtime.runnerAt(index);
    return runner && !runner.isLoading ? runner.machine : undefined;
  }

  /** Reports an unexpected error from work on share state that no request waits for. */
  readonly fail = (error: unknown): void => this.#options.fail(error);

  onElection(partition: Partition, listener: LoadListener): void {
    const { index } = partition;
    this.#waiting.delete(index);
    if (SERVICE.value) return this.#instance(SERVICE.value).runtime.onElection(partition, listener);
    this.#waiting.set(index, partition);
    SERVICE.load()
      .then(() => {
        if (this.#waiting.get(index) !== partition) return;
        this.onElection(partition, listener);
        if (!this.#service?.runtime.runnerAt(index)?.isLoading) listener.onLoaded();
      })
      .catch((error: unknown) => listener.onFailed(error));
  }

  onResignation(index: number): void {
    this.#waiting.delete(index);
    this.#service?.runtime.onResignation(index);
  }

  topicsChanged(topics: readonly Topic[]): void {
    if (topics.some(({ id }) => !this.#options.image.topicById(id))) this.#service?.topicsDeleted();
  }

  async runPeriodicChecks(): Promise<void> {
    await this.#service?.runPeriodicChecks();
  }

  close(): void {
    this.#waiting.clear();
    this.#service?.close();
  }

  /** Ends the persister's retries for good, because the broker is stopping. */
  stop(): void {
    this.#isStopped = true;
    this.#service?.persister.stop();
  }

  #instance(Service: typeof ShareCoordinatorService): ShareCoordinatorService {
    return (this.#service ??= new Service(this.#options));
  }
}
