import { expect, onTestFinished, test, vi } from 'vitest';
import { realClock } from '../../src/host/clock.ts';

const elapse = (delayMs) => new Promise((resolve) => realClock.after(delayMs, resolve));

test("a delay beyond Node's longest timer does not fire at once, and a cancelled one never does", async () => {
  const task = vi.fn();
  const long = realClock.after(2 ** 31, task);
  realClock.after(0, task).cancel();
  realClock.after(1, task).cancel();
  await elapse(5);
  long.cancel();
  expect(task).not.toHaveBeenCalled();
});

test("a user's fake timers leave it running", async () => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const beforeMs = realClock.monotonicMs();
  await elapse(2);
  expect(realClock.monotonicMs()).toBeGreaterThan(beforeMs);
  expect(realClock.nowMs()).toBeGreaterThan(1e12);
});

test('so do fake timers that were on before it was imported', async () => {
  const startedAtMs = Date.now();
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  vi.resetModules();
  const { realClock: late } = await import('../../src/host/clock.ts');
  expect(late).not.toBe(realClock);

  const ran: string[] = [];
  const long = late.after(2 ** 31, () => ran.push('long'));
  late.after(0, () => ran.push('cancelled')).cancel();
  late.after(1, () => ran.push('cancelled')).cancel();
  late.after(0, () => ran.push('at once'));
  expect(ran).toEqual([]);
  expect(vi.getTimerCount()).toBe(0);
  await new Promise((resolve) => late.after(0, () => late.after(5, resolve)));
  long.cancel();
  expect(ran).toEqual(['at once']);
  expect(late.nowMs()).toBeGreaterThanOrEqual(startedAtMs);
});
