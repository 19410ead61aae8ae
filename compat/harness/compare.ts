import { inspect } from 'node:util';
import type { Entry } from './transcript.ts';

export interface Difference {
  readonly entry: string;
  readonly api: string;
  readonly version: number;
  readonly request: unknown;
  /**
   * The field that differs, such as `topics[~orders].partitions[0].errorCode`. It is empty for the response as a whole.
   */
  readonly path: string;
  /** The two values, after masking. `undefined` means that the broker's response has no such item. */
  readonly kafka: unknown;
  readonly other: unknown;
}

export interface AllowedDifference {
  readonly api: string;
  /**
   * The full path of the difference, with `[*]` for any item. There are several paths if one cause shows in several
   * fields.
   */
  readonly paths: readonly string[];
  readonly when: (difference: Difference) => boolean;
  readonly reason: string;
}

type Leaf = Pick<Difference, 'path' | 'kafka' | 'other'>;

export function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

export function* leaves(kafka: unknown, other: unknown, path: string): Generator<Leaf> {
  if (!isContainer(kafka) || !isContainer(other) || Array.isArray(kafka) !== Array.isArray(other)) {
    if (!Object.is(kafka, other)) yield { path, kafka, other };
    return;
  }
  for (const key of new Set([...Object.keys(kafka), ...Object.keys(other)])) {
    const step = Array.isArray(kafka) ? `[${key}]` : key.startsWith('[') || path === '' ? key : `.${key}`;
    yield* leaves(kafka[key], other[key], path + step);
  }
}

/** Returns every field in which two transcripts of one scenario differ. */
export function compare(kafka: readonly Entry[], other: readonly Entry[]): Difference[] {
  const pairs = new Map<string, { entry: Entry; kafka?: unknown; other?: unknown }>();
  const key = ({ id, api, version }: Entry): string => `${id} ${api} ${version}`;
  for (const entry of kafka) pairs.set(key(entry), { entry, kafka: entry.reply });
  for (const entry of other) pairs.set(key(entry), { entry, ...pairs.get(key(entry)), other: entry.reply });
  return [...pairs.values()].flatMap(({ entry: { id, api, version, request }, ...replies }) =>
    [...leaves(replies.kafka, replies.other, '')].map((leaf) => ({
      entry: id,
      api,
      version,
      request,
      ...leaf,
    })),
  );
}

export function allows(allowed: AllowedDifference, difference: Difference): boolean {
  const pattern = difference.path.replace(/\[[^\]]*\]/g, '[*]');
  return (
    allowed.api === difference.api &&
    allowed.paths.some((path) => path === pattern || path === difference.path) &&
    allowed.when(difference)
  );
}

export function describeDifference(
  { entry, api, version, path, kafka, other }: Difference,
  name: string,
): string {
  const show = (value: unknown): string =>
    value === undefined
      ? 'nothing'
      : inspect(value, { depth: 2, breakLength: Infinity, compact: true }).slice(0, 240);
  const call = version < 0 ? api : `${api} v${version}`;
  return `${call} (${entry}) ${path || 'reply'}: Kafka ${show(kafka)}, ${name} ${show(other)}`;
}
