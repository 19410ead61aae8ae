/** Who leads a partition, and who is in sync or may still lead, after any change. */
import type { BrokerConfig } from '../config/broker-config.ts';
import { resolveTopicConfig, type TopicConfig } from '../config/topic-config.ts';
import { ELIGIBLE_LEADERS_FEATURE } from '../metadata/features.ts';
import {
  type MetadataImage,
  NO_LEADER,
  type PartitionState,
  ResourceType,
  type Topic,
} from '../metadata/image.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';

export const Recovery = { RECOVERED: 0, RECOVERING: 1 } as const;

export interface Wish {
  /** Whether a broker may lead. */
  readonly isUp: (brokerId: number) => boolean;
  /** By default, the present one. */
  readonly isr?: readonly number[];
  /** A broker that did not stop cleanly, and so may have lost records that it had acknowledged. */
  readonly suspect?: number | undefined;
  readonly recovery?: number;
}

/** The rules of one topic. Its settings are resolved at most once, and only if they are needed. */
export class Elections {
  readonly #image: MetadataImage;
  readonly #brokerConfig: BrokerConfig;
  readonly #topic: Topic;
  #config: TopicConfig | undefined;

  constructor(image: MetadataImage, config: BrokerConfig, topic: Topic) {
    this.#image = image;
    this.#brokerConfig = config;
    this.#topic = topic;
  }

  get #settings(): TopicConfig {
    return (this.#config ??= resolveTopicConfig(
      this.#brokerConfig,
      this.#image.configs(ResourceType.TOPIC, this.#topic.name),
    ));
  }

  /** Undefined if nothing changes. */
  change(partition: PartitionState, wish: Wish): MetadataRecord | undefined {
    const next = partition.replicas.length === 1 ? soleReplica(partition, wish) : this.#next(partition, wish);
    const { topicId, partitionId, leader, isr, leaderRecoveryState } = partition;
    const change = {
      ...(next.leader !== leader && { leader: next.leader }),
      ...(!isSame(next.isr, isr) && { isr: next.isr }),
      ...(!isSame(next.eligible, partition.eligibleLeaderReplicas) && {
        eligibleLeaderReplicas: next.eligible,
      }),
      ...(!isSame(next.lastKnown, partition.lastKnownElr) && { lastKnownElr: next.lastKnown }),
      ...(next.recovery !== leaderRecoveryState && { leaderRecoveryState: next.recovery }),
    };
    if (Object.keys(change).length === 0) return undefined;
    return metadataRecord('PartitionChangeRecord', { topicId, partitionId, ...change });
  }

  /**
   * Nothing is committed while the ISR is below its minimum. So whoever leaves it then still has every committed record,
   * and stays eligible to lead, unless it crashes.
   */
  #next(partition: PartitionState, { isUp, isr = partition.isr, suspect, recovery }: Wish): Outcome {
    const { replicas, leader: before } = partition;
    const hasEligible = this.#image.feature(ELIGIBLE_LEADERS_FEATURE) > 0;
    const minimum = Math.min(this.#settings.minInSyncReplicas, replicas.length);
    const eligibleBeside = (members: readonly number[]): number[] => {
      if (!hasEligible || members.length >= minimum) return [];
      const known = new Set([...(partition.eligibleLeaderReplicas ?? []), ...partition.isr]);
      return [...known].filter((id) => !members.includes(id) && id !== suspect);
    };
    const led = (leader: number, members: readonly number[]): Outcome => ({
      leader,
      isr: members,
      eligible: eligibleBeside(members),
      lastKnown: [],
      recovery: recovery ?? partition.leaderRecoveryState,
    });
    const firstUp = (among: readonly number[]): number | undefined =>
      replicas.find((id) => among.includes(id) && isUp(id));

    const inSync = isr.includes(before) && isUp(before) ? before : firstUp(isr);
    if (inSync !== undefined) return led(inSync, isr);
    const eligible = eligibleBeside(isr);
    const safe = isr.length === 0 ? firstUp(eligible) : undefined;
    if (safe !== undefined) return led(safe, [safe]);

    const lastKnown = before === NO_LEADER || !hasEligible ? (partition.lastKnownElr ?? []) : [before];
    const lastResort = isr.length === 0 && eligible.length === 0 ? firstUp(lastKnown) : undefined;
    const unclean = lastResort ?? (this.#settings.uncleanLeaderElection ? firstUp(replicas) : undefined);
    if (unclean !== undefined)
      return { leader: unclean, isr: [unclean], eligible: [], lastKnown: [], recovery: Recovery.RECOVERING };
    // Without a list of the eligible, the ISR's last member stays in it, to be elected when it returns.
    const kept = isr.length > 0 || hasEligible ? isr : partition.isr;
    return { leader: NO_LEADER, isr: kept, eligible, lastKnown, recovery: partition.leaderRecoveryState };
  }
}

interface Outcome {
  readonly leader: number;
  readonly isr: readonly number[];
  readonly eligible: readonly number[];
  readonly lastKnown: readonly number[];
  readonly recovery: number;
}

/** It has all that there is, even when Kafka 4 emptied the ISR at its stop and listed it as eligible. */
function soleReplica(partition: PartitionState, { isUp, recovery }: Wish): Outcome {
  const { replicas, isr, eligibleLeaderReplicas, lastKnownElr, leaderRecoveryState } = partition;
  const [only = NO_LEADER] = replicas;
  if (isUp(only))
    return {
      leader: only,
      isr: replicas,
      eligible: [],
      lastKnown: [],
      recovery: recovery ?? leaderRecoveryState,
    };
  const [eligible, lastKnown] = [eligibleLeaderReplicas ?? [], lastKnownElr ?? []];
  return { leader: NO_LEADER, isr, eligible, lastKnown, recovery: leaderRecoveryState };
}

function isSame(ids: readonly number[], others: readonly number[] | null): boolean {
  return ids.length === (others?.length ?? 0) && ids.every((id, index) => id === others?.[index]);
}

export function isActive(image: MetadataImage, brokerId: number): boolean {
  const broker = image.brokers.get(brokerId);
  return broker !== undefined && !broker.fenced && !broker.inControlledShutdown;
}
