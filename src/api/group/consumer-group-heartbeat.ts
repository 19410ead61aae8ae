/**
 * ConsumerGroupHeartbeat v0-1 (KIP-848). A member uses this one request to join, to report its subscription and its
 * owned partitions, to receive its assignment, and to leave. A null field in the request, or a null assignment in the
 * response, means that the value has not changed.
 *
 * In v0 the broker generates a new member's id. From v1 the client generates it (KIP-1082), and may subscribe with a
 * regular expression.
 */
import { heartbeat, type HeartbeatResponse } from '../../coordinator/group/consumer/heartbeat.ts';
import type { ConsumerSettings } from '../../coordinator/group/consumer/settings.ts';
import {
  JOIN_GROUP_MEMBER_EPOCH,
  LEAVE_GROUP_MEMBER_EPOCH,
  LEAVE_GROUP_STATIC_MEMBER_EPOCH,
} from '../../coordinator/group/modern/member.ts';
import { KafkaError, asKafkaError } from '../../protocol/errors.ts';
import {
  ConsumerGroupHeartbeat,
  type ConsumerGroupHeartbeatRequest,
} from '../../protocol/messages/consumer-group-heartbeat.ts';
import { accessFor } from '../access.ts';
import { handler } from '../handler.ts';

/** This follows Java's `String.trim`, which also treats control characters as white space. */
export const isBlank = (text: string | null): boolean => text !== null && !/[!-\uffff]/.test(text);

function findInvalidJoinField(request: ConsumerGroupHeartbeatRequest): string | undefined {
  if (request.rebalanceTimeoutMs === -1) return 'A member that joins must give its rebalance timeout.';
  if (request.topicPartitions?.length !== 0)
    return 'A member that joins must send an empty list of partitions.';
  if (request.subscribedTopicNames === null && request.subscribedTopicRegex === null)
    return 'A member that joins must subscribe to topics or to a pattern.';
  return undefined;
}

function findInvalidField(request: ConsumerGroupHeartbeatRequest, version: number): string | undefined {
  const { memberEpoch } = request;
  const needsId =
    version >= 1 || memberEpoch > JOIN_GROUP_MEMBER_EPOCH || memberEpoch === LEAVE_GROUP_MEMBER_EPOCH;
  if (needsId && isBlank(request.memberId))
    return 'The member id is blank. Send the same random id each time.';
  if (isBlank(request.groupId)) return 'The group id is blank. Set group.id.';
  if (isBlank(request.instanceId)) return 'The instance id is blank. Give one, or send null.';
  if (isBlank(request.rackId)) return 'The rack id is blank. Give one, or send null.';
  if (memberEpoch === LEAVE_GROUP_STATIC_MEMBER_EPOCH && request.instanceId === null)
    return 'Epoch -2 needs an instance id. A member without one leaves with epoch -1.';
  if (memberEpoch < LEAVE_GROUP_STATIC_MEMBER_EPOCH)
    return `There is no epoch ${memberEpoch}. Join with 0, and leave with -1 or -2.`;
  return memberEpoch === JOIN_GROUP_MEMBER_EPOCH ? findInvalidJoinField(request) : undefined;
}

function validateRequest(
  request: ConsumerGroupHeartbeatRequest,
  version: number,
  settings: ConsumerSettings,
): KafkaError | undefined {
  if (!settings.isEnabled) {
    return new KafkaError(
      'UNSUPPORTED_VERSION',
      'The consumer protocol needs group.version 1, and "consumer" in group.coordinator.rebalance.protocols. ' +
        'Turn it on, or use group.protocol=classic.',
    );
  }
  const problem = findInvalidField(request, version);
  if (problem !== undefined) return new KafkaError('INVALID_REQUEST', problem);
  const names = settings.assignors.map(({ name }) => name);
  if (request.serverAssignor === null || names.includes(request.serverAssignor)) return undefined;
  return new KafkaError('UNSUPPORTED_ASSIGNOR', `There is no such assignor. Use ${names.join(' or ')}.`);
}

const errorResponse = ({ code, detail }: KafkaError): HeartbeatResponse => ({
  errorCode: code,
  errorMessage: detail,
});

export const consumerGroupHeartbeat = handler(ConsumerGroupHeartbeat, (request, context) => {
  const { groups, controller } = context.node;
  const invalid = validateRequest(request, context.version, groups.settings);
  if (invalid) return errorResponse(invalid);
  return groups.run<HeartbeatResponse>(
    request.groupId,
    (machine) => {
      try {
        return heartbeat(machine, request, context, controller.metadataOffset, accessFor(context));
      } catch (error) {
        return { reply: errorResponse(asKafkaError(error)) };
      }
    },
    (errorCode) => ({ errorCode }),
  );
});
