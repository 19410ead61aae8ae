/**
 * The members and the connections that read one partition under one client id, and what follows from them.
 *
 * A Fetch request names no group, and comes on a different connection than the group's requests. Only the client id
 * links it to a member, and several groups of one app often share a client id, as do readers without a group. So a
 * connection is attributed to a group only if no other group could own it. Otherwise the connections are counted: a
 * group has one of them if there are more than the other groups could own.
 *
 * All moments here are event numbers, which order the assignments and the fetches.
 */
import type { Peer } from '../../network/peer.ts';

export interface TrackedMember {
  readonly groupId: string;
  /** The member's coordinator. */
  readonly nodeId: number;
  /** The connection of the member's latest assignment or join. A member that was loaded from the log has none. */
  peer: Pick<Peer, 'isClosed'> | undefined;
  /** Whether the member may have fetched before it was tracked, so that its first known fetch is not its start. */
  isAdoptedLate: boolean;
  /** The moment of the member's latest assignment. It is Infinity between a join and the next assignment. */
  assignedAt: number;
  /** The member's partitions, each with the moment since which the member has had it. */
  partitions: Map<PartitionReaders, number>;
}

export interface FetchConnection {
  /** The group that the connection has been attributed to, if any. */
  groupId: string | undefined;
  /** It is false if the connection could also belong to a member that had no connection to its coordinator. */
  isCertain: boolean;
  /** The connection's latest fetches, by topic name and then by partition. */
  readonly fetches: Map<string, Map<number, LatestFetch>>;
  readonly stopWatching: () => void;
}

export interface LatestFetch {
  readonly connection: FetchConnection;
  readonly readers: PartitionReaders;
  offset: number;
  at: number;
  /** How many fetches in a row have asked for this offset while there were records at it. */
  tries: number;
}

const isConnected = ({ peer }: TrackedMember): boolean => peer !== undefined && !peer.isClosed;

export class PartitionReaders {
  readonly key: string;
  readonly owners = new Set<TrackedMember>();
  readonly fetches = new Set<LatestFetch>();
  /** The moment at which a member last lost the partition. */
  revokedAt = 0;
  /** The moment of the latest fetch that the tracker had no room for. */
  untrackedAt = 0;

  constructor(key: string) {
    this.key = key;
  }

  /** Returns the groups whose connected members own the partition, and are not known to have fetched it since. */
  candidateGroups(): string[] {
    return this.#unfetchedGroups(isConnected);
  }

  /** Whether only this group could have made a new fetch, even if members without a connection are still alive. */
  isOnlyCandidate(groupId: string): boolean {
    return this.#unfetchedGroups(() => true).every((each) => each === groupId);
  }

  /** Returns how often the group has fetched the same records in a row. */
  triesOf(groupId: string): number {
    const own = [...this.fetches].filter(({ connection }) => connection.groupId === groupId);
    return own.sort((a, b) => b.at - a.at)[0]?.tries ?? 0;
  }

  hasLateOwner(groupId: string | undefined): boolean {
    return [...this.owners].some((owner) => owner.isAdoptedLate && owner.groupId === groupId);
  }

  /** Whether a member of the group has fetched the partition after the moment. */
  isFetchedBy(groupId: string, after: number): boolean {
    const groups = this.#fetchesAfter(after).map(({ connection }) => connection.groupId);
    if (groups.includes(groupId)) return true;
    const rivals = this.candidateGroups().filter((each) => each !== groupId);
    return groups.filter((each) => each === undefined).length > rivals.length;
  }

  /** Returns the offset of the member's latest fetch, or null unless that is sure to be its own group's. */
  positionOf({ groupId, partitions }: TrackedMember): number | null {
    const ownedSince = partitions.get(this);
    if (ownedSince === undefined || this.untrackedAt > ownedSince) return null;
    const rivals = new Set(Array.from(this.owners, (owner) => owner.groupId));
    rivals.delete(groupId);
    let own: LatestFetch | undefined;
    const unknown: LatestFetch[] = [];
    for (const fetch of this.#fetchesAfter(ownedSince)) {
      const { isCertain, groupId: attributed = '' } = fetch.connection;
      if (!isCertain) unknown.push(fetch);
      else if (attributed !== groupId) rivals.delete(attributed);
      else if (fetch.at > (own?.at ?? 0)) own = fetch;
    }
    // A connection that no group accounts for is a reader without a group. Its first fetch may have come first, and
    // may have been taken for the member's.
    if (own && unknown.length <= rivals.size) return own.offset;
    // A former owner's connection can stay open, so only those that have fetched since the revocation are counted.
    const hasOne = own || unknown.filter(({ at }) => at > this.revokedAt).length > rivals.size;
    const offsets = new Set([...unknown, ...(own ? [own] : [])].map(({ offset }) => offset));
    return hasOne && offsets.size === 1 ? [...offsets][0]! : null;
  }

  /** Returns the connections that are left over once each group that owns the partition has been given one. */
  unownedConnections(): FetchConnection[] {
    const connections = this.#fetchesAfter(this.revokedAt).map(({ connection }) => connection);
    const unmatched = new Set<string | undefined>(Array.from(this.owners, (owner) => owner.groupId));
    for (const { groupId } of connections) unmatched.delete(groupId);
    return connections.filter(({ groupId }) => groupId === undefined).slice(unmatched.size);
  }

  #fetchesAfter(moment: number): LatestFetch[] {
    return [...this.fetches].filter(({ at }) => at > moment);
  }

  #unfetchedGroups(includes: (member: TrackedMember) => boolean): string[] {
    const fetchedAt = new Map<string | undefined, number>();
    for (const { connection, at } of this.fetches)
      fetchedAt.set(connection.groupId, Math.max(at, fetchedAt.get(connection.groupId) ?? 0));
    const groups = new Set<string>();
    for (const owner of this.owners)
      if (includes(owner) && (fetchedAt.get(owner.groupId) ?? 0) <= owner.assignedAt)
        groups.add(owner.groupId);
    return [...groups];
  }
}
