/** Finds what the broker would refuse in a seed, by the broker's own rules, before any of it is applied. */
import type { BrokerConfig } from '../../config/broker-config.ts';
import { resolveTopicConfig, type TopicConfig, topicConfigProblem } from '../../config/topic-config.ts';
import { checkTopic } from '../../config/topic-specs.ts';
import { UserError } from '../../host/errors.ts';
import { refusal } from '../../protocol/errors.ts';
import { buildBatch } from '../../protocol/records/builder.ts';
import { RecordsError, validateProducedBatch } from '../../protocol/records/validate.ts';
import type { SeedRecord, SeedTopic } from './read.ts';
import { badSeed } from './source.ts';

export const partitionCountOf = (broker: BrokerConfig, topic: SeedTopic): number =>
  topic.partitions ?? broker.get('num.partitions');

/** Fixed timestamps age, so a topic that has one keeps its records, unless the seed gives it a `retention.ms`. */
export function configOf({ config, records }: SeedTopic): Record<string, string> {
  const isDated = records.some(({ timestamp }) => timestamp !== undefined);
  return isDated ? { 'retention.ms': '-1', ...config } : config;
}

const rulesOf = (broker: BrokerConfig, topic: SeedTopic): TopicConfig =>
  resolveTopicConfig(broker, new Map(Object.entries(configOf(topic))));

/** The name, the number of partitions and the settings. */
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
    if (!(error instanceof RecordsError)) return refusal(error).message;
    return `${error.recordErrors[0]?.batchIndexErrorMessage}; change it, or that setting in the topic's config.`;
  }
}

export function checkRecords(broker: BrokerConfig, topic: SeedTopic, nowMs: number): void {
  const rules = rulesOf(broker, topic);
  const count = partitionCountOf(broker, topic);
  for (const record of topic.records) {
    const problem =
      (record.partition ?? 0) < count
        ? recordProblem(record, rules, nowMs)
        : `${topic.name} has no partition ${record.partition}; use 0 to ${count - 1}, or give it more partitions.`;
    if (problem !== undefined) throw badSeed(record.place, problem);
  }
}

/** A record that the seed's own `retention.ms` deletes soon after the start. */
export function firstExpired(broker: BrokerConfig, topic: SeedTopic, nowMs: number): SeedRecord | undefined {
  const { cleanupPolicy, retentionMs, messageTimestampType } = rulesOf(broker, topic);
  const canExpire = cleanupPolicy.includes('delete') && retentionMs >= 0 && broker.policies.expiresData;
  if (!canExpire || messageTimestampType === 'LogAppendTime') return undefined;
  return topic.records.find(({ timestamp = nowMs }) => nowMs - timestamp > retentionMs);
}
