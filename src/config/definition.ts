export const INT_MAX = '2147483647';
export const LONG_MAX = '9223372036854775807';

/** The values are the type ids of DescribeConfigs. */
export const SettingType = {
  BOOLEAN: 1,
  STRING: 2,
  INT: 3,
  SHORT: 4,
  LONG: 5,
  DOUBLE: 6,
  LIST: 7,
  CLASS: 8,
  PASSWORD: 9,
} as const;

interface Traits {
  min?: number;
  max?: number;
  /** A legal number outside the bounds. */
  also?: number;
  /** For a string, or for each item of a list. */
  choices?: readonly string[];
  anyCase?: boolean;
  /** What a list must look like once its blanks are gone. */
  form?: { pattern: RegExp; words: string };
  /** May not be empty. */
  filled?: boolean;
  /** Kafka can change it while running, and so does not describe it as read-only. */
  dynamic?: boolean;
  /** Described only when it is set. */
  internal?: boolean;
}

export type Value = boolean | number | string | string[];

export interface Definition<T = Value | null> extends Traits {
  type: (typeof SettingType)[keyof typeof SettingType];
  /** Text, because a long does not fit a number and DescribeConfigs must give it exactly. */
  defaultText: string | null;
  /** Never present: it carries the type of the parsed value. */
  parsed?: T;
}

function definer<T>(type: Definition['type']) {
  return <Default extends string | null>(
    defaultText: Default,
    traits?: Traits,
  ): Definition<Default extends null ? T | null : T> => ({ type, defaultText, ...traits });
}

export const boolean = definer<boolean>(SettingType.BOOLEAN);
export const string = definer<string>(SettingType.STRING);
export const int = definer<number>(SettingType.INT);
export const short = definer<number>(SettingType.SHORT);
export const long = definer<number>(SettingType.LONG);
export const double = definer<number>(SettingType.DOUBLE);
export const list = definer<string[]>(SettingType.LIST);
export const javaClass = definer<string>(SettingType.CLASS);

export function password(traits?: Traits): Definition<string | null> {
  return { type: SettingType.PASSWORD, defaultText: null, ...traits };
}

/** The name comes from outside, so `constructor` must not find anything. */
export function lookUp<T>(table: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
