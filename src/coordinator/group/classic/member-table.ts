import { ErrorCode } from '../../../protocol/errors.ts';
import type { MemberIdentity } from '../member-identity.ts';
import type { Session } from '../session.ts';
import type { ClassicMember } from './member.ts';

/** The members, the pending members and the leader of a classic group. */
export class MemberTable {
  /** The leader is always one of the members. It is undefined only if the group has no members. */
  leader: ClassicMember | undefined;
  readonly #byMemberId = new Map<string, ClassicMember>();
  readonly #byInstanceId = new Map<string, ClassicMember>();
  readonly #pending = new Map<string, Session>();
  readonly #onMemberIdRemoved: (memberId: string) => void;

  constructor(onMemberIdRemoved: (memberId: string) => void) {
    this.#onMemberIdRemoved = onMemberIdRemoved;
  }

  get size(): number {
    return this.#byMemberId.size;
  }

  /** The member ids that clients have received with MEMBER_ID_REQUIRED and have not joined with yet (KIP-394). */
  get pending(): ReadonlyMap<string, Session> {
    return this.#pending;
  }

  /** Returns a copy, so the caller may remove members while it iterates. */
  all(): ClassicMember[] {
    return [...this.#byMemberId.values()];
  }

  get(memberId: string): ClassicMember | undefined {
    return this.#byMemberId.get(memberId);
  }

  getStatic(groupInstanceId: string | null): ClassicMember | undefined {
    return groupInstanceId === null ? undefined : this.#byInstanceId.get(groupInstanceId);
  }

  /** Returns the member that a request names, or an error code if that member is unknown or fenced. */
  validate({ memberId, groupInstanceId }: MemberIdentity): ClassicMember | number {
    const member = groupInstanceId === null ? this.get(memberId) : this.getStatic(groupInstanceId);
    if (!member) return ErrorCode.UNKNOWN_MEMBER_ID;
    return member.memberId === memberId ? member : ErrorCode.FENCED_INSTANCE_ID;
  }

  add(member: ClassicMember): void {
    this.removePending(member.memberId);
    this.#byMemberId.set(member.memberId, member);
    if (member.groupInstanceId !== null) this.#byInstanceId.set(member.groupInstanceId, member);
    this.leader ??= member;
  }

  changeMemberId(member: ClassicMember, memberId: string): void {
    this.#byMemberId.delete(member.memberId);
    this.#onMemberIdRemoved(member.memberId);
    member.memberId = memberId;
    this.#byMemberId.set(memberId, member);
  }

  remove(member: ClassicMember): void {
    member.session.close();
    member.failDelayedRequests(ErrorCode.UNKNOWN_MEMBER_ID, '');
    this.#byMemberId.delete(member.memberId);
    this.#onMemberIdRemoved(member.memberId);
    if (member.groupInstanceId !== null) this.#byInstanceId.delete(member.groupInstanceId);
    if (this.leader === member) this.leader = this.#byMemberId.values().next().value;
  }

  addPending(memberId: string, session: Session): void {
    this.#pending.set(memberId, session);
  }

  /** Returns false if the member id was not pending. */
  removePending(memberId: string): boolean {
    this.#pending.get(memberId)?.close();
    return this.#pending.delete(memberId);
  }

  /** Removes all members, closes their sessions, and fails their waiting requests with `errorCode`. */
  clear(errorCode: number): void {
    for (const member of this.all()) {
      member.failDelayedRequests(errorCode, member.memberId);
      this.remove(member);
    }
    for (const memberId of this.#pending.keys()) this.removePending(memberId);
  }
}
