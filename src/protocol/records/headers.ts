import type { RecordHeader } from './cursor.ts';

/** Converts headers to the form that users see, which is an object with an array for each repeated name. */
export function headersByName<T>(
  headers: readonly RecordHeader[],
  show: (value: Buffer | null) => T,
): Record<string, T | T[]> {
  const byName = new Map<string, T[]>();
  for (const { key, value } of headers) {
    if (!byName.get(key)?.push(show(value))) byName.set(key, [show(value)]);
  }
  // The properties are not assigned one by one, because a header may be named `__proto__`.
  return Object.fromEntries([...byName].map(([name, all]) => [name, all.length > 1 ? all : (all[0] as T)]));
}

/**
 * Sorts headers by a list of their names, which restores the order that `headersByName` loses. The headers may have been
 * edited since the list was made, so a name without a header is ignored, and headers that are not named come last.
 */
export function inHeaderOrder(headers: readonly RecordHeader[], names: readonly string[]): RecordHeader[] {
  const byName = new Map<string, RecordHeader[]>();
  for (const header of headers.toReversed())
    if (!byName.get(header.key)?.push(header)) byName.set(header.key, [header]);
  const named = names.flatMap((name) => byName.get(name)?.pop() ?? []);
  return [...new Set([...named, ...headers])];
}
