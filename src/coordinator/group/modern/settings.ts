import type { BrokerConfig } from '../../../config/broker-config.ts';
import { ConfigSource } from '../../../config/described-setting.ts';
import { type MetadataImage, ResourceType } from '../../../metadata/image.ts';

type Timing = 'session.timeout.ms' | 'heartbeat.interval.ms' | 'assignment.interval.ms';
type SettingsPrefix = 'consumer' | 'share' | 'streams';

/** A member learns of a new assignment only from a heartbeat response, so the dev profile shortens the interval. */
const DEV_HEARTBEAT_INTERVAL_MS = 100;
/** While a group is stable, the dev profile's interval grows to this value, so that idle members cost little CPU. */
const DEV_IDLE_HEARTBEAT_INTERVAL_MS = 1000;

/**
 * The timing settings of one group type. A value in a group's own config has priority, followed by a value that the
 * user set for the broker, and then by the default of the profile.
 */
export class ModernGroupSettings {
  protected readonly config: BrokerConfig;
  protected readonly image: MetadataImage;
  readonly #prefix: SettingsPrefix;

  constructor(prefix: SettingsPrefix, config: BrokerConfig, image: MetadataImage) {
    this.#prefix = prefix;
    this.config = config;
    this.image = image;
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

  /** Returns a setting of the group's own config. `name` leaves out the type's prefix. */
  protected groupText(groupId: string, name: string): string | undefined {
    return this.image.configs(ResourceType.GROUP, groupId).get(`${this.#prefix}.${name}`);
  }

  /**
   * Returns a whole number of the group's own config. It is brought within the broker's limits, which may have changed
   * since the value was accepted.
   */
  protected groupNumber(groupId: string, name: string, min: number, max: number): number | undefined {
    const value = parseInt(this.groupText(groupId, name) ?? '');
    return Number.isNaN(value) ? undefined : Math.min(Math.max(value, min), max);
  }

  /** Returns true if the dev profile may shorten this wait, which it does not if the user has set it. */
  protected mayShorten(name: string): boolean {
    const { config } = this;
    if (!config.policies.shortensGroupIntervals) return false;
    return config.synonyms(name).every(({ source }) => source === ConfigSource.DEFAULT);
  }

  #resolve(groupId: string, timing: Timing, devMs: number | undefined): number {
    const { config } = this;
    const prefix = `group.${this.#prefix}` as const;
    const [min, max] = [config.get(`${prefix}.min.${timing}`), config.get(`${prefix}.max.${timing}`)];
    const groupValue = this.groupNumber(groupId, timing, min, max);
    if (groupValue !== undefined) return groupValue;
    const name = `${prefix}.${timing}` as const;
    return devMs !== undefined && this.mayShorten(name)
      ? Math.min(devMs, config.get(name))
      : config.get(name);
  }
}
