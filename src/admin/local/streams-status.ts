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
