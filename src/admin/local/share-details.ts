/** Describes a share group's partitions: their start offsets, their records in flight, and the records left to do. */
import type { View } from '../../cluster/view.ts';
import type { Topic } from '../../metadata/image.ts';
import { countPartition, firstProblem, type Reading, sumOrNull } from './counts.ts';
import type { GroupPartition } from './group-partition.ts';
import { countOffsets, readSharePartition, readShareSettings, shareTopics } from './share-progress.ts';

/** The settings that are in effect for a share group. */
export interface ShareDetails {
  readonly autoOffsetReset: string;
  readonly isolationLevel: 'read_committed' | 'read_uncommitted';
  readonly lockDurationMs: number;
  readonly deliveryCountLimit: number;
  readonly deadLetterTopic: string | null;
}

const NOTHING_KNOWN = {
  committed: null,
  committedAt: null,
  start: null,
  end: null,
  lastStableOffset: null,
  lag: null,
  offsetLag: null,
  memberId: null,
  inFlight: [],
};

export function describeShareSettings(groupId: string, view: View): ShareDetails {
  const { autoOffsetReset, isolation, lockDurationMs, deliveryCountLimit, deadLetterTopic } =
    readShareSettings(groupId, view);
  return {
    autoOffsetReset,
    isolationLevel: isolation === 'TXN_COMMITTED' ? 'read_committed' : 'read_uncommitted',
    lockDurationMs,
    deliveryCountLimit,
    deadLetterTopic: deadLetterTopic ?? null,
  };
}

async function describePartition(
  reading: Reading,
  groupId: string,
  topic: Topic,
  index: number,
): Promise<GroupPartition> {
  if (reading.paced.spend(2048)) await reading.paced.pause();
  const row = { topic: topic.name, partition: index, ...NOTHING_KNOWN };
  const progress = readSharePartition(groupId, topic, index, reading.paced.view);
  if ('reason' in progress) return { ...row, problem: `The ${progress.reason}.` };
  const { partition, settings, startOffset, inFlight, unfinished } = progress;
  const { log, highWatermark: end, lastStableOffset } = partition;
  const offsets = { start: log.startOffset, end, lastStableOffset };
  const counts = [];
  for (const { from, to } of unfinished)
    counts.push(
      await countPartition(reading, topic, index, from, to, settings.isolation !== 'TXN_COMMITTED'),
    );
  return {
    ...row,
    committed: startOffset,
    ...offsets,
    lag: sumOrNull(counts.map(({ records }) => records)),
    offsetLag: startOffset === null ? null : countOffsets(unfinished),
    inFlight: inFlight.map((range) => ({ memberId: null, lockExpiresInMs: null, ...range })),
    problem: firstProblem(counts),
  };
}

export async function describeSharePartitions(reading: Reading, groupId: string): Promise<GroupPartition[]> {
  const partitions = [];
  for (const topic of shareTopics(groupId, reading.paced.view))
    for (const index of topic.partitions.keys())
      partitions.push(await describePartition(reading, groupId, topic, index));
  return partitions;
}
