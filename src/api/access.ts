import { CLUSTER_NAME } from '../metadata/acls.ts';
import type { Access } from '../security/authorizer.ts';
import { type DescribedResource, operationBits } from '../security/operations.ts';
import type { Context } from './handler.ts';

/** Returns the ACL checks for a request's client, or undefined if the client may do everything. */
export function accessFor({ node, peer }: Context): Access | undefined {
  return node.authorizer?.accessFor(peer);
}

/** Returns the bit field of operations that the client may perform on a resource (KIP-430). */
export function authorizedOperations(kind: DescribedResource, name: string, context: Context): number {
  const access = accessFor(context);
  return operationBits(kind, (operation) => access?.isAllowed(operation, kind, name) ?? true);
}

/** Returns the client's authorized operations on the cluster, or 0 if it may not describe the cluster. */
export function clusterOperations(context: Context): number {
  const isHidden = accessFor(context)?.isAllowed('DESCRIBE', 'CLUSTER', CLUSTER_NAME) === false;
  return isHidden ? 0 : authorizedOperations('CLUSTER', CLUSTER_NAME, context);
}
