/** Keeps a feed for the view's query, and reads again whenever the rows on screen may no longer be what the log holds. */
import { useEffect, useLayoutEffect, useMemo, useReducer, useRef } from 'preact/hooks';
import { call } from '../../api/client.ts';
import { useBrokerQuery } from '../../api/queries.ts';
import type { ShownRecord, TopicDetails } from '../../api/types.ts';
import { Feed } from './feed.ts';
import { EXTRAS, type RecordQuery } from './query.ts';

type Partition = TopicDetails['partitions'][number];

/** A purge, retention, compaction or a truncation has taken records away. */
function hasLostRecords(before: Partition | undefined, now: Partition): boolean {
  const fell = (from: number | null = null, to: number | null = null): boolean =>
    from !== null && to !== null && to < from;
  return (
    fell(now.start, before?.start) ||
    (['end', 'records', 'sizeBytes'] as const).some((name) => fell(before?.[name], now[name]))
  );
}

/** Returns a number that rises each time that records which were read earlier may have gone or changed. */
export function useGeneration({ partitions }: TopicDetails): number {
  const startId = useBrokerQuery().data?.startId;
  const seen = useRef({ startId, partitions, generation: 0 });
  const before = seen.current;
  const hasChanged =
    (before.startId !== undefined && before.startId !== startId) ||
    partitions.some((now, index) => hasLostRecords(before.partitions[index], now));
  seen.current = { startId, partitions, generation: before.generation + Number(hasChanged) };
  return seen.current.generation;
}

/** Asks about one record of each transaction that the rows show as open. */
async function hasTransactionEnded(
  topic: string,
  records: readonly ShownRecord[],
  signal: AbortSignal,
): Promise<boolean> {
  const open = records.filter(({ kind }) => kind === 'open');
  for (const { partition, offset } of new Map(
    open.map((each) => [`${each.partition}:${each.producerId}`, each]),
  ).values()) {
    const input = { topic, partition: [partition], offset, limit: 1, include: [...EXTRAS] };
    const page = await call('GET /api/topics/{topic}/page', input, signal);
    if (page.records[0]?.kind !== 'open') return true;
  }
  return false;
}

export function useFeed(topic: TopicDetails, query: RecordQuery, generation: number): Feed {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const feed = useMemo(() => new Feed(query, redraw), [JSON.stringify(query)]);
  useLayoutEffect(() => {
    feed.load();
    return () => feed.close();
  }, [feed, generation]);

  const { records = [], newer } = feed.state;
  const ends = topic.partitions.map(({ end, lastStableOffset }) => `${end} ${lastStableOffset}`).join();
  // The last page of a list that has the oldest record first grows at its foot.
  useEffect(() => {
    if (query.from !== 'newest' && !query.filter && feed.state.records && !newer) feed.load();
  }, [ends]);
  useEffect(() => {
    const asking = new AbortController();
    hasTransactionEnded(topic.topic, records, asking.signal).then(
      (hasEnded) => hasEnded && feed.load(),
      // The feed meets the same error, and shows it.
      () => {},
    );
    return () => asking.abort();
  }, [ends, records.findLast(({ kind }) => kind === 'open')?.offset]);
  return feed;
}
