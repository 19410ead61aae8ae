import type { ClientQuotaRecord, EntityData } from '../protocol/messages/metadata-records.ts';
import type { MetadataRecord } from './records.ts';

export interface EntityQuotas {
  readonly entity: readonly EntityData[];
  readonly values: ReadonlyMap<string, number>;
}

function keyOf(entity: readonly EntityData[]): string {
  return JSON.stringify(
    entity.map(({ entityType, entityName }) => JSON.stringify([entityType, entityName])).sort(),
  );
}

/** The client quotas of the metadata log. */
export class ClientQuotas {
  readonly #byEntity = new Map<string, EntityQuotas & { values: Map<string, number> }>();

  all(): Iterable<EntityQuotas> {
    return this.#byEntity.values();
  }

  apply({ entity, key, value, remove }: ClientQuotaRecord): void {
    const quotas = this.#byEntity.get(keyOf(entity)) ?? { entity, values: new Map() };
    if (remove) quotas.values.delete(key);
    else quotas.values.set(key, value);
    if (quotas.values.size > 0) this.#byEntity.set(keyOf(entity), quotas);
    else this.#byEntity.delete(keyOf(entity));
  }

  clear(): void {
    this.#byEntity.clear();
  }

  *records(): Iterable<MetadataRecord> {
    for (const { entity, values } of this.all()) {
      for (const [key, value] of values)
        yield { kind: 'ClientQuotaRecord', body: { entity: [...entity], key, value, remove: false } };
    }
  }
}
