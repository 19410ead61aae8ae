/** Finds the groups, topics and partitions of any request, and fails some while the others are handled as usual. */
import type { Context, Node } from '../api/handler.ts';
import type { Fields } from '../config/argument-checks.ts';
import { type DecodedRequest, DISCONNECT, NO_REPLY } from '../network/dispatch.ts';
import { FetchSession, partitionsInRequest } from '../replica/fetch-sessions.ts';
import type { Api } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import type { AlterReplicaLogDirsRequest } from '../protocol/messages/alter-replica-log-dirs.ts';
import type { FetchRequest } from '../protocol/messages/fetch.ts';
import { ZERO_UUID } from '../protocol/uuid.ts';
import { partitionName } from '../storage/names.ts';
import { errorResponse, listFieldName, listedEntries } from './error-response.ts';
import { divide, join, type Selection } from './fault-selection.ts';
import {
  failSharePartitions,
  SHARE_TOP_LEVEL_ERRORS,
  type ShareRequest,
  shareTopicsOf,
} from './share-faults.ts';

/** Returns the group whose member sends a Fetch for these partitions, if that is known. */
export type GroupOfFetch = (context: Context, partitionNames: readonly string[]) => string | undefined;

interface FetchedTopic {
  readonly topic: string;
  readonly topicId: string;
  readonly partitions: { readonly partition: number }[];
}

const GROUP_KEY_TYPE = 0;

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
  readonly #shareRequest: ShareRequest | undefined;
  readonly #groupOfFetch: GroupOfFetch;

  constructor(
    { api, body, context }: DecodedRequest<Node>,
    handle: (body: unknown) => unknown,
    groupOfFetch: GroupOfFetch,
  ) {
    const { name } = api;
    const request = body as Fields;
    this.#api = api;
    this.#handle = handle;
    this.#request = request;
    this.#context = context;
    this.#groupOfFetch = groupOfFetch;
    this.#isFetchOrMetadata = name === 'Fetch' || name === 'Metadata';
    this.#shareRequest =
      name === 'ShareFetch' || name === 'ShareAcknowledge' ? (body as ShareRequest) : undefined;
    if (this.#shareRequest) this.#entries = shareTopicsOf(this.#shareRequest, context);
    else if (name === 'Fetch') this.#entries = fetchedTopics(request as unknown as FetchRequest, context);
    else if (name === 'AlterReplicaLogDirs') this.#entries = movedTopics(body as AlterReplicaLogDirsRequest);
    else this.#entries = name === 'Metadata' ? describedTopics(request, context) : listedEntries(request);
  }

  /** Whether the request names something that the selection covers. */
  matches(selection: Selection): boolean {
    const rest = this.#withinRequest(selection);
    if (!rest) return false;
    const isWhole = rest.group === undefined && rest.topic === undefined && rest.partition === undefined;
    return isWhole || divide(this.#entries, rest, this.#context.node.image).selected.length > 0;
  }

  /**
   * Returns false for a Fetch, Metadata or share request without topics, whose response has no place for a topic's
   * error.
   */
  canFail(code: number): boolean {
    if (this.#shareRequest) return SHARE_TOP_LEVEL_ERRORS.has(code) || this.#entries.length > 0;
    return !this.#isFetchOrMetadata || TOP_LEVEL_ERRORS.has(code) || this.#entries.length > 0;
  }

  /** Returns an outcome in which the selected part of the request has the error code. The selection must match. */
  async fail(code: number, given: Selection): Promise<unknown> {
    const [api, request, context] = [this.#api, this.#request, this.#context];
    if (this.#isFetchOrMetadata && TOP_LEVEL_ERRORS.has(code)) return { errorCode: code };
    const [selection, { image }] = [this.#withinRequest(given)!, context.node];
    if (this.#shareRequest && SHARE_TOP_LEVEL_ERRORS.has(code)) return { errorCode: code };
    if (this.#shareRequest)
      return failSharePartitions(this.#shareRequest, context, this.#handle, { code, selection });
    const { selected, others: unaffected } = divide(this.#entries, selection, image);
    const failed = errorResponse(api.response, context.version, selected, code);
    // A Produce request with acks=0 has no response, so any error closes the connection, as in Kafka.
    if (unaffected.length === 0 && !this.#isFetchOrMetadata) return request.acks === 0 ? DISCONNECT : failed;

    // A Fetch is handled with all its topics, even the failing ones, so that the broker's fetch session stays the same
    // as the client's.
    const rest =
      api.name === 'Fetch' ? { maxWaitMs: 0 } : { [listFieldName(request) || 'topics']: unaffected };
    const served = await this.#handle({ ...request, ...rest });
    if (served === NO_REPLY || served === DISCONNECT) return DISCONNECT;
    const field = listFieldName(failed);
    const answers = unaffected.length > 0 ? (((served as Fields)[field] ?? []) as unknown[]) : [];
    const { others } = divide(answers, selection, image);
    return { ...(served as Fields), [field]: join(listedEntries(failed), others, image) };
  }

  /**
   * Most requests are for one group, which is compared here. Returns undefined if it is not the selected one, and
   * otherwise the selection that is left for the request's list.
   */
  #withinRequest(selection: Selection): Selection | undefined {
    if (selection.group === undefined) return selection;
    const { groupId, key, keyType = GROUP_KEY_TYPE } = this.#request;
    if (keyType !== GROUP_KEY_TYPE) return undefined;
    const isFetch = this.#api.name === 'Fetch';
    const group = isFetch ? this.#groupOfFetch(this.#context, this.#fetchedPartitionNames()) : groupId || key;
    if (!group && !isFetch) return selection;
    return group === selection.group ? { ...selection, group: undefined } : undefined;
  }

  #fetchedPartitionNames(): string[] {
    return (this.#entries as FetchedTopic[]).flatMap(({ topic, topicId, partitions }) => {
      const name = topic || (this.#context.node.image.topicById(topicId)?.name ?? '');
      return partitions.map(({ partition: index }) => partitionName({ topic: name, index }));
    });
  }
}

/** The request lists its topics under their directories, and the response does not. */
function movedTopics({ dirs }: AlterReplicaLogDirsRequest): unknown[] {
  return dirs.flatMap(({ topics }) =>
    topics.map(({ name, partitions }) => ({ topicName: name, partitions })),
  );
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
function fetchedTopics(request: FetchRequest, { node, peer }: Context): FetchedTopic[] {
  const session = node.fetchSessions.findSession(request);
  const sessionCopy = new FetchSession(0, false, peer, 0);
  const known = Array.from(session?.partitions ?? [], (subscription) => ({ ...subscription }));
  sessionCopy.update([...known, ...partitionsInRequest(request)], request.forgottenTopicsData);
  const topics = new Map<string, FetchedTopic>();
  for (const { from, wanted } of sessionCopy.partitions) {
    const entry = topics.get(from.topic || from.topicId) ?? { partitions: [], ...from };
    entry.partitions.push(wanted);
    topics.set(from.topic || from.topicId, entry);
  }
  return [...topics.values()];
}
