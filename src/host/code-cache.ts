/**
 * Loads a chunk with V8's bytecode, which the build stores for the chunks of a start. Without the
 * bytecode, parsing and compiling take about a quarter of the time until a client gets its first record. Node's own
 * compile cache is no substitute, because it needs Node 22 and helps only from the second run.
 */
import type { Script } from 'node:vm';

// With imports, the library's entry would get a stand-in for `require`, which users' bundlers cannot follow.
const { readFileSync } = process.getBuiltinModule('node:fs');
const vm = process.getBuiltinModule('node:vm');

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
 * Compiles a chunk, between a header and a footer if it needs them. The file is ASCII, so Node keeps it as one string outside
 * the heap, without decoding it.
 */
export function compileChunk(chunkPath: string, header = '', footer = ''): Script {
  const source = header + readFileSync(chunkPath, 'latin1') + footer;
  return new vm.Script(source, { filename: chunkPath, cachedData: readCache(chunkPath) });
}
