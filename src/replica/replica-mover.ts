import { basename, dirname, join } from 'node:path';
import { messageOf, systemErrorCode } from '../host/errors.ts';
import { Interrupted } from '../host/pacer.ts';
import { SerialQueue } from '../host/serial-queue.ts';
import type { Topic } from '../metadata/image.ts';
import { asKafkaError, KafkaError } from '../protocol/errors.ts';
import type { Uuid } from '../protocol/uuid.ts';
import { Meter } from '../security/meters.ts';
import type { DataDirectory } from '../storage/data-directory.ts';
import type { FoundFuture } from '../storage/directory-scan.ts';
import type { LogManager } from '../storage/log-manager.ts';
import { fitsFutureName, partitionName, type TopicPartition } from '../storage/names.ts';
import { readTopicId } from '../storage/partition-files.ts';
import { OfflineError } from '../storage/storage-error.ts';
import type { Partition } from './partition.ts';
import { type MoveContext, type MovingReplica, ReplicaMove } from './replica-move.ts';
import type { ReplicationContext } from './replication.ts';

/** A slice has the size of `replica.fetch.max.bytes`, within these limits. The largest takes about a millisecond. */
const [MIN_SLICE_BYTES, MAX_SLICE_BYTES] = [1024, 1024 * 1024];
/** The most partitions for which a directory is remembered before they exist here. The oldest is forgotten first. */
const MAX_PREFERRED = 10_000;
const ASSIGN_RETRY_MS = 500;

/** What the mover needs of the ReplicaManager. */
interface HostedReplicas extends Pick<MoveContext, 'highWatermarks'> {
  replica(topic: Topic | undefined, index: number, allowsCutOff: boolean): Partition;
  hosted(topicId: Uuid, index: number): Partition | undefined;
}

/**
 * Moves replicas between this broker's log directories (KIP-113), one at a time, like Kafka's ReplicaAlterLogDirsThread.
 * replica-move.ts has the steps of a move.
 *
 * When Kafka starts, it replaces a replica with its future log if the metadata assigns the replica to the future log's
 * directory. So an unfinished copy must never exist in the directory that the metadata names. The controller is told
 * about a move only after its end, and a move back waits until the metadata shows the first one.
 */
export class ReplicaMover {
  readonly #replicas: HostedReplicas;
  readonly #logManager: LogManager;
  readonly #context: Omit<ReplicationContext, 'checkpoint'>;
  readonly #moveContext: MoveContext;
  /** The latest move of each replica. */
  readonly #moves = new Map<Partition, ReplicaMove>();
  readonly #running = new Map<ReplicaMove, Promise<void>>();
  /** Creates and removes `-future` directories in order, so that a partition never has two of them. */
  readonly #directoryQueue = new SerialQueue();
  readonly #copyQueue = new SerialQueue();
  readonly #preferred = new Map<string, DataDirectory>();
  #isClosed = false;

  constructor(
    replicas: HostedReplicas,
    logManager: LogManager,
    context: Omit<ReplicationContext, 'checkpoint'>,
  ) {
    const { config, clock } = context;
    this.#replicas = replicas;
    this.#logManager = logManager;
    this.#context = context;
    const meter = new Meter({
      count: config.get('alter.log.dirs.replication.quota.window.num'),
      sizeMs: config.get('alter.log.dirs.replication.quota.window.size.seconds') * 1000,
    });
    this.#moveContext = {
      storage: logManager.context,
      sliceBytes: Math.min(MAX_SLICE_BYTES, Math.max(MIN_SLICE_BYTES, config.get('replica.fetch.max.bytes'))),
      throttle(bytes) {
        const bytesPerSecond = config.get('replica.alter.log.dirs.io.max.bytes.per.second');
        return bytesPerSecond === null ? 0 : meter.record(bytes, bytesPerSecond, clock.monotonicMs());
      },
      highWatermarks: () => replicas.highWatermarks(),
    };
  }

  /** Returns the replica's move, unless it has none or already lives in the new directory. */
  moveOf(partition: Partition): ReplicaMove | undefined {
    const move = this.#moves.get(partition);
    return move?.hasSwitched ? undefined : move;
  }

  /** Returns the id of the directory that was asked for before the replica existed here, and forgets it. */
  takePreferredDirectory(partition: TopicPartition): Uuid | undefined {
    const directory = this.#preferred.get(partitionName(partition));
    this.#preferred.delete(partitionName(partition));
    return directory && !directory.isOffline ? this.#logManager.idOf(directory) : undefined;
  }

  /**
   * Starts to move a replica, in place of any move to another directory. Naming the replica's own directory only cancels
   * its move. Resolves once the `-future` directory exists, and rejects with KafkaError.
   */
  async alter(name: TopicPartition, path: string): Promise<void> {
    if (!fitsFutureName(name)) throw new KafkaError('INVALID_TOPIC_EXCEPTION');
    const destination = this.#logManager.logDirectories.find((directory) => directory.path === path);
    if (!destination) throw new KafkaError('LOG_DIR_NOT_FOUND');
    if (destination.isOffline) throw new OfflineError();
    const topic = this.#context.image.topic(name.topic);
    if (!topic || !this.#logManager.holds(name)) {
      this.#preferred.delete(partitionName(name));
      this.#preferred.set(partitionName(name), destination);
      if (this.#preferred.size > MAX_PREFERRED) this.#preferred.delete(this.#preferred.keys().next().value!);
      if (topic?.partitions[name.index]) throw new KafkaError('REPLICA_NOT_AVAILABLE');
    }
    const partition = this.#replicas.replica(topic, name.index, true);
    if (this.moveOf(partition)?.destination === destination) return;
    this.cancel(partition);
    if (this.#logManager.directoryOf(name) === destination) return this.#directoryQueue.run(async () => {});
    await this.#start({ ...name, topicId: topic!.id, partition }, destination);
  }

  /**
   * Before the logs are opened, makes each future log the replica if the metadata assigns the replica to its directory and
   * no other directory has one. Kafka leaves that state if the old directory fails at the very end of a move. Returns the
   * other future logs.
   */
  promoteAbandoned(): FoundFuture[] {
    const logManager = this.#logManager;
    return logManager.logDirectories.flatMap((directory) =>
      directory.futures.filter((future) => {
        const topicId = this.#topicIdOf(future);
        if (!topicId || logManager.holds(future)) return true;
        if (this.#assignedDirectory({ ...future, topicId }) !== logManager.idOf(directory)) return true;
        directory.promote(future);
        return false;
      }),
    );
  }

  /** After the logs are opened, starts the moves again whose future logs were found. It removes those logs in any case. */
  resume(futures: readonly FoundFuture[]): void {
    for (const future of futures) {
      const { topic, index, path } = future;
      const topicId = this.#topicIdOf(future);
      const partition = topicId === undefined ? undefined : this.#replicas.hosted(topicId, index);
      const destination = this.#logManager.directoryAround(path)!;
      this.#discard(path);
      if (!partition || this.#moves.has(partition) || destination.holds(future)) continue;
      this.#start({ topic, index, topicId: topicId!, partition }, destination).catch(asKafkaError);
    }
  }

  cancel(partition: Partition): void {
    const move = this.moveOf(partition);
    if (!move) return;
    this.#moves.delete(partition);
    move.isCancelled = true;
    move.pacer.stop();
    this.#discard(move.future.path);
  }

  cancelMovesOf(directory: DataDirectory): void {
    for (const [partition, { source, destination }] of this.#moves)
      if (source === directory || destination === directory) this.cancel(partition);
  }

  /** Stops all moves. Their `-future` directories stay, so that the next start resumes them. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const { pacer } of this.#running.keys()) pacer.stop();
    await Promise.all(this.#running.values());
    await this.#directoryQueue.run(async () => {});
  }

  async #start(replica: MovingReplica, destination: DataDirectory): Promise<void> {
    if (this.#isClosed) throw new KafkaError('REPLICA_NOT_AVAILABLE');
    const source = this.#logManager.directoryOf(replica)!;
    const move = new ReplicaMove(this.#moveContext, replica, source, destination);
    this.#moves.set(replica.partition, move);
    const create = (): Promise<void> =>
      this.#directoryQueue.run(async () =>
        move.isCancelled ? undefined : move.future.create(replica.topicId),
      );
    const mustWait = this.#assignedDirectory(replica) === this.#logManager.idOf(destination);
    const created = mustWait ? this.#reportDirectory(move).then(create) : create();
    const ended = created
      .then(() => this.#copyQueue.run(() => this.#run(move)))
      .catch((error: unknown) => this.#abandon(move, error))
      .catch(this.#context.fail)
      .finally(() => {
        this.#running.delete(move);
        if (this.#moves.get(replica.partition) === move) this.#moves.delete(replica.partition);
      });
    this.#running.set(move, ended);
    // The response does not wait for a controller, which may be away.
    if (!mustWait) await created.catch(() => Promise.reject(new KafkaError('KAFKA_STORAGE_ERROR')));
  }

  async #run(move: ReplicaMove): Promise<void> {
    await move.run();
    const { topic, index: partition } = move.replica;
    this.#context.logger.info({ topic, partition, directory: move.destination.path }, 'Moved a replica');
    await this.#reportDirectory(move);
  }

  #abandon(move: ReplicaMove, error: unknown): void {
    const isInterrupted = error instanceof Interrupted;
    if (!isInterrupted && !(error instanceof KafkaError) && systemErrorCode(error) === undefined) throw error;
    if (isInterrupted || move.isCancelled) return;
    const { topic, index, partition } = move.replica;
    this.#logManager.context.logger.error(
      { topic, partition: index, directory: move.destination.path, problem: messageOf(error) },
      move.hasSwitched
        ? 'Could not remove the old directory of a moved replica; the next start removes it'
        : 'Could not move a replica, which stays where it is; mend the disk, and ask for the move again',
    );
    if (!move.hasSwitched) this.cancel(partition);
  }

  /** Resolves once the metadata names the directory that holds the replica (KIP-858). */
  async #reportDirectory({ replica, pacer }: ReplicaMove): Promise<void> {
    for (let delayMs = 0; ; delayMs = ASSIGN_RETRY_MS) {
      const isReported = (): boolean =>
        replica.partition.log.isClosed ||
        [undefined, this.#logManager.directoryIdOf(replica)].includes(this.#assignedDirectory(replica));
      if (isReported()) return;
      await pacer.sleep(delayMs);
      if (isReported()) return;
      const directoryId = this.#logManager.directoryIdOf(replica)!;
      await this.#context.assignDirectory(replica.topicId, replica.index, directoryId).catch(asKafkaError);
    }
  }

  #assignedDirectory({ topicId, index }: { topicId: Uuid; index: number }): Uuid | undefined {
    const state = this.#context.image.topicById(topicId)?.partitions[index];
    return state?.directories[state.replicas.indexOf(this.#logManager.nodeId)];
  }

  /** Returns the id of the future log's topic, unless that topic has been deleted. */
  #topicIdOf({ topic, path }: FoundFuture): Uuid | undefined {
    const id = this.#context.image.topic(topic)?.id;
    return id === readTopicId(this.#logManager.context.disk, path) ? id : undefined;
  }

  #discard(path: string): void {
    const { disk, trash, logger } = this.#logManager.context;
    const deleted = join(dirname(path), basename(path).replace(/future$/, 'delete'));
    const remove = async (): Promise<void> => {
      if (!disk.stat(path)) return;
      disk.rename(path, deleted);
      await disk.syncDirectory(dirname(path));
      trash.removeLater([deleted], 0);
    };
    void this.#directoryQueue.run(remove).catch((error: unknown) => {
      logger.error({ directory: path, problem: messageOf(error) }, 'Could not remove the copy of a replica');
    });
  }
}
