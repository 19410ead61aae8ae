/** AlterClientQuotas v0-1. Entities fail independently, and each is changed whole or not at all. */
import { isIP } from 'node:net';
import { quote } from '../host/wording.ts';
import type { Logger } from '../host/logger.ts';
import { type ClientQuotas, ENTITY_TYPES, keyOf, partOf, UNNAMED } from '../metadata/quotas.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import type { RequestHandler } from '../network/dispatch.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, refusal } from '../protocol/errors.ts';
import {
  AlterClientQuotas,
  type AlterClientQuotasRequest,
  type AlterClientQuotasResponse,
  type AlterClientQuotasResponseEntryData,
  type EntityData,
  type OpData,
} from '../protocol/messages/alter-client-quotas.ts';
import { MAX_RECORDS } from './alter-configs.ts';
import { type ControllerNode, decided } from './decided.ts';
import type { ControllerDecision } from './state.ts';

interface QuotaKey {
  readonly isForAddresses?: true;
  /** Set where the value must be a whole number. */
  readonly maxWhole?: number;
  readonly isEnforced?: true;
}

const KEYS = new Map<string, QuotaKey>([
  ['producer_byte_rate', { maxWhole: 2 ** 63, isEnforced: true }],
  ['consumer_byte_rate', { maxWhole: 2 ** 63, isEnforced: true }],
  ['request_percentage', {}],
  ['controller_mutation_rate', {}],
  ['connection_creation_rate', { maxWhole: 2 ** 31 - 1, isForAddresses: true }],
]);

/** Kafka takes a value this little above a whole number for whole. */
const WHOLE_WITHIN = 1e-6;

type Reply = Init<AlterClientQuotasResponse>;

const invalid = (detail: string): KafkaError => new KafkaError('INVALID_REQUEST', detail);

function checkEntity(entity: EntityData[], quotas: ClientQuotas): void {
  if (entity.length === 0) throw invalid('The quota is for nobody; name a user, a client-id or an ip.');
  for (const { entityType, entityName } of entity) {
    if (!ENTITY_TYPES.includes(entityType))
      throw invalid(`There is no entity type ${quote(entityType)}; use ${ENTITY_TYPES.join(', ')}.`);
    if (entityName === '')
      throw invalid(`The ${entityType} is empty; name one, or give null for the default.`);
  }
  const address = partOf(entity, 'ip');
  if (address === UNNAMED) return;
  if (entity.length > 1)
    throw invalid('An ip cannot go with a user or a client-id; give it a quota of its own.');
  // Kafka would look a name up. One that it has stored can still be changed and removed here.
  if (address !== null && (!isIP(address) || address.includes('%')) && !quotas.of(entity))
    throw invalid(`${quote(address)} is no IP address; give one such as 192.0.2.7.`);
}

function checkValue({ key, value }: OpData, isForAddresses: boolean): void {
  const fits = (name: string): boolean =>
    KEYS.has(name) && Boolean(KEYS.get(name)?.isForAddresses) === isForAddresses;
  if (!fits(key))
    throw invalid(`This entity has no quota ${quote(key)}; use ${[...KEYS.keys()].filter(fits).join(', ')}.`);
  if (!Number.isFinite(value) || value <= 0)
    throw invalid(`${key} is ${value}; give a finite number above 0.`);
  const maxWhole = KEYS.get(key)?.maxWhole;
  if (maxWhole !== undefined && (value > maxWhole || value % 1 > WHOLE_WITHIN))
    throw invalid(`${key} is ${value}; give a whole number up to ${BigInt(maxWhole)}.`);
}

/** The operations that change something. Throws KafkaError. */
function changesIn(entity: EntityData[], ops: OpData[], quotas: ClientQuotas): OpData[] {
  if (new Set(ops.map(({ key }) => key)).size < ops.length)
    throw invalid('A key is listed twice for this entity; list each once.');
  checkEntity(entity, quotas);
  for (const op of ops) if (!op.remove) checkValue(op, partOf(entity, 'ip') !== UNNAMED);
  const values = quotas.of(entity);
  return ops.filter(({ key, value, remove }) => values?.get(key) !== (remove ? undefined : value));
}

export function warnOfUnenforced(keys: Iterable<string>, logger: Logger): void {
  const unenforced = [...new Set(keys)].filter((key) => !KEYS.get(key)?.isEnforced);
  if (unenforced.length > 0)
    logger.warn({ keys: unenforced }, 'These quotas are kept for Kafka, but Ottla enforces only byte rates');
}

function alterQuotas(
  { entries, validateOnly }: AlterClientQuotasRequest,
  { runner, rules }: ControllerNode,
): ControllerDecision<Reply> {
  const answers = new Map<string, Init<AlterClientQuotasResponseEntryData>>();
  const records: MetadataRecord[] = [];
  const setKeys = new Set<string>();
  for (const entry of entries) {
    // Of a type that is listed twice, the last name counts.
    const entity = [...new Map(entry.entity.map((part) => [part.entityType, part])).values()];
    const id = keyOf(entity);
    try {
      // As in Kafka, its first listing still takes effect.
      if (answers.has(id)) throw invalid('This entity is listed twice; list each once.');
      for (const { key, value, remove } of changesIn(entity, entry.ops, runner.machine.image.quotas)) {
        records.push(metadataRecord('ClientQuotaRecord', { entity, key, value: remove ? 0 : value, remove }));
        if (!remove) setKeys.add(key);
      }
      answers.set(id, { entity, errorMessage: null });
    } catch (error) {
      const { code, detail } = refusal(error);
      answers.set(id, { entity, errorCode: code, errorMessage: detail });
    }
    if (records.length > MAX_RECORDS)
      throw new KafkaError('POLICY_VIOLATION', `The request changes over ${MAX_RECORDS} quotas; split it.`);
  }
  if (!validateOnly) warnOfUnenforced(setKeys, rules.logger);
  return { records: validateOnly ? [] : records, reply: { entries: [...answers.values()] } };
}

export function refuseQuotas({ code, detail }: KafkaError, { entries }: AlterClientQuotasRequest): Reply {
  return { entries: entries.map(({ entity }) => ({ entity, errorCode: code, errorMessage: detail })) };
}

export const quotaHandlers: RequestHandler<ControllerNode>[] = [
  decided(AlterClientQuotas, alterQuotas, refuseQuotas),
];
