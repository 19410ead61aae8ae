/** Lists groups over the wire, each with its number of members and with the records that it has yet to read. */
import type { ClusterClient } from '../../client/cluster-client.ts';
import type { GroupListing } from '../groups.ts';
import { type CountFrom, countEach, sumCounts } from './counts.ts';
import { fetchCommittedOffsets } from './group-offsets.ts';
import { describeGroup, listGroups, mapGroups } from './groups.ts';
import { countUnfinished, listShareLags } from './share-groups.ts';

export interface GroupSummary extends GroupListing {
  /** This is null if the broker refuses to describe the group. */
  readonly members: number | null;
  /** The readable records after the group's commits, or those that a share group has left. It is null if they are not known. */
  readonly lag: number | null;
  /** If this is false, `lag` is an upper bound, or null. */
  readonly exact: boolean;
}

/** A partition that a member has but that has no commit counts from its start, so that a stuck consumer shows. */
export async function summarizeGroups(cluster: ClusterClient, budgetBytes?: number): Promise<GroupSummary[]> {
  const groups = await listGroups(cluster);
  const details = await mapGroups(groups, async ({ group }) => {
    const found = await describeGroup(cluster, group);
    if (!found) return undefined;
    const summary = { state: found.state, members: found.members.length };
    if (found.type === 'share') {
      const shareLags = await listShareLags(cluster, group);
      return { ...summary, positions: shareLags, shareLags };
    }
    const committed = await fetchCommittedOffsets(cluster, group);
    const positions: CountFrom[] = [
      ...[...committed].flatMap(([topic, own]) =>
        [...own].map(([partition, from]) => ({ topic, partition, from })),
      ),
      ...found.members
        .flatMap(({ partitions }) => partitions)
        .filter(({ topic, index }) => !committed.get(topic)?.has(index))
        .map(({ topic, index }) => ({ topic, partition: index, from: 0 })),
    ];
    return { ...summary, positions, shareLags: undefined };
  });
  const counts = await countEach(
    cluster,
    details.map((each) => each?.positions ?? []),
    budgetBytes,
  );
  return groups.map((listing, index) => {
    const [found, own] = [details[index], counts[index]!];
    if (!found) return { ...listing, members: null, lag: null, exact: false };
    const { records, exact } = found.shareLags ? countUnfinished(found.shareLags, own) : sumCounts(own);
    return { ...listing, state: found.state, members: found.members, lag: records, exact };
  });
}
