import { ErrorCode } from '../../../protocol/errors.ts';
import type { Session } from '../session.ts';
import type { Identity, Member } from './member.ts';

/** Who is in a classic group. */
export class Roster {
  /** One of the members, whenever there are any. */
  leader: Member | undefined;
  readonly #byMemberId = new Map<string, Member>();
  readonly #byInstanceId = new Map<string, Member>();
  readonly #pending = new Map<string, Session>();

  get size(): number {
    return this.#byMemberId.size;
  }

  /** Member ids that were given out, and have not come back in a join yet. */
  get pending(): ReadonlyMap<string, Session> {
    return this.#pending;
  }

  /** A copy, so members may be removed on the way through it. */
  members(): Member[] {
    return [...this.#byMemberId.values()];
  }

  member(memberId: string): Member | undefined {
    return this.#byMemberId.get(memberId);
  }

  staticMember(groupInstanceId: string | null): Member | undefined {
    return groupInstanceId === null ? undefined : this.#byInstanceId.get(groupInstanceId);
  }

  /** The member that a request speaks for, or an error code. */
  identify({ memberId, groupInstanceId }: Identity): Member | number {
    const member = groupInstanceId === null ? this.member(memberId) : this.staticMember(groupInstanceId);
    if (!member) return ErrorCode.UNKNOWN_MEMBER_ID;
    return member.memberId === memberId ? member : ErrorCode.FENCED_INSTANCE_ID;
  }

  add(member: Member): void {
    this.removePending(member.memberId);
    this.#byMemberId.set(member.memberId, member);
    if (member.groupInstanceId !== null) this.#byInstanceId.set(member.groupInstanceId, member);
    this.leader ??= member;
  }

  rename(member: Member, memberId: string): void {
    this.#byMemberId.delete(member.memberId);
    member.memberId = memberId;
    this.#byMemberId.set(memberId, member);
  }

  remove(member: Member): void {
    member.session.end();
    member.refuseCalls(ErrorCode.UNKNOWN_MEMBER_ID, '');
    this.#byMemberId.delete(member.memberId);
    if (member.groupInstanceId !== null) this.#byInstanceId.delete(member.groupInstanceId);
    if (this.leader === member) this.leader = this.#byMemberId.values().next().value;
  }

  addPending(memberId: string, session: Session): void {
    this.#pending.set(memberId, session);
  }

  /** False if the id was not pending. */
  removePending(memberId: string): boolean {
    this.#pending.get(memberId)?.end();
    return this.#pending.delete(memberId);
  }

  /** Answers every parked call with the error, and lets go of timers and connections. */
  clear(errorCode: number): void {
    for (const member of this.members()) {
      member.refuseCalls(errorCode, member.memberId);
      this.remove(member);
    }
    for (const memberId of this.#pending.keys()) this.removePending(memberId);
  }
}
