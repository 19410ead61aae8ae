/** Lists and describes topics, with the number of readable records in each. */
import { NO_LEADER, type Topic } from '../../metadata/image.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import { Partition } from '../../replica/partition.ts';
import { compareNames } from '../names.ts';
import type { PartitionDescription, TopicListing } from '../topics.ts';
import { countPartition, firstProblem, type PartitionCount, type Reading, sumOrNull } from './counts.ts';
import { readingLog } from './log-chunks.ts';
import { selectPartitions } from './positions.ts';
import { topicOverrides } from './settings.ts';
import { type Int64, showInt64 } from './shown-record.ts';
import { requireTopic } from './topics.ts';

export interface TopicSummary extends TopicListing {
  readonly id: string;
  readonly isInternal: boolean;
  readonly isCompacted: boolean;
  /** The totals are null if any partition cannot be read, and `problem` then says why. */
  readonly records: number | null;
  readonly sizeBytes: number | null;
  readonly problem: string | null;
  readonly underReplicatedPartitions: number;
  /** The settings that are set on the topic itself. */
  readonly config: Record<string, string>;
}

export interface TopicDetails extends Omit<TopicSummary, 'partitions'> {
  readonly partitions: (PartitionDescription & PartitionCount & { readonly segments: number | null })[];
}

export interface SegmentDescription {
  readonly baseOffset: number;
  readonly sizeBytes: number;
  readonly records: number | null;
  readonly maxTimestamp: Int64 | null;
  readonly isActive: boolean;
  readonly isCompacted: boolean;
}

async function countPartitions(reading: Reading, topic: Topic, toOffset?: number): Promise<PartitionCount[]> {
  const counts = [];
  // The loop also takes the partitions that are added while it runs.
  for (const index of topic.partitions.keys())
    counts.push(await countPartition(reading, topic, index, 0, toOffset));
  return counts;
}

function summarize({ paced }: Reading, topic: Topic, counts: PartitionCount[]): TopicSummary {
  const { name, id, partitions } = topic;
  const config = topicOverrides(paced.view, name);
  return {
    topic: name,
    id,
    isInternal: isInternalTopic(name),
    isCompacted:
      config['cleanup.policy']?.includes('compact') ??
      paced.view.leaderReplicas(topic).some(({ log }) => log.config.compact),
    partitions: counts.length,
    replicas: partitions[0]?.replicas.length ?? 0,
    records: sumOrNull(counts.map(({ records }) => records)),
    sizeBytes: sumOrNull(counts.map(({ sizeBytes }) => sizeBytes)),
    problem: firstProblem(counts),
    underReplicatedPartitions: partitions.filter(({ replicas, isr }) => isr.length < replicas.length).length,
    config,
  };
}

export async function listTopics(reading: Reading, withInternal: boolean): Promise<TopicSummary[]> {
  const topics = [...reading.paced.view.image.topics()].filter(
    ({ name }) => withInternal || !isInternalTopic(name),
  );
  const summaries = [];
  for (const topic of topics.sort((a, b) => compareNames(a.name, b.name)))
    summaries.push(summarize(reading, topic, await countPartitions(reading, topic)));
  return summaries.filter(({ id }) => reading.paced.view.image.topicById(id));
}

/** Without `withCounts`, `records` is null, and no file is read. */
export async function describeTopic(
  reading: Reading,
  name: string,
  withCounts = true,
): Promise<TopicDetails> {
  const { paced } = reading;
  const topic = requireTopic(name, paced.view);
  const counts = withCounts
    ? await countPartitions(reading, topic)
    : (await countPartitions(reading, topic, 0)).map((count) => ({ ...count, records: null }));
  const partitions = counts.map((count, index) => {
    const { leader, replicas, isr } = topic.partitions[index]!;
    const partition = paced.leaderOrOutage(topic, index);
    const segments = partition instanceof Partition ? partition.log.segments.all.length : null;
    return {
      partition: index,
      leader: leader === NO_LEADER ? null : leader,
      replicas,
      isr,
      ...count,
      segments,
    };
  });
  return { ...summarize(reading, topic, counts), partitions };
}

/** Describes the segments of the leader's log, oldest first. */
export async function describeSegments(
  reading: Reading,
  name: string,
  index: number,
): Promise<SegmentDescription[]> {
  const { paced } = reading;
  const topic = requireTopic(name, paced.view);
  selectPartitions(topic, [index]);
  const described: SegmentDescription[] = [];
  for (let offset = -1; offset !== Infinity;) {
    const { log } = await paced.leader(topic, index);
    const segment = log.segments.floorSegment(offset);
    const { baseOffset } = segment;
    offset = log.segments.between(baseOffset, Infinity)[1]?.baseOffset ?? Infinity;
    const stored = readingLog(name, index, () => {
      const { timestamp } = segment.indexes.latest;
      return { sizeBytes: segment.sizeBytes, maxTimestamp: timestamp < 0n ? null : showInt64(timestamp) };
    });
    const state = { isActive: offset === Infinity, isCompacted: offset <= (log.cleanedOffset ?? 0) };
    const { records } = await countPartition(reading, topic, index, baseOffset, offset);
    // Compaction may have merged segments during a pause. The merged one then replaces those that it was made from.
    while ((described.at(-1)?.baseOffset ?? -1) >= baseOffset) described.pop();
    described.push({ baseOffset, ...stored, records, ...state });
  }
  return described;
}
