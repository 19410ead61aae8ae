/** Authorizes the requests about a share group's members and offsets. */
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import type * as Alter from '../../protocol/messages/alter-share-group-offsets.ts';
import type * as Delete from '../../protocol/messages/delete-share-group-offsets.ts';
import type * as Offsets from '../../protocol/messages/describe-share-group-offsets.ts';
import type * as Describe from '../../protocol/messages/share-group-describe.ts';
import type * as Heartbeat from '../../protocol/messages/share-group-heartbeat.ts';
import { denied, type Guard, serveInOrder, split } from '../guards/guard.ts';
import { memoizeByKey } from '../memoize.ts';

type GroupResult = Init<Offsets.DescribeShareGroupOffsetsResponseGroup>;

const GROUP_DENIED = { errorCode: ErrorCode.GROUP_AUTHORIZATION_FAILED };
const MAY_NOT_DESCRIBE = denied('TOPIC_AUTHORIZATION_FAILED', 'DESCRIBE');
const MAY_NOT_READ = denied('TOPIC_AUTHORIZATION_FAILED', 'READ');

export const heartbeat: Guard<Heartbeat.ShareGroupHeartbeatRequest, Heartbeat.ShareGroupHeartbeatResponse> = (
  request,
  { access, serve },
) => {
  if (!access.authorize('READ', 'GROUP', request.groupId)) return GROUP_DENIED;
  const names = request.subscribedTopicNames ?? [];
  return names.every((name) => access.authorize('DESCRIBE', 'TOPIC', name))
    ? serve(request)
    : { errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED };
};

/** A whole group gets TOPIC_AUTHORIZATION_FAILED if the client may not describe one of its assigned topics. */
export const describe: Guard<
  Describe.ShareGroupDescribeRequest,
  Describe.ShareGroupDescribeResponse
> = async (request, { access, serve }) => {
  const [groupIds, forbidden] = split(request.groupIds, (id) => access.authorize('DESCRIBE', 'GROUP', id));
  const { groups = [] } = await serve({ ...request, groupIds });
  const isVisible = ({ members = [] }: (typeof groups)[number]): boolean =>
    members
      .flatMap(({ assignment }) => assignment?.topicPartitions ?? [])
      .every(({ topicName = '' }) => access.authorize('DESCRIBE', 'TOPIC', topicName));
  const once = memoizeByKey<boolean>();
  const shown = groups.map((group) =>
    once(group.groupId ?? '', () => isVisible(group))
      ? group
      : { groupId: group.groupId, ...MAY_NOT_DESCRIBE },
  );
  return { groups: [...forbidden.map((groupId) => ({ groupId, ...GROUP_DENIED })), ...shown] };
};

/** A forbidden topic gets an error if the request names it, and is left out if the request asks for all topics. */
export const describeOffsets: Guard<
  Offsets.DescribeShareGroupOffsetsRequest,
  Offsets.DescribeShareGroupOffsetsResponse
> = async (request, { access, serve }) => {
  const isVisible = ({ topicName = '' }: { topicName?: string }): boolean =>
    access.authorize('DESCRIBE', 'TOPIC', topicName);
  async function serveGroups(
    groups: Offsets.DescribeShareGroupOffsetsRequestGroup[],
  ): Promise<GroupResult[]> {
    const parts = groups.map(({ topics }) => topics && split(topics, isVisible));
    const allowed = groups.map(({ groupId }, i) => ({ groupId, topics: parts[i]?.[0] ?? null }));
    return ((await serve({ groups: allowed })).groups ?? []).map((result, i) => {
      const { topics = [], errorCode } = result;
      const forbidden = parts[i]?.[1].map(({ topicName, partitions }) => ({
        topicName,
        partitions: partitions.map((partitionIndex) => ({
          partitionIndex,
          startOffset: -1,
          ...MAY_NOT_DESCRIBE,
        })),
      }));
      return errorCode
        ? result
        : { ...result, topics: forbidden ? [...topics, ...forbidden] : topics.filter(isVisible) };
    });
  }
  const groups = await serveInOrder(
    request.groups,
    ({ groupId }) =>
      access.authorize('DESCRIBE', 'GROUP', groupId) ? undefined : { groupId, ...GROUP_DENIED },
    serveGroups,
  );
  return { groups };
};

export const alterOffsets: Guard<
  Alter.AlterShareGroupOffsetsRequest,
  Alter.AlterShareGroupOffsetsResponse
> = async (request, { access, serve }) => {
  if (!access.authorize('READ', 'GROUP', request.groupId))
    return denied('GROUP_AUTHORIZATION_FAILED', 'READ');
  const [topics, forbidden] = split(request.topics, ({ topicName }) =>
    access.authorize('READ', 'TOPIC', topicName),
  );
  const reply = await serve({ ...request, topics });
  const refusals = forbidden.map(({ topicName, partitions }) => ({
    topicName,
    partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, ...MAY_NOT_READ })),
  }));
  return reply.errorCode ? reply : { responses: [...refusals, ...(reply.responses ?? [])] };
};

export const deleteOffsets: Guard<
  Delete.DeleteShareGroupOffsetsRequest,
  Delete.DeleteShareGroupOffsetsResponse
> = async (request, { access, serve }) => {
  if (!access.authorize('DELETE', 'GROUP', request.groupId))
    return denied('GROUP_AUTHORIZATION_FAILED', 'DELETE');
  const [topics, forbidden] = split(request.topics, ({ topicName }) =>
    access.authorize('READ', 'TOPIC', topicName),
  );
  const reply = await serve({ ...request, topics });
  const refusals = forbidden.map(({ topicName }) => ({ topicName, ...MAY_NOT_READ }));
  return reply.errorCode ? reply : { responses: [...refusals, ...(reply.responses ?? [])] };
};
