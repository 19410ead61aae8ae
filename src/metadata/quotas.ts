import type { ClientQuotaRecord, EntityData } from '../protocol/messages/metadata-records.ts';
import type { MetadataRecord } from './records.ts';

export interface EntityQuotas {
  readonly entity: readonly EntityData[];
  readonly values: ReadonlyMap<string, number>;
}

export const ENTITY_TYPES: readonly string[] = ['user', 'client-id', 'ip'];

/** In place of a name: the quota is the default for all users, or for all client ids. */
export const DEFAULT = null;
/** In place of a name: the quota does not speak of users, or of client ids. */
export const UNNAMED = undefined;

type Part = string | typeof DEFAULT | typeof UNNAMED;
/** The values of one key, by user and then by client id. No inner map is empty. */
export type Limits = Map<Part, Map<Part, number>>;

export function partOf(entity: readonly EntityData[], type: string): Part {
  return entity.find(({ entityType }) => entityType === type)?.entityName;
}

export function keyOf(entity: readonly EntityData[]): string {
  return JSON.stringify(
    entity.map(({ entityType, entityName }) => JSON.stringify([entityType, entityName])).sort(),
  );
}

function index(limits: Limits, { entity, value, remove }: ClientQuotaRecord): void {
  const [user, clientId] = [partOf(entity, 'user'), partOf(entity, 'client-id')];
  const byClientId = limits.get(user) ?? new Map<Part, number>();
  if (remove) byClientId.delete(clientId);
  else byClientId.set(clientId, value);
  if (byClientId.size > 0) limits.set(user, byClientId);
  else limits.delete(user);
}

/** The client quotas of the metadata log. */
export class ClientQuotas {
  readonly producerByteRates: Limits = new Map();
  readonly consumerByteRates: Limits = new Map();
  readonly #byEntity = new Map<string, EntityQuotas & { values: Map<string, number> }>();

  all(): Iterable<EntityQuotas> {
    return this.#byEntity.values();
  }

  of(entity: readonly EntityData[]): EntityQuotas['values'] | undefined {
    return this.#byEntity.get(keyOf(entity))?.values;
  }

  apply(record: ClientQuotaRecord): void {
    const { entity, key, value, remove } = record;
    if (key === 'producer_byte_rate') index(this.producerByteRates, record);
    if (key === 'consumer_byte_rate') index(this.consumerByteRates, record);
    const quotas = this.#byEntity.get(keyOf(entity)) ?? { entity, values: new Map() };
    if (remove) quotas.values.delete(key);
    else quotas.values.set(key, value);
    if (quotas.values.size > 0) this.#byEntity.set(keyOf(entity), quotas);
    else this.#byEntity.delete(keyOf(entity));
  }

  clear(): void {
    for (const map of [this.#byEntity, this.producerByteRates, this.consumerByteRates]) map.clear();
  }

  *records(): Iterable<MetadataRecord> {
    for (const { entity, values } of this.all()) {
      for (const [key, value] of values)
        yield { kind: 'ClientQuotaRecord', body: { entity: [...entity], key, value, remove: false } };
    }
  }
}
