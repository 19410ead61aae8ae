import type { Init } from '../../../protocol/codec/schema.ts';
import type {
  DescribedGroup,
  Member,
  Subtopology,
  TaskOffset,
  TopicInfo,
} from '../../../protocol/messages/streams-group-describe.ts';
import { inJavaHashMapOrder } from '../java-order.ts';
import { toPartitionList, withoutEpochs } from '../modern/assignment.ts';
import { STICKY, type TaskOffsets } from './assignor.ts';
import type { StreamsGroup } from './group.ts';
import type { PartitionCounts } from './partition-counts.ts';
import { compareText, splitRoles } from './tasks.ts';
import type { Topology } from './topology.ts';

/** An internal topic shows its derived partition count once the topology is ready, and the declared one until then. */
function describeSubtopologies(
  { subtopologies }: Topology,
  counts: PartitionCounts | undefined,
): Subtopology[] {
  const describeTopics = (topics: readonly TopicInfo[]): TopicInfo[] =>
    topics
      .map((topic) => ({
        ...topic,
        partitions: counts?.internalTopics.get(topic.name) ?? topic.partitions,
        topicConfigs: counts ? inJavaHashMapOrder(topic.topicConfigs, ({ key }) => key) : topic.topicConfigs,
      }))
      .sort((a, b) => compareText(a.name, b.name));
  return [...subtopologies.values()]
    .map((subtopology) => ({
      subtopologyId: subtopology.subtopologyId,
      sourceTopics: subtopology.sourceTopics.toSorted(),
      repartitionSinkTopics: subtopology.repartitionSinkTopics.toSorted(),
      stateChangelogTopics: describeTopics(subtopology.stateChangelogTopics),
      repartitionSourceTopics: describeTopics(subtopology.repartitionSourceTopics),
    }))
    .sort((a, b) => compareText(a.subtopologyId, b.subtopologyId));
}

function describeOffsets(offsets: TaskOffsets | undefined): TaskOffset[] {
  return [...(offsets ?? [])]
    .flatMap(([subtopologyId, byPartition]) =>
      [...byPartition].map(([partition, offset]) => ({ subtopologyId, partition, offset })),
    )
    .sort((a, b) => compareText(a.subtopologyId, b.subtopologyId) || a.partition - b.partition);
}

export function describeStreamsGroup({ stored, transient }: StreamsGroup): Init<DescribedGroup> {
  const { topology } = stored;
  const members = [...stored.members].map(([memberId, member]): Init<Member> => {
    const { memberEpoch, assigned } = stored.currentAssignment(memberId);
    const reported = transient.offsetsByMember.get(memberId);
    return {
      ...member,
      memberId,
      memberEpoch,
      taskOffsets: describeOffsets(reported?.offsets),
      taskEndOffsets: describeOffsets(reported?.endOffsets),
      assignment: splitRoles(toPartitionList(withoutEpochs(assigned))),
      targetAssignment: splitRoles(toPartitionList(stored.targetAssignment(memberId))),
    };
  });
  return {
    groupId: stored.id,
    groupState: stored.state,
    groupEpoch: stored.groupEpoch,
    assignmentEpoch: stored.assignmentEpoch,
    topology: topology && {
      epoch: topology.epoch,
      subtopologies: describeSubtopologies(topology, transient.configured?.counts),
    },
    members,
    assignorName: STICKY,
  };
}
