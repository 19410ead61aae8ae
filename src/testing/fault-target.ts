/** Finds the topics of any request, and fails some of them while the others are handled as usual. */
import type { Context, Node } from '../api/handler.ts';
import type { Fields } from '../config/argument-checks.ts';
import { ResourceType } from '../metadata/image.ts';
import { type DecodedRequest, DISCONNECT, NO_REPLY } from '../network/dispatch.ts';
import { FetchSession, partitionsInRequest } from '../replica/fetch-sessions.ts';
import type { Api } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import type { FetchRequest } from '../protocol/messages/fetch.ts';
import { ZERO_UUID } from '../protocol/uuid.ts';
import { errorResponse, listFieldName, listedEntries } from './error-response.ts';

/** The APIs whose requests list topics, and whose responses have an error code for each topic. */
export const TOPIC_APIS: ReadonlySet<string> = new Set([
  'AddPartitionsToTxn',
  'AlterConfigs',
  'AlterPartitionReassignments',
  'CreatePartitions',
  'CreateTopics',
  'DeleteRecords',
  'DeleteTopics',
  'DescribeConfigs',
  'DescribeProducers',
  'DescribeTopicPartitions',
  'ElectLeaders',
  'Fetch',
  'IncrementalAlterConfigs',
  'ListOffsets',
  'Metadata',
  'OffsetCommit',
  'OffsetDelete',
  'OffsetFetch',
  'OffsetForLeaderEpoch',
  'Produce',
  'TxnOffsetCommit',
  'WriteTxnMarkers',
]);

/**
 * In a Fetch or Metadata response, Kafka returns these errors at the top level, and all others for each
 * topic.
 */
const TOP_LEVEL_ERRORS: ReadonlySet<number> = new Set([
  ErrorCode.FETCH_SESSION_ID_NOT_FOUND,
  ErrorCode.INVALID_FETCH_SESSION_EPOCH,
  ErrorCode.FETCH_SESSION_TOPIC_ID_ERROR,
  ErrorCode.REBOOTSTRAP_REQUIRED,
]);

function namesTopic(entry: unknown, topic: string, context: Context): boolean {
  if (typeof entry === 'string') return entry === topic;
  const { name, topic: alias, topicId, resourceType, resourceName, topics } = entry as Fields;
  if (resourceType !== undefined) return resourceType === ResourceType.TOPIC && resourceName === topic;
  if (Array.isArray(topics)) return topics.some((each) => namesTopic(each, topic, context));
  return (
    name === topic ||
    alias === topic ||
    (topicId !== undefined && topicId === context.node.image.topic(topic)?.id)
  );
}

/** A request that an injected fault may apply to. */
export class FaultTarget {
  readonly #api: Api<unknown, unknown>;
  readonly #handle: (body: unknown) => unknown;
  readonly #request: Fields;
  readonly #context: Context;
  /** The entries of the request's main list, which are usually topics. */
  readonly #entries: readonly unknown[];
  /**
   * Fetch and Metadata responses hold more than topics: the fetch session, or the list of brokers. So their handlers
   * must run even if a fault fails every topic.
   */
  readonly #isFetchOrMetadata: boolean;

  constructor({ api, body, context }: DecodedRequest<Node>, handle: (body: unknown) => unknown) {
    const { name } = api;
    const request = body as Fields;
    this.#api = api;
    this.#handle = handle;
    this.#request = request;
    this.#context = context;
    this.#isFetchOrMetadata = name === 'Fetch' || name === 'Metadata';
    if (name === 'Fetch') this.#entries = fetchedTopics(request as unknown as FetchRequest, context);
    else this.#entries = name === 'Metadata' ? describedTopics(request, context) : listedEntries(request);
  }

  namesTopic(topic: string): boolean {
    return this.#entries.some((entry) => namesTopic(entry, topic, this.#context));
  }

  /**
   * Returns false for a Fetch or Metadata request without topics, whose response has no place for a topic's
   * error.
   */
  canFail(code: number): boolean {
    return !this.#isFetchOrMetadata || TOP_LEVEL_ERRORS.has(code) || this.#entries.length > 0;
  }

  /** Returns an outcome in which `topic` has the error code. If `topic` is undefined, every entry has it. */
  async fail(code: number, topic: string | undefined): Promise<unknown> {
    const [api, request, context] = [this.#api, this.#request, this.#context];
    if (this.#isFetchOrMetadata && TOP_LEVEL_ERRORS.has(code)) return { errorCode: code };
    const isAffected = (entry: unknown): boolean => topic === undefined || namesTopic(entry, topic, context);
    const failed = errorResponse(api.response, context.version, this.#entries.filter(isAffected), code);
    const unaffected = this.#entries.filter((entry) => !isAffected(entry));
    // A Produce request with acks=0 has no response, so any error closes the connection, as in Kafka.
    if (unaffected.length === 0 && !this.#isFetchOrMetadata) return request.acks === 0 ? DISCONNECT : failed;

    // A Fetch is handled with all its topics, even the failing ones, so that the broker's fetch session stays the same
    // as the client's.
    const rest =
      api.name === 'Fetch' ? { maxWaitMs: 0 } : { [listFieldName(request) || 'topics']: unaffected };
    const served = await this.#handle({ ...request, ...rest });
    if (served === NO_REPLY || served === DISCONNECT) return DISCONNECT;
    const field = listFieldName(failed);
    const others = (((served as Fields)[field] ?? []) as unknown[]).filter((entry) => !isAffected(entry));
    return {
      ...(served as Fields),
      [field]: [...listedEntries(failed), ...(unaffected.length > 0 ? others : [])],
    };
  }
}

function describedTopics(request: Fields, { node, version }: Context): unknown[] {
  const isForAll = request.topics === null || (version === 0 && listedEntries(request).length === 0);
  return isForAll
    ? [...node.image.topics()].map(({ name }) => ({ name, topicId: ZERO_UUID }))
    : listedEntries(request);
}

/**
 * Returns the topics that a Fetch reads, including those in its fetch session (KIP-227). The handler has not
 * applied the request to the session yet, so this applies it to a copy.
 */
function fetchedTopics(request: FetchRequest, { node, peer }: Context): unknown[] {
  const session = node.fetchSessions.findSession(request);
  const sessionCopy = new FetchSession(0, false, peer, 0);
  const known = Array.from(session?.partitions ?? [], (subscription) => ({ ...subscription }));
  sessionCopy.update([...known, ...partitionsInRequest(request)], request.forgottenTopicsData);
  const topics = new Map<string, { topic: string; topicId: string; partitions: unknown[] }>();
  for (const { from, wanted } of sessionCopy.partitions) {
    const entry = topics.get(from.topic || from.topicId) ?? { partitions: [], ...from };
    entry.partitions.push(wanted);
    topics.set(from.topic || from.topicId, entry);
  }
  return [...topics.values()];
}
