import { setOrDelete } from '../../../host/set-or-delete.ts';
import { toAssignment } from '../modern/assignment.ts';
import { INITIAL_EPOCH, ModernGroupState } from '../modern/state.ts';
import {
  type Part,
  type PartValues,
  readCurrentAssignment,
  streamsFormat,
  type StreamsGroupMember,
  type StreamsGroupRecord,
} from './records.ts';
import { joinRoles } from './tasks.ts';
import { Topology } from './topology.ts';

/** The topology epoch that stands for "none". */
export const NO_TOPOLOGY_EPOCH = -1;

const INITIAL_METADATA: PartValues['epoch'] = {
  epoch: INITIAL_EPOCH,
  metadataHash: 0n,
  validatedTopologyEpoch: NO_TOPOLOGY_EPOCH,
  lastAssignmentConfigs: [],
  storedDescriptionTopologyEpoch: NO_TOPOLOGY_EPOCH,
  failedDescriptionTopologyEpoch: NO_TOPOLOGY_EPOCH,
};

const NO_TOPICS: ReadonlySet<string> = new Set();

/**
 * Everything that the log stores about a Streams group. A task is active in the current assignment of at most one
 * member, whether as assigned or as pending revocation.
 */
export class StreamsGroupState extends ModernGroupState<StreamsGroupMember> {
  /** The record of the group epoch. Its last two fields belong to a Kafka plugin (KIP-1331), and are only kept. */
  metadata: Readonly<PartValues['epoch']> = INITIAL_METADATA;
  topology: Topology | undefined;

  get state(): 'Empty' | 'NotReady' | 'Assigning' | 'Reconciling' | 'Stable' {
    if (this.members.size === 0) return 'Empty';
    if (this.topology?.epoch !== this.metadata.validatedTopologyEpoch) return 'NotReady';
    if (this.groupEpoch > this.assignmentEpoch) return 'Assigning';
    return [...this.members.keys()].every((id) => this.isReconciled(id)) ? 'Stable' : 'Reconciling';
  }

  copy(): this {
    return this.copyInto(new StreamsGroupState(this.id) as this);
  }

  apply({ part, key: { name }, value }: StreamsGroupRecord): void {
    switch (part) {
      case 'epoch':
        this.metadata = value ?? INITIAL_METADATA;
        this.groupEpoch = this.metadata.epoch;
        this.metadataHash = this.metadata.metadataHash;
        return;
      case 'assignmentEpoch':
        this.assignmentEpoch = value?.assignmentEpoch ?? -1;
        this.assignmentTimestampMs = Number(value?.assignmentTimestamp ?? 0);
        return;
      case 'topology':
        this.topology = value ? new Topology(value) : undefined;
        return;
      case 'member':
        return this.applyMember(name, value);
      case 'target':
        return setOrDelete(this.targetAssignments, name, value && toAssignment(joinRoles(value)));
      case 'current':
        return setOrDelete(this.currentAssignments, name, value && readCurrentAssignment(value));
    }
  }

  /** An empty group keeps its topology, but subscribes to nothing. */
  subscribedTopics(): ReadonlySet<string> {
    return this.members.size > 0 ? this.memberTopics() : NO_TOPICS;
  }

  memberTopics(): ReadonlySet<string> {
    return this.topology?.inputTopics ?? NO_TOPICS;
  }

  /** Returns the tombstones that delete the group. Kafka fails to replay them in any other order. */
  createTombstones(): StreamsGroupRecord[] {
    const tombstones = (part: Part, names: Iterable<string> = ['']): StreamsGroupRecord[] =>
      [...names].map((name) => streamsFormat.record(this.id, part, name, null));
    return [
      ...tombstones('current', this.members.keys()),
      ...tombstones('target', this.members.keys()),
      ...tombstones('assignmentEpoch'),
      ...tombstones('member', this.members.keys()),
      ...tombstones('epoch'),
      ...tombstones('topology'),
    ];
  }
}
