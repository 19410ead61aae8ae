import { ErrorCode } from '../../protocol/errors.ts';
import type { GroupMetadataValue } from '../../protocol/messages/group-records.ts';
import type { StateMachine } from '../state-machine.ts';
import { ClassicGroup } from './classic/group.ts';
import type { GroupContext, GroupDecision } from './context.ts';
import { Expiry } from './expiry.ts';
import { Offsets } from './offsets.ts';
import type { GroupRecord, OffsetRecord } from './records.ts';
import { SkippedRecords } from './skipped-records.ts';
import { StagedOffsets } from './staged-offsets.ts';
import { groupTombstone } from './tombstones.ts';

/**
 * The groups and offsets of one partition of `__consumer_offsets`.
 *
 * The log learns of a classic group only when it is made, gets its assignment or empties. All that happens in
 * between is soft state, so a new leader starts from the last such record and members simply join again.
 */
export class Groups implements StateMachine<GroupRecord> {
  readonly context: GroupContext;
  readonly offsets = new Offsets();
  readonly staged = new StagedOffsets();
  readonly skipped = new SkippedRecords();
  /** Durable: each group's last record, or null for a group that has only committed offsets. */
  readonly #stored = new Map<string, GroupMetadataValue | null>();
  /** Soft: the groups as they are now. */
  readonly #live = new Map<string, ClassicGroup>();
  readonly #expiry = new Expiry(this);

  constructor(context: GroupContext) {
    this.context = context;
  }

  get(groupId: string): ClassicGroup | undefined {
    return this.#live.get(groupId);
  }

  all(): Iterable<ClassicGroup> {
    return this.#live.values();
  }

  /** The caller then writes the group's first record, and calls `dropIfUnwritten` if that fails. */
  create(groupId: string): ClassicGroup {
    const group = new ClassicGroup(groupId, this.context);
    this.#live.set(groupId, group);
    this.#expiry.start();
    return group;
  }

  dropIfUnwritten(groupId: string, errorCode: number): void {
    if (!this.#stored.has(groupId)) this.#drop(groupId, errorCode);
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
      records: [...this.offsets.tombstonesForGroup(groupId), ...staged, groupTombstone(groupId)],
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
      if (record.value && !this.#stored.has(groupId)) this.#stored.set(groupId, null);
    } else if (record.value) {
      this.#stored.set(groupId, record.value);
    } else {
      this.#stored.delete(groupId);
      this.#drop(groupId, ErrorCode.UNKNOWN_MEMBER_ID);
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
    // Kafka deletes a classic group, and keeps its offsets, when it moves to a protocol whose records we skip.
    for (const groupId of this.offsets.groupIds()) if (!this.#live.has(groupId)) this.create(groupId);
  }

  unloaded(): void {
    for (const groupId of this.#live.keys()) this.#drop(groupId, ErrorCode.NOT_COORDINATOR);
  }

  #commit(record: OffsetRecord, offset: number): void {
    this.staged.dropOlder(record, offset);
    this.offsets.apply(record);
  }

  #drop(groupId: string, errorCode: number): void {
    this.#live.get(groupId)?.close(errorCode);
    this.#live.delete(groupId);
    if (this.#live.size === 0) this.#expiry.stop();
  }
}
