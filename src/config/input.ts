import type { TopicSpec } from './broker-config.ts';
import type { Environment } from './environment.ts';

/** What the CLI or `startBroker` was given. */
export interface ConfigInput {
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
  /** The listener that no setting names has TLS. Without a key store, a throwaway certificate is made. */
  tls?: boolean;
  /** Passwords by name, for PLAIN and SCRAM. The listener that no setting names asks for a login. */
  users?: ReadonlyMap<string, string>;
  overrides?: Record<string, string | number | boolean>;
  environment?: Environment;
  file?: Map<string, string>;
  topics?: TopicSpec[];
  /** Topics that a seed creates. Made any sooner, they would count as existing and get no records. */
  seededNames?: string[];
}
