import {
  AlterClientQuotas,
  type EntityData,
  type EntryData,
} from '../../../src/protocol/messages/alter-client-quotas.ts';
import {
  type ComponentData,
  DescribeClientQuotas,
  type DescribeClientQuotasResponse,
} from '../../../src/protocol/messages/describe-client-quotas.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';

/** The entity's name for each entity type. Null means the default entity. */
export type Entity = Readonly<Record<string, string | null>>;
/** The quota's value for each key. Null removes the key. */
export type Values = Readonly<Record<string, number | null>>;

export function quotaEntry(entity: Entity, values: Values): EntryData {
  return {
    entity: Object.entries(entity).map(([entityType, entityName]) => ({ entityType, entityName })),
    ops: Object.entries(values).map(([key, value]) => ({ key, value: value ?? 0, remove: value === null })),
  };
}

export async function setQuota(t: Context, entity: Entity, values: Values, version = 1): Promise<void> {
  const { entries } = await t.call(AlterClientQuotas, version, { entries: [quotaEntry(entity, values)] });
  assert.deepEqual(
    entries.map(({ errorCode }) => errorCode),
    [0],
  );
}

export function entityText(entity: readonly EntityData[]): string {
  return entity
    .map(({ entityType, entityName }) => `${entityType}=${entityName ?? '<default>'}`)
    .sort()
    .join(',');
}

/** One sorted line for each value, as `user=alice producer_byte_rate=5`. */
export function quotaLines({ entries }: DescribeClientQuotasResponse): string[] {
  return (entries ?? [])
    .flatMap(({ entity, values }) => values.map(({ key, value }) => `${entityText(entity)} ${key}=${value}`))
    .sort();
}

export const OWN_BROKER = { ownBroker: 'it leaves quotas behind' };

/** Kafka lists entities, their parts and their values from hash tables. */
export const SORTED = {
  view: (reply: DescribeClientQuotasResponse): unknown => ({
    ...reply,
    entries: reply.entries && quotaLines(reply),
  }),
};

export function exactly(entity: Entity): ComponentData[] {
  return Object.entries(entity).map(([entityType, match]) => ({
    entityType,
    matchType: match === null ? 1 : 0,
    match,
  }));
}

/** Waits until the entity has `count` quotas, and returns their lines. Kafka applies a change after its response. */
export async function awaitQuotas(t: Context, entity: Entity, count: number, version = 1): Promise<string[]> {
  const request = { components: exactly(entity), strict: true };
  const isDone = (reply: DescribeClientQuotasResponse): boolean => quotaLines(reply).length === count;
  return quotaLines(await t.main.callUntil(DescribeClientQuotas, version, request, isDone, SORTED));
}
