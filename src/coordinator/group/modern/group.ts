import type { Peer } from '../../../network/peer.ts';
import type { OptionalDecision, GroupDecision } from '../context.ts';
import type { GroupStore, GroupSummary, MemberConnection, OffsetExpirationCondition } from '../group.ts';
import type { GroupMetadataRecord } from '../record-types.ts';
import { MemberTimers } from './member-timers.ts';
import type { ModernGroupState } from './state.ts';

const FENCE_RETRY_MS = 1000;

/**
 * The base class of the groups whose coordinator computes the assignment, like Kafka's `ModernGroup`. All the state of
 * such a group is in the log, and `stored` holds it. This class adds what exists only in memory: each member's session
 * and timers. It also implements the parts of the `Group` interface that do not depend on the group type.
 */
export abstract class ModernGroup<State extends ModernGroupState, Record extends GroupMetadataRecord> {
  readonly id: string;
  readonly stored: State;
  readonly groups: GroupStore;
  /**
   * The value of `TopicHashes.changeCount` when the stored metadata hash was last verified. While the count stays the
   * same, no topic has changed.
   */
  hashVerifiedAtChangeCount = -1;
  readonly #timers = new Map<string, MemberTimers>();
  /** The time at which the group's last record was applied, on the monotonic clock. */
  #lastChangeMs: number;
  /**
   * Caches whether the group is Stable until the next record is applied, because computing the state visits every
   * member.
   */
  #isStable: boolean | undefined;

  constructor(stored: State, groups: GroupStore) {
    this.id = stored.id;
    this.stored = stored;
    this.groups = groups;
    this.#lastChangeMs = groups.context.scheduler.monotonicMs();
  }

  abstract readonly protocolType: string;
  abstract get state(): string;
  /** Returns the decision that removes these members from the group. */
  abstract removeMembers(memberIds: readonly string[]): GroupDecision;
  protected abstract sessionTimeoutMs(memberId: string): number;
  /** Updates the timers after a record has been applied. It is not called during the load. */
  protected abstract onRecordApplied(record: Record): void;
  /** Starts the timers, other than the session, of a member that was loaded from the log. */
  protected abstract onMemberLoaded(memberId: string): void;

  /** The time for which the group has been stable without any change. It is 0 if the group is not stable. */
  get stableForMs(): number {
    this.#isStable ??= this.state === 'Stable';
    return this.#isStable ? this.groups.context.scheduler.monotonicMs() - this.#lastChangeMs : 0;
  }

  apply(record: Record, isLoading: boolean): void {
    this.stored.apply(record);
    if (isLoading) return;
    this.#lastChangeMs = this.groups.context.scheduler.monotonicMs();
    this.#isStable = undefined;
    this.onRecordApplied(record);
  }

  /** Gives each member a full session timeout to send its next heartbeat. */
  onLoaded(): void {
    for (const memberId of this.stored.members.keys()) {
      this.startTimers(memberId).markLoadedFromLog();
      this.onMemberLoaded(memberId);
    }
  }

  close(): void {
    for (const memberId of this.#timers.keys()) this.stopTimers(memberId);
  }

  subscribedTopics(): ReadonlySet<string> {
    return this.stored.subscribedTopics();
  }

  offsetExpirationCondition(): OffsetExpirationCondition {
    return { subscribedTopics: this.subscribedTopics() };
  }

  listMembers(): MemberConnection[] {
    return [...this.stored.members].map(([memberId, { instanceId }]) => ({
      memberId,
      groupInstanceId: instanceId,
      isConnected: this.timers(memberId)?.session.isConnected ?? false,
    }));
  }

  listPendingMembers(): MemberConnection[] {
    return [];
  }

  summarize(): GroupSummary {
    const { image } = this.groups.context;
    const members = [...this.stored.members].map(([memberId, { clientId }]) => ({
      memberId,
      clientId,
      partitions: [...this.stored.currentAssignment(memberId).assigned].flatMap(([topicId, epochs]) => {
        const topic = image.topicById(topicId)?.name;
        return topic === undefined ? [] : Array.from(epochs.keys(), (index) => ({ topic, index }));
      }),
    }));
    const { state, protocolType } = this;
    return { state, protocolType, members, subscribed: this.subscribedTopics(), isInInitialDelay: false };
  }

  timers(memberId: string): MemberTimers | undefined {
    return this.#timers.get(memberId);
  }

  /** Restarts the member's session timeout. `peer` is the connection on which its request arrived. */
  renewSession(memberId: string, peer?: Peer): void {
    const session = this.timers(memberId)?.session;
    session?.renew(this.sessionTimeoutMs(memberId));
    if (peer) session?.trackConnection(peer);
  }

  /**
   * Returns the dynamic members whose clients have closed their connections and have committed all that they fetched.
   */
  abandonedMemberIds(): string[] {
    return [...this.#timers.keys()].filter(
      (memberId) => !this.#isStatic(memberId) && this.timers(memberId)?.session.isAbandoned,
    );
  }

  /**
   * Logs a warning for each disconnected member. Call this when a member joins, because the new member cannot get the
   * partitions that disconnected members still own.
   */
  warnOfDisconnectedMembers(): void {
    for (const [memberId, { session }] of this.#timers)
      session.warnIfDisconnected(this.id, memberId, this.#isStatic(memberId));
  }

  protected startTimers(memberId: string): MemberTimers {
    const { context, offsets } = this.groups;
    const timers = new MemberTimers(
      context,
      {
        onTimeout: (reason) => this.#fenceMember(memberId, reason),
        onStillDisconnected: () => this.#onStillDisconnected(memberId),
      },
      {
        clientId: () => this.stored.members.get(memberId)?.clientId ?? '',
        committedOffsets: () => offsets.forGroup(this.id),
      },
    );
    this.#timers.set(memberId, timers);
    this.renewSession(memberId);
    return timers;
  }

  protected stopTimers(memberId: string): void {
    this.timers(memberId)?.close();
    this.#timers.delete(memberId);
  }

  #isStatic(memberId: string): boolean {
    return this.stored.members.get(memberId)?.instanceId !== null;
  }

  /** A disconnected member is removed early only if a connected member can take over its partitions. */
  #onStillDisconnected(memberId: string): OptionalDecision {
    if (![...this.#timers.values()].some((each) => each.session.isConnected)) return undefined;
    const session = this.timers(memberId)?.session;
    const isStatic = this.#isStatic(memberId);
    if (!isStatic && session?.isAbandoned) return this.#fenceMember(memberId, 'its connections closed');
    session?.warnIfDisconnected(this.id, memberId, isStatic);
    return undefined;
  }

  #fenceMember(memberId: string, reason: string): OptionalDecision {
    const { logger } = this.groups.context;
    const removal = this.removeMembers([memberId]);
    return {
      ...removal,
      settled: (error) => {
        const fields = { group: this.id, member: memberId, reason };
        if (error) {
          logger.warn({ ...fields, error: error.errorName }, 'Could not evict a member; will try again');
          this.timers(memberId)?.expireAfter(FENCE_RETRY_MS);
        } else {
          logger.info(fields, 'Evicted a member');
        }
        return removal.settled?.(error);
      },
    };
  }
}
