/** The ACL operations, by their numbers on the wire. */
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

const ON_EVERYTHING = ['DESCRIBE', 'DESCRIBE_CONFIGS', 'ALTER_CONFIGS'] as const;

const OPERATIONS_BY_RESOURCE = {
  TOPIC: [...ON_EVERYTHING, 'READ', 'WRITE', 'CREATE', 'DELETE', 'ALTER'],
  GROUP: [...ON_EVERYTHING, 'READ', 'DELETE'],
  CLUSTER: [...ON_EVERYTHING, 'CREATE', 'ALTER', 'CLUSTER_ACTION', 'IDEMPOTENT_WRITE'],
} as const;

export type DescribedResource = keyof typeof OPERATIONS_BY_RESOURCE;

/** The bit field of describe replies. */
export function operationBits(
  resource: DescribedResource,
  isAllowed: (operation: OperationName) => boolean,
): number {
  let bits = 0;
  for (const name of OPERATIONS_BY_RESOURCE[resource]) if (isAllowed(name)) bits |= 1 << Operation[name];
  return bits;
}

/** Whether leave for one operation brings another with it. A denial brings none. */
export function implies(allowed: number, wanted: OperationName): boolean {
  if (wanted === 'DESCRIBE_CONFIGS') return allowed === Operation.ALTER_CONFIGS;
  const { READ, WRITE, DELETE, ALTER } = Operation;
  return wanted === 'DESCRIBE' && [READ, WRITE, DELETE, ALTER].some((each) => each === allowed);
}
