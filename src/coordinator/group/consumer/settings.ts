import type { BrokerConfig } from '../../../config/broker-config.ts';
import { ConfigSource } from '../../../config/described-setting.ts';
import type { Logger } from '../../../host/logger.ts';
import { type MetadataImage, ResourceType } from '../../../metadata/image.ts';
import type { Assignor } from './assignors/assignor.ts';
import { assignorsNamed } from './assignors/index.ts';

type Timing = 'session.timeout.ms' | 'heartbeat.interval.ms' | 'assignment.interval.ms';

/** A member hears of a change only in a heartbeat's reply, so in the dev profile it asks this often. */
const DEV_HEARTBEAT_INTERVAL_MS = 100;
/** The interval grows to this while a group does not change, so that an idle member costs little. */
const DEV_IDLE_HEARTBEAT_INTERVAL_MS = 1000;

/** The settings of consumer groups: a group's own first, then the broker's, then the dev profile's. */
export class ConsumerSettings {
  /** The first is the default. */
  readonly assignors: readonly Assignor[];
  readonly #config: BrokerConfig;
  readonly #image: MetadataImage;

  constructor(config: BrokerConfig, image: MetadataImage, logger: Logger) {
    this.#config = config;
    this.#image = image;
    this.assignors = assignorsNamed(config.get('group.consumer.assignors'), logger);
  }

  get isEnabled(): boolean {
    const protocols = this.#config.get('group.coordinator.rebalance.protocols');
    return protocols.includes('consumer') && this.#image.feature('group.version') >= 1;
  }

  allows(migration: 'UPGRADE' | 'DOWNGRADE'): boolean {
    const policy = this.#config.get('group.consumer.migration.policy').toUpperCase();
    return policy === migration || policy === 'BIDIRECTIONAL';
  }

  sessionTimeoutMs(groupId: string): number {
    return this.#chosen(groupId, 'session.timeout.ms', undefined);
  }

  /** A millisecond for each member keeps a large group to a thousand heartbeats a second. */
  heartbeatIntervalMs(groupId: string, memberCount: number, quietMs: number): number {
    const backedOffMs = Math.min(Math.floor(quietMs / 2), DEV_IDLE_HEARTBEAT_INTERVAL_MS);
    const devMs = Math.max(DEV_HEARTBEAT_INTERVAL_MS, backedOffMs, memberCount);
    return this.#chosen(groupId, 'heartbeat.interval.ms', devMs);
  }

  assignmentIntervalMs(groupId: string): number {
    return this.#chosen(groupId, 'assignment.interval.ms', 0);
  }

  #chosen(groupId: string, timing: Timing, devMs: number | undefined): number {
    const config = this.#config;
    const own = parseInt(this.#image.configs(ResourceType.GROUP, groupId).get(`consumer.${timing}`) ?? '');
    if (!Number.isNaN(own)) {
      // The broker's bounds may have narrowed since the group's value was accepted.
      const [least, most] = [
        config.get(`group.consumer.min.${timing}`),
        config.get(`group.consumer.max.${timing}`),
      ];
      return Math.min(Math.max(own, least), most);
    }
    const name = `group.consumer.${timing}` as const;
    if (!config.policies.shortensGroupIntervals || devMs === undefined) return config.get(name);
    const isSet = config.synonyms(name).some(({ source }) => source !== ConfigSource.DEFAULT);
    return isSet ? config.get(name) : Math.min(devMs, config.get(name));
  }
}
