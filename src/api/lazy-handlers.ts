import { invariant } from '../host/errors.ts';
import { Lazy } from '../host/lazy.ts';
import type { Guarded } from './guards/guard.ts';

/**
 * Returns the table's rows for requests that most brokers never get. Their handlers and guards load at the first of
 * these requests. None of them may have a `records` field, because that is lent only until the first await.
 */
export function lazyHandlers(
  apis: readonly Guarded['api'][],
  importHandlers: () => Promise<readonly Guarded[]>,
): Guarded[] {
  const byKey = new Lazy(async () => new Map((await importHandlers()).map((row) => [row.api.key, row])));
  return apis.map((api) => ({
    api,
    check: 'once loaded',
    handle: (request, context) =>
      byKey.use((rows) => {
        const row = rows.get(api.key);
        invariant(row !== undefined, 'a lazily loaded module has a handler for each of its requests');
        return row.handle(request, context);
      }),
  }));
}
