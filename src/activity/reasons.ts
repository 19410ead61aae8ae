/**
 * Says why a request got an error. The best reason comes from the code that refused: a refused batch's detail, an ACL
 * denial, or the response's own message. Where that code gives only an error code, the table here explains it.
 */
import type { Node } from '../api/handler.ts';
import { count, quote } from '../host/wording.ts';
import type { AclDenial } from '../network/events.ts';
import type { ErrorName } from '../protocol/errors.ts';
import type { FetchedPartition } from '../api/events.ts';
import { isInternalTopic, topicNameProblem } from '../protocol/topic-name.ts';
import type { Fields, ResponseError } from './message-fields.ts';

/** An error of a request, with what the broker knows about that request. */
export interface ErrorContext extends ResponseError {
  readonly api: string;
  readonly request: Fields;
  readonly node: Node;
  readonly principal: string;
  readonly denials: readonly AclDenial[];
  readonly fetched: readonly FetchedPartition[] | undefined;
}

const MAX_MESSAGE_LENGTH = 4000;

type Reason = string | ((context: ErrorContext) => string | undefined);

function missingAcl({ denials, topic, group, principal }: ErrorContext, kind: string): string | undefined {
  const ofKind = denials.filter((denial) => denial.kind === kind);
  const wantedName = kind === 'TOPIC' ? topic : kind === 'GROUP' ? group : undefined;
  const denial =
    wantedName === undefined ? (ofKind[0] ?? denials[0]) : ofKind.find(({ name }) => name === wantedName);
  if (!denial) return undefined;
  const type = denial.kind.toLowerCase().replace('_', ' ');
  const named = denial.name === undefined ? `any ${type}` : `${type} ${quote(denial.name)}`;
  const resource = denial.kind === 'CLUSTER' ? 'the cluster' : named;
  return `${quote(principal)} needs an ACL that allows ${denial.operation} on ${resource}, but ${denial.reason}`;
}

function groupType({ node, group, request }: ErrorContext): string | undefined {
  const id = group ?? request.groupId;
  return typeof id === 'string' ? node.groups.stateMachineFor(id)?.get(id)?.type : undefined;
}

function inconsistentProtocol(context: ErrorContext): string {
  const type = groupType(context);
  return type === 'share' || type === 'streams'
    ? `the group with this id is a ${type} group, which a classic consumer cannot join`
    : "the member has no assignor in common with the group's other members, or has another protocol type";
}

function unknownTopic({ topic, partition, api, request, node }: ErrorContext): string {
  const existing = topic === undefined ? undefined : node.image.topic(topic);
  if (existing && partition !== undefined && !existing.partitions[partition])
    return `the topic has ${count(existing.partitions.length, 'partition')}, so it has no partition ${partition}`;
  if (existing) return 'the topic did not exist yet';
  if (api !== 'Metadata') return 'the topic does not exist';
  if (!node.config.get('auto.create.topics.enable'))
    return 'the topic does not exist, and auto.create.topics.enable is false';
  return request.allowAutoTopicCreation
    ? 'the topic does not exist, and could not be auto-created'
    : 'the topic does not exist, and the client did not ask for it to be auto-created';
}

function offsetOutOfRange({ topic = '', partition = -1, node, fetched }: ErrorContext): string | undefined {
  const log = node.replicas.hosted(node.image.topic(topic)?.id ?? '', partition)?.log;
  if (!log) return undefined;
  const wanted = fetched?.find(
    (each) => each.topic?.name === topic && each.subscription.wanted.partition === partition,
  )?.subscription.wanted.fetchOffset;
  const offset = wanted === undefined ? 'the offset' : `offset ${wanted}`;
  return `${offset} is not in partition ${partition}, whose log starts at ${log.startOffset} and ends at ${log.endOffset}`;
}

function notLeader({ topic = '', partition = -1, node }: ErrorContext): string {
  const leader = node.image.topic(topic)?.partitions[partition]?.leader ?? -1;
  if (leader === node.nodeId) return `node ${leader} is not ready to lead, or is cut off from the cluster`;
  return leader < 0
    ? 'the partition has no leader'
    : `node ${leader} is the leader, and not node ${node.nodeId}`;
}

function notEnoughReplicas({ topic = '', partition = -1, node }: ErrorContext): string {
  const isr = node.image.topic(topic)?.partitions[partition]?.isr;
  const config = node.replicas.hosted(node.image.topic(topic)?.id ?? '', partition)?.log.config;
  if (!isr || !config) return 'the ISR is smaller than min.insync.replicas';
  return `the ISR has ${count(isr.length, 'replica')}, and min.insync.replicas is ${config.minInSyncReplicas}`;
}

function invalidSessionTimeout({ request, node: { config } }: ErrorContext): string {
  const [min, max] = [config.get('group.min.session.timeout.ms'), config.get('group.max.session.timeout.ms')];
  return `the session timeout is ${Number(request.sessionTimeoutMs)} ms, and group.min.session.timeout.ms and group.max.session.timeout.ms allow ${min} to ${max}`;
}

const PRODUCER_FENCED =
  'the producer has an old epoch: another producer started with its transactional id, or its transaction timed out';

const REASONS: Partial<Record<ErrorName, Reason>> = {
  UNKNOWN_TOPIC_OR_PARTITION: unknownTopic,
  UNKNOWN_TOPIC_ID: 'no topic has this id; the topic may have been deleted, or deleted and created again',
  INVALID_TOPIC_EXCEPTION: ({ topic = '' }) =>
    isInternalTopic(topic) ? 'the topic is internal to the broker' : topicNameProblem(topic),
  OFFSET_OUT_OF_RANGE: offsetOutOfRange,
  NOT_LEADER_OR_FOLLOWER: notLeader,
  LEADER_NOT_AVAILABLE: 'the partition has no leader at present',
  OFFSET_NOT_AVAILABLE: "the new leader's high watermark has not caught up yet",
  FENCED_LEADER_EPOCH: "the partition has a newer leader epoch than the client's metadata",
  UNKNOWN_LEADER_EPOCH: "the client's leader epoch is newer than this node's",
  NOT_ENOUGH_REPLICAS: notEnoughReplicas,
  NOT_ENOUGH_REPLICAS_AFTER_APPEND: 'the batch was stored, and then the ISR fell below min.insync.replicas',
  REQUEST_TIMED_OUT: "the replicas or the controller did not answer within the request's timeout",
  INVALID_REQUIRED_ACKS: ({ request }) => `acks is ${Number(request.acks)}, and must be 0, 1 or -1`,
  KAFKA_STORAGE_ERROR: "the broker's disk failed; see its log",
  POLICY_VIOLATION: ({ api }) =>
    api === 'DeleteRecords' ? "the topic's cleanup.policy does not include delete" : undefined,
  TOPIC_DELETION_DISABLED: 'delete.topic.enable is false',
  UNSUPPORTED_VERSION: 'the broker does not serve this version of the request',
  FETCH_SESSION_ID_NOT_FOUND: 'the broker no longer has the fetch session, so the client starts a new one',
  INVALID_FETCH_SESSION_EPOCH: 'the fetch session is out of step, so the client starts a new one',
  SHARE_SESSION_NOT_FOUND: 'the broker no longer has the share session, so the client starts a new one',
  INVALID_SHARE_SESSION_EPOCH: 'the share session is out of step, so the client starts a new one',
  SHARE_SESSION_LIMIT_REACHED:
    'the broker has as many share sessions as group.share.max.share.sessions allows',
  INVALID_RECORD_STATE: 'the member does not hold the lock of a record that it acknowledged',
  COORDINATOR_NOT_AVAILABLE: 'the coordinator is not ready yet',
  COORDINATOR_LOAD_IN_PROGRESS: 'the coordinator is still loading its log',
  NOT_COORDINATOR: 'another node is the coordinator',
  MEMBER_ID_REQUIRED: 'a new member gets its id first, and then joins again',
  REBALANCE_IN_PROGRESS: 'the group is rebalancing, so the member must join again',
  UNKNOWN_MEMBER_ID:
    'the group has no such member: it left, or its session or rebalance timeout expired, or it commits from outside a group that has members',
  ILLEGAL_GENERATION: 'the group has rebalanced since the member last joined',
  STALE_MEMBER_EPOCH: "the member's epoch has risen since the client sent the request",
  FENCED_MEMBER_EPOCH: "the member's epoch is not the current one, so it must join again",
  FENCED_INSTANCE_ID: 'another member has joined with the same group.instance.id',
  INCONSISTENT_GROUP_PROTOCOL: inconsistentProtocol,
  INVALID_SESSION_TIMEOUT: invalidSessionTimeout,
  INVALID_GROUP_ID: 'the group id is empty',
  GROUP_ID_NOT_FOUND: 'the group does not exist',
  NON_EMPTY_GROUP: 'the group still has members',
  GROUP_SUBSCRIBED_TO_TOPIC: 'a member of the group still subscribes to the topic',
  GROUP_MAX_SIZE_REACHED: 'the group has as many members as group.max.size allows',
  OFFSET_METADATA_TOO_LARGE: ({ node }) =>
    `the commit's metadata is longer than offset.metadata.max.bytes, which is ${node.config.get('offset.metadata.max.bytes')}`,
  UNSTABLE_OFFSET_COMMIT: 'an open transaction has committed an offset, so the client asks again',
  CONCURRENT_TRANSACTIONS: "the producer's previous transaction is still being completed",
  PRODUCER_FENCED,
  INVALID_PRODUCER_EPOCH: PRODUCER_FENCED,
  INVALID_PRODUCER_ID_MAPPING: 'the transactional id has another producer id, or has expired',
  INVALID_TXN_STATE: 'the transaction is not in a state that allows this request',
  INVALID_TRANSACTION_TIMEOUT: ({ request, node }) =>
    `the transaction timeout is ${Number(request.transactionTimeoutMs)} ms, and must be from 1 to transaction.max.timeout.ms, which is ${node.config.get('transaction.max.timeout.ms')}`,
  TRANSACTIONAL_ID_NOT_FOUND: 'the transactional id does not exist',
  OPERATION_NOT_ATTEMPTED: 'another part of the request failed',
  THROTTLING_QUOTA_EXCEEDED: ({ api }) =>
    api.includes('Telemetry')
      ? "the request came before the end of the client's push interval"
      : 'the client is over its controller_mutation_rate',
  UNKNOWN_SUBSCRIPTION_ID: 'the subscription to client metrics has changed, so the client asks for it again',
  TELEMETRY_TOO_LARGE: 'the metrics are larger than telemetry.max.bytes',
  DELEGATION_TOKEN_AUTH_DISABLED: 'delegation.token.secret.key is not set',
  DELEGATION_TOKEN_REQUEST_NOT_ALLOWED:
    'the client has not logged in, or has logged in with a delegation token',
  DELEGATION_TOKEN_NOT_FOUND: 'no delegation token has this HMAC; it may have expired',
  DELEGATION_TOKEN_OWNER_MISMATCH: 'the client is neither the owner nor a renewer of the delegation token',
  ILLEGAL_SASL_STATE: 'the listener does not use SASL, or the client has already logged in',
};

/** Removes a setting's value from Ottla's or Kafka's message about it, because a value can be a secret. */
function withoutSettingValue(message: string): string {
  return message
    .replace(/ cannot (be|hold) "[^]*"; use /, ' cannot have this value; use ')
    .replace(/Invalid value [^]* for configuration/, 'Invalid value for configuration');
}

const AUTHORIZATION_SUFFIX = '_AUTHORIZATION_FAILED';

/** Returns the reason for an error, as a clause without a full stop. It may be long, and is not escaped. */
export function reasonFor(error: ErrorName, context: ErrorContext): string {
  const acl = error.endsWith(AUTHORIZATION_SUFFIX)
    ? missingAcl(context, error.slice(0, -AUTHORIZATION_SUFFIX.length))
    : undefined;
  const known = REASONS[error];
  const message = context.message && withoutSettingValue(context.message.slice(0, MAX_MESSAGE_LENGTH));
  const reason = acl ?? message ?? (typeof known === 'function' ? known(context) : known);
  if (reason === undefined) return error.toLowerCase().replaceAll('_', ' ');
  return reason.replace(/\.$/, '').replace(/^[A-Z](?=[a-z]* )/, (letter) => letter.toLowerCase());
}

/** The errors that healthy clients get as a step of the protocol, and handle by themselves. */
const ROUTINE_ERRORS: ReadonlySet<ErrorName> = new Set([
  'MEMBER_ID_REQUIRED',
  'REBALANCE_IN_PROGRESS',
  'STALE_MEMBER_EPOCH',
  'CONCURRENT_TRANSACTIONS',
  'UNSTABLE_OFFSET_COMMIT',
  'COORDINATOR_LOAD_IN_PROGRESS',
  'FETCH_SESSION_ID_NOT_FOUND',
  'INVALID_FETCH_SESSION_EPOCH',
  'SHARE_SESSION_NOT_FOUND',
  'INVALID_SHARE_SESSION_EPOCH',
  'ELECTION_NOT_NEEDED',
  'UNKNOWN_SUBSCRIPTION_ID',
]);

/** `hasCreatedTopic` tells whether the request auto-created a topic, which Kafka answers with an error at first. */
export function isRoutine(error: ErrorName, context: ErrorContext, hasCreatedTopic: boolean): boolean {
  const { api } = context;
  if (error === 'UNSUPPORTED_VERSION') return api === 'ApiVersions';
  // Admin clients find a group's type by describing it as one type after another.
  if (error === 'GROUP_ID_NOT_FOUND')
    return api.endsWith('GroupDescribe') || (api === 'DescribeGroups' && groupType(context) !== undefined);
  if (error === 'COORDINATOR_NOT_AVAILABLE') return api === 'FindCoordinator';
  if (error === 'UNKNOWN_TOPIC_OR_PARTITION' || error === 'LEADER_NOT_AVAILABLE') return hasCreatedTopic;
  return ROUTINE_ERRORS.has(error);
}
