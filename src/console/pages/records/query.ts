/** What the records view shows. All of it is in the address. */
import { useSearchParams } from 'wouter-preact';
import { navigate } from 'wouter-preact/use-browser-location';
import type { Input } from '../../api/client.ts';
import type { TopicDetails } from '../../api/types.ts';

type SearchInput = Input<'GET /api/topics/{topic}/search'>;

export const CONDITIONS = ['text', 'key', 'header', 'field'] as const;
export const EXTRAS = ['aborted', 'markers', 'open'] as const;

export interface RecordQuery {
  /** The parameters that pages and searches share. */
  readonly selection: Pick<SearchInput, 'topic' | 'partition' | 'include'>;
  /** It is undefined without conditions. */
  readonly filter: Pick<SearchInput, (typeof CONDITIONS)[number] | 'ignoreCase'> | undefined;
  /** Where the first page begins. Only `newest` lists the newest record first. */
  readonly from: 'newest' | 'oldest' | 'offset' | 'time';
  /** The offset or the time. */
  readonly at: number;
  /** Any other page lies before or after a cursor. */
  readonly before: string | undefined;
  readonly after: string | undefined;
}

export const isLive = ({ from, before, after }: RecordQuery): boolean =>
  from === 'newest' && !before && !after;

/** Counts the offsets that the query leaves out because they lie at or after the start of an open transaction. */
export function heldBackOffsets({ partitions }: TopicDetails, { selection }: RecordQuery): number {
  if (selection.include?.includes('open')) return 0;
  return partitions
    .filter(({ partition }) => selection.partition?.includes(partition) ?? true)
    .reduce((sum, { end, lastStableOffset }) => sum + (end ?? 0) - (lastStableOffset ?? 0), 0);
}

const FIRST_PAGE = { before: '', after: '' };

/** Changes parameters of the address. An empty value removes one. */
export function setParameters(changes: Record<string, string | string[]>, replace = true): void {
  const next = new URLSearchParams(location.search);
  for (const [name, values] of Object.entries(changes)) {
    next.delete(name);
    for (const value of [values].flat()) if (value !== '') next.append(name, value);
  }
  navigate(next.size > 0 ? `${location.pathname}?${next.toString()}` : location.pathname, { replace });
}

/** Asks for other records, from their first page. Back returns to the present ones. */
export const changeQuery = (changes: Record<string, string | string[]>): void =>
  setParameters({ ...FIRST_PAGE, record: '', ...changes }, false);

export function useRecordQuery(topic: string): RecordQuery {
  const [parameters] = useSearchParams();
  const one = (name: string): string | undefined => parameters.get(name) || undefined;
  const [from, partition] = [one('from'), one('partition')];
  return {
    selection: {
      topic,
      partition: partition === undefined ? undefined : [Number(partition)],
      include: EXTRAS.filter((extra) => parameters.getAll('show').includes(extra)),
    },
    filter: CONDITIONS.some(one)
      ? {
          text: one('text'),
          ignoreCase: true,
          key: one('key'),
          header: parameters.getAll('header'),
          field: parameters.getAll('field'),
        }
      : undefined,
    from: from === 'oldest' || from === 'offset' || from === 'time' ? from : 'newest',
    at: Number(one('at') ?? 0),
    before: one('before'),
    after: one('after'),
  };
}
