import { createRequire } from 'node:module';
import { join } from 'node:path';

/** Loads a dependency on first use, so that start-up pays only for what it needs. Throws if it cannot load. */
export function requireAddon(name: string): unknown {
  return createRequire(import.meta.url)(name);
}

/** The build sets this to the package path of dist/packages/. It is not set when Ottla runs from its source. */
declare const BUNDLED_PACKAGES: string | undefined;

/** The build ships each of these packages as one file, which takes a fifth of the room that installing it would. */
export const BUNDLED = ['node-forge', 'yaml'] as const;

/** Works like `requireAddon`, for a package in `BUNDLED`. */
export function requireBundled(name: (typeof BUNDLED)[number]): unknown {
  return requireAddon(typeof BUNDLED_PACKAGES === 'string' ? BUNDLED_PACKAGES + name : name);
}

/** Loads an addon that has a fallback. Returns undefined if the addon is absent or has no build for this platform. */
export function tryAddon(name: string): unknown {
  try {
    return requireAddon(name);
  } catch {
    return undefined;
  }
}

/** Works like `tryAddon`, but loads a file relative to the package's entry point, without running the entry point. */
export function tryAddonFile(name: string, relativePath: string): unknown {
  try {
    return requireAddon(join(createRequire(import.meta.url).resolve(name), '..', relativePath));
  } catch {
    return undefined;
  }
}

/** Returns a function that computes the value at its first call, and returns the same value from then on. */
export function once<T>(compute: () => T): () => T {
  let kept: { value: T } | undefined;
  return () => (kept ??= { value: compute() }).value;
}
