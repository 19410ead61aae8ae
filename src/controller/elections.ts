/** Who leads a partition, who is in sync or may still lead, and whether its move is over, after any change. */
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
import { directoryOn } from './placement.ts';

export const Recovery = { RECOVERED: 0, RECOVERING: 1 } as const;

/** During a move, `replicas` holds the wanted ones in their order, and then those that are to go. */
export interface Assignment {
  readonly replicas: readonly number[];
  readonly addingReplicas: readonly number[];
  readonly removingReplicas: readonly number[];
}

export const AT_REST = { addingReplicas: [], removingReplicas: [] } as const;

/** What it leaves out stays as it is. */
export interface Wish {
  /** Whether a broker may lead. By default, if it is active. */
  readonly isUp?: (brokerId: number) => boolean;
  readonly isr?: readonly number[];
  readonly assignment?: Assignment;
  /** It takes the present leader's place, if it is up and in sync. */
  readonly leader?: number | undefined;
  /** Allows or forbids an unclean election, whatever the topic's setting. */
  readonly isUnclean?: boolean | undefined;
  /** A broker that did not stop cleanly, and so may have lost records that it had acknowledged. */
  readonly suspect?: number | undefined;
  readonly recovery?: number;
}

interface Outcome {
  readonly leader: number;
  readonly isr: readonly number[];
  readonly eligible: readonly number[];
  readonly lastKnown: readonly number[];
  readonly recovery: number;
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

  get settings(): TopicConfig {
    return (this.#config ??= resolveTopicConfig(
      this.#brokerConfig,
      this.#image.configs(ResourceType.TOPIC, this.#topic.name),
    ));
  }

  /** Undefined if nothing changes. */
  change(partition: PartitionState, wish: Wish): MetadataRecord | undefined {
    const { topicId, partitionId, leader, leaderRecoveryState } = partition;
    const { isUp = (id: number): boolean => isActive(this.#image, id) } = wish;
    const { assignment, isr } = finishedIfDue(wish.assignment ?? partition, wish.isr ?? partition.isr);
    const { replicas, addingReplicas, removingReplicas } = assignment;
    const isMoved = !isSame(replicas, partition.replicas);
    const isSole = replicas.length === 1 && !isMoved;
    const next =
      isSole && (replicas.every(isUp) || this.#brokerConfig.form === 'lone')
        ? soleReplica(partition, isUp, wish)
        : this.#next(partition, replicas, isr, isUp, wish);
    // Naming the same leader starts a new epoch, in which a replica that was dropped can no longer fetch.
    const hasDropped = partition.replicas.some((id) => !replicas.includes(id));
    const change = {
      ...((next.leader !== leader || hasDropped) && { leader: next.leader }),
      ...(!isSame(next.isr, partition.isr) && { isr: next.isr }),
      ...(isMoved && { replicas, directories: this.#directoriesOf(partition, replicas) }),
      ...(!isSame(addingReplicas, partition.addingReplicas) && { addingReplicas }),
      ...(!isSame(removingReplicas, partition.removingReplicas) && { removingReplicas }),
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
  #next(
    partition: PartitionState,
    replicas: readonly number[],
    isr: readonly number[],
    isUp: (brokerId: number) => boolean,
    { leader: wanted, isUnclean, suspect, recovery }: Wish,
  ): Outcome {
    const { leader: before } = partition;
    // An ISR that was emptied before the feature was switched off has nothing else to go by.
    const hasEligible = this.#image.feature(ELIGIBLE_LEADERS_FEATURE) > 0 || partition.isr.length === 0;
    const minimum = Math.min(this.settings.minInSyncReplicas, replicas.length);
    const eligibleBeside = (members: readonly number[]): number[] => {
      if (!hasEligible || members.length >= minimum) return [];
      const known = [...(partition.eligibleLeaderReplicas ?? []), ...partition.isr];
      return replicas
        .filter((id) => known.includes(id) && !members.includes(id) && id !== suspect)
        .sort((a, b) => a - b);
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

    const inSync = [wanted ?? before, before, ...replicas].find((id) => isr.includes(id) && isUp(id));
    if (inSync !== undefined) return led(inSync, isr);
    const eligible = eligibleBeside(isr);
    const safe = isr.length === 0 ? firstUp(eligible) : undefined;
    if (safe !== undefined) return led(safe, [safe]);

    const lastKnown = hasEligible ? lastLeaderOf(partition) : [];
    const lastResort = isr.length === 0 && eligible.length === 0 ? firstUp(lastKnown) : undefined;
    const mayLose = isUnclean ?? this.settings.uncleanLeaderElection;
    const unclean = lastResort ?? (mayLose ? firstUp(replicas) : undefined);
    if (unclean !== undefined)
      return { leader: unclean, isr: [unclean], eligible: [], lastKnown: [], recovery: Recovery.RECOVERING };
    // Without a list of the eligible, the ISR's last member stays in it, to be elected when it returns.
    const kept = isr.length > 0 || hasEligible ? isr : partition.isr;
    return { leader: NO_LEADER, isr: kept, eligible, lastKnown, recovery: partition.leaderRecoveryState };
  }

  #directoriesOf(partition: PartitionState, replicas: readonly number[]): string[] | null {
    if (!this.#image.namesDirectories) return null;
    return replicas.map(
      (id) =>
        partition.directories[partition.replicas.indexOf(id)] ??
        directoryOn(this.#image, id, partition.partitionId),
    );
  }
}

/** The records of those partitions that `wishFor` has a wish for, and that it changes. */
export function* changesOfAll(
  image: MetadataImage,
  config: BrokerConfig,
  wishFor: (partition: PartitionState) => Wish | undefined,
): Iterable<MetadataRecord> {
  for (const topic of image.topics()) {
    const elections = new Elections(image, config, topic);
    for (const partition of topic.partitions) {
      const wish = wishFor(partition);
      const record = wish && elections.change(partition, wish);
      if (record) yield record;
    }
  }
}

export function isMoving({ addingReplicas, removingReplicas }: Assignment): boolean {
  return addingReplicas.length > 0 || removingReplicas.length > 0;
}

/** The replicas that the partition will have once its move is over. */
export function targetOf({ replicas, removingReplicas }: Assignment): number[] {
  return replicas.filter((id) => !removingReplicas.includes(id));
}

/** A move is over once the new replicas are in sync, and if it leaves fewer than there were, once all that stay are. */
function finishedIfDue(
  assignment: Assignment,
  isr: readonly number[],
): { assignment: Assignment; isr: readonly number[] } {
  if (!isMoving(assignment)) return { assignment, isr };
  const { addingReplicas, removingReplicas } = assignment;
  const replicas = targetOf(assignment);
  const awaited = addingReplicas.length < removingReplicas.length ? replicas : addingReplicas;
  if (!awaited.every((id) => isr.includes(id))) return { assignment, isr };
  return { assignment: { replicas, ...AT_REST }, isr: isr.filter((id) => replicas.includes(id)) };
}

/** One that lost its leader before there were lists of the eligible still has it in its ISR. */
function lastLeaderOf({ leader, lastKnownElr, isr }: PartitionState): readonly number[] {
  if (leader !== NO_LEADER) return [leader];
  return lastKnownElr?.length ? lastKnownElr : isr.slice(0, 1);
}

/** It has all that there is, so its election is clean even after a crash. A lone broker stays in the ISR when it stops. */
function soleReplica(
  partition: PartitionState,
  isUp: (brokerId: number) => boolean,
  { recovery = partition.leaderRecoveryState }: Wish,
): Outcome {
  const { replicas, isr, eligibleLeaderReplicas, lastKnownElr } = partition;
  const [only = NO_LEADER] = replicas;
  if (isUp(only)) return { leader: only, isr: replicas, eligible: [], lastKnown: [], recovery };
  const [eligible, lastKnown] = [eligibleLeaderReplicas ?? [], lastKnownElr ?? []];
  return { leader: NO_LEADER, isr, eligible, lastKnown, recovery };
}

function isSame(ids: readonly number[], others: readonly number[] | null): boolean {
  return ids.length === (others?.length ?? 0) && ids.every((id, index) => id === others?.[index]);
}

export function isActive(image: MetadataImage, brokerId: number): boolean {
  const broker = image.brokers.get(brokerId);
  return broker !== undefined && !broker.fenced && !broker.inControlledShutdown;
}
