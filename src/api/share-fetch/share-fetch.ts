import { encodeTo } from '../../protocol/codec/codec.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { Writer } from '../../protocol/codec/writer.ts';
import { asKafkaError, ErrorCode, KafkaError } from '../../protocol/errors.ts';
import { SIZE_BYTES } from '../../protocol/frames.ts';
import {
  type PartitionData,
  ShareFetch,
  type ShareFetchRequest,
  type ShareFetchResponse,
} from '../../protocol/messages/share-fetch.ts';
import type { Uuid } from '../../protocol/uuid.ts';
import { sleepUnlessClosed } from '../../replica/delayed-operations.ts';
import { NO_DELIVERY } from '../../share/leader.ts';
import { partitionId, SessionEpoch, type ShareSession } from '../../share/session.ts';
import { shareSettings } from '../../share/settings.ts';
import { type Context, handler } from '../handler.ts';
import { LeaderHints } from '../leader-hints.ts';
import { acknowledgeAll, byTopic, identify, leaderAfter, type Member } from './member.ts';
import { AcquireMode, ShareFetchReader } from './reader.ts';

/** The fetching half of a response. Its partitions are keyed by `partitionId`. */
interface Fetched extends Pick<Init<ShareFetchResponse>, 'errorCode' | 'throttleTimeMs' | 'nodeEndpoints'> {
  readonly partitions?: Map<string, [Uuid, Init<PartitionData>]>;
}

/**
 * ShareFetch v1-2 (KIP-932). It opens, continues or closes a share session, acknowledges records, and acquires more.
 * The acknowledging and the fetching run side by side, and the response waits for both. From v2 `maxRecords` can be
 * exact (KIP-1206), and a request can renew locks in place of fetching (KIP-1222).
 */
export const shareFetch = handler(ShareFetch, async (request, context) => {
  const { node, peer } = context;
  const hasAcknowledgements = request.topics.some(({ partitions }) =>
    partitions.some(({ acknowledgementBatches }) => acknowledgementBatches.length > 0),
  );
  let member: Member;
  let session: ShareSession;
  try {
    member = identify(request, context);
    session = enterSession(request, hasAcknowledgements, member, context);
  } catch (error) {
    const errorCode = asKafkaError(error).code;
    // The client asks again at once, so the wait keeps it from spinning until a session is free.
    if (errorCode === ErrorCode.SHARE_SESSION_LIMIT_REACHED)
      await sleepUnlessClosed(request.maxWaitMs, node.clock, peer);
    return { errorCode };
  }

  const isFinal = request.shareSessionEpoch === SessionEpoch.FINAL;
  const [acknowledged, fetched] = await Promise.all([
    hasAcknowledgements ? acknowledgeAll(request, member) : [],
    isFinal || request.isRenewAck ? ({} as Fetched) : fetchRecords(request, member, session, context),
  ]);
  if (isFinal) await member.manager.closeSession(session);

  const { partitions = new Map<string, [Uuid, Init<PartitionData>]>(), ...response } = fetched;
  for (const result of acknowledged) {
    const {
      topicId,
      partition,
      errorCode: acknowledgeErrorCode,
      errorMessage: acknowledgeErrorMessage,
    } = result;
    const data = partitions.get(partitionId(result))?.[1] ?? { partitionIndex: partition, records: [] };
    partitions.set(partitionId(result), [
      topicId,
      { ...data, acknowledgeErrorCode, acknowledgeErrorMessage },
    ]);
  }
  const acquisitionLockTimeoutMs = shareSettings(member.manager.context, member.groupId).lockDurationMs;
  return { ...response, acquisitionLockTimeoutMs, responses: byTopic(partitions.values()) };
});

/** Opens or resumes the member's session, and applies the request's changes to its partitions. Throws KafkaError. */
function enterSession(
  request: ShareFetchRequest,
  hasAcknowledgements: boolean,
  { groupId, memberId, manager }: Member,
  { peer }: Context,
): ShareSession {
  const { shareSessionEpoch: epoch, maxBytes, minBytes, maxRecords, maxWaitMs } = request;
  const isInitial = epoch === SessionEpoch.INITIAL;
  const renewsAndFetches = request.isRenewAck && [maxBytes, minBytes, maxRecords, maxWaitMs].some(Boolean);
  if (renewsAndFetches || (isInitial && hasAcknowledgements)) throw new KafkaError('INVALID_REQUEST');
  if (!Object.values<number>(AcquireMode).includes(request.shareAcquireMode))
    throw new KafkaError('UNKNOWN_SERVER_ERROR');

  const session = isInitial
    ? manager.openSession(groupId, memberId, peer)
    : manager.resumeSession(groupId, memberId, epoch);
  if (epoch === SessionEpoch.FINAL) return session;
  const added = request.topics.flatMap(({ topicId, partitions }) =>
    partitions.map(({ partitionIndex }) => ({ topicId, partition: partitionIndex })),
  );
  const forgotten = request.forgottenTopicsData.flatMap(({ topicId, partitions }) =>
    partitions.map((partition) => ({ topicId, partition })),
  );
  session.update(added, isInitial ? [] : forgotten);
  return session;
}

/** Waits until `minBytes` are available or `maxWaitMs` has passed, like Kafka's DelayedShareFetch, and then acquires. */
async function fetchRecords(
  request: ShareFetchRequest,
  member: Member,
  session: ShareSession,
  context: Context,
): Promise<Fetched> {
  const { node, peer } = context;
  const { epoch } = session;
  const reader = new ShareFetchReader(request, member, session, context);
  const deadlineMs = node.clock.monotonicMs() + request.maxWaitMs;
  while (!reader.attempt() && node.clock.monotonicMs() < deadlineMs) {
    await reader.waitForChange(Math.ceil(deadlineMs - node.clock.monotonicMs()));
    // Nobody would read the records that an abandoned request acquired.
    if (peer.isClosed || session.isClosed) return {};
    if (session.epoch !== epoch) return { errorCode: ErrorCode.INVALID_SHARE_SESSION_EPOCH };
  }
  reader.acquire();

  const isInitial = request.shareSessionEpoch === SessionEpoch.INITIAL;
  const hints = new LeaderHints(context);
  const answered = reader.statuses.filter(({ errorCode, delivery }) => errorCode || delivery);
  const partitions: Fetched['partitions'] = new Map();
  for (const { subscription, errorCode, delivery: { ranges, records } = NO_DELIVERY } of answered) {
    if (!errorCode && ranges.length === 0 && !subscription.mustBeListed) continue;
    const currentLeader = leaderAfter(errorCode, subscription, hints, context);
    const data = {
      partitionIndex: subscription.partition,
      errorCode,
      currentLeader,
      records,
      acquiredRecords: ranges,
    };
    partitions.set(partitionId(subscription), [subscription.topicId, data]);
  }

  const throttleTimeMs = recordQuota(partitions.values(), context);
  // A throttled response has no records. Kafka keeps them locked, which uses up a delivery that nobody has seen.
  if (throttleTimeMs > 0) reader.undoAcquire();
  if (isInitial) for (const { subscription } of reader.statuses) subscription.mustBeListed = false;
  if (throttleTimeMs > 0) return { throttleTimeMs };
  for (const { subscription, errorCode, delivery } of answered) {
    subscription.mustBeListed = !isInitial && errorCode !== ErrorCode.NONE;
    if (delivery?.ranges.length) session.moveToBack(subscription);
  }
  return { partitions, nodeEndpoints: hints.endpoints };
}

/** Charges a response to the client's `consumer_byte_rate`, and returns its `throttleTimeMs`. */
function recordQuota(partitions: Iterable<[Uuid, Init<PartitionData>]>, context: Context): number {
  const { quotaManager } = context.node;
  if (quotaManager.maxFetchBytes(context) === Infinity) return 0;
  const writer = new Writer();
  encodeTo(writer, ShareFetch.response, context.version, { responses: byTopic(partitions) });
  return quotaManager.fetch(context, SIZE_BYTES + writer.sizeBytes);
}
