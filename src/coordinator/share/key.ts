import type { Uuid } from '../../protocol/uuid.ts';

/** FindCoordinator asks for a share coordinator with this key type. */
export const SHARE_KEY_TYPE = 2;

/** A share-partition is one partition of a topic as one share group sees it (KIP-932). */
export interface SharePartitionKey {
  readonly groupId: string;
  readonly topicId: Uuid;
  readonly partition: number;
}

/** Returns the key that FindCoordinator takes. Its hash chooses the partition of `__share_group_state`. */
export function shareKeyText({ groupId, topicId, partition }: SharePartitionKey): string {
  return `${groupId}:${topicId}:${partition}`;
}

/** Parses `group:topicId:partition`, where the group id may have colons too. Returns undefined for any other text. */
export function parseShareKey(text: string): SharePartitionKey | undefined {
  const fields = text.split(':');
  const [id = '', index = ''] = fields.splice(-2);
  const [groupId, partition] = [fields.join(':'), Number(index)];
  const isInt32 = /^[+-]?\d+$/.test(index) && partition === (partition | 0);
  if (groupId.trim() === '' || !/^[\w-]{22}(==)?$/.test(id) || !isInt32) return undefined;
  return { groupId, topicId: Buffer.from(id, 'base64url').toString('base64url'), partition };
}
