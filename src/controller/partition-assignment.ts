/** A partition's replicas during a reassignment (KIP-455), and the rule for when that reassignment is complete. */

/**
 * A partition's replicas. During a reassignment, `replicas` holds the target replicas in their order,
 * followed by the replicas that are being removed.
 */
export interface Assignment {
  readonly replicas: readonly number[];
  readonly addingReplicas: readonly number[];
  readonly removingReplicas: readonly number[];
}

export const NOT_REASSIGNING = { addingReplicas: [], removingReplicas: [] } as const;

export function isReassigning({ addingReplicas, removingReplicas }: Assignment): boolean {
  return addingReplicas.length > 0 || removingReplicas.length > 0;
}

/** Returns the replicas that the partition will have once its reassignment is complete. */
export function targetReplicas({ replicas, removingReplicas }: Assignment): number[] {
  return replicas.filter((id) => !removingReplicas.includes(id));
}

/**
 * Completes a reassignment if it is ready, and returns the resulting assignment and ISR. A reassignment is
 * ready when all adding replicas are in the ISR. If it lowers the replication factor, all target replicas
 * must be in the ISR.
 */
export function maybeCompleteReassignment(
  assignment: Assignment,
  isr: readonly number[],
): { assignment: Assignment; isr: readonly number[] } {
  if (!isReassigning(assignment)) return { assignment, isr };
  const { addingReplicas, removingReplicas } = assignment;
  const replicas = targetReplicas(assignment);
  const required = addingReplicas.length < removingReplicas.length ? replicas : addingReplicas;
  if (!required.every((id) => isr.includes(id))) return { assignment, isr };
  return { assignment: { replicas, ...NOT_REASSIGNING }, isr: isr.filter((id) => replicas.includes(id)) };
}
