/**
 * The tables that link fetching connections to the members of groups. partition-readers.ts has the rules. A Fetch of
 * known partitions costs a few lookups, and allocates nothing.
 *
 * There is a row for each partition that a coordinator has assigned, and at most two fetches for each such row. All other
 * fetches share `SPARE_FETCH_ROWS`. The rules are right only if no member is missing, so no row is dropped to make room.
 * The `ConsumerTracker` drops all the tables at once instead.
 */
import type { MemberDescription } from '../../admin/groups.ts';
import { committedOffset } from '../../admin/local/group-offsets.ts';
import type { FetchedPartition } from '../../api/events.ts';
import type { Context } from '../../api/handler.ts';
import type { View } from '../../cluster/view.ts';
import type { Groups } from '../../coordinator/group/groups.ts';
import type { MetadataImage, Topic } from '../../metadata/image.ts';
import type { Peer } from '../../network/peer.ts';
import { partitionName, type TopicPartition } from '../../storage/names.ts';
import { clipName } from '../bounds.ts';
import type { GroupHistories } from './histories.ts';
import {
  type FetchConnection,
  type LatestFetch,
  PartitionReaders,
  type TrackedMember,
} from './partition-readers.ts';

const SPARE_FETCH_ROWS = 500;

/** A partition's name has no space. Client ids that are cut to the same text only make more connections ambiguous. */
const readersKey = (clientId: string | null, name: string): string => `${name} ${clipName(clientId ?? '')}`;

/** The sizes of the rows, without their names. Each is a little more than V8 was measured to use. */
const ROW_BYTES = { member: 600, owned: 70, readers: 480, connection: 600, fetchedTopic: 280, fetch: 120 };

const memberBytes = (groupId: string, memberId: string): number =>
  ROW_BYTES.member + 2 * (groupId.length + memberId.length);
const readersBytes = (key: string): number => ROW_BYTES.readers + 2 * key.length;

export const existingPartitions = (
  partitions: readonly TopicPartition[],
  image: MetadataImage,
): TopicPartition[] => partitions.filter(({ topic, index }) => image.topic(topic)?.partitions[index]);

export class FetchLinks {
  readonly #histories: GroupHistories;
  /** The members by group id and then by member id. A member stays until its coordinator removes it. */
  readonly #members = new Map<string, Map<string, TrackedMember>>();
  readonly #connections = new Map<Peer, FetchConnection>();
  readonly #readers = new Map<string, PartitionReaders>();
  /** The coordinator partitions whose members from the log are in `#members`. */
  readonly #adopted = new WeakSet<Groups>();
  readonly #view: () => View | undefined;
  #ownedRows = 0;
  #fetchRows = 0;
  #eventCount = 0;
  /** The memory of all rows other than those that `#ownedRows` and `#fetchRows` count. */
  #otherBytes = 0;

  constructor(view: () => View | undefined, histories: GroupHistories) {
    this.#view = view;
    this.#histories = histories;
  }

  /** An upper bound for the memory of the tables. */
  get bytes(): number {
    return this.#otherBytes + this.#ownedRows * ROW_BYTES.owned + this.#fetchRows * ROW_BYTES.fetch;
  }

  /** Stops watching the connections, whose listeners would keep the tables in memory. */
  close(): void {
    for (const { stopWatching } of this.#connections.values()) stopWatching();
  }

  memberCount(groupId: string): number {
    return this.#members.get(groupId)?.size ?? 0;
  }

  onJoin(groupId: string, memberId: string, context: Context): void {
    const member = this.#respondedMember(groupId, memberId, context);
    if (member) member.assignedAt = Infinity;
  }

  onAssignment(
    groupId: string,
    memberId: string,
    partitions: readonly TopicPartition[],
    context: Context,
  ): void {
    const member = this.#respondedMember(groupId, memberId, context);
    if (!member) return;
    member.assignedAt = ++this.#eventCount;
    this.#assign(member, context.clientId, partitions, context.node.image);
  }

  /** `nodeId` is the coordinator that removed the member. Another node may have taken the member over already. */
  onMemberRemoved(groupId: string, memberId: string, nodeId: number): void {
    const members = this.#members.get(groupId);
    const member = members?.get(memberId);
    if (!members || member?.nodeId !== nodeId) return;
    this.#setPartitions(member, new Map());
    members.delete(memberId);
    this.#otherBytes -= memberBytes(groupId, memberId);
    if (members.size === 0) this.#members.delete(groupId);
  }

  onFetch(partitions: readonly FetchedPartition[], context: Context): void {
    const { node, peer } = context;
    const now = ++this.#eventCount;
    let connection = this.#connections.get(peer);
    let knowsAllMembers: boolean | undefined;
    for (const { topic, subscription } of partitions) {
      const { partition: index, fetchOffset } = subscription.wanted;
      const offset = Number(fetchOffset);
      const replica = topic && node.replicas.hosted(topic.id, index);
      // A fetch at an offset that is out of range does not count. The consumer is about to reset its offset, so its
      // position is not known yet.
      if (!topic || !replica || offset < replica.log.startOffset || offset > replica.log.endOffset) continue;
      const latest = connection?.fetches.get(topic.name)?.get(index);
      if (!latest) {
        knowsAllMembers ??= this.adoptLoadedMembers();
        connection = this.#onFirstFetch(topic, index, offset, context, knowsAllMembers);
        continue;
      }
      const { groupId } = latest.connection;
      if (offset < latest.offset && groupId !== undefined) this.#histories.onRewind(groupId, topic);
      if (offset !== latest.offset) latest.tries = 0;
      if (offset < replica.lastStableOffset) latest.tries++;
      latest.offset = offset;
      latest.at = now;
    }
  }

  /** Returns the group that a Fetch of these partitions is for, unless several groups could own its connection. */
  groupOfFetch({ peer, clientId }: Context, partitionNames: readonly string[]): string | undefined {
    const known = this.#connections.get(peer)?.groupId;
    if (known !== undefined) return known;
    for (const name of partitionNames) {
      const candidates = this.#readers.get(readersKey(clientId, name))?.candidateGroups();
      if (candidates?.length === 1) return candidates[0];
    }
    return undefined;
  }

  /** Whether the member has fetched the partition since it got its assignment. */
  hasFetched(groupId: string, { memberId, clientId }: MemberDescription, partition: TopicPartition): boolean {
    const assignedAt = this.#members.get(groupId)?.get(memberId)?.assignedAt ?? 0;
    return (
      this.#readers.get(readersKey(clientId, partitionName(partition)))?.isFetchedBy(groupId, assignedAt) ??
      false
    );
  }

  fetchTries(groupId: string, { clientId }: MemberDescription, partition: TopicPartition): number {
    return this.#readers.get(readersKey(clientId, partitionName(partition)))?.triesOf(groupId) ?? 0;
  }

  /** Returns the offset of the member's latest fetch, or null if there is none or it could be another reader's. */
  fetchPosition(
    groupId: string,
    { memberId, clientId }: MemberDescription,
    partition: TopicPartition,
  ): number | null {
    const member = this.#members.get(groupId)?.get(memberId);
    const readers = this.#readers.get(readersKey(clientId, partitionName(partition)));
    return member && readers ? readers.positionOf(member) : null;
  }

  peersWithoutGroup(): Peer[] {
    const unowned = new Set([...this.#readers.values()].flatMap((readers) => readers.unownedConnections()));
    return [...this.#connections].flatMap(([peer, connection]) => (unowned.has(connection) ? peer : []));
  }

  /**
   * Adds the members that coordinators have loaded from their logs, which may fetch without ever joining again. Returns
   * false if a coordinator is not loaded yet, so that some members may be missing. `isLate` tells that the members
   * have been running while no tables were kept.
   */
  adoptLoadedMembers(isLate = false): boolean {
    const view = this.#view();
    if (!view) return false;
    for (const { nodeId, groups, image } of view.nodes) {
      for (const { machine } of groups.runtime.loadedRunners()) {
        if (this.#adopted.has(machine)) continue;
        this.#adopted.add(machine);
        for (const group of machine.all()) {
          // The members of a share group send no Fetch.
          if (group.type === 'share') continue;
          const connected = isLate ? group.memberStatuses().filter((each) => each.isConnected) : [];
          const connectedIds = new Set(connected.map(({ memberId }) => memberId));
          for (const { memberId, clientId, partitions } of group.summarize().members) {
            if (this.#members.get(group.id)?.get(memberId)?.nodeId === nodeId) continue;
            const member = this.#member(group.id, memberId, nodeId);
            member.isAdoptedLate = isLate;
            if (connectedIds.has(memberId)) member.peer = { isClosed: false };
            this.#assign(member, clientId, partitions, image);
          }
        }
      }
    }
    return !view.nodes.some(({ groups }) => groups.runtime.isLoading);
  }

  /** Returns undefined if the member was removed while its response waited. */
  #respondedMember(groupId: string, memberId: string, { node, peer }: Context): TrackedMember | undefined {
    if (!node.groups.stateMachineFor(groupId)?.get(groupId)?.hasMember(memberId)) return undefined;
    const member = this.#member(groupId, memberId, node.nodeId);
    member.peer = peer;
    return member;
  }

  #member(groupId: string, memberId: string, nodeId: number): TrackedMember {
    const known = this.#members.get(groupId)?.get(memberId);
    if (known?.nodeId === nodeId) return known;
    if (known) this.onMemberRemoved(groupId, memberId, known.nodeId);
    const member = {
      groupId,
      nodeId,
      peer: undefined,
      isAdoptedLate: false,
      assignedAt: 0,
      partitions: new Map(),
    };
    this.#otherBytes += memberBytes(groupId, memberId);
    this.#members.set(groupId, (this.#members.get(groupId) ?? new Map()).set(memberId, member));
    return member;
  }

  /** The leader of a classic group can also assign partitions that do not exist, which are left out. */
  #assign(
    member: TrackedMember,
    clientId: string | null,
    partitions: readonly TopicPartition[],
    image: MetadataImage,
  ): void {
    const owned = new Map<PartitionReaders, number>();
    for (const partition of existingPartitions(partitions, image)) {
      const readers = this.#readersFor(readersKey(clientId, partitionName(partition)));
      owned.set(readers, member.partitions.get(readers) ?? member.assignedAt);
    }
    this.#setPartitions(member, owned);
  }

  #setPartitions(member: TrackedMember, owned: Map<PartitionReaders, number>): void {
    for (const readers of owned.keys()) readers.owners.add(member);
    for (const readers of member.partitions.keys()) {
      if (owned.has(readers)) continue;
      readers.owners.delete(member);
      readers.revokedAt = this.#eventCount;
      this.#dropIfUnused(readers);
    }
    this.#ownedRows += owned.size - member.partitions.size;
    member.partitions = owned;
  }

  #readersFor(key: string): PartitionReaders {
    const known = this.#readers.get(key);
    if (known) return known;
    const readers = new PartitionReaders(key);
    this.#readers.set(key, readers);
    this.#otherBytes += readersBytes(key);
    return readers;
  }

  #dropIfUnused({ key, owners, fetches }: PartitionReaders): void {
    if (owners.size === 0 && fetches.size === 0 && this.#readers.delete(key))
      this.#otherBytes -= readersBytes(key);
  }

  /** Returns the connection, which stays undefined if there is no room for the fetch. */
  #onFirstFetch(
    topic: Topic,
    index: number,
    offset: number,
    context: Context,
    knowsAllMembers: boolean,
  ): FetchConnection | undefined {
    const { peer, clientId, node } = context;
    const known = this.#connections.get(peer);
    const key = readersKey(clientId, partitionName({ topic: topic.name, index }));
    const existing = this.#readers.get(key);
    if (
      peer.isClosed ||
      this.#fetchRows >= SPARE_FETCH_ROWS + (existing?.owners.size ? 2 * this.#ownedRows : 0)
    ) {
      if (existing) existing.untrackedAt = this.#eventCount;
      return known;
    }
    const connection = known ?? this.#addConnection(peer);
    const readers = this.#readersFor(key);
    const [groupId, rival] = connection.groupId === undefined ? readers.candidateGroups() : [];
    if (groupId !== undefined && rival === undefined) {
      connection.groupId = groupId;
      connection.isCertain = knowsAllMembers && readers.isOnlyCandidate(groupId);
    }
    const latest: LatestFetch = { connection, readers, offset, at: this.#eventCount, tries: 0 };
    if (!connection.fetches.has(topic.name)) this.#otherBytes += ROW_BYTES.fetchedTopic;
    connection.fetches.set(topic.name, (connection.fetches.get(topic.name) ?? new Map()).set(index, latest));
    readers.fetches.add(latest);
    this.#fetchRows++;
    if (!readers.hasLateOwner(connection.groupId))
      this.#noteStart(connection, topic, index, offset, node.clock.nowMs());
    return connection;
  }

  #noteStart(
    { groupId, isCertain }: FetchConnection,
    topic: Topic,
    index: number,
    offset: number,
    nowMs: number,
  ): void {
    const view = this.#view();
    if (groupId === undefined || !view?.stateMachineFor(groupId)) return;
    if (committedOffset(groupId, topic, index, view) === null)
      this.#histories.onStart(groupId, topic, index, offset, isCertain, nowMs);
  }

  #addConnection(peer: Peer): FetchConnection {
    const stopWatching = peer.onClose(() => {
      this.#connections.delete(peer);
      this.#otherBytes -= ROW_BYTES.connection + connection.fetches.size * ROW_BYTES.fetchedTopic;
      for (const partitions of connection.fetches.values()) {
        this.#fetchRows -= partitions.size;
        for (const latest of partitions.values()) {
          latest.readers.fetches.delete(latest);
          this.#dropIfUnused(latest.readers);
        }
      }
    });
    const connection: FetchConnection = {
      groupId: undefined,
      isCertain: false,
      fetches: new Map(),
      stopWatching,
    };
    this.#connections.set(peer, connection);
    this.#otherBytes += ROW_BYTES.connection;
    return connection;
  }
}
