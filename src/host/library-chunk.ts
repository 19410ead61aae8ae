/** Part of the source of `dist/index.cjs`, which loads the library's first chunk with V8's bytecode where it can. */
import { compileChunk } from './code-cache.ts';
import type { Chunk } from './link-chunks.ts';

export { linkChunks } from './link-chunks.ts';

const { existsSync } = process.getBuiltinModule('node:fs');
const { runInThisContext } = process.getBuiltinModule('node:vm');

/**
 * Returns undefined if the chunk must be loaded by `require`. That is so in a user's bundle, which has no file for it, and
 * under Jest, where only `require` gives it the test's globals.
 */
export function cachedChunk(chunkPath: string): Chunk | undefined {
  if (runInThisContext('Object') !== Object || !existsSync(chunkPath)) return undefined;
  const module = {} as { exports: Chunk };
  (compileChunk(chunkPath, '(function (module) {', '})').runInThisContext() as (module: object) => void)(
    module,
  );
  return module.exports;
}
