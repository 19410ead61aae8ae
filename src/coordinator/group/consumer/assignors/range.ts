import type { Uuid } from '../../../../protocol/uuid.ts';
import type { Assignee, Assignor } from './assignor.ts';

/** Static members come first and by instance id, so that a restart does not move their partitions. */
function byRank(a: Assignee, b: Assignee): number {
  if ((a.instanceId === null) !== (b.instanceId === null)) return a.instanceId === null ? 1 : -1;
  return (a.instanceId ?? a.id) < (b.instanceId ?? b.id) ? -1 : 1;
}

/** Cuts each topic into one run for each subscriber, so that topics of the same size are split alike. */
export const range: Assignor = {
  name: 'range',
  assign(members, topics) {
    const ranked = members.toSorted(byRank).map((member) => ({ member, runs: new Map<Uuid, number[]>() }));
    for (const { name, id, partitionCount } of topics) {
      const subscribers = ranked.filter(({ member }) => member.topicNames.has(name));
      let next = 0;
      for (const [i, { runs }] of subscribers.entries()) {
        const length = Math.ceil((partitionCount - next) / (subscribers.length - i));
        if (length > 0)
          runs.set(
            id,
            Array.from({ length }, () => next++),
          );
      }
    }
    return new Map(ranked.map(({ member, runs }) => [member.id, runs]));
  },
};
