import { createRequire } from 'node:module';
import { join } from 'node:path';

/** Loads a dependency on first use, so that start-up pays only for what it needs. Throws if it cannot load. */
export function requireAddon(name: string): unknown {
  return createRequire(import.meta.url)(name);
}

/** For an addon that has a fallback: it may be absent, or have no build for this platform. */
export function tryAddon(name: string): unknown {
  try {
    return requireAddon(name);
  } catch {
    return undefined;
  }
}

/** As `tryAddon`, for a file beside the package's entry point, which is not run. */
export function tryAddonFile(name: string, relativePath: string): unknown {
  try {
    return requireAddon(join(createRequire(import.meta.url).resolve(name), '..', relativePath));
  } catch {
    return undefined;
  }
}

/** Computes a value at the first call and keeps it. */
export function once<T>(compute: () => T): () => T {
  let kept: { value: T } | undefined;
  return () => (kept ??= { value: compute() }).value;
}
