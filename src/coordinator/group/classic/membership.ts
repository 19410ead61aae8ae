/**
 * The rebalance state machine of a classic group.
 *
 *   Empty ──join──▶ PreparingRebalance ──all joined──▶ CompletingRebalance ──leader synced──▶ Stable
 *     ▲                 │        ▲                              │                               │
 *     └───no members────┘        └────── a member joins, leaves or changes its protocols ───────┘
 *
 * In the join phase (PreparingRebalance), each JoinGroup waits until all members have joined or the rebalance timeout
 * passes. The next generation then starts. In the sync phase (CompletingRebalance), each SyncGroup waits until the
 * leader's assignment is in the log.
 *
 * As in Kafka, the group is written to the log only when it is created, gets an assignment, replaces a static member or
 * becomes empty. All other changes happen in memory. After a failover, the new coordinator starts from the last
 * record, and members that had moved on to a later generation rejoin.
 */
import type { Peer } from '../../../network/peer.ts';
import { ErrorCode } from '../../../protocol/errors.ts';
import type { GroupMetadataValue } from '../../../protocol/messages/group-records.ts';
import { timestampToNumber } from '../../runtime/record-codec.ts';
import type { OptionalDecision, GroupContext } from '../context.ts';
import { Deadline } from '../deadline.ts';
import type { RebalanceCause } from '../events.ts';
import type { ClientInfo, MemberIdentity } from '../member-identity.ts';
import type { Offsets } from '../offsets.ts';
import { Session } from '../session.ts';
import { lostConnection, rebalanceTimeout, sessionTimeout, topicsFingerprint } from './causes.ts';
import { MemberTable } from './member-table.ts';
import { ClassicMember, type JoinSettings, NO_BYTES } from './member.ts';
import { decodeSubscribedTopics, selectProtocol } from './protocols.ts';
import { type ClassicGroupState, type ClassicGroupView, groupMetadataRecord, joinResponse } from './views.ts';

/**
 * A new member's JoinGroup waits at most this long. The member cannot heartbeat yet, so the group cannot tell whether
 * its client is still alive.
 */
const NEW_MEMBER_JOIN_TIMEOUT_MS = 300_000;
/** Clients choose the rebalance timeout. This minimum keeps a timeout of 0 from causing a busy loop. */
const MIN_JOIN_RETRY_MS = 100;
/**
 * A rebalance checks at this interval whether it can remove a disconnected member, which requires that all the records
 * the member fetched are committed. That can happen without a request from the member, as when a transaction commits.
 */
const DISCONNECTED_CHECK_MS = 250;

/**
 * Returns true if the dev profile may remove the member before its session timeout (see `Session.isAbandoned`). A
 * static member is never removed early, because its next process takes over its assignment.
 */
const canRemoveEarly = ({ groupInstanceId, session }: ClassicMember): boolean =>
  groupInstanceId === null && session.isAbandoned;

export class ClassicMembership implements ClassicGroupView {
  readonly id: string;
  readonly context: GroupContext;
  readonly members = new MemberTable((memberId) => this.context.events?.onMemberRemoved(this, memberId));
  /** The protocol type is empty until the first member joins. The group keeps it after the last member leaves. */
  protocolType = '';
  /** The members' protocol metadata at the start of the current generation. It is undefined before the first one. */
  #subscriptions: readonly Buffer[] | undefined;
  /** The subscribed topics as they were when the group last became Stable. Only `GroupEvents` needs this. */
  #topicsFingerprint: string | undefined;
  #protocolName: string | null = null;
  #generationId = 0;
  #state: ClassicGroupState = 'Empty';
  #stateTimestampMs: number;
  /** The deadline for the JoinGroup requests in the join phase, and for the SyncGroup requests after it. */
  readonly #phaseDeadline: Deadline;
  /** The initial delay is set while an empty group's first rebalance waits for more members to join (KIP-134). */
  #initialDelay: { remainingMs: number; hasNewMember: boolean } | undefined;
  /** This timer runs while a rebalance waits for a disconnected member. */
  readonly #disconnectedCheck: Deadline;
  readonly #offsets: Offsets;

  constructor(id: string, context: GroupContext, offsets: Offsets) {
    this.id = id;
    this.context = context;
    this.#offsets = offsets;
    this.#stateTimestampMs = context.scheduler.nowMs();
    this.#phaseDeadline = new Deadline(context.scheduler, () =>
      this.#state === 'PreparingRebalance' ? this.#onJoinTimeout() : this.#onSyncTimeout(),
    );
    this.#disconnectedCheck = new Deadline(context.scheduler, () => this.#checkDisconnectedMembers());
  }

  get state(): ClassicGroupState {
    return this.#state;
  }

  get stateTimestampMs(): number {
    return this.#stateTimestampMs;
  }

  get isInInitialDelay(): boolean {
    return this.#initialDelay !== undefined;
  }

  get generationId(): number {
    return this.#generationId;
  }

  get protocolName(): string | null {
    return this.#protocolName;
  }

  close(errorCode: number): void {
    this.#transitionTo('Dead');
    this.#phaseDeadline.cancel();
    this.#disconnectedCheck.cancel();
    this.members.clear(errorCode);
  }

  /** Reserves a member id until its client joins with it or `timeoutMs` passes (KIP-394). */
  addPendingMember(memberId: string, timeoutMs: number, peer: Peer): void {
    const onExpired = (): OptionalDecision => {
      this.members.removePending(memberId);
      return this.maybeCompleteJoin();
    };
    const session = new Session(this.context, { onExpired, onDisconnected: () => this.maybeCompleteJoin() });
    session.renew(timeoutMs);
    session.trackConnection(peer);
    this.members.addPending(memberId, session);
  }

  addNewMember(identity: MemberIdentity, client: ClientInfo, settings: JoinSettings): ClassicMember {
    const member = this.#addMember(identity, client, settings);
    member.isNew = true;
    member.session.renew(NEW_MEMBER_JOIN_TIMEOUT_MS);
    if (this.#initialDelay) this.#initialDelay.hasNewMember = true;
    return member;
  }

  /** Returns the topics that the members subscribed to at the start of the current generation. */
  subscribedTopics(): ReadonlySet<string> | undefined {
    if (this.protocolType !== 'consumer' || !this.#subscriptions) return undefined;
    return decodeSubscribedTopics(this.#subscriptions);
  }

  haveTopicsChanged(): boolean {
    if (this.#topicsFingerprint === undefined || this.#state !== 'Stable') return false;
    return this.#topicsFingerprint !== topicsFingerprint(this.subscribedTopics() ?? [], this.context.image);
  }

  reportCause(cause: RebalanceCause): void {
    this.context.events?.onRebalanceCause(this, cause);
  }

  reportSettled(): void {
    const { events, image } = this.context;
    if (!events) return;
    const topics = this.subscribedTopics() ?? [];
    this.#topicsFingerprint = topicsFingerprint(topics, image);
    events.onSettled(this, { generation: this.#generationId, memberCount: this.members.size, topics });
  }

  /**
   * Starts the join phase unless the group is already in it, and completes the phase if all members have joined. The
   * caller passes the cause, unless it has reported it already.
   */
  maybePrepareRebalance(cause?: RebalanceCause): OptionalDecision {
    if (cause) this.reportCause(cause);
    if (this.#state !== 'PreparingRebalance') this.#prepareRebalance();
    return this.maybeCompleteJoin();
  }

  /** Starts the next generation if the group is in the join phase and has no member left to wait for. */
  maybeCompleteJoin(): OptionalDecision {
    if (this.#state !== 'PreparingRebalance') return undefined;
    for (const [memberId, session] of this.members.pending) {
      if (session.isAbandoned) this.members.removePending(memberId);
    }
    // A member whose client has gone (see `Session.isAbandoned`) is removed even if it has joined. Otherwise the next
    // generation would wait for its SyncGroup.
    this.#removeMembers(canRemoveEarly, lostConnection);
    this.#scheduleDisconnectedCheck();
    if (this.#initialDelay || this.members.pending.size > 0) return undefined;
    return this.members.all().every((member) => member.hasJoined) ? this.#completeJoin() : undefined;
  }

  /** Ends the sync phase. The leader's assignment must already be committed to the log. */
  transitionToStable(): void {
    this.#transitionTo('Stable');
    this.reportSettled();
  }

  /** Sets the group's state from its last record. Each member gets a full session timeout to send its next request. */
  protected restore(stored: GroupMetadataValue): void {
    this.protocolType = stored.protocolType;
    this.#protocolName = stored.protocol;
    this.#generationId = stored.generation;
    if (stored.protocolType !== '') this.#subscriptions = stored.members.map((each) => each.subscription);
    this.#state = stored.members.length > 0 ? 'Stable' : 'Empty';
    this.#stateTimestampMs = timestampToNumber(stored.currentStateTimestamp);
    for (const each of stored.members) {
      const { clientId, clientHost, sessionTimeout, rebalanceTimeout } = each;
      const settings = {
        protocols: [{ name: stored.protocol ?? '', metadata: each.subscription }],
        sessionTimeoutMs: sessionTimeout,
        rebalanceTimeoutMs: rebalanceTimeout === -1 ? sessionTimeout : rebalanceTimeout,
      };
      const member = this.#addMember(each, { clientId, clientHost }, settings);
      member.setAssignment(each.assignment, this, true);
      member.renewSession();
      member.session.markLoadedFromLog();
      if (member.memberId === stored.leader) this.members.leader = member;
    }
    if (this.members.size > this.context.config.get('group.max.size')) this.#prepareRebalance();
  }

  #transitionTo(state: ClassicGroupState): void {
    this.#state = state;
    this.#stateTimestampMs = this.context.scheduler.nowMs();
  }

  #rebalanceTimeoutMs(): number {
    return this.members.all().reduce((max, { settings }) => Math.max(max, settings.rebalanceTimeoutMs), 0);
  }

  #addMember(identity: MemberIdentity, client: ClientInfo, settings: JoinSettings): ClassicMember {
    const session = new Session(
      this.context,
      { onExpired: () => this.#onSessionExpired(member), onDisconnected: () => this.#onMemberDisconnected() },
      { clientId: () => client.clientId, committedOffsets: () => this.#offsets.forGroup(this.id) },
    );
    const member: ClassicMember = new ClassicMember(identity, client, settings, session);
    this.members.add(member);
    return member;
  }

  /** Removes the members that match, and returns true if there were any. */
  #removeMembers(
    matches: (member: ClassicMember) => boolean,
    cause: (member: ClassicMember) => RebalanceCause,
  ): boolean {
    const removed = this.members.all().filter(matches);
    for (const member of removed) {
      this.reportCause(cause(member));
      this.members.remove(member);
    }
    return removed.length > 0;
  }

  #prepareRebalance(): void {
    for (const member of this.members.all()) {
      member.isSyncPending = false;
      if (this.#state !== 'CompletingRebalance') continue;
      member.assignment = NO_BYTES;
      member.completeSync({ errorCode: ErrorCode.REBALANCE_IN_PROGRESS });
    }
    if (this.#state === 'Empty') {
      const delayMs = this.context.config.get('group.initial.rebalance.delay.ms');
      this.#initialDelay = { remainingMs: this.#rebalanceTimeoutMs() - delayMs, hasNewMember: false };
      this.#phaseDeadline.set(delayMs);
    } else {
      this.#phaseDeadline.set(this.#rebalanceTimeoutMs());
    }
    this.#transitionTo('PreparingRebalance');
  }

  #completeJoin(): OptionalDecision {
    this.#initialDelay = undefined;
    const timeoutMs = this.#rebalanceTimeoutMs();
    this.#removeMembers(
      (member) => !member.hasJoined && member.groupInstanceId === null,
      (member) => rebalanceTimeout(member, timeoutMs),
    );
    if (this.members.size === 0) return this.#transitionToEmpty();

    const members = this.members.all();
    const leader = this.members.leader?.hasJoined
      ? this.members.leader
      : members.find((each) => each.hasJoined);
    if (!leader) {
      // Only static members remain, and none has rejoined. The group waits until one does or their sessions expire.
      this.#phaseDeadline.set(Math.max(this.#rebalanceTimeoutMs(), MIN_JOIN_RETRY_MS));
      return undefined;
    }

    this.#phaseDeadline.set(this.#rebalanceTimeoutMs());
    this.members.leader = leader;
    this.#generationId = (this.#generationId + 1) | 0;
    this.#protocolName = selectProtocol(members.map(({ settings }) => settings));
    this.#subscriptions = members.map((member) => member.metadata(this.#protocolName) ?? NO_BYTES);
    this.#transitionTo('CompletingRebalance');
    for (const member of members) {
      member.isNew = false;
      member.isSyncPending = true;
      member.renewSession();
      member.delayedJoin.complete(joinResponse(this, member));
    }
    return undefined;
  }

  #transitionToEmpty(): OptionalDecision {
    this.#phaseDeadline.cancel();
    this.#generationId = (this.#generationId + 1) | 0;
    this.#protocolName = null;
    this.#subscriptions = [];
    this.#transitionTo('Empty');
    this.reportSettled();
    return {
      records: [groupMetadataRecord(this)],
      reply: undefined,
      settled: (error) => {
        // A failed write is not retried. The next load brings the old members back, and their sessions then expire.
        if (error)
          this.context.logger.warn(
            { group: this.id, error: error.errorName },
            'Could not store an empty group',
          );
        return undefined;
      },
    };
  }

  /** Extends the initial delay if a member joined during it, up to the rebalance timeout. Otherwise the phase ends. */
  #onJoinTimeout(): OptionalDecision {
    const delay = this.#initialDelay;
    if (!delay?.hasNewMember || delay.remainingMs <= 0) return this.#completeJoin();
    const delayMs = Math.min(this.context.config.get('group.initial.rebalance.delay.ms'), delay.remainingMs);
    this.#initialDelay = { remainingMs: delay.remainingMs - delayMs, hasNewMember: false };
    this.#phaseDeadline.set(delayMs);
    return undefined;
  }

  #onSyncTimeout(): OptionalDecision {
    const timeoutMs = this.#rebalanceTimeoutMs();
    const hasRemoved = this.#removeMembers(
      (member) => member.isSyncPending,
      (member) => rebalanceTimeout(member, timeoutMs),
    );
    return hasRemoved ? this.maybePrepareRebalance() : undefined;
  }

  #onSessionExpired(member: ClassicMember): OptionalDecision {
    // A member cannot heartbeat while its JoinGroup or SyncGroup waits, so it is not removed during that wait. Only a
    // new member has a time limit for the wait.
    if (!member.isNew && (member.hasJoined || member.delayedSync.isWaiting)) return undefined;
    this.#removeMembers((each) => each === member, sessionTimeout);
    return this.maybePrepareRebalance();
  }

  /**
   * Handles a member's disconnect. If the member has already sent its SyncGroup, no rebalance starts, because the
   * member may reconnect and no other member waits for it.
   */
  #onMemberDisconnected(): OptionalDecision {
    const hasRemoved = this.#removeMembers(
      (member) => member.isSyncPending && canRemoveEarly(member),
      lostConnection,
    );
    this.#scheduleDisconnectedCheck();
    return hasRemoved ? this.maybePrepareRebalance() : this.maybeCompleteJoin();
  }

  #disconnectedMembersInRebalance(): ClassicMember[] {
    const isJoinPhase = this.#state === 'PreparingRebalance';
    return this.members
      .all()
      .filter(({ session, isSyncPending }) => session.isDisconnected && (isJoinPhase || isSyncPending));
  }

  #scheduleDisconnectedCheck(): void {
    if (this.#disconnectedMembersInRebalance().length > 0) this.#disconnectedCheck.set(DISCONNECTED_CHECK_MS);
  }

  #checkDisconnectedMembers(): OptionalDecision {
    for (const { session, memberId, groupInstanceId } of this.#disconnectedMembersInRebalance())
      session.warnIfDisconnected(this.id, memberId, groupInstanceId !== null);
    return this.#onMemberDisconnected();
  }
}
