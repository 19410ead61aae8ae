/**
 * Derives the partition counts of a topology's internal topics from those of its source topics (KIP-1071):
 *
 *   1. A repartition topic without a fixed count gets the highest count among the inputs of its writer.
 *   2. The repartition topics of a copartition group, which are the sides of a join, get the group's common count.
 *   3. A changelog topic gets one partition for each task of its subtopology.
 *
 * Where the rules leave a choice, the result must still equal Kafka's, because an application stops if an existing
 * internal topic has another count. Kafka visits the subtopologies in the order of a Java `HashMap`, so this file does too.
 */
import { KafkaError } from '../../../protocol/errors.ts';
import type { Subtopology } from '../../../protocol/messages/streams-group-records.ts';
import { inJavaHashMapOrder } from '../java-order.ts';
import { Heap } from './heap.ts';
import { summarize } from './status.ts';
import { inputTopics, type Topology } from './topology.ts';

/** Returns a topic's partition count, or undefined if the topic does not exist. */
export type ExistingCount = (topic: string) => number | undefined;

export interface PartitionCounts {
  /** The partition count that each repartition and changelog topic must have. */
  readonly internalTopics: ReadonlyMap<string, number>;
  /** The number of tasks of each subtopology. */
  readonly tasks: ReadonlyMap<string, number>;
}

const invalidTopology = (detail: string): KafkaError => new KafkaError('STREAMS_INVALID_TOPOLOGY', detail);
const highest = (counts: readonly (number | undefined)[]): number =>
  counts.reduce<number>((max, count = 0) => Math.max(max, count), 0);

/**
 * Kafka repeats passes over the subtopologies. In each, a subtopology decides its sink topics as soon as one of its
 * inputs is known. This function makes the same decisions in the same order, but visits each subtopology only once: a
 * visit's `turn` is the number of its pass times the number of subtopologies, plus its position.
 */
function deriveRepartitionCounts(
  subtopologies: readonly Subtopology[],
  fixed: ReadonlyMap<string, number>,
  existing: ExistingCount,
): Map<string, number> {
  const counts = new Map(fixed);
  const { length } = subtopologies;
  const readers = new Map<string, number[]>();
  const turns = new Heap<number>([], (a, b) => a - b);
  for (const [position, { sourceTopics, repartitionSourceTopics }] of subtopologies.entries()) {
    for (const { name } of repartitionSourceTopics) {
      if (!readers.has(name)) readers.set(name, []);
      readers.get(name)?.push(position);
    }
    if (sourceTopics.length > 0 || repartitionSourceTopics.some(({ name }) => fixed.has(name)))
      turns.push(position);
  }
  const unvisited = new Set(subtopologies);
  for (let turn; (turn = turns.pop()) !== undefined;) {
    const position = turn % length;
    const subtopology = subtopologies[position]!;
    if (!unvisited.delete(subtopology)) continue;
    const count = highest([
      ...subtopology.sourceTopics.map(existing),
      ...subtopology.repartitionSourceTopics.map(({ name }) => counts.get(name)),
    ]);
    for (const sink of subtopology.repartitionSinkTopics) {
      if (counts.has(sink)) continue;
      counts.set(sink, count);
      for (const reader of readers.get(sink) ?? [])
        turns.push(turn - position + reader + (reader > position ? 0 : length));
    }
  }
  const sinks = subtopologies.flatMap(({ repartitionSinkTopics }) => repartitionSinkTopics);
  const undecided = [...new Set([...sinks, ...readers.keys()])].filter((name) => !counts.has(name));
  if (undecided.length === 0) return counts;
  throw invalidTopology(
    `No partition count follows for ${summarize(undecided)}, because no source topic leads there. Write to each repartition topic, and avoid loops.`,
  );
}

/** Returns a status detail instead if topics that are joined have different counts. Every source topic must exist. */
export function derivePartitionCounts(topology: Topology, existing: ExistingCount): PartitionCounts | string {
  const subtopologies = inJavaHashMapOrder(
    [...topology.subtopologies.values()],
    (each) => each.subtopologyId,
  );
  const declared = subtopologies.flatMap((each) => each.repartitionSourceTopics);
  const repartitionTopics = new Set(declared.map(({ name }) => name));
  const fixed = new Map(
    declared.filter(({ partitions }) => partitions !== 0).map((each) => [each.name, each.partitions]),
  );
  const counts = deriveRepartitionCounts(subtopologies, fixed, existing);
  const countOf = (name: string): number => existing(name) ?? counts.get(name) ?? 0;
  const mismatch = (names: readonly string[]): string => {
    const byCount = new Map(names.toSorted().map((name) => [countOf(name), `${name}=${countOf(name)}`]));
    return `Following topics do not have the same number of partitions: [{${summarize([...byCount.values()].sort())}}]`;
  };
  const commonCount = (names: readonly string[]): number | string =>
    new Set(names.map(countOf)).size > 1 ? mismatch(names) : countOf(names[0] ?? '');

  let fixedCount: number | string | undefined;
  for (const { copartitionGroups, sourceTopics, repartitionSourceTopics } of subtopologies) {
    for (const group of copartitionGroups) {
      const names = [
        ...group.sourceTopics.map((index) => sourceTopics[index] ?? ''),
        ...group.repartitionSourceTopics.map((index) => repartitionSourceTopics[index]?.name ?? ''),
      ];
      if (names.length === 0) continue;
      const external = names.filter((name) => !repartitionTopics.has(name));
      let count;
      if (external.length > 0) count = commonCount(external);
      // Kafka takes the fixed counts of the whole topology here, and not only those of this copartition group.
      else if (fixed.size > 0) count = fixedCount ??= commonCount([...fixed.keys()]);
      else count = highest(names.map(countOf));
      if (typeof count === 'string') return count;
      for (const name of names.filter((each) => repartitionTopics.has(each))) {
        if (fixed.has(name) && countOf(name) !== count)
          return `Number of partitions [${countOf(name)}] of repartition topic [${name}] doesn't match number of partitions [${count}] of the source topic.`;
        counts.set(name, count);
      }
    }
  }

  const tasks = new Map(
    subtopologies.map((each) => [each.subtopologyId, highest(inputTopics(each).map(countOf))]),
  );
  for (const { subtopologyId, stateChangelogTopics } of subtopologies) {
    const taskCount = tasks.get(subtopologyId);
    if (!taskCount) throw invalidTopology('A subtopology reads no topic. Give each one a source topic.');
    for (const { name } of stateChangelogTopics) counts.set(name, taskCount);
  }
  return { internalTopics: new Map([...counts, ...fixed]), tasks };
}
