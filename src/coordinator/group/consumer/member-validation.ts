import { KafkaError } from '../../../protocol/errors.ts';
import type { ConsumerGroupDraft } from './draft.ts';
import type { ConsumerGroupState } from './state.ts';

export function unknownMemberError(): KafkaError {
  return new KafkaError('UNKNOWN_MEMBER_ID', 'The group has no such member. Join again, with epoch 0.');
}

/** Throws if the member is not in the group, or if another member has taken over its instance id and so fenced it. */
export function validateMember(group: ConsumerGroupState, memberId: string, instanceId: string | null): void {
  if (instanceId === null) {
    if (!group.members.has(memberId)) throw unknownMemberError();
    return;
  }
  const staticMemberId = group.staticMemberId(instanceId, memberId);
  if (staticMemberId === undefined) throw unknownMemberError();
  if (staticMemberId !== memberId) {
    throw new KafkaError(
      'FENCED_INSTANCE_ID',
      'Another member has this instance id. Give each consumer a group.instance.id of its own.',
    );
  }
}

/**
 * Throws if the group is full. A full group still accepts its own members, and a new process for one of its static
 * members.
 */
export function throwIfGroupIsFull(
  { group, context }: ConsumerGroupDraft,
  memberId: string,
  instanceId: string | null,
): void {
  const maxSize = context.config.get('group.consumer.max.size');
  if (group.members.size < maxSize || group.members.has(memberId)) return;
  if (group.staticMemberId(instanceId) !== undefined) return;
  throw new KafkaError(
    'GROUP_MAX_SIZE_REACHED',
    `The group is full at ${maxSize} members. Stop one, or raise group.consumer.max.size.`,
  );
}
