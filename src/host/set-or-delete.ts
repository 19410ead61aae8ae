/** Stores the value of a record under its key, or deletes the key for a tombstone. */
export function setOrDelete<T>(map: Map<string, T>, key: string, value: T | null): void {
  if (value === null) map.delete(key);
  else map.set(key, value);
}
