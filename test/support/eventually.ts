import { vi } from 'vitest';
import { WAIT_MS } from './time-limit.ts';

/** Repeats a check until it passes, for a change that has no event to wait for. */
export function eventually<T>(check: () => T | Promise<T>, intervalMs = 2): Promise<T> {
  return vi.waitFor(check, { timeout: WAIT_MS, interval: intervalMs });
}
