import type { Uuid } from '../../../../protocol/uuid.ts';
import type { Assignor, AssignorMember } from '../../modern/assignor.ts';

/** Sorts static members first and by instance id, so that restarting one does not move its partitions. */
function compareMembers(a: AssignorMember, b: AssignorMember): number {
  if ((a.instanceId === null) !== (b.instanceId === null)) return a.instanceId === null ? 1 : -1;
  return (a.instanceId ?? a.id) < (b.instanceId ?? b.id) ? -1 : 1;
}

/**
 * Gives each subscriber of a topic one contiguous range of its partitions, like Kafka's `RangeAssignor`. Topics with
 * the same partition count and the same subscribers are split in the same way, which keeps them co-partitioned.
 */
export const range: Assignor = {
  name: 'range',
  assign(members, topics) {
    const sorted = members
      .toSorted(compareMembers)
      .map((member) => ({ member, ranges: new Map<Uuid, number[]>() }));
    for (const { name, id, partitionCount } of topics) {
      const subscribers = sorted.filter(({ member }) => member.topicNames.has(name));
      let next = 0;
      for (const [i, { ranges }] of subscribers.entries()) {
        const length = Math.ceil((partitionCount - next) / (subscribers.length - i));
        if (length > 0)
          ranges.set(
            id,
            Array.from({ length }, () => next++),
          );
      }
    }
    return new Map(sorted.map(({ member, ranges }) => [member.id, ranges]));
  },
};
