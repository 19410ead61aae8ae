import type { GroupContext } from '../context.ts';
import { type Assignment, toPartitionList } from '../modern/assignment.ts';
import type { TargetAssignment } from '../modern/assignor.ts';
import { Draft } from '../modern/draft.ts';
import type { CurrentAssignment } from '../modern/member.ts';
import { assignSticky } from './assignor.ts';
import type { ConfiguredTopology } from './configured-topology.ts';
import {
  type Part,
  type PartValues,
  streamsFormat,
  type StreamsGroupMember,
  writeCurrentAssignment,
} from './records.ts';
import { STANDBY_REPLICAS, StreamsSettings } from './settings.ts';
import type { StreamsGroupState } from './state.ts';
import { splitRoles } from './tasks.ts';
import type { ReportedOffsets, TransientState } from './transient.ts';

/** Collects the records of one decision about a Streams group, and applies them to a copy of the group's state. */
export class StreamsGroupDraft extends Draft<StreamsGroupMember, StreamsGroupState> {
  readonly settings: StreamsSettings;
  /** The topology from which this decision assigns tasks. */
  configured: ConfiguredTopology | undefined;
  /** The offsets that came with this decision's heartbeat. The group takes them over only if the heartbeat succeeds. */
  readonly newOffsets = new Map<string, ReportedOffsets>();
  readonly #transient: TransientState | undefined;

  constructor(group: StreamsGroupState, context: GroupContext, transient?: TransientState) {
    super(group, context);
    this.settings = new StreamsSettings(context);
    this.configured = transient?.configured;
    this.#transient = transient;
  }

  setMember(memberId: string, member: StreamsGroupMember | null): void {
    this.#write('member', memberId, member);
  }

  setTargetAssignment(memberId: string, target: Assignment | null): void {
    this.#write('target', memberId, target && splitRoles(toPartitionList(target)));
  }

  setCurrentAssignment(memberId: string, current: CurrentAssignment | null): void {
    this.#write('current', memberId, current && writeCurrentAssignment(current));
  }

  setGroupEpoch(epoch: number, metadataHash: bigint, changes?: Partial<PartValues['epoch']>): void {
    this.#write('epoch', '', { ...this.group.metadata, ...changes, epoch, metadataHash });
  }

  setAssignmentEpoch(assignmentEpoch: number, timestampMs: number): void {
    this.#write('assignmentEpoch', '', { assignmentEpoch, assignmentTimestamp: BigInt(timestampMs) });
  }

  setTopology(topology: PartValues['topology']): void {
    this.#write('topology', '', topology);
  }

  /**
   * The stored hash belongs to the topics against which the topology was last checked, and only a heartbeat checks it.
   * Removing a member therefore keeps the hash.
   */
  override computeMetadataHash(): bigint {
    return this.group.metadataHash;
  }

  reportedOffsets(memberId: string): ReportedOffsets | undefined {
    return this.newOffsets.get(memberId) ?? this.#transient?.offsetsByMember.get(memberId);
  }

  protected computeTargetAssignment(): TargetAssignment {
    const { group } = this;
    const members = [...group.members].map(([id, { processId }]) => ({
      id,
      processId,
      assigned: group.currentAssignment(id).assigned,
      offsets: this.reportedOffsets(id)?.offsets,
    }));
    const subtopologies = [...(this.configured?.counts?.tasks ?? [])].map(([id, taskCount]) => ({
      id,
      taskCount,
      isStateful: Boolean(group.topology?.subtopologies.get(id)?.stateChangelogTopics.length),
    }));
    const standbys = group.metadata.lastAssignmentConfigs?.find(({ key }) => key === STANDBY_REPLICAS);
    return assignSticky(members, subtopologies, Number(standbys?.value ?? 0));
  }

  protected assignmentIntervalMs(): number {
    return this.settings.assignmentIntervalMs(this.group.id);
  }

  #write<P extends Part>(part: P, name: string, value: PartValues[P] | null): void {
    this.append(streamsFormat.record(this.group.id, part, name, value));
  }
}
