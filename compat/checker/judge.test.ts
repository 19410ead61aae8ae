import { expect, test } from 'vitest';
import { assert, withFailureHandler } from '../harness/assert.ts';
import { UNANSWERED } from '../harness/transcript.ts';
import { TimeoutError } from '../harness/wait.ts';
import { judge, mayGoOn } from './judge.ts';

/** Each row has an API, Kafka's response and the broker's. */
function exchanges(...rows: [api: string, expected: unknown, got: unknown][]) {
  const common = rows.map(([api], index) => ({
    id: `main #${index}`,
    api,
    version: 0,
    scope: '',
    request: {},
  }));
  return {
    answers: common.map((each, index) => ({ ...each, reply: rows[index][1] })),
    entries: common.map((each, index) => ({ ...each, sentAtMs: 0, reply: rows[index][2] })),
  };
}

const [OK, UNKNOWN, INVALID] = [0, 3, 17].map((errorCode) => ({ errorCode }));

test.each<[string, boolean, ...Parameters<typeof exchanges>]>([
  ['a read that differs', true, ['Produce', OK, OK], ['Fetch', OK, UNKNOWN]],
  ['a write that is refused with another code', true, ['Produce', INVALID, UNKNOWN]],
  ['a write that Kafka refuses', false, ['Produce', INVALID, OK], ['Fetch', OK, UNKNOWN]],
  ['a write with another result', false, ['Produce', { ...OK, baseOffset: 0 }, { ...OK, baseOffset: 1 }]],
  ['no difference', false, ['Fetch', OK, OK]],
])('after %s, a scenario goes on past a failed assertion: %s', (_, goesOn, ...rows) => {
  const { answers, entries } = exchanges(...rows);
  expect(mayGoOn(answers, entries)).toBe(goesOn);
});

test("a failed assertion throws, unless its own scenario's handler lets it pass", async () => {
  const fail = async () => assert.equal(await Promise.resolve(1), 2);
  const runs = [withFailureHandler(() => true, fail), withFailureHandler(() => false, fail), fail()];
  expect((await Promise.allSettled(runs)).map(({ status }) => status)).toEqual([
    'fulfilled',
    'rejected',
    'rejected',
  ]);
});

test.each([
  [25_000, 'differs'],
  [100, 'could not run'],
])('a scenario that runs out of time %i ms after its last request was sent: %s', (waitedMs, status) => {
  const { answers, entries } = exchanges(['Fetch', OK, OK], ['Fetch', OK, UNANSWERED]);
  const failure = new TimeoutError('The scenario did not end');
  entries[1].sentAtMs = failure.atMs - waitedMs;
  expect(judge('', answers, { apis: [] } as any, { entries, failure }, [], 20_000).status).toBe(status);
});
