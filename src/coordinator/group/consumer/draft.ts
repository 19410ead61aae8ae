import { type Assignment, toPartitionList } from '../modern/assignment.ts';
import type { TargetAssignment } from '../modern/assignor.ts';
import { Draft } from '../modern/draft.ts';
import type { CurrentAssignment } from '../modern/member.ts';
import { preferredAssignor } from './assignors/index.ts';
import { type ConsumerGroupMember, writeCurrentAssignment } from './member.ts';
import { consumerFormat, type Part, type PartValues } from './records.ts';
import type { ConsumerGroupState } from './state.ts';

/** Collects the records of one decision about a consumer group, and applies them to a copy of the group's state. */
export class ConsumerGroupDraft extends Draft<ConsumerGroupMember, ConsumerGroupState> {
  setMember(memberId: string, member: ConsumerGroupMember | null): void {
    this.#write('member', memberId, member);
  }

  setTargetAssignment(memberId: string, target: Assignment | null): void {
    this.#write('target', memberId, target && { topicPartitions: toPartitionList(target) });
  }

  setCurrentAssignment(memberId: string, current: CurrentAssignment | null): void {
    this.#write('current', memberId, current && writeCurrentAssignment(current));
  }

  setGroupEpoch(epoch: number, metadataHash: bigint): void {
    this.#write('epoch', '', { epoch, metadataHash });
  }

  setAssignmentEpoch(assignmentEpoch: number, timestampMs: number): void {
    this.#write('assignmentEpoch', '', { assignmentEpoch, assignmentTimestamp: BigInt(timestampMs) });
  }

  setResolvedRegex(regex: string, resolved: PartValues['pattern'] | null): void {
    this.#write('pattern', regex, resolved);
  }

  override maybeBumpGroupEpoch(isForced: boolean): void {
    super.maybeBumpGroupEpoch(isForced);
    if (this.group.hasLegacyTopicsRecord) this.#write('topics', '', null);
  }

  protected computeTargetAssignment(): TargetAssignment {
    const { group } = this;
    const { image, settings } = this.context;
    const members = [...group.members].map(([id, member]) => ({
      id,
      instanceId: member.instanceId,
      topicNames: group.memberTopics(member),
      target: group.targetAssignment(id),
    }));
    const topics = [...group.subscribedTopics()].sort().flatMap((name) => {
      const topic = image.topic(name);
      return topic ? [{ name, id: topic.id, partitionCount: topic.partitions.length }] : [];
    });
    return preferredAssignor(group, settings.assignors).assign(members, topics);
  }

  protected assignmentIntervalMs(): number {
    return this.context.settings.assignmentIntervalMs(this.group.id);
  }

  /** Deletes the resolved regular expressions that no member subscribes to any more. */
  protected override onSubscriptionsRemoved(former: readonly ConsumerGroupMember[]): void {
    const regexes = new Set(former.flatMap((member) => member.subscribedTopicRegex || []));
    if (regexes.size === 0) return;
    const subscribed = this.group.subscribedRegexes();
    for (const regex of regexes) if (!subscribed.has(regex)) this.setResolvedRegex(regex, null);
  }

  #write<P extends Part>(part: P, name: string, value: PartValues[P] | null): void {
    this.append(consumerFormat.record(this.group.id, part, name, value));
  }
}
