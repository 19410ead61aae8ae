import type { BrokerConfig, SettingName } from '../config/broker-config.ts';
import { resolveTopicConfig, type TopicConfig } from '../config/topic-config.ts';
import type { Logger } from '../host/logger.ts';
import { type MetadataImage, ResourceType, type Topic } from '../metadata/image.ts';
import { isInternalTopic, OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../protocol/topic-name.ts';
import type { Uuid } from '../protocol/uuid.ts';

const AGE_SETTINGS = ['log.retention.ms', 'log.retention.minutes', 'log.retention.hours'] as const;
const LIMIT_SETTINGS = [...AGE_SETTINGS, 'log.retention.bytes'] as const;

/** The settings by which a coordinator deletes the records of an internal topic. */
const EXPIRY_SETTINGS = [
  [OFFSETS_TOPIC, 'offsets.retention.minutes'],
  [TRANSACTIONS_TOPIC, 'transactional.id.expiration.ms'],
] as const;

/** For each topic that Kafka has had, `storedLimitsOf` as it was when Ottla took the topic over. */
export type KafkaTopics = Readonly<Record<Uuid, string>>;

/** The limits of retention that the metadata log gives a topic, as text that changes when one of them does. */
export function storedLimitsOf(image: MetadataImage, nodeId: number, topicName: string): string {
  const topic = image.configs(ResourceType.TOPIC, topicName);
  const brokerLimits = Object.values(image.brokerSettings(nodeId)).flatMap((settings: typeof topic) =>
    LIMIT_SETTINGS.map((name) => settings.get(name)),
  );
  return [topic.get('retention.ms'), topic.get('retention.bytes'), ...brokerLimits].join();
}

/**
 * Keeps Ottla from deleting Kafka's records on the strength of a default.
 *
 * Kafka stores a topic's own settings in the metadata log, but not those of its `server.properties`. It may have run
 * with `log.retention.ms=-1` or `log.cleanup.policy=compact`, and nothing in its directory says so. So retention deletes
 * from a topic that Kafka has had only by a limit that somebody set. It also needs a cleanup policy that somebody set,
 * unless that limit was given to Ottla, which shows that the user wants records to go. Committed offsets and
 * transactional ids likewise expire only by a setting.
 */
export class RetentionHolds {
  readonly #config: BrokerConfig;
  readonly #image: MetadataImage;
  readonly #nodeId: number;
  readonly #kafkaTopics: KafkaTopics | 'all';

  /** Under Kafka's controllers, other brokers may write to `all` topics. */
  constructor(config: BrokerConfig, image: MetadataImage, nodeId: number, kafkaTopics: KafkaTopics | 'all') {
    this.#config = config;
    this.#image = image;
    this.#nodeId = nodeId;
    this.#kafkaTopics = kafkaTopics;
  }

  /** The settings that the topic's logs run by. */
  configOf(topic: Topic): TopicConfig {
    const own = this.#image.configs(ResourceType.TOPIC, topic.name);
    const config = resolveTopicConfig(this.#config, own);
    const missing = this.#missingSettings(topic);
    if (missing.includes('log.cleanup.policy')) return { ...config, retentionMs: -1, retentionBytes: -1 };
    return missing.includes('log.retention.ms') ? { ...config, retentionMs: -1 } : config;
  }

  /** Call it once the image is read, and before any coordinator loads. It logs which settings would end the holds. */
  start(logger: Logger): void {
    const expiries = EXPIRY_SETTINGS.flatMap(([topicName, setting]) =>
      this.#isKafkas(this.#image.topic(topicName)) && !this.#config.isSet(setting) ? setting : [],
    );
    this.#config.liftDefaults(expiries);
    const missing = [...this.#image.topics()].flatMap((topic) => this.#missingSettings(topic));
    const settings = [...new Set([...missing, ...expiries])].join(', ');
    if (settings === '' || !this.#config.policies.expiresData) return;
    logger.info(
      {},
      `Keeping the data that Kafka wrote, because the defaults that Kafka ran with are unknown; to let it expire, set ${settings}`,
    );
  }

  #isKafkas(topic: Topic | undefined): boolean {
    return this.#kafkaTopics === 'all' || (topic !== undefined && Object.hasOwn(this.#kafkaTopics, topic.id));
  }

  /** The broker settings for want of which retention spares the topic. */
  #missingSettings(topic: Topic): SettingName[] {
    if (!this.#isKafkas(topic) || isInternalTopic(topic.name)) return [];
    const config = this.#config;
    const own = this.#image.configs(ResourceType.TOPIC, topic.name);
    if (own.get('cleanup.policy')?.includes('delete') === false) return [];
    const hasAge = own.has('retention.ms') || AGE_SETTINGS.some((name) => config.isSet(name));
    const hasPolicy =
      own.has('cleanup.policy') || config.isSet('log.cleanup.policy') || this.#hasLimitFromUser(topic);
    return [
      ...(hasAge ? [] : ['log.retention.ms' as const]),
      ...(hasPolicy ? [] : ['log.cleanup.policy' as const]),
    ];
  }

  #hasLimitFromUser({ id, name }: Topic): boolean {
    if (LIMIT_SETTINGS.some((setting) => this.#config.isSetAtStart(setting)) || this.#kafkaTopics === 'all')
      return true;
    return this.#kafkaTopics[id] !== storedLimitsOf(this.#image, this.#nodeId, name);
  }
}
