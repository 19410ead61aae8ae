/**
 * Tracks which records the members of groups have fetched. Only the dev profile does this, and Kafka has no equivalent.
 *
 * The dev profile removes a disconnected member without waiting for its session timeout (see session.ts). That is safe
 * only if the member cannot still be processing records that its partitions' next owner would fetch again. The Fetch
 * handler therefore notes here which offsets it has sent, and outstanding.ts compares them with the committed offsets.
 *
 * A Fetch request does not name a group or a member, and it usually arrives on a separate connection. Records therefore
 * count as sent to every member that has the request's client id and is assigned the partition. If several groups share
 * a client id, this may count too many records. The member then keeps its whole session, as it does in Kafka.
 *
 * All brokers of a local cluster share one `DeliveryTracker`, because a partition's leader is often not the coordinator.
 */
import type { Peer } from '../../network/peer.ts';
import type { Uuid } from '../../protocol/uuid.ts';
import type { Partition } from '../../replica/partition.ts';
import type { ReplicaManager } from '../../replica/replica-manager.ts';

/** The records of one partition that one member may have fetched. All of them are in `[startOffset, endOffset)`. */
export interface Delivery {
  readonly topic: string;
  readonly index: number;
  readonly member: { readonly isConnected: boolean; readonly mayBeKafkajs: boolean };
  startOffset: number;
  /** If the member owned the partition before tracking began, this is Infinity until the partition is fetched again. */
  endOffset: number;
  /** True if any of the records went to a `read_uncommitted` fetch, whose client also processes aborted records. */
  includesAborted: boolean;
}

/**
 * Records when a member was assigned a partition. `assignedAt` is a value of the logical clock `Readers.#fetchCount`.
 */
interface Ownership {
  readonly assignedAt: number;
  /**
   * True if all connections that fetched before the assignment belong to other members. This member can then fetch only
   * on a connection whose first fetch comes after the assignment.
   */
  readonly needsNewConnection: boolean;
}

/** The members and the fetch connections that read one partition with one client id. */
export class Readers {
  /** The last time that records were sent or a new connection fetched, on the monotonic clock. */
  activeAtMs = 0;
  readonly #owners = new Map<Delivery, Ownership>();
  /**
   * The members from which the partition was revoked. They may still use a fetch connection, because librdkafka keeps
   * fetching a partition that is revoked just after it was assigned.
   */
  readonly #formerOwners = new Set<Delivery>();
  /** Each connection that has fetched, with the values of `#fetchCount` at its first and its latest fetch. */
  readonly #connections = new Map<Peer, { readonly firstAt: number; latestAt: number }>();
  /** The number of fetches so far. It serves as a logical clock that orders fetches and assignments. */
  #fetchCount = 0;
  /**
   * The value of `#fetchCount` at the latest fetch of any closed connection that has been removed from `#connections`.
   */
  #latestClosedAt = 0;
  /** True if an owner's `endOffset` may still be Infinity. */
  #hasUnknownEndOffset = false;

  get isEmpty(): boolean {
    return this.#owners.size === 0 && this.#formerOwners.size === 0;
  }

  get mayBeKafkajs(): boolean {
    for (const { member } of this.#owners.keys()) if (member.mayBeKafkajs) return true;
    return false;
  }

  /** Records that the partition is assigned to `delivery.member`. This does nothing if that member already owns it. */
  assign(delivery: Delivery): void {
    if (this.#owners.has(delivery)) return;
    this.#removeClosedConnections();
    const hasUnknownEndOffset = delivery.endOffset === Infinity;
    const isFirstAssignment = !this.#formerOwners.delete(delivery) && !hasUnknownEndOffset;
    const needsNewConnection = isFirstAssignment && this.#connections.size <= this.#countConnectedMembers();
    this.#owners.set(delivery, { assignedAt: this.#fetchCount, needsNewConnection });
    this.#hasUnknownEndOffset ||= hasUnknownEndOffset;
  }

  revoke(delivery: Delivery): void {
    if (this.#owners.delete(delivery)) this.#formerOwners.add(delivery);
  }

  remove(delivery: Delivery): void {
    this.#owners.delete(delivery);
    this.#formerOwners.delete(delivery);
  }

  /** Notes that a connection has asked for the partition, whether or not it gets any records. */
  recordFetch(peer: Peer, logEndOffset: number, nowMs: number): void {
    const count = ++this.#fetchCount;
    const known = this.#connections.get(peer);
    if (known) {
      known.latestAt = count;
    } else {
      this.activeAtMs = nowMs;
      this.#removeClosedConnections();
      this.#connections.set(peer, { firstAt: count, latestAt: count });
    }
    if (!this.#hasUnknownEndOffset) return;
    this.#hasUnknownEndOffset = false;
    for (const each of this.#owners.keys()) if (each.endOffset === Infinity) each.endOffset = logEndOffset;
  }

  /**
   * Adds the offsets of a Fetch response to the fetched range of every member that owns the partition and could have
   * sent the request.
   */
  recordSent(startOffset: number, endOffset: number, includesAborted: boolean, nowMs: number): void {
    this.activeAtMs = nowMs;
    for (const each of this.#owners.keys()) {
      if (!each.member.isConnected && !this.mayBeFetching(each)) continue;
      each.startOffset = Math.min(each.startOffset, startOffset);
      each.endOffset = Math.max(each.endOffset, endOffset);
      each.includesAborted ||= includesAborted;
    }
  }

  /**
   * Returns true if an open fetch connection may belong to a member that has no connection to its coordinator. Any
   * connection that has fetched since the member's assignment is a candidate. The result is still false if one
   * candidate has closed and there are enough connected members to own all the open ones.
   */
  mayBeFetching(delivery: Delivery): boolean {
    const ownership = this.#owners.get(delivery);
    if (!ownership) return false;
    this.#removeClosedConnections();
    const { assignedAt, needsNewConnection } = ownership;
    const open = [...this.#connections.values()].filter(({ latestAt }) => latestAt > assignedAt);
    if (!open.some(({ firstAt }) => !needsNewConnection || firstAt > assignedAt)) return false;
    return this.#latestClosedAt <= assignedAt || open.length > this.#countConnectedMembers();
  }

  #countConnectedMembers(): number {
    return [...this.#owners.keys(), ...this.#formerOwners].filter(({ member }) => member.isConnected).length;
  }

  #removeClosedConnections(): void {
    for (const [peer, { latestAt }] of this.#connections) {
      if (!peer.isClosed) continue;
      this.#connections.delete(peer);
      this.#latestClosedAt = Math.max(this.#latestClosedAt, latestAt);
    }
  }
}

/** The readers that have one client id, by topic name and then by partition. No inner map is empty. */
export type ClientReaders = Map<string, Map<number, Readers>>;

/** Tracks, by client id, which records have been sent to the members of groups. */
export class DeliveryTracker {
  readonly #byClientId = new Map<string, ClientReaders>();
  readonly #brokers = new Set<ReplicaManager>();

  /** Lets all coordinators read the logs of this broker. Returns a function that detaches the broker again. */
  attach(replicas: ReplicaManager): () => void {
    this.#brokers.add(replicas);
    return () => void this.#brokers.delete(replicas);
  }

  /**
   * Returns the partition's leader, or undefined if no broker in this process leads it. The leader epoch rules out an
   * isolated broker that has not learned of its replacement.
   */
  findLeader(topicId: Uuid, index: number, leaderEpoch: number): Partition | undefined {
    for (const replicas of this.#brokers) {
      const partition = replicas.hosted(topicId, index);
      if (partition?.isLeader && partition.leaderEpoch >= leaderEpoch) return partition;
    }
    return undefined;
  }

  /** Returns undefined unless a current member with this client id has been assigned a partition. */
  readersForClient(clientId: string | null): ClientReaders | undefined {
    return this.#byClientId.get(clientId ?? '');
  }

  startTracking(clientId: string, delivery: Delivery): Readers {
    const topics: ClientReaders = this.#byClientId.get(clientId) ?? new Map();
    const partitions = topics.get(delivery.topic) ?? new Map<number, Readers>();
    const readers = partitions.get(delivery.index) ?? new Readers();
    this.#byClientId.set(clientId, topics.set(delivery.topic, partitions.set(delivery.index, readers)));
    readers.assign(delivery);
    return readers;
  }

  stopTracking(clientId: string, delivery: Delivery): void {
    const topics = this.#byClientId.get(clientId);
    const partitions = topics?.get(delivery.topic);
    const readers = partitions?.get(delivery.index);
    readers?.remove(delivery);
    if (readers?.isEmpty) partitions?.delete(delivery.index);
    if (partitions?.size === 0) topics?.delete(delivery.topic);
    if (topics?.size === 0) this.#byClientId.delete(clientId);
  }
}
