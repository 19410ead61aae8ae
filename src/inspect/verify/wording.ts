import { count } from '../../host/wording.ts';

export function byteSize(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  if (power === 0) return count(bytes, 'byte');
  return `${(bytes / 1024 ** power).toFixed(1)} ${'KMGT'[power - 1]}iB`;
}

/** A parser's sentence, made fit to stand inside one of ours. */
export function clause(sentence: string): string {
  return sentence.replace(/^[A-Z](?=[a-z ])/, (letter) => letter.toLowerCase()).replace(/\.$/, '');
}

export const RESTORE = 'Restore the file from a copy or a replica.';

/** Both brokers index a segment anew when its `.index` is missing. */
export const REINDEX = "Delete this segment's .index and .timeindex; the next start rebuilds them.";
