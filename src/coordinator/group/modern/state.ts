/**
 * The stored state of a group whose coordinator computes the assignment (KIP-848). Three kinds of epoch drive it:
 *
 *   group epoch       increases when the members, their subscriptions or the subscribed topics change
 *   assignment epoch  is the group epoch for which the target assignment was computed
 *   member epoch      is the assignment epoch that one member has reached
 *
 * The group is stable when all of them are equal and no member waits for a partition.
 */
import { setOrDelete } from '../../../host/set-or-delete.ts';
import type { CausingMember } from '../events.ts';
import type { GroupMetadataRecord } from '../record-types.ts';
import { type Assignment, EMPTY_ASSIGNMENT } from './assignment.ts';
import { type CurrentAssignment, MemberState, type ModernMember, NEW_MEMBER_ASSIGNMENT } from './member.ts';

export const INITIAL_EPOCH = 1;

/**
 * Only `apply` changes this state. After compaction the records can be replayed in any order, so applying one must
 * not depend on another having been applied.
 */
export abstract class ModernGroupState<Member extends ModernMember = ModernMember> {
  readonly id: string;
  groupEpoch = INITIAL_EPOCH;
  /** The hash of the subscribed topics at the time the group epoch was last increased. */
  metadataHash = 0n;
  assignmentEpoch = INITIAL_EPOCH;
  /** The time at which the target assignment was computed, or 0 if the next one may be computed at once. */
  assignmentTimestampMs = 0;
  members = new Map<string, Member>();
  targetAssignments = new Map<string, Assignment>();
  currentAssignments = new Map<string, CurrentAssignment>();
  /** This index is built from `members` when it is first needed. */
  #memberIdByInstanceId: Map<string | null, string> | undefined;

  constructor(id: string) {
    this.id = id;
  }

  abstract get state(): string;
  abstract apply(record: GroupMetadataRecord): void;
  /** Returns a copy to which records can be applied without changing this state. */
  abstract copy(): this;
  /** Returns the names of all subscribed topics, including those that do not exist. */
  abstract subscribedTopics(): ReadonlySet<string>;
  /** Returns the names of the topics that a member subscribes to, whether or not they exist. */
  abstract memberTopics(member: Member): ReadonlySet<string>;

  identify(memberId: string): CausingMember {
    const { instanceId = null, clientId = '' } = this.members.get(memberId) ?? {};
    return { memberId, groupInstanceId: instanceId, clientId };
  }

  /**
   * Returns the id of the member with this instance id. It checks `likelyId` first, to avoid building a map of all
   * members by instance id.
   */
  staticMemberId(instanceId: string | null, likelyId = ''): string | undefined {
    if (instanceId === null) return undefined;
    if (this.members.get(likelyId)?.instanceId === instanceId) return likelyId;
    this.#memberIdByInstanceId ??= new Map([...this.members].map(([id, member]) => [member.instanceId, id]));
    return this.#memberIdByInstanceId.get(instanceId);
  }

  targetAssignment(memberId: string): Assignment {
    return this.targetAssignments.get(memberId) ?? EMPTY_ASSIGNMENT;
  }

  currentAssignment(memberId: string): CurrentAssignment {
    return this.currentAssignments.get(memberId) ?? NEW_MEMBER_ASSIGNMENT;
  }

  /** Returns true if the member has reached its target assignment. */
  isReconciled(memberId: string): boolean {
    const { state, memberEpoch } = this.currentAssignment(memberId);
    return state === MemberState.STABLE && memberEpoch === this.assignmentEpoch;
  }

  protected applyMember(memberId: string, member: Member | null): void {
    this.#memberIdByInstanceId = undefined;
    setOrDelete(this.members, memberId, member);
  }

  /** Copies the fields of this base class into `copy`. A subclass calls this from its `copy` method. */
  protected copyInto(copy: this): this {
    return Object.assign(copy, this, {
      members: new Map(this.members),
      targetAssignments: new Map(this.targetAssignments),
      currentAssignments: new Map(this.currentAssignments),
    });
  }
}
