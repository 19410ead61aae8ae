/** Reads from the API for a component, and reads again whenever the answer may have changed. */
import { QueryClient, useQuery, type UseQueryResult } from '@tanstack/preact-query';
import { useRef } from 'preact/hooks';
import { type ApiError, call, type Input, type Output, type Route } from './client.ts';
import type { Broker, Change } from './types.ts';

export type Subject = Change['changed'][number];

declare module '@tanstack/preact-query' {
  interface Register {
    defaultError: ApiError;
    queryMeta: { refreshOn?: Subject[] };
  }
}

/** ACLs, users and snapshots have no change event, so everything on screen is also read at this interval. */
const DEFAULT_INTERVAL_MS = 3000;
const RECONNECT_INTERVAL_MS = 1000;

export const queryClient = new QueryClient({
  defaultOptions: {
    // The broker is usually on this machine, so it answers while the browser is offline too.
    queries: { networkMode: 'always', retry: false, refetchInterval: DEFAULT_INTERVAL_MS, gcTime: 60_000 },
    mutations: { networkMode: 'always' },
  },
});

interface Freshness {
  /** The broker's change events that make the answer stale. */
  refreshOn?: Subject[];
  /** How often to read anyway. `false` is for an answer that cannot change. */
  everyMs?: number | false;
  enabled?: boolean;
}

export function useApi<R extends Route & `GET ${string}`>(
  route: R,
  input: Input<R>,
  { refreshOn, everyMs = DEFAULT_INTERVAL_MS, enabled }: Freshness = {},
): UseQueryResult<Output<R>> {
  return useQuery({
    queryKey: [route, input],
    queryFn: ({ signal }) => call(route, input, signal),
    meta: { refreshOn },
    refetchInterval: everyMs,
    enabled,
  });
}

/** The shell always holds this query, and its error tells whether the broker has gone or wants a token. */
export function useBrokerQuery(): UseQueryResult<Broker> {
  return useQuery({
    queryKey: ['GET /api/broker'],
    queryFn: ({ signal }) => call('GET /api/broker', {}, signal),
    meta: { refreshOn: ['faults', 'nodes'] },
    refetchInterval: ({ state }) => (state.error ? RECONNECT_INTERVAL_MS : DEFAULT_INTERVAL_MS),
    refetchOnMount: false,
  });
}

/** A query without data forgets its error during each new attempt. This keeps it, so that the view does not flicker. */
export function useLastError(query: UseQueryResult): ApiError | null {
  const lastError = useRef(query.error);
  if (query.error || query.isSuccess || query.errorUpdateCount === 0) lastError.current = query.error;
  return lastError.current;
}

/** Returns the last answer while the broker is away, which a banner says, but not after any other error. */
export const currentData = <T>({ data, error }: UseQueryResult<T>): T | undefined =>
  error && !error.isUnreachable ? undefined : data;

/** Returns the broker's date, which the test kit can move ahead of the browser's. */
export function brokerNow(): number {
  return Date.now() + (queryClient.getQueryData<Broker>(['GET /api/broker'])?.timeShiftMs ?? 0);
}

/** Reads again what is on screen: everything, or only what depends on these subjects. */
export function refresh(subjects?: ReadonlySet<Subject>): Promise<void> {
  return queryClient.invalidateQueries({
    predicate: ({ meta }) => !subjects || (meta?.refreshOn ?? []).some((subject) => subjects.has(subject)),
  });
}
