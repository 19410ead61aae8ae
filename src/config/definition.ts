/** The type, default and valid values of a setting. This is the counterpart of Kafka's `ConfigDef`. */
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

interface Constraints {
  min?: number;
  max?: number;
  /** A number that is valid although it lies outside `min` and `max`. */
  alsoValid?: number;
  /** The valid values of a string, or of each item of a list. */
  choices?: readonly string[];
  /** Whether `choices` are compared without regard to letter case. */
  ignoreCase?: boolean;
  /** A pattern that the list must match once its items are trimmed, and the words that describe it in an error. */
  form?: { pattern: RegExp; words: string };
  /** Whether an empty value is invalid. */
  nonEmpty?: boolean;
  /** Whether Kafka can change the setting while it runs. DescribeConfigs reports all other settings as read-only. */
  dynamic?: boolean;
  /** Whether DescribeConfigs lists the setting only when it has been set. */
  internal?: boolean;
}

export type Value = boolean | number | string | string[];

export interface Definition<T = Value | null> extends Constraints {
  type: (typeof SettingType)[keyof typeof SettingType];
  /**
   * The default is kept as text, because a Java long does not fit in a number and DescribeConfigs must give it exactly.
   */
  defaultText: string | null;
  /** This field never exists at run time. It only tells the compiler the type of the parsed value. */
  parsed?: T;
}

function definitionFactory<T>(type: Definition['type']) {
  return <Default extends string | null>(
    defaultText: Default,
    constraints?: Constraints,
  ): Definition<Default extends null ? T | null : T> => ({ type, defaultText, ...constraints });
}

export const boolean = definitionFactory<boolean>(SettingType.BOOLEAN);
export const string = definitionFactory<string>(SettingType.STRING);
export const int = definitionFactory<number>(SettingType.INT);
export const short = definitionFactory<number>(SettingType.SHORT);
export const long = definitionFactory<number>(SettingType.LONG);
export const double = definitionFactory<number>(SettingType.DOUBLE);
export const list = definitionFactory<string[]>(SettingType.LIST);
export const javaClass = definitionFactory<string>(SettingType.CLASS);

export function password(constraints?: Constraints): Definition<string | null> {
  return { type: SettingType.PASSWORD, defaultText: null, ...constraints };
}

/** Looks up a name that a user gave. Inherited properties such as `constructor` are not found. */
export function lookUp<T>(table: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
