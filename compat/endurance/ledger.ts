/** Logs whose every record follows from its offset, so that a reader needs no copy of what was written. */
import assert from 'node:assert/strict';
import { type Entry, labelOf, type Place, type StoredEntry } from './requests.ts';

export interface Ledger extends Place {
  readonly isCompacted: boolean;
  entryAt(offset: number): Entry;
}

const HOT_KEYS = 20;
/** A temporary key is deleted this many rounds after it was written. */
const KEY_LIFE = 50;

export function stream(name: string, partition: number, valueBytes: number): Ledger {
  const entryAt = (offset: number): Entry => ({
    key: null,
    value: `${name}-${partition}@${offset} `.padEnd(valueBytes, '.'),
  });
  return { name, partition, isCompacted: false, entryAt };
}

/** Each round of three records overwrites a hot key, adds a key that is never used again, and deletes an old one. */
export function table(name: string, partition: number): Ledger {
  function entryAt(offset: number): Entry {
    const round = Math.floor(offset / 3);
    if (offset % 3 === 2) return { key: `passing ${round - KEY_LIFE}`, value: null };
    const key = offset % 3 === 0 ? `hot ${round % HOT_KEYS}` : `passing ${round}`;
    return { key, value: `${name}-${partition}@${offset} `.padEnd(100, '.') };
  }
  return { name, partition, isCompacted: true, entryAt };
}

export function entriesFrom(ledger: Ledger, from: number, count: number): StoredEntry[] {
  return Array.from({ length: count }, (_, i) => ({ offset: from + i, ...ledger.entryAt(from + i) }));
}

function liveValues(entries: readonly Entry[]): Map<string | null, string> {
  const values = new Map<string | null, string>();
  for (const { key, value } of entries) {
    if (value === null) values.delete(key);
    else values.set(key, value);
  }
  return values;
}

/**
 * Throws unless `entries` are the ledger's from `from` to `end`, each once and in order. A compacted one may have
 * gaps, if it still gives every key its last value and brings no deleted key back.
 */
export function checkEntries(
  ledger: Ledger,
  entries: readonly StoredEntry[],
  from: number,
  end: number,
): void {
  const label = labelOf(ledger);
  let least = from;
  for (const { offset, key, value } of entries) {
    assert.ok(offset >= least && offset < end, `${label} has offset ${offset} out of order, or past ${end}`);
    const written = ledger.entryAt(offset);
    assert.ok(key === written.key && value === written.value, `${label} has a wrong record at ${offset}`);
    least = offset + 1;
  }
  if (!ledger.isCompacted) return assert.equal(entries.length, end - from, `${label} has lost records`);
  const last = Math.min(end - from, 3 * (HOT_KEYS + KEY_LIFE));
  const expected = liveValues(entriesFrom(ledger, end - last, last));
  assert.deepEqual(liveValues(entries), expected, `${label} has lost a key, or brought one back`);
}
