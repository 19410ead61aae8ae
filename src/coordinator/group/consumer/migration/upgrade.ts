/**
 * The online upgrade of KIP-848. A classic group becomes a consumer group when the first member that uses the consumer
 * protocol joins it. One batch deletes the classic group and writes the consumer group. The existing members keep their
 * partitions and go on using the classic protocol (see classic-members.ts).
 */
import { KafkaError } from '../../../../protocol/errors.ts';
import { ConsumerProtocolAssignment } from '../../../../protocol/messages/consumer-assignment.ts';
import { ConsumerProtocolSubscription } from '../../../../protocol/messages/consumer-protocol.ts';
import { ClassicGroup } from '../../classic/group.ts';
import { type ClassicMember, NO_BYTES } from '../../classic/member.ts';
import type { GroupContext } from '../../context.ts';
import type { Group } from '../../group.ts';
import {
  type Assignment,
  EMPTY_ASSIGNMENT,
  NO_PARTITIONS,
  toAssignment,
  withEpoch,
} from '../../modern/assignment.ts';
import { MemberState } from '../../modern/member.ts';
import type { ConsumerGroupDraft } from '../draft.ts';
import { type ConsumerGroupMember, normalizeTopicNames } from '../member.ts';
import { deserialize, resolveTopicIds } from './consumer-protocol.ts';

function cannotUpgradeError(reason: string): KafkaError {
  return new KafkaError(
    'GROUP_ID_NOT_FOUND',
    `This classic group cannot become a consumer group while it has members: ${reason}. Stop them first.`,
  );
}

function convertAssignment({ assignment }: ClassicMember, { image }: GroupContext): Assignment {
  if (assignment.length === 0) return EMPTY_ASSIGNMENT;
  const decoded = deserialize(ConsumerProtocolAssignment, assignment);
  if (!decoded) throw cannotUpgradeError('an assignment is malformed');
  if (decoded.userData?.length) throw cannotUpgradeError('their assignor keeps data of its own');
  return toAssignment(resolveTopicIds(decoded.assignedPartitions, image));
}

function convertMember(member: ClassicMember, protocolName: string | null): ConsumerGroupMember {
  const { protocols, sessionTimeoutMs, rebalanceTimeoutMs } = member.settings;
  // During a rebalance, the group may have no protocol yet, or the member may not support the previous one.
  const bytes = member.metadata(protocolName) ?? protocols[0]?.metadata ?? NO_BYTES;
  const subscription = deserialize(ConsumerProtocolSubscription, bytes);
  if (!subscription) throw cannotUpgradeError('a subscription is malformed');
  return {
    instanceId: member.groupInstanceId,
    rackId: subscription.rackId || null,
    ...member.client,
    subscribedTopicNames: normalizeTopicNames(subscription.topics),
    subscribedTopicRegex: '',
    rebalanceTimeoutMs,
    serverAssignor: null,
    classicMemberMetadata: { sessionTimeoutMs, supportedProtocols: protocols },
  };
}

/** The classic group's generation id becomes the group epoch, the assignment epoch and every member's epoch. */
function convertMembers(draft: ConsumerGroupDraft, classic: ClassicGroup): void {
  const { config, settings } = draft.context;
  if (!settings.allowsMigration('UPGRADE'))
    throw cannotUpgradeError('group.consumer.migration.policy forbids it');
  if (classic.protocolType !== 'consumer') throw cannotUpgradeError('they are not consumers');
  if (classic.members.size > config.get('group.consumer.max.size'))
    throw cannotUpgradeError('they are more than group.consumer.max.size');

  const epoch = classic.generationId;
  const members = classic.members.all().map((member) => ({
    id: member.memberId,
    target: convertAssignment(member, draft.context),
    metadata: convertMember(member, classic.protocolName),
  }));
  for (const { id, metadata } of members) draft.setMember(id, metadata);
  draft.setGroupEpoch(epoch, draft.computeMetadataHash());
  for (const { id, target } of members) draft.setTargetAssignment(id, target);
  draft.setAssignmentEpoch(epoch, 0);
  for (const { id, target } of members) {
    draft.setCurrentAssignment(id, {
      memberEpoch: epoch,
      previousMemberEpoch: epoch,
      state: MemberState.STABLE,
      assigned: withEpoch(target, epoch),
      pendingRevocation: NO_PARTITIONS,
    });
  }
}

/**
 * Adds the records that convert a classic group to the empty draft of a new consumer group. Returns false if the group
 * has another type, and throws if it is a classic group that cannot be converted.
 */
export function upgradeIfClassic(draft: ConsumerGroupDraft, group: Group): boolean {
  if (!(group instanceof ClassicGroup)) return false;
  draft.records.push(...group.createTombstones());
  if (group.state !== 'Empty') convertMembers(draft, group);
  return true;
}
