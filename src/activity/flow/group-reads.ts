/**
 * Lists what each group reads, and counts the records that it has read since the previous count.
 *
 * A Fetch names no group, and apps often share a client id, so a connection's totals cannot tell groups apart. A group's
 * progress is therefore the advance of its position in each partition: the member's fetch position where the tracker is
 * sure of it, and otherwise the commit. A share group's position is its start offset.
 */
import { countPartition, type Reading, sumOrNull } from '../../admin/local/counts.ts';
import { describeEachGroup, type GroupPartition } from '../../admin/local/group-details.ts';
import type { ConsumerTracker } from '../groups/consumer-tracker.ts';

export interface GroupReads {
  readonly group: string;
  readonly type: string;
  readonly state: string;
  /** The client id of each member. */
  readonly clientIds: string[];
  readonly lag: number | null;
  readonly topics: { readonly topic: string; readonly lag: number | null; readonly records: number }[];
}

function byTopic(partitions: readonly GroupPartition[]): Map<string, GroupPartition[]> {
  const topics = new Map<string, GroupPartition[]>();
  for (const each of partitions) if (!topics.get(each.topic)?.push(each)) topics.set(each.topic, [each]);
  return topics;
}

export class GroupReadCounter {
  /** The positions at the previous count, by `topicId partition group`. */
  #positions = new Map<string, number>();

  async count(reading: Reading, consumers: ConsumerTracker): Promise<GroupReads[]> {
    const positions = new Map<string, number>();
    const groups: GroupReads[] = [];
    consumers.refresh();
    for await (const { summary, members, partitions } of describeEachGroup(reading)) {
      const { group, type, state, lag } = summary;
      const membersById = new Map(members.map((member) => [member.memberId, member]));
      const partitionsByTopic = byTopic(partitions);
      const topics = [];
      for (const name of summary.topics) {
        const topic = reading.paced.view.image.topic(name);
        if (!topic) continue;
        const rows = partitionsByTopic.get(name) ?? [];
        let records = 0;
        for (const { partition: index, committed, memberId, lastStableOffset } of rows) {
          const member = memberId === null ? undefined : membersById.get(memberId);
          const fetched = member ? consumers.fetchPosition(group, member, { topic: name, index }) : null;
          if ((fetched ?? committed) === null || lastStableOffset === null) continue;
          const key = `${topic.id} ${index} ${group}`;
          const previous = this.#positions.get(key);
          const position = Math.min(Math.max(fetched ?? 0, Number(committed)), lastStableOffset);
          // A commit that trails an earlier fetch position does not mean that the member has gone back.
          positions.set(key, member && fetched === null ? Math.max(position, previous ?? 0) : position);
          // Without a member, only a reset moves the position.
          const isRead = member !== undefined || (type === 'share' && members.length > 0);
          if (isRead && previous !== undefined && position > previous)
            records += (await countPartition(reading, topic, index, previous, position)).records ?? 0;
        }
        topics.push({ topic: name, lag: sumOrNull(rows.map((row) => row.lag)), records });
      }
      groups.push({ group, type, state, clientIds: members.map(({ clientId }) => clientId), lag, topics });
    }
    this.#positions = positions;
    return groups;
  }
}
