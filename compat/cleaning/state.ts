/** Describes what cleaning has left of a partition, both as a client sees it and as the directory holds it. */
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { batchesIn, type RecordBatch } from '../../src/protocol/records/batch.ts';
import type { Context, Topic } from '../harness/context.ts';
import { batchesOf } from '../scenarios/support/batches.ts';
import { fetch, listOffset } from '../scenarios/support/requests.ts';
import { HOUR_MS, readLog } from './notation.ts';

const PROBES = 6;
const READ_COMMITTED = 1;

export interface BatchState {
  readonly span: string;
  readonly codec: string;
  readonly attributes: number;
  readonly isControl: boolean;
  /**
   * The base timestamp. A delete horizon depends on the broker's clock, so it is given as the time from now, to the
   * nearest 6 hours.
   */
  readonly baseTimestamp: bigint | string;
  readonly maxTimestamp: bigint;
  readonly producer: string;
  readonly isIntact: boolean;
  readonly records: string[];
}

export interface PartitionState {
  readonly start: number;
  readonly end: number;
  readonly lastStableOffset: number;
  readonly cleanerCheckpoint: number | undefined;
  /** The batches are read from the files, because Ottla's Fetch skips a run of empty batches. */
  readonly batches: BatchState[];
  /** The batches with records, as Fetch serves them. */
  readonly served: string[];
  /** The answers of ListOffsets, which go through the time indexes. */
  readonly byTime: string[];
  readonly segments: number[];
  /** The aborted transactions that a `read_committed` fetch lists, sampled at every fourth batch. */
  readonly aborted: string[];
}

function stateOf(one: RecordBatch): BatchState {
  const digest = (content: unknown): string =>
    createHash('sha1').update(JSON.stringify(content)).digest('hex').slice(0, 8);
  const hoursAhead = 6 * Math.round((Number(one.baseTimestamp) - Date.now()) / (6 * HOUR_MS));
  return {
    span: `${one.baseOffset}-${one.lastOffset}`,
    codec: one.compression,
    attributes: one.attributes,
    isControl: one.isControl,
    baseTimestamp: one.hasDeleteHorizon ? `horizon in ${hoursAhead} h` : one.baseTimestamp,
    maxTimestamp: one.maxTimestamp,
    producer: `${one.producerId}, epoch ${one.producerEpoch}, from ${one.baseSequence}`,
    isIntact: one.isIntact(),
    records: [...one.records()].map(({ offset, timestamp, key, value, headers }) => {
      return `${offset} at ${timestamp}: ${key?.toString('hex')} = ${value && digest([value, headers])}`;
    }),
  };
}

export function segmentsOf(dataDir: string, topic: string): number[] {
  const names = readdirSync(join(dataDir, `${topic}-0`)).filter((name) => name.endsWith('.log'));
  return names.sort().map((name) => parseInt(name, 10));
}

export function storedBatches(dataDir: string, topic: string): RecordBatch[] {
  return segmentsOf(dataDir, topic).flatMap((baseOffset) => {
    const path = join(dataDir, `${topic}-0`, `${String(baseOffset).padStart(20, '0')}.log`);
    return [...batchesIn(readFileSync(path))];
  });
}

export function cleanerCheckpointOf(dataDir: string, topic: string): number | undefined {
  const path = join(dataDir, 'cleaner-offset-checkpoint');
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [];
  const offset = lines.find((line) => line.startsWith(`${topic} 0 `))?.split(' ')[2];
  return offset === undefined ? undefined : Number(offset);
}

/**
 * Kafka searches only the first segment that reaches a timestamp, and an empty segment's timestamp is its file's
 * modification time. So Kafka may find nothing after an empty segment or batch, where Ottla keeps searching. A scenario
 * checks both behaviours.
 */
function searchableTimes(batches: readonly RecordBatch[], segments: readonly number[]): bigint[] {
  const isEmpty = (base: number, at: number): boolean =>
    !batches.some(({ baseOffset }) => base <= baseOffset && baseOffset < (segments[at + 1] ?? Infinity));
  const limit = segments.find(isEmpty) ?? Infinity;
  return batches
    .map(({ maxTimestamp }) => maxTimestamp)
    .filter((time) => {
      const first = batches.find(({ maxTimestamp }) => maxTimestamp >= time)!;
      return first.recordCount > 0 && first.baseOffset < limit;
    });
}

export async function readState(t: Context, dataDir: string, topic: Topic): Promise<PartitionState> {
  const offsetAt = async (target: number, isolationLevel = 0): Promise<number> =>
    Number((await listOffset(t, topic, target, { isolationLevel })).offset);
  const batches = storedBatches(dataDir, topic.name);
  const served = (await readLog(t, topic)).filter(({ recordCount }) => recordCount > 0).map(stateOf);
  const segments = segmentsOf(dataDir, topic.name);

  const byTime = [];
  const times = searchableTimes(batches, segments);
  for (const target of [-3n, ...times.filter((_, at) => at % Math.ceil(times.length / PROBES) === 0)]) {
    const { errorCode, offset, timestamp } = await listOffset(t, topic, target);
    byTime.push(`${target}: error ${errorCode}, ${offset} at ${timestamp}`);
  }
  const aborted = [];
  const filled = batches.filter(({ recordCount }) => recordCount > 0);
  for (const { baseOffset: fetchOffset } of filled.filter((one, at) => one.isTransactional && at % 4 === 0)) {
    const reply = await fetch(t, topic, { fetchOffset }, { isolationLevel: READ_COMMITTED });
    // A broker may also name transactions that begin after the batches that it sends.
    const lastOffset = batchesOf(reply).at(-1)?.lastOffset ?? -1;
    const skipped = reply.abortedTransactions!.filter(({ firstOffset }) => firstOffset <= lastOffset);
    aborted.push(
      ...skipped.map((one) => `at ${fetchOffset}: ${one.producerId} from ${one.firstOffset}`).sort(),
    );
  }
  return {
    start: await offsetAt(-2),
    end: await offsetAt(-1),
    lastStableOffset: await offsetAt(-1, READ_COMMITTED),
    cleanerCheckpoint: cleanerCheckpointOf(dataDir, topic.name),
    batches: batches.map(stateOf),
    served: served.map(({ span, records }) => `${span}: ${records.join(', ')}`),
    byTime,
    segments,
    aborted,
  };
}
