import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assignSimple } from '../../../src/coordinator/group/share/assignor.ts';
import { combineBatches } from '../../../src/coordinator/share/batches.ts';

const RUNS = { seed: 1, numRuns: 200 };
const small = (min, max) => fc.integer({ min, max });
const rankOf = ({ deliveryCount, deliveryState }) => deliveryCount * 10 + deliveryState;

test('combined batches give each offset its highest count and state, in the fewest batches', () => {
  const batch = fc
    .tuple(small(0, 30), small(-1, 10), small(0, 4), small(1, 2))
    .map(([first, more, state, count]) => ({
      firstOffset: BigInt(first),
      lastOffset: BigInt(first + more),
      deliveryState: state,
      deliveryCount: count,
    }));
  const property = fc.property(
    fc.array(batch),
    fc.array(batch),
    small(-1, 20),
    (earlier, later, startOffset) => {
      const expected = [];
      for (let offset = BigInt(Math.max(startOffset, 0)); offset <= 40n; offset++) {
        const [winner] = [...earlier, ...later]
          .filter(({ firstOffset, lastOffset }) => firstOffset <= offset && offset <= lastOffset)
          .sort((a, b) => rankOf(b) - rankOf(a));
        const last = expected.at(-1);
        if (winner && last?.lastOffset === offset - 1n && rankOf(last) === rankOf(winner))
          last.lastOffset = offset;
        else if (winner) expected.push({ ...winner, firstOffset: offset, lastOffset: offset });
      }
      expect(combineBatches(combineBatches([], earlier, -1n), later, BigInt(startOffset))).toEqual(expected);
    },
  );
  fc.assert(property, RUNS);
});

const topicOf = (name, count) => ({ name, id: name, partitions: Array.from({ length: count }, (_, i) => i) });
const shown = (assignment) =>
  [...assignment].flatMap(([id, partitions]) => partitions.map((index) => id + index));

function assign(subscriptions, topics, previous = new Map()) {
  const members = subscriptions.map((names, i) => ({
    id: `m${i}`,
    topicNames: new Set(names),
    target: previous.get(`m${i}`) ?? new Map(),
  }));
  return assignSimple(members, topics);
}

test('whatever the members had before, each partition has a subscriber and each member its fair share', () => {
  const steps = fc.array(fc.tuple(small(1, 12), small(1, 6), small(0, 6), fc.boolean()), { maxLength: 5 });
  const property = fc.property(steps, (changes) => {
    let targets;
    for (const [memberCount, xCount, yCount, isMixed] of changes) {
      const subscriptions = Array.from({ length: memberCount }, (_, i) =>
        isMixed && i % 2 ? ['x'] : ['x', 'y'],
      );
      const topics = [topicOf('x', xCount), topicOf('y', yCount)];
      targets = assign(subscriptions, topics, targets);
      const lists = [...targets.values()].map(shown);
      expect(new Set(lists.flat()).size).toBe(xCount + yCount);
      for (const [i, list] of lists.entries())
        expect(list.length > 0 && list.every((each) => subscriptions[i].includes(each[0]))).toBe(true);
      const sizes = lists.map(({ length }) => length);
      if (!isMixed) expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
    }
  });
  fc.assert(property, RUNS);
});

test('a new member takes partitions from the others, who keep the rest', () => {
  const topics = [topicOf('x', 7)];
  const before = assign([['x'], ['x']], topics);
  const after = assign([['x'], ['x'], ['x']], topics, before);
  for (const [id, target] of before)
    expect(shown(target)).toEqual(expect.arrayContaining(shown(after.get(id))));
  expect(shown(after.get('m2'))).toHaveLength(2);
});
