/** The checks that decide whether a fuzzed input has found a fault. Hangs are detected by watchdog.ts. */
import { resolve, sep } from 'node:path';
import type { Disk } from '../../src/host/disk.ts';

/** Rethrows an error unless it is of one of these documented kinds. */
export function allow(error: unknown, ...kinds: (new (...args: never[]) => Error)[]): void {
  if (!kinds.some((kind) => error instanceof kind)) throw error;
}

const CHANGES = ['makeDirectory', 'rename', 'remove', 'removeTree', 'lock'];

/**
 * Wraps a disk to record every change outside `roots`. It does not throw at once, because the broker might swallow the
 * error.
 */
export function fenced(disk: Disk, roots: readonly string[]): { disk: Disk; check: () => void } {
  const trespasses: string[] = [];
  const isInside = (path: string) =>
    roots.some((root) => (resolve(path) + sep).startsWith(root.endsWith(sep) ? root : root + sep));
  const watched = new Proxy(disk, {
    get:
      (_, name: string) =>
      (...args: string[]) => {
        const isWrite = name === 'open' && args[1] !== 'read';
        const paths = isWrite ? [args[0]] : CHANGES.includes(name) ? args : [];
        for (const path of paths) if (!isInside(path)) trespasses.push(`${name} ${path}`);
        return disk[name]?.(...args);
      },
  });
  const check = () => {
    if (trespasses.length > 0) throw new Error(`A write outside the data directory: ${trespasses[0]}`);
  };
  return { disk: watched, check };
}
