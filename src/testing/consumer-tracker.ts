/**
 * Tracks which group members have fetched which partitions, for `waitForGroup`.
 *
 * A Fetch request names no group, and comes on a different connection than the group's requests. Only the
 * client id links it to a member, and several groups of one app often share a client id. A fetching
 * connection is therefore attributed to a group only if no other group could own it. Otherwise a group counts
 * as having fetched a partition only when there are enough unattributed connections for all the groups that
 * could own them.
 */
import type { MemberDescription } from '../admin/groups.ts';
import { committedOffset } from '../admin/local/group-offsets.ts';
import type { Context } from '../api/handler.ts';
import type { View } from '../cluster/view.ts';
import type { CachedPartition } from '../replica/fetch-sessions.ts';
import type { Topic } from '../metadata/image.ts';
import type { Peer } from '../network/peer.ts';
import { partitionName, type TopicPartition } from '../storage/names.ts';

interface TrackedMember {
  readonly groupId: string;
  readonly clientId: string;
  readonly peer: Peer;
  /** The names of the member's assigned partitions. */
  readonly partitions: ReadonlySet<string>;
  /**
   * The event number of the member's latest assignment. It is Infinity between a join and the next
   * assignment.
   */
  readonly assignedAt: number;
}

interface FetchConnection {
  readonly clientId: string;
  /** The group that the connection has been attributed to, if any. */
  groupId?: string | undefined;
  /** The event number of the latest fetch, by partition name. */
  readonly fetchedAt: Map<string, number>;
}

interface GroupHistory {
  /** The topics of the group's latest assignments. */
  topics: ReadonlySet<string>;
  /**
   * The group's first fetch offset in each partition in which it had no committed offset, by partition name.
   */
  readonly startOffsets: Map<string, number>;
}

const memberKey = (groupId: string, memberId: string): string => `${groupId.length} ${groupId}${memberId}`;

export class ConsumerTracker {
  /** An entry in `#members` or `#fetchConnections` is removed when its connection closes. */
  readonly #members = new Map<string, TrackedMember>();
  readonly #fetchConnections = new Map<Peer, FetchConnection>();
  readonly #histories = new Map<string, GroupHistory>();
  readonly #view: () => View | undefined;
  /** Numbers the assignments and the fetches, so that their order can be compared. */
  #eventCount = 0;

  /** `view` returns the state of the running brokers, or undefined during a restart. */
  constructor(view: () => View | undefined) {
    this.#view = view;
  }

  groupHistory(groupId: string): Readonly<GroupHistory> | undefined {
    return this.#histories.get(groupId);
  }

  clearHistory(): void {
    this.#histories.clear();
  }

  onJoin(groupId: string, memberId: string, context: Context): void {
    const { partitions = new Set<string>() } = this.#members.get(memberKey(groupId, memberId)) ?? {};
    this.#trackMember(groupId, memberId, partitions, Infinity, context);
  }

  onAssignment(
    groupId: string,
    memberId: string,
    partitions: readonly TopicPartition[],
    context: Context,
  ): void {
    this.#trackMember(groupId, memberId, new Set(partitions.map(partitionName)), ++this.#eventCount, context);
    if (partitions.length === 0) return;
    const history = this.#histories.get(groupId) ?? { topics: new Set(), startOffsets: new Map() };
    const isAlone = [...this.#members.values()].filter((member) => member.groupId === groupId).length === 1;
    history.topics = new Set([...(isAlone ? [] : history.topics), ...partitions.map(({ topic }) => topic)]);
    this.#histories.set(groupId, history);
  }

  onFetch(subscriptions: Iterable<CachedPartition>, { node, peer, clientId, version }: Context): void {
    const connection = this.#fetchConnections.get(peer) ?? this.#trackConnection(peer, clientId ?? '');
    const now = ++this.#eventCount;
    for (const { from, wanted } of subscriptions) {
      const topic = version >= 13 ? node.image.topicById(from.topicId) : node.image.topic(from.topic);
      const offset = Number(wanted.fetchOffset);
      const log = topic && node.replicas.hosted(topic.id, wanted.partition)?.log;
      // A fetch at an offset that is out of range does not count. The consumer is about to reset its offset, so its
      // position is not known yet.
      if (!topic || !log || offset < log.startOffset || offset > log.endOffset) continue;
      const name = partitionName({ topic: topic.name, index: wanted.partition });
      if (!connection.fetchedAt.has(name)) this.#noteFirstFetch(connection, topic, wanted.partition, offset);
      connection.fetchedAt.set(name, now);
    }
  }

  /** Returns the group that a Fetch of these partitions is for, unless several groups could own its connection. */
  groupOfFetch({ peer, clientId }: Context, partitionNames: readonly string[]): string | undefined {
    const known = this.#fetchConnections.get(peer)?.groupId;
    if (known !== undefined) return known;
    const candidates = partitionNames.map((name) => this.#candidateGroups(name, clientId ?? ''));
    return candidates.find(({ length }) => length === 1)?.[0];
  }

  /** Whether the member has fetched the partition since it got its assignment. */
  hasFetched(groupId: string, { memberId, clientId }: MemberDescription, partition: TopicPartition): boolean {
    const name = partitionName(partition);
    const recent = this.#connectionsThatFetched(
      name,
      clientId,
      this.#members.get(memberKey(groupId, memberId))?.assignedAt ?? 0,
    );
    if (recent.some((connection) => connection.groupId === groupId)) return true;
    const otherCandidates = this.#candidateGroups(name, clientId).filter((each) => each !== groupId);
    return recent.filter((connection) => connection.groupId === undefined).length > otherCandidates.length;
  }

  #trackMember(
    groupId: string,
    memberId: string,
    partitions: ReadonlySet<string>,
    assignedAt: number,
    context: Context,
  ): void {
    const { peer, clientId } = context;
    const key = memberKey(groupId, memberId);
    const isWatched = this.#members.get(key)?.peer === peer;
    this.#members.set(key, { groupId, clientId: clientId ?? '', peer, partitions, assignedAt });
    if (!isWatched) peer.onClose(() => this.#members.get(key)?.peer === peer && this.#members.delete(key));
  }

  #trackConnection(peer: Peer, clientId: string): FetchConnection {
    const connection = { clientId, fetchedAt: new Map<string, number>() };
    this.#fetchConnections.set(peer, connection);
    peer.onClose(() => this.#fetchConnections.delete(peer));
    return connection;
  }

  #noteFirstFetch(connection: FetchConnection, topic: Topic, index: number, offset: number): void {
    const name = partitionName({ topic: topic.name, index });
    const candidates =
      connection.groupId === undefined
        ? this.#candidateGroups(name, connection.clientId)
        : [connection.groupId];
    const [groupId] = candidates;
    if (groupId === undefined || candidates.length > 1) return;
    connection.groupId = groupId;
    const view = this.#view();
    if (view?.stateMachineFor(groupId) && committedOffset(groupId, topic, index, view) === null)
      this.#histories.get(groupId)?.startOffsets.set(name, offset);
  }

  #connectionsThatFetched(name: string, clientId: string, since: number): FetchConnection[] {
    return [...this.#fetchConnections.values()].filter(
      (connection) => connection.clientId === clientId && (connection.fetchedAt.get(name) ?? -1) > since,
    );
  }

  /**
   * Returns the groups that have assigned the partition to this client id, and are not known to have fetched it since
   * that assignment.
   */
  #candidateGroups(name: string, clientId: string): string[] {
    const members = [...this.#members.values()].filter(
      (member) =>
        member.clientId === clientId &&
        member.partitions.has(name) &&
        !this.#connectionsThatFetched(name, clientId, member.assignedAt).some(
          ({ groupId }) => groupId === member.groupId,
        ),
    );
    return [...new Set(members.map(({ groupId }) => groupId))];
  }
}
