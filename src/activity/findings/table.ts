/** The detectors of mistakes. This file loads when findings are first asked for. */
import type { Finding } from '../types.ts';
import { unreachableAddresses } from './addresses.ts';
import type { Detector, RecentTopic, Sources } from './finding.ts';
import { differentSubscriptions, idleMembers } from './group-members.ts';
import { rebalanceLoops, refusedMembers, stalledMembers } from './group-rebalances.ts';
import { lateStarts } from './group-start.ts';
import { splitKeys } from './partitioners.ts';
import { readRecentBatches, summarize } from './recent-batches.ts';
import { deniedRequests, refusedLogins, refusedWrites } from './refusals.ts';
import { duplicatedRetries } from './retries.ts';
import { nearNamedTopics } from './topic-names.ts';
import { openTransactions } from './transactions.ts';
import { undecodableRecords } from './undecodable.ts';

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
export async function detect(sources: Sources): Promise<Finding[]> {
  let recent: RecentTopic[] | undefined;
  const recentBatches = (): RecentTopic[] => (recent ??= readRecentBatches(sources, summarize));
  const findings = DETECTORS.flatMap((detector) => [...detector({ ...sources, recentBatches })]);
  // This detector waits for the registry, so it comes after those that must see the brokers at one moment.
  findings.push(...(await undecodableRecords(sources)));
  return findings.sort((a, b) => a.time - b.time);
}
