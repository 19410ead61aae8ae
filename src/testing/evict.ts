import { refuseOutages, type View } from '../cluster/view.ts';
import { evictDisconnected } from '../coordinator/group/evict.ts';
import { UserError } from '../host/errors.ts';
import { errorNameOf } from '../protocol/errors.ts';
import { namesSeen, plain } from '../admin/names.ts';
import { letClosesArrive } from './waits.ts';

/** Gives the ids of the members that were evicted. Throws UserError. */
export async function evict(groupId: string, view: View): Promise<string[]> {
  await letClosesArrive();
  refuseOutages([view.coordinatorOutage(groupId)]);
  const machine = view.machineFor(groupId);
  const coordinator = view.nodes.find(({ groups }) => groups.machineFor(groupId) === machine);
  if (!coordinator || !machine?.get(groupId)) {
    const seen = namesSeen(groupId, view.groupIds());
    throw new UserError('OTTLA_UNKNOWN_GROUP', `No group is named ${plain(groupId)}; groups seen: ${seen}.`);
  }
  const evicted = await coordinator.groups.run(
    groupId,
    (groups) => evictDisconnected(groups, groupId),
    (errorCode) => {
      const problem = `The coordinator of group ${plain(groupId)} could not store the eviction (${errorNameOf(errorCode)})`;
      throw new UserError('OTTLA_REFUSED', `${problem}; the broker's log may say why.`);
    },
  );
  return evicted.map(({ memberId }) => memberId);
}
