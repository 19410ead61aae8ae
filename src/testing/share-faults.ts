/**
 * Fails some partitions of a ShareFetch or a ShareAcknowledge. The handler always runs, so that the broker's share session
 * stays the same as the client's. It does not see the failed partitions, so it neither locks nor acknowledges there.
 */
import type { Context } from '../api/handler.ts';
import { ErrorCode } from '../protocol/errors.ts';
import type { FetchTopic, ShareFetchRequest } from '../protocol/messages/share-fetch.ts';
import type { ShareSession } from '../share/session.ts';
import { divide, join, type Selection } from './fault-selection.ts';

export type ShareRequest = Pick<ShareFetchRequest, 'groupId' | 'memberId' | 'shareSessionEpoch' | 'topics'> &
  Partial<Pick<ShareFetchRequest, 'forgottenTopicsData'>>;

/** Kafka returns these errors for the whole request, and all others for each partition. */
export const SHARE_TOP_LEVEL_ERRORS: ReadonlySet<number> = new Set([
  ErrorCode.SHARE_SESSION_NOT_FOUND,
  ErrorCode.INVALID_SHARE_SESSION_EPOCH,
  ErrorCode.SHARE_SESSION_LIMIT_REACHED,
  ErrorCode.GROUP_AUTHORIZATION_FAILED,
  ErrorCode.UNSUPPORTED_VERSION,
]);

const sessionOf = ({ groupId, memberId }: ShareRequest, { node }: Context): ShareSession | undefined =>
  node.sharePartitions.manager?.findSession(groupId ?? '', memberId ?? '');

/** Returns the topics that the request covers. A ShareFetch also covers those that its session already has. */
export function shareTopicsOf(request: ShareRequest, context: Context): FetchTopic[] {
  const { forgottenTopicsData, topics, shareSessionEpoch } = request;
  const session = forgottenTopicsData && shareSessionEpoch > 0 ? sessionOf(request, context) : undefined;
  const all = new Map(topics.map(({ topicId, partitions }) => [topicId, [...partitions]]));
  const named = new Set([
    ...topics.flatMap(({ topicId, partitions }) =>
      partitions.map((each) => `${topicId} ${each.partitionIndex}`),
    ),
    ...(forgottenTopicsData ?? []).flatMap(({ topicId, partitions }) =>
      partitions.map((each) => `${topicId} ${each}`),
    ),
  ]);
  for (const { topicId, partition } of session?.partitions.values() ?? []) {
    if (named.has(`${topicId} ${partition}`)) continue;
    const entry = { partitionIndex: partition, partitionMaxBytes: 0, acknowledgementBatches: [] };
    if (!all.get(topicId)?.push(entry)) all.set(topicId, [entry]);
  }
  return Array.from(all, ([topicId, partitions]) => ({ topicId, partitions }));
}

export async function failSharePartitions(
  request: ShareRequest,
  context: Context,
  handle: (body: unknown) => unknown,
  { code, selection }: { code: number; selection: Selection },
): Promise<unknown> {
  const { image } = context.node;
  const failed = divide(shareTopicsOf(request, context), selection, image).selected as FetchTopic[];
  const hidden = failed.map(({ topicId, partitions }) => ({
    topicId,
    partitions: partitions.map(({ partitionIndex }) => partitionIndex),
  }));
  const served = (await handle({
    ...request,
    maxWaitMs: 0,
    topics: divide(request.topics, selection, image).others,
    forgottenTopicsData: [...(request.forgottenTopicsData ?? []), ...hidden],
  })) as { errorCode?: number; responses?: unknown[] };
  const restored = hidden.flatMap(({ topicId, partitions }) =>
    partitions.map((partition) => ({ topicId, partition })),
  );
  if (request.forgottenTopicsData && !served.errorCode) sessionOf(request, context)?.update(restored, []);
  const responses = failed.map(({ topicId, partitions }) => ({
    topicId,
    partitions: partitions.map(({ partitionIndex, acknowledgementBatches }) => ({
      partitionIndex,
      errorCode: code,
      acknowledgeErrorCode: acknowledgementBatches.length > 0 ? code : ErrorCode.NONE,
      currentLeader: { leaderId: -1, leaderEpoch: -1 },
      records: [],
    })),
  }));
  return { ...served, responses: join(responses, served.responses ?? [], image) };
}
