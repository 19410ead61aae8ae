/**
 * The command line's bundle, and V8's bytecode for it. The build makes both. Parsing and compiling is otherwise about a
 * quarter of the time to a client's first record. Node's own compile cache needs Node 22 and a first run.
 */
import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';

/** V8 refuses bytecode of another release, but would take that of another processor. */
export function cachePathOf(bundlePath: string): string {
  return `${bundlePath}.${process.platform}-${process.arch}-${process.version}.cache`;
}

function readCache(bundlePath: string): Buffer | undefined {
  try {
    return readFileSync(cachePathOf(bundlePath));
  } catch {
    // The package was built with another Node or on another platform, and only starts a little later.
    return undefined;
  }
}

/**
 * The script gives a function of `require` and `__filename`. The bundle is ASCII and has its wrapper, so that Node
 * keeps it as one string outside the heap, with no decoding or copy.
 */
export function compileBundle(bundlePath: string, cachedData = readCache(bundlePath)): Script {
  const source = readFileSync(bundlePath, 'latin1');
  return new Script(source, { filename: bundlePath, cachedData });
}
