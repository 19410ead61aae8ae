/**
 * ShareGroupHeartbeat v1 (KIP-932). A member uses this one request to join, to report its subscription, to receive its
 * assignment, and to leave. A null field in the request, or a null assignment in the response, means that the value has
 * not changed.
 *
 * A partition is assigned only once its state is initialized. So in Kafka the first response has no partitions, and the
 * member waits for its next heartbeat. In the dev profile the first response waits for the initialization instead.
 */
import { JOIN_GROUP_MEMBER_EPOCH, LEAVE_GROUP_MEMBER_EPOCH } from '../../coordinator/group/modern/member.ts';
import { findShareGroup } from '../../coordinator/group/share/group.ts';
import { heartbeat, type HeartbeatResult } from '../../coordinator/group/share/heartbeat.ts';
import {
  type ChangeContext,
  decide,
  initializeForMembers,
  restoreMissingState,
} from '../../coordinator/group/share/state-changes.ts';
import type { Clock, Timer } from '../../host/clock.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import {
  ShareGroupHeartbeat,
  type ShareGroupHeartbeatRequest as Request,
} from '../../protocol/messages/share-group-heartbeat.ts';
import { isBlank } from '../group/consumer-group-heartbeat.ts';
import { type Context, handler } from '../handler.ts';
import { changeContext, ensureShareFeature, toOutcome } from './support.ts';

const MAX_MEMBER_ID_LENGTH = 36;
/** The dev profile holds a join for no longer than Kafka's heartbeat interval, which is the wait that it replaces. */
const MAX_JOIN_WAIT_MS = 5000;

function findInvalidField({
  groupId,
  memberId,
  memberEpoch,
  rackId,
  subscribedTopicNames,
}: Request): string | undefined {
  if (isBlank(memberId) || memberId.length > MAX_MEMBER_ID_LENGTH)
    return `The member id must have 1 to ${MAX_MEMBER_ID_LENGTH} characters. Send the same random id each time.`;
  if (isBlank(groupId)) return 'The group id is blank. Set group.id.';
  if (isBlank(rackId)) return 'The rack id is blank. Give one, or send null.';
  if (memberEpoch < LEAVE_GROUP_MEMBER_EPOCH)
    return `There is no epoch ${memberEpoch}. Join with 0, and leave with -1.`;
  if (memberEpoch === JOIN_GROUP_MEMBER_EPOCH && !subscribedTopicNames?.length)
    return 'A member that joins must subscribe to at least one topic.';
  return undefined;
}

/** Decides on one heartbeat, and starts the work on the group's state that follows from it. */
function serve(request: Request, context: Context, change: ChangeContext): Promise<HeartbeatResult> {
  const { groupId, persister } = change;
  const inBackground = (work: () => Promise<void>): void =>
    void persister.exclusively(groupId, work).catch(toOutcome).catch(context.node.shares.fail);
  let hasFollowUp = false;
  const committed = decide(change, (groups) => {
    const isStateChanging = persister.pendingChanges(groupId) !== undefined;
    const decision = heartbeat(groups, request, context, isStateChanging);
    const mayRestore = !isStateChanging && findShareGroup(groups, groupId)?.hasUnverifiedState === true;
    hasFollowUp = mayRestore || decision.reply.initialization !== undefined;
    return decision;
  });
  // The group's turn is taken in the same step as the decision, so that no other change comes between the two.
  if (hasFollowUp) {
    inBackground(async () => {
      const { initialization } = await committed;
      await (initialization ? initializeForMembers(change, initialization) : restoreMissingState(change));
    });
  }
  return committed;
}

async function waitAtMost(changes: Promise<void>, timeoutMs: number, clock: Clock): Promise<void> {
  let timer: Timer | undefined;
  await Promise.race([changes, new Promise<void>((resolve) => (timer = clock.after(timeoutMs, resolve)))]);
  timer?.cancel();
}

export const shareGroupHeartbeat = handler(ShareGroupHeartbeat, async (request, context) => {
  const { node } = context;
  const refusal = await ensureShareFeature(node);
  if (refusal) return refusal;
  const errorMessage = findInvalidField(request);
  if (errorMessage !== undefined) return { errorCode: ErrorCode.INVALID_REQUEST, errorMessage };
  const change = await changeContext(node, request.groupId);
  try {
    const { response } = await serve(request, context, change);
    const isJoining = request.memberEpoch === JOIN_GROUP_MEMBER_EPOCH;
    const changes = change.persister.pendingChanges(request.groupId);
    if (!isJoining || !changes || !node.config.policies.awaitsShareState) return response;
    await waitAtMost(changes, MAX_JOIN_WAIT_MS, node.clock);
    // The member's next heartbeat is made on its behalf. If that fails, as when the member has been removed
    // meanwhile, the join itself has still succeeded, and the member's own next heartbeat gets the error.
    const next = await serve({ ...request, memberEpoch: response.memberEpoch ?? 0 }, context, change).then(
      (served) => served.response,
      toOutcome,
    );
    return next.errorCode ? response : next;
  } catch (error) {
    return toOutcome(error);
  }
});
