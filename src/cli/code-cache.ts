/**
 * Loads the command line's bundle together with V8's bytecode for it. The build creates both files. Without the
 * bytecode, parsing and compiling take about a quarter of the time until a client gets its first record. Node's own
 * compile cache is no substitute, because it needs Node 22 and helps only from the second run.
 */
import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';

/**
 * The name includes the platform, because V8 rejects bytecode from another V8 version but not from another processor.
 */
export function codeCachePath(bundlePath: string): string {
  return `${bundlePath}.${process.platform}-${process.arch}-${process.version}.cache`;
}

function readCache(bundlePath: string): Buffer | undefined {
  try {
    return readFileSync(codeCachePath(bundlePath));
  } catch {
    // The package was built with another Node version or on another platform. It still works, but starts a little
    // slower.
    return undefined;
  }
}

/**
 * Compiles the bundle into a script that evaluates to a function of `require` and `__filename`. The bundle is ASCII and
 * already includes that wrapper, so Node keeps it as one string outside the heap, without decoding or copying it.
 */
export function compileBundle(bundlePath: string, cachedData = readCache(bundlePath)): Script {
  const source = readFileSync(bundlePath, 'latin1');
  return new Script(source, { filename: bundlePath, cachedData });
}
