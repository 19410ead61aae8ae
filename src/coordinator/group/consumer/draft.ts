import { isDeepStrictEqual } from 'node:util';
import type { GroupContext } from '../context.ts';
import type { GroupRecord } from '../records.ts';
import { preferredAssignor } from './assignors/index.ts';
import { type Progress, storedProgress, type Subscription } from './member.ts';
import { type Assignment, listOf, NO_ASSIGNMENT } from './partitions.ts';
import { consumerRecord, type Part, type PartValues } from './records.ts';
import type { StoredGroup } from './stored.ts';

/**
 * A decision in the making. Each step sees the group as the earlier steps' records will leave it, but on a copy, so a
 * refusal or a failed write at any point leaves nothing to undo. A heartbeat that changes nothing copies nothing.
 */
export class Draft {
  readonly context: GroupContext;
  readonly records: GroupRecord[] = [];
  readonly before: StoredGroup;
  #group: StoredGroup;

  constructor(group: StoredGroup, context: GroupContext) {
    this.before = group;
    this.#group = group;
    this.context = context;
  }

  get group(): StoredGroup {
    return this.#group;
  }

  write<P extends Part>(part: P, name: string, value: PartValues[P] | null): void {
    if (this.#group === this.before) this.#group = this.before.copy();
    const record = consumerRecord(this.#group.id, part, name, value);
    this.records.push(record);
    this.#group.apply(record);
  }

  setTarget(memberId: string, target: Assignment): void {
    this.write('target', memberId, { topicPartitions: listOf(target) });
  }

  setProgress(memberId: string, progress: Progress): void {
    this.write('current', memberId, storedProgress(progress));
  }

  subscribe(memberId: string, subscription: Subscription): void {
    const before = this.#group.members.get(memberId);
    if (isDeepStrictEqual(before, subscription)) return;
    this.write('member', memberId, subscription);
    this.#dropUnusedPatterns([before]);
  }

  /** The others share the partitions out at the next epoch. */
  remove(memberIds: readonly string[]): void {
    const gone = memberIds.map((memberId) => this.#group.members.get(memberId));
    for (const memberId of memberIds) this.#erase(memberId);
    this.#dropUnusedPatterns(gone);
    this.#raiseEpoch(this.#metadataHash());
    if (this.#group.members.size === 0)
      this.write('assignmentEpoch', '', { assignmentEpoch: this.#group.epoch, assignmentTimestamp: 0n });
  }

  /** A static member's new process takes over its partitions, and the rest of the group sees no change. */
  replace(oldId: string, newId: string): void {
    const group = this.#group;
    const [member, target, progress] = [
      group.members.get(oldId),
      group.targetOf(oldId),
      group.progressOf(oldId),
    ];
    this.#erase(oldId);
    this.write('member', newId, member ?? null);
    this.setTarget(newId, target);
    this.setProgress(newId, { ...progress, epoch: 0, previousEpoch: 0 });
  }

  /** Starts an epoch if one is due anyway, or if a subscribed topic has come, gone or grown. */
  updateEpoch(isDue: boolean): void {
    const metadataHash = this.#metadataHash();
    if (isDue || metadataHash !== this.#group.metadataHash) this.#raiseEpoch(metadataHash);
    if (this.#group.hasTopicsRecord) this.write('topics', '', null);
  }

  /** Computes the targets for the group's epoch, unless the last were computed too short a time ago. */
  updateTargets(): void {
    const { id, epoch, assignmentEpoch, assignedAtMs } = this.#group;
    if (assignmentEpoch >= epoch) return;
    const { scheduler, settings } = this.context;
    const [nowMs, intervalMs] = [scheduler.nowMs(), settings.assignmentIntervalMs(id)];
    if (intervalMs > 0 && assignedAtMs > 0 && nowMs < assignedAtMs + intervalMs) return;

    const targets = this.#assign();
    for (const memberId of this.#group.members.keys()) {
      const target = targets.get(memberId) ?? NO_ASSIGNMENT;
      if (!isDeepStrictEqual(target, this.#group.targets.get(memberId))) this.setTarget(memberId, target);
    }
    this.write('assignmentEpoch', '', { assignmentEpoch: epoch, assignmentTimestamp: BigInt(nowMs) });
  }

  #assign(): ReadonlyMap<string, Assignment> {
    const group = this.#group;
    const { image, settings } = this.context;
    const members = [...group.members].map(([id, member]) => ({
      id,
      instanceId: member.instanceId,
      topicNames: group.topicsOf(member),
      target: group.targetOf(id),
    }));
    const topics = [...group.subscribedTopics()].sort().flatMap((name) => {
      const topic = image.topic(name);
      return topic ? [{ name, id: topic.id, partitionCount: topic.partitions.length }] : [];
    });
    return preferredAssignor(group, settings.assignors).assign(members, topics);
  }

  #erase(memberId: string): void {
    for (const part of ['current', 'target', 'member'] as const) this.write(part, memberId, null);
  }

  #dropUnusedPatterns(former: readonly (Subscription | undefined)[]): void {
    const texts = new Set(former.flatMap((member) => member?.subscribedTopicRegex || []));
    if (texts.size === 0) return;
    const inUse = this.#group.subscribedPatterns();
    for (const text of texts) if (!inUse.has(text)) this.write('pattern', text, null);
  }

  #metadataHash(): bigint {
    return this.context.topics.hashOf(this.#group.subscribedTopics());
  }

  #raiseEpoch(metadataHash: bigint): void {
    this.write('epoch', '', { epoch: this.#group.epoch + 1, metadataHash });
  }
}
