/**
 * Who has fetched what. A Fetch names no group, and comes on a connection of its own, so only the client id ties it to a
 * member. Several groups of one app often share that id. A connection is therefore put down to a group only if no other
 * could have made it, and the remaining connections must be enough for all the groups that could have.
 */
import type { MemberDescription } from '../admin/groups.ts';
import { committedOffset } from '../admin/local/group-offsets.ts';
import type { Context } from '../api/handler.ts';
import type { View } from '../cluster/view.ts';
import type { Subscription } from '../replica/fetch-sessions.ts';
import type { Topic } from '../metadata/image.ts';
import type { Peer } from '../network/peer.ts';
import { partitionName, type TopicPartition } from '../storage/names.ts';

interface Seat {
  readonly groupId: string;
  readonly clientId: string;
  readonly peer: Peer;
  /** By name. */
  readonly partitions: ReadonlySet<string>;
  /** On the count of events. Infinity from a join until its assignment. */
  readonly assignedAt: number;
}

interface Fetcher {
  readonly clientId: string;
  groupId?: string | undefined;
  /** By partition name. */
  readonly fetchedAt: Map<string, number>;
}

interface History {
  /** Of its latest assignments. */
  topics: ReadonlySet<string>;
  /** The offset at which it began, by the name of each partition for which it had no commit. */
  readonly starts: Map<string, number>;
}

const seatKey = (groupId: string, memberId: string): string => `${groupId.length} ${groupId}${memberId}`;

export class Consumers {
  /** Both last as long as their connections. */
  readonly #seats = new Map<string, Seat>();
  readonly #fetchers = new Map<Peer, Fetcher>();
  readonly #histories = new Map<string, History>();
  readonly #view: () => View | undefined;
  #events = 0;

  /** `view` gives undefined during a restart. */
  constructor(view: () => View | undefined) {
    this.#view = view;
  }

  historyOf(groupId: string): Readonly<History> | undefined {
    return this.#histories.get(groupId);
  }

  forget(): void {
    this.#histories.clear();
  }

  joined(groupId: string, memberId: string, context: Context): void {
    const { partitions = new Set<string>() } = this.#seats.get(seatKey(groupId, memberId)) ?? {};
    this.#seat(groupId, memberId, partitions, Infinity, context);
  }

  assigned(groupId: string, memberId: string, partitions: readonly TopicPartition[], context: Context): void {
    this.#seat(groupId, memberId, new Set(partitions.map(partitionName)), ++this.#events, context);
    if (partitions.length === 0) return;
    const history = this.#histories.get(groupId) ?? { topics: new Set(), starts: new Map() };
    const isAlone = [...this.#seats.values()].filter((seat) => seat.groupId === groupId).length === 1;
    history.topics = new Set([...(isAlone ? [] : history.topics), ...partitions.map(({ topic }) => topic)]);
    this.#histories.set(groupId, history);
  }

  fetched(subscriptions: Iterable<Subscription>, { node, peer, clientId, version }: Context): void {
    const fetcher = this.#fetchers.get(peer) ?? this.#meet(peer, clientId ?? '');
    const now = ++this.#events;
    for (const { from, wanted } of subscriptions) {
      const topic = version >= 13 ? node.image.topicById(from.topicId) : node.image.topic(from.topic);
      const offset = Number(wanted.fetchOffset);
      const log = topic && node.replicas.hosted(topic.id, wanted.partition)?.log;
      // Out of range, it is about to choose another start.
      if (!topic || !log || offset < log.startOffset || offset > log.endOffset) continue;
      const name = partitionName({ topic: topic.name, index: wanted.partition });
      if (!fetcher.fetchedAt.has(name)) this.#noteFirstFetch(fetcher, topic, wanted.partition, offset);
      fetcher.fetchedAt.set(name, now);
    }
  }

  /** Since the member got its assignment. */
  hasFetched(groupId: string, { memberId, clientId }: MemberDescription, partition: TopicPartition): boolean {
    const name = partitionName(partition);
    const recent = this.#fetchersOf(
      name,
      clientId,
      this.#seats.get(seatKey(groupId, memberId))?.assignedAt ?? 0,
    );
    if (recent.some((fetcher) => fetcher.groupId === groupId)) return true;
    const rivals = this.#claimants(name, clientId).filter((each) => each !== groupId);
    return recent.filter((fetcher) => fetcher.groupId === undefined).length > rivals.length;
  }

  #seat(
    groupId: string,
    memberId: string,
    partitions: ReadonlySet<string>,
    assignedAt: number,
    context: Context,
  ): void {
    const { peer, clientId } = context;
    const key = seatKey(groupId, memberId);
    const isWatched = this.#seats.get(key)?.peer === peer;
    this.#seats.set(key, { groupId, clientId: clientId ?? '', peer, partitions, assignedAt });
    if (!isWatched) peer.onClose(() => this.#seats.get(key)?.peer === peer && this.#seats.delete(key));
  }

  #meet(peer: Peer, clientId: string): Fetcher {
    const fetcher = { clientId, fetchedAt: new Map<string, number>() };
    this.#fetchers.set(peer, fetcher);
    peer.onClose(() => this.#fetchers.delete(peer));
    return fetcher;
  }

  #noteFirstFetch(fetcher: Fetcher, topic: Topic, index: number, offset: number): void {
    const name = partitionName({ topic: topic.name, index });
    const claimants =
      fetcher.groupId === undefined ? this.#claimants(name, fetcher.clientId) : [fetcher.groupId];
    const [groupId] = claimants;
    if (groupId === undefined || claimants.length > 1) return;
    fetcher.groupId = groupId;
    const view = this.#view();
    if (view?.machineFor(groupId) && committedOffset(groupId, topic, index, view) === null)
      this.#histories.get(groupId)?.starts.set(name, offset);
  }

  #fetchersOf(name: string, clientId: string, since: number): Fetcher[] {
    return [...this.#fetchers.values()].filter(
      (fetcher) => fetcher.clientId === clientId && (fetcher.fetchedAt.get(name) ?? -1) > since,
    );
  }

  /** The groups in which that client has the partition, and is not known to have fetched it. */
  #claimants(name: string, clientId: string): string[] {
    const seats = [...this.#seats.values()].filter(
      (seat) =>
        seat.clientId === clientId &&
        seat.partitions.has(name) &&
        !this.#fetchersOf(name, clientId, seat.assignedAt).some(({ groupId }) => groupId === seat.groupId),
    );
    return [...new Set(seats.map(({ groupId }) => groupId))];
  }
}
