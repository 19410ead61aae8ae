/**
 * Loads a chunk of the command line with V8's bytecode, which the build stores for the chunks of a start. Without the
 * bytecode, parsing and compiling take about a quarter of the time until a client gets its first record. Node's own
 * compile cache is no substitute, because it needs Node 22 and helps only from the second run.
 */
import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';

/**
 * The name includes the platform, because V8 rejects bytecode from another V8 version but not from another processor.
 */
export function codeCachePath(chunkPath: string): string {
  return `${chunkPath}.${process.platform}-${process.arch}-${process.version}.cache`;
}

function readCache(chunkPath: string): Buffer | undefined {
  try {
    return readFileSync(codeCachePath(chunkPath));
  } catch {
    // A start does not need this chunk, or the package was built with another Node version or on another platform. V8
    // then compiles the source.
    return undefined;
  }
}

/**
 * Compiles a chunk into a script that evaluates to a `Chunk` function. The file is ASCII and already includes the
 * function's header, so Node keeps it as one string outside the heap, without decoding or copying it.
 */
export function compileChunk(chunkPath: string, cachedData = readCache(chunkPath)): Script {
  const source = readFileSync(chunkPath, 'latin1');
  return new Script(source, { filename: chunkPath, cachedData });
}
