/** The checks of a StreamsGroupHeartbeat that need no group. They run in Kafka's order, so that the error code is Kafka's. */
import {
  JOIN_GROUP_MEMBER_EPOCH,
  LEAVE_GROUP_STATIC_MEMBER_EPOCH,
} from '../../coordinator/group/modern/member.ts';
import { summarize } from '../../coordinator/group/streams/status.ts';
import { namedTopics } from '../../coordinator/group/streams/topology.ts';
import { KafkaError } from '../../protocol/errors.ts';
import type {
  StreamsGroupHeartbeatRequest,
  Subtopology,
  Topology,
} from '../../protocol/messages/streams-group-heartbeat.ts';
import { isInternalTopic, topicNameProblem } from '../../protocol/topic-name.ts';
import { isBlank } from '../group/consumer-group-heartbeat.ts';

type Request = StreamsGroupHeartbeatRequest;

const invalidRequest = (detail: string): KafkaError => new KafkaError('INVALID_REQUEST', detail);
const invalidTopology = (detail: string): KafkaError => new KafkaError('STREAMS_INVALID_TOPOLOGY', detail);
const hasRepeats = (names: readonly string[]): boolean => new Set(names).size < names.length;

export const topicsOf = ({ topology }: Request): string[] => [
  ...new Set(topology?.subtopologies.flatMap(namedTopics)),
];

/** Kafka checks the names before it authorizes them. */
export function findInvalidTopicName(names: readonly string[]): KafkaError | undefined {
  const reserved = names.filter(isInternalTopic);
  if (reserved.length > 0)
    return invalidTopology(`A topology cannot use Kafka's internal topics. Remove ${summarize(reserved)}.`);
  const problem = names.map(topicNameProblem).find((each) => each !== undefined);
  return problem === undefined ? undefined : invalidTopology(problem);
}

function findInvalidJoin({
  rebalanceTimeoutMs,
  activeTasks,
  standbyTasks,
  warmupTasks,
  topology,
}: Request): KafkaError | undefined {
  if (rebalanceTimeoutMs === -1)
    return invalidRequest('A member that joins must give its rebalance timeout.');
  if ([activeTasks, standbyTasks, warmupTasks].some((tasks) => tasks?.length !== 0))
    return invalidRequest('A member that joins must send three empty lists of tasks.');
  if (!topology) return invalidRequest('A member that joins must send its topology.');
  const sized = topology.subtopologies
    .flatMap((each) => each.stateChangelogTopics)
    .find(({ partitions }) => partitions !== 0);
  return (
    sized &&
    invalidTopology(
      `The changelog topic ${sized.name} has a partition count. Send 0, because the broker derives it.`,
    )
  );
}

function findInvalidField(request: Request): KafkaError | undefined {
  const { memberEpoch, topology } = request;
  if (topology?.subtopologies.some(({ sourceTopicRegex }) => sourceTopicRegex.length > 0))
    return invalidRequest(
      'Regular expressions for source topics are not supported yet. Name the topics, or use group.protocol=classic.',
    );
  if (isBlank(request.memberId))
    return invalidRequest('The member id is blank. Send the same random id each time.');
  if (isBlank(request.groupId)) return invalidRequest('The group id is blank. Set application.id.');
  if (isBlank(request.instanceId)) return invalidRequest('The instance id is blank. Give one, or send null.');
  if (isBlank(request.rackId)) return invalidRequest('The rack id is blank. Give one, or send null.');
  if (memberEpoch === JOIN_GROUP_MEMBER_EPOCH) return findInvalidJoin(request);
  if (memberEpoch === LEAVE_GROUP_STATIC_MEMBER_EPOCH && request.instanceId === null)
    return invalidRequest('Epoch -2 needs an instance id. A member without one leaves with epoch -1.');
  if (memberEpoch < LEAVE_GROUP_STATIC_MEMBER_EPOCH)
    return invalidRequest(`There is no epoch ${memberEpoch}. Join with 0, and leave with -1 or -2.`);
  const lists = [request.activeTasks, request.standbyTasks, request.warmupTasks];
  if (lists.includes(null) && lists.some((tasks) => tasks !== null))
    return invalidRequest('Send all three lists of tasks, or none of them.');
  return topology ? invalidRequest('Only a member that joins can send a topology.') : undefined;
}

function findSubtopologyFlaw(subtopology: Subtopology): string | undefined {
  const { sourceTopics, repartitionSourceTopics, stateChangelogTopics, copartitionGroups } = subtopology;
  if (repartitionSourceTopics.some(({ partitions }) => partitions < 0))
    return 'A repartition topic has a negative partition count. Send 0 to let the broker derive it.';
  for (const topics of [repartitionSourceTopics, stateChangelogTopics]) {
    if (hasRepeats(topics.map(({ name }) => name)))
      return 'A subtopology lists an internal topic twice. List it once.';
    if (topics.some(({ topicConfigs }) => hasRepeats(topicConfigs.map(({ key }) => key))))
      return 'An internal topic has a setting twice. Give it once.';
  }
  const isInRange = copartitionGroups.every(
    (group) =>
      group.sourceTopics.every((index) => index in sourceTopics) &&
      group.repartitionSourceTopics.every((index) => index in repartitionSourceTopics),
  );
  return isInRange
    ? undefined
    : 'A copartition group has an index that is out of range. Use indexes into its subtopology’s lists.';
}

function findTopologyFlaw({ epoch, subtopologies }: Topology): string | undefined {
  if (epoch < 0) return 'The topology epoch is negative. Start at 0.';
  if (hasRepeats(subtopologies.map(({ subtopologyId }) => subtopologyId)))
    return 'Two subtopologies have the same id. Give each its own.';
  return subtopologies.map(findSubtopologyFlaw).find((flaw) => flaw !== undefined);
}

/** Kafka has no check for these flaws, and fails on them with UNKNOWN_SERVER_ERROR. Ottla adds the cause. */
function findUncheckedFlaw({ topology, clientTags, memberEpoch }: Request): KafkaError | undefined {
  const hasRepeatedTag = memberEpoch >= 0 && hasRepeats(clientTags?.map(({ key }) => key) ?? []);
  const flaw = hasRepeatedTag
    ? 'Two client tags have the same key. Give each key once.'
    : topology && findTopologyFlaw(topology);
  return flaw ? new KafkaError('UNKNOWN_SERVER_ERROR', flaw) : undefined;
}

export function findInvalidHeartbeat(request: Request): KafkaError | undefined {
  return findInvalidTopicName(topicsOf(request)) ?? findInvalidField(request) ?? findUncheckedFlaw(request);
}
