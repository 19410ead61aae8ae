import type { CompatibilityLevel } from '../schemas/levels.ts';
import type { TopicSpec } from './broker-config.ts';
import type { KafkaVersion } from './kafka-version.ts';
import type { SecurityInput } from './security/input.ts';
import type { Setting } from './settings.ts';

/** The flags or options that were given to `ottla start`, `startBroker` or `startCluster`. */
export interface ConfigInput extends SecurityInput {
  strict?: boolean;
  /** The number of brokers to run. If this is defined, even as 1, they run as a local cluster. */
  brokers?: number;
  port?: number;
  /** The port to use when no flag or setting names one. The default is 9092. */
  defaultPort?: number;
  host?: string;
  dataDir?: string;
  /** Existing data directories to serve without changing them. They replace `dataDir` and `log.dirs`. */
  from?: string[];
  /** The limit on record data that is held in memory. */
  maxMemoryBytes?: number;
  kafkaVersion?: KafkaVersion | undefined;
  overrides?: Record<string, string | number | boolean>;
  /** The contents of the properties file. */
  file?: Map<string, string>;
  topics?: TopicSpec[];
  /**
   * The names of the topics that a seed (`--seed`) creates and fills. The broker must not create them first, because
   * seeding skips a topic that already exists.
   */
  seededNames?: string[];
  /** The settings that `image/translate.ts` derives from the variables and files of Kafka's Docker images. */
  imageSettings?: readonly Setting[];
  /** The warnings of that translation. */
  imageWarnings?: readonly string[];
  /** The schema registry's level where no config sets one. Only that translation gives it. */
  defaultCompatibility?: CompatibilityLevel | undefined;
  /** See `ListenerConfig.gateway`. */
  gateway?: string;
}
