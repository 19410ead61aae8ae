/** The detectors of mistakes. This file loads when findings are first asked for. */
import type { Finding } from '../types.ts';
import { unreachableAddresses } from './addresses.ts';
import type { Detector, Sources } from './finding.ts';
import { differentSubscriptions, idleMembers } from './group-members.ts';
import { rebalanceLoops, refusedMembers, stalledMembers } from './group-rebalances.ts';
import { lateShareStarts, lateStarts } from './group-start.ts';
import { splitKeys } from './partitioners.ts';
import { readRecentBatches, summarize, worthComparing } from './recent-batches.ts';
import { deniedRequests, refusedLogins, refusedWrites } from './refusals.ts';
import { duplicatedRetries } from './retries.ts';
import { shareTroubles } from './share-groups.ts';
import { unreadyStreamsGroups } from './streams-groups.ts';
import { nearNamedTopics } from './topic-names.ts';
import { openTransactions } from './transactions.ts';
import { undecodableRecords } from './undecodable.ts';

const DETECTORS: readonly Detector[] = [
  refusedWrites,
  refusedLogins,
  deniedRequests,
  unreachableAddresses,
  nearNamedTopics,
  openTransactions,
  lateStarts,
  lateShareStarts,
  differentSubscriptions,
  idleMembers,
  rebalanceLoops,
  stalledMembers,
  refusedMembers,
  shareTroubles,
  unreadyStreamsGroups,
];

/** Returns the findings of all detectors, oldest first. */
export async function detect(sources: Sources): Promise<Finding[]> {
  const findings = DETECTORS.flatMap((detector) => [...detector(sources)]);
  // The detectors that read records can wait, so they come after those that must see the brokers at one moment.
  for (const topics of readRecentBatches(sources, summarize, worthComparing(sources))) {
    findings.push(...splitKeys(topics), ...duplicatedRetries(topics, sources));
    if (sources.pause) await sources.pause();
  }
  findings.push(...(await undecodableRecords(sources)));
  return findings.sort((a, b) => a.time - b.time);
}
