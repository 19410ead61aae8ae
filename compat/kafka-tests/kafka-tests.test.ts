/** Kafka's own tests of groups of all types, offsets and transactions pass on Ottla. */
import { expect, test } from 'vitest';
import { fullTest } from '../harness/full.ts';
import { EXCEPTIONS, explainMismatch, STOPS } from './differences.ts';

const TEST_COUNT = 224;

/** The suite imports all of Ottla's source, which a run that skips it should not pay for. */
const runSuite = async (options) => (await import('./suite.ts')).runSuite(options);

const entryOf = (name) => name.replace(/\$\w+/, '');

/**
 * Some of Kafka's tests expect several requests to end within a session of 501 ms or an assignment interval of 1 s, so
 * the tests beside them can make them fail. Each test that has failed is run once more, alone.
 */
async function secondAttempts(results) {
  const names = results.flatMap(({ test: name, failure }) =>
    failure && !(entryOf(name) in STOPS) ? name : [],
  );
  if (names.length === 0) return results;
  console.log(`These tests have failed, and run once more:\n${names.join('\n')}`);
  const only = names.map((name) => `^\\Q${name.replace(/#\d+/, '')}\\E$`).join('|');
  const again = await runSuite({ on: 'ottla', only, threads: 1 });
  return results.map(
    (first) => (names.includes(first.test) && again.find(({ test: name }) => name === first.test)) || first,
  );
}

fullTest(
  "Kafka's tests pass, but for the listed wordings and orders",
  async () => {
    const results = await secondAttempts(await runSuite({ on: 'ottla', only: '.', threads: 4 }));
    expect(results).toEqual(
      results.map(({ test: name }) => ({
        test: name,
        failure: entryOf(name) in STOPS ? expect.stringContaining(STOPS[entryOf(name)]) : '',
        differences: EXCEPTIONS[entryOf(name)] ?? [],
      })),
    );
    const ran = new Set(results.map(({ test: name }) => entryOf(name)));
    expect(Object.keys({ ...EXCEPTIONS, ...STOPS }).filter((name) => !ran.has(name))).toEqual([]);
    expect(results).toHaveLength(TEST_COUNT);
  },
  1_200_000,
);

test.each([
  [
    "R(errorCode=69, errorMessage='No such group.', id='a')",
    "R(errorCode=69, errorMessage='It's gone.', id='a')",
    ['wording'],
  ],
  ['R(errorCode=35, errorMessage=null)', "R(errorCode=35, errorMessage='It is off.')", ['wording']],
  ['No such group.', 'It is gone.', ['wording']],
  [
    'G(members=[M(id=1, own=[1, 2]), M(id=2)], epoch=1)',
    'G(members=[M(id=2), M(id=1, own=[1, 2])], epoch=1)',
    ['order'],
  ],
  ["R(errorCode=69, errorMessage='One.')", "R(errorCode=42, errorMessage='Two.')", []],
  ["R(errorMessage='One.', id='a')", "R(errorMessage='Two.', id='b')", []],
  ['G(members=[M(id=1, own=[1, 2])])', 'G(members=[M(id=1, own=[2, 1])])', []],
  ['G(members=[M(id=1), M(id=2)], epoch=1)', 'G(members=[M(id=2), M(id=1)], epoch=2)', []],
  ['Stable', 'Empty', []],
  ['null', 'member-1', []],
  ['0', '35', []],
])('%s and %s are explained by %j', (expected, actual, differences) => {
  expect(explainMismatch(expected, actual)).toEqual(differences);
});
