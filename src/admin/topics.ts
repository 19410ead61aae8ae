/**
 * The types that describe topics. They are the same whether a topic was read over the wire or from a broker's state.
 */

export interface TopicListing {
  readonly topic: string;
  readonly partitions: number;
  readonly replicas: number;
}

/** `leader`, `start` and `end` are null while the partition has no leader. */
export interface PartitionDescription {
  readonly partition: number;
  readonly leader: number | null;
  readonly replicas: readonly number[];
  readonly isr: readonly number[];
  /** The log start offset. */
  readonly start: number | null;
  /** The high watermark. */
  readonly end: number | null;
}

export interface TopicDescription {
  readonly topic: string;
  /** The settings that are set on the topic itself, without those that it takes from the broker. */
  readonly config: Record<string, string | null>;
  readonly partitions: PartitionDescription[];
}
