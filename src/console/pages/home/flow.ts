/** Reads who writes and who reads each topic, for the map and for every page that shows a rate. */
import type { UseQueryResult } from '@tanstack/preact-query';
import { useApi } from '../../api/queries.ts';
import type { Flow } from '../../api/types.ts';
import { formatRate, UNKNOWN } from '../../ui/format.ts';

const POLL_MS = 1000;
/** A shorter window would turn a single record into a high rate. */
const MIN_WINDOW_MS = 900;

export const useFlow = (): UseQueryResult<Flow> => useApi('GET /api/flow', {}, { everyMs: POLL_MS });

/** Returns the records a second, or null until the broker has counted for long enough. */
export const rateOf = ({ windowMs }: Flow, records: number): number | null =>
  windowMs < MIN_WINDOW_MS ? null : (1000 * records) / windowMs;

export const showRate = (rate: number | null): string => (rate === null ? UNKNOWN : formatRate(rate));

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

/** The names of the writers that are not Kafka clients. */
export const OWN_WRITERS = { kit: 'Console or test kit', start: 'Seed', broker: 'Dead letters' };
