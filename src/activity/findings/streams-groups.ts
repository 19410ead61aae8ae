/** Finds a Streams group that gets no tasks, because its topics do not fit its topology (KIP-1071). */
import { configureTopology } from '../../coordinator/group/streams/configured-topology.ts';
import type { StreamsGroup } from '../../coordinator/group/streams/group.ts';
import { StatusCode } from '../../coordinator/group/streams/status.ts';
import { escapeControls, quote } from '../../host/wording.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import { asKafkaError } from '../../protocol/errors.ts';
import { clipSentence } from '../bounds.ts';
import type { Finding } from '../types.ts';
import { createFinding, type Sources } from './finding.ts';

const FIXES: Readonly<Record<number, string>> = {
  [StatusCode.MISSING_SOURCE_TOPICS]:
    'Create the source topics before the application starts, or correct their names. They are never auto-created.',
  [StatusCode.INCORRECTLY_PARTITIONED_TOPICS]:
    'Give topics that are joined the same number of partitions. If a source topic has grown, delete the internal topics, as kafka-streams-application-reset.sh does.',
  [StatusCode.MISSING_INTERNAL_TOPICS]: 'Remove that obstacle, or create the internal topics yourself.',
};

/** Checks the topology again, since no heartbeat may have come after the topics were corrected. */
function problemOf(
  { stored, transient }: StreamsGroup,
  image: MetadataImage,
): { detail: string; fix: string } | undefined {
  if (!transient.configured?.status || !stored.topology) return undefined;
  let status;
  try {
    status = configureTopology(stored.topology, image).status;
  } catch (error) {
    return { detail: asKafkaError(error).message, fix: 'Correct the topology.' };
  }
  if (!status) return undefined;
  const { statusCode, statusDetail } = status;
  if (statusCode !== StatusCode.MISSING_INTERNAL_TOPICS)
    return { detail: statusDetail, fix: FIXES[statusCode]! };
  // Internal topics are missing for a moment at every first start.
  const failure = transient.creationFailure;
  return failure === undefined
    ? undefined
    : { detail: `${statusDetail}. Their creation failed: ${failure}`, fix: FIXES[statusCode]! };
}

/** Kafka Streams stops when its source topics stay missing, so a group that has just become empty is reported too. */
export function* unreadyStreamsGroups({ view, activity: { groups } }: Sources): Generator<Finding> {
  for (const groupId of view.groupIds()) {
    const group = view.stateMachineFor(groupId)?.get(groupId) as StreamsGroup | undefined;
    if (group?.type !== 'streams') continue;
    const rebalance = groups.timelines.rebalances(groupId).at(-1);
    const problem = (group.state !== 'Empty' || rebalance) && problemOf(group, view.image);
    if (!problem) continue;
    const detail = escapeControls(clipSentence(problem.detail)).replace(/\.?$/, '.');
    yield createFinding({
      code: 'streams-not-ready',
      evidence: `Streams group ${quote(groupId)} cannot get any tasks. ${detail}`,
      fix: problem.fix,
      topics: [...group.subscribedTopics()].sort(),
      group: groupId,
      time: rebalance?.startedAt ?? groups.watchedSince,
    });
  }
}
