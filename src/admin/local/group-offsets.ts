/** Reads committed offsets and lag from the state of the coordinators and the leaders in this process. */
import type { View } from '../../cluster/view.ts';
import { matchesTopicId, type CommittedOffset, type Offsets } from '../../coordinator/group/offsets.ts';
import type { Topic } from '../../metadata/image.ts';
import { type PartitionLag, partitionLag } from '../lag.ts';

export interface GroupPartitionLag extends PartitionLag {
  readonly group: string;
}

/** A negative offset means that nothing is committed. A commit for a deleted topic of the same name is ignored. */
export function usableOffset(commit: CommittedOffset | undefined, topic: Topic): number | null {
  return commit && commit.offset >= 0n && matchesTopicId(commit, topic.id) ? Number(commit.offset) : null;
}

/** Returns null if the group has no committed offset in the partition, or if its coordinator is not available. */
export function committedOffset(groupId: string, topic: Topic, index: number, view: View): number | null {
  return usableOffset(
    view.stateMachineFor(groupId)?.offsets.forGroup(groupId).get(topic.name)?.get(index),
    topic,
  );
}

/** Returns the names of the topics in which the group has committed offsets. */
export function committedTopics(groupId: string, view: View): Iterable<string> {
  return view.stateMachineFor(groupId)?.offsets.forGroup(groupId).keys() ?? [];
}

function* lagsOfAllGroups(offsets: Offsets, view: View): Generator<GroupPartitionLag> {
  for (const group of offsets.groupIds()) {
    for (const [name, commits] of offsets.forGroup(group)) {
      const topic = view.image.topic(name);
      if (!topic) continue;
      for (const [index, commit] of commits) {
        const highWatermark = view.partition(topic, index)?.highWatermark ?? null;
        yield { group, ...partitionLag({ topic: name, index }, usableOffset(commit, topic), highWatermark) };
      }
    }
  }
}

/**
 * Returns every group's lag in each partition in which it has committed. The read goes through the coordinators as a
 * request does, so it shows only committed state. The groups of a coordinator that is not available are left out.
 */
export async function listAllLags(view: View): Promise<GroupPartitionLag[]> {
  const lagsByNode = await Promise.all(
    view.nodes.map(({ groups }) =>
      groups.runOnAll<GroupPartitionLag[]>(
        ({ offsets }) => ({ reply: [...lagsOfAllGroups(offsets, view)] }),
        () => [],
      ),
    ),
  );
  return lagsByNode.flat(2);
}
