import assert from 'node:assert/strict';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Progress } from '../../src/explore/progress.ts';
import { realClock } from '../../src/host/clock.ts';
import { explore } from '../../src/index.ts';
import { OPTIONS, rejection, send, values, withProducer } from './support.ts';

const storesOnce = (settings) => async (broker) => {
  await withProducer(broker, settings, (producer) => send(producer, 'o-1'));
  assert.deepEqual(await values(broker), ['o-1']);
};

test('a lost reply that doubles an order is reported with its cause, timeline, remedy and replay', async () => {
  const error = await rejection({ maxRuns: 4 }, storesOnce({ clientId: 'shop\x1b[2J' }));
  const replay = 'lost-reply:Produce#1:orders@shop%1b%5b2J';
  expect(error).toMatchObject({ code: 'OTTLA_EXPLORE_FAILED', runs: 4 });
  expect(error.failures).toMatchObject([{ replay, repeats: true, cause: { code: 'ERR_ASSERTION' } }]);
  expect(error.message).toMatch(
    /1\. The reply is lost: the broker handles the first Produce to "orders"[^]*Error: +AssertionError[^]*explore\.test\.ts[^]*FAULT.*\n.*produced 1 record.*\n.*NETWORK_EXCEPTION[^]*produced 1 record[^]*idempotent producer[^]*5 single faults, because maxRuns is 4/,
  );
  expect(error.message).toContain(`replay: '${replay}'`);
  expect(error.message).not.toContain('\x1b');

  expect(await rejection({ replay }, storesOnce({ clientId: 'shop\x1b[2J' }))).toMatchObject({
    runs: 1,
    failures: [{ replay }],
  });
  const mended = storesOnce({ clientId: 'shop\x1b[2J', idempotent: true });
  expect(await explore({ ...OPTIONS, replay }, mended)).toMatchObject({ runs: 1, stalls: [] });
});

test('a replay whose fault never strikes is an error, which lists what the test sent', async () => {
  const error = await rejection({ replay: 'lost-reply:Produce#1:orders@cart' }, storesOnce({}));
  expect(error.code).toBe('OTTLA_REPLAY_MISSED');
  expect(error.message).toContain('The test sent Produce to "orders" from client "shop"');
  const { message } = await rejection({ replay: 'leader-move:Produce#1:orders@shop' }, storesOnce({}));
  expect(message).toContain('came, but the fault leader-move cannot happen to it');
});

test('a test that fails without faults is reported as that, also under fake timers', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const error = await rejection({}, (broker) => broker.waitForRecords('orders', { timeoutMs: 1 }));
  expect(error.message).toMatch(/^The test fails without any fault\./);
  expect(error).toMatchObject({ runs: 1, failures: [{ replay: 'none', cause: { code: 'OTTLA_TIMEOUT' } }] });
});

test("a test with only the kit's own calls has nothing to explore", async () => {
  const error = await rejection({}, (broker) => broker.produce('orders', [{ value: 'a' }]));
  expect(error.code).toBe('OTTLA_NOTHING_TO_EXPLORE');
});

test.each([
  ['true', [['explore: run 4\n']]],
  ['', []],
])("a runner's worker with FORCE_TTY=%j gets the progress lines %j", (FORCE_TTY, lines) => {
  onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());
  vi.stubEnv('FORCE_TTY', FORCE_TTY).stubEnv('FORCE_COLOR', '');
  let run = 0;
  vi.spyOn(realClock, 'monotonicMs').mockImplementation(() => run * 800);
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const progress = new Progress();
  while (++run < 7) progress.show(`run ${run}`);
  expect(write.mock.calls).toEqual(lines);
});

test.each([
  [{ maxRun: 3 }, 'did you mean maxRuns?'],
  [{ maxRuns: 0 }, 'pass a whole number from 1'],
  [{ replay: 'fence:Produce#1:orders@shop' }, 'names no fault'],
  [{ replay: 'slow:Produce#1:%ff@shop' }, 'names no fault'],
  [{ port: 9092 }, 'needs new ports'],
  [{ dataDir: 'data' }, 'pass it as from'],
  [{ signal: true }, 'pass an AbortSignal'],
])('the options %j are refused', async (options, advice) => {
  const error = await rejection(options, () => {});
  expect(error).toMatchObject({ code: 'OTTLA_BAD_OPTION', message: expect.stringContaining(advice) });
});
