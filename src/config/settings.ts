import { splitList } from './values.ts';

/** Where a static setting came from. A higher rank takes precedence over a lower one. */
export const Rank = {
  /** A default of the Kafka image that Ottla's image replaces. */
  IMAGE_DEFAULT: 0,
  FILE: 1,
  /** An image's own variable for a setting, such as Debezium's NODE_ID. */
  ALIAS: 2,
  VARIABLE: 3,
  BITNAMI_VARIABLE: 4,
  OVERRIDE: 5,
} as const;

export interface Setting {
  name: string;
  text: string;
  rank: number;
  /** The setting as the user wrote it, such as `KAFKA_NUM_PARTITIONS`, so that a message can point to it. */
  label: string;
}

/**
 * Takes the values of one setting under the different spellings of its name, and returns the one with the highest
 * `Rank`. If ranks are equal, the first one wins.
 */
export function highestRanked(spellings: (Setting | undefined)[]): Setting | undefined {
  return spellings.filter((each) => each !== undefined).toSorted((a, b) => b.rank - a.rank)[0];
}

/** The settings that the user gave at start-up. For each name, only the value with the highest rank is kept. */
export class Settings {
  readonly #byName = new Map<string, Setting>();

  add(setting: Setting): void {
    if (setting.rank >= (this.get(setting.name)?.rank ?? 0)) this.#byName.set(setting.name, setting);
  }

  get(name: string): Setting | undefined {
    return this.#byName.get(name);
  }

  /** Returns the trimmed value, or undefined if the setting is unset or blank. */
  text(name: string): string | undefined {
    return this.get(name)?.text.trim() || undefined;
  }

  list(name: string): string[] {
    return splitList(this.text(name) ?? '');
  }

  label(name: string): string {
    return this.get(name)?.label ?? name;
  }

  all(): Setting[] {
    return [...this.#byName.values()];
  }
}
