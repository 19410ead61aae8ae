import { count } from '../../host/wording.ts';

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  if (power === 0) return count(bytes, 'byte');
  return `${(bytes / 1024 ** power).toFixed(1)} ${'KMGT'[power - 1]}iB`;
}

/**
 * Turns an error message into a clause for use inside another sentence, with a lower-case first letter and no
 * full stop.
 */
export function asClause(sentence: string): string {
  return sentence.replace(/^[A-Z](?=[a-z ])/, (letter) => letter.toLowerCase()).replace(/\.$/, '');
}

export const RESTORE_FILE = 'Restore the file from a copy or a replica.';

/** Both Ottla and Kafka rebuild a segment's indexes if its `.index` file is missing. */
export const REBUILD_SEGMENT_INDEXES =
  "Delete this segment's .index and .timeindex; the next start rebuilds them.";

export const BECOMES_STRAY =
  'The next start renames the partition directory to -stray, and serves none of its records.';
