/**
 * Deletes expired offsets (KIP-211), and then the empty groups that have no offsets left. Each group's
 * `offsetExpirationCondition` chooses a row of this table.
 *
 *   The group                               Offsets that can expire        Retention counts from
 *   classic, has never had a member         all                            the commit
 *   classic, Empty                          all                            the time it became Empty
 *   classic, Stable, members are consumers  those of unsubscribed topics   the commit
 *   classic, in any other case              none
 *   consumer or streams                     those of unsubscribed topics   the commit
 *
 * If a commit set its own retention time (OffsetCommit v2-4), that replaces only the last column.
 */
import type { Timer } from '../../host/clock.ts';
import type { OptionalDecision } from './context.ts';
import type { Group, GroupStore } from './group.ts';
import { NO_EXPIRY } from './record-types.ts';
import { splitIntoBatches, offsetTombstone, type Tombstone } from './tombstones.ts';

/** Yields the group's own tombstones last, so that a crash between two batches leaves no offset without its group. */
function* expirationTombstones(groups: GroupStore, group: Group): Iterable<Tombstone> {
  const condition = group.offsetExpirationCondition();
  if (!condition || groups.skippedRecords.has(group.id)) return;

  const { config, scheduler } = groups.context;
  const nowMs = scheduler.nowMs();
  const retentionMs = config.get('offsets.retention.minutes') * 60_000;
  let hasOffsetsLeft = false;
  for (const [topic, partitions] of groups.offsets.forGroup(group.id)) {
    for (const [partition, { commitTimestamp, expireTimestamp }] of partitions) {
      const expiresAtMs =
        expireTimestamp === NO_EXPIRY
          ? (condition.emptySinceMs ?? Number(commitTimestamp)) + retentionMs
          : expireTimestamp;
      const isExpired = nowMs >= expiresAtMs && !condition.subscribedTopics.has(topic);
      const tombstone = isExpired && offsetTombstone(group.id, topic, partition);
      if (tombstone && !groups.pendingOffsets.has(tombstone)) yield tombstone;
      else hasOffsetsLeft = true;
    }
  }
  if (group.state !== 'Empty' || hasOffsetsLeft || groups.pendingOffsets.hasGroup(group.id)) return;
  // A pending member has just received its member id and is about to join.
  if (group.listPendingMembers().length === 0) yield* group.createTombstones();
}

/** Checks the groups of one partition every `offsets.retention.check.interval.ms`, while the partition has groups. */
export class OffsetExpiration {
  readonly #groups: GroupStore;
  #timer: Timer | undefined;

  constructor(groups: GroupStore) {
    this.#groups = groups;
  }

  start(): void {
    const { config } = this.#groups.context;
    if (this.#timer || !config.policies.expiresData) return;
    this.#schedule(Number(config.get('offsets.retention.check.interval.ms')), () =>
      this.#expireNextBatch(this.#groups.all()),
    );
  }

  /** Runs a check at once. This does nothing unless the periodic check is running. */
  checkNow(): OptionalDecision {
    return this.#timer && this.#expireNextBatch(this.#groups.all());
  }

  stop(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  #schedule(delayMs: number, decide: () => OptionalDecision): void {
    this.stop();
    this.#timer = this.#groups.context.scheduler.after(delayMs, () => {
      this.#timer = undefined;
      this.start();
      return decide();
    });
  }

  /**
   * Writes one batch of tombstones, and removes the groups that it has finished from `remaining`. The broker serves
   * requests between two batches, so each batch is computed from the current state.
   */
  #expireNextBatch(remaining: Group[]): OptionalDecision {
    const groups = this.#groups;
    const { logger, maxBatchBytes } = groups.context;
    function* tombstones(): Iterable<Tombstone> {
      for (let group; (group = remaining.at(-1)); remaining.pop()) {
        // The group may have been deleted, or deleted and created again, since the last batch.
        if (groups.get(group.id) === group) yield* expirationTombstones(groups, group);
      }
    }
    const [records] = splitIntoBatches(tombstones(), maxBatchBytes());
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
        if (remaining.length > 0 && this.#timer) this.#schedule(0, () => this.#expireNextBatch(remaining));
        return undefined;
      },
    };
  }
}
