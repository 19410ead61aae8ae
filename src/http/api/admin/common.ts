/** What the admin routes share. */
import type { Activity } from '../../../activity/activity.ts';
import type { LazySerde } from '../../../admin/local/record-decoding.ts';
import type { ApiContext } from '../router.ts';
import { integerParameter, z } from '../schemas.ts';
import type { Shared } from '../shared.ts';

export interface AdminContext extends Pick<Shared, 'use' | 'read'> {
  readonly kit: ApiContext['kit'];
  readonly activity: Activity;
  readonly serde: LazySerde;
}

export const TOPIC_PATH = { topic: z.string() };
export const PARTITION_PATH = { ...TOPIC_PATH, partition: integerParameter() };

export const Int64 = z
  .union([z.int(), z.string()])
  .describe('A number, or its digits as a string if it is beyond 2^53.');

export const Problem = z
  .string()
  .nullable()
  .describe('Why some of the figures are null or missing, if any are.');

export const PARTITION_OFFSETS = {
  start: z.int().nullable().describe('The log start offset.'),
  end: z.int().nullable().describe('The high watermark.'),
  lastStableOffset: z.int().nullable().describe('Where read_committed consumers stop.'),
  problem: Problem,
};

const NOT_A_TIME = 'expected milliseconds since 1970, or a time with its zone such as 2026-01-31T12:00:00Z';

export const Time = z
  .union([z.int().min(0), z.iso.datetime({ offset: true, error: NOT_A_TIME })], { error: NOT_A_TIME })
  .describe('Milliseconds since 1970, or an ISO 8601 time with its zone.');

export function toMilliseconds(time: number | string): number {
  return typeof time === 'number' ? time : Math.max(0, Date.parse(time));
}

export const namesOf = <Name extends string>(table: Record<Name, number>): Name[] =>
  Object.keys(table) as Name[];
