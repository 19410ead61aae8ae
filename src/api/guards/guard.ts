/** A guard stands before a handler. It refuses a request, or serves the parts of it that the client has a right to. */
import { CLUSTER_NAME } from '../../metadata/acls.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode, type ErrorName } from '../../protocol/errors.ts';
import type { Access } from '../../security/authorizer.ts';
import type { OperationName } from '../../security/operations.ts';
import { accessOf } from '../access.ts';
import type { Context, Handler } from '../handler.ts';

export interface Gate<Request, Response> extends Context {
  readonly access: Access;
  /** Calls the handler, in this same step. */
  readonly serve: (request: Request) => Promise<Init<Response>>;
}

export type Guard<Request, Response> = (
  request: Request,
  gate: Gate<Request, Response>,
) => Init<Response> | Promise<Init<Response>>;

/** For a request that needs no right. */
export const ANYONE = 'anyone';
/** For a handler that asks `accessOf` itself, because rights bear on each step of its work. */
export const IN_HANDLER = 'in handler';

/** A handler that has declared its check. The table takes no other kind. */
export interface Guarded extends Handler {
  readonly check: typeof ANYONE | typeof IN_HANDLER | 'guard';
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
      const access = accessOf(context);
      if (!access) return handler.handle(request, context);
      // Only Produce ends without a reply, and it has no guard.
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

/** For the replies that have a message. It tells the client no more than the code does, except which right it lacks. */
export function denied(errorName: ErrorName, operation: OperationName): Denial {
  const resource = errorName.replace('_AUTHORIZATION_FAILED', '').replace('_', ' ').toLowerCase();
  return {
    errorCode: ErrorCode[errorName],
    errorMessage: `Authorization failed: this needs ${operation} on the ${resource}.`,
  };
}

/** The whole request needs one right on the cluster. */
export function onCluster<Request, Response>(
  operation: OperationName,
  refuse: (denial: Denial, request: Request) => NoInfer<Init<Response>>,
): Guard<Request, Response> {
  return (request, { access, serve }) =>
    access.permits(operation, 'CLUSTER', CLUSTER_NAME)
      ? serve(request)
      : refuse(denied('CLUSTER_AUTHORIZATION_FAILED', operation), request);
}

/** Those that pass, and the others. Each is asked about once. */
export function split<Item>(items: readonly Item[], passes: (item: Item) => boolean): [Item[], Item[]] {
  const parts: [Item[], Item[]] = [[], []];
  for (const item of items) parts[passes(item) ? 0 : 1].push(item);
  return parts;
}

/** For replies in the request's order. `serve` must give one result for each item that was not refused. */
export async function inPlace<Item, Result>(
  items: readonly Item[],
  refusalOf: (item: Item) => NoInfer<Result> | undefined,
  serve: (allowed: Item[]) => Promise<readonly Result[] | undefined>,
): Promise<Result[]> {
  const refusals = items.map(refusalOf);
  const served = (await serve(items.filter((_, index) => !refusals[index]))) ?? [];
  let next = 0;
  return refusals.map((refusal) => refusal ?? served[next++]!);
}
