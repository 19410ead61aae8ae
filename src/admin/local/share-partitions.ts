import type { View } from '../../cluster/view.ts';
import type { SharePartitionView } from '../../share/view.ts';

/**
 * Returns the in-flight records of a share group, by topic and partition. A partition is listed only while its leader
 * has it loaded, which is from its first fetch until the group's last connection to that broker closes.
 */
export function sharePartitionsOf(groupId: string, view: View): SharePartitionView[] {
  return view.nodes
    .flatMap(({ sharePartitions }) => sharePartitions.manager?.describe(groupId) ?? [])
    .sort((a, b) => (a.topic === b.topic ? a.partition - b.partition : a.topic < b.topic ? -1 : 1));
}
