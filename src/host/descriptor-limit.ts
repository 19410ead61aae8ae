import { readFileSync } from 'node:fs';
import { once } from './addon.ts';

/**
 * `ulimit -n`, as Node has raised it. Only Linux tells it cheaply, and elsewhere this is Infinity: macOS gives Node
 * 10,240 or more unless a user lowers that, and Windows has no such limit for sockets.
 */
export const descriptorLimit = once((): number => {
  if (process.platform !== 'linux') return Infinity;
  try {
    const limits = readFileSync('/proc/self/limits', 'latin1');
    return Number(/^Max open files +(\d+)/m.exec(limits)?.[1] ?? Infinity);
  } catch {
    return Infinity;
  }
});
