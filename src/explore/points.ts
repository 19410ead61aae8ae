/** Decides which requests are fault points, and which faults Kafka could produce at each. */
import { type Fields, requestTopics } from '../activity/message-fields.ts';
import { hasAcknowledgements } from '../activity/share-fetches.ts';
import type { Node } from '../api/handler.ts';
import { coordinatorPartitionFor } from '../coordinator/runtime/partition-for.ts';
import type { PartitionState, Topic } from '../metadata/image.ts';
import type { DecodedRequest } from '../network/dispatch.ts';
import type { FetchResponse } from '../protocol/messages/fetch.ts';
import type { OffsetCommitRequest } from '../protocol/messages/offset-commit.ts';
import type { ProduceRequest } from '../protocol/messages/produce.ts';
import type { ShareFetchRequest } from '../protocol/messages/share-fetch.ts';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../protocol/topic-name.ts';
import type { Series } from './fault.ts';
import { type FaultKind, isPointApi, KINDS_BY_API, type PointApi } from './kinds.ts';

export type Request = DecodedRequest<Node>;

/** A request at which faults can strike. */
export interface Point extends Series {
  readonly kinds: readonly FaultKind[];
}

export interface LedPartition {
  readonly topic: Topic;
  readonly state: PartitionState;
}

/** Returns the partitions whose records a Fetch response holds. */
function fetchedPartitions(response: unknown): [nameOrId: string, index: number][] {
  return ((response as Partial<FetchResponse>).responses ?? []).flatMap(({ topic, topicId, partitions }) =>
    partitions
      .filter(({ records }) => [records ?? []].flat().some(({ length }) => length > 0))
      .map(({ partitionIndex }): [string, number] => [topic || topicId, partitionIndex]),
  );
}

/** Returns the partitions that this node leads for the request: those of its records, or that of its coordinator. */
export function ledPartitions({ api, body, context }: Request, response?: unknown): LedPartition[] {
  const { image, nodeId } = context.node;
  let places: [nameOrId: string, index: number][];
  if (api.name === 'Fetch') {
    places = fetchedPartitions(response);
  } else if (api.name === 'Produce') {
    places = (body as ProduceRequest).topicData.flatMap(({ name, topicId, partitionData }) =>
      partitionData.map(({ index }): [string, number] => [name || topicId, index]),
    );
  } else {
    const { groupId, transactionalId } = body as Fields;
    const name = groupId === undefined ? TRANSACTIONS_TOPIC : OFFSETS_TOPIC;
    const count = image.topic(name)?.partitions.length;
    places = count ? [[name, coordinatorPartitionFor((groupId ?? transactionalId) as string, count)]] : [];
  }
  return places.flatMap(([nameOrId, index]) => {
    const topic = image.topic(nameOrId) ?? image.topicById(nameOrId);
    const state = topic?.partitions[index];
    return topic && state?.leader === nodeId ? { topic, state } : [];
  });
}

/** Some clients commit on a timer, whether they have read anything or not. Such commits would upset the count. */
function changesOffsets({ groupId, topics }: OffsetCommitRequest, { groups, image }: Node): boolean {
  const stored = groups.stateMachineFor(groupId)?.offsets.forGroup(groupId);
  return topics.some(({ name, topicId, partitions }) => {
    const offsets = stored?.get(name || (image.topicById(topicId)?.name ?? ''));
    return partitions.some(
      ({ partitionIndex, committedOffset }) => offsets?.get(partitionIndex)?.offset !== committedOffset,
    );
  });
}

/** Returns what the request is about, or undefined if it is only polling. */
function subjectOf(api: PointApi, request: Request, response: unknown): string | undefined {
  const { node, clientId } = request.context;
  const body = request.body as Fields;
  const groupId = (body.groupId || (body.groups as Fields[] | undefined)?.[0]?.groupId || '') as string;
  switch (api) {
    case 'Fetch':
      return ledPartitions(request, response)
        .map(({ topic }) => topic.name)
        .sort()[0];
    case 'OffsetCommit':
      return changesOffsets(request.body as OffsetCommitRequest, node) ? groupId : undefined;
    case 'TxnOffsetCommit':
      return groupId;
    case 'OffsetFetch': {
      // A member asks for its offsets between its assignment and its first Fetch. Other clients only look at the group.
      const members = node.groups.stateMachineFor(groupId)?.get(groupId)?.memberStatuses();
      return members?.some((each) => each.clientId === (clientId ?? '')) ? groupId : undefined;
    }
    case 'ShareGroupHeartbeat':
      return body.memberEpoch === 0 ? groupId : undefined;
    case 'ShareFetch':
    case 'ShareAcknowledge':
      return hasAcknowledgements(request.body as ShareFetchRequest) ? groupId : undefined;
    case 'EndTxn':
      return body.transactionalId as string;
    case 'AddPartitionsToTxn':
      return (body.v3AndBelowTransactionalId as string) || undefined;
    default:
      return requestTopics(body, node.image).sort()[0];
  }
}

function canStrike(kind: FaultKind, request: Request, response: unknown): boolean {
  const { acks, memberId, committed } = request.body as Fields;
  const hasFollower = (): boolean =>
    ledPartitions(request, response).some(({ state }) => state.isr.length > 1);
  switch (kind) {
    case 'lost-reply':
      return acks !== 0;
    case 'error':
    case 'error-after-write':
      return acks === undefined || acks === -1;
    case 'rebalance':
      return Boolean(memberId);
    case 'fence':
      return committed === true;
    case 'lost-write':
      return acks !== -1 && hasFollower();
    case 'leader-move':
    case 'coordinator-move':
      return hasFollower();
    default:
      return true;
  }
}

/**
 * A search does not try `lost-write` with acks=all, where it is only another crash. But a replay does, so that it shows
 * that acks=all has mended the app.
 */
export function allowsFault({ kinds }: Point, kind: FaultKind): boolean {
  return kinds.includes(kind === 'lost-write' ? 'leader-move' : kind);
}

/** Returns undefined if the request is no fault point. A Fetch is one only if its `response` has records. */
export function pointOf(request: Request, response?: unknown): Point | undefined {
  const api = request.api.name;
  if (!isPointApi(api)) return undefined;
  const subject = subjectOf(api, request, response);
  if (subject === undefined) return undefined;
  const kinds = KINDS_BY_API[api].filter((kind) => canStrike(kind, request, response));
  return { api, subject, clientId: request.context.clientId ?? '', kinds };
}
