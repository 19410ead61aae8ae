import type { BrokerConfig, SettingName } from '../config/broker-config.ts';
import { resolveTopicConfig, type TopicConfig } from '../config/topic-config.ts';
import type { Logger } from '../host/logger.ts';
import { type MetadataImage, ResourceType, type Topic } from '../metadata/image.ts';
import { isInternalTopic, OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../protocol/topic-name.ts';
import type { Uuid } from '../protocol/uuid.ts';

const AGE_SETTINGS = ['log.retention.ms', 'log.retention.minutes', 'log.retention.hours'] as const;
const LIMIT_SETTINGS = [...AGE_SETTINGS, 'log.retention.bytes'] as const;

/** For each internal topic, the setting that makes its coordinator expire records. */
const EXPIRY_SETTINGS = [
  [OFFSETS_TOPIC, 'offsets.retention.minutes'],
  [TRANSACTIONS_TOPIC, 'transactional.id.expiration.ms'],
] as const;

/**
 * Lists, by topic id, the topics that Apache Kafka wrote before Ottla was started on the same data directory. Each
 * value is the topic's `storedRetentionLimits` at that start.
 */
export type KafkaTopics = Readonly<Record<Uuid, string>>;

/** Returns a topic's retention limits from the metadata log, as a string that changes whenever one of them does. */
export function storedRetentionLimits(image: MetadataImage, nodeId: number, topicName: string): string {
  const topic = image.configs(ResourceType.TOPIC, topicName);
  const brokerLimits = Object.values(image.brokerSettings(nodeId)).flatMap((settings: typeof topic) =>
    LIMIT_SETTINGS.map((name) => settings.get(name)),
  );
  return [topic.get('retention.ms'), topic.get('retention.bytes'), ...brokerLimits].join();
}

/**
 * Keeps Ottla from deleting records that Kafka wrote merely because of a default setting.
 *
 * Kafka stores a topic's own settings in the metadata log, but not the settings of its `server.properties`. It may have
 * run with `log.retention.ms=-1` or `log.cleanup.policy=compact`, and nothing in its directory shows that. So in a
 * topic that Kafka has hosted, retention applies only limits that were set explicitly. The cleanup policy must be
 * explicit too, unless the limit was given to Ottla, which shows that the user wants records deleted. In the same way,
 * committed offsets and transactional ids expire only if their setting is explicit.
 */
export class RetentionHolds {
  readonly #config: BrokerConfig;
  readonly #image: MetadataImage;
  readonly #nodeId: number;
  readonly #kafkaTopics: KafkaTopics | 'all';

  /** `kafkaTopics` is `'all'` under Kafka's controllers, where a Kafka broker may write to any topic. */
  constructor(config: BrokerConfig, image: MetadataImage, nodeId: number, kafkaTopics: KafkaTopics | 'all') {
    this.#config = config;
    this.#image = image;
    this.#nodeId = nodeId;
    this.#kafkaTopics = kafkaTopics;
  }

  /**
   * Returns the effective settings for a topic's logs. If Kafka has hosted the topic, retention that rests only on
   * default settings is turned off.
   */
  effectiveConfig(topic: Topic): TopicConfig {
    const topicSettings = this.#image.configs(ResourceType.TOPIC, topic.name);
    const config = resolveTopicConfig(this.#config, topicSettings);
    const missing = this.#missingSettings(topic);
    if (missing.includes('log.cleanup.policy')) return { ...config, retentionMs: -1, retentionBytes: -1 };
    return missing.includes('log.retention.ms') ? { ...config, retentionMs: -1 } : config;
  }

  /**
   * Turns off the default expiry of Kafka's committed offsets and transactional ids, and logs which settings the user
   * must set to let Kafka's data expire. Call it after the metadata image is loaded, and before any coordinator loads.
   */
  start(logger: Logger): void {
    const expiries = EXPIRY_SETTINGS.flatMap(([topicName, setting]) =>
      this.#wasHostedByKafka(this.#image.topic(topicName)) && !this.#config.isSet(setting) ? setting : [],
    );
    this.#config.makeDefaultsUnlimited(expiries);
    const missing = [...this.#image.topics()].flatMap((topic) => this.#missingSettings(topic));
    const settings = [...new Set([...missing, ...expiries])].join(', ');
    if (settings === '' || !this.#config.policies.expiresData) return;
    logger.info(
      {},
      `Keeping the data that Kafka wrote, because the defaults that Kafka ran with are unknown; to let it expire, set ${settings}`,
    );
  }

  #wasHostedByKafka(topic: Topic | undefined): boolean {
    return this.#kafkaTopics === 'all' || (topic !== undefined && Object.hasOwn(this.#kafkaTopics, topic.id));
  }

  /** Returns the broker settings that must be set before retention fully applies to the topic. */
  #missingSettings(topic: Topic): SettingName[] {
    if (!this.#wasHostedByKafka(topic) || isInternalTopic(topic.name)) return [];
    const config = this.#config;
    const topicSettings = this.#image.configs(ResourceType.TOPIC, topic.name);
    if (topicSettings.get('cleanup.policy')?.includes('delete') === false) return [];
    const hasAge = topicSettings.has('retention.ms') || AGE_SETTINGS.some((name) => config.isSet(name));
    const hasPolicy =
      topicSettings.has('cleanup.policy') ||
      config.isSet('log.cleanup.policy') ||
      this.#hasLimitFromUser(topic);
    return [
      ...(hasAge ? [] : ['log.retention.ms' as const]),
      ...(hasPolicy ? [] : ['log.cleanup.policy' as const]),
    ];
  }

  #hasLimitFromUser({ id, name }: Topic): boolean {
    if (LIMIT_SETTINGS.some((setting) => this.#config.isSetAtStart(setting)) || this.#kafkaTopics === 'all')
      return true;
    return this.#kafkaTopics[id] !== storedRetentionLimits(this.#image, this.#nodeId, name);
  }
}
