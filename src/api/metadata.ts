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
import { accessOf, authorizedOperations, clusterOperations } from './access.ts';
import { afterAutoCreation } from './auto-create.ts';
import { controllerIdOf, endpointOf, reachableIds } from './endpoints.ts';
import { type Context, handler, type Node } from './handler.ts';

type TopicReply = Init<MetadataResponseTopic>;

/**
 * Metadata v0-13. A null list means all topics, and so does an empty one in v0. From v12 topics may be given by id,
 * and then names are ignored. This is the only request that creates topics on first use.
 */
export const metadata = handler(Metadata, (request, context) => {
  const { node, version } = context;
  const { topics } = request;
  const access = accessOf(context);
  if (topics === null || (version === 0 && topics.length === 0)) {
    return reply(
      request,
      context,
      [...node.image.topics()]
        .filter(({ name }) => !access || access.has('DESCRIBE', 'TOPIC', name))
        .map((topic) => describe(topic, request, context)),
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
      if (topic && access && !access.permits('DESCRIBE', 'TOPIC', topic.name))
        return { topicId, name: null, errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED };
      return topic
        ? describe(topic, request, context)
        : { topicId, name: null, errorCode: ErrorCode.UNKNOWN_TOPIC_ID };
    });
    return reply(request, context, found);
  }

  const names = [...new Set(topics.map(({ name }) => name ?? ''))];
  const mayCreate = request.allowAutoTopicCreation && node.config.get('auto.create.topics.enable');
  const refused = access && refusalsOf(names, mayCreate, access, node);
  // As in Kafka, the request that creates a deleted topic again is told that there is none. A client that checks its
  // deletion would otherwise find the topic every time.
  const deleted = new Map(
    names
      .filter((name) => node.deletedTopics.has(name))
      .map((name) => [name, describeByName(name, request, context)]),
  );
  const byName = (): Init<MetadataResponse> =>
    reply(
      request,
      context,
      names.map((name) => refused?.get(name) ?? deleted.get(name) ?? describeByName(name, request, context)),
    );
  const missing = mayCreate
    ? names.filter((name) => !node.image.topic(name) && !topicNameProblem(name) && !refused?.has(name))
    : [];
  return missing.length > 0 ? afterAutoCreation(missing, node, byName, context) : byName();
});

/** A name that may not be described gets the same answer whether or not its topic exists. */
function refusalsOf(
  names: readonly string[],
  mayCreate: boolean,
  access: Access,
  { image }: Node,
): Map<string, TopicReply> {
  const needsCreate = mayCreate && !access.has('CREATE', 'CLUSTER', CLUSTER_NAME);
  const errorCode = ErrorCode.TOPIC_AUTHORIZATION_FAILED;
  const refused = new Map<string, TopicReply>();
  for (const name of names) {
    if (!access.permits('DESCRIBE', 'TOPIC', name)) refused.set(name, { name, errorCode });
    else if (needsCreate && !image.topic(name) && !access.permits('CREATE', 'TOPIC', name))
      refused.set(name, { name, errorCode, isInternal: isInternalTopic(name) });
  }
  return refused;
}

function reply(request: MetadataRequest, context: Context, topics: TopicReply[]): Init<MetadataResponse> {
  const { image, clusterId } = context.node;
  return {
    brokers: image.liveBrokers().flatMap((broker) => endpointOf(broker, context) ?? []),
    clusterId,
    controllerId: controllerIdOf(context),
    topics,
    clusterAuthorizedOperations: request.includeClusterAuthorizedOperations
      ? clusterOperations(context)
      : undefined,
  };
}

function operationsOn(name: string, request: MetadataRequest, context: Context): number | undefined {
  return request.includeTopicAuthorizedOperations ? authorizedOperations('TOPIC', name, context) : undefined;
}

function describeByName(name: string, request: MetadataRequest, context: Context): TopicReply {
  const topic = context.node.image.topic(name);
  if (topic) return describe(topic, request, context);
  return {
    name,
    errorCode: topicNameProblem(name)
      ? ErrorCode.INVALID_TOPIC_EXCEPTION
      : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
    isInternal: isInternalTopic(name),
    topicAuthorizedOperations: operationsOn(name, request, context),
  };
}

function describe({ name, id, partitions }: Topic, request: MetadataRequest, context: Context): TopicReply {
  const { node, version } = context;
  const reachable = reachableIds(context);
  const isOffline = (brokerId: number): boolean => !reachable.includes(brokerId);
  // The clients of v0 look each replica up among the brokers.
  const listed = (ids: number[]): number[] => (version === 0 ? ids.filter((each) => !isOffline(each)) : ids);
  const codeOf = (leader: number, replicas: number[]): number => {
    if (!isOffline(leader))
      return version === 0 && replicas.some(isOffline) ? ErrorCode.REPLICA_NOT_AVAILABLE : ErrorCode.NONE;
    const isUp = node.image.brokers.get(leader)?.fenced === false;
    return isUp && version >= 6 ? ErrorCode.LISTENER_NOT_FOUND : ErrorCode.LEADER_NOT_AVAILABLE;
  };
  return {
    name,
    topicId: id,
    isInternal: isInternalTopic(name),
    topicAuthorizedOperations: operationsOn(name, request, context),
    partitions: partitions.map(({ partitionId, leader, leaderEpoch, replicas, isr }) => ({
      errorCode: codeOf(leader, replicas),
      partitionIndex: partitionId,
      leaderId: isOffline(leader) ? NO_LEADER : leader,
      leaderEpoch,
      replicaNodes: listed(replicas),
      isrNodes: listed(isr),
      offlineReplicas: replicas.filter(isOffline),
    })),
  };
}
