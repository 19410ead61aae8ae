import type { TopicSpec } from './broker-config.ts';
import type { SecurityInput } from './security/input.ts';

/** What the CLI or `startBroker` was given. */
export interface ConfigInput extends SecurityInput {
  strict?: boolean;
  /** Makes it a local cluster, of so many brokers. */
  brokers?: number;
  port?: number;
  /** The port when nothing names one: 9092. */
  defaultPort?: number;
  host?: string;
  dataDir?: string;
  /** One broker's directories, to be served and left untouched. They replace `dataDir` and `log.dirs`. */
  from?: string[];
  /** The most record data that a broker in memory holds. */
  maxMemoryBytes?: number;
  overrides?: Record<string, string | number | boolean>;
  file?: Map<string, string>;
  topics?: TopicSpec[];
  /** Topics that a seed creates. Made any sooner, they would count as existing and get no records. */
  seededNames?: string[];
}
