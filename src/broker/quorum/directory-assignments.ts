import type { Timer } from '../../host/clock.ts';
import type { MetadataImage, Topic } from '../../metadata/image.ts';
import { type Channel, unanswered } from '../../network/channel.ts';
import { AssignReplicasToDirs } from '../../protocol/messages/assign-replicas-to-dirs.ts';
import type { Uuid } from '../../protocol/uuid.ts';
import type { LogStore } from '../../storage/log-store.ts';

/** The controller takes no more in one request. */
const MAX_ASSIGNMENTS = 2250;
const RETRY_MS = 1000;

interface Assignment {
  readonly topicId: Uuid;
  readonly partitionIndex: number;
  readonly directoryId: Uuid;
}

/**
 * Tells the controller which directory holds a replica, where its metadata says otherwise: with several `log.dirs`,
 * or on a new disk. It elects no replica whose directory it takes for lost.
 */
export class DirectoryAssignments {
  readonly #store: LogStore;
  readonly #controller: Channel;
  readonly #fail: (error: unknown) => void;
  /** Topics to look at. One stays until the image agrees with the disk. */
  readonly #topicIds = new Set<Uuid>();
  #timer: Timer | undefined;
  #isBusy = false;
  #isClosed = false;

  constructor(store: LogStore, controller: Channel, fail: (error: unknown) => void) {
    this.#fail = fail;
    this.#store = store;
    this.#controller = controller;
  }

  /** Ends once the controller has been told, or could not be. Then it is told later. */
  async report(topics: Iterable<Topic>, image: MetadataImage, brokerEpoch: bigint): Promise<void> {
    if (!image.namesDirectories) return;
    for (const { id } of topics) this.#topicIds.add(id);
    if (this.#isBusy || this.#isClosed) return;
    const assignments = [...this.#topicIds].flatMap((id) => this.#misplacedIn(id, image));
    if (assignments.length === 0) return;
    this.#isBusy = true;
    while (assignments.length > 0) await this.#send(assignments.splice(0, MAX_ASSIGNMENTS), brokerEpoch);
    if (this.#isClosed) return;
    this.#timer = this.#store.context.clock.after(RETRY_MS, () => {
      this.#isBusy = false;
      this.report([], image, brokerEpoch).catch(this.#fail);
    });
  }

  close(): void {
    this.#isClosed = true;
    this.#timer?.cancel();
  }

  #misplacedIn(topicId: Uuid, image: MetadataImage): Assignment[] {
    const topic = image.topicById(topicId);
    const found = topic?.partitions.flatMap(({ partitionId: index, replicas, directories }) => {
      const place = replicas.indexOf(this.#store.nodeId);
      const directoryId = place < 0 ? undefined : this.#store.directoryIdOf({ topic: topic.name, index });
      return directoryId && directoryId !== directories[place]
        ? { topicId, partitionIndex: index, directoryId }
        : [];
    });
    if (!found?.length) this.#topicIds.delete(topicId);
    return found ?? [];
  }

  async #send(assignments: readonly Assignment[], brokerEpoch: bigint): Promise<void> {
    const directories = this.#store.directoryIds.map((id) => ({
      id,
      topics: assignments
        .filter(({ directoryId }) => directoryId === id)
        .map(({ topicId, partitionIndex }) => ({ topicId, partitions: [{ partitionIndex }] })),
    }));
    const request = { brokerId: this.#store.nodeId, brokerEpoch, directories };
    await this.#controller.call(AssignReplicasToDirs, request).catch(unanswered);
  }
}
