import type { View } from '../../cluster/view.ts';
import type { StreamsGroup } from '../../coordinator/group/streams/group.ts';
import { escapeControls } from '../../host/wording.ts';

/** Returns the status that a Streams group's members get while it is NotReady, as a sentence. Otherwise returns null. */
export function whyNotReady(groupId: string, view: View): string | null {
  const group = view.stateMachineFor(groupId)?.get(groupId);
  if (group?.type !== 'streams' || group.state !== 'NotReady') return null;
  const { configured, creationFailure } = (group as StreamsGroup).transient;
  const status = configured?.status?.statusDetail ?? "The topology is checked at a member's next heartbeat";
  const sentences =
    configured?.topicsToCreate && creationFailure
      ? [status, `Their creation failed: ${creationFailure}`]
      : [status];
  return escapeControls(sentences.map((each) => each.replace(/\.?$/, '.')).join(' '));
}

/** Returns the repartition topics of a Streams group. A group of another type has none. */
export function repartitionTopics(groupId: string, view: View): Set<string> {
  const group = view.stateMachineFor(groupId)?.get(groupId);
  const topology = group?.type === 'streams' ? (group as StreamsGroup).stored.topology : undefined;
  return new Set(
    [...(topology?.subtopologies.values() ?? [])].flatMap((each) =>
      each.repartitionSourceTopics.map(({ name }) => name),
    ),
  );
}
