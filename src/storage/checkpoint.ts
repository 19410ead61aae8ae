/**
 * Kafka's checkpoint files are text. The first line is the version, 0. The second line is the number of rows. Each
 * further line is a row, with spaces between its fields. An empty file has no rows. Kafka's class is CheckpointFile.
 */
import type { TopicPartition } from './names.ts';

export function formatCheckpoint(rows: readonly (readonly (string | number)[])[]): string {
  return `0\n${rows.length}\n${rows.map((row) => `${row.join(' ')}\n`).join('')}`;
}

/** Returns the fields of each row, or undefined if the header is wrong or a row does not match the pattern. */
function parseCheckpoint(text: string, row: RegExp): string[][] | undefined {
  const lines = text.split(/\r?\n/).filter((line) => line !== '');
  if (lines.length === 0) return text === '' ? [] : undefined;
  const [version, count, ...rows] = lines;
  if (version !== '0' || count !== String(rows.length) || !rows.every((line) => row.test(line)))
    return undefined;
  return rows.map((line) => line.split(' '));
}

export interface PartitionOffset extends TopicPartition {
  readonly offset: number;
}

/** Parses rows of `topic partition offset`. Returns undefined if the file is damaged. */
export function parseOffsetCheckpoint(text: string): PartitionOffset[] | undefined {
  return parseCheckpoint(text, /^\S+ \d{1,10} -?\d{1,16}$/)?.map(([topic = '', index, offset]) => ({
    topic,
    index: Number(index),
    offset: Number(offset),
  }));
}

export interface EpochEntry {
  readonly epoch: number;
  readonly startOffset: number;
}

/** Parses `leader-epoch-checkpoint`, whose rows are `epoch startOffset`. Returns undefined if the file is damaged. */
export function parseEpochCheckpoint(text: string): EpochEntry[] | undefined {
  const entries = parseCheckpoint(text, /^\d{1,10} \d{1,16}$/)?.map(([epoch, startOffset]) => ({
    epoch: Number(epoch),
    startOffset: Number(startOffset),
  }));
  return entries?.every(({ epoch }) => epoch < 2 ** 31) ? entries : undefined;
}
