import { ErrorCode } from '../../protocol/errors.ts';
import type { StateMachine } from '../runtime/state-machine.ts';
import type { GroupContext, GroupDecision } from './context.ts';
import { OffsetExpiration } from './expiry.ts';
import { groupTypeByName, SIMPLE_GROUP_TYPE } from './group-types.ts';
import type { Group, GroupStore } from './group.ts';
import { Offsets } from './offsets.ts';
import { PendingOffsets } from './pending-offsets.ts';
import type { GroupMetadataRecord, GroupRecord, OffsetRecord } from './record-types.ts';
import { SkippedRecords } from './skipped-records.ts';

/**
 * The groups and offsets of one partition of `__consumer_offsets`. This matches Kafka's `GroupCoordinatorShard`.
 *
 * Applying records creates and deletes groups, so a failed write leaves no group behind. A group id belongs to the
 * group type that wrote its latest record. No timer starts before `loaded` is called, because a timer that fired
 * during the load would decide from only a part of the log.
 */
export class Groups implements StateMachine<GroupRecord>, GroupStore {
  readonly context: GroupContext;
  readonly offsets = new Offsets();
  readonly pendingOffsets = new PendingOffsets();
  readonly skippedRecords = new SkippedRecords();
  readonly #groups = new Map<string, Group>();
  readonly #expiration = new OffsetExpiration(this);
  #isLoading = true;

  constructor(context: GroupContext) {
    this.context = context;
  }

  get commitTimeoutMs(): number {
    return this.context.config.get('offsets.commit.timeout.ms');
  }

  get(groupId: string): Group | undefined {
    return this.#groups.get(groupId);
  }

  all(): Group[] {
    return [...this.#groups.values()];
  }

  /** Creates a simple group, which has no members and no record of its own, unless the id is in use. */
  ensureGroupExists(groupId: string): void {
    if (this.#groups.has(groupId)) return;
    const group = SIMPLE_GROUP_TYPE.create(groupId, this);
    this.#add(group);
    if (!this.#isLoading) group.onLoaded();
  }

  /** Checks for expired offsets now, without waiting for `offsets.retention.check.interval.ms`. */
  expireNow(): GroupDecision {
    return this.#expiration.checkNow() ?? { reply: undefined };
  }

  /** Deletes an empty group with its committed and pending offsets. The reply is the error code. */
  delete(groupId: string): GroupDecision<number> {
    const group = this.get(groupId);
    if (!group) return { reply: ErrorCode.GROUP_ID_NOT_FOUND };
    if (group.state !== 'Empty') return { reply: ErrorCode.NON_EMPTY_GROUP };
    const committed = this.offsets.forGroup(groupId);
    const pending = this.pendingOffsets.tombstones(
      ({ key }) => key.group === groupId && !committed.get(key.topic)?.has(key.partition),
    );
    return {
      records: [...this.offsets.tombstonesForGroup(groupId), ...pending, ...group.createTombstones()],
      reply: ErrorCode.NONE,
    };
  }

  apply(record: GroupRecord, logOffset: number, transactionalProducerId?: bigint): void {
    switch (record.kind) {
      case 'offset':
        if (transactionalProducerId === undefined) this.#applyOffset(record, logOffset);
        else this.pendingOffsets.add(transactionalProducerId, record, logOffset);
        if (record.value) this.ensureGroupExists(record.key.group);
        return;
      case 'group':
        this.#applyGroupMetadata(record);
        return record.onApplied?.();
      case 'skipped':
        return this.skippedRecords.apply(record);
    }
  }

  endTransaction(producerId: bigint, isCommit: boolean): void {
    const pending = this.pendingOffsets.removeProducer(producerId);
    if (isCommit) for (const { record, logOffset } of pending) this.#applyOffset(record, logOffset);
  }

  loaded(): undefined {
    // Offsets can exist without a group. When Kafka converts a group to a type that this broker cannot read, it deletes
    // the old group and keeps its offsets.
    for (const groupId of this.offsets.groupIds()) this.ensureGroupExists(groupId);
    this.#isLoading = false;
    for (const group of this.#groups.values()) group.onLoaded();
    if (this.#groups.size > 0) this.#expiration.start();
  }

  unloaded(): void {
    const { context } = this;
    for (const group of this.#groups.values()) {
      group.close(ErrorCode.NOT_COORDINATOR);
      if (!this.#isLoading) context.events?.onUnloaded({ id: group.id, context });
    }
    this.#groups.clear();
    this.#expiration.stop();
  }

  #applyOffset(record: OffsetRecord, logOffset: number): void {
    this.pendingOffsets.supersedeOlder(record, logOffset);
    this.offsets.apply(record);
  }

  #applyGroupMetadata(record: GroupMetadataRecord): void {
    const type = groupTypeByName(record.groupType);
    const existing = this.get(record.key.group);
    if (existing?.type === type.name) {
      if (type.isGroupTombstone(record)) this.#remove(existing);
      else existing.apply(record, this.#isLoading);
      return;
    }
    // Compaction may leave a tombstone in the log after the other records of its group are gone.
    if (!record.value) return;
    if (existing) this.#remove(existing);
    const group = type.create(record.key.group, this);
    this.#add(group);
    group.apply(record, this.#isLoading);
  }

  #add(group: Group): void {
    this.#groups.set(group.id, group);
    if (!this.#isLoading) this.#expiration.start();
  }

  #remove(group: Group): void {
    // A group with waiting requests is deleted only when it changes its type, so its members must rejoin.
    group.close(ErrorCode.REBALANCE_IN_PROGRESS);
    this.#groups.delete(group.id);
    if (this.#groups.size === 0) this.#expiration.stop();
  }
}
