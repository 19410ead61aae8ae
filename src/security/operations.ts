/** The ACL operations, by their numbers on the wire. */
const Operation = {
  READ: 3,
  WRITE: 4,
  CREATE: 5,
  DELETE: 6,
  ALTER: 7,
  DESCRIBE: 8,
  CLUSTER_ACTION: 9,
  DESCRIBE_CONFIGS: 10,
  ALTER_CONFIGS: 11,
  IDEMPOTENT_WRITE: 12,
} as const;

const ON_EVERYTHING = ['DESCRIBE', 'DESCRIBE_CONFIGS', 'ALTER_CONFIGS'] as const;

const OPERATIONS_BY_RESOURCE = {
  TOPIC: [...ON_EVERYTHING, 'READ', 'WRITE', 'CREATE', 'DELETE', 'ALTER'],
  GROUP: [...ON_EVERYTHING, 'READ', 'DELETE'],
  CLUSTER: [...ON_EVERYTHING, 'CREATE', 'ALTER', 'CLUSTER_ACTION', 'IDEMPOTENT_WRITE'],
} as const;

/** The bit field of describe replies, or undefined if the request did not ask. With no authorizer, all is allowed. */
export function authorizedOperations(
  resource: keyof typeof OPERATIONS_BY_RESOURCE,
  requested: boolean,
): number | undefined {
  if (!requested) return undefined;
  let bits = 0;
  for (const name of OPERATIONS_BY_RESOURCE[resource]) bits |= 1 << Operation[name];
  return bits;
}
