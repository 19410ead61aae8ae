import type { Node } from '../api/handler.ts';
import type { Groups } from '../coordinator/group/groups.ts';
import { coordinatorPartitionFor } from '../coordinator/runtime/partition-for.ts';
import { UserError } from '../host/errors.ts';
import { type MetadataImage, NO_LEADER, type PartitionState, type Topic } from '../metadata/image.ts';
import { OFFSETS_TOPIC } from '../protocol/topic-name.ts';
import type { Partition } from '../replica/partition.ts';
import { partitionName } from '../storage/names.ts';
import type { Cluster } from './cluster.ts';

/** The reason why a partition or a coordinator cannot be used now. */
export interface Outage {
  /** The reason, worded as a clause of an error message. */
  readonly reason: string;
  /** Whether the outage will end by itself, as a failover or a coordinator's load does. */
  readonly isPassing: boolean;
  /**
   * The advice that tells the user how to end the outage. The default is to try again, or to start or rejoin a node of
   * the local cluster.
   */
  readonly fix?: string;
}

export class OutageError extends UserError {
  readonly isPassing: boolean;

  constructor({ reason, isPassing, fix }: Outage) {
    const defaultFix = isPassing ? 'try again' : 'start or rejoin one of its nodes';
    super('OTTLA_NO_LEADER', `The ${reason}; ${fix ?? defaultFix}.`);
    this.isPassing = isPassing;
  }
}

/**
 * Reads the state of one broker or of a whole local cluster directly, without requests. It finds each partition on its
 * leader, and each group on its coordinator. The testing API (src/testing), the loading of seed data, the HTTP API and
 * the metrics are built on it.
 */
export class View {
  readonly image: MetadataImage;
  readonly #cluster: Cluster | undefined;
  /** The broker, if this View reads a single broker. Otherwise `#cluster` is set. */
  readonly #singleNode: Node | undefined;

  constructor(nodeOrCluster: Node | Cluster) {
    this.image = nodeOrCluster.image;
    if ('switchboard' in nodeOrCluster) this.#cluster = nodeOrCluster;
    else this.#singleNode = nodeOrCluster;
  }

  /**
   * The nodes that are running and unfenced. A node that is isolated and fenced is left out, because it still believes
   * that it is a leader.
   */
  get nodes(): Node[] {
    if (this.#singleNode) return [this.#singleNode];
    return this.#cluster!.brokers.flatMap(({ nodeId }) => this.#unfencedNode(nodeId) ?? []);
  }

  get downNodeIds(): number[] {
    return this.#cluster?.nodeIds.filter((id) => !this.#cluster!.broker(id)) ?? [];
  }

  /** A live broker that can forward requests to the controller. Throws UserError if there is none. */
  get forwardingNode(): Node {
    const node = this.#singleNode ?? this.#cluster!.connected[0]?.node;
    if (node) return node;
    throw new UserError('OTTLA_NO_LEADER', 'Every node is down or isolated; start or rejoin one.');
  }

  /**
   * Resolves once every connected node has caught up with the controller, as after a request through `forwardingNode`.
   */
  async settled(): Promise<void> {
    await this.#cluster?.settled();
  }

  leaderNode({ partitions }: Topic, index: number): Node | undefined {
    return this.#singleNode ?? this.#unfencedNode(partitions[index]?.leader ?? NO_LEADER);
  }

  /** Returns the leader's replica of a partition, or undefined if no running node leads it. */
  partition(topic: Topic, index: number): Partition | undefined {
    const partition = this.leaderNode(topic, index)?.replicas.hosted(topic.id, index);
    return this.#singleNode || partition?.isLeader ? partition : undefined;
  }

  /** Returns the leader's replica of each of the topic's partitions that has a leader. */
  leaderReplicas(topic: Topic): Partition[] {
    return topic.partitions.flatMap((_, index) => this.partition(topic, index) ?? []);
  }

  /**
   * Returns all replicas of a partition. The replicas of nodes that are down are included, as they were at the stop.
   */
  allReplicas({ id }: Topic, index: number): Partition[] {
    const nodes = this.#cluster?.latestNodes ?? this.nodes;
    return nodes.flatMap(({ replicas }) => replicas.hosted(id, index) ?? []);
  }

  /** Returns the ids of the groups in all the coordinator partitions that are loaded. */
  groupIds(): string[] {
    return [...new Set(this.nodes.flatMap(({ groups }) => groups.groupIds()))];
  }

  /**
   * Returns the state machine that holds a group. Its state may not be committed yet. The result is also undefined
   * while the coordinator is loading, so check `coordinatorOutage` before concluding that a group does not exist.
   */
  stateMachineFor(groupId: string): Groups | undefined {
    const location = this.#coordinatorPartition(groupId);
    return location && this.leaderNode(...location)?.groups.stateMachineFor(groupId);
  }

  /**
   * Returns the reason why a group's state cannot be read now. Returns undefined if the group's coordinator is loaded
   * and all of its state is committed.
   */
  coordinatorOutage(groupId: string): Outage | undefined {
    const location = this.#coordinatorPartition(groupId);
    if (!location) return undefined;
    const partition = this.partition(...location);
    const outage = this.outage(...location);
    if (outage || !partition) return outage;
    // The load is under way, or it has failed on a disk error and will be retried.
    if (partition.isLeader && !this.stateMachineFor(groupId))
      return { reason: `partition ${OFFSETS_TOPIC}-${partition.index} is being loaded`, isPassing: true };
    if (this.#singleNode?.config.form === 'lone' || partition.highWatermark >= partition.log.endOffset)
      return undefined;
    // The coordinator applies a record before it is committed, and a failover could still undo it.
    const reason = `partition ${OFFSETS_TOPIC}-${partition.index} has writes that its followers lack`;
    return this.writeOutage(...location) ?? { reason, isPassing: !partition.isUnderMinIsr };
  }

  /**
   * Returns the reasons why some groups or transactions cannot be listed now. The topic is that of their coordinator.
   */
  listingOutages(topicName: string): Outage[] {
    const topic = this.image.topic(topicName);
    const isLoading = this.nodes.some(({ groups, transactions }) =>
      (topicName === OFFSETS_TOPIC ? groups : transactions).runtime
        .allRunners()
        .some((runner) => runner.isLoading),
    );
    const loading = isLoading ? [{ reason: `topic ${topicName} is being loaded`, isPassing: true }] : [];
    return [...(topic ? this.outages(topic) : []), ...loading];
  }

  outages(topic: Topic): Outage[] {
    return topic.partitions.flatMap((_, index) => this.outage(topic, index) ?? []);
  }

  /**
   * Returns the reason why a partition is not fully readable. Returns undefined if a consumer could now read all the
   * committed records of the partition, as it always can on a lone broker.
   */
  outage(topic: Topic, index: number): Outage | undefined {
    const state = topic.partitions[index];
    if (this.#singleNode?.config.form === 'lone' || !state) return undefined;
    const name = `partition ${partitionName({ topic: topic.name, index })}`;
    const { leader, replicas } = state;
    if (this.#singleNode && leader !== this.#singleNode.nodeId) return ledElsewhere(name, leader);
    if (leader === NO_LEADER) {
      const states = replicas.map((id) => `node ${id} is ${this.#whyUnreachable(id) ?? 'out of sync'}`);
      return { reason: `${name} has no leader (${states.join(', ')})`, isPassing: false };
    }
    const partition = this.partition(topic, index);
    if (partition && (!partition.hasStaleHighWatermark || partition.isUnderMinIsr)) return undefined;
    return this.#pendingFencing(name, state) ?? { reason: `${name} is changing its leader`, isPassing: true };
  }

  /**
   * Returns the outage that holds up a write with acks=all to this partition. Returns undefined if such a write would be
   * answered at once.
   */
  writeOutage(topic: Topic, index: number): Outage | undefined {
    const state = topic.partitions[index];
    if (!state) return undefined;
    const name = `partition ${partitionName({ topic: topic.name, index })}`;
    return this.outage(topic, index) ?? this.#pendingFencing(name, state);
  }

  /** Passes each leader's high watermark to its followers in the ISR, as their next fetch responses would. */
  propagateHighWatermarks(): void {
    if (this.#singleNode) return;
    for (const topic of this.image.topics()) {
      for (const { partitionId: index, isr, leader } of topic.partitions) {
        const leaderReplica = this.#whyUnreachable(leader) ? undefined : this.partition(topic, index);
        for (const id of isr) {
          const follower = this.#whyUnreachable(id)
            ? undefined
            : this.#unfencedNode(id)?.replicas.hosted(topic.id, index);
          if (leaderReplica && follower && !follower.isLeader && !follower.isBusy)
            follower.updateFromLeader(leaderReplica.highWatermark, 0);
        }
      }
    }
  }

  /**
   * Returns an outage if an ISR member is down or isolated but not fenced yet. The high watermark cannot advance until
   * that member is fenced.
   */
  #pendingFencing(name: string, { isr }: PartitionState): Outage | undefined {
    const id = isr.find((each) => this.#whyUnreachable(each));
    if (id === undefined) return undefined;
    const reason = `${name} waits for node ${id}, which is ${this.#whyUnreachable(id)}, to be fenced after broker.session.timeout.ms`;
    return { reason, isPassing: true };
  }

  /**
   * Returns the partition of `__consumer_offsets` that holds a group, or undefined if that topic does not exist yet.
   */
  #coordinatorPartition(groupId: string): [Topic, number] | undefined {
    const topic = this.image.topic(OFFSETS_TOPIC);
    const count = topic?.partitions.length;
    return topic && count ? [topic, coordinatorPartitionFor(groupId, count)] : undefined;
  }

  #unfencedNode(nodeId: number): Node | undefined {
    return this.image.brokers.get(nodeId)?.fenced === false ? this.#cluster?.broker(nodeId)?.node : undefined;
  }

  #whyUnreachable(nodeId: number): string | undefined {
    if (!this.#cluster) return undefined;
    if (!this.#cluster.broker(nodeId)) return 'down';
    return this.#cluster.switchboard.isIsolated(nodeId) ? 'isolated' : undefined;
  }
}

/**
 * The outage of a partition that another broker of a Kafka cluster leads. That broker's state cannot be read from here.
 */
function ledElsewhere(name: string, leader: number): Outage {
  if (leader === NO_LEADER)
    return { reason: `${name} has no leader`, isPassing: false, fix: 'start one of its brokers' };
  const reason = `${name} is led by broker ${leader}, and only this broker's state can be read here`;
  return { reason, isPassing: false, fix: 'use a Kafka client, or startCluster()' };
}

/**
 * Throws OutageError if there is any outage. If there are several, it prefers to report an outage that will not end by
 * itself.
 */
export function throwOnOutage(outages: readonly (Outage | undefined)[]): void {
  const outage = outages.find((each) => each?.isPassing === false) ?? outages.find(Boolean);
  if (outage) throw new OutageError(outage);
}
