import type { GroupDecision } from '../context.ts';
import type { Groups } from '../groups.ts';
import { Draft } from './draft.ts';
import type { ConsumerGroup } from './group.ts';
import { canDowngrade, downgrade } from './migration.ts';

/** If only members on the classic protocol stay, the group becomes a classic one. */
export function removeMembers(
  groups: Groups,
  { stored }: ConsumerGroup,
  memberIds: readonly string[],
): GroupDecision {
  const draft = new Draft(stored, groups.context);
  const leaving = new Set(memberIds);
  const staying = [...stored.members].filter(([memberId]) => !leaving.has(memberId));
  if (canDowngrade(staying, groups.context)) return downgrade(groups, draft, staying, 'a member left');
  draft.remove([...leaving]);
  return { records: draft.records, reply: undefined };
}
