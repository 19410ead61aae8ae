/** A short notation for writing keyed batches, and for asserting what compaction leaves of them. */
import type { RecordBatch } from '../../src/protocol/records/batch.ts';
import type { BatchOptions } from '../../src/protocol/records/builder.ts';
import type { Context, Topic } from '../harness/context.ts';
import { batch, batchesOf, T0 } from '../scenarios/support/batches.ts';
import { createLog, endOffset, fetch, listOffset } from '../scenarios/support/requests.ts';

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;

/**
 * Creates a compacted topic in which any dirty segment is due for cleaning. A batch dated two minutes after a segment's
 * first batch rolls a new segment.
 */
export function createCompacted(t: Context, label = 'log', configs = {}): Promise<Topic> {
  const eager = {
    'cleanup.policy': 'compact',
    'min.cleanable.dirty.ratio': '0',
    'segment.ms': `${MINUTE_MS}`,
  };
  return createLog(t, label, { configs: { ...eager, ...configs } });
}

/** `a=1 b` is a value for `a` and a tombstone for `b`. `c=*300` is a value of 300 bytes. */
export function keyed(text: string, timestamp = T0, options: Partial<BatchOptions> = {}): Buffer {
  const items = text.split(' ').map((word) => {
    const [key, value = null] = word.split('=');
    return { key, value: value?.startsWith('*') ? '*'.repeat(Number(value.slice(1))) : value };
  });
  return batch(items, { timestamp, ...options });
}

/**
 * Formats a batch as in `3-5: 4 a=1, 5 b`, which is its offset range and then each remaining record with its offset.
 */
export function spell(one: RecordBatch): string {
  const records = [...one.records()].map(({ offset, key, value }) => {
    if (value === null) return `${offset} ${String(key)}`;
    return `${offset} ${String(key)}=${String(value).replace(/^\*+$/, (stars) => `*${stars.length}`)}`;
  });
  return `${one.baseOffset}-${one.lastOffset}: ${records.join(', ') || 'empty'}`;
}

/** Returns every batch from the log start offset on. */
export async function readLog(t: Context, topic: Topic): Promise<RecordBatch[]> {
  const end = await endOffset(t, topic);
  const all: RecordBatch[] = [];
  for (let fetchOffset = Number((await listOffset(t, topic, -2)).offset); fetchOffset < end;) {
    const batches = batchesOf(await fetch(t, topic, { fetchOffset }));
    if (batches.length === 0) throw new Error(`A fetch at ${fetchOffset} gave no batch`);
    all.push(...batches);
    fetchOffset = batches.at(-1)!.lastOffset + 1;
  }
  return all;
}

export async function spellLog(t: Context, topic: Topic): Promise<string[]> {
  return (await readLog(t, topic)).map(spell);
}
