/**
 * Leader election. Every change to a partition's leader, ISR or replicas is computed here, as in Kafka's
 * PartitionChangeBuilder. The caller describes a change, such as a new ISR, and gets a PartitionChangeRecord
 * that also holds the consequences of that change.
 *
 * The leader is the first available replica in this order:
 *
 * 1. An ISR member: the requested leader, then the current leader, then the others in replica order.
 * 2. If the ISR is empty, one of the eligible leader replicas (ELR).
 * 3. If the ISR and the ELR are both empty, the last known leader. This is an unclean election.
 * 4. If `unclean.leader.election.enable` is set, any replica. This is an unclean election.
 *
 * If no replica qualifies, the partition has no leader.
 *
 * The ELR (KIP-966) holds replicas that are outside the ISR but have every committed record. While the ISR is
 * below `min.insync.replicas`, the high watermark does not advance. So a replica that leaves the ISR at that
 * time can still be elected safely, unless it later has an unclean shutdown.
 */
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
import { type Assignment, maybeCompleteReassignment } from './partition-assignment.ts';
import { chooseLogDirectory } from './topic-records.ts';

export const LeaderRecoveryState = { RECOVERED: 0, RECOVERING: 1 } as const;

/**
 * A change that a caller proposes for a partition. An omitted field keeps its current value or its default
 * rule.
 */
export interface ProposedChange {
  /** Returns whether a broker may be the leader. By default, any active broker may. */
  readonly isAcceptableLeader?: (brokerId: number) => boolean;
  readonly isr?: readonly number[];
  readonly assignment?: Assignment;
  /**
   * The broker that should replace the current leader. It is elected only if it is acceptable and in the ISR.
   */
  readonly leader?: number | undefined;
  /** Allows or forbids an unclean election, overriding the topic's `unclean.leader.election.enable`. */
  readonly isUnclean?: boolean | undefined;
  /**
   * A broker that had an unclean shutdown. It may have lost records that it had acknowledged, so it is
   * removed from the ELR.
   */
  readonly uncleanShutdownBroker?: number | undefined;
  /** The new LeaderRecoveryState (KIP-704), with which a leader reports that it has recovered. */
  readonly recovery?: number;
}

interface ElectionResult {
  readonly leader: number;
  readonly isr: readonly number[];
  readonly eligible: readonly number[];
  readonly lastKnown: readonly number[];
  readonly recovery: number;
}

/**
 * Builds PartitionChangeRecords for the partitions of one topic. The topic's config is resolved only when
 * needed, and at most once.
 */
export class PartitionChangeBuilder {
  readonly #image: MetadataImage;
  readonly #brokerConfig: BrokerConfig;
  readonly #topic: Topic;
  #config: TopicConfig | undefined;

  constructor(image: MetadataImage, config: BrokerConfig, topic: Topic) {
    this.#image = image;
    this.#brokerConfig = config;
    this.#topic = topic;
  }

  get settings(): TopicConfig {
    return (this.#config ??= resolveTopicConfig(
      this.#brokerConfig,
      this.#image.configs(ResourceType.TOPIC, this.#topic.name),
    ));
  }

  /**
   * Returns the record for the proposed change and its consequences, or undefined if the partition stays as
   * it is.
   */
  change(partition: PartitionState, proposed: ProposedChange): MetadataRecord | undefined {
    const { topicId, partitionId, leader, leaderRecoveryState } = partition;
    const { isAcceptableLeader = (id: number): boolean => isActiveBroker(this.#image, id) } = proposed;
    const { assignment, isr } = maybeCompleteReassignment(
      proposed.assignment ?? partition,
      proposed.isr ?? partition.isr,
    );
    const { replicas, addingReplicas, removingReplicas } = assignment;
    const replicasChanged = !isSameList(replicas, partition.replicas);
    const isSole = replicas.length === 1 && !replicasChanged;
    const next =
      isSole && (replicas.every(isAcceptableLeader) || this.#brokerConfig.form === 'lone')
        ? electSoleReplica(partition, isAcceptableLeader, proposed)
        : this.#electLeader(partition, replicas, isr, isAcceptableLeader, proposed);
    // When a replica is removed, the record names the leader even if the leader is unchanged. That bumps the
    // leader epoch, so the removed replica can no longer fetch.
    const removesReplica = partition.replicas.some((id) => !replicas.includes(id));
    const change = {
      ...((next.leader !== leader || removesReplica) && { leader: next.leader }),
      ...(!isSameList(next.isr, partition.isr) && { isr: next.isr }),
      ...(replicasChanged && { replicas, directories: this.#assignDirectories(partition, replicas) }),
      ...(!isSameList(addingReplicas, partition.addingReplicas) && { addingReplicas }),
      ...(!isSameList(removingReplicas, partition.removingReplicas) && { removingReplicas }),
      ...(!isSameList(next.eligible, partition.eligibleLeaderReplicas) && {
        eligibleLeaderReplicas: next.eligible,
      }),
      ...(!isSameList(next.lastKnown, partition.lastKnownElr) && { lastKnownElr: next.lastKnown }),
      ...(next.recovery !== leaderRecoveryState && { leaderRecoveryState: next.recovery }),
    };
    if (Object.keys(change).length === 0) return undefined;
    return metadataRecord('PartitionChangeRecord', { topicId, partitionId, ...change });
  }

  /**
   * Chooses the leader, in the order that the top of this file lists, and computes the ISR and the ELR that
   * go with that leader.
   */
  #electLeader(
    partition: PartitionState,
    replicas: readonly number[],
    isr: readonly number[],
    isAcceptableLeader: (brokerId: number) => boolean,
    { leader: requestedLeader, isUnclean, uncleanShutdownBroker, recovery }: ProposedChange,
  ): ElectionResult {
    const { leader: currentLeader } = partition;
    // An empty ISR means that the ELR feature was on when the ISR emptied. The ELR is then used even if the
    // feature is now off, because nothing else says which replicas are safe to elect.
    const usesElr = this.#image.featureLevel(ELIGIBLE_LEADERS_FEATURE) > 0 || partition.isr.length === 0;
    const minIsr = Math.min(this.settings.minInSyncReplicas, replicas.length);
    const computeElr = (members: readonly number[]): number[] => {
      if (!usesElr || members.length >= minIsr) return [];
      const known = [...(partition.eligibleLeaderReplicas ?? []), ...partition.isr];
      return replicas
        .filter((id) => known.includes(id) && !members.includes(id) && id !== uncleanShutdownBroker)
        .sort((a, b) => a - b);
    };
    const withLeader = (leader: number, members: readonly number[]): ElectionResult => ({
      leader,
      isr: members,
      eligible: computeElr(members),
      lastKnown: [],
      recovery: recovery ?? partition.leaderRecoveryState,
    });
    const firstAcceptable = (among: readonly number[]): number | undefined =>
      replicas.find((id) => among.includes(id) && isAcceptableLeader(id));

    const inSync = [requestedLeader ?? currentLeader, currentLeader, ...replicas].find(
      (id) => isr.includes(id) && isAcceptableLeader(id),
    );
    if (inSync !== undefined) return withLeader(inSync, isr);
    const eligible = computeElr(isr);
    const fromElr = isr.length === 0 ? firstAcceptable(eligible) : undefined;
    if (fromElr !== undefined) return withLeader(fromElr, [fromElr]);

    const lastKnown = usesElr ? lastKnownLeader(partition) : [];
    const lastLeader = isr.length === 0 && eligible.length === 0 ? firstAcceptable(lastKnown) : undefined;
    const allowsUnclean = isUnclean ?? this.settings.uncleanLeaderElection;
    const unclean = lastLeader ?? (allowsUnclean ? firstAcceptable(replicas) : undefined);
    if (unclean !== undefined)
      return {
        leader: unclean,
        isr: [unclean],
        eligible: [],
        lastKnown: [],
        recovery: LeaderRecoveryState.RECOVERING,
      };
    // Without the ELR feature, the ISR never becomes empty. Its last member stays in it, and is elected when
    // that broker returns.
    const remainingIsr = isr.length > 0 || usesElr ? isr : partition.isr;
    return {
      leader: NO_LEADER,
      isr: remainingIsr,
      eligible,
      lastKnown,
      recovery: partition.leaderRecoveryState,
    };
  }

  #assignDirectories(partition: PartitionState, replicas: readonly number[]): string[] | null {
    if (!this.#image.supportsDirectoryAssignment) return null;
    return replicas.map(
      (id) =>
        partition.directories[partition.replicas.indexOf(id)] ??
        chooseLogDirectory(this.#image, id, partition.partitionId),
    );
  }
}

/**
 * Calls `propose` for every partition in the cluster, and yields a record for each partition that changes.
 * `propose` returns undefined to skip a partition.
 */
export function* buildPartitionChanges(
  image: MetadataImage,
  config: BrokerConfig,
  propose: (partition: PartitionState) => ProposedChange | undefined,
): Iterable<MetadataRecord> {
  for (const topic of image.topics()) {
    const builder = new PartitionChangeBuilder(image, config, topic);
    for (const partition of topic.partitions) {
      const proposed = propose(partition);
      const record = proposed && builder.change(partition, proposed);
      if (record) yield record;
    }
  }
}

/**
 * Returns the current or last known leader, as the value for `lastKnownElr`. A partition that lost its leader
 * before the ELR feature was enabled still has that leader in its ISR.
 */
function lastKnownLeader({ leader, lastKnownElr, isr }: PartitionState): readonly number[] {
  if (leader !== NO_LEADER) return [leader];
  return lastKnownElr?.length ? lastKnownElr : isr.slice(0, 1);
}

/**
 * Elects the leader of a partition with one replica. No other replica can have more records, so the election
 * is clean even after a crash. A broker that runs without a cluster stays in the ISR when it stops.
 */
function electSoleReplica(
  partition: PartitionState,
  isAcceptableLeader: (brokerId: number) => boolean,
  { recovery = partition.leaderRecoveryState }: ProposedChange,
): ElectionResult {
  const { replicas, isr, eligibleLeaderReplicas, lastKnownElr } = partition;
  const [only = NO_LEADER] = replicas;
  if (isAcceptableLeader(only)) return { leader: only, isr: replicas, eligible: [], lastKnown: [], recovery };
  const [eligible, lastKnown] = [eligibleLeaderReplicas ?? [], lastKnownElr ?? []];
  return { leader: NO_LEADER, isr, eligible, lastKnown, recovery };
}

function isSameList(ids: readonly number[], others: readonly number[] | null): boolean {
  return ids.length === (others?.length ?? 0) && ids.every((id, index) => id === others?.[index]);
}

/** Returns whether a broker is registered, unfenced and not in controlled shutdown. */
export function isActiveBroker(image: MetadataImage, brokerId: number): boolean {
  const broker = image.brokers.get(brokerId);
  return broker !== undefined && !broker.fenced && !broker.inControlledShutdown;
}
