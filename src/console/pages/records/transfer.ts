/** Reads whole records for an export or a replay: the selected ones, or all that the query matches. */
import { call } from '../../api/client.ts';
import type { ShownRecord } from '../../api/types.ts';
import { search } from './feed.ts';
import type { RecordQuery } from './query.ts';

const SELECTED_AT_ONCE = 50;

export interface Portion {
  /** None of them is cut short, and together they fit in one request. */
  readonly records: ShownRecord[];
  /** The share of the work that is done with them, from 0 to 1. */
  readonly progress: number;
}

/** Merges partitions by timestamp, and keeps each partition's own order even where its timestamps fall. */
export function inLogOrder(records: readonly ShownRecord[]): ShownRecord[] {
  const latest = new Map<number, number>();
  return records
    .toSorted((a, b) => a.partition - b.partition || a.offset - b.offset)
    .map((record) => {
      const rank = Math.max(Number(record.timestamp), latest.get(record.partition) ?? -Infinity);
      latest.set(record.partition, rank);
      return { record, rank };
    })
    .sort((a, b) => a.rank - b.rank)
    .map(({ record }) => record);
}

async function* shownPortions(
  query: RecordQuery,
  selected: readonly ShownRecord[],
  signal: AbortSignal,
): AsyncGenerator<Portion> {
  const ordered = inLogOrder(selected);
  for (let start = 0; start < ordered.length; start += SELECTED_AT_ONCE)
    yield { records: ordered.slice(start, start + SELECTED_AT_ONCE), progress: start / ordered.length };
  if (ordered.length > 0) return;
  const { selection, filter } = query;
  const include = selection.include?.filter((extra) => extra !== 'markers');
  const input = { ...selection, ...filter, include, limit: Number.MAX_SAFE_INTEGER };
  for await (const { records, scannedOffsets, totalOffsets } of search(input, signal))
    yield { records, progress: scannedOffsets / Math.max(1, totalOffsets) };
}

/** Yields the selected records, or all matches if none is selected. Throws if one cannot be read whole, or on abort. */
export async function* wholeRecords(
  query: RecordQuery,
  selected: readonly ShownRecord[],
  signal: AbortSignal,
): AsyncGenerator<Portion> {
  const { topic } = query.selection;
  for await (const { records: shown, progress } of shownPortions(query, selected, signal)) {
    let records: ShownRecord[] = [];
    for (const record of shown) {
      signal.throwIfAborted();
      const { partition, offset, kind, isTruncated } = record;
      const place = `at offset ${offset} of partition ${partition}`;
      if (kind === 'damaged')
        throw new Error(`The batch ${place} is damaged; select the records around it instead.`);
      if (!isTruncated) {
        records.push(record);
        continue;
      }
      const whole = await call(
        'GET /api/topics/{topic}/partitions/{partition}/records/{offset}',
        { topic, partition, offset },
        signal,
      );
      if (whole.isTruncated)
        throw new Error(
          `The record ${place} is too large for the console; copy it with ottla consume --json.`,
        );
      yield { records: [...records, whole], progress };
      records = [];
    }
    yield { records, progress };
  }
  signal.throwIfAborted();
}
