/**
 * What the members of groups have been sent. The dev profile replaces a member that has gone without waiting for its
 * session to end, which is safe only if the member cannot still be working on records that its successor would get.
 *
 * A Fetch names no group, and usually comes on a connection of its own. So records count as sent to every member that
 * has the request's client id and is assigned the partition. Where groups share a client id this may count too much,
 * and then a member keeps its session as it does in Kafka. The nodes of a local cluster share one `Deliveries`, because
 * a partition's leader is often not the group's coordinator.
 */
import type { Peer } from '../../network/peer.ts';
import type { Partition } from '../../replica/partition.ts';
import type { Replicas } from '../../replica/replicas.ts';
import type { Uuid } from '../../protocol/uuid.ts';

/** One member's account of one partition. It was sent no record outside `[startOffset, endOffset)`. */
export interface Delivery {
  readonly topic: string;
  readonly index: number;
  readonly member: { readonly isConnected: boolean; readonly mayBeKafkajs: boolean };
  startOffset: number;
  /** Infinity if the member had the partition before this coordinator knew it, until the partition is fetched again. */
  endOffset: number;
  /** Whether any of it went to a `read_uncommitted` fetch, which also hands aborted records to the app. */
  includesAborted: boolean;
}

/** When a member got the partition, on the count of its fetches. */
interface Tenure {
  readonly assignedAt: number;
  /** Other members account for the connections that were fetching the partition by then. */
  readonly hasNewConnection: boolean;
}

/** The members and the connections that read one partition under one client id. */
export class Readers {
  /** When records were last sent, or a connection first fetched. On the monotonic clock. */
  activeAtMs = 0;
  readonly #owners = new Map<Delivery, Tenure>();
  /** The partition was revoked from these. If that came just after the assignment, librdkafka goes on fetching it. */
  readonly #formerOwners = new Set<Delivery>();
  /** Each connection, with the count at its first and its latest fetch. Closed ones go when a new one comes. */
  readonly #connections = new Map<Peer, { readonly firstAt: number; latestAt: number }>();
  #fetchCount = 0;
  /** The latest fetch of the connections that have been taken out of `#connections`. */
  #latestClosedAt = 0;
  #hasOpenEnd = false;

  get isEmpty(): boolean {
    return this.#owners.size === 0 && this.#formerOwners.size === 0;
  }

  get mayBeKafkajs(): boolean {
    for (const { member } of this.#owners.keys()) if (member.mayBeKafkajs) return true;
    return false;
  }

  /** Changes nothing if the member has the partition already. */
  assign(delivery: Delivery): void {
    if (this.#owners.has(delivery)) return;
    this.#dropClosed();
    const isReloaded = delivery.endOffset === Infinity;
    const isFirstTime = !this.#formerOwners.delete(delivery) && !isReloaded;
    const hasNewConnection = isFirstTime && this.#connections.size <= this.#connectedCount();
    this.#owners.set(delivery, { assignedAt: this.#fetchCount, hasNewConnection });
    this.#hasOpenEnd ||= isReloaded;
  }

  revoke(delivery: Delivery): void {
    if (this.#owners.delete(delivery)) this.#formerOwners.add(delivery);
  }

  remove(delivery: Delivery): void {
    this.#owners.delete(delivery);
    this.#formerOwners.delete(delivery);
  }

  fetched(peer: Peer, logEndOffset: number, nowMs: number): void {
    const count = ++this.#fetchCount;
    const known = this.#connections.get(peer);
    if (known) {
      known.latestAt = count;
    } else {
      this.activeAtMs = nowMs;
      this.#dropClosed();
      this.#connections.set(peer, { firstAt: count, latestAt: count });
    }
    if (!this.#hasOpenEnd) return;
    this.#hasOpenEnd = false;
    for (const each of this.#owners.keys()) if (each.endOffset === Infinity) each.endOffset = logEndOffset;
  }

  sent(startOffset: number, endOffset: number, includesAborted: boolean, nowMs: number): void {
    this.activeAtMs = nowMs;
    for (const each of this.#owners.keys()) {
      if (!each.member.isConnected && !this.mayBeFetching(each)) continue;
      each.startOffset = Math.min(each.startOffset, startOffset);
      each.endOffset = Math.max(each.endOffset, endOffset);
      each.includesAborted ||= includesAborted;
    }
  }

  /**
   * Whether an open connection may belong to a member that has none to its coordinator. Even one that could does not,
   * if another that could have been the member's has closed, and the connected members account for all the rest.
   */
  mayBeFetching(delivery: Delivery): boolean {
    const tenure = this.#owners.get(delivery);
    if (!tenure) return false;
    this.#dropClosed();
    const { assignedAt, hasNewConnection } = tenure;
    const open = [...this.#connections.values()].filter(({ latestAt }) => latestAt > assignedAt);
    if (!open.some(({ firstAt }) => !hasNewConnection || firstAt > assignedAt)) return false;
    return this.#latestClosedAt <= assignedAt || open.length > this.#connectedCount();
  }

  #connectedCount(): number {
    return [...this.#owners.keys(), ...this.#formerOwners].filter(({ member }) => member.isConnected).length;
  }

  #dropClosed(): void {
    for (const [peer, { latestAt }] of this.#connections) {
      if (!peer.isClosed) continue;
      this.#connections.delete(peer);
      this.#latestClosedAt = Math.max(this.#latestClosedAt, latestAt);
    }
  }
}

/** By topic name, then by partition. No inner map is empty. */
export type ClientReaders = Map<string, Map<number, Readers>>;

export class Deliveries {
  /** No inner map is empty. */
  readonly #byClientId = new Map<string, ClientReaders>();
  readonly #nodes = new Set<Replicas>();

  /** Lets coordinators look into a node's logs, until the result is called. */
  attach(replicas: Replicas): () => void {
    this.#nodes.add(replicas);
    return () => void this.#nodes.delete(replicas);
  }

  /** Undefined if no node in this process leads the partition. An isolated node may still take itself for the leader. */
  leaderOf(topicId: Uuid, index: number, leaderEpoch: number): Partition | undefined {
    for (const replicas of this.#nodes) {
      const partition = replicas.hosted(topicId, index);
      if (partition?.isLeader && partition.leaderEpoch >= leaderEpoch) return partition;
    }
    return undefined;
  }

  /** Undefined unless a member with this client id has had a partition. */
  readersOf(clientId: string | null): ClientReaders | undefined {
    return this.#byClientId.get(clientId ?? '');
  }

  open(clientId: string, delivery: Delivery): Readers {
    const topics: ClientReaders = this.#byClientId.get(clientId) ?? new Map();
    const partitions = topics.get(delivery.topic) ?? new Map<number, Readers>();
    const readers = partitions.get(delivery.index) ?? new Readers();
    this.#byClientId.set(clientId, topics.set(delivery.topic, partitions.set(delivery.index, readers)));
    readers.assign(delivery);
    return readers;
  }

  close(clientId: string, delivery: Delivery): void {
    const topics = this.#byClientId.get(clientId);
    const partitions = topics?.get(delivery.topic);
    const readers = partitions?.get(delivery.index);
    readers?.remove(delivery);
    if (readers?.isEmpty) partitions?.delete(delivery.index);
    if (partitions?.size === 0) topics?.delete(delivery.topic);
    if (topics?.size === 0) this.#byClientId.delete(clientId);
  }
}
