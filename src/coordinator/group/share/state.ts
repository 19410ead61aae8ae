import { setOrDelete } from '../../../host/set-or-delete.ts';
import { NO_PARTITIONS, toAssignment, withEpoch } from '../modern/assignment.ts';
import type { CurrentAssignment } from '../modern/member.ts';
import { INITIAL_EPOCH, ModernGroupState } from '../modern/state.ts';
import { type Part, type PartValues, type ShareGroupRecord, shareGroupRecord } from './records.ts';
import { NO_STATE_PARTITIONS, readStatePartitions } from './state-partitions.ts';

/** A share group has no static members. The topic names are sorted and distinct. */
export type ShareGroupMember = Readonly<PartValues['member']> & { readonly instanceId: null };

/** Members share their partitions, so they revoke none, and the epoch at which they got one does not matter. */
function readCurrentAssignment({ assignedPartitions, ...epochs }: PartValues['current']): CurrentAssignment {
  return {
    ...epochs,
    assigned: withEpoch(toAssignment(assignedPartitions), 0),
    pendingRevocation: NO_PARTITIONS,
  };
}

/** Everything that `__consumer_offsets` stores about a share group. */
export class ShareGroupState extends ModernGroupState<ShareGroupMember> {
  statePartitions = NO_STATE_PARTITIONS;
  /** The names of the topics that have partitions in `statePartitions.initializing`. */
  initializingTopics: readonly string[] = [];

  /** How far the group's rebalance has got. Clients see `ShareGroup.state` instead. */
  get state(): 'Empty' | 'Assigning' | 'Reconciling' | 'Stable' {
    if (this.members.size === 0) return 'Empty';
    if (this.groupEpoch > this.assignmentEpoch || this.#isInitializing()) return 'Assigning';
    return [...this.members.keys()].every((id) => this.isReconciled(id)) ? 'Stable' : 'Reconciling';
  }

  copy(): this {
    return this.copyInto(new ShareGroupState(this.id) as this);
  }

  apply({ part, key: { name }, value }: ShareGroupRecord): void {
    switch (part) {
      case 'epoch':
        this.groupEpoch = value?.epoch ?? INITIAL_EPOCH;
        this.metadataHash = value?.metadataHash ?? 0n;
        return;
      case 'assignmentEpoch':
        this.assignmentEpoch = value?.assignmentEpoch ?? -1;
        this.assignmentTimestampMs = Number(value?.assignmentTimestamp ?? 0);
        return;
      case 'partitions':
        this.statePartitions = value ? readStatePartitions(value) : NO_STATE_PARTITIONS;
        this.initializingTopics = value?.initializingTopics.map(({ topicName }) => topicName) ?? [];
        return;
      case 'member':
        return this.applyMember(name, value && { ...value, instanceId: null });
      case 'target':
        return setOrDelete(this.targetAssignments, name, value && toAssignment(value.topicPartitions));
      case 'current':
        return setOrDelete(this.currentAssignments, name, value && readCurrentAssignment(value));
    }
  }

  memberTopics({ subscribedTopicNames }: ShareGroupMember): ReadonlySet<string> {
    return new Set(subscribedTopicNames);
  }

  subscribedTopics(): ReadonlySet<string> {
    return new Set([...this.members.values()].flatMap((member) => member.subscribedTopicNames));
  }

  /** Returns the tombstones that delete the group. Kafka fails to replay them in any other order. */
  createTombstones(): ShareGroupRecord[] {
    const tombstones = (part: Part, names: Iterable<string> = ['']): ShareGroupRecord[] =>
      [...names].map((name) => shareGroupRecord(this.id, part, name, null));
    return [
      ...tombstones('current', this.members.keys()),
      ...tombstones('target', this.members.keys()),
      ...tombstones('assignmentEpoch'),
      ...tombstones('member', this.members.keys()),
      ...tombstones('partitions'),
      ...tombstones('epoch'),
    ];
  }

  #isInitializing(): boolean {
    if (this.initializingTopics.length === 0) return false;
    const subscribed = this.subscribedTopics();
    return this.initializingTopics.some((name) => subscribed.has(name));
  }
}
