import { isIPv6, SocketAddress } from 'node:net';
import { plainAddress } from '../host/net.ts';
import type { ClientQuotaRecord, EntityData } from '../protocol/messages/metadata-records.ts';
import type { MetadataRecord } from './records.ts';

export interface EntityQuotas {
  readonly entity: readonly EntityData[];
  readonly values: ReadonlyMap<string, number>;
}

export const ENTITY_TYPES: readonly string[] = ['user', 'client-id', 'ip'];

/**
 * The entity name of a default quota, which applies to every user or client id without a quota of its own.
 */
export const DEFAULT_ENTITY = null;
/** This is used in place of the entity name if a quota's entity does not include that entity type at all. */
export const UNSPECIFIED = undefined;

type EntityName = string | typeof DEFAULT_ENTITY | typeof UNSPECIFIED;
/** The values of one quota key, by user and then by client id. No inner map is empty. */
export type QuotaLimits = Map<EntityName, Map<EntityName, number>>;

export function findEntityName(entity: readonly EntityData[], type: string): EntityName {
  return entity.find(({ entityType }) => entityType === type)?.entityName;
}

/** Returns a map key for an entity that does not depend on the order of its components. */
export function quotaEntityKey(entity: readonly EntityData[]): string {
  return JSON.stringify(
    entity.map(({ entityType, entityName }) => JSON.stringify([entityType, entityName])).sort(),
  );
}

function updateIndex(limits: QuotaLimits, { entity, value, remove }: ClientQuotaRecord): void {
  const [user, clientId] = [findEntityName(entity, 'user'), findEntityName(entity, 'client-id')];
  const byClientId = limits.get(user) ?? new Map<EntityName, number>();
  if (remove) byClientId.delete(clientId);
  else byClientId.set(clientId, value);
  if (byClientId.size > 0) limits.set(user, byClientId);
  else limits.delete(user);
}

/** An IPv6 address has many spellings. The index has the one that a socket reports. */
function updateAddressIndex(
  rates: Map<EntityName, number>,
  { entity, value, remove }: ClientQuotaRecord,
): void {
  const name = findEntityName(entity, 'ip');
  const address =
    name && isIPv6(name) ? plainAddress(new SocketAddress({ address: name, family: 'ipv6' }).address) : name;
  if (remove) rates.delete(address);
  else rates.set(address, value);
}

/** The client quotas in the metadata log. Each key also has an index of its own, for throttling. */
export class ClientQuotas {
  readonly producerByteRates: QuotaLimits = new Map();
  readonly consumerByteRates: QuotaLimits = new Map();
  readonly requestPercentages: QuotaLimits = new Map();
  readonly mutationRates: QuotaLimits = new Map();
  /** The values of `connection_creation_rate`, by address. */
  readonly connectionRates = new Map<EntityName, number>();
  readonly #indexes = new Map([
    ['producer_byte_rate', this.producerByteRates],
    ['consumer_byte_rate', this.consumerByteRates],
    ['request_percentage', this.requestPercentages],
    ['controller_mutation_rate', this.mutationRates],
  ]);
  readonly #byEntity = new Map<string, EntityQuotas & { values: Map<string, number> }>();

  all(): Iterable<EntityQuotas> {
    return this.#byEntity.values();
  }

  forEntity(entity: readonly EntityData[]): EntityQuotas['values'] | undefined {
    return this.#byEntity.get(quotaEntityKey(entity))?.values;
  }

  apply(record: ClientQuotaRecord): void {
    const { entity, key, value, remove } = record;
    const index = this.#indexes.get(key);
    if (index) updateIndex(index, record);
    if (key === 'connection_creation_rate') updateAddressIndex(this.connectionRates, record);
    const quotas = this.#byEntity.get(quotaEntityKey(entity)) ?? { entity, values: new Map() };
    if (remove) quotas.values.delete(key);
    else quotas.values.set(key, value);
    if (quotas.values.size > 0) this.#byEntity.set(quotaEntityKey(entity), quotas);
    else this.#byEntity.delete(quotaEntityKey(entity));
  }

  clear(): void {
    for (const map of [this.#byEntity, this.connectionRates, ...this.#indexes.values()]) map.clear();
  }

  *records(): Iterable<MetadataRecord> {
    for (const { entity, values } of this.all()) {
      for (const [key, value] of values)
        yield { kind: 'ClientQuotaRecord', body: { entity: [...entity], key, value, remove: false } };
    }
  }
}
