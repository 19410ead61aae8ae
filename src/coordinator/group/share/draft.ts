import type { GroupContext } from '../context.ts';
import { type Assignment, toPartitionList, withoutEpochs } from '../modern/assignment.ts';
import type { TargetAssignment } from '../modern/assignor.ts';
import { Draft } from '../modern/draft.ts';
import type { CurrentAssignment } from '../modern/member.ts';
import { ModernGroupSettings } from '../modern/settings.ts';
import { type AssignableTopic, assignSimple } from './assignor.ts';
import { type Part, type PartValues, SHARE, shareGroupRecord } from './records.ts';
import { type StatePartitions, writeStatePartitions } from './state-partitions.ts';
import type { ShareGroupMember, ShareGroupState } from './state.ts';

export const shareSettings = ({ config, image }: GroupContext): ModernGroupSettings =>
  new ModernGroupSettings(SHARE, config, image);

/** Collects the records of one decision about a share group, and applies them to a copy of the group's state. */
export class ShareGroupDraft extends Draft<ShareGroupMember, ShareGroupState> {
  setMember(memberId: string, member: ShareGroupMember | null): void {
    this.#write('member', memberId, member);
  }

  setTargetAssignment(memberId: string, target: Assignment | null): void {
    this.#write('target', memberId, target && { topicPartitions: toPartitionList(target) });
  }

  setCurrentAssignment(memberId: string, current: CurrentAssignment | null): void {
    const value = current && {
      memberEpoch: current.memberEpoch,
      previousMemberEpoch: current.previousMemberEpoch,
      state: current.state,
      assignedPartitions: toPartitionList(withoutEpochs(current.assigned)),
    };
    this.#write('current', memberId, value);
  }

  setGroupEpoch(epoch: number, metadataHash: bigint): void {
    this.#write('epoch', '', { epoch, metadataHash });
  }

  setAssignmentEpoch(assignmentEpoch: number, timestampMs: number): void {
    this.#write('assignmentEpoch', '', { assignmentEpoch, assignmentTimestamp: BigInt(timestampMs) });
  }

  setStatePartitions(list: StatePartitions): void {
    this.#write('partitions', '', writeStatePartitions(list, this.context.image));
  }

  /** Returns the subscribed topics that exist, each with its initialized partitions. */
  assignableTopics(): AssignableTopic[] {
    const { initialized } = this.group.statePartitions;
    return [...this.group.subscribedTopics()].sort().flatMap((name) => {
      const id = this.context.image.topic(name)?.id;
      return id === undefined ? [] : [{ name, id, partitions: initialized.get(id) ?? [] }];
    });
  }

  protected computeTargetAssignment(): TargetAssignment {
    const { group } = this;
    const members = [...group.members].map(([id, member]) => ({
      id,
      instanceId: null,
      topicNames: group.memberTopics(member),
      target: group.targetAssignment(id),
    }));
    return assignSimple(members, this.assignableTopics());
  }

  protected assignmentIntervalMs(): number {
    return shareSettings(this.context).assignmentIntervalMs(this.group.id);
  }

  #write<P extends Part>(part: P, name: string, value: PartValues[P] | null): void {
    this.append(shareGroupRecord(this.group.id, part, name, value));
  }
}
