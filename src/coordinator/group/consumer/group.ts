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

  constructor(id: string, groups: Groups) {
    this.id = id;
    this.#groups = groups;
    this.stored = new StoredGroup(id);
    this.scanner = new PatternScanner(this.stored, groups.context);
  }

  get state(): ConsumerGroupState {
    return this.stored.state;
  }

  presence(memberId: string): Presence | undefined {
    return this.#presences.get(memberId);
  }

  /** The members without a static place whose connections have all closed. */
  abandoned(): string[] {
    return [...this.#presences.keys()].filter(
      (memberId) => this.presence(memberId)?.isAbandoned && !this.#isStatic(memberId),
    );
  }

  renew(memberId: string, peer?: Peer): void {
    const classic = this.stored.members.get(memberId)?.classicMemberMetadata;
    const timeoutMs = classic?.sessionTimeoutMs ?? this.#groups.context.settings.sessionTimeoutMs(this.id);
    this.presence(memberId)?.renew(timeoutMs, peer);
  }

  /** After a replay. Every member gets a whole session to call again. */
  resume(): void {
    for (const memberId of this.stored.members.keys()) {
      this.#enrol(memberId);
      this.#timeRevocation(memberId);
    }
  }

  /** Keeps the deadlines in step with a record that was just applied. */
  follow({ part, key: { name: memberId }, value }: ConsumerRecord): void {
    if (part === 'current') {
      this.#timeRevocation(memberId);
    } else if (part === 'member' && value === null) {
      this.presence(memberId)?.end();
      this.#presences.delete(memberId);
    } else if (part === 'member' && !this.#presences.has(memberId)) {
      this.#enrol(memberId);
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

  #enrol(memberId: string): void {
    const presence = new Presence(this.#groups.context, {
      evict: (reason) => this.#evict(memberId, reason),
      isMissed: () =>
        !this.#isStatic(memberId) && [...this.#presences.values()].some((each) => !each.isAbandoned),
    });
    this.#presences.set(memberId, presence);
    this.renew(memberId);
    presence.awaitReconnect();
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
