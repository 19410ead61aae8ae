/** Authorizes the requests about groups and their offsets. */
import { CLUSTER_NAME } from '../../metadata/acls.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import type {
  ConsumerGroupDescribeRequest,
  ConsumerGroupDescribeResponse,
} from '../../protocol/messages/consumer-group-describe.ts';
import type {
  ConsumerGroupHeartbeatRequest,
  ConsumerGroupHeartbeatResponse,
} from '../../protocol/messages/consumer-group-heartbeat.ts';
import type { DeleteGroupsRequest, DeleteGroupsResponse } from '../../protocol/messages/delete-groups.ts';
import type {
  DescribeGroupsRequest,
  DescribeGroupsResponse,
} from '../../protocol/messages/describe-groups.ts';
import type { HeartbeatRequest, HeartbeatResponse } from '../../protocol/messages/heartbeat.ts';
import type { JoinGroupRequest, JoinGroupResponse } from '../../protocol/messages/join-group.ts';
import type { LeaveGroupRequest, LeaveGroupResponse } from '../../protocol/messages/leave-group.ts';
import type { ListGroupsRequest, ListGroupsResponse } from '../../protocol/messages/list-groups.ts';
import type {
  OffsetCommitRequest,
  OffsetCommitResponse,
  OffsetCommitResponseTopic,
} from '../../protocol/messages/offset-commit.ts';
import type { OffsetDeleteRequest, OffsetDeleteResponse } from '../../protocol/messages/offset-delete.ts';
import type { SyncGroupRequest, SyncGroupResponse } from '../../protocol/messages/sync-group.ts';
import type {
  TxnOffsetCommitRequest,
  TxnOffsetCommitResponse,
} from '../../protocol/messages/txn-offset-commit.ts';
import { type Uuid, ZERO_UUID } from '../../protocol/uuid.ts';
import { mergeByTopic } from '../group/store-offsets.ts';
import { memoizeByKey } from '../memoize.ts';
import { denied, type GuardContext, type Guard, split } from './guard.ts';

const errorCode = ErrorCode.GROUP_AUTHORIZATION_FAILED;
const TOPIC_DENIED = ErrorCode.TOPIC_AUTHORIZATION_FAILED;

/** Creates the guard for a classic member's request, which needs READ on the group. */
function requireGroupRead<Request extends { groupId: string }, Response>(
  deniedResponse: NoInfer<Init<Response>>,
): Guard<Request, Response> {
  return (request, { access, serve }) =>
    access.authorize('READ', 'GROUP', request.groupId) ? serve(request) : deniedResponse;
}

export const joinGroup: Guard<JoinGroupRequest, JoinGroupResponse> = requireGroupRead({
  errorCode,
  protocolName: null,
});
export const syncGroup: Guard<SyncGroupRequest, SyncGroupResponse> = requireGroupRead({ errorCode });
export const heartbeat: Guard<HeartbeatRequest, HeartbeatResponse> = requireGroupRead({ errorCode });
export const leaveGroup: Guard<LeaveGroupRequest, LeaveGroupResponse> = requireGroupRead({ errorCode });

/** This guard checks the topics that a member names. The coordinator checks those that a regular expression matches. */
export const consumerGroupHeartbeat: Guard<ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse> = (
  request,
  { access, serve, node },
) => {
  if (!node.groups.settings.isEnabled) return serve(request);
  if (!access.authorize('READ', 'GROUP', request.groupId)) return { errorCode };
  const names = request.subscribedTopicNames ?? [];
  return names.every((name) => access.authorize('DESCRIBE', 'TOPIC', name))
    ? serve(request)
    : { errorCode: TOPIC_DENIED };
};

/** A whole group gets TOPIC_AUTHORIZATION_FAILED if the client may not describe one of its assigned topics. */
export const consumerGroupDescribe: Guard<
  ConsumerGroupDescribeRequest,
  ConsumerGroupDescribeResponse
> = async (request, { access, serve, node }) => {
  if (!node.groups.settings.isEnabled) return serve(request);
  const [groupIds, forbidden] = split(request.groupIds, (id) => access.authorize('DESCRIBE', 'GROUP', id));
  const { groups = [] } = await serve({ ...request, groupIds });
  const isVisible = ({ members = [] }: (typeof groups)[number]): boolean =>
    members
      .flatMap(({ assignment, targetAssignment }) => [assignment, targetAssignment])
      .flatMap((assignment) => assignment?.topicPartitions ?? [])
      .every(({ topicName = '' }) => access.authorize('DESCRIBE', 'TOPIC', topicName));
  const once = memoizeByKey<boolean>();
  const denial = denied('TOPIC_AUTHORIZATION_FAILED', 'DESCRIBE');
  const shown = groups.map((group) =>
    once(group.groupId ?? '', () => isVisible(group)) ? group : { groupId: group.groupId, ...denial },
  );
  return { groups: [...forbidden.map((groupId) => ({ groupId, errorCode })), ...shown] };
};

export const describeGroups: Guard<DescribeGroupsRequest, DescribeGroupsResponse> = async (
  request,
  { access, serve },
) => {
  const [groups, forbidden] = split(request.groups, (id) => access.authorize('DESCRIBE', 'GROUP', id));
  const served = (await serve({ ...request, groups })).groups ?? [];
  return { groups: [...forbidden.map((groupId) => ({ groupId, errorCode })), ...served] };
};

export const listGroups: Guard<ListGroupsRequest, ListGroupsResponse> = async (
  request,
  { access, serve },
) => {
  const reply = await serve(request);
  if (access.isAllowed('DESCRIBE', 'CLUSTER', CLUSTER_NAME)) return reply;
  return {
    ...reply,
    groups: reply.groups?.filter(({ groupId = '' }) => access.isAllowed('DESCRIBE', 'GROUP', groupId)),
  };
};

export const deleteGroups: Guard<DeleteGroupsRequest, DeleteGroupsResponse> = async (
  request,
  { access, serve },
) => {
  const [groupsNames, forbidden] = split([...new Set(request.groupsNames)], (id) =>
    access.authorize('DELETE', 'GROUP', id),
  );
  const { results = [] } = await serve({ groupsNames });
  return { results: [...results, ...forbidden.map((groupId) => ({ groupId, errorCode }))] };
};

interface ListedTopic {
  readonly name: string;
  readonly topicId?: Uuid;
  readonly partitions: readonly { partitionIndex: number }[];
}

function topicErrorResponses(topics: readonly ListedTopic[], code: number): OffsetCommitResponseTopic[] {
  return topics.map(({ name, topicId = ZERO_UUID, partitions }) => ({
    name,
    topicId,
    partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode: code })),
  }));
}

async function authorizeCommit<Request extends { groupId: string; topics: ListedTopic[] }>(
  request: Request,
  byId: boolean,
  { access, serve, node }: GuardContext<Request, OffsetCommitResponse>,
): Promise<Init<OffsetCommitResponse>> {
  if (!access.authorize('READ', 'GROUP', request.groupId))
    return { topics: topicErrorResponses(request.topics, errorCode) };
  const [topics, forbidden] = split(request.topics, ({ name, topicId = ZERO_UUID }) => {
    const known = byId ? node.image.topicById(topicId)?.name : name;
    return known === undefined || access.authorize('READ', 'TOPIC', known);
  });
  const served = (await serve({ ...request, topics })).topics ?? [];
  return { topics: [...mergeByTopic(topicErrorResponses(forbidden, TOPIC_DENIED)), ...served] };
}

export const offsetCommit: Guard<OffsetCommitRequest, OffsetCommitResponse> = (request, context) =>
  authorizeCommit(request, context.version >= 10, context);

export const txnOffsetCommit: Guard<TxnOffsetCommitRequest, TxnOffsetCommitResponse> = (request, context) =>
  context.access.authorize('WRITE', 'TRANSACTIONAL_ID', request.transactionalId)
    ? authorizeCommit(request, context.version >= 6, context)
    : { topics: topicErrorResponses(request.topics, ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED) };

export const offsetDelete: Guard<OffsetDeleteRequest, OffsetDeleteResponse> = async (
  request,
  { access, serve },
) => {
  if (!access.authorize('DELETE', 'GROUP', request.groupId)) return { errorCode };
  const [topics, forbidden] = split(request.topics, ({ name }) => access.authorize('READ', 'TOPIC', name));
  const reply = await serve({ ...request, topics });
  if (reply.errorCode) return reply;
  return { topics: [...mergeByTopic(topicErrorResponses(forbidden, TOPIC_DENIED)), ...(reply.topics ?? [])] };
};
