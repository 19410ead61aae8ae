import { readFileSync } from 'node:fs';
import { once } from './addon.ts';

/**
 * Returns `ulimit -n`, after Node has raised it. Only Linux reports it cheaply, so elsewhere the result is Infinity.
 * macOS gives Node 10,240 or more unless the user lowers that, and Windows has no such limit for sockets.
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
