/**
 * Expiry of committed offsets, and of the groups that are left with nothing.
 *
 *   The group                     Offsets that can expire        Retention counts from
 *   has never had a member        all                            the commit
 *   is Empty                      all                            when it emptied
 *   is Stable, and of consumers   those of unsubscribed topics   the commit
 *   is on the consumer protocol   those of unsubscribed topics   the commit
 *   is anything else              none
 *
 * A commit's own expiry time replaces the last column only.
 */
import type { Timer } from '../../host/clock.ts';
import { subscribedTopics } from './classic/subscriptions.ts';
import type { Effect } from './context.ts';
import type { Group, Groups } from './groups.ts';
import { NO_EXPIRY } from './records.ts';
import { inBatches, offsetTombstone, type Tombstone } from './tombstones.ts';

const NO_TOPICS: ReadonlySet<string> = new Set();

/** Undefined if no offset can expire. */
function topicsInUse(group: Group): ReadonlySet<string> | undefined {
  if (group.type === 'consumer') return group.stored.subscribedTopics();
  if (group.state === 'Empty') return NO_TOPICS;
  return group.state === 'Stable' ? subscribedTopics(group) : undefined;
}

function emptiedAtMs(group: Group): number | undefined {
  if (group.type === 'consumer' || group.state !== 'Empty' || group.protocolType === '') return undefined;
  // Old records of a group have no time.
  return group.stateSinceMs >= 0 ? group.stateSinceMs : undefined;
}

/** The group's own tombstones are last, so that a crash between two batches leaves no offset without its group. */
function* expiredIn(groups: Groups, group: Group): Iterable<Tombstone> {
  const inUse = topicsInUse(group);
  if (!inUse || groups.skipped.has(group.id)) return;

  const { config, scheduler } = groups.context;
  const nowMs = scheduler.nowMs();
  const retentionMs = config.get('offsets.retention.minutes') * 60_000;
  const emptiedMs = emptiedAtMs(group);
  let keepsOffsets = false;
  for (const [topic, partitions] of groups.offsets.of(group.id)) {
    for (const [partition, { commitTimestamp, expireTimestamp }] of partitions) {
      const dueMs =
        expireTimestamp === NO_EXPIRY
          ? (emptiedMs ?? Number(commitTimestamp)) + retentionMs
          : expireTimestamp;
      const tombstone = nowMs >= dueMs && !inUse.has(topic) && offsetTombstone(group.id, topic, partition);
      if (tombstone && !groups.staged.has(tombstone)) yield tombstone;
      else keepsOffsets = true;
    }
  }
  // A client that was just given a member id is about to join.
  const isAwaited = group.type === 'classic' && group.roster.pending.size > 0;
  if (group.state === 'Empty' && !keepsOffsets && !isAwaited && !groups.staged.hasGroup(group.id))
    yield* group.tombstones();
}

/** Looks through one partition's groups at an interval, for as long as it has any. */
export class Expiry {
  readonly #groups: Groups;
  #timer: Timer | undefined;

  constructor(groups: Groups) {
    this.#groups = groups;
  }

  start(): void {
    const { config } = this.#groups.context;
    if (this.#timer || !config.policies.expiresData) return;
    this.#after(Number(config.get('offsets.retention.check.interval.ms')), () =>
      this.#writeBatch(this.#groups.all()),
    );
  }

  lookNow(): Effect {
    return this.#timer && this.#writeBatch(this.#groups.all());
  }

  stop(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  #after(delayMs: number, decide: () => Effect): void {
    this.stop();
    this.#timer = this.#groups.context.scheduler.after(delayMs, () => {
      this.#timer = undefined;
      this.start();
      return decide();
    });
  }

  /** Requests are served between two batches, so each is decided afresh. `left` keeps the groups still to see. */
  #writeBatch(left: Group[]): Effect {
    const groups = this.#groups;
    const { logger, maxBatchBytes } = groups.context;
    function* expired(): Iterable<Tombstone> {
      for (let group; (group = left.at(-1)); left.pop()) {
        // It may have been deleted and made anew since the last batch.
        if (groups.get(group.id) === group) yield* expiredIn(groups, group);
      }
    }
    const [records] = inBatches(expired(), maxBatchBytes());
    if (!records) return undefined;
    return {
      records,
      reply: undefined,
      settled: (error) => {
        if (error) {
          logger.warn({ error: error.errorName }, 'Could not expire committed offsets; will try again');
          return undefined;
        }
        logger.debug({ tombstones: records.length }, 'Expired committed offsets and empty groups');
        if (left.length > 0 && this.#timer) this.#after(0, () => this.#writeBatch(left));
        return undefined;
      },
    };
  }
}
