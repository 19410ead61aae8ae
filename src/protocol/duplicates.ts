/** Returns the values that occur more than once. */
export function findDuplicates<T>(values: Iterable<T>): Set<T> {
  const [seen, repeated] = [new Set<T>(), new Set<T>()];
  for (const value of values) (seen.has(value) ? repeated : seen).add(value);
  return repeated;
}
