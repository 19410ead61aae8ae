/** The part of `records` and `waitForRecords` that runs in the caller's process, where the `where` function is. */
import { isUtf8 } from 'node:buffer';
import { inspect } from 'node:util';
import { realClock } from '../host/clock.ts';
import type { UserError } from '../host/errors.ts';
import { escapeControls } from '../host/wording.ts';
import { looksFramed } from '../schemas/framing.ts';
import type { RecordsWaitArguments } from './arguments.ts';
import type { RecordCursor, RecordPage } from './record-pages.ts';
import type { ContentFormat, RecordPlace } from './types.ts';
import type { UserRecord } from './user-records.ts';
import { timedOut } from './waits.ts';

const MAX_SAMPLE_LENGTH = 120;
const UNDECIDED = Symbol('undecided');

/** The records of one topic, from a broker in this process or in another. */
export interface RecordFeed {
  /** Resolves with the first page, or with a later one that has news. Resolves to undefined at the timeout. */
  next(cursor: RecordCursor | undefined, timeoutMs: number): Promise<RecordPage | undefined>;
  /** Says why a wait has timed out. `progress` is a clause that says how many records have matched. */
  explain(progress: string): Promise<string>;
  /** Aborts, with the error to throw, once the caller has closed the kit. */
  readonly closed: AbortSignal;
}

/** A record in the form that the caller gets. */
export interface ReturnedRecord extends RecordPlace {
  readonly value: unknown;
  readonly valueFormat?: ContentFormat | null;
  /** The HTTP API gives a decoded value beside the stored one. */
  readonly decodedValue?: { readonly json: string | null };
}

/** Is called for each page, and returns what converts that page's records, one at a time. */
export type PageConverter<Returned> = () => (record: UserRecord) => Returned | Promise<Returned>;

/** The verdicts on a topic's records so far. */
class Matches<Returned extends ReturnedRecord> {
  readonly #byPartition = new Map<number, { passed: Returned[]; rejectedCount: number }>();
  #lastRejected: Returned | undefined;

  get count(): number {
    return [...this.#byPartition.values()].reduce((sum, { passed }) => sum + passed.length, 0);
  }

  /** Returns the records that passed, by partition and offset. */
  all(): Returned[] {
    return [...this.#byPartition].sort(([a], [b]) => a - b).flatMap(([, { passed }]) => passed);
  }

  add(partition: number, record: Returned, hasPassed: boolean): void {
    const verdicts = this.#byPartition.get(partition) ?? { passed: [], rejectedCount: 0 };
    this.#byPartition.set(partition, verdicts);
    if (hasPassed) return void verdicts.passed.push(record);
    verdicts.rejectedCount++;
    this.#lastRejected = record;
  }

  discard(partitions: readonly number[]): void {
    for (const partition of partitions) this.#byPartition.delete(partition);
  }

  describe({ topic, count, whereName }: RecordsWaitArguments): string {
    const rejectedCount = [...this.#byPartition.values()].reduce((sum, each) => sum + each.rejectedCount, 0);
    const others =
      rejectedCount > 0
        ? `, and ${rejectedCount} that ${whereName} rejected, the last with the value ${formatSample(this.#lastRejected!)}`
        : '';
    return `topic ${topic} has ${this.count} of ${count} awaited record${count === 1 ? '' : 's'}${others}`;
  }
}

function decodingHint(stored: unknown): string | undefined {
  const bytes = typeof stored === 'string' ? Buffer.from(stored) : stored;
  return Buffer.isBuffer(bytes) && looksFramed({ key: null, value: bytes, headers: [] }, 'value')
    ? 'it seems to name a schema; to match its fields, set the encoding to decoded'
    : undefined;
}

function formatSample({ value: stored, valueFormat, decodedValue }: ReturnedRecord): string {
  const value = decodedValue?.json ?? stored;
  let text: string;
  if (!Buffer.isBuffer(value))
    text = typeof value === 'string' ? value : inspect(value, { breakLength: Infinity, compact: true });
  else if (isUtf8(value) && !valueFormat) text = value.toString();
  else text = `0x${value.toString('hex', 0, MAX_SAMPLE_LENGTH)}`;
  const sample = text.length > MAX_SAMPLE_LENGTH ? `${text.slice(0, MAX_SAMPLE_LENGTH)}...` : text;
  const note = valueFormat ? valueFormat.reason?.slice(0, -1) : decodingHint(stored);
  return escapeControls(note ? `${sample} (${note})` : sample);
}

const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as Partial<PromiseLike<unknown>> | null | undefined)?.then === 'function';

/** Settles as the verdict does, or resolves to UNDECIDED at the timeout. A later rejection is ignored. */
function within(verdict: PromiseLike<unknown>, timeoutMs: number, closed: AbortSignal): Promise<unknown> {
  let release = (): void => {};
  return new Promise((resolve, reject) => {
    const onClose = (): void => reject(closed.reason);
    const timer = realClock.after(timeoutMs, () => resolve(UNDECIDED));
    release = () => (timer.cancel(), closed.removeEventListener('abort', onClose));
    closed.addEventListener('abort', onClose);
    Promise.resolve(verdict).then(resolve, reject);
    closed.throwIfAborted();
  }).finally(release);
}

/** Returns the records of one pass over a topic, by partition and offset. */
export async function collectRecords<Returned extends ReturnedRecord>(
  read: (cursor: RecordCursor | undefined) => RecordPage | Promise<RecordPage>,
  converter: PageConverter<Returned>,
): Promise<Returned[]> {
  const matches = new Matches<Returned>();
  for (let page: RecordPage | undefined; !page || page.hasMore;) {
    page = await read(page?.cursor);
    matches.discard(page.restarted);
    const convert = converter();
    for (const stored of page.records) {
      const record = convert(stored);
      matches.add(stored.partition, isThenable(record) ? await record : record, true);
    }
  }
  return matches.all();
}

/**
 * Tests each record once, one at a time and in the order of its partition, until `count` have passed. A pass over the
 * topic is finished even after the deadline, unless `where` keeps it waiting. So with `timeoutMs: 0`, all records that
 * are already there are tested. `failure` comes from `createTimeoutError`.
 */
export async function waitForMatches<Returned extends ReturnedRecord>(
  feed: RecordFeed,
  wait: RecordsWaitArguments,
  converter: PageConverter<Returned>,
  failure: UserError,
): Promise<Returned[]> {
  const { count, where, timeoutMs } = wait;
  const deadlineMs = realClock.monotonicMs() + timeoutMs;
  const leftMs = (): number => Math.max(0, Math.ceil(deadlineMs - realClock.monotonicMs()));
  const matches = new Matches<Returned>();
  let undecided = '';
  let page = await feed.next(undefined, timeoutMs);
  while (page) {
    matches.discard(page.restarted);
    const convert = converter();
    for (const stored of page.records) {
      const { partition, offset } = stored;
      const converted = convert(stored);
      const record = isThenable(converted) ? await converted : converted;
      let verdict = where(record);
      if (isThenable(verdict)) verdict = await within(verdict, leftMs(), feed.closed);
      if (verdict === UNDECIDED) {
        undecided = `, and \`where\` has not answered for offset ${offset} of partition ${partition}`;
        break;
      }
      matches.add(partition, record, Boolean(verdict));
    }
    if (page.hasMore && !undecided) page = await feed.next(page.cursor, leftMs());
    else if (matches.count >= count) return matches.all();
    else page = undecided || leftMs() === 0 ? undefined : await feed.next(page.cursor, leftMs());
  }
  throw timedOut(failure, timeoutMs, await feed.explain(matches.describe(wait) + undecided));
}
