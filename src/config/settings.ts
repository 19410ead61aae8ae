import { splitList } from './values.ts';

/** Where a value came from. A higher number outranks a lower one. */
export const Rank = { FILE: 1, VARIABLE: 2, BITNAMI_VARIABLE: 3, OVERRIDE: 4 } as const;

export interface Setting {
  name: string;
  text: string;
  rank: number;
  /** What the user typed, so that a message points at it: `KAFKA_NUM_PARTITIONS`. */
  label: string;
}

/** Of one setting's spellings. The first wins among equals. */
export function strongest(spellings: (Setting | undefined)[]): Setting | undefined {
  return spellings.filter((each) => each !== undefined).toSorted((a, b) => b.rank - a.rank)[0];
}

/** What the user set, with only the strongest value of each name. */
export class Settings {
  readonly #byName = new Map<string, Setting>();

  add(setting: Setting): void {
    if (setting.rank >= (this.get(setting.name)?.rank ?? 0)) this.#byName.set(setting.name, setting);
  }

  get(name: string): Setting | undefined {
    return this.#byName.get(name);
  }

  /** Undefined also when it is blank. */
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
