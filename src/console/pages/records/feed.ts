/**
 * Reads the one page of records that the view shows. The page of the newest records then follows the topic.
 *
 * A live page is a few blocks: the first read, and then each event of the tail. Whole blocks leave at the old end, because
 * only a block's ends have cursors. So memory stays bounded, and the older pages continue exactly where the screen ends.
 */
import { pause } from '../../api/changes.ts';
import { ApiError, call, type Input, type Output, stream } from '../../api/client.ts';
import type { ShownRecord } from '../../api/types.ts';
import { isLive, type RecordQuery } from './query.ts';

const PAGE_RECORDS = 50;
const DRAW_INTERVAL_MS = 250;
const RETRY_MS = 1000;

type SearchInput = Input<'GET /api/topics/{topic}/search'>;
export type Progress = Exclude<Output<'GET /api/topics/{topic}/search'>, { type: 'failed' }>;

export interface FeedState {
  /** The rows in the order of the screen. They are undefined until the first answer. */
  readonly records?: readonly ShownRecord[];
  /** The cursors that lead to the neighbouring pages, if there are any. */
  readonly older?: string;
  readonly newer?: string;
  readonly search?: { state: Progress['type'] | 'stopped'; scannedOffsets: number; totalOffsets: number };
  readonly error?: ApiError;
  /** Why the tail cannot read a partition now. */
  readonly waiting?: string;
  /** The records that have arrived while the page was held. */
  readonly heldCount?: number;
  /** The records that the tail has passed and that were never on screen. */
  readonly skippedCount?: number;
}

interface Block {
  /** The newest is first. */
  readonly records: readonly ShownRecord[];
  readonly older: string | undefined;
}

export const idOf = ({ partition, offset }: ShownRecord): string => `${partition}:${offset}`;

/** The address itself is wrong, so asking again cannot help. */
export const isWrongAddress = ({ status, code }: ApiError): boolean =>
  status === 400 || status === 404 || code === 'OTTLA_STALE_CURSOR';

const brokenStream = (): ApiError => new ApiError(0, 'UNREACHABLE', 'The broker has closed the connection.');

/** Yields a search's events. Throws unless the search reaches its end or its limit, or the signal aborts. */
export async function* search(input: SearchInput, signal: AbortSignal): AsyncGenerator<Progress> {
  for await (const event of stream('GET /api/topics/{topic}/search', input, signal)) {
    if (event.type === 'failed') throw new ApiError(409, event.code, event.message);
    yield event;
    if (event.type !== 'progress') return;
  }
  if (!signal.aborted) throw brokenStream();
}

function startOf({ from, at, before, after }: RecordQuery): Partial<SearchInput> {
  if (before ?? after) return { cursor: before ?? after, direction: before ? 'backward' : 'forward' };
  if (from === 'newest') return { from: 'latest', direction: 'backward' };
  return from === 'oldest' ? { from: 'earliest' } : { [from]: at };
}

export class Feed {
  state: FeedState = {};
  /** While this is true, new records are counted and the rows stay as they are. */
  isHeld = (): boolean => false;
  readonly #query: RecordQuery;
  readonly #onChange: () => void;
  #running = new AbortController();
  #searching = new AbortController();
  /** The newest is first. They include records that are not on screen yet. */
  #blocks: Block[] = [];
  /** The place after the newest block, and the place after the newest row on screen. */
  #cursor: string | undefined;
  #drawnCursor: string | undefined;
  /** The records that the tail has delivered, and those that it has jumped over, since the rows last changed. */
  #undrawn = { delivered: 0, jumped: 0 };
  #drawTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(query: RecordQuery, onChange: () => void) {
    this.#query = query;
    this.#onChange = onChange;
  }

  /** Reads the page, or reads it again. The old rows stay until the new ones are there. */
  load(): void {
    this.close();
    this.#running = new AbortController();
    void this.#run(this.#running.signal);
  }

  close(): void {
    this.#running.abort();
    clearTimeout(this.#drawTimer);
    this.#drawTimer = undefined;
  }

  stopSearch(): void {
    this.#searching.abort();
  }

  #update(changes: FeedState): void {
    this.state = { ...this.state, ...changes };
    this.#onChange();
  }

  async #run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.#read(signal);
        if (!isLive(this.#query) || !this.#cursor) return;
        await this.#follow(signal);
      } catch (error) {
        if (signal.aborted) return;
        if (!(error instanceof ApiError)) throw error;
        this.#update({ error });
        if (isWrongAddress(error)) return;
        await pause(RETRY_MS);
      }
    }
  }

  async #read(signal: AbortSignal): Promise<void> {
    const query = this.#query;
    const { selection, filter, from, before, after } = query;
    const start = startOf(
      this.#drawnCursor && this.isHeld() ? { ...query, before: this.#drawnCursor } : query,
    );
    const input = { ...selection, ...start, limit: PAGE_RECORDS };
    const isBackward = start.direction === 'backward';
    const isAtEdge = !before && !after && (from === 'newest' || from === 'oldest');
    let found: ShownRecord[] = [];
    const show = (page: Output<'GET /api/topics/{topic}/page'>, searched?: FeedState['search']): void => {
      signal.throwIfAborted();
      found = [...found, ...page.records];
      const [onward, back] = [
        page.hasMore ? page.cursor : undefined,
        isAtEdge ? undefined : page.startCursor,
      ];
      this.#blocks = [{ records: found, older: onward }];
      this.#cursor = this.#drawnCursor = isLive(query) ? page.startCursor : undefined;
      this.#undrawn = { delivered: 0, jumped: 0 };
      this.state = {};
      this.#update({
        records: isBackward === (from === 'newest') ? found : found.toReversed(),
        ...(isBackward ? { older: onward, newer: back } : { older: back, newer: onward }),
        search: searched,
      });
    };
    if (!filter) return show(await call('GET /api/topics/{topic}/page', input, signal));
    this.#searching = new AbortController();
    for await (const event of search(
      { ...input, ...filter },
      AbortSignal.any([signal, this.#searching.signal]),
    )) {
      const { type, scannedOffsets, totalOffsets } = event;
      show({ ...event, hasMore: type !== 'finished' }, { state: type, scannedOffsets, totalOffsets });
    }
    signal.throwIfAborted();
    if (this.state.search?.state === 'progress')
      this.#update({ search: { ...this.state.search, state: 'stopped' } });
  }

  /** Returns when the page must be read again. A hidden tab holds no stream, and continues from its cursor later. */
  async #follow(signal: AbortSignal): Promise<void> {
    const { selection, filter } = this.#query;
    let hasGap = false;
    while (!signal.aborted) {
      const toggled = new AbortController();
      const untilToggled = AbortSignal.any([signal, toggled.signal]);
      document.addEventListener('visibilitychange', () => toggled.abort(), { signal: untilToggled });
      if (document.hidden) {
        await new Promise((resolve) => untilToggled.addEventListener('abort', resolve));
        continue;
      }
      // Without a filter, records that would leave the screen at once are not worth sending. With one, each must be tested.
      const input = {
        ...selection,
        ...(filter ?? { maxDelayMs: 0 }),
        cursor: this.#cursor,
        limit: PAGE_RECORDS,
      };
      for await (const event of stream('GET /api/topics/{topic}/tail', input, untilToggled)) {
        if (event.type === 'failed') throw new ApiError(409, event.code, event.message);
        if (event.type === 'records') {
          this.#add(event.records, hasGap);
          hasGap = false;
        } else if (event.type !== 'skipped') {
          this.#update({ waiting: event.type === 'waiting' ? event.message : undefined });
        } else if (event.reason === 'truncated') {
          return;
        } else if (event.reason === 'behind') {
          hasGap = true;
          this.#undrawn.jumped += event.records ?? 0;
        }
        this.#cursor = event.cursor;
        if (this.#drawTimer === undefined) this.draw();
      }
      if (!untilToggled.aborted) throw brokenStream();
    }
  }

  /** A page never spans a gap, because its pager could not reach the records in it. */
  #add(records: ShownRecord[], isAfterGap: boolean): void {
    const earlier = isAfterGap ? [] : this.#blocks;
    const block = { records: records.toReversed(), older: this.#cursor };
    let count = 0;
    this.#blocks = [block, ...earlier].filter(
      (each) => (count += each.records.length) - each.records.length < PAGE_RECORDS,
    );
    this.#undrawn.delivered += records.length;
  }

  /** Puts the new records on screen, or only their count while the page is held. */
  draw(isForced = false): void {
    clearTimeout(this.#drawTimer);
    this.#drawTimer = undefined;
    const { delivered, jumped } = this.#undrawn;
    if (delivered + jumped === 0) return;
    this.#drawTimer = setTimeout(() => this.draw(), DRAW_INTERVAL_MS);
    if (!isForced && this.isHeld()) {
      const heldCount = delivered + (this.#query.filter ? 0 : jumped);
      if (heldCount !== this.state.heldCount) this.#update({ heldCount });
      return;
    }
    if (this.#query.filter && jumped > 0) {
      // The records that the tail has jumped over may hold matches, which only a new search finds.
      this.#drawnCursor = undefined;
      return this.load();
    }
    const records = this.#blocks.flatMap((block) => block.records);
    const skippedCount = (this.state.skippedCount ?? 0) + jumped + Math.max(0, delivered - records.length);
    this.#undrawn = { delivered: 0, jumped: 0 };
    this.#drawnCursor = this.#cursor;
    this.#update({ records, older: this.#blocks.at(-1)!.older, heldCount: 0, skippedCount });
  }
}
