import type { Node } from '../api/handler.ts';
import type { Groups } from '../coordinator/group/groups.ts';
import { coordinatorPartitionFor } from '../coordinator/runtime/partition-for.ts';
import { UserError } from '../host/errors.ts';
import { type MetadataImage, NO_LEADER, type PartitionState, type Topic } from '../metadata/image.ts';
import { OFFSETS_TOPIC } from '../protocol/topic-name.ts';
import type { Partition } from '../replica/partition.ts';
import { partitionName } from '../storage/names.ts';
import type { Cluster } from './cluster.ts';

/** Why a partition cannot be used now. */
export interface Outage {
  /** A clause for a message. */
  readonly reason: string;
  /** It will end by itself, as a failover does. */
  readonly isPassing: boolean;
  /** What to do, where a local cluster's own calls are no help. */
  readonly fix?: string;
}

export class OutageError extends UserError {
  readonly isPassing: boolean;

  constructor({ reason, isPassing, fix }: Outage) {
    const usual = isPassing ? 'try again' : 'start() or rejoin() one of its nodes';
    super('OTTLA_NO_LEADER', `The ${reason}; ${fix ?? usual}.`);
    this.isPassing = isPassing;
  }
}

/** One broker or a whole cluster, as seen from outside: each partition is on its leader, and each group on its coordinator. */
export class View {
  readonly image: MetadataImage;
  readonly #cluster: Cluster | undefined;
  readonly #only: Node | undefined;

  constructor(subject: Node | Cluster) {
    this.image = subject.image;
    if ('switchboard' in subject) this.#cluster = subject;
    else this.#only = subject;
  }

  /** Those that are up and unfenced. One that is isolated and fenced still takes itself for a leader. */
  get nodes(): Node[] {
    if (this.#only) return [this.#only];
    return this.#cluster!.brokers.flatMap(({ nodeId }) => this.#serving(nodeId) ?? []);
  }

  get downIds(): number[] {
    return this.#cluster?.nodeIds.filter((id) => !this.#cluster!.broker(id)) ?? [];
  }

  /** One to ask of the controller through. Throws UserError. */
  get entry(): Node {
    const node = this.#only ?? this.#cluster!.connected[0]?.node;
    if (node) return node;
    throw new UserError('OTTLA_NO_LEADER', 'Every node is down or isolated; start() or rejoin() one.');
  }

  /** Ends once every node has followed what was asked through `entry`. */
  async settled(): Promise<void> {
    await this.#cluster?.settled();
  }

  nodeLeading({ partitions }: Topic, index: number): Node | undefined {
    return this.#only ?? this.#serving(partitions[index]?.leader ?? NO_LEADER);
  }

  /** The leader's replica. */
  partition(topic: Topic, index: number): Partition | undefined {
    const partition = this.nodeLeading(topic, index)?.replicas.hosted(topic.id, index);
    return this.#only || partition?.isLeader ? partition : undefined;
  }

  /** Those that have a leader. */
  partitionsOf(topic: Topic): Partition[] {
    return topic.partitions.flatMap((_, index) => this.partition(topic, index) ?? []);
  }

  /** Also those of nodes that are down, as they were left. */
  replicasOf({ id }: Topic, index: number): Partition[] {
    const nodes = this.#cluster?.latestNodes ?? this.nodes;
    return nodes.flatMap(({ replicas }) => replicas.hosted(id, index) ?? []);
  }

  groupIds(): string[] {
    return [...new Set(this.nodes.flatMap(({ groups }) => groups.groupIds()))];
  }

  /** For a look at state that may not be committed yet. */
  machineFor(groupId: string): Groups | undefined {
    const home = this.#homeOf(groupId);
    return home && this.nodeLeading(...home)?.groups.machineFor(groupId);
  }

  /** Undefined if `machineFor` shows just what is committed. */
  coordinatorOutage(groupId: string): Outage | undefined {
    const home = this.#homeOf(groupId);
    if (!home) return undefined;
    const partition = this.partition(...home);
    const outage = this.outage(...home);
    if (outage || !partition) return outage;
    // The load is under way, or it has failed on a disk error and will be retried.
    if (partition.isLeader && !this.machineFor(groupId))
      return { reason: `partition ${OFFSETS_TOPIC}-${partition.index} is being loaded`, isPassing: true };
    if (this.#only?.config.form === 'lone' || partition.highWatermark >= partition.log.endOffset)
      return undefined;
    // The coordinator applies a record before it is committed, and a failover could still undo it.
    const reason = `partition ${OFFSETS_TOPIC}-${partition.index} has writes that its followers lack`;
    return this.writeOutage(...home) ?? { reason, isPassing: !partition.lacksReplicas };
  }

  outages(topic: Topic): Outage[] {
    return topic.partitions.flatMap((_, index) => this.outage(topic, index) ?? []);
  }

  /** Undefined if a consumer could read all that is committed there. A lone broker has none. */
  outage(topic: Topic, index: number): Outage | undefined {
    const state = topic.partitions[index];
    if (this.#only?.config.form === 'lone' || !state) return undefined;
    const name = `partition ${partitionName({ topic: topic.name, index })}`;
    const { leader, replicas } = state;
    if (this.#only && leader !== this.#only.nodeId) return outOfSight(name, leader);
    if (leader === NO_LEADER) {
      const states = replicas.map((id) => `node ${id} is ${this.#absence(id) ?? 'out of sync'}`);
      return { reason: `${name} has no leader (${states.join(', ')})`, isPassing: false };
    }
    const partition = this.partition(topic, index);
    if (partition && (!partition.isCatchingUp || partition.lacksReplicas)) return undefined;
    return this.#awaitedFencing(name, state) ?? { reason: `${name} is changing its leader`, isPassing: true };
  }

  /** Undefined if a write with acks=all would be answered at once. */
  writeOutage(topic: Topic, index: number): Outage | undefined {
    const state = topic.partitions[index];
    if (!state) return undefined;
    const name = `partition ${partitionName({ topic: topic.name, index })}`;
    return this.outage(topic, index) ?? this.#awaitedFencing(name, state);
  }

  /** Tells the followers that are in sync of their leaders' high watermarks, as the answers to their fetches soon would. */
  shareWatermarks(): void {
    if (this.#only) return;
    for (const topic of this.image.topics()) {
      for (const { partitionId: index, isr, leader } of topic.partitions) {
        const source = this.#absence(leader) ? undefined : this.partition(topic, index);
        for (const id of isr) {
          const copy = this.#absence(id) ? undefined : this.#serving(id)?.replicas.hosted(topic.id, index);
          if (source && copy && !copy.isLeader && !copy.isBusy) copy.followMarks(source.highWatermark, 0);
        }
      }
    }
  }

  #awaitedFencing(name: string, { isr }: PartitionState): Outage | undefined {
    const id = isr.find((each) => this.#absence(each));
    if (id === undefined) return undefined;
    const reason = `${name} waits for node ${id}, which is ${this.#absence(id)}, to be fenced after broker.session.timeout.ms`;
    return { reason, isPassing: true };
  }

  #homeOf(groupId: string): [Topic, number] | undefined {
    const topic = this.image.topic(OFFSETS_TOPIC);
    const count = topic?.partitions.length;
    return topic && count ? [topic, coordinatorPartitionFor(groupId, count)] : undefined;
  }

  #serving(nodeId: number): Node | undefined {
    return this.image.brokers.get(nodeId)?.fenced === false ? this.#cluster?.broker(nodeId)?.node : undefined;
  }

  #absence(nodeId: number): string | undefined {
    if (!this.#cluster) return undefined;
    if (!this.#cluster.broker(nodeId)) return 'down';
    return this.#cluster.switchboard.isIsolated(nodeId) ? 'isolated' : undefined;
  }
}

/** For a broker under Kafka's controllers, whose peers are other processes. */
function outOfSight(name: string, leader: number): Outage {
  if (leader === NO_LEADER)
    return { reason: `${name} has no leader`, isPassing: false, fix: 'start one of its brokers' };
  const reason = `${name} is led by broker ${leader}, and the test kit sees only this broker`;
  return { reason, isPassing: false, fix: 'use a Kafka client, or startCluster()' };
}

/** Throws the first that will not pass, or else the first. */
export function refuseOutages(outages: readonly (Outage | undefined)[]): void {
  const outage = outages.find((each) => each?.isPassing === false) ?? outages.find(Boolean);
  if (outage) throw new OutageError(outage);
}
