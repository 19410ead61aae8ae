/** Creates the repartition and changelog topics of a Streams group, with the rights of the member that sent the heartbeat. */
import type { StreamsGroup } from '../../coordinator/group/streams/group.ts';
import type { HeartbeatResponse } from '../../coordinator/group/streams/heartbeat.ts';
import { StatusCode, summarize } from '../../coordinator/group/streams/status.ts';
import { CLUSTER_NAME } from '../../metadata/acls.ts';
import { ignoreUnreachable } from '../../network/channel.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode, errorNameOf } from '../../protocol/errors.ts';
import { type CreatableTopic, CreateTopics } from '../../protocol/messages/create-topics.ts';
import { accessFor } from '../access.ts';
import { explicitSetting } from '../auto-create.ts';
import type { Context } from '../handler.ts';

/** The controller's message may quote a setting's value, which can be as long as a status detail may be. */
const MAX_MESSAGE_LENGTH = 500;

type Topics = readonly Init<CreatableTopic>[];

function findUnauthorized(topics: Topics, context: Context): string[] {
  const access = accessFor(context);
  if (!access || access.isAllowed('CREATE', 'CLUSTER', CLUSTER_NAME)) return [];
  return topics.map(({ name = '' }) => name).filter((name) => !access.authorize('CREATE', 'TOPIC', name));
}

async function create(
  { id, transient }: StreamsGroup,
  missing: Topics,
  retryMs: number,
  context: Context,
): Promise<void> {
  const { controller, config, clock, logger } = context.node;
  const defaultFactor = explicitSetting(config, 'default.replication.factor');
  const topics = missing.map((topic) =>
    topic.replicationFactor === -1 ? { ...topic, replicationFactor: defaultFactor } : topic,
  );
  transient.nextCreationMs = Infinity;
  const results = await controller
    .forward(CreateTopics, { topics }, undefined, context)
    .catch(ignoreUnreachable);
  const failures = (results?.topics ?? [])
    .filter(({ errorCode }) => errorCode && errorCode !== ErrorCode.TOPIC_ALREADY_EXISTS)
    .map(
      ({ name, errorCode, errorMessage }) =>
        `${name} (${errorMessage?.slice(0, MAX_MESSAGE_LENGTH) ?? errorNameOf(errorCode)})`,
    );
  const failure = failures.length > 0 ? summarize(failures) : undefined;
  if (failure !== undefined && failure !== transient.creationFailure)
    logger.warn({ group: id, problem: failure }, 'Could not create the internal topics of a Streams group');
  transient.creationFailure = failure;
  transient.nextCreationMs = failure === undefined ? -Infinity : clock.monotonicMs() + retryMs;
}

/**
 * Acts on a response that reports missing internal topics, and adds to its status why they cannot be created. The
 * response waits for the controller, so that the member's next heartbeat finds the topics.
 */
export async function createInternalTopics(
  group: StreamsGroup,
  response: HeartbeatResponse,
  context: Context,
): Promise<HeartbeatResponse> {
  const { controller, clock } = context.node;
  const status = response.status?.find(({ statusCode }) => statusCode === StatusCode.MISSING_INTERNAL_TOPICS);
  const topics = group.transient.configured?.topicsToCreate;
  if (!status || !topics) return response;

  const explained = (reason: string): HeartbeatResponse => ({
    ...response,
    status: response.status?.map((each) =>
      each === status ? { ...each, statusDetail: `${each.statusDetail}; ${reason}.` } : each,
    ),
  });
  const unauthorized = findUnauthorized(topics, context);
  if (unauthorized.length > 0)
    return explained(`Unauthorized to CREATE on topics ${summarize(unauthorized)}`);
  if (clock.monotonicMs() >= group.transient.nextCreationMs && !controller.isAbsent)
    await create(group, topics, 2 * (response.heartbeatIntervalMs ?? 0), context);
  const { creationFailure } = group.transient;
  return creationFailure === undefined ? response : explained(`Creation failed: ${creationFailure}`);
}
