import { CLUSTER_NAME } from '../metadata/acls.ts';
import type { Access } from '../security/authorizer.ts';
import { type DescribedResource, operationBits } from '../security/operations.ts';
import type { Context } from './handler.ts';

/** Undefined if the client may do everything. */
export function accessOf({ node, peer }: Context): Access | undefined {
  return node.authorizer?.accessOf(peer);
}

/** The bit field of describe replies. */
export function authorizedOperations(kind: DescribedResource, name: string, context: Context): number {
  const access = accessOf(context);
  return operationBits(kind, (operation) => access?.has(operation, kind, name) ?? true);
}

/** Only those who may describe the cluster learn what else they may do to it. */
export function clusterOperations(context: Context): number {
  const isHidden = accessOf(context)?.has('DESCRIBE', 'CLUSTER', CLUSTER_NAME) === false;
  return isHidden ? 0 : authorizedOperations('CLUSTER', CLUSTER_NAME, context);
}
