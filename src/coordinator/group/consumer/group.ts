/**
 * A group on the consumer protocol (KIP-848). The coordinator assigns the partitions, and each member moves to its
 * target through its own heartbeats, with no pause for the whole group. Every step is in the log.
 */
import type { Peer } from '../../../network/peer.ts';
import type { Effect } from '../context.ts';
import type { Groups } from '../groups.ts';
import { removeMembers } from './leave.ts';
import { MemberState } from './member.ts';
import { PatternScanner } from './patterns.ts';
import { Presence } from './presence.ts';
import type { ConsumerRecord } from './records.ts';
import { type ConsumerGroupState, StoredGroup } from './stored.ts';

const EVICTION_RETRY_MS = 1000;

/** The stored group, with the soft state that follows from it. */
export class ConsumerGroup {
  readonly type = 'consumer';
  readonly protocolType = 'consumer';
  readonly id: string;
  readonly stored: StoredGroup;
  readonly scanner: PatternScanner;
  /** The count of changes to topics at which the stored hash was last found true. */
  checkedAtChanges = -1;
  readonly #groups: Groups;
  readonly #presences = new Map<string, Presence>();
  /** When the last of its records was applied, on the monotonic clock. */
  #changedAtMs: number;
  /** Kept between records, because finding the state takes a look at every member. */
  #isStable: boolean | undefined;

  constructor(id: string, groups: Groups) {
    this.id = id;
    this.#groups = groups;
    this.#changedAtMs = groups.context.scheduler.monotonicMs();
    this.stored = new StoredGroup(id);
    this.scanner = new PatternScanner(this.stored, groups.context);
  }

  get state(): ConsumerGroupState {
    return this.stored.state;
  }

  /** For how long the group has been stable, with no change. */
  get quietMs(): number {
    this.#isStable ??= this.state === 'Stable';
    return this.#isStable ? this.#groups.context.scheduler.monotonicMs() - this.#changedAtMs : 0;
  }

  presence(memberId: string): Presence | undefined {
    return this.#presences.get(memberId);
  }

  /** The members without a static place whose clients have closed their connections with no work in hand. */
  abandoned(): string[] {
    return [...this.#presences.keys()].filter(
      (memberId) => !this.#isStatic(memberId) && this.presence(memberId)?.session.isAbandoned,
    );
  }

  /** A member has joined, and gets none of the partitions that absent members hold. */
  reportAbsent(): void {
    for (const [memberId, { session }] of this.#presences)
      session.reportIfAbsent(this.id, memberId, this.#isStatic(memberId));
  }

  renew(memberId: string, peer?: Peer): void {
    const classic = this.stored.members.get(memberId)?.classicMemberMetadata;
    const timeoutMs = classic?.sessionTimeoutMs ?? this.#groups.context.settings.sessionTimeoutMs(this.id);
    const session = this.presence(memberId)?.session;
    session?.renew(timeoutMs);
    if (peer) session?.seenOn(peer);
  }

  /** After a replay. Every member gets a whole session to call again. */
  resume(): void {
    for (const memberId of this.stored.members.keys()) {
      this.#enrol(memberId).markReloaded();
      this.#timeRevocation(memberId);
      this.#noteAssignment(memberId, true);
    }
  }

  /** Keeps the deadlines in step with a record that was just applied. */
  follow({ part, key: { name: memberId }, value }: ConsumerRecord): void {
    this.#changedAtMs = this.#groups.context.scheduler.monotonicMs();
    this.#isStable = undefined;
    if (part === 'current') {
      this.#timeRevocation(memberId);
      // A classic member that has not called yet comes from the classic group that this one has replaced.
      const isClassic = Boolean(this.stored.members.get(memberId)?.classicMemberMetadata);
      this.#noteAssignment(memberId, isClassic && !this.presence(memberId)?.session.isConnected);
    } else if (part === 'member' && value === null) {
      this.presence(memberId)?.end();
      this.#presences.delete(memberId);
    } else if (part === 'member' && !this.#presences.has(memberId)) {
      this.#enrol(memberId);
    } else if (part === 'member') {
      this.#noteAssignment(memberId, false);
    }
  }

  tombstones(): ConsumerRecord[] {
    return this.stored.tombstones();
  }

  close(): void {
    this.scanner.stop();
    for (const presence of this.#presences.values()) presence.end();
    this.#presences.clear();
  }

  #isStatic(memberId: string): boolean {
    return this.stored.members.get(memberId)?.instanceId !== null;
  }

  #enrol(memberId: string): Presence {
    const { context, offsets } = this.#groups;
    const presence = new Presence(
      context,
      { evict: (reason) => this.#evict(memberId, reason), absent: () => this.#onAbsent(memberId) },
      {
        clientId: () => this.stored.members.get(memberId)?.clientId ?? '',
        committed: () => offsets.of(this.id),
      },
    );
    this.#presences.set(memberId, presence);
    this.renew(memberId);
    return presence;
  }

  #noteAssignment(memberId: string, isReloaded: boolean): void {
    const outstanding = this.presence(memberId)?.session.outstanding;
    if (!outstanding) return;
    const { assigned, revoking } = this.stored.progressOf(memberId);
    const held = [...assigned, ...revoking].flatMap(([topicId, epochs]) => {
      const topic = this.#groups.context.image.topicById(topicId)?.name;
      return topic === undefined ? [] : { topic, partitions: epochs.keys() };
    });
    const assignor = this.stored.members.get(memberId)?.classicMemberMetadata?.supportedProtocols[0]?.name;
    outstanding.assign(held, isReloaded, assignor);
  }

  /** An absent member is left alone unless another is there to take its partitions. */
  #onAbsent(memberId: string): Effect {
    const session = this.presence(memberId)?.session;
    if (![...this.#presences.values()].some((each) => each.session.isConnected)) return undefined;
    const isStatic = this.#isStatic(memberId);
    if (!isStatic && session?.isAbandoned) return this.#evict(memberId, 'its connections closed');
    session?.reportIfAbsent(this.id, memberId, isStatic);
    return undefined;
  }

  #timeRevocation(memberId: string): void {
    const member = this.stored.members.get(memberId);
    const { state, epoch } = this.stored.progressOf(memberId);
    if (member && !member.classicMemberMetadata && state === MemberState.REVOKING && epoch > 0)
      this.presence(memberId)?.demand('give up its partitions', member.rebalanceTimeoutMs);
    else this.presence(memberId)?.release('give up its partitions');
  }

  #evict(memberId: string, reason: string): Effect {
    const { logger } = this.#groups.context;
    const removal = removeMembers(this.#groups, this, [memberId]);
    return {
      ...removal,
      settled: (error) => {
        const fields = { group: this.id, member: memberId, reason };
        if (error) {
          logger.warn({ ...fields, error: error.errorName }, 'Could not evict a member; will try again');
          this.presence(memberId)?.retry(EVICTION_RETRY_MS);
        } else {
          logger.info(fields, 'Evicted a member');
        }
        return removal.settled?.(error);
      },
    };
  }
}
