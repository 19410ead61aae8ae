/** Validates a seed's topics and records by the broker's own rules, before any part of the seed is applied. */
import type { BrokerConfig } from '../../config/broker-config.ts';
import { resolveTopicConfig, type TopicConfig, topicConfigProblem } from '../../config/topic-config.ts';
import { checkTopic } from '../../config/topic-specs.ts';
import { UserError } from '../../host/errors.ts';
import { asKafkaError } from '../../protocol/errors.ts';
import { buildBatch } from '../../protocol/records/builder.ts';
import { RecordsError, validateProducedBatch } from '../../protocol/records/validate.ts';
import type { SeedRecord, SeedTopic } from './read.ts';
import { badSeed } from './source.ts';

export const partitionCount = (broker: BrokerConfig, topic: SeedTopic): number =>
  topic.partitions ?? broker.get('num.partitions');

/**
 * Returns the settings to create a topic with. Retention would eventually delete records with fixed timestamps, so a
 * topic with such a record gets `retention.ms=-1`, unless the seed sets `retention.ms`.
 */
export function seedTopicSettings({ config, records }: SeedTopic): Record<string, string> {
  const isDated = records.some(({ timestamp }) => timestamp !== undefined);
  return isDated ? { 'retention.ms': '-1', ...config } : config;
}

const effectiveConfig = (broker: BrokerConfig, topic: SeedTopic): TopicConfig =>
  resolveTopicConfig(broker, new Map(Object.entries(seedTopicSettings(topic))));

/** Validates a topic's name, partition count, replication factor and settings. An error names the line in the seed. */
export function checkDefinition(broker: BrokerConfig, topic: SeedTopic): void {
  try {
    checkTopic(broker, topic);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const [name = ''] =
      Object.entries(topic.config).find((setting) => {
        const problem = topicConfigProblem(broker, new Map([setting]));
        return problem !== undefined && error.message.endsWith(problem);
      }) ?? [];
    throw badSeed(topic.settingPlaces.get(name) ?? topic.place, error.message);
  }
}

function recordProblem(record: SeedRecord, rules: TopicConfig, nowMs: number): string | undefined {
  if (rules.compact && record.key === null) return 'A record on a compacted topic needs a key; add one.';
  const { bytes } = buildBatch([record], { timestamp: nowMs });
  const [limit, maxBytes] =
    rules.segmentBytes < rules.maxMessageBytes
      ? ['segment.bytes', rules.segmentBytes]
      : ['max.message.bytes', rules.maxMessageBytes];
  if (bytes.length > maxBytes)
    return `This record takes ${bytes.length} bytes, and ${limit} is ${maxBytes}; raise that in the topic's config.`;
  try {
    validateProducedBatch(bytes, rules, nowMs);
    return undefined;
  } catch (error) {
    if (!(error instanceof RecordsError)) return asKafkaError(error).message;
    return `${error.recordErrors[0]?.batchIndexErrorMessage}; change it, or that setting in the topic's config.`;
  }
}

export function checkRecords(broker: BrokerConfig, topic: SeedTopic, nowMs: number): void {
  const rules = effectiveConfig(broker, topic);
  const count = partitionCount(broker, topic);
  for (const record of topic.records) {
    const problem =
      (record.partition ?? 0) < count
        ? recordProblem(record, rules, nowMs)
        : `${topic.name} has no partition ${record.partition}; use 0 to ${count - 1}, or give it more partitions.`;
    if (problem !== undefined) throw badSeed(record.place, problem);
  }
}

/** Returns the first record that is already older than the topic's `retention.ms`, and so will soon be deleted. */
export function firstExpiredRecord(
  broker: BrokerConfig,
  topic: SeedTopic,
  nowMs: number,
): SeedRecord | undefined {
  const { cleanupPolicy, retentionMs, messageTimestampType } = effectiveConfig(broker, topic);
  const canExpire = cleanupPolicy.includes('delete') && retentionMs >= 0 && broker.policies.expiresData;
  if (!canExpire || messageTimestampType === 'LogAppendTime') return undefined;
  return topic.records.find(({ timestamp = nowMs }) => nowMs - timestamp > retentionMs);
}
