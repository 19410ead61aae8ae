/** The detectors of mistakes. This file loads when findings are first asked for. */
import type { Finding } from '../types.ts';
import { unreachableAddresses } from './addresses.ts';
import type { Detector, Evidence, RecentTopic, Sources } from './finding.ts';
import { differentSubscriptions, idleMembers } from './group-members.ts';
import { rebalanceLoops, refusedMembers, stalledMembers } from './group-rebalances.ts';
import { lateStarts } from './group-start.ts';
import { splitKeys } from './partitioners.ts';
import { readRecentBatches } from './recent-batches.ts';
import { deniedRequests, refusedLogins, refusedWrites } from './refusals.ts';
import { duplicatedRetries } from './retries.ts';
import { nearNamedTopics } from './topic-names.ts';
import { openTransactions } from './transactions.ts';

const DETECTORS: readonly Detector[] = [
  refusedWrites,
  refusedLogins,
  deniedRequests,
  unreachableAddresses,
  nearNamedTopics,
  splitKeys,
  duplicatedRetries,
  openTransactions,
  lateStarts,
  differentSubscriptions,
  idleMembers,
  rebalanceLoops,
  stalledMembers,
  refusedMembers,
];

/** Returns the findings of all detectors, oldest first. */
export function detect(sources: Sources): Finding[] {
  let recent: RecentTopic[] | undefined;
  const evidence: Evidence = { ...sources, recentBatches: () => (recent ??= readRecentBatches(sources)) };
  return DETECTORS.flatMap((detector) => [...detector(evidence)]).sort((a, b) => a.time - b.time);
}
