/** The source of `dist/cli.cjs`, the `ottla` executable. It runs the chunks that are built from main.ts. */
import { join } from 'node:path';
import { compileChunk } from '../host/code-cache.ts';
import { type Chunk, linkChunks } from '../host/link-chunks.ts';

/** The build sets this path. It contains the code's hash, because V8 matches bytecode to a source only by length. */
declare const CHUNK_DIRECTORY: string;

linkChunks(
  (id) => compileChunk(join(__dirname, CHUNK_DIRECTORY, id)).runInThisContext() as Chunk,
  require,
  __filename,
);
