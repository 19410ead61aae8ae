/** Guards for the topic requests. Each topic is authorized separately, whether or not it exists. */
import { topicDeletionKey, topicsToDelete } from '../../controller/delete-topics.ts';
import { CLUSTER_NAME } from '../../metadata/acls.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import type {
  CreatePartitionsRequest,
  CreatePartitionsResponse,
} from '../../protocol/messages/create-partitions.ts';
import type { CreateTopicsRequest, CreateTopicsResponse } from '../../protocol/messages/create-topics.ts';
import type { DeleteRecordsRequest, DeleteRecordsResponse } from '../../protocol/messages/delete-records.ts';
import type {
  DeletableTopicResult,
  DeleteTopicsRequest,
  DeleteTopicsResponse,
  DeleteTopicState,
} from '../../protocol/messages/delete-topics.ts';
import type {
  DescribeProducersRequest,
  DescribeProducersResponse,
} from '../../protocol/messages/describe-producers.ts';
import type { ListOffsetsRequest, ListOffsetsResponse } from '../../protocol/messages/list-offsets.ts';
import type {
  OffsetForLeaderEpochRequest,
  OffsetForLeaderEpochResponse,
} from '../../protocol/messages/offset-for-leader-epoch.ts';
import { findDuplicates } from '../../protocol/duplicates.ts';
import { topicNameProblem } from '../../protocol/topic-name.ts';
import { ZERO_UUID } from '../../protocol/uuid.ts';
import type { Access } from '../../security/authorizer.ts';
import type { Node } from '../handler.ts';
import { denied, type Guard, serveInOrder, split } from './guard.ts';

const errorCode = ErrorCode.TOPIC_AUTHORIZATION_FAILED;

/** Returns the names that are listed twice. As in Kafka, they skip authorization, and the controller rejects them. */
function repeatedNames(topics: readonly { name: string }[]): ReadonlySet<string> {
  return findDuplicates(topics.map(({ name }) => name));
}

/** The response includes a new topic's settings only if the client has DescribeConfigs on it. */
export const createTopics: Guard<CreateTopicsRequest, CreateTopicsResponse> = async (
  request,
  { access, serve },
) => {
  const mayCreateAll = access.isAllowed('CREATE', 'CLUSTER', CLUSTER_NAME);
  const repeated = repeatedNames(request.topics);
  const [topics, forbidden] = split(
    request.topics,
    ({ name }) => mayCreateAll || repeated.has(name) || access.authorize('CREATE', 'TOPIC', name),
  );
  const { topics: served = [], throttleTimeMs } = await serve({ ...request, topics });
  const shown = served.map((result) => {
    const { name = '', topicId, errorMessage } = result;
    const isShown = result.errorCode || access.isAllowed('DESCRIBE_CONFIGS', 'TOPIC', name);
    return isShown ? result : { name, topicId, errorMessage, topicConfigErrorCode: errorCode };
  });
  const denial = denied('TOPIC_AUTHORIZATION_FAILED', 'CREATE');
  return { throttleTimeMs, topics: [...shown, ...forbidden.map(({ name }) => ({ name, ...denial }))] };
};

function deletionError(
  wanted: DeleteTopicState,
  access: Access,
  { image }: Node,
): Init<DeletableTopicResult> | undefined {
  const topic = wanted.name === null ? image.topicById(wanted.topicId) : image.topic(wanted.name);
  const name = wanted.name ?? topic?.name;
  const unknown = { ...wanted, errorMessage: 'There is no such topic.' };
  if (name === undefined) return { ...unknown, errorCode: ErrorCode.UNKNOWN_TOPIC_ID };
  const mayDescribe = access.isAllowed('DESCRIBE', 'TOPIC', name);
  const denial = denied('TOPIC_AUTHORIZATION_FAILED', 'DELETE');
  if (access.authorize('DELETE', 'TOPIC', name)) {
    // An Allow ACL for Delete also allows Describe, unless another ACL denies Describe. That Deny ACL prevents deletion
    // by name, but not by id.
    return wanted.name === null || access.authorize('DESCRIBE', 'TOPIC', name)
      ? undefined
      : { ...wanted, ...denied('TOPIC_AUTHORIZATION_FAILED', 'DESCRIBE') };
  }
  if (!mayDescribe) return { ...wanted, ...denial };
  return topic
    ? { ...wanted, name, ...denial }
    : { ...unknown, errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION };
}

/** Only a client with Describe on a topic can learn the topic's name from its id, or that it does not exist. */
export const deleteTopics: Guard<DeleteTopicsRequest, DeleteTopicsResponse> = async (
  request,
  { access, serve, node, version },
) => {
  if (!node.config.get('delete.topic.enable') || access.isAllowed('DELETE', 'CLUSTER', CLUSTER_NAME))
    return serve(request);
  const all = topicsToDelete(request);
  const repeated = findDuplicates(all.map(topicDeletionKey));
  const refused: Init<DeletableTopicResult>[] = [];
  const topics = all.filter((wanted) => {
    const isInvalid =
      repeated.has(topicDeletionKey(wanted)) || (wanted.name === null) === (wanted.topicId === ZERO_UUID);
    const refusal = isInvalid ? undefined : deletionError(wanted, access, node);
    if (refusal) refused.push(refusal);
    return !refusal;
  });
  const allowed = version >= 6 ? { topics } : { topicNames: topics.map(({ name }) => name ?? '') };
  const { responses = [], throttleTimeMs } = await serve({ ...request, ...allowed });
  // The results are sorted, so that a topic's position does not reveal whether it was authorized.
  const sortKey = ({ name, topicId }: Init<DeletableTopicResult>): string => name ?? topicId ?? '';
  return {
    throttleTimeMs,
    responses: [...responses, ...refused].sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1)),
  };
};

export const createPartitions: Guard<CreatePartitionsRequest, CreatePartitionsResponse> = async (
  request,
  { access, serve },
) => {
  const repeated = repeatedNames(request.topics);
  const [topics, forbidden] = split(
    request.topics,
    ({ name }) => repeated.has(name) || access.authorize('ALTER', 'TOPIC', name),
  );
  const { results = [], throttleTimeMs } = await serve({ ...request, topics });
  const [twice, rest] = split(results, ({ name = '' }) => repeated.has(name));
  return {
    throttleTimeMs,
    results: [...twice, ...forbidden.map(({ name }) => ({ name, errorCode })), ...rest],
  };
};

export const deleteRecords: Guard<DeleteRecordsRequest, DeleteRecordsResponse> = async (
  request,
  { access, serve },
) => {
  const [topics, forbidden] = split(request.topics, ({ name }) => access.authorize('DELETE', 'TOPIC', name));
  const refused = forbidden.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, lowWatermark: -1, errorCode })),
  }));
  // The handler syncs the disk, so it is not called if the client is authorized for none of the topics.
  const served = topics.length > 0 ? await serve({ ...request, topics }) : {};
  return { topics: [...(served.topics ?? []), ...refused] };
};

export const listOffsets: Guard<ListOffsetsRequest, ListOffsetsResponse> = async (
  request,
  { access, serve },
) => {
  const [topics, forbidden] = split(request.topics, ({ name }) =>
    access.authorize('DESCRIBE', 'TOPIC', name),
  );
  const refused = forbidden.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode })),
  }));
  return { topics: [...((await serve({ ...request, topics })).topics ?? []), ...refused] };
};

export const offsetForLeaderEpoch: Guard<OffsetForLeaderEpochRequest, OffsetForLeaderEpochResponse> = async (
  request,
  { access, serve },
) => {
  if (access.isAllowed('CLUSTER_ACTION', 'CLUSTER', CLUSTER_NAME)) return serve(request);
  const [topics, forbidden] = split(request.topics, ({ topic }) =>
    access.authorize('DESCRIBE', 'TOPIC', topic),
  );
  const refused = forbidden.map(({ topic, partitions }) => ({
    topic,
    partitions: partitions.map(({ partition }) => ({ partition, errorCode })),
  }));
  return { topics: [...((await serve({ ...request, topics })).topics ?? []), ...refused] };
};

export const describeProducers: Guard<DescribeProducersRequest, DescribeProducersResponse> = async (
  request,
  { access, serve },
) => {
  const denial = denied('TOPIC_AUTHORIZATION_FAILED', 'READ');
  return {
    topics: await serveInOrder(
      request.topics,
      ({ name, partitionIndexes }) =>
        topicNameProblem(name) || access.authorize('READ', 'TOPIC', name)
          ? undefined
          : { name, partitions: partitionIndexes.map((partitionIndex) => ({ partitionIndex, ...denial })) },
      async (topics) => (await serve({ topics })).topics,
    ),
  };
};
