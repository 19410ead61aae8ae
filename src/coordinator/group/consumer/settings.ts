import type { BrokerConfig } from '../../../config/broker-config.ts';
import { ConfigSource } from '../../../config/described-setting.ts';
import type { Logger } from '../../../host/logger.ts';
import { type MetadataImage, ResourceType } from '../../../metadata/image.ts';
import type { Assignor } from '../modern/assignor.ts';
import { resolveAssignors } from './assignors/index.ts';

type TimingSetting = 'session.timeout.ms' | 'heartbeat.interval.ms' | 'assignment.interval.ms';

/** A member learns of a new assignment only from a heartbeat response, so the dev profile shortens the interval. */
const DEV_HEARTBEAT_INTERVAL_MS = 100;
/** While a group is stable, the dev profile's interval grows to this value, so that idle members cost little CPU. */
const DEV_IDLE_HEARTBEAT_INTERVAL_MS = 1000;

/**
 * The settings of consumer groups. A value in a group's own config has priority, followed by a value that the user set
 * for the broker, and then by the default of the profile.
 */
export class ConsumerSettings {
  /** The assignors in `group.consumer.assignors`. The first one is the default. */
  readonly assignors: readonly Assignor[];
  readonly #config: BrokerConfig;
  readonly #image: MetadataImage;

  constructor(config: BrokerConfig, image: MetadataImage, logger: Logger) {
    this.#config = config;
    this.#image = image;
    this.assignors = resolveAssignors(config.get('group.consumer.assignors'), logger);
  }

  get isEnabled(): boolean {
    const protocols = this.#config.get('group.coordinator.rebalance.protocols');
    return protocols.includes('consumer') && this.#image.featureLevel('group.version') >= 1;
  }

  allowsMigration(migration: 'UPGRADE' | 'DOWNGRADE'): boolean {
    const policy = this.#config.get('group.consumer.migration.policy').toUpperCase();
    return policy === migration || policy === 'BIDIRECTIONAL';
  }

  sessionTimeoutMs(groupId: string): number {
    return this.#resolve(groupId, 'session.timeout.ms', undefined);
  }

  /**
   * Returns the group's heartbeat interval. The dev profile's default is at least 1 ms multiplied by the member count,
   * which limits a large group to 1,000 heartbeats a second.
   */
  heartbeatIntervalMs(groupId: string, memberCount: number, stableForMs: number): number {
    const backedOffMs = Math.min(Math.floor(stableForMs / 2), DEV_IDLE_HEARTBEAT_INTERVAL_MS);
    const devMs = Math.max(DEV_HEARTBEAT_INTERVAL_MS, backedOffMs, memberCount);
    return this.#resolve(groupId, 'heartbeat.interval.ms', devMs);
  }

  assignmentIntervalMs(groupId: string): number {
    return this.#resolve(groupId, 'assignment.interval.ms', 0);
  }

  #resolve(groupId: string, timing: TimingSetting, devMs: number | undefined): number {
    const config = this.#config;
    const groupValue = parseInt(
      this.#image.configs(ResourceType.GROUP, groupId).get(`consumer.${timing}`) ?? '',
    );
    if (!Number.isNaN(groupValue)) {
      // The broker's minimum and maximum may have changed since the group's value was accepted.
      const [min, max] = [
        config.get(`group.consumer.min.${timing}`),
        config.get(`group.consumer.max.${timing}`),
      ];
      return Math.min(Math.max(groupValue, min), max);
    }
    const name = `group.consumer.${timing}` as const;
    if (!config.policies.shortensGroupIntervals || devMs === undefined) return config.get(name);
    const isSet = config.synonyms(name).some(({ source }) => source !== ConfigSource.DEFAULT);
    return isSet ? config.get(name) : Math.min(devMs, config.get(name));
  }
}
