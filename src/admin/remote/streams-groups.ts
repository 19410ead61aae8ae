/** Works out from a Streams group's topology what StreamsGroupDescribe does not tell. */
import type { TaskIds } from '../../protocol/messages/streams-group-describe.ts';
import type { TopicPartition } from '../../storage/names.ts';
import { topicPartitions } from '../groups.ts';
import { listNames } from '../names.ts';
import type { Subtopology } from '../streams.ts';

/** The number of partitions by topic name. A topic that does not exist has none. */
type PartitionCounts = ReadonlyMap<string | null, number>;

/** A task reads the partition of its own number from each input topic that has one. */
export function inputPartitions(
  tasks: readonly TaskIds[],
  topology: readonly Subtopology[],
  counts: PartitionCounts,
): TopicPartition[] {
  const byId = new Map(
    topology.map((each) => [each.id, [...each.sourceTopics, ...each.repartitionSourceTopics]]),
  );
  return tasks.flatMap(({ subtopologyId, partitions }) =>
    (byId.get(subtopologyId) ?? []).flatMap((topic) =>
      topicPartitions(
        topic,
        partitions.filter((index) => index < (counts.get(topic) ?? 0)),
      ),
    ),
  );
}

/** Only the members are told why their group is NotReady, so this looks at the topics as the broker does. */
export function inferNotReady(topology: readonly Subtopology[], counts: PartitionCounts): string {
  const missing = (names: string[]): string[] => [...new Set(names)].filter((name) => !counts.get(name));
  const sources = missing(topology.flatMap((each) => each.sourceTopics));
  if (sources.length > 0) return `Source topics ${listNames('', sources)} are missing.`;
  const internal = missing(
    topology.flatMap((each) => [...each.repartitionSourceTopics, ...each.changelogTopics]),
  );
  const advice = "The application's log has the broker's reason.";
  return internal.length > 0
    ? `Internal topics are missing: ${listNames('', internal)}. ${advice}`
    : `All its topics exist, so their partition counts may not fit each other. ${advice}`;
}
