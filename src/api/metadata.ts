import { CLUSTER_NAME } from '../metadata/acls.ts';
import { NO_LEADER, type Topic } from '../metadata/image.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import {
  Metadata,
  type MetadataRequest,
  type MetadataResponse,
  type MetadataResponseTopic,
} from '../protocol/messages/metadata.ts';
import { isInternalTopic, topicNameProblem } from '../protocol/topic-name.ts';
import { ZERO_UUID } from '../protocol/uuid.ts';
import type { Access } from '../security/authorizer.ts';
import { accessFor, authorizedOperations, clusterOperations } from './access.ts';
import { autoCreateAndRespond } from './auto-create.ts';
import { advertisedControllerId, brokerEndpoint, offlineReplicas, reachableBrokerIds } from './endpoints.ts';
import { type Context, handler, type Node } from './handler.ts';

type TopicResponse = Init<MetadataResponseTopic>;

/**
 * Metadata v0-13. A null list means all topics, and so does an empty list in v0. From v12 topics may be given by id,
 * and names are then ignored. This is the only request that auto-creates a user's topics.
 */
export const metadata = handler(Metadata, (request, context) => {
  const { node, version } = context;
  const { topics } = request;
  const access = accessFor(context);
  if (topics === null || (version === 0 && topics.length === 0)) {
    return buildResponse(
      request,
      context,
      [...node.image.topics()]
        .filter(({ name }) => !access || access.isAllowed('DESCRIBE', 'TOPIC', name))
        .map((topic) => describeTopic(topic, request, context)),
    );
  }

  const ids = new Set(topics.map(({ topicId }) => topicId).filter((id) => id !== ZERO_UUID));
  const hasNullName = topics.some(({ name }) => name === null);
  if (version < 12 ? ids.size > 0 || hasNullName : ids.size === 0 && hasNullName) {
    const errorCode = version < 12 ? ErrorCode.INVALID_REQUEST : ErrorCode.UNKNOWN_SERVER_ERROR;
    return {
      errorCode,
      topics: topics.map(({ name, topicId }) => ({ name: name ?? '', topicId, errorCode })),
    };
  }
  if (ids.size > 0) {
    const found = [...ids].map((topicId) => {
      const topic = node.image.topicById(topicId);
      if (topic && access && !access.authorize('DESCRIBE', 'TOPIC', topic.name))
        return { topicId, name: null, errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED };
      return topic
        ? describeTopic(topic, request, context)
        : { topicId, name: null, errorCode: ErrorCode.UNKNOWN_TOPIC_ID };
    });
    return buildResponse(request, context, found);
  }

  const names = [...new Set(topics.map(({ name }) => name ?? ''))];
  const mayCreate = request.allowAutoTopicCreation && node.config.get('auto.create.topics.enable');
  const unauthorized = access && authorizationErrors(names, mayCreate, access, node);
  // As in Kafka, a request that auto-creates a deleted topic is told that the topic does not exist. Otherwise a client
  // that checks whether its deletion has finished would find the topic every time.
  const deleted = new Map(
    names
      .filter((name) => node.deletedTopics.has(name))
      .map((name) => [name, describeByName(name, request, context)]),
  );
  const byName = (): Init<MetadataResponse> =>
    buildResponse(
      request,
      context,
      names.map(
        (name) => unauthorized?.get(name) ?? deleted.get(name) ?? describeByName(name, request, context),
      ),
    );
  const missing = mayCreate
    ? names.filter((name) => !node.image.topic(name) && !topicNameProblem(name) && !unauthorized?.has(name))
    : [];
  return missing.length > 0 ? autoCreateAndRespond(missing, node, byName, context) : byName();
});

/** Returns the errors for unauthorized names. A client without Describe cannot tell whether the topic exists. */
function authorizationErrors(
  names: readonly string[],
  mayCreate: boolean,
  access: Access,
  { image }: Node,
): Map<string, TopicResponse> {
  const needsCreate = mayCreate && !access.isAllowed('CREATE', 'CLUSTER', CLUSTER_NAME);
  const errorCode = ErrorCode.TOPIC_AUTHORIZATION_FAILED;
  const unauthorized = new Map<string, TopicResponse>();
  for (const name of names) {
    if (!access.authorize('DESCRIBE', 'TOPIC', name)) unauthorized.set(name, { name, errorCode });
    else if (needsCreate && !image.topic(name) && !access.authorize('CREATE', 'TOPIC', name))
      unauthorized.set(name, { name, errorCode, isInternal: isInternalTopic(name) });
  }
  return unauthorized;
}

function buildResponse(
  request: MetadataRequest,
  context: Context,
  topics: TopicResponse[],
): Init<MetadataResponse> {
  const { image, clusterId } = context.node;
  return {
    brokers: image.liveBrokers().flatMap((broker) => brokerEndpoint(broker, context) ?? []),
    clusterId,
    controllerId: advertisedControllerId(context),
    topics,
    clusterAuthorizedOperations: request.includeClusterAuthorizedOperations
      ? clusterOperations(context)
      : undefined,
  };
}

function topicOperations(name: string, request: MetadataRequest, context: Context): number | undefined {
  return request.includeTopicAuthorizedOperations ? authorizedOperations('TOPIC', name, context) : undefined;
}

function describeByName(name: string, request: MetadataRequest, context: Context): TopicResponse {
  const topic = context.node.image.topic(name);
  if (topic) return describeTopic(topic, request, context);
  return {
    name,
    errorCode: topicNameProblem(name)
      ? ErrorCode.INVALID_TOPIC_EXCEPTION
      : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
    isInternal: isInternalTopic(name),
    topicAuthorizedOperations: topicOperations(name, request, context),
  };
}

function describeTopic(
  { name, id, partitions }: Topic,
  request: MetadataRequest,
  context: Context,
): TopicResponse {
  const { node, version } = context;
  const reachable = reachableBrokerIds(context);
  const isOffline = (brokerId: number): boolean => !reachable.includes(brokerId);
  // A v0 client looks every replica up in the list of brokers, so offline replicas are left out.
  const listed = (ids: number[]): number[] => (version === 0 ? ids.filter((each) => !isOffline(each)) : ids);
  const partitionErrorCode = (leader: number, replicas: number[]): number => {
    if (!isOffline(leader))
      return version === 0 && replicas.some(isOffline) ? ErrorCode.REPLICA_NOT_AVAILABLE : ErrorCode.NONE;
    const isUp = node.image.brokers.get(leader)?.fenced === false;
    return isUp && version >= 6 ? ErrorCode.LISTENER_NOT_FOUND : ErrorCode.LEADER_NOT_AVAILABLE;
  };
  return {
    name,
    topicId: id,
    isInternal: isInternalTopic(name),
    topicAuthorizedOperations: topicOperations(name, request, context),
    partitions: partitions.map(({ partitionId, leader, leaderEpoch, replicas, isr }, index) => ({
      errorCode: partitionErrorCode(leader, replicas),
      partitionIndex: partitionId,
      leaderId: isOffline(leader) ? NO_LEADER : leader,
      leaderEpoch,
      replicaNodes: listed(replicas),
      isrNodes: listed(isr),
      offlineReplicas: offlineReplicas(partitions[index]!, reachable, context),
    })),
  };
}
