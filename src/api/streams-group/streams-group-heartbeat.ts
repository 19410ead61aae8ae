/**
 * StreamsGroupHeartbeat v0-1 (KIP-1071). A stream thread uses this one request to join with its topology, to report and
 * receive its tasks, and to leave. A null field in the request, or null tasks in the response, mean that the value has
 * not changed. While the group cannot assign tasks, the response says why in its statuses, and has no error.
 *
 * v1 adds the status MISSING_CLIENT_TAGS and the acceptable recovery lag.
 */
import { onTasksSent } from '../../coordinator/group/streams/delivery.ts';
import { findStreamsGroup } from '../../coordinator/group/streams/group.ts';
import { heartbeat, type HeartbeatResponse } from '../../coordinator/group/streams/heartbeat.ts';
import { JOIN_GROUP_MEMBER_EPOCH } from '../../coordinator/group/modern/member.ts';
import { asKafkaError, ErrorCode, KafkaError } from '../../protocol/errors.ts';
import { StreamsGroupHeartbeat } from '../../protocol/messages/streams-group-heartbeat.ts';
import { ensureFeature } from '../feature-gate.ts';
import { handler } from '../handler.ts';
import { areStreamsGroupsEnabled, STREAMS_FEATURE } from './feature.ts';
import { createInternalTopics } from './internal-topics.ts';
import { findInvalidHeartbeat } from './validation.ts';

const errorResponse = ({ code, detail }: KafkaError): HeartbeatResponse => ({
  errorCode: code,
  errorMessage: detail,
});

const disabledError = (): KafkaError =>
  new KafkaError(
    'UNSUPPORTED_VERSION',
    'Streams groups need streams.version 1, and "streams" in group.coordinator.rebalance.protocols. ' +
      'Turn them on, or use group.protocol=classic.',
  );

export const streamsGroupHeartbeat = handler(StreamsGroupHeartbeat, async (request, context) => {
  const { node } = context;
  const invalid = areStreamsGroupsEnabled(node) ? findInvalidHeartbeat(request) : disabledError();
  if (invalid) return errorResponse(invalid);
  if (request.memberEpoch === JOIN_GROUP_MEMBER_EPOCH && !(await ensureFeature(node, STREAMS_FEATURE)))
    return { errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE };
  const response = await node.groups.run<HeartbeatResponse>(
    request.groupId,
    (groups) => {
      try {
        return heartbeat(groups, request, context);
      } catch (error) {
        return { reply: errorResponse(asKafkaError(error)) };
      }
    },
    (errorCode) => ({ errorCode }),
  );
  const groups = node.groups.stateMachineFor(request.groupId);
  const group = groups && findStreamsGroup(groups, request.groupId);
  if (!group) return response;
  if (response.activeTasks) onTasksSent(group, request.memberId, context.peer);
  return createInternalTopics(group, response, context);
});
