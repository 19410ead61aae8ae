import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Compression } from '../src/protocol/compression/index.ts';
import type { Running } from './brokers.ts';
import type { Row, Target } from './figures.ts';
import { type Figure, type Match, MAX_ROUNDS } from './match.ts';
import type { Run } from './section.ts';
import { createTopic, deleteTopic, sampleBatch, storedRecords } from './topics.ts';
import { type Load, underLoad } from './usage.ts';

export const HALF_THE_CPU: Target = { of: 'ratio', is: 'at most', bound: 0.5 };

export function rateFigures(label: string, cpuTarget?: Target): Figure<Load>[] {
  return [
    {
      label,
      unit: 'k records/s',
      of: (load) => load.recordsPerSecond / 1000,
      target: { of: 'ratio', is: 'at least', bound: 1 },
      isMoreBetter: true,
    },
    { label: `${label}: broker CPU`, unit: 's/GB', of: (load) => load.cpuSecondsPerGB, target: cpuTarget },
    { label: `${label}: of that, outside the kernel`, unit: 's/GB', of: (load) => load.userSecondsPerGB },
  ];
}

export interface Sending {
  readonly topic: string;
  readonly records: number;
  readonly recordBytes: number;
  /** The batch size that the client should produce. It is checked against the batches that the broker has stored. */
  readonly batchBytes: number;
  readonly compression?: Compression;
  readonly replicas?: number;
}

/** Returns the bytes that the largest of these loads leaves on disk, if the control runs all its rounds. */
export function diskBytesOf(
  loads: readonly Sending[],
  { rounds, scale, hasControl }: Pick<Run, 'rounds' | 'scale' | 'hasControl'>,
): number {
  const turns = hasControl ? 4 * (MAX_ROUNDS + 1) : 2 * (rounds + 1);
  return (
    turns *
    scale *
    Math.max(...loads.map(({ records, recordBytes, replicas = 1 }) => records * recordBytes * replicas))
  );
}

/**
 * `send` produces the load and returns its rate. After each turn, the topic must have grown by exactly what was sent.
 */
export async function playSending(
  match: Match,
  figures: readonly Figure<Load>[],
  { topic, records, recordBytes, batchBytes, compression = 'none', replicas }: Sending,
  send: (side: Running) => Promise<number>,
): Promise<Row[]> {
  for (const { broker } of match.brokers) await createTopic(broker.address, topic, replicas);
  const rows = await match.play(figures, async (side) => {
    const { name, broker, peers = [] } = side;
    const before = await storedRecords(broker.address, topic);
    // Without a sync, the kernel would throttle this turn because of the previous turn's unwritten pages.
    await promisify(execFile)('sync');
    const load = await underLoad([broker, ...peers], records * recordBytes, () => send(side));
    const stored = (await storedRecords(broker.address, topic)) - before;
    assert.equal(stored, records, `${name} was sent ${records} records and stored ${stored}`);
    return load;
  });
  for (const { name, broker } of match.brokers) {
    const batch = await sampleBatch(broker.address, topic);
    const isAsMeant = batch.compression === compression && Math.abs(batch.sizeBytes / batchBytes - 1) < 0.25;
    assert.ok(
      isAsMeant,
      `${name} has batches of ${batch.sizeBytes} B in the codec ${batch.compression} in ${topic}`,
    );
    await deleteTopic(broker.address, topic);
  }
  return rows;
}
