/** The detectors of mistakes. This file loads when findings are first asked for. */
import type { Finding } from '../types.ts';
import type { Detector, Evidence } from './finding.ts';
import { differentSubscriptions, idleMembers } from './group-members.ts';
import { rebalanceLoops, refusedMembers, stalledMembers } from './group-rebalances.ts';
import { lateStarts } from './group-start.ts';

const DETECTORS: readonly Detector[] = [
  lateStarts,
  differentSubscriptions,
  idleMembers,
  rebalanceLoops,
  stalledMembers,
  refusedMembers,
];

/** Returns the findings of all detectors, oldest first. */
export function detect(evidence: Evidence): Finding[] {
  return DETECTORS.flatMap((detector) => [...detector(evidence)]).sort((a, b) => a.time - b.time);
}
