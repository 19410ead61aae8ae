/** Authorizes the requests of Streams groups. A broker that has them turned off says so before it authorizes anything. */
import { namedTopics } from '../../coordinator/group/streams/topology.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import type {
  StreamsGroupDescribeRequest,
  StreamsGroupDescribeResponse,
} from '../../protocol/messages/streams-group-describe.ts';
import type {
  StreamsGroupHeartbeatRequest,
  StreamsGroupHeartbeatResponse,
} from '../../protocol/messages/streams-group-heartbeat.ts';
import type {
  StreamsGroupTopologyDescriptionUpdateRequest,
  StreamsGroupTopologyDescriptionUpdateResponse,
} from '../../protocol/messages/streams-group-topology-description-update.ts';
import { denied, type Guard, split } from '../guards/guard.ts';
import { memoizeByKey } from '../memoize.ts';
import { areStreamsGroupsEnabled } from './feature.ts';
import { findInvalidTopicName, topicsOf } from './validation.ts';

const errorCode = ErrorCode.GROUP_AUTHORIZATION_FAILED;

/** Creating the internal topics needs further rights, which internal-topics.ts checks. */
export const heartbeat: Guard<StreamsGroupHeartbeatRequest, StreamsGroupHeartbeatResponse> = (
  request,
  { access, serve, node },
) => {
  if (!areStreamsGroupsEnabled(node)) return serve(request);
  if (!access.authorize('READ', 'GROUP', request.groupId)) return { errorCode };
  const names = topicsOf(request);
  // The handler refuses an invalid name before it does anything else.
  return findInvalidTopicName(names) || names.every((name) => access.authorize('DESCRIBE', 'TOPIC', name))
    ? serve(request)
    : { errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED };
};

/** A whole group gets TOPIC_AUTHORIZATION_FAILED if the client may not describe one of its topology's topics. */
export const describe: Guard<StreamsGroupDescribeRequest, StreamsGroupDescribeResponse> = async (
  request,
  { access, serve, node },
) => {
  if (!areStreamsGroupsEnabled(node)) return serve(request);
  const [groupIds, forbidden] = split(request.groupIds, (id) => access.authorize('DESCRIBE', 'GROUP', id));
  const { groups = [] } = await serve({ ...request, groupIds });
  const isVisible = ({ topology }: (typeof groups)[number]): boolean =>
    (topology?.subtopologies ?? [])
      .flatMap(namedTopics)
      .every((name) => access.authorize('DESCRIBE', 'TOPIC', name));
  const once = memoizeByKey<boolean>();
  const denial = denied('TOPIC_AUTHORIZATION_FAILED', 'DESCRIBE');
  const shown = groups.map((group) =>
    once(group.groupId ?? '', () => isVisible(group)) ? group : { groupId: group.groupId, ...denial },
  );
  return { groups: [...forbidden.map((groupId) => ({ groupId, errorCode })), ...shown] };
};

export const topologyDescriptionUpdate: Guard<
  StreamsGroupTopologyDescriptionUpdateRequest,
  StreamsGroupTopologyDescriptionUpdateResponse
> = (request, { access, serve, node }) =>
  !areStreamsGroupsEnabled(node) || access.authorize('READ', 'GROUP', request.groupId)
    ? serve(request)
    : { errorCode };
