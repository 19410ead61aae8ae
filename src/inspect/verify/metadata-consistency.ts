/**
 * Checks that the partition directories on disk match the replicas that the metadata assigns to this broker.
 */
import type { MetadataImage } from '../../metadata/image.ts';
import { partitionName } from '../../storage/names.ts';
import { readTopicId } from '../../storage/partition-files.ts';
import type { RecordedValue, VerifyTools } from './context.ts';
import type { PartitionDirectory } from './data-directory.ts';
import { BECOMES_STRAY } from './wording.ts';

export class MetadataConsistencyCheck {
  readonly #tools: VerifyTools;
  readonly #image: MetadataImage;
  readonly #nodeId: number;
  readonly #mayLag: boolean;

  /**
   * `mayLag` is true if the image comes from a separate controller, which may have changed the metadata while
   * this broker was down.
   */
  constructor(tools: VerifyTools, image: MetadataImage, nodeId: number, mayLag: boolean) {
    this.#mayLag = mayLag;
    this.#tools = tools;
    this.#image = image;
    this.#nodeId = nodeId;
  }

  /**
   * Returns true, and reports a note, if the partition was deleted or reassigned to other brokers while this
   * broker was down.
   */
  reportIfObsolete(log: PartitionDirectory): boolean {
    if (!this.#mayLag) return false;
    const { disk, report } = this.#tools;
    const topicId = report.tryRead(log.path, () => readTopicId(disk, log.path));
    const partition = topicId && this.#image.topicById(topicId)?.partitions[log.index];
    if (topicId === undefined || (partition && partition.replicas.includes(this.#nodeId))) return false;
    report.note(
      log.path,
      'the metadata no longer assigns this partition to this node; the next start deletes it or renames it to -stray',
    );
    return true;
  }

  /**
   * Checks that a partition on disk is assigned to this broker, and that its leader epoch is not ahead of the
   * metadata.
   */
  checkAssigned(log: PartitionDirectory, newestEpoch: RecordedValue | undefined): void {
    const { report } = this.#tools;
    const partition = this.#image.topic(log.topic)?.partitions[log.index];
    const fix = `${BECOMES_STRAY} To keep the records, restore the metadata log that belongs to them.`;
    if (!partition) {
      report.fault(log.path, undefined, 'the metadata has no such partition', fix);
    } else if (!partition.replicas.includes(this.#nodeId)) {
      const problem = `the metadata assigns this partition to [${partition.replicas.join(', ')}], and this is node ${this.#nodeId}`;
      report.fault(log.path, undefined, problem, fix);
    } else if (newestEpoch && newestEpoch.value > partition.leaderEpoch) {
      report.fault(
        newestEpoch.file,
        newestEpoch.position,
        `leader epoch ${newestEpoch.value} is ahead of the metadata's leader epoch, ${partition.leaderEpoch}`,
        'The epoch is damaged, or the metadata log is older than the partition; restore both from the same copy.',
      );
    }
  }

  /** Reports each partition that is assigned to this broker but is not on disk. */
  checkMissing(logs: readonly PartitionDirectory[], directory: string): void {
    const { report } = this.#tools;
    const present = new Set(logs.map(({ name }) => name));
    for (const topic of this.#image.topics()) {
      // The array of partitions may be sparse. `forEach` skips its holes, but `entries()` would visit them.
      topic.partitions.forEach(({ replicas, isr, eligibleLeaderReplicas, lastKnownElr }, index) => {
        const name = partitionName({ topic: topic.name, index });
        if (!replicas.includes(this.#nodeId) || present.has(name)) return;
        const mayBecomeLeader = [isr, eligibleLeaderReplicas, lastKnownElr].some((ids) =>
          ids?.includes(this.#nodeId),
        );
        if (this.#mayLag && !mayBecomeLeader)
          return report.note(directory, `${name} is missing; the next start copies it from another replica`);
        report.fault(
          directory,
          undefined,
          `${name} is missing, though the metadata assigns it to node ${this.#nodeId}`,
          "Name all of the broker's log.dirs, or restore the partition from a copy or a replica.",
        );
      });
    }
  }
}
