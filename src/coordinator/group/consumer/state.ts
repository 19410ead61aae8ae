import { setOrDelete } from '../../../host/set-or-delete.ts';
import type { Uuid } from '../../../protocol/uuid.ts';
import { toAssignment } from '../modern/assignment.ts';
import { INITIAL_EPOCH, ModernGroupState } from '../modern/state.ts';
import { type ConsumerGroupMember, readCurrentAssignment } from './member.ts';
import { type ConsumerGroupRecord, consumerFormat, type Part, type PartValues } from './records.ts';

/**
 * Everything that the log stores about a consumer group. A partition is in the current assignment of at most one
 * member, whether as assigned or as pending revocation.
 */
export class ConsumerGroupState extends ModernGroupState<ConsumerGroupMember> {
  /** True if the log still has the `ConsumerGroupPartitionMetadata` record that Kafka 4.0 wrote. */
  hasLegacyTopicsRecord = false;
  /** The topics that each subscribed regular expression matches. */
  resolvedRegexes = new Map<string, Readonly<PartValues['pattern']>>();

  get state(): 'Empty' | 'Assigning' | 'Reconciling' | 'Stable' {
    if (this.members.size === 0) return 'Empty';
    if (this.groupEpoch > this.assignmentEpoch) return 'Assigning';
    return [...this.members.keys()].every((id) => this.isReconciled(id)) ? 'Stable' : 'Reconciling';
  }

  copy(): this {
    const copy = this.copyInto(new ConsumerGroupState(this.id) as this);
    copy.resolvedRegexes = new Map(this.resolvedRegexes);
    return copy;
  }

  apply({ part, key: { name }, value }: ConsumerGroupRecord): void {
    switch (part) {
      case 'epoch':
        this.groupEpoch = value?.epoch ?? INITIAL_EPOCH;
        this.metadataHash = value?.metadataHash ?? 0n;
        return;
      case 'assignmentEpoch':
        this.assignmentEpoch = value?.assignmentEpoch ?? -1;
        this.assignmentTimestampMs = Number(value?.assignmentTimestamp ?? 0);
        return;
      case 'topics':
        this.hasLegacyTopicsRecord = value !== null;
        return;
      case 'member':
        return this.applyMember(name, value);
      case 'target':
        return setOrDelete(this.targetAssignments, name, value && toAssignment(value.topicPartitions));
      case 'current':
        return setOrDelete(this.currentAssignments, name, value && readCurrentAssignment(value));
      case 'pattern':
        return setOrDelete(this.resolvedRegexes, name, value);
    }
  }

  /** Returns the topics that a member subscribes to by name or by regular expression, whether or not they exist. */
  memberTopics({ subscribedTopicNames, subscribedTopicRegex }: ConsumerGroupMember): ReadonlySet<string> {
    return new Set([
      ...subscribedTopicNames,
      ...(this.resolvedRegexes.get(subscribedTopicRegex ?? '')?.topics ?? []),
    ]);
  }

  subscribedTopics(): ReadonlySet<string> {
    const topics = new Set<string>();
    for (const member of this.members.values())
      for (const name of member.subscribedTopicNames) topics.add(name);
    for (const resolved of this.resolvedRegexes.values())
      for (const name of resolved.topics) topics.add(name);
    return topics;
  }

  subscribedRegexes(): ReadonlySet<string> {
    return new Set([...this.members.values()].flatMap((member) => member.subscribedTopicRegex || []));
  }

  /** Returns the partitions of a topic that other members own, including those that they are still revoking. */
  partitionsOwnedByOthers(memberId: string, topicId: Uuid): ReadonlySet<number> {
    const owned = new Set<number>();
    for (const [id, { assigned, pendingRevocation }] of this.currentAssignments) {
      if (id === memberId) continue;
      for (const partition of assigned.get(topicId)?.keys() ?? []) owned.add(partition);
      for (const partition of pendingRevocation.get(topicId)?.keys() ?? []) owned.add(partition);
    }
    return owned;
  }

  /** Returns the tombstones that delete the group. Kafka fails to replay them in any other order. */
  createTombstones(): ConsumerGroupRecord[] {
    const tombstones = (part: Part, names: Iterable<string> = ['']): ConsumerGroupRecord[] =>
      [...names].map((name) => consumerFormat.record(this.id, part, name, null));
    return [
      ...tombstones('current', this.members.keys()),
      ...tombstones('target', this.members.keys()),
      ...tombstones('assignmentEpoch'),
      ...tombstones('member', this.members.keys()),
      ...tombstones('pattern', this.resolvedRegexes.keys()),
      ...tombstones('topics'),
      ...tombstones('epoch'),
    ];
  }
}
