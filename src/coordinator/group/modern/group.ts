import type { Peer } from '../../../network/peer.ts';
import type { OptionalDecision, GroupDecision } from '../context.ts';
import type { RebalanceCause } from '../events.ts';
import type {
  AwaitedStep,
  GroupStore,
  GroupSummary,
  MemberConnection,
  MemberStatus,
  OffsetExpirationCondition,
} from '../group.ts';
import type { NamedPartitions } from '../outstanding.ts';
import type { GroupMetadataRecord } from '../record-types.ts';
import type { PartitionEpochs } from './assignment.ts';
import { LEAVE_GROUP_STATIC_MEMBER_EPOCH, MemberState, type Removal } from './member.ts';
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
  abstract removeMembers(removals: readonly Removal[]): GroupDecision;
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

  offsetExpirationCondition(): OffsetExpirationCondition | undefined {
    return { subscribedTopics: this.subscribedTopics() };
  }

  hasMember(memberId: string): boolean {
    return this.stored.members.has(memberId);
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
    const members = [...this.stored.members].map(([memberId, { clientId }]) => ({
      memberId,
      clientId,
      partitions: this.namedPartitions(this.stored.currentAssignment(memberId).assigned).flatMap(
        ({ topic, partitions }) => Array.from(partitions, (index) => ({ topic, index })),
      ),
    }));
    const { state, protocolType } = this;
    return { state, protocolType, members, subscribed: this.subscribedTopics(), isInInitialDelay: false };
  }

  memberStatuses(): MemberStatus[] {
    const statuses = [...this.stored.members].map(([memberId, member]) => ({
      ...this.stored.identify(memberId),
      isConnected: this.timers(memberId)?.session.isConnected ?? false,
      topics: this.stored.memberTopics(member),
      awaitedStep: this.#awaitedStep(memberId),
    }));
    if (statuses.some(({ awaitedStep }) => awaitedStep)) return statuses;
    // The partitions have been given up, so the rebalance now waits for their new owners to take them.
    for (const status of statuses)
      if (!this.stored.isReconciled(status.memberId)) status.awaitedStep = 'heartbeat';
    return statuses;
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

  /** Returns the topic partitions that a part of a current assignment stands for. */
  protected namedPartitions(owned: PartitionEpochs): NamedPartitions {
    return [...owned].flatMap(([topicId, epochs]) => {
      const topic = this.groups.context.image.topicById(topicId)?.name;
      return topic === undefined ? [] : { topic, partitions: epochs.keys() };
    });
  }

  /**
   * Records which partitions the member may be fetching. The dev profile uses them to decide whether it can remove the
   * member early after a disconnect.
   */
  protected trackAssignment(memberId: string, hasUntrackedFetches: boolean, classicAssignor?: string): void {
    const outstandingWork = this.timers(memberId)?.session.outstandingWork;
    if (!outstandingWork) return;
    const { assigned, pendingRevocation } = this.stored.currentAssignment(memberId);
    const owned = [...this.namedPartitions(assigned), ...this.namedPartitions(pendingRevocation)];
    outstandingWork.setAssignment(owned, hasUntrackedFetches, classicAssignor);
  }

  protected startTimers(memberId: string): MemberTimers {
    const { context, offsets } = this.groups;
    const timers = new MemberTimers(
      context,
      {
        onTimeout: (cause) => this.#onTimeout(memberId, cause),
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
    const { context } = this.groups;
    if (this.#timers.delete(memberId)) context.events?.onMemberRemoved({ id: this.id, context }, memberId);
  }

  #isStatic(memberId: string): boolean {
    return this.stored.members.get(memberId)?.instanceId !== null;
  }

  /** A disconnected member is removed early only if a connected member can take over its partitions. */
  #onStillDisconnected(memberId: string): OptionalDecision {
    if (![...this.#timers.values()].some((each) => each.session.isConnected)) return undefined;
    const session = this.timers(memberId)?.session;
    const isStatic = this.#isStatic(memberId);
    if (!isStatic && session?.isAbandoned) return this.#fenceMember(memberId, { kind: 'lost-connection' });
    session?.warnIfDisconnected(this.id, memberId, isStatic);
    return undefined;
  }

  #onTimeout(memberId: string, { kind, timeoutMs }: RebalanceCause): OptionalDecision {
    // A static member that has left for a restart sends no heartbeats, even if its connection is still open.
    const hasLeft = this.stored.currentAssignment(memberId).memberEpoch === LEAVE_GROUP_STATIC_MEMBER_EPOCH;
    const wasConnected = !hasLeft && this.timers(memberId)?.session.isConnected;
    timeoutMs ??= this.sessionTimeoutMs(memberId);
    return this.#fenceMember(memberId, { kind, timeoutMs, wasConnected });
  }

  #fenceMember(memberId: string, cause: RebalanceCause): OptionalDecision {
    const removal = this.removeMembers([{ ...cause, member: this.stored.identify(memberId) }]);
    return {
      ...removal,
      settled: (error) => {
        if (error) {
          this.groups.context.logger.warn(
            { group: this.id, member: memberId, reason: cause.kind, error: error.errorName },
            'Could not evict a member; will try again',
          );
          this.timers(memberId)?.expireAfter(FENCE_RETRY_MS);
        }
        return removal.settled?.(error);
      },
    };
  }

  /** A member that only waits for others to give up its new partitions is not awaited itself. */
  #awaitedStep(memberId: string): AwaitedStep | undefined {
    const { stored } = this;
    const { state, memberEpoch } = stored.currentAssignment(memberId);
    if (state === MemberState.UNREVOKED_PARTITIONS) return 'revoke';
    return memberEpoch === stored.groupEpoch ? undefined : 'heartbeat';
  }
}
