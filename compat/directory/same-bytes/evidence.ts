/** Reads from a partition's files what a workload really made the broker do. */
import { batchesIn } from '../../../src/protocol/records/batch.ts';
import type { Limits } from './workload.ts';

type Files = ReadonlyMap<string, Buffer>;

function named(files: Files, extension: string): string[] {
  return [...files.keys()].filter((name) => name.endsWith(extension)).sort();
}

/**
 * Returns the limits that were the only cause of some segment's roll. A segment that reached two limits proves neither.
 */
export function soleCausesOfRolls(files: Files, limits: Limits): string[] {
  const logs = named(files, '.log');
  const causes = new Set<string>();
  for (const [index, name] of logs.slice(0, -1).entries()) {
    const sizeOf = (extension: string): number => files.get(name.replace('.log', extension))!.length;
    const [first] = batchesIn(files.get(name)!);
    const [next] = batchesIn(files.get(logs[index + 1]!)!);
    if (!first || !next) continue;
    const reached = Object.entries({
      size: sizeOf('.log') + next.sizeBytes > limits.segmentBytes,
      time: next.maxTimestamp - first.maxTimestamp > limits.segmentMs,
      'offset index': sizeOf('.index') / 8 >= Math.floor(limits.segmentIndexBytes / 8),
      'time index': sizeOf('.timeindex') / 12 >= Math.floor(limits.segmentIndexBytes / 12) - 1,
    }).filter(([, isReached]) => isReached);
    if (reached.length === 1) causes.add(reached[0]![0]);
  }
  return [...causes].sort();
}

export function storedCodecs(files: Files): string[] {
  const batches = named(files, '.log').flatMap((name) => [...batchesIn(files.get(name)!)]);
  return [...new Set(batches.map(({ compression }) => compression))].sort();
}

export function producersInLastSnapshot(files: Files): number {
  return files.get(named(files, '.snapshot').at(-1)!)!.readInt32BE(6);
}
