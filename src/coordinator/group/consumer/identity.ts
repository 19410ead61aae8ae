/** Which member a request speaks for, and whether a new one has a place. */
import { KafkaError } from '../../../protocol/errors.ts';
import type { Draft } from './draft.ts';
import type { StoredGroup } from './stored.ts';

export function unknownMember(): KafkaError {
  return new KafkaError('UNKNOWN_MEMBER_ID', 'The group has no such member. Join again, with epoch 0.');
}

/** Throws unless the member is in the group, and still holds its instance id if it names one. */
export function checkIdentity(group: StoredGroup, memberId: string, instanceId: string | null): void {
  if (instanceId === null) {
    if (!group.members.has(memberId)) throw unknownMember();
    return;
  }
  const holderId = group.staticMemberId(instanceId, memberId);
  if (holderId === undefined) throw unknownMember();
  if (holderId !== memberId) {
    throw new KafkaError(
      'FENCED_INSTANCE_ID',
      'Another member has this instance id. Give each consumer a group.instance.id of its own.',
    );
  }
}

export function checkRoom({ group, context }: Draft, memberId: string, instanceId: string | null): void {
  const maxSize = context.config.get('group.consumer.max.size');
  if (group.members.size < maxSize || group.members.has(memberId)) return;
  if (group.staticMemberId(instanceId) !== undefined) return;
  throw new KafkaError(
    'GROUP_MAX_SIZE_REACHED',
    `The group is full at ${maxSize} members. Stop one, or raise group.consumer.max.size.`,
  );
}
