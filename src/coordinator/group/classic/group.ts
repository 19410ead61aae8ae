/**
 * A classic group, and the phases of its rebalance.
 *
 *   Empty ──join──▶ PreparingRebalance ──all joined──▶ CompletingRebalance ──leader synced──▶ Stable
 *     ▲                 │        ▲                              │                               │
 *     └──nobody left────┘        └──────── a member comes, goes or changes its protocols ───────┘
 */
import type { Peer } from '../../../network/peer.ts';
import { ErrorCode } from '../../../protocol/errors.ts';
import type { GroupMetadataValue } from '../../../protocol/messages/group-records.ts';
import { timeOf } from '../../runtime/prefixed.ts';
import type { Effect, GroupContext } from '../context.ts';
import { Deadline } from '../deadline.ts';
import type { Offsets } from '../offsets.ts';
import type { ClassicGroupRecord } from '../records.ts';
import { Session } from '../session.ts';
import { groupTombstone } from '../tombstones.ts';
import { type Client, type Identity, Member, NO_BYTES, type Terms } from './member.ts';
import { electProtocol } from './protocols.ts';
import { Roster } from './roster.ts';
import { groupRecord, joinReply } from './views.ts';

export type GroupState = 'Empty' | 'PreparingRebalance' | 'CompletingRebalance' | 'Stable' | 'Dead';

/** How long a first join may stay parked. Its client may be long gone, and cannot heartbeat to show otherwise. */
const NEW_MEMBER_TIMEOUT_MS = 300_000;
/** Clients choose the rebalance timeout, and one of 0 must not make a waiting group spin. */
const SHORTEST_RETRY_MS = 100;
/** An absent member's work may end by no request of its own, as when a transaction commits its offsets. */
const ABSENCE_CHECK_MS = 250;

/** A static member keeps its place for its next process. */
const isReplaceable = ({ groupInstanceId, session }: Member): boolean =>
  groupInstanceId === null && session.isAbandoned;

export class ClassicGroup {
  readonly type = 'classic';
  readonly id: string;
  readonly context: GroupContext;
  readonly roster = new Roster();
  /** Empty for a group that has only ever stored offsets. It outlasts the members. */
  protocolType = '';
  #protocolName: string | null = null;
  #generation = 0;
  #subscriptions: readonly Buffer[] | undefined;
  #state: GroupState = 'Empty';
  #stateSinceMs: number;
  /** When the joins, and after them the syncs, must be in. */
  readonly #phaseEnd: Deadline;
  /** Set while a first rebalance waits for more members, so that starting many consumers takes only one. */
  #initialDelay: { leftMs: number; sawNewMember: boolean } | undefined;
  /** Runs while a rebalance waits for a member that is absent. */
  readonly #absenceCheck: Deadline;
  readonly #offsets: Offsets;

  constructor(id: string, context: GroupContext, offsets: Offsets) {
    this.#offsets = offsets;
    this.id = id;
    this.context = context;
    this.#stateSinceMs = context.scheduler.nowMs();
    this.#phaseEnd = new Deadline(context.scheduler, () => this.#onPhaseEnd());
    this.#absenceCheck = new Deadline(context.scheduler, () => this.#checkAbsent());
  }

  get state(): GroupState {
    return this.#state;
  }

  get stateSinceMs(): number {
    return this.#stateSinceMs;
  }

  get isInInitialDelay(): boolean {
    return this.#initialDelay !== undefined;
  }

  get generation(): number {
    return this.#generation;
  }

  get protocolName(): string | null {
    return this.#protocolName;
  }

  /** The members' metadata as the last generation began. Undefined before the first. */
  get subscriptions(): readonly Buffer[] | undefined {
    return this.#subscriptions;
  }

  tombstones(): ClassicGroupRecord[] {
    return [groupTombstone(this.id)];
  }

  /** Takes up where the group's last record left off. Every member gets a whole session to call again. */
  restore(stored: GroupMetadataValue): void {
    this.protocolType = stored.protocolType;
    this.#protocolName = stored.protocol;
    this.#generation = stored.generation;
    if (stored.protocolType !== '') this.#subscriptions = stored.members.map((each) => each.subscription);
    this.#state = stored.members.length > 0 ? 'Stable' : 'Empty';
    this.#stateSinceMs = timeOf(stored.currentStateTimestamp);
    for (const each of stored.members) {
      const { clientId, clientHost, sessionTimeout, rebalanceTimeout } = each;
      const terms = {
        protocols: [{ name: stored.protocol ?? '', metadata: each.subscription }],
        sessionTimeoutMs: sessionTimeout,
        rebalanceTimeoutMs: rebalanceTimeout === -1 ? sessionTimeout : rebalanceTimeout,
      };
      const member = this.#enrol(each, { clientId, clientHost }, terms);
      member.assign(each.assignment, this, true);
      member.renewSession();
      member.session.markReloaded();
      if (member.memberId === stored.leader) this.roster.leader = member;
    }
    if (this.roster.size > this.context.config.get('group.max.size'))
      this.#prepare('it has more members than group.max.size');
  }

  close(errorCode: number): void {
    this.#enter('Dead');
    this.#phaseEnd.cancel();
    this.#absenceCheck.cancel();
    this.roster.clear(errorCode);
  }

  /** Keeps a member id for the client that was just given it. */
  reserve(memberId: string, timeoutMs: number, peer: Peer): void {
    const expired = (): Effect => {
      this.roster.removePending(memberId);
      return this.advance();
    };
    const session = new Session(this.context, { expired, disconnected: () => this.advance() });
    session.renew(timeoutMs);
    session.seenOn(peer);
    this.roster.addPending(memberId, session);
  }

  admit(identity: Identity, client: Client, terms: Terms): Member {
    const member = this.#enrol(identity, client, terms);
    member.isNew = true;
    member.session.renew(NEW_MEMBER_TIMEOUT_MS);
    if (this.#initialDelay) this.#initialDelay.sawNewMember = true;
    return member;
  }

  /** Starts a rebalance, unless one is gathering joins already. */
  rebalance(reason: string): Effect {
    if (this.#state !== 'PreparingRebalance') this.#prepare(reason);
    return this.advance();
  }

  /** Starts the next generation if a rebalance has nobody left to wait for. */
  advance(): Effect {
    if (this.#state !== 'PreparingRebalance') return undefined;
    for (const [memberId, session] of this.roster.pending) {
      if (session.isAbandoned) this.roster.removePending(memberId);
    }
    // Also one that has joined: the new generation would only wait for its sync.
    this.#evict(isReplaceable, 'its connections closed');
    this.#watchAbsent();
    if (this.#initialDelay || this.roster.pending.size > 0) return undefined;
    return this.roster.members().every((member) => member.join.isWaiting) ? this.#endJoins() : undefined;
  }

  /** The leader's assignment is in the log. */
  stabilize(): void {
    this.#enter('Stable');
    this.context.logger.info(
      { group: this.id, generation: this.#generation, members: this.roster.size },
      'Group is stable',
    );
  }

  #enter(state: GroupState): void {
    this.#state = state;
    this.#stateSinceMs = this.context.scheduler.nowMs();
  }

  #rebalanceTimeoutMs(): number {
    return this.roster.members().reduce((most, { terms }) => Math.max(most, terms.rebalanceTimeoutMs), 0);
  }

  #enrol(identity: Identity, client: Client, terms: Terms): Member {
    const session = new Session(
      this.context,
      { expired: () => this.#onExpired(member), disconnected: () => this.#onDisconnected() },
      { clientId: () => client.clientId, committed: () => this.#offsets.of(this.id) },
    );
    const member: Member = new Member(identity, client, terms, session);
    this.roster.add(member);
    return member;
  }

  /** True if it removed anyone. */
  #evict(isOut: (member: Member) => boolean, reason: string): boolean {
    const evicted = this.roster.members().filter(isOut);
    for (const member of evicted) {
      this.context.logger.info({ group: this.id, member: member.memberId, reason }, 'Evicted a member');
      this.roster.remove(member);
    }
    return evicted.length > 0;
  }

  #prepare(reason: string): void {
    this.context.logger.debug({ group: this.id, reason }, 'Group is rebalancing');
    for (const member of this.roster.members()) {
      member.owesSync = false;
      if (this.#state !== 'CompletingRebalance') continue;
      member.assignment = NO_BYTES;
      member.answerSync({ errorCode: ErrorCode.REBALANCE_IN_PROGRESS });
    }
    if (this.#state === 'Empty') {
      const delayMs = this.context.config.get('group.initial.rebalance.delay.ms');
      this.#initialDelay = { leftMs: this.#rebalanceTimeoutMs() - delayMs, sawNewMember: false };
      this.#phaseEnd.set(delayMs);
    } else {
      this.#phaseEnd.set(this.#rebalanceTimeoutMs());
    }
    this.#enter('PreparingRebalance');
  }

  #endJoins(): Effect {
    const { roster } = this;
    this.#initialDelay = undefined;
    this.#evict(
      (member) => !member.join.isWaiting && member.groupInstanceId === null,
      'it did not join again within the rebalance timeout',
    );
    if (roster.size === 0) return this.#becomeEmpty();

    const members = roster.members();
    const leader = roster.leader?.join.isWaiting ? roster.leader : members.find(({ join }) => join.isWaiting);
    if (!leader) {
      // Only absent static members are left. One of them returns, or their sessions run out.
      this.#phaseEnd.set(Math.max(this.#rebalanceTimeoutMs(), SHORTEST_RETRY_MS));
      return undefined;
    }

    this.#phaseEnd.set(this.#rebalanceTimeoutMs());
    roster.leader = leader;
    this.#generation = (this.#generation + 1) | 0;
    this.#protocolName = electProtocol(members);
    this.#subscriptions = members.map((member) => member.metadata(this.#protocolName) ?? NO_BYTES);
    this.#enter('CompletingRebalance');
    for (const member of members) {
      member.isNew = false;
      member.owesSync = true;
      member.renewSession();
      member.join.answer(joinReply(this, member));
    }
    return undefined;
  }

  #becomeEmpty(): Effect {
    this.#phaseEnd.cancel();
    this.#generation = (this.#generation + 1) | 0;
    this.#protocolName = null;
    this.#subscriptions = [];
    this.#enter('Empty');
    return {
      records: [groupRecord(this)],
      reply: undefined,
      settled: (error) => {
        // The old members would come back at the next start, and leave again when their sessions end.
        if (error)
          this.context.logger.warn(
            { group: this.id, error: error.errorName },
            'Could not store an empty group',
          );
        return undefined;
      },
    };
  }

  #onPhaseEnd(): Effect {
    if (this.#state !== 'PreparingRebalance') {
      const evicted = this.#evict(
        (member) => member.owesSync,
        'it did not sync within the rebalance timeout',
      );
      return evicted ? this.rebalance('a member did not sync') : undefined;
    }
    const delay = this.#initialDelay;
    if (!delay?.sawNewMember || delay.leftMs <= 0) return this.#endJoins();
    const delayMs = Math.min(this.context.config.get('group.initial.rebalance.delay.ms'), delay.leftMs);
    this.#initialDelay = { leftMs: delay.leftMs - delayMs, sawNewMember: false };
    this.#phaseEnd.set(delayMs);
    return undefined;
  }

  #onExpired(member: Member): Effect {
    if (!member.isNew && (member.join.isWaiting || member.sync.isWaiting)) return undefined;
    this.#evict((each) => each === member, 'its session timed out');
    return this.rebalance('a session timed out');
  }

  /** A settled group is left alone: the member may only be reconnecting, and nobody waits for it. */
  #onDisconnected(): Effect {
    const evicted = this.#evict(
      (member) => member.owesSync && isReplaceable(member),
      'its connections closed',
    );
    this.#watchAbsent();
    return evicted ? this.rebalance('a member went away before its sync') : this.advance();
  }

  #awaitedAbsent(): Member[] {
    const isJoinDue = this.#state === 'PreparingRebalance';
    return this.roster
      .members()
      .filter(({ session, owesSync }) => session.isAbsent && (isJoinDue || owesSync));
  }

  #watchAbsent(): void {
    if (this.#awaitedAbsent().length > 0) this.#absenceCheck.set(ABSENCE_CHECK_MS);
  }

  #checkAbsent(): Effect {
    for (const { session, memberId, groupInstanceId } of this.#awaitedAbsent())
      session.reportIfAbsent(this.id, memberId, groupInstanceId !== null);
    return this.#onDisconnected();
  }
}
