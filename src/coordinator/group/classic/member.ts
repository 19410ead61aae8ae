import { decodeClassicAssignment } from '../../../protocol/classic-assignment.ts';
import { ErrorCode } from '../../../protocol/errors.ts';
import type { JoinGroupRequest } from '../../../protocol/messages/join-group.ts';
import type { ResponseCallback } from '../context.ts';
import type { CausingMember } from '../events.ts';
import type { JoinResponse, SyncResponse } from '../group.ts';
import type { ClientInfo, MemberIdentity } from '../member-identity.ts';
import type { Session } from '../session.ts';

/** The settings that a member sends again in each JoinGroup. */
export type JoinSettings = Readonly<
  Pick<JoinGroupRequest, 'protocols' | 'sessionTimeoutMs' | 'rebalanceTimeoutMs'>
>;

export const NO_BYTES = Buffer.alloc(0);

/** Holds at most one request of a member while that request waits for the rest of the group. */
class DelayedResponse<Response extends { readonly errorCode?: number }> {
  #respond: ResponseCallback<Response> | undefined;

  get isWaiting(): boolean {
    return this.#respond !== undefined;
  }

  holds(respond: ResponseCallback<Response>): boolean {
    return this.#respond === respond;
  }

  /**
   * Makes a request wait for its response. An earlier request that is still waiting gets REBALANCE_IN_PROGRESS, because
   * without a response it would block its connection.
   */
  hold(respond: ResponseCallback<Response>): void {
    this.complete({ errorCode: ErrorCode.REBALANCE_IN_PROGRESS } as Response);
    this.#respond = respond;
  }

  complete(response: Response): void {
    const respond = this.#respond;
    this.#respond = undefined;
    respond?.(response);
  }
}

/** A member of a classic group. This matches Kafka's `ClassicGroupMember`. */
export class ClassicMember implements MemberIdentity {
  /** A static member gets a new id each time its process restarts. Only `MemberTable.changeMemberId` may change it. */
  memberId: string;
  readonly groupInstanceId: string | null;
  readonly client: ClientInfo;
  readonly session: Session;
  readonly delayedJoin = new DelayedResponse<JoinResponse>();
  readonly delayedSync = new DelayedResponse<SyncResponse>();
  settings: JoinSettings;
  assignment: Buffer = NO_BYTES;
  /** True until the member is part of its first generation. */
  isNew = false;
  /** True if the member is part of the current generation and has not sent its SyncGroup yet. */
  isSyncPending = false;

  constructor(identity: MemberIdentity, client: ClientInfo, settings: JoinSettings, session: Session) {
    this.memberId = identity.memberId;
    this.groupInstanceId = identity.groupInstanceId;
    this.client = client;
    this.settings = settings;
    this.session = session;
  }

  get hasJoined(): boolean {
    return this.delayedJoin.isWaiting;
  }

  identify(): CausingMember {
    return { memberId: this.memberId, groupInstanceId: this.groupInstanceId, clientId: this.client.clientId };
  }

  /** Returns the bytes that the member sent for a protocol, or undefined if it does not support that protocol. */
  metadata(protocolName: string | null): Buffer | undefined {
    return this.settings.protocols.find(({ name }) => name === protocolName)?.metadata;
  }

  /** Sets the assignment. `isLoadedFromLog` is true if the member already received it from an earlier coordinator. */
  setAssignment(
    assignment: Buffer,
    group: { readonly protocolType: string; readonly protocolName: string | null },
    isLoadedFromLog: boolean,
  ): void {
    this.assignment = assignment;
    const { outstandingWork } = this.session;
    if (group.protocolType === 'consumer')
      outstandingWork?.setAssignment(
        decodeClassicAssignment(assignment),
        isLoadedFromLog,
        group.protocolName ?? '',
      );
    else if (assignment.length > 0) outstandingWork?.setOpaqueAssignment();
  }

  renewSession(): void {
    this.session.renew(this.settings.sessionTimeoutMs);
  }

  /** A member cannot heartbeat while its SyncGroup waits, so its session restarts when the response is sent. */
  completeSync(response: SyncResponse): void {
    if (!this.delayedSync.isWaiting) return;
    if (response.errorCode === ErrorCode.REBALANCE_IN_PROGRESS) this.session.isRejoinExpected = true;
    this.delayedSync.complete(response);
    this.renewSession();
  }

  failDelayedRequests(errorCode: number, memberId: string): void {
    this.delayedJoin.complete({ errorCode, memberId });
    this.delayedSync.complete({ errorCode });
  }
}
