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
