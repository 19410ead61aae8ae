/** Where a setting's value comes from. The numbers are those of the `ConfigSource` field in DescribeConfigs. */
export const ConfigSource = {
  TOPIC: 1,
  BROKER: 2,
  CLUSTER_DEFAULT: 3,
  STATIC_BROKER: 4,
  DEFAULT: 5,
  CLIENT_METRICS: 7,
  GROUP: 8,
} as const;

export interface Synonym {
  name: string;
  value: string | null;
  source: number;
}

/** One entry of a DescribeConfigs response. */
export interface DescribedSetting {
  name: string;
  value: string | null;
  readOnly: boolean;
  configSource: number;
  isSensitive: boolean;
  configType: number;
  /** Every value that could apply to the setting, in order of precedence. */
  synonyms: Synonym[];
}
