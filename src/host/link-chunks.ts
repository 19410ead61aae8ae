/**
 * Runs the chunks that the build splits Ottla into (see scripts/build/chunks.ts). The chunks do not find each other
 * through `require`, because its cache is not ours: after `jest.resetModules()`, a chunk that loads late would get a
 * second copy of the broker's classes.
 */

/** A chunk's code. It loads other chunks and Node's modules with `load`, and returns its exports. */
export type Chunk = (load: (id: string) => unknown, filename: string) => unknown;

/**
 * Runs the chunk `./main.cjs` and returns its exports. Each other chunk is read and run once, when it is first
 * imported. `filename` is the file from which addons are resolved.
 */
export function linkChunks(
  readChunk: (id: string) => Chunk,
  loadModule: (id: string) => unknown,
  filename: string,
): unknown {
  const exportsById = new Map<string, unknown>();

  function read(id: string): Chunk {
    try {
      return readChunk(id);
    } catch (cause) {
      throw new Error(
        `Ottla cannot load a part of its own code (${id}). If it was upgraded or rebuilt while it ran, restart it; otherwise install it again.`,
        { cause },
      );
    }
  }

  function load(id: string): unknown {
    if (!id.startsWith('./')) return loadModule(id);
    if (!exportsById.has(id)) exportsById.set(id, read(id)(load, filename));
    return exportsById.get(id);
  }

  return load('./main.cjs');
}
