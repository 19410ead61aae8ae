import { expect, test } from 'vitest';
import { Dice } from '../../../../compat/harness/dice.ts';
import {
  type Assignment,
  NO_PARTITIONS,
  withEpoch,
} from '../../../../src/coordinator/group/modern/assignment.ts';
import { assignSticky } from '../../../../src/coordinator/group/streams/assignor.ts';
import { Role } from '../../../../src/coordinator/group/streams/tasks.ts';

function tasksOf(target: Assignment, role: Role) {
  return [...target].flatMap(([key, partitions]) =>
    key[0] === role ? partitions.map((each) => `${key.slice(1)}_${each}`) : [],
  );
}

test.each([1, 2, 3])(
  'each task is active once, has its standbys in other processes, and stays where it can (seed %i)',
  (seed) => {
    const dice = new Dice(seed);
    const subtopologies = dice.some(4, (i) => ({
      id: `${i}`,
      taskCount: dice.between(1, 12),
      isStateful: !dice.oneIn(3),
    }));
    const taskCount = subtopologies.reduce((sum, each) => sum + each.taskCount, 0);
    const statefulCount = subtopologies.reduce(
      (sum, each) => sum + (each.isStateful ? each.taskCount : 0),
      0,
    );
    let before = new Map<string, Assignment>();
    for (let round = 0; round < 20; round++) {
      const standbyCount = dice.between(0, 2);
      const members = dice
        .shuffled([0, 1, 2, 3, 4, 5, 6, 7])
        .slice(dice.below(8))
        .map((i) => ({
          id: `m${i}`,
          processId: `p${i % 4}`,
          assigned: withEpoch(before.get(`m${i}`) ?? new Map(), 1),
          offsets: new Map([['0', new Map([[dice.below(20), BigInt(dice.below(5))]])]]),
        }));
      const targets = assignSticky(members, subtopologies, standbyCount);
      const held = (role: Role) =>
        members.flatMap(({ id, processId }) =>
          tasksOf(targets.get(id)!, role).map((task) => ({ task, processId })),
        );
      const [active, standby] = [held(Role.ACTIVE), held(Role.STANDBY)];
      expect([active.length, new Set(active.map(({ task }) => task)).size]).toEqual([taskCount, taskCount]);
      const processCount = new Set(members.map(({ processId }) => processId)).size;
      expect(standby).toHaveLength(statefulCount * Math.min(standbyCount, processCount - 1));
      expect(new Set([...active, ...standby].map(({ task, processId }) => processId + task)).size).toBe(
        taskCount + standby.length,
      );

      for (const { id } of members) {
        const [had, has] = [
          tasksOf(before.get(id) ?? new Map(), Role.ACTIVE),
          tasksOf(targets.get(id)!, Role.ACTIVE),
        ];
        expect(has.length).toBeLessThanOrEqual(Math.ceil(taskCount / members.length));
        const keptCount = had.filter((task) => has.includes(task)).length;
        expect(keptCount).toBeGreaterThanOrEqual(
          Math.min(had.length, Math.floor(taskCount / members.length)),
        );
      }
      before = targets;
    }
  },
);

test('a group without members, or without tasks, gets an empty assignment', () => {
  expect(assignSticky([], [{ id: '0', taskCount: 2, isStateful: true }], 1)).toEqual(new Map());
  const member = { id: 'a', processId: 'p', assigned: NO_PARTITIONS, offsets: undefined };
  expect(assignSticky([member], [], 1)).toEqual(new Map([['a', new Map()]]));
});
