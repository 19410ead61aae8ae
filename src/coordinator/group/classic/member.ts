import { classicAssignment } from '../../../protocol/classic-assignment.ts';
import { ErrorCode } from '../../../protocol/errors.ts';
import type { Init } from '../../../protocol/codec/schema.ts';
import type { JoinGroupRequest, JoinGroupResponse } from '../../../protocol/messages/join-group.ts';
import type { SyncGroupResponse } from '../../../protocol/messages/sync-group.ts';
import type { Answer } from '../context.ts';
import type { Session } from '../session.ts';

export type JoinReply = Init<JoinGroupResponse>;
export type SyncReply = Init<SyncGroupResponse>;

/** What a member states anew with each join. */
export type Terms = Readonly<Pick<JoinGroupRequest, 'protocols' | 'sessionTimeoutMs' | 'rebalanceTimeoutMs'>>;

export interface Identity {
  readonly memberId: string;
  /** Set for a static member, which keeps its place across restarts. */
  readonly groupInstanceId: string | null;
}

export interface Client {
  readonly clientId: string;
  readonly clientHost: string;
}

export const NO_BYTES = Buffer.alloc(0);

/** A place for one call that waits for the rest of the group. */
class Parked<Reply extends { readonly errorCode?: number }> {
  #answer: Answer<Reply> | undefined;

  get isWaiting(): boolean {
    return this.#answer !== undefined;
  }

  holds(answer: Answer<Reply>): boolean {
    return this.#answer === answer;
  }

  /** A call that waits already is sent away: left unanswered, it would block its connection for good. */
  park(answer: Answer<Reply>): void {
    this.answer({ errorCode: ErrorCode.REBALANCE_IN_PROGRESS } as Reply);
    this.#answer = answer;
  }

  answer(reply: Reply): void {
    const answer = this.#answer;
    this.#answer = undefined;
    answer?.(reply);
  }
}

export class Member implements Identity {
  /** A static member gets a new one each time that it returns. Only the roster changes it. */
  memberId: string;
  readonly groupInstanceId: string | null;
  readonly client: Client;
  readonly session: Session;
  readonly join = new Parked<JoinReply>();
  readonly sync = new Parked<SyncReply>();
  terms: Terms;
  assignment: Buffer = NO_BYTES;
  /** Not yet part of any generation. */
  isNew = false;
  /** Part of this generation, and has not asked for its assignment. */
  owesSync = false;

  constructor(identity: Identity, client: Client, terms: Terms, session: Session) {
    this.memberId = identity.memberId;
    this.groupInstanceId = identity.groupInstanceId;
    this.client = client;
    this.terms = terms;
    this.session = session;
  }

  /** Opaque to the broker. Undefined if the member does not offer that protocol. */
  metadata(protocolName: string | null): Buffer | undefined {
    return this.terms.protocols.find(({ name }) => name === protocolName)?.metadata;
  }

  /** With `isReloaded`, the member had this assignment under an earlier coordinator. */
  assign(
    assignment: Buffer,
    group: { readonly protocolType: string; readonly protocolName: string | null },
    isReloaded: boolean,
  ): void {
    this.assignment = assignment;
    const { outstanding } = this.session;
    if (group.protocolType === 'consumer')
      outstanding?.assign(classicAssignment(assignment), isReloaded, group.protocolName ?? '');
    else if (assignment.length > 0) outstanding?.assignOpaque();
  }

  renewSession(): void {
    this.session.renew(this.terms.sessionTimeoutMs);
  }

  /** A member cannot heartbeat while its call is parked, so its session starts again with the answer. */
  answerSync(reply: SyncReply): void {
    if (!this.sync.isWaiting) return;
    if (reply.errorCode === ErrorCode.REBALANCE_IN_PROGRESS) this.session.isCalledBack = true;
    this.sync.answer(reply);
    this.renewSession();
  }

  refuseCalls(errorCode: number, memberId: string): void {
    this.join.answer({ errorCode, memberId });
    this.sync.answer({ errorCode });
  }
}
