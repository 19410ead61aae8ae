import { quote } from '../../host/wording.ts';
import { DEFAULT_ENTITY, ENTITY_TYPES, findEntityName, UNSPECIFIED } from '../../metadata/quotas.ts';
import { KafkaError, asKafkaError } from '../../protocol/errors.ts';
import { AlterClientQuotas } from '../../protocol/messages/alter-client-quotas.ts';
import {
  type ComponentData,
  DescribeClientQuotas,
  type EntityData,
} from '../../protocol/messages/describe-client-quotas.ts';
import { forwarded } from '../admin/forwarded.ts';
import * as cluster from '../guards/cluster.ts';
import { type Guarded, guarded } from '../guards/guard.ts';
import { handler } from '../handler.ts';

const MatchType = { EXACT: 0, DEFAULT: 1, ANY: 2 } as const;

const invalid = (detail: string): KafkaError => new KafkaError('INVALID_REQUEST', detail);

function checkFilter(components: readonly ComponentData[]): void {
  const types = new Set<string>();
  for (const { entityType, matchType, match } of components) {
    if (types.has(entityType)) throw invalid(`The filter has ${entityType} twice; list each type once.`);
    if (!ENTITY_TYPES.includes(entityType)) {
      throw new KafkaError(
        entityType === '' ? 'INVALID_REQUEST' : 'UNSUPPORTED_VERSION',
        `There is no entity type ${quote(entityType)}; use ${ENTITY_TYPES.join(', ')}.`,
      );
    }
    if (matchType < MatchType.EXACT || matchType > MatchType.ANY)
      throw invalid(`There is no match type ${matchType}; use 0, 1 or 2.`);
    if ((matchType === MatchType.EXACT) === (match === null))
      throw invalid(
        `The match for ${entityType} does not fit its type; give a name for type 0, and else null.`,
      );
    types.add(entityType);
  }
  if (types.has('ip') && types.size > 1)
    throw invalid('An ip cannot go with a user or a client-id; ask for it alone.');
}

function matches(entity: readonly EntityData[], { entityType, matchType, match }: ComponentData): boolean {
  const name = findEntityName(entity, entityType);
  return matchType === MatchType.ANY ? name !== UNSPECIFIED : name === (match ?? DEFAULT_ENTITY);
}

/** DescribeClientQuotas v0-1. An entity must match every component. With `strict`, it must have no other parts. */
const describeClientQuotas = handler(DescribeClientQuotas, ({ components, strict }, { node }) => {
  try {
    checkFilter(components);
  } catch (error) {
    const { code, detail } = asKafkaError(error);
    return { errorCode: code, errorMessage: detail, entries: null };
  }
  const entries = [...node.image.quotas.all()]
    .filter(({ entity }) => !strict || entity.length === components.length)
    .filter(({ entity }) => components.every((component) => matches(entity, component)))
    .map(({ entity, values }) => ({
      entity: [...entity],
      values: [...values].map(([key, value]) => ({ key, value })),
    }));
  return { entries };
});

export const quotaHandlers: Guarded[] = [
  guarded(describeClientQuotas, cluster.describeClientQuotas),
  guarded(forwarded(AlterClientQuotas), cluster.alterClientQuotas),
];
