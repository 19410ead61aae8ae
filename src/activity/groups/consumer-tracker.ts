/**
 * Links fetching connections to the members of groups, for `waitForGroup`, faults by group and fetch positions.
 *
 * The links take memory for each assigned partition, and the activity has a fixed size. So the tracker drops all the
 * links when they pass `MAX_LINK_BYTES`, and builds them again from the coordinators' state once members have left.
 * Meanwhile no fetch position is known. The test kit works at any size: a wait has the links for as long as it lasts,
 * and a fault asks the coordinators.
 */
import type { MemberDescription } from '../../admin/groups.ts';
import type { FetchedPartition } from '../../api/events.ts';
import type { Context } from '../../api/handler.ts';
import type { View } from '../../cluster/view.ts';
import type { Peer } from '../../network/peer.ts';
import { partitionName, type TopicPartition } from '../../storage/names.ts';
import { existingPartitions, FetchLinks } from './fetch-links.ts';
import { GroupHistories } from './histories.ts';

/** This is enough for about 3,000 assigned partitions. */
const MAX_LINK_BYTES = 2 * 1024 * 1024;

export class ConsumerTracker {
  readonly histories = new GroupHistories();
  readonly #view: () => View | undefined;
  /** This is undefined while the links would be too large. */
  #links: FetchLinks | undefined;
  /** Whether a member has left since the links were dropped, so that they may fit again. */
  #mayFit = false;
  #waitCount = 0;

  /** `view` returns the state of the running brokers, or undefined during a restart. */
  constructor(view: () => View | undefined) {
    this.#view = view;
    this.#links = new FetchLinks(view, this.histories);
  }

  onJoin(groupId: string, memberId: string, context: Context): void {
    if (this.#mayFit) this.#rebuild();
    this.#links?.onJoin(groupId, memberId, context);
    this.#dropIfTooLarge();
  }

  onAssignment(
    groupId: string,
    memberId: string,
    partitions: readonly TopicPartition[],
    context: Context,
  ): void {
    const group = context.node.groups.stateMachineFor(groupId)?.get(groupId);
    // The member may have been removed while its response waited.
    if (!group?.hasMember(memberId)) return;
    if (this.#mayFit) this.#rebuild();
    const assigned = existingPartitions(partitions, context.node.image);
    this.#links?.onAssignment(groupId, memberId, assigned, context);
    const memberCount = this.#links?.memberCount(groupId) ?? group.memberStatuses().length;
    if (assigned.length > 0) this.histories.onAssignment(groupId, assigned, memberCount === 1);
    this.#dropIfTooLarge();
  }

  /** `nodeId` is the coordinator that removed the member. */
  onMemberRemoved(groupId: string, memberId: string, nodeId: number): void {
    if (this.#links) this.#links.onMemberRemoved(groupId, memberId, nodeId);
    else this.#mayFit = true;
  }

  onFetch(partitions: readonly FetchedPartition[], context: Context): void {
    this.#links?.onFetch(partitions, context);
    this.#dropIfTooLarge();
  }

  /** Returns the group that a Fetch of these partitions is for, unless several groups could own its connection. */
  groupOfFetch(context: Context, partitionNames: readonly string[]): string | undefined {
    if (this.#links) return this.#links.groupOfFetch(context, partitionNames);
    const view = this.#view();
    const fetched = new Set(partitionNames);
    const couldFetch = ({ clientId, partitions }: MemberDescription): boolean =>
      clientId === (context.clientId ?? '') && partitions.some((each) => fetched.has(partitionName(each)));
    const owners = view?.groupIds().filter((id) => {
      const group = view.stateMachineFor(id)?.get(id);
      return group?.type !== 'share' && group?.summarize().members.some(couldFetch);
    });
    return owners?.length === 1 ? owners[0] : undefined;
  }

  /** Keeps the links while `wait` runs, whatever their size. If they had been dropped, only later fetches count. */
  async duringWait<T>(wait: () => Promise<T>): Promise<T> {
    this.#waitCount++;
    try {
      if (!this.#links) this.#rebuild();
      return await wait();
    } finally {
      this.#waitCount--;
      this.#dropIfTooLarge();
    }
  }

  /** Whether the member has fetched the partition since it got its assignment. Ask only in `duringWait`. */
  hasFetched(groupId: string, member: MemberDescription, partition: TopicPartition): boolean {
    return this.#links?.hasFetched(groupId, member, partition) ?? false;
  }

  /** Returns how often the member is known to have fetched the same records in a row. */
  fetchTries(groupId: string, member: MemberDescription, partition: TopicPartition): number {
    return this.#links?.fetchTries(groupId, member, partition) ?? 0;
  }

  /** Learns of the members that have not shown themselves by a request. Call it before `fetchPosition`. */
  refresh(): void {
    if (this.#mayFit) this.#rebuild();
    this.#links?.adoptLoadedMembers();
    this.#dropIfTooLarge();
  }

  /** Returns the offset of the member's latest fetch, or null if none is known or it could be another reader's. */
  fetchPosition(groupId: string, member: MemberDescription, partition: TopicPartition): number | null {
    return this.#links?.fetchPosition(groupId, member, partition) ?? null;
  }

  /** Returns the connections that fetch partitions for no member of a group. */
  peersWithoutGroup(): Peer[] {
    return this.#links?.peersWithoutGroup() ?? [];
  }

  #rebuild(): void {
    this.#mayFit = false;
    this.#links = new FetchLinks(this.#view, this.histories);
    this.#links.adoptLoadedMembers(true);
  }

  #dropIfTooLarge(): void {
    if (!this.#links || this.#links.bytes <= MAX_LINK_BYTES || this.#waitCount > 0) return;
    this.#links.close();
    this.#links = undefined;
    this.histories.onGap();
  }
}
