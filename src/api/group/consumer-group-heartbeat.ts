/**
 * ConsumerGroupHeartbeat v0-1. With it a member joins, states what it wants and owns, learns its partitions, and
 * leaves. A field that is null has not changed, and nor has an assignment that is null.
 *
 * At v0 the broker gives a new member its id. From v1 the client chooses one, and may subscribe by a pattern.
 */
import { heartbeat, type HeartbeatReply } from '../../coordinator/group/consumer/heartbeat.ts';
import { AWAY_EPOCH, JOIN_EPOCH, LEAVE_EPOCH } from '../../coordinator/group/consumer/member.ts';
import type { ConsumerSettings } from '../../coordinator/group/consumer/settings.ts';
import { KafkaError, refusal } from '../../protocol/errors.ts';
import {
  ConsumerGroupHeartbeat,
  type ConsumerGroupHeartbeatRequest,
} from '../../protocol/messages/consumer-group-heartbeat.ts';
import { accessOf } from '../access.ts';
import { handler } from '../handler.ts';

/** By Java's rule, for which control characters are space too. */
const isBlank = (text: string | null): boolean => text !== null && !/[!-\uffff]/.test(text);

function joinProblem(request: ConsumerGroupHeartbeatRequest): string | undefined {
  if (request.rebalanceTimeoutMs === -1) return 'A member that joins must give its rebalance timeout.';
  if (request.topicPartitions?.length !== 0)
    return 'A member that joins must send an empty list of partitions.';
  if (request.subscribedTopicNames === null && request.subscribedTopicRegex === null)
    return 'A member that joins must subscribe to topics or to a pattern.';
  return undefined;
}

function problemIn(request: ConsumerGroupHeartbeatRequest, version: number): string | undefined {
  const { memberEpoch } = request;
  const needsId = version >= 1 || memberEpoch > JOIN_EPOCH || memberEpoch === LEAVE_EPOCH;
  if (needsId && isBlank(request.memberId))
    return 'The member id is blank. Send the same random id each time.';
  if (isBlank(request.groupId)) return 'The group id is blank. Set group.id.';
  if (isBlank(request.instanceId)) return 'The instance id is blank. Give one, or send null.';
  if (isBlank(request.rackId)) return 'The rack id is blank. Give one, or send null.';
  if (memberEpoch === AWAY_EPOCH && request.instanceId === null)
    return 'Epoch -2 needs an instance id. A member without one leaves with epoch -1.';
  if (memberEpoch < AWAY_EPOCH)
    return `There is no epoch ${memberEpoch}. Join with 0, and leave with -1 or -2.`;
  return memberEpoch === JOIN_EPOCH ? joinProblem(request) : undefined;
}

function errorIn(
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
  const problem = problemIn(request, version);
  if (problem !== undefined) return new KafkaError('INVALID_REQUEST', problem);
  const names = settings.assignors.map(({ name }) => name);
  if (request.serverAssignor === null || names.includes(request.serverAssignor)) return undefined;
  return new KafkaError('UNSUPPORTED_ASSIGNOR', `There is no such assignor. Use ${names.join(' or ')}.`);
}

const refused = ({ code, detail }: KafkaError): HeartbeatReply => ({ errorCode: code, errorMessage: detail });

export const consumerGroupHeartbeat = handler(ConsumerGroupHeartbeat, (request, context) => {
  const { groups, controller } = context.node;
  const invalid = errorIn(request, context.version, groups.settings);
  if (invalid) return refused(invalid);
  return groups.run<HeartbeatReply>(
    request.groupId,
    (machine) => {
      try {
        return heartbeat(machine, request, context, controller.metadataOffset, accessOf(context));
      } catch (error) {
        return { reply: refused(refusal(error)) };
      }
    },
    (errorCode) => ({ errorCode }),
  );
});
