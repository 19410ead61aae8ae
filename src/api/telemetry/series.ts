import type { DataPoint } from './otlp.ts';

/** The latest value of one metric of one client. Its name and its labels are valid in Prometheus. */
export interface Series {
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly value: number;
  readonly isCounter: boolean;
}

/** The series of one client, by name and labels, with an estimate of the memory that they take. */
export interface SeriesSet {
  readonly byKey: ReadonlyMap<string, Series>;
  readonly sizeBytes: number;
}

export const NO_SERIES: SeriesSet = { byKey: new Map(), sizeBytes: 0 };

const MAX_TEXT_LENGTH = 256;
const SERIES_BYTES = 256;
/** This is room for about 5,000 series. The rest of a larger push is left out. */
const MAX_SET_BYTES = 4 * 1024 * 1024;

/** Copies the text, because a slice would keep the whole of a long string in memory. */
const clip = (text: string): string => Buffer.from(text.slice(0, MAX_TEXT_LENGTH)).toString();

const identifier = (text: string): string => clip(text).replace(/\W/g, '_');

/**
 * Returns a client's series after a push. A delta adds to the value before it. A series that the push lacks is
 * dropped, as when a consumer has lost a partition. `ownLabels` are the broker's, and a client cannot replace them.
 */
export function applyPush(
  before: SeriesSet,
  points: Iterable<DataPoint>,
  ownLabels: Readonly<Record<string, string>>,
): SeriesSet {
  const byKey = new Map<string, Series>();
  let sizeBytes = 0;
  for (const { name: fullName, attributes, value, isDelta, isMonotonic } of points) {
    const name = identifier(fullName.replace(/^org\.apache\.kafka\./, ''));
    const pairs = [...attributes, ...Object.entries(ownLabels)]
      .map(([label, text]) => [identifier(label), clip(text)] as const)
      .filter(([label, text]) => /^[a-z]/i.test(label) && text !== '')
      .sort(([a], [b]) => Number(a > b) - Number(a < b));
    const labels = Object.fromEntries(pairs);
    const key = name + JSON.stringify(labels);
    sizeBytes += SERIES_BYTES + 2 * key.length;
    if (sizeBytes > MAX_SET_BYTES) break;
    const base = isDelta ? ((byKey.get(key) ?? before.byKey.get(key))?.value ?? 0) : 0;
    byKey.set(key, { name, labels, value: base + value, isCounter: isMonotonic });
  }
  return { byKey, sizeBytes: Math.min(sizeBytes, MAX_SET_BYTES) };
}
