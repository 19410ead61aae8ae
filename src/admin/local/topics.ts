/** Reads topics from the state of the brokers in this process. */
import type { View } from '../../cluster/view.ts';
import { UserError } from '../../host/errors.ts';
import type { Topic } from '../../metadata/image.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import { listNames, quoteIfNeeded } from '../names.ts';
import type { PartitionDescription } from '../topics.ts';

/** A partition's description, with the extra fields that only the partition's leader can supply. */
export interface LocalPartitionDescription extends PartitionDescription {
  readonly start: number;
  readonly end: number;
  /** The offset after the leader's last record. It is above the high watermark until the ISR has that record. */
  readonly logEndOffset: number;
  /** The size of the leader's segments, without their indexes. */
  readonly sizeBytes: number;
}

/** Describes the topic's partitions whose leader is in this process. */
export function describePartitions(topic: Topic, view: View): LocalPartitionDescription[] {
  return view.leaderReplicas(topic).map(({ index, log, highWatermark }) => {
    const { leader, replicas, isr } = topic.partitions[index]!;
    return {
      partition: index,
      leader,
      replicas,
      isr,
      start: log.startOffset,
      end: highWatermark,
      logEndOffset: log.endOffset,
      sizeBytes: log.segments.all.reduce((sum, segment) => sum + segment.sizeBytes, 0),
    };
  });
}

/** Returns the topic. If it does not exist, throws a UserError that lists the topics that do. */
export function requireTopic(name: string, view: View): Topic {
  const topic = view.image.topic(name);
  if (topic) return topic;
  throw new UserError(
    'OTTLA_NO_TOPIC',
    `The ${missingTopicClause(name, view)}. Create it first, or at the start with the topics option or --topic.`,
  );
}

export function missingTopicClause(name: string, { image }: View): string {
  const names = [...image.topics()].map((topic) => topic.name).filter((each) => !isInternalTopic(each));
  return `topic ${quoteIfNeeded(name)} does not exist; topics seen: ${listNames(name, names)}`;
}

export function partitionRangeClause({ name, partitions: { length } }: Topic): string {
  return `topic ${name} has ${length === 1 ? 'only partition 0' : `partitions 0 to ${length - 1}`}`;
}
