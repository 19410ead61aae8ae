import { describeClientMetrics } from '../../config/client-metrics.ts';
import type { DescribedSetting } from '../../config/described-setting.ts';
import { describeGroupConfig } from '../../config/group-config.ts';
import { describeTopicConfig } from '../../config/topic-config.ts';
import { Lazy } from '../../host/lazy.ts';
import { ResourceType } from '../../metadata/image.ts';
import { checkResourceName } from '../../metadata/resources.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { KafkaError, asKafkaError } from '../../protocol/errors.ts';
import {
  DescribeConfigs,
  type DescribeConfigsRequest,
  type DescribeConfigsResource,
  type DescribeConfigsResourceResult,
  type DescribeConfigsResponse,
} from '../../protocol/messages/describe-configs.ts';
import { topicNameProblem } from '../../protocol/topic-name.ts';
import { handler, type Node } from '../handler.ts';
import { memoizeByKey } from '../memoize.ts';

const KNOWN_TYPES = new Set<number>(Object.values(ResourceType));

type Documentation = (resourceType: number, name: string) => string | undefined;

const DOCUMENTATION = new Lazy(async (): Promise<Documentation> => {
  const lines = await import('../../config/documentation/index.ts');
  const byType = new Map<number, (name: string) => string | undefined>([
    [ResourceType.TOPIC, lines.topicSettingLine],
    [ResourceType.BROKER, lines.brokerSettingLine],
    [ResourceType.GROUP, lines.groupSettingLine],
    [ResourceType.CLIENT_METRICS, lines.clientMetricsSettingLine],
  ]);
  return (resourceType, name) => byType.get(resourceType)?.(name);
});

/** Validates a resource and returns its cache key. Resources with equal keys have equal settings. Throws KafkaError. */
function validatedCacheKey(
  { resourceType, resourceName }: DescribeConfigsResource,
  { image, nodeId }: Node,
): string {
  if (resourceType === ResourceType.TOPIC) {
    const problem = topicNameProblem(resourceName);
    if (problem) throw new KafkaError('INVALID_TOPIC_EXCEPTION', problem);
    if (!image.topic(resourceName)) throw new KafkaError('UNKNOWN_TOPIC_OR_PARTITION', '');
  } else if (resourceType === ResourceType.BROKER && resourceName === '') {
    return 'cluster';
  } else {
    checkResourceName(resourceType, resourceName, nodeId);
  }
  const hasOverrides = image.configs(resourceType, resourceName).size > 0;
  return `${resourceType} ${hasOverrides ? resourceName : ''}`;
}

function describeSettings(
  { resourceType, resourceName }: DescribeConfigsResource,
  node: Node,
): DescribedSetting[] {
  const { image, nodeId, config } = node;
  const stored = image.configs(resourceType, resourceName);
  if (resourceType === ResourceType.TOPIC) return describeTopicConfig(config, stored);
  if (resourceType === ResourceType.GROUP) return describeGroupConfig(config, stored);
  if (resourceType === ResourceType.CLIENT_METRICS) return describeClientMetrics(stored);
  // Ottla has no named loggers. It has one log level, which the embedding program sets.
  if (resourceType === ResourceType.BROKER_LOGGER) return [];
  return resourceName === ''
    ? config.describeClusterDefaults()
    : config.describe({ 'node.id': String(nodeId) });
}

/**
 * DescribeConfigs v1-4. Every group and client metrics subscription has settings, whether or not it exists. A null or
 * empty list of keys means all keys.
 */
function describe(
  { resources, includeSynonyms }: DescribeConfigsRequest,
  node: Node,
  documentation?: Documentation,
): Init<DescribeConfigsResponse> {
  const hasUnknownType = resources.some(({ resourceType }) => !KNOWN_TYPES.has(resourceType));
  const described = memoizeByKey<DescribeConfigsResourceResult[]>();
  const results = resources.map((resource) => {
    const { resourceType, resourceName, configurationKeys } = resource;
    try {
      if (hasUnknownType) throw new KafkaError('INVALID_REQUEST', 'A resource has an unknown type.');
      const all = described(validatedCacheKey(resource, node), () =>
        describeSettings(resource, node).map((setting) => ({
          ...setting,
          synonyms: includeSynonyms ? setting.synonyms : [],
          documentation: documentation?.(resourceType, setting.name) ?? null,
        })),
      );
      const keys = new Set(configurationKeys);
      return {
        resourceType,
        resourceName,
        configs: keys.size === 0 ? all : all.filter(({ name }) => keys.has(name)),
      };
    } catch (error) {
      const { code, detail } = asKafkaError(error);
      return { resourceType, resourceName, errorCode: code, errorMessage: detail };
    }
  });
  return { results };
}

export const describeConfigs = handler(DescribeConfigs, (request, { node }) =>
  request.includeDocumentation
    ? DOCUMENTATION.use((lines) => describe(request, node, lines))
    : describe(request, node),
);
