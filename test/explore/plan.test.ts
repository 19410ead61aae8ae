import { expect, test } from 'vitest';
import { formatReplay, isInSeries, parseReplay } from '../../src/explore/fault.ts';
import { lengthenWaits } from '../../src/explore/longer-waits.ts';
import { NamePatterns } from '../../src/explore/names.ts';
import { Plan } from '../../src/explore/plan.ts';
import { createTimeoutError, timedOut } from '../../src/testing/waits.ts';

const produce = (subject = 'orders', clientId = 'shop') => ({
  api: 'Produce',
  subject,
  clientId,
  kinds: ['lost-reply', 'lost-request'],
});
const singles = (plan) => plan.singles().map((fault) => formatReplay([fault]));

test('a thousand alike requests need as few faults as ten', () => {
  const planOf = (length) => new Plan(Array.from({ length }, () => produce()));
  expect(singles(planOf(1000))).toEqual([
    'lost-reply:Produce#1:orders@shop',
    'lost-request:Produce#1:orders@shop',
    'lost-reply:Produce#1000:orders@shop',
    'lost-reply:Produce#2:orders@shop',
  ]);
  expect(singles(planOf(10))).toHaveLength(4);
  expect(planOf(1000).folded()).toMatchObject([{ size: 997 }]);
});

test.each([
  ['billing-3f2b8c1e-9d4a-4b6f-8e21-abcdefabcdef', 'billing-*'],
  ['test-1767181244000-k3j9x.out', 'test-*.out'],
  ['worker-2', 'worker-2'],
  ['orders.v2', 'orders.v2'],
])('the pattern of the name %s is %s', (name, pattern) => {
  expect(new NamePatterns([name]).of(name)).toBe(pattern);
});

test('a name that differs in the next run becomes a pattern, and the others stay', () => {
  const plan = new Plan([produce('orders-1-eu'), produce('audit')]);
  expect(plan.learnNames([produce('audit'), produce('orders-2-eu')])).toBe(true);
  expect(singles(plan).slice(0, 2)).toEqual([
    'lost-reply:Produce#1:orders-*-eu@shop',
    'lost-reply:Produce#1:audit@shop',
  ]);
  expect(plan.learnNames([produce('audit'), produce('orders-3-eu')])).toBe(false);
});

test('a wait outlasts its default timeout only while the app may recover', async () => {
  const needing = (neededMs, mayRecover) => {
    const waitForGroup = async (_, { timeoutMs = 4000 } = {}) =>
      timeoutMs >= neededMs || Promise.reject(timedOut(createTimeoutError(), timeoutMs, 'it lags'));
    const kit = { waitForGroup };
    lengthenWaits(kit, () => mayRecover);
    return kit.waitForGroup;
  };
  expect(await needing(6000, true)('billing')).toBe(true);
  await expect(needing(6000, false)('billing')).rejects.toThrow('after 4000 ms');
  await expect(needing(6000, true)('billing', { timeoutMs: 10 })).rejects.toThrow('after 10 ms');
  await expect(needing(60_000, true)('billing')).rejects.toThrow('after 12000 ms: it lags');
});

test('a replay string is plain ASCII and finds its request, whatever the names are', () => {
  const point = produce('a:b@c+d', "it's \x1b[2J 100% é😀");
  const replay = formatReplay([{ ...point, kind: 'lost-reply', occurrence: 2 }]);
  expect(replay).toMatch(/^[\w.:#@%-]+$/);
  expect(isInSeries(point, parseReplay(` ${replay}\n`)[0])).toBe(true);
});
