import { createRequire } from 'node:module';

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

/** Computes a value at the first call and keeps it. */
export function once<T>(compute: () => T): () => T {
  let kept: { value: T } | undefined;
  return () => (kept ??= { value: compute() }).value;
}
