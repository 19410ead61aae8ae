import { asKafkaError, KafkaError } from '../../protocol/errors.ts';
import { ShareAcknowledge } from '../../protocol/messages/share-acknowledge.ts';
import { SessionEpoch, type ShareSession } from '../../share/session.ts';
import { shareSettings } from '../../share/settings.ts';
import { handler } from '../handler.ts';
import { LeaderHints } from '../leader-hints.ts';
import { acknowledgeAll, byTopic, identify, leaderAfter, type Member } from './member.ts';

/**
 * ShareAcknowledge v1-2 (KIP-932). It continues or closes a share session, but cannot open one. The response waits until
 * the share coordinator has committed the new states. From v2 locks can be renewed (KIP-1222).
 */
export const shareAcknowledge = handler(ShareAcknowledge, async (request, context) => {
  const epoch = request.shareSessionEpoch;
  let member: Member;
  let session: ShareSession;
  try {
    member = identify(request, context);
    if (epoch === SessionEpoch.INITIAL) throw new KafkaError('INVALID_SHARE_SESSION_EPOCH');
    session = member.manager.resumeSession(member.groupId, member.memberId, epoch);
  } catch (error) {
    return { errorCode: asKafkaError(error).code };
  }
  const { manager, groupId } = member;
  const results = await acknowledgeAll(request, member);
  if (epoch === SessionEpoch.FINAL) await manager.closeSession(session);

  const hints = new LeaderHints(context);
  const responses = byTopic(
    results.map((result) => {
      const { topicId, partition: partitionIndex, errorCode, errorMessage } = result;
      const currentLeader = leaderAfter(errorCode, result, hints, context);
      return [topicId, { partitionIndex, errorCode, errorMessage, currentLeader }];
    }),
  );
  const acquisitionLockTimeoutMs = shareSettings(manager.context, groupId).lockDurationMs;
  return { acquisitionLockTimeoutMs, responses, nodeEndpoints: hints.endpoints };
});
