import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { batchesIn } from '../../src/protocol/records/batch.ts';

/** Returns the range of offsets in a directory's metadata log, and the offsets of its snapshots in rising order. */
export function metadataLogOf(dataDir: string): { start: number; end: number; snapshots: number[] } {
  const folder = join(dataDir, '__cluster_metadata-0');
  const names = readdirSync(folder).sort();
  const offsetOf = (name: string): number => parseInt(name, 10);
  const segments = names.filter((name) => name.endsWith('.log'));
  const lastSegment = segments.at(-1)!;
  const lastBatch = [...batchesIn(readFileSync(join(folder, lastSegment)))].at(-1);
  return {
    start: offsetOf(segments[0]!),
    end: lastBatch ? lastBatch.lastOffset + 1 : offsetOf(lastSegment),
    snapshots: names.filter((name) => name.endsWith('.checkpoint')).map(offsetOf),
  };
}
