/** The topics of a request, and failing some of them while the rest are served. */
import type { Context, Node } from '../api/handler.ts';
import type { Fields } from '../config/shapes.ts';
import { ResourceType } from '../metadata/image.ts';
import { type DecodedRequest, DISCONNECT, NO_REPLY } from '../network/dispatch.ts';
import { FetchSession, subscriptionsIn } from '../replica/fetch-sessions.ts';
import type { Api } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import type { FetchRequest } from '../protocol/messages/fetch.ts';
import { ZERO_UUID } from '../protocol/uuid.ts';
import { errorReply, listFieldOf, listIn } from './error-response.ts';

/** Their requests list topics, and their replies have an error for each. */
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

/** Kafka gives these for a Fetch or a Metadata request as a whole, and all others for its topics. */
const OF_THE_WHOLE: ReadonlySet<number> = new Set([
  ErrorCode.FETCH_SESSION_ID_NOT_FOUND,
  ErrorCode.INVALID_FETCH_SESSION_EPOCH,
  ErrorCode.FETCH_SESSION_TOPIC_ID_ERROR,
  ErrorCode.REBOOTSTRAP_REQUIRED,
]);

function isAbout(entry: unknown, topic: string, context: Context): boolean {
  if (typeof entry === 'string') return entry === topic;
  const { name, topic: alias, topicId, resourceType, resourceName, topics } = entry as Fields;
  if (resourceType !== undefined) return resourceType === ResourceType.TOPIC && resourceName === topic;
  if (Array.isArray(topics)) return topics.some((each) => isAbout(each, topic, context));
  return (
    name === topic ||
    alias === topic ||
    (topicId !== undefined && topicId === context.node.image.topic(topic)?.id)
  );
}

/** A request as a fault sees it. */
export class Target {
  readonly #api: Api<unknown, unknown>;
  readonly #handle: (body: unknown) => unknown;
  readonly #request: Fields;
  readonly #context: Context;
  /** Its topics, or whatever else it lists. */
  readonly #entries: readonly unknown[];
  /** The reply has more than topics: the brokers, or the session. */
  readonly #isRead: boolean;

  constructor({ api, body, context }: DecodedRequest<Node>, handle: (body: unknown) => unknown) {
    const { name } = api;
    const request = body as Fields;
    this.#api = api;
    this.#handle = handle;
    this.#request = request;
    this.#context = context;
    this.#isRead = name === 'Fetch' || name === 'Metadata';
    if (name === 'Fetch') this.#entries = fetchedTopics(request as unknown as FetchRequest, context);
    else this.#entries = name === 'Metadata' ? describedTopics(request, context) : listIn(request);
  }

  isAbout(topic: string): boolean {
    return this.#entries.some((entry) => isAbout(entry, topic, this.#context));
  }

  /** False for a Fetch or a Metadata request without topics, whose reply has no place for the error. */
  canFail(code: number): boolean {
    return !this.#isRead || OF_THE_WHOLE.has(code) || this.#entries.length > 0;
  }

  async fail(code: number, topic: string | undefined): Promise<unknown> {
    const [api, request, context] = [this.#api, this.#request, this.#context];
    if (this.#isRead && OF_THE_WHOLE.has(code)) return { errorCode: code };
    const isStruck = (entry: unknown): boolean => topic === undefined || isAbout(entry, topic, context);
    const failed = errorReply(api.response, context.version, this.#entries.filter(isStruck), code);
    const spared = this.#entries.filter((entry) => !isStruck(entry));
    // As with any failure under acks=0, the connection closes.
    if (spared.length === 0 && !this.#isRead) return request.acks === 0 ? DISCONNECT : failed;

    // A fetch is handled whole, to keep its session in step.
    const rest = api.name === 'Fetch' ? { maxWaitMs: 0 } : { [listFieldOf(request) || 'topics']: spared };
    const served = await this.#handle({ ...request, ...rest });
    if (served === NO_REPLY || served === DISCONNECT) return DISCONNECT;
    const field = listFieldOf(failed);
    const others = (((served as Fields)[field] ?? []) as unknown[]).filter((entry) => !isStruck(entry));
    return { ...(served as Fields), [field]: [...listIn(failed), ...(spared.length > 0 ? others : [])] };
  }
}

function describedTopics(request: Fields, { node, version }: Context): unknown[] {
  const isForAll = request.topics === null || (version === 0 && listIn(request).length === 0);
  return isForAll
    ? [...node.image.topics()].map(({ name }) => ({ name, topicId: ZERO_UUID }))
    : listIn(request);
}

/** With those that its session holds, before the handler has applied the request to it. */
function fetchedTopics(request: FetchRequest, { node, peer }: Context): unknown[] {
  const session = node.fetchSessions.continuedBy(request);
  const trial = new FetchSession(0, false, peer, 0);
  const known = Array.from(session?.subscriptions ?? [], (subscription) => ({ ...subscription }));
  trial.update([...known, ...subscriptionsIn(request)], request.forgottenTopicsData);
  const topics = new Map<string, { topic: string; topicId: string; partitions: unknown[] }>();
  for (const { from, wanted } of trial.subscriptions) {
    const entry = topics.get(from.topic || from.topicId) ?? { partitions: [], ...from };
    entry.partitions.push(wanted);
    topics.set(from.topic || from.topicId, entry);
  }
  return [...topics.values()];
}
