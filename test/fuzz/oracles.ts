/** What counts as a failure, a hang aside: see watchdog.ts for that. */
import { resolve, sep } from 'node:path';
import type { Disk } from '../../src/host/disk.ts';

/** Passes on a fault unless it is of a documented kind. */
export function allow(error: unknown, ...kinds: (new (...args: never[]) => Error)[]): void {
  if (!kinds.some((kind) => error instanceof kind)) throw error;
}

const CHANGES = ['makeDirectory', 'rename', 'remove', 'removeTree', 'lock'];

/** A disk that notes each change outside `roots`. It does not throw, because the broker might swallow that. */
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
