/** Finds the offsets that a user's position means in the partitions of a topic. */
import { UserError } from '../../host/errors.ts';
import type { Topic } from '../../metadata/image.ts';
import type { Partition } from '../../replica/partition.ts';
import { offsetAt, pastEndProblem, type Position } from '../position.ts';
import { readingLog } from './log-chunks.ts';
import type { PacedView } from './paced-view.ts';
import { partitionRangeClause } from './topics.ts';

/** The work of one search by timestamp, in the bytes that `PacedView.spend` counts. */
const TIME_LOOKUP_COST = 64 * 1024;

export interface ResolvedPosition {
  /** The log start offset. */
  readonly start: number;
  readonly end: number;
  /** It lies between `start` and `end`, and may be either. */
  readonly offset: number;
}

/** Returns the indexes of all the topic's partitions, or the wanted ones in order. Throws UserError. */
export function selectPartitions(topic: Topic, wanted: readonly number[] = []): number[] {
  const missing = wanted.find((index) => !topic.partitions[index]);
  if (missing !== undefined)
    throw new UserError(
      'OTTLA_UNKNOWN_PARTITION',
      `There is no partition ${missing}: ${partitionRangeClause(topic)}.`,
    );
  return wanted.length > 0 ? [...new Set(wanted)].sort((a, b) => a - b) : [...topic.partitions.keys()];
}

/** `endOf` says where a partition ends for this purpose. Throws UserError. */
export async function resolvePosition(
  paced: PacedView,
  topic: Topic,
  indexes: readonly number[],
  position: Position,
  endOf: (partition: Partition) => number,
): Promise<Map<number, ResolvedPosition>> {
  const timeMs = typeof position === 'object' && 'timeMs' in position ? BigInt(position.timeMs) : undefined;
  const resolved = new Map<number, ResolvedPosition>();
  const highWatermarks = [];
  for (const index of indexes) {
    if (paced.spend(timeMs === undefined ? 0 : TIME_LOOKUP_COST)) await paced.pause();
    const partition = await paced.leader(topic, index);
    const { log } = partition;
    const [start, end] = [log.startOffset, endOf(partition)];
    const first =
      timeMs === undefined
        ? start
        : (readingLog(topic.name, index, () => log.findOffsetByTimestamp(timeMs))?.offset ?? -1);
    resolved.set(index, { start, end, offset: Math.min(end, offsetAt(position, { start: first, end })) });
    highWatermarks.push(partition.highWatermark);
  }
  const problem = pastEndProblem(topic.name, position, highWatermarks);
  if (problem) throw new UserError('OTTLA_BAD_OFFSET', `${problem}; give a lower one.`);
  return resolved;
}
