import type { RecordHeader } from './cursor.ts';

/** Headers as users see them: an object, with an array for a repeated name. */
export function headersByName<T>(
  headers: readonly RecordHeader[],
  show: (value: Buffer | null) => T,
): Record<string, T | T[]> {
  const byName = new Map<string, T[]>();
  for (const { key, value } of headers) {
    if (!byName.get(key)?.push(show(value))) byName.set(key, [show(value)]);
  }
  // Not by assignment, since a header may be named `__proto__`.
  return Object.fromEntries([...byName].map(([name, all]) => [name, all.length > 1 ? all : (all[0] as T)]));
}
