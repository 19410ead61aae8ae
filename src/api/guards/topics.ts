/** Requests about topics and their partitions. Each topic is refused on its own, whether or not it exists. */
import { deletionKeyOf, wantedIn } from '../../controller/delete-topics.ts';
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
import { repeatedIn } from '../../protocol/repeated.ts';
import { topicNameProblem } from '../../protocol/topic-name.ts';
import { ZERO_UUID } from '../../protocol/uuid.ts';
import type { Access } from '../../security/authorizer.ts';
import type { Node } from '../handler.ts';
import { denied, type Guard, inPlace, split } from './guard.ts';

const errorCode = ErrorCode.TOPIC_AUTHORIZATION_FAILED;

/** The controller refuses a name that is given twice, and Kafka says so before it looks at rights. */
function repeatedNames(topics: readonly { name: string }[]): ReadonlySet<string> {
  return repeatedIn(topics.map(({ name }) => name));
}

/** The new topic's settings are shown only to those who may describe them. */
export const createTopics: Guard<CreateTopicsRequest, CreateTopicsResponse> = async (
  request,
  { access, serve },
) => {
  const mayCreateAll = access.has('CREATE', 'CLUSTER', CLUSTER_NAME);
  const repeated = repeatedNames(request.topics);
  const [topics, forbidden] = split(
    request.topics,
    ({ name }) => mayCreateAll || repeated.has(name) || access.permits('CREATE', 'TOPIC', name),
  );
  const served = (await serve({ ...request, topics })).topics ?? [];
  const shown = served.map((result) => {
    const { name = '', topicId, errorMessage } = result;
    const isShown = result.errorCode || access.has('DESCRIBE_CONFIGS', 'TOPIC', name);
    return isShown ? result : { name, topicId, errorMessage, topicConfigErrorCode: errorCode };
  });
  const denial = denied('TOPIC_AUTHORIZATION_FAILED', 'CREATE');
  return { topics: [...shown, ...forbidden.map(({ name }) => ({ name, ...denial }))] };
};

function refusedDeletion(
  wanted: DeleteTopicState,
  access: Access,
  { image }: Node,
): Init<DeletableTopicResult> | undefined {
  const topic = wanted.name === null ? image.topicById(wanted.topicId) : image.topic(wanted.name);
  const name = wanted.name ?? topic?.name;
  const unknown = { ...wanted, errorMessage: 'There is no such topic.' };
  if (name === undefined) return { ...unknown, errorCode: ErrorCode.UNKNOWN_TOPIC_ID };
  const mayDescribe = access.has('DESCRIBE', 'TOPIC', name);
  const denial = denied('TOPIC_AUTHORIZATION_FAILED', 'DELETE');
  if (access.permits('DELETE', 'TOPIC', name)) {
    // Only a Deny of Describe parts the two rights, and it bars deletion by name alone.
    return wanted.name === null || access.permits('DESCRIBE', 'TOPIC', name)
      ? undefined
      : { ...wanted, ...denied('TOPIC_AUTHORIZATION_FAILED', 'DESCRIBE') };
  }
  if (!mayDescribe) return { ...wanted, ...denial };
  return topic
    ? { ...wanted, name, ...denial }
    : { ...unknown, errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION };
}

/** Only those who may describe a topic learn its name from its id, or that it does not exist. */
export const deleteTopics: Guard<DeleteTopicsRequest, DeleteTopicsResponse> = async (
  request,
  { access, serve, node, version },
) => {
  if (!node.config.get('delete.topic.enable') || access.has('DELETE', 'CLUSTER', CLUSTER_NAME))
    return serve(request);
  const all = wantedIn(request);
  const repeated = repeatedIn(all.map(deletionKeyOf));
  const refused: Init<DeletableTopicResult>[] = [];
  const topics = all.filter((wanted) => {
    const isInvalid =
      repeated.has(deletionKeyOf(wanted)) || (wanted.name === null) === (wanted.topicId === ZERO_UUID);
    const refusal = isInvalid ? undefined : refusedDeletion(wanted, access, node);
    if (refusal) refused.push(refusal);
    return !refusal;
  });
  const allowed = version >= 6 ? { topics } : { topicNames: topics.map(({ name }) => name ?? '') };
  const { responses = [] } = await serve({ ...request, ...allowed });
  // Sorted, so that a topic's place in the reply tells nothing.
  const keyOf = ({ name, topicId }: Init<DeletableTopicResult>): string => name ?? topicId ?? '';
  return { responses: [...responses, ...refused].sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1)) };
};

export const createPartitions: Guard<CreatePartitionsRequest, CreatePartitionsResponse> = async (
  request,
  { access, serve },
) => {
  const repeated = repeatedNames(request.topics);
  const [topics, forbidden] = split(
    request.topics,
    ({ name }) => repeated.has(name) || access.permits('ALTER', 'TOPIC', name),
  );
  const { results = [] } = await serve({ ...request, topics });
  const [twice, rest] = split(results, ({ name = '' }) => repeated.has(name));
  return { results: [...twice, ...forbidden.map(({ name }) => ({ name, errorCode })), ...rest] };
};

export const deleteRecords: Guard<DeleteRecordsRequest, DeleteRecordsResponse> = async (
  request,
  { access, serve },
) => {
  const [topics, forbidden] = split(request.topics, ({ name }) => access.permits('DELETE', 'TOPIC', name));
  const refused = forbidden.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, lowWatermark: -1, errorCode })),
  }));
  // The handler syncs the disk, which a client without rights must not make it do.
  const served = topics.length > 0 ? await serve({ ...request, topics }) : {};
  return { topics: [...(served.topics ?? []), ...refused] };
};

export const listOffsets: Guard<ListOffsetsRequest, ListOffsetsResponse> = async (
  request,
  { access, serve },
) => {
  const [topics, forbidden] = split(request.topics, ({ name }) => access.permits('DESCRIBE', 'TOPIC', name));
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
  if (access.has('CLUSTER_ACTION', 'CLUSTER', CLUSTER_NAME)) return serve(request);
  const [topics, forbidden] = split(request.topics, ({ topic }) =>
    access.permits('DESCRIBE', 'TOPIC', topic),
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
    topics: await inPlace(
      request.topics,
      ({ name, partitionIndexes }) =>
        topicNameProblem(name) || access.permits('READ', 'TOPIC', name)
          ? undefined
          : { name, partitions: partitionIndexes.map((partitionIndex) => ({ partitionIndex, ...denial })) },
      async (topics) => (await serve({ topics })).topics,
    ),
  };
};
