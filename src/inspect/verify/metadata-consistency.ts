/** Checks that the partitions on disk are those that the metadata gives this broker. */
import { join } from 'node:path';
import type { MetadataImage } from '../../metadata/image.ts';
import type { Uuid } from '../../protocol/uuid.ts';
import { PARTITION_METADATA_FILE, partitionName } from '../../storage/names.ts';
import { readTopicId } from '../../storage/partition-files.ts';
import type { Claim, Tools } from './context.ts';
import { readSmallFile } from './files.ts';
import type { LogDirectory } from './survey.ts';
import { RESTORE } from './wording.ts';

const STRAY = 'The next start sets the partition aside as -stray, and serves none of it.';

/** `expected` is the metadata's, and makes the file a must. */
export function checkTopicId(tools: Tools, log: LogDirectory, expected: Uuid | undefined): void {
  const { disk, report } = tools;
  const path = join(log.path, PARTITION_METADATA_FILE);
  const fix = expected
    ? `If the records are this topic's, write the two lines "version: 0" and "topic_id: ${expected}" into it.`
    : RESTORE;
  if (!log.others.includes(PARTITION_METADATA_FILE)) {
    if (expected) report.fault(path, undefined, 'it is missing, so Kafka would set the partition aside', fix);
    return;
  }
  const text = readSmallFile(tools, path)?.toString('latin1');
  if (text === undefined) return;
  const topicId = report.reading(path, () => readTopicId(disk, log.path));
  if (topicId === undefined) {
    report.fault(path, 0, 'it does not hold a version and a topic id', fix);
  } else if (expected && topicId !== expected) {
    const problem = `its topic id is ${topicId}, but the metadata has ${expected}`;
    report.fault(path, text.indexOf(topicId), problem, `${STRAY} ${fix}`);
  }
}

export class Agreement {
  readonly #tools: Tools;
  readonly #image: MetadataImage;
  readonly #nodeId: number;
  readonly #mayLag: boolean;

  /** With `mayLag` the image is a controller's, which went on while this node was down. */
  constructor(tools: Tools, image: MetadataImage, nodeId: number, mayLag: boolean) {
    this.#mayLag = mayLag;
    this.#tools = tools;
    this.#image = image;
    this.#nodeId = nodeId;
  }

  /** Whether the partition was deleted, or moved away, while this node was down. */
  noteLeftover(log: LogDirectory): boolean {
    if (!this.#mayLag) return false;
    const { disk, report } = this.#tools;
    const topicId = report.reading(log.path, () => readTopicId(disk, log.path));
    const partition = topicId && this.#image.topicById(topicId)?.partitions[log.index];
    if (topicId === undefined || (partition && partition.replicas.includes(this.#nodeId))) return false;
    report.note(
      log.path,
      'the metadata no longer puts it on this node, whose next start removes it or sets it aside',
    );
    return true;
  }

  checkPresent(log: LogDirectory, newestEpoch: Claim | undefined): void {
    const { report } = this.#tools;
    const partition = this.#image.topic(log.topic)?.partitions[log.index];
    const fix = `${STRAY} If its records are wanted, restore the metadata log that goes with them.`;
    if (!partition) {
      report.fault(log.path, undefined, 'the metadata has no such partition', fix);
    } else if (!partition.replicas.includes(this.#nodeId)) {
      const problem = `the metadata puts this partition on [${partition.replicas.join(', ')}], and this is node ${this.#nodeId}`;
      report.fault(log.path, undefined, problem, fix);
    } else if (newestEpoch && newestEpoch.value > partition.leaderEpoch) {
      report.fault(
        newestEpoch.file,
        newestEpoch.position,
        `leader epoch ${newestEpoch.value} is ahead of the metadata's, ${partition.leaderEpoch}`,
        'The epoch is damaged, or the metadata log is older than the partition; restore both from one copy.',
      );
    }
  }

  checkMissing(logs: readonly LogDirectory[], directory: string): void {
    const { report } = this.#tools;
    const present = new Set(logs.map(({ name }) => name));
    for (const topic of this.#image.topics()) {
      // Not `entries()`, which would visit the holes of a sparse list.
      topic.partitions.forEach(({ replicas, isr, eligibleLeaderReplicas, lastKnownElr }, index) => {
        const name = partitionName({ topic: topic.name, index });
        if (!replicas.includes(this.#nodeId) || present.has(name)) return;
        const isReliedOn = [isr, eligibleLeaderReplicas, lastKnownElr].some((ids) =>
          ids?.includes(this.#nodeId),
        );
        if (this.#mayLag && !isReliedOn)
          return report.note(directory, `${name} is missing; the next start copies it from another replica`);
        report.fault(
          directory,
          undefined,
          `${name} is missing, though the metadata puts it on node ${this.#nodeId}`,
          "Name all of the broker's log.dirs, or restore the partition from a copy or a replica.",
        );
      });
    }
  }
}
