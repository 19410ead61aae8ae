/**
 * AlterClientQuotas v0-1 (KIP-546), as in Kafka's ClientQuotaControlManager. Each entity is altered
 * completely or not at all, independently of the other entities.
 */
import { isIP } from 'node:net';
import { quote } from '../host/wording.ts';
import {
  type ClientQuotas,
  ENTITY_TYPES,
  quotaEntityKey,
  findEntityName,
  UNSPECIFIED,
} from '../metadata/quotas.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import type { RequestHandler } from '../network/dispatch.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, asKafkaError } from '../protocol/errors.ts';
import {
  AlterClientQuotas,
  type AlterClientQuotasRequest,
  type AlterClientQuotasResponse,
  type AlterClientQuotasResponseEntryData,
  type EntityData,
  type OpData,
} from '../protocol/messages/alter-client-quotas.ts';
import { type ControllerNode, decisionHandler } from './decisions.ts';
import type { ControllerDecision } from './state.ts';
import { errorFields, MAX_RECORDS_PER_USER_OP } from './responses.ts';

interface QuotaKey {
  readonly isForIp?: true;
  /** The largest allowed value. It is set only for a quota that must be an integer. */
  readonly maxInteger?: number;
}

const QUOTA_KEYS = new Map<string, QuotaKey>([
  ['producer_byte_rate', { maxInteger: 2 ** 63 }],
  ['consumer_byte_rate', { maxInteger: 2 ** 63 }],
  ['request_percentage', {}],
  ['controller_mutation_rate', {}],
  ['connection_creation_rate', { maxInteger: 2 ** 31 - 1, isForIp: true }],
]);

/** Kafka treats a value as an integer if its fractional part is at most this large. */
const INTEGER_TOLERANCE = 1e-6;

type Reply = Init<AlterClientQuotasResponse>;

const invalid = (detail: string): KafkaError => new KafkaError('INVALID_REQUEST', detail);

function checkEntity(entity: EntityData[], quotas: ClientQuotas): void {
  if (entity.length === 0) throw invalid('The entity is empty; name a user, a client-id or an ip.');
  for (const { entityType, entityName } of entity) {
    if (!ENTITY_TYPES.includes(entityType))
      throw invalid(`There is no entity type ${quote(entityType)}; use ${ENTITY_TYPES.join(', ')}.`);
    if (entityName === '')
      throw invalid(`The ${entityType} is empty; name one, or give null for the default.`);
  }
  const address = findEntityName(entity, 'ip');
  if (address === UNSPECIFIED) return;
  if (entity.length > 1)
    throw invalid('An ip cannot be combined with a user or a client-id; give it a quota of its own.');
  // Kafka also accepts a host name, which it resolves. Ottla accepts a host name only if a quota is already
  // stored for it, so that the quota can be changed or removed.
  if (address !== null && (!isIP(address) || address.includes('%')) && !quotas.forEntity(entity))
    throw invalid(`${quote(address)} is not an IP address; give one such as 192.0.2.7.`);
}

function checkValue({ key, value }: OpData, isForIp: boolean): void {
  const isAllowedKey = (name: string): boolean =>
    QUOTA_KEYS.has(name) && Boolean(QUOTA_KEYS.get(name)?.isForIp) === isForIp;
  if (!isAllowedKey(key))
    throw invalid(
      `This entity has no quota ${quote(key)}; use ${[...QUOTA_KEYS.keys()].filter(isAllowedKey).join(', ')}.`,
    );
  if (!Number.isFinite(value) || value <= 0)
    throw invalid(`${key} is ${value}; give a finite number above 0.`);
  const maxInteger = QUOTA_KEYS.get(key)?.maxInteger;
  if (maxInteger !== undefined && (value > maxInteger || value % 1 > INTEGER_TOLERANCE))
    throw invalid(`${key} is ${value}; give a whole number up to ${BigInt(maxInteger)}.`);
}

/**
 * Validates an entity's operations, and returns those that change a stored value. Throws KafkaError if any is
 * invalid.
 */
function effectiveOps(entity: EntityData[], ops: OpData[], quotas: ClientQuotas): OpData[] {
  if (new Set(ops.map(({ key }) => key)).size < ops.length)
    throw invalid('A key is listed twice for this entity; list each once.');
  checkEntity(entity, quotas);
  for (const op of ops) if (!op.remove) checkValue(op, findEntityName(entity, 'ip') !== UNSPECIFIED);
  const values = quotas.forEntity(entity);
  return ops.filter(({ key, value, remove }) => values?.get(key) !== (remove ? undefined : value));
}

function alterQuotas(
  { entries, validateOnly }: AlterClientQuotasRequest,
  { runner }: ControllerNode,
): ControllerDecision<Reply> {
  const results = new Map<string, Init<AlterClientQuotasResponseEntryData>>();
  const records: MetadataRecord[] = [];
  for (const entry of entries) {
    // If an entity lists the same type twice, the last name is used.
    const entity = [...new Map(entry.entity.map((part) => [part.entityType, part])).values()];
    const id = quotaEntityKey(entity);
    try {
      // As in Kafka, an entity that is listed twice gets an error, but its first entry still takes effect.
      if (results.has(id)) throw invalid('This entity is listed twice; list each once.');
      for (const { key, value, remove } of effectiveOps(entity, entry.ops, runner.machine.image.quotas)) {
        records.push(metadataRecord('ClientQuotaRecord', { entity, key, value: remove ? 0 : value, remove }));
      }
      results.set(id, { entity, errorMessage: null });
    } catch (error) {
      results.set(id, { entity, ...errorFields(asKafkaError(error)) });
    }
    if (records.length > MAX_RECORDS_PER_USER_OP)
      throw new KafkaError(
        'POLICY_VIOLATION',
        `The request changes over ${MAX_RECORDS_PER_USER_OP} quotas; split it.`,
      );
  }
  return { records: validateOnly ? [] : records, reply: { entries: [...results.values()] } };
}

export function alterQuotasErrorResponse(error: KafkaError, { entries }: AlterClientQuotasRequest): Reply {
  return { entries: entries.map(({ entity }) => ({ entity, ...errorFields(error) })) };
}

export const quotaHandlers: RequestHandler<ControllerNode>[] = [
  decisionHandler(AlterClientQuotas, alterQuotas, alterQuotasErrorResponse),
];
