import { vi } from 'vitest';

/** Repeats a check until it passes. The timeout only ends a hang: vitest's default of 1 s fails on a busy machine. */
export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: 20_000, interval: 2 });
}
