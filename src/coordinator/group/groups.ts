import { ErrorCode } from '../../protocol/errors.ts';
import type { GroupMetadataValue } from '../../protocol/messages/group-records.ts';
import type { StateMachine } from '../runtime/state-machine.ts';
import { ClassicGroup } from './classic/group.ts';
import { ConsumerGroup } from './consumer/group.ts';
import type { ConsumerRecord } from './consumer/records.ts';
import type { GroupContext, GroupDecision } from './context.ts';
import { Expiry } from './expiry.ts';
import { Offsets } from './offsets.ts';
import type { ClassicGroupRecord, GroupRecord, OffsetRecord } from './records.ts';
import { SkippedRecords } from './skipped-records.ts';
import { StagedOffsets } from './staged-offsets.ts';

export type Group = ClassicGroup | ConsumerGroup;

/**
 * The groups and offsets of one partition of `__consumer_offsets`.
 *
 * The log learns of a classic group only when it is made, gets its assignment or empties. All that happens in
 * between is soft state, so a new leader starts from the last such record and members simply join again.
 * A consumer group is all in the log. An id belongs to the kind of group that has its latest record.
 */
export class Groups implements StateMachine<GroupRecord> {
  readonly context: GroupContext;
  readonly offsets = new Offsets();
  readonly staged = new StagedOffsets();
  readonly skipped = new SkippedRecords();
  /** Durable: each classic group's last record, or null for a group that has only committed offsets. */
  readonly #stored = new Map<string, GroupMetadataValue | null>();
  /** Soft: the classic groups as they are now. */
  readonly #live = new Map<string, ClassicGroup>();
  readonly #consumerGroups = new Map<string, ConsumerGroup>();
  readonly #expiry = new Expiry(this);
  #isLoaded = false;

  constructor(context: GroupContext) {
    this.context = context;
  }

  get commitTimeoutMs(): number {
    return this.context.config.get('offsets.commit.timeout.ms');
  }

  get(groupId: string): Group | undefined {
    return this.#live.get(groupId) ?? this.consumerGroup(groupId);
  }

  consumerGroup(groupId: string): ConsumerGroup | undefined {
    return this.#consumerGroups.get(groupId);
  }

  all(): Group[] {
    return [...this.#live.values(), ...this.#consumerGroups.values()];
  }

  /** Makes a classic group. The caller then writes the group's first record, and calls `dropIfUnwritten` if that fails. */
  create(groupId: string): ClassicGroup {
    const group = new ClassicGroup(groupId, this.context, this.offsets);
    this.#live.set(groupId, group);
    this.#expiry.start();
    return group;
  }

  dropIfUnwritten(groupId: string, errorCode: number): void {
    if (!this.#stored.has(groupId)) this.#drop(groupId, errorCode);
  }

  /** Does not wait for the next look at expired offsets. */
  expireNow(): GroupDecision {
    return this.#expiry.lookNow() ?? { reply: undefined };
  }

  delete(groupId: string): GroupDecision<number> {
    const group = this.get(groupId);
    if (!group) return { reply: ErrorCode.GROUP_ID_NOT_FOUND };
    if (group.state !== 'Empty') return { reply: ErrorCode.NON_EMPTY_GROUP };
    const committed = this.offsets.of(groupId);
    const staged = this.staged.tombstones(
      ({ key }) => key.group === groupId && !committed.get(key.topic)?.has(key.partition),
    );
    return {
      records: [...this.offsets.tombstonesForGroup(groupId), ...staged, ...group.tombstones()],
      reply: ErrorCode.NONE,
    };
  }

  apply(record: GroupRecord, offset: number, transactionalProducerId?: bigint): void {
    const groupId = record.key.group;
    if (record.kind === 'skipped') {
      this.skipped.apply(record);
    } else if (record.kind === 'offset') {
      if (transactionalProducerId === undefined) this.#commit(record, offset);
      else this.staged.add(transactionalProducerId, record, offset);
      const hasGroup = this.#stored.has(groupId) || this.#consumerGroups.has(groupId);
      if (record.value && !hasGroup) this.#stored.set(groupId, null);
    } else if (record.kind === 'consumer') {
      this.#applyConsumer(record);
    } else {
      this.#applyClassic(record);
    }
  }

  endTransaction(producerId: bigint, isCommit: boolean): void {
    const staged = this.staged.take(producerId);
    if (isCommit) for (const { record, offset } of staged) this.#commit(record, offset);
  }

  loaded(): undefined {
    for (const [groupId, value] of this.#stored) {
      const group = this.create(groupId);
      if (value) group.restore(value);
    }
    for (const group of this.#consumerGroups.values()) group.resume();
    // Kafka deletes a group, and keeps its offsets, when it moves to a protocol whose records we skip.
    for (const groupId of this.offsets.groupIds()) if (!this.get(groupId)) this.create(groupId);
    this.#isLoaded = true;
  }

  unloaded(): void {
    for (const groupId of this.#live.keys()) this.#drop(groupId, ErrorCode.NOT_COORDINATOR);
    for (const groupId of this.#consumerGroups.keys()) this.#dropConsumerGroup(groupId);
  }

  #applyClassic({ key: { group: groupId }, value }: ClassicGroupRecord): void {
    if (!value) return this.#deleteClassic(groupId);
    this.#stored.set(groupId, value);
    // Only a consumer group that has just become a classic one is written before it is made.
    if (this.#isLoaded && !this.#live.has(groupId)) this.create(groupId).restore(value);
    this.#dropConsumerGroup(groupId);
  }

  #applyConsumer(record: ConsumerRecord): void {
    const groupId = record.key.group;
    if (record.part === 'epoch' && !record.value) return this.#dropConsumerGroup(groupId);
    let group = this.consumerGroup(groupId);
    if (!group) {
      // Compaction may leave a tombstone after the rest of its group has gone.
      if (!record.value) return;
      group = new ConsumerGroup(groupId, this);
      this.#consumerGroups.set(groupId, group);
      this.#deleteClassic(groupId);
      this.#expiry.start();
    }
    group.stored.apply(record);
    if (this.#isLoaded) group.follow(record);
  }

  /** Calls are parked only in a group with members, which is deleted only to become a consumer group. */
  #deleteClassic(groupId: string): void {
    this.#stored.delete(groupId);
    this.#drop(groupId, ErrorCode.REBALANCE_IN_PROGRESS);
  }

  #commit(record: OffsetRecord, offset: number): void {
    this.staged.dropOlder(record, offset);
    this.offsets.apply(record);
  }

  #drop(groupId: string, errorCode: number): void {
    this.#live.get(groupId)?.close(errorCode);
    this.#live.delete(groupId);
    this.#stopExpiryIfIdle();
  }

  #dropConsumerGroup(groupId: string): void {
    this.consumerGroup(groupId)?.close();
    if (this.#consumerGroups.delete(groupId)) this.#stopExpiryIfIdle();
  }

  #stopExpiryIfIdle(): void {
    if (this.#live.size === 0 && this.#consumerGroups.size === 0) this.#expiry.stop();
  }
}
