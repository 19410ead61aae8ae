/** Describes the causes of a classic group's rebalances, for `GroupEvents`. */
import { isDeepStrictEqual } from 'node:util';
import type { MetadataImage } from '../../../metadata/image.ts';
import type { JoinGroupRequest } from '../../../protocol/messages/join-group.ts';
import type { CausingMember, RebalanceCause, RebalanceCauseKind } from '../events.ts';
import type { ClassicMember } from './member.ts';
import { decodeMemberTopics } from './protocols.ts';

/** A generated member id is the client id, a hyphen and a UUID. */
const MEMBER_ID_SUFFIX_LENGTH = 37;

export function pendingMember(memberId: string): CausingMember {
  return { memberId, groupInstanceId: null, clientId: memberId.slice(0, -MEMBER_ID_SUFFIX_LENGTH) };
}

export function lostConnection(member: ClassicMember): RebalanceCause {
  return { kind: 'lost-connection', member: member.identify() };
}

export function rebalanceTimeout(member: ClassicMember, timeoutMs: number): RebalanceCause {
  const wasConnected = member.session.isConnected;
  return { kind: 'rebalance-timeout', member: member.identify(), timeoutMs, wasConnected };
}

export function sessionTimeout(member: ClassicMember): RebalanceCause {
  // A new member's session ends only because the other members have kept its JoinGroup waiting.
  if (member.isNew)
    return { kind: 'coordinator', member: member.identify(), reason: 'its first JoinGroup waited too long' };
  return {
    kind: 'session-timeout',
    member: member.identify(),
    timeoutMs: member.settings.sessionTimeoutMs,
    wasConnected: member.session.isConnected,
  };
}

/** Returns a text that changes when one of the topics is created or deleted, or gets more partitions. */
export function topicsFingerprint(names: Iterable<string>, image: MetadataImage): string {
  const topics = [...names].flatMap((name) => image.topic(name) ?? []);
  return topics.map(({ id, partitions }) => `${id} ${partitions.length}`).join();
}

/**
 * Tells why a member has sent another JoinGroup. Only the leader watches the topics' metadata, and its request does not
 * show that a change in it was the reason. So the group compares the topics with those of its current generation.
 */
export function rejoinKind(
  member: ClassicMember,
  { protocolType, protocols }: JoinGroupRequest,
  haveTopicsChanged: () => boolean,
): RebalanceCauseKind {
  if (protocolType !== 'consumer') return 'rejoined';
  if (!isDeepStrictEqual(decodeMemberTopics(member.settings.protocols), decodeMemberTopics(protocols)))
    return 'subscription-changed';
  return haveTopicsChanged() ? 'topics-changed' : 'rejoined';
}
