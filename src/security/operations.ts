/** The ACL operations, with their codes in the protocol. */
export const Operation = {
  ALL: 2,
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
  CREATE_TOKENS: 13,
  DESCRIBE_TOKENS: 14,
  TWO_PHASE_COMMIT: 15,
} as const;

export type OperationName = keyof typeof Operation;

const COMMON_OPERATIONS = ['DESCRIBE', 'DESCRIBE_CONFIGS', 'ALTER_CONFIGS'] as const;

export const OPERATIONS_BY_RESOURCE = {
  TOPIC: [...COMMON_OPERATIONS, 'READ', 'WRITE', 'CREATE', 'DELETE', 'ALTER'],
  GROUP: [...COMMON_OPERATIONS, 'READ', 'DELETE'],
  CLUSTER: [...COMMON_OPERATIONS, 'CREATE', 'ALTER', 'CLUSTER_ACTION', 'IDEMPOTENT_WRITE'],
} as const;

export type DescribedResource = keyof typeof OPERATIONS_BY_RESOURCE;

/** Builds the `authorizedOperations` bit field of a response (KIP-430). */
export function operationBits(
  resource: DescribedResource,
  isAllowed: (operation: OperationName) => boolean,
): number {
  let bits = 0;
  for (const name of OPERATIONS_BY_RESOURCE[resource]) if (isAllowed(name)) bits |= 1 << Operation[name];
  return bits;
}

/** Whether an Allow ACL for the operation `allowed` also allows `wanted`. Deny ACLs imply nothing. */
export function implies(allowed: number, wanted: OperationName): boolean {
  if (wanted === 'DESCRIBE_CONFIGS') return allowed === Operation.ALTER_CONFIGS;
  const { READ, WRITE, DELETE, ALTER } = Operation;
  return wanted === 'DESCRIBE' && [READ, WRITE, DELETE, ALTER].some((each) => each === allowed);
}
