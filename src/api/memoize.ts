/**
 * Returns a cache for one request, which computes the result for each distinct key only once. A small request can ask
 * for the same large result a million times. With the cache, all the repeats share one object, and the limit on the
 * response size stops the broker from encoding too many copies.
 */
export function memoizeByKey<Result>(): (key: string, compute: () => Result) => Result {
  const results = new Map<string, Result>();
  return (key, compute) => {
    if (!results.has(key)) results.set(key, compute());
    return results.get(key) as Result;
  };
}
