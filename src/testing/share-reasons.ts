/** The clauses of a timeout that say why a share group has not finished with a partition's records. */
import { describeGroup } from '../admin/local/groups.ts';
import type { OffsetSpan } from '../admin/local/log-chunks.ts';
import { readCommitted } from '../admin/local/records.ts';
import {
  countOffsets,
  readSharePartition,
  type SharePartitionProgress as Progress,
  shareTopics,
} from '../admin/local/share-progress.ts';
import { quoteIfNeeded } from '../admin/names.ts';
import { throwOnOutage, type View } from '../cluster/view.ts';
import { count, quote } from '../host/wording.ts';
import { sizeOf } from '../share/in-flight.ts';
import type { OffsetBaseline } from './offset-baseline.ts';
import type { GroupOffset } from './types.ts';

export const nameOf = ({ topic, partition }: Progress): string => `${topic.name}-${partition.index}`;

/** Returns the offset of the span's first record that the group's isolation level lets it read. */
function firstRecord({ partition, settings }: Progress, { from, to }: OffsetSpan): number | undefined {
  const offset = Math.max(from, partition.log.startOffset);
  if (offset >= to) return undefined;
  if (settings.isolation === 'TXN_COMMITTED') {
    const [record] = readCommitted(partition, offset);
    return record && record.offset < to ? record.offset : undefined;
  }
  for (const batch of partition.log.batches(offset)) {
    if (batch.baseOffset >= to) return undefined;
    for (const record of batch.isControl ? [] : batch.records())
      if (record.offset >= offset) return record.offset < to ? record.offset : undefined;
  }
  return undefined;
}

/** An instance shows one moment. Records that `clear()` has hidden do not count. */
export class ShareReasons {
  readonly #groupId: string;
  readonly #group: string;
  readonly #view: View;
  readonly #baseline: OffsetBaseline;

  constructor(groupId: string, view: View, baseline: OffsetBaseline) {
    this.#groupId = groupId;
    this.#group = `group ${quoteIfNeeded(groupId)}`;
    this.#view = view;
    this.#baseline = baseline;
  }

  /** Yields what `explain` says of each partition of these topics, or why the partition cannot be read. */
  *ofPartitions(
    topics: Iterable<string>,
    explain: (progress: Progress) => string | undefined,
  ): Generator<string> {
    for (const topic of [...new Set(topics)].sort().flatMap((name) => this.#view.image.topic(name) ?? [])) {
      for (const index of topic.partitions.keys()) {
        const progress = readSharePartition(this.#groupId, topic, index, this.#view);
        const reason = 'reason' in progress ? progress.reason : explain(progress);
        if (reason) yield reason;
      }
    }
  }

  /** Throws OutageError. */
  offsets(): GroupOffset[] {
    return shareTopics(this.#groupId, this.#view).flatMap((topic) =>
      topic.partitions.map((_, index) => {
        const found = readSharePartition(this.#groupId, topic, index, this.#view);
        if ('reason' in found) throwOnOutage([found]);
        const { startOffset: committed, partition, unfinished, inFlight } = found as Progress;
        const locks = inFlight.filter(({ state }) => state === 'acquired');
        return {
          topic: topic.name,
          partition: index,
          committed,
          end: partition.highWatermark,
          lag: countOffsets(unfinished),
          locked: locks.reduce((sum, range) => sum + sizeOf(range), 0),
        };
      }),
    );
  }

  /** A share group's start offset is fixed at its first fetch, and not when a member joins. */
  notConsuming(topics: Iterable<string>, recheck: () => void): Generator<string> {
    return this.ofPartitions(topics, (progress) => {
      const { leader, settings } = progress;
      if (leader?.sharePartition) return undefined;
      void leader?.whenLoaded.then(recheck);
      const hint = settings.autoOffsetReset.startsWith('by_duration')
        ? ', or the partition has no record as new as share.auto.offset.reset asks for'
        : '';
      return `no member of ${this.#group} has fetched ${nameOf(progress)} yet${hint}`;
    });
  }

  /** An acknowledgement counts once it is stored, so that a crash after the wait cannot bring its record back. */
  notCaughtUp(topics: Iterable<string>, recheck?: () => void): Generator<string> {
    return this.ofPartitions(topics, (progress) => {
      const live = progress.leader?.sharePartition;
      if (!live || live.isIdle) return this.skipped(progress) ?? this.unfinished(progress);
      void live.whenIdle().then(recheck);
      return (
        this.unfinished(progress) ?? `${this.#group} is still storing its progress in ${nameOf(progress)}`
      );
    });
  }

  /** Once the group has stored a start offset, the broker no longer knows where it began. */
  skipped(progress: Progress): string | undefined {
    const { topic, partition, settings, isStored, resumeOffset, startOffset } = progress;
    if (isStored) return undefined;
    const first = firstRecord(progress, {
      from: this.#baseline.startOffset(topic, partition),
      to: resumeOffset,
    });
    if (first === undefined) return undefined;
    const { autoOffsetReset } = settings;
    const cause =
      autoOffsetReset === 'earliest' ? 'was changed after its first fetch' : `is ${autoOffsetReset}`;
    const fix = `call configureGroup(${quote(this.#groupId)}, { 'share.auto.offset.reset': 'earliest' }) before its first member joins, or produce once it is consuming`;
    const verb = startOffset === null ? 'would start' : 'started';
    return `${this.#group} ${verb} at offset ${resumeOffset} of ${nameOf(progress)} and skips the records before it, because share.auto.offset.reset ${cause}; ${fix}`;
  }

  /** Says what holds up the first record that is neither accepted nor archived. `selfId` is the member that asks. */
  unfinished(progress: Progress, selfId?: string): string | undefined {
    const { topic, partition, unfinished, inFlight, settings } = progress;
    const hiddenBelow = this.#baseline.startOffset(topic, partition);
    let offset: number | undefined;
    for (const { from, to } of unfinished)
      offset ??= firstRecord(progress, { from: Math.max(from, hiddenBelow), to });
    if (offset === undefined) return undefined;
    const record = `offset ${offset} of ${nameOf(progress)}`;
    const range = inFlight.find(
      ({ firstOffset, lastOffset }) => firstOffset <= offset && offset <= lastOffset,
    );
    if (!range?.deliveryCount) return `no member of ${this.#group} has taken ${record}`;
    const { state, memberId, lockExpiresInMs, deliveryCount } = range;
    const deliveries = `${deliveryCount} of ${settings.deliveryCountLimit}`;
    if (state === 'archiving') return `${this.#group} has yet to write the dead letter for ${record}`;
    if (state !== 'acquired')
      return `${record} came back to ${this.#group} after delivery ${deliveries}, and no member has taken it again`;
    const holder = describeGroup(this.#groupId, this.#view)?.members.find(
      (each) => each.memberId === memberId,
    );
    const other = holder ? `client ${quoteIfNeeded(holder.clientId)}` : 'a former member';
    const held = inFlight
      .filter((each) => each.memberId === memberId)
      .reduce((sum, each) => sum + sizeOf(each), 0);
    const who = memberId === selfId ? 'this member' : `${other} of ${this.#group}`;
    return `${who} has locked ${count(held, 'record')} from ${record} (delivery ${deliveries}); acknowledge, or call advanceTime(${lockExpiresInMs}) to expire the lock`;
  }
}
