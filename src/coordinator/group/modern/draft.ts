import { isDeepStrictEqual } from 'node:util';
import type { GroupContext, GroupDecision } from '../context.ts';
import type { RebalanceCause } from '../events.ts';
import type { GroupMetadataRecord, GroupRecord } from '../record-types.ts';
import { type Assignment, EMPTY_ASSIGNMENT } from './assignment.ts';
import type { TargetAssignment } from './assignor.ts';
import type { CurrentAssignment, ModernMember, Removal } from './member.ts';
import type { ModernGroupState } from './state.ts';

/**
 * Collects the records of one decision about a group. A heartbeat takes several steps, and each step must see the
 * result of the earlier ones. The draft therefore applies each record to a copy of the group's state. If the request
 * is rejected or the write fails, the draft is dropped and there is nothing to undo. Kafka uses timeline data
 * structures for the same purpose.
 *
 * The copy is made at the first record, so a heartbeat that changes nothing copies nothing. A group type extends this
 * class with the methods that build its own records.
 */
export abstract class Draft<Member extends ModernMember, State extends ModernGroupState<Member>> {
  readonly context: GroupContext;
  readonly records: GroupRecord[] = [];
  /** The reasons why this decision starts a rebalance or changes one. */
  readonly causes: RebalanceCause[] = [];
  /** The group's state without the records of this draft. */
  readonly original: State;
  #group: State;

  constructor(group: State, context: GroupContext) {
    this.original = group;
    this.#group = group;
    this.context = context;
  }

  /** The group's state with the records of this draft applied. Read it again after each write. */
  get group(): State {
    return this.#group;
  }

  // Each of these setters appends one record. A null value appends a tombstone.
  abstract setMember(memberId: string, member: Member | null): void;
  abstract setTargetAssignment(memberId: string, target: Assignment | null): void;
  abstract setCurrentAssignment(memberId: string, current: CurrentAssignment | null): void;
  abstract setGroupEpoch(epoch: number, metadataHash: bigint): void;
  abstract setAssignmentEpoch(epoch: number, timestampMs: number): void;

  protected abstract computeTargetAssignment(): TargetAssignment;
  /** Returns the shortest time between two computations of the target assignment. */
  protected abstract assignmentIntervalMs(): number;
  /**
   * Is called with the previous metadata of members that were changed or removed. A group type can then delete the
   * records that only the subscriptions of those members used.
   */
  protected onSubscriptionsRemoved?(former: readonly Member[]): void;

  /** Writes the member's metadata if it has changed. */
  updateMember(memberId: string, member: Member): void {
    const former = this.#group.members.get(memberId);
    if (isDeepStrictEqual(former, member)) return;
    this.setMember(memberId, member);
    if (former) this.onSubscriptionsRemoved?.([former]);
  }

  /** Removes members and increases the group epoch, so the next target assignment gives their partitions to others. */
  removeMembers(removals: readonly Removal[]): void {
    for (const removal of removals) this.causes.push(removal);
    const memberIds = [...new Set(removals.map(({ member }) => member.memberId))];
    const former = memberIds.flatMap((memberId) => this.#group.members.get(memberId) ?? []);
    for (const memberId of memberIds) this.#deleteMember(memberId);
    this.onSubscriptionsRemoved?.(former);
    this.setGroupEpoch(this.#group.groupEpoch + 1, this.computeMetadataHash());
    if (this.#group.members.size === 0) this.setAssignmentEpoch(this.#group.groupEpoch, 0);
  }

  /** Moves a static member's metadata and assignments to its new member id. The group epoch does not change. */
  replaceStaticMember(oldId: string, newId: string): void {
    const member = this.#group.members.get(oldId);
    const target = this.#group.targetAssignment(oldId);
    const current = this.#group.currentAssignment(oldId);
    this.#deleteMember(oldId);
    this.setMember(newId, member ?? null);
    this.setTargetAssignment(newId, target);
    this.setCurrentAssignment(newId, { ...current, memberEpoch: 0, previousMemberEpoch: 0 });
  }

  /** Increases the group epoch if `isForced` is true, or if a subscribed topic was created, deleted or changed. */
  maybeBumpGroupEpoch(isForced: boolean): void {
    const metadataHash = this.computeMetadataHash();
    if (!isForced && metadataHash === this.#group.metadataHash) return;
    if (this.causes.length === 0) this.causes.push({ kind: 'topics-changed' });
    this.setGroupEpoch(this.#group.groupEpoch + 1, metadataHash);
  }

  /**
   * Computes a new target assignment if the group epoch is ahead of the assignment epoch and the assignment interval
   * has passed.
   */
  maybeUpdateTargetAssignment(): void {
    const { groupEpoch, assignmentEpoch, assignmentTimestampMs: lastMs } = this.#group;
    if (assignmentEpoch >= groupEpoch) return;
    const nowMs = this.context.scheduler.nowMs();
    const intervalMs = this.assignmentIntervalMs();
    if (intervalMs > 0 && lastMs > 0 && nowMs < lastMs + intervalMs) return;

    const targets = this.computeTargetAssignment();
    for (const memberId of this.#group.members.keys()) {
      const target = targets.get(memberId) ?? EMPTY_ASSIGNMENT;
      if (!isDeepStrictEqual(target, this.#group.targetAssignments.get(memberId)))
        this.setTargetAssignment(memberId, target);
    }
    this.setAssignmentEpoch(groupEpoch, nowMs);
  }

  toDecision(): GroupDecision {
    const settled = (error: unknown): undefined => {
      if (!error) this.report();
    };
    return { records: this.records, reply: undefined, settled };
  }

  /** Reports the decision's causes, and whether it has ended a rebalance. Call this once its records are committed. */
  report(): void {
    const { context, group, records, causes } = this;
    const { events } = context;
    if (!events || records.length === 0) return;
    const reporting = { id: group.id, context };
    for (const cause of causes) events.onRebalanceCause(reporting, cause);
    const { state, groupEpoch: generation, members } = group;
    if (state === 'Stable' || state === 'Empty')
      events.onSettled(reporting, {
        generation,
        memberCount: members.size,
        topics: group.subscribedTopics(),
      });
  }

  computeMetadataHash(): bigint {
    return this.context.topics.computeGroupHash(this.#group.subscribedTopics());
  }

  protected append(record: GroupMetadataRecord): void {
    if (this.#group === this.original) this.#group = this.original.copy();
    this.records.push(record);
    this.#group.apply(record);
  }

  #deleteMember(memberId: string): void {
    this.setCurrentAssignment(memberId, null);
    this.setTargetAssignment(memberId, null);
    this.setMember(memberId, null);
  }
}
