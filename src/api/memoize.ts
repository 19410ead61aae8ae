/**
 * Returns a cache that computes the result for each distinct key of a request only once. A small request can ask for
 * the same large result a million times. The repeats then share one object, and the limit on the size of a response
 * stops the rest.
 */
export function memoizeByKey<Result>(): (key: string, compute: () => Result) => Result {
  const results = new Map<string, Result>();
  return (key, compute) => {
    if (!results.has(key)) results.set(key, compute());
    return results.get(key) as Result;
  };
}
