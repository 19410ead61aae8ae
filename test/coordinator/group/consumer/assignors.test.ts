import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { AssignorTopic, AssignorMember } from '../../../../src/coordinator/group/modern/assignor.ts';
import { range } from '../../../../src/coordinator/group/consumer/assignors/range.ts';
import { uniform } from '../../../../src/coordinator/group/consumer/assignors/uniform.ts';
import type { Assignment } from '../../../../src/coordinator/group/modern/assignment.ts';

const NAMES = ['a', 'b', 'c', 'd'];
const RUNS = { seed: 848, numRuns: 100 };

const createTopics = (counts: number[]): AssignorTopic[] =>
  counts.map((partitionCount, i) => ({ name: NAMES[i]!, id: NAMES[i]!, partitionCount }));
const member = (id: string, names: string[], target: Assignment = new Map()): AssignorMember => ({
  id,
  instanceId: null,
  topicNames: new Set(names),
  target,
});
const partitionNames = (assignment?: Assignment) =>
  [...(assignment ?? [])].flatMap(([id, partitions]) => partitions.map((each) => `${id}${each}`));

const someTopics = fc
  .array(fc.integer({ min: 1, max: 20 }), { minLength: 4, maxLength: 4 })
  .map(createTopics);
/** The members' previous targets may overlap or be out of range, because a classic leader can assign anything. */
const someMembers = fc
  .array(
    fc.tuple(
      fc.subarray(NAMES),
      fc.dictionary(fc.constantFrom(...NAMES), fc.uniqueArray(fc.integer({ min: -1, max: 22 }))),
    ),
    { minLength: 1, maxLength: 8 },
  )
  .map((each) => each.map(([names, target], i) => member(`m${i}`, names, new Map(Object.entries(target)))));

test.each([uniform, range])(
  '$name gives each subscribed partition to one subscriber, and then rests',
  (assignor) => {
    fc.assert(
      fc.property(someMembers, someTopics, (members, topics) => {
        const result = assignor.assign(members, topics);
        const wanted = topics
          .filter(({ name }) => members.some(({ topicNames }) => topicNames.has(name)))
          .flatMap(({ id, partitionCount }) => Array.from({ length: partitionCount }, (_, i) => `${id}${i}`));
        expect([...result.values()].flatMap(partitionNames).sort()).toEqual(wanted.sort());
        expect(
          members.every(({ id, topicNames }) =>
            [...result.get(id)!.keys()].every((key) => topicNames.has(key)),
          ),
        ).toBe(true);
        const again = members.map((each) => ({ ...each, target: result.get(each.id)! }));
        expect(assignor.assign(again, topics)).toEqual(result);
      }),
      RUNS,
    );
  },
);

test('uniform leaves no partition that could go to a member with two fewer', () => {
  fc.assert(
    fc.property(someMembers, someTopics, (members, topics) => {
      const result = uniform.assign(members, topics);
      const size = (id: string) => partitionNames(result.get(id)).length;
      const gaps = members.flatMap(({ id }) =>
        members
          .filter(({ topicNames }) => [...result.get(id)!.keys()].some((name) => topicNames.has(name)))
          .map((other) => size(id) - size(other.id)),
      );
      expect(Math.max(0, ...gaps)).toBeLessThan(2);
    }),
    RUNS,
  );
});

test('with like subscriptions, uniform moves only a newcomer’s or a leaver’s share', () => {
  fc.assert(
    fc.property(fc.integer({ min: 2, max: 12 }), someTopics, (count, topics) => {
      const ids = Array.from({ length: count + 1 }, (_, i) => `m${i}`);
      const after = (group: string[], last?: ReadonlyMap<string, Assignment>) =>
        uniform.assign(
          group.map((id) => member(id, NAMES, last?.get(id))),
          topics,
        );
      const first = after(ids.slice(1));
      const grown = after(ids, first);
      const shrunk = after(ids.slice(0, -1), grown);
      const isWithin = (part?: Assignment, whole?: Assignment) =>
        partitionNames(part).every((name) => partitionNames(whole).includes(name));
      expect(ids.slice(1).every((id) => isWithin(grown.get(id), first.get(id)))).toBe(true);
      expect(ids.slice(0, -1).every((id) => isWithin(grown.get(id), shrunk.get(id)))).toBe(true);
    }),
    RUNS,
  );
});

test('range splits topics of one size alike, with the longer runs first', () => {
  const result = range.assign([member('z', NAMES), member('y', NAMES)], createTopics([3, 3]));
  expect([partitionNames(result.get('y')), partitionNames(result.get('z'))]).toEqual([
    ['a0', 'a1', 'b0', 'b1'],
    ['a2', 'b2'],
  ]);
});
