import type { Timer } from '../../host/clock.ts';
import type { MetadataImage, Topic } from '../../metadata/image.ts';
import { type Channel, ignoreUnreachable } from '../../network/channel.ts';
import { AssignReplicasToDirs } from '../../protocol/messages/assign-replicas-to-dirs.ts';
import type { Uuid } from '../../protocol/uuid.ts';
import type { LogManager } from '../../storage/log-manager.ts';

/** The most assignments that Kafka's controller accepts in one AssignReplicasToDirs request. */
const MAX_ASSIGNMENTS = 2250;
const RETRY_MS = 1000;

interface Assignment {
  readonly topicId: Uuid;
  readonly partitionIndex: number;
  readonly directoryId: Uuid;
}

/**
 * Tells the controller which log directory holds each replica (KIP-858), like Kafka's AssignmentsManager. The metadata
 * can name the wrong directory if `log.dirs` has several, or if a disk was replaced. That matters because the
 * controller never elects a replica whose directory it believes to be offline.
 */
export class DirectoryAssignments {
  readonly #logManager: LogManager;
  readonly #controller: Channel;
  readonly #fail: (error: unknown) => void;
  /** The topics to check. A topic stays here until the metadata image agrees with the disk. */
  readonly #topicIds = new Set<Uuid>();
  #timer: Timer | undefined;
  #isReporting = false;
  #isClosed = false;

  constructor(logManager: LogManager, controller: Channel, fail: (error: unknown) => void) {
    this.#fail = fail;
    this.#logManager = logManager;
    this.#controller = controller;
  }

  /**
   * Tells the controller which log directory holds each replica (AssignReplicasToDirs), and resolves once those
   * requests have been answered or have failed. They are repeated until the image agrees with the disk.
   */
  async report(topics: Iterable<Topic>, image: MetadataImage, brokerEpoch: bigint): Promise<void> {
    if (!image.supportsDirectoryAssignment) return;
    for (const { id } of topics) this.#topicIds.add(id);
    if (this.#isReporting || this.#isClosed) return;
    const assignments = [...this.#topicIds].flatMap((id) => this.#unreportedIn(id, image));
    if (assignments.length === 0) return;
    this.#isReporting = true;
    while (assignments.length > 0) await this.#send(assignments.splice(0, MAX_ASSIGNMENTS), brokerEpoch);
    if (this.#isClosed) return;
    this.#timer = this.#logManager.context.clock.after(RETRY_MS, () => {
      this.#isReporting = false;
      this.report([], image, brokerEpoch).catch(this.#fail);
    });
  }

  close(): void {
    this.#isClosed = true;
    this.#timer?.cancel();
  }

  #unreportedIn(topicId: Uuid, image: MetadataImage): Assignment[] {
    const topic = image.topicById(topicId);
    const found = topic?.partitions.flatMap(({ partitionId: index, replicas, directories }) => {
      const replicaIndex = replicas.indexOf(this.#logManager.nodeId);
      const directoryId =
        replicaIndex < 0 ? undefined : this.#logManager.directoryIdOf({ topic: topic.name, index });
      return directoryId && directoryId !== directories[replicaIndex]
        ? { topicId, partitionIndex: index, directoryId }
        : [];
    });
    if (!found?.length) this.#topicIds.delete(topicId);
    return found ?? [];
  }

  async #send(assignments: readonly Assignment[], brokerEpoch: bigint): Promise<void> {
    const directories = this.#logManager.directoryIds.map((id) => ({
      id,
      topics: assignments
        .filter(({ directoryId }) => directoryId === id)
        .map(({ topicId, partitionIndex }) => ({ topicId, partitions: [{ partitionIndex }] })),
    }));
    const request = { brokerId: this.#logManager.nodeId, brokerEpoch, directories };
    await this.#controller.call(AssignReplicasToDirs, request).catch(ignoreUnreachable);
  }
}
