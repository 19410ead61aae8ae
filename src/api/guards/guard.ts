/**
 * A guard authorizes a request before its handler runs. It either rejects the whole request, or passes the authorized
 * parts to the handler and adds errors for the other parts to the response. Guards are skipped if there is no
 * authorizer, for super users, and for the broker's own calls.
 */
import { CLUSTER_NAME } from '../../metadata/acls.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode, type ErrorName } from '../../protocol/errors.ts';
import type { Access } from '../../security/authorizer.ts';
import type { OperationName } from '../../security/operations.ts';
import { accessFor } from '../access.ts';
import type { Context, Handler } from '../handler.ts';

export interface GuardContext<Request, Response> extends Context {
  readonly access: Access;
  /** Calls the handler synchronously, so that nothing can change between the authorization and the handler's start. */
  readonly serve: (request: Request) => Promise<Init<Response>>;
}

export type Guard<Request, Response> = (
  request: Request,
  context: GuardContext<Request, Response>,
) => Init<Response> | Promise<Init<Response>>;

/** Marks a request that needs no authorization. */
export const ANYONE = 'anyone';
/** Marks a handler that authorizes by itself, because it is on a hot path or ACLs affect several of its steps. */
export const IN_HANDLER = 'in handler';

/**
 * A handler together with the way in which its requests are authorized. The handler table accepts only this type, so no
 * handler can be added without a decision about authorization.
 */
export interface Guarded extends Handler {
  readonly check: typeof ANYONE | typeof IN_HANDLER | 'guard' | 'once loaded';
}

export function guarded<Request, Response>(
  handler: Handler<Request, Response>,
  guard: Guard<NoInfer<Request>, NoInfer<Response>> | typeof ANYONE | typeof IN_HANDLER,
): Guarded {
  if (typeof guard === 'string') return { ...handler, check: guard };
  return {
    ...handler,
    check: 'guard',
    handle(request: Request, context) {
      const access = accessFor(context);
      if (!access) return handler.handle(request, context);
      // Only Produce can end without a response, and Produce has no guard.
      const serve = async (allowed: Request): Promise<Init<Response>> =>
        handler.handle(allowed, context) as Init<Response> | Promise<Init<Response>>;
      return guard(request, { ...context, access, serve });
    },
  };
}

export interface Denial {
  readonly errorCode: number;
  readonly errorMessage: string;
}

/** Returns an authorization error with a message. The message reveals only which operation the client lacks. */
export function denied(errorName: ErrorName, operation: OperationName): Denial {
  const resource = errorName.replace('_AUTHORIZATION_FAILED', '').replace('_', ' ').toLowerCase();
  return {
    errorCode: ErrorCode[errorName],
    errorMessage: `Authorization failed: this needs ${operation} on the ${resource}.`,
  };
}

/** Creates a guard for a request that needs one operation on the cluster resource. */
export function clusterGuard<Request, Response>(
  operation: OperationName,
  refuse: (denial: Denial, request: Request) => NoInfer<Init<Response>>,
): Guard<Request, Response> {
  return (request, { access, serve }) =>
    access.authorize(operation, 'CLUSTER', CLUSTER_NAME)
      ? serve(request)
      : refuse(denied('CLUSTER_AUTHORIZATION_FAILED', operation), request);
}

/** Splits items into those that pass and those that do not. `passes` is called once for each item, as it may log. */
export function split<Item>(items: readonly Item[], passes: (item: Item) => boolean): [Item[], Item[]] {
  const parts: [Item[], Item[]] = [[], []];
  for (const item of items) parts[passes(item) ? 0 : 1].push(item);
  return parts;
}

/**
 * Serves the authorized items, and merges their results with the errors of the others, in request order. `serve` must
 * return one result for each item that it is given.
 */
export async function serveInOrder<Item, Result>(
  items: readonly Item[],
  authorizationError: (item: Item) => NoInfer<Result> | undefined,
  serve: (allowed: Item[]) => Promise<readonly Result[] | undefined>,
): Promise<Result[]> {
  const refusals = items.map(authorizationError);
  const served = (await serve(items.filter((_, index) => !refusals[index]))) ?? [];
  let next = 0;
  return refusals.map((refusal) => refusal ?? served[next++]!);
}
