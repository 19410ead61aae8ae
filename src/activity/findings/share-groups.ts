/** Findings about records that a share group keeps failing on, or has lost (KIP-932). */
import { count, quote } from '../../host/wording.ts';
import type { ShareTrouble } from '../groups/share-activity.ts';
import type { Finding } from '../types.ts';
import { createFinding, type Sources } from './finding.ts';

/** One stall is what locks are for. This many within the window show a consumer that is too slow for its lock. */
const EXPIRING_STALLS = 3;
const STALL_WINDOW_MS = 20 * 60_000;

function explain(
  { kind, groupId, topic, recordCount, times, latest, reason }: ShareTrouble,
  nowMs: number,
): (Pick<Finding, 'code' | 'fix'> & { evidence: string }) | undefined {
  const group = `Share group ${quote(groupId)}`;
  const records = `${count(recordCount, 'record')} of topic ${quote(topic)}`;
  if (kind === 'delivery limit') {
    return {
      code: 'delivery-limit-reached',
      evidence: `${group} gave up on ${records} at its delivery limit, most recently on ${latest}. No member accepted or rejected them, and the group has no dead-letter topic.`,
      fix: "Find why the consumer releases them or lets their locks expire. To keep such records, set the group's errors.deadletterqueue.topic.name.",
    };
  }
  if (kind === 'dead letters') {
    return {
      code: 'dead-letter-failed',
      evidence: `${group} archived ${records} without dead letters, most recently ${latest}. The letters ${reason}`,
      fix: 'Correct that, and read the archived records from their topic by offset, since their letters are not written again.',
    };
  }
  if (times.filter((time) => nowMs - time < STALL_WINDOW_MS).length < EXPIRING_STALLS) return undefined;
  return {
    code: 'locks-expiring',
    evidence: `${group} keeps letting locks expire: on ${records} so far, most recently on ${latest}. Each expiry delivers the record again, and counts towards its delivery limit.`,
    fix: "Acknowledge sooner, take fewer records at a time (max.poll.records), renew the locks, or raise the group's share.record.lock.duration.ms.",
  };
}

export function* shareTroubles({ activity, nowMs }: Sources): Generator<Finding> {
  for (const trouble of activity.shares.troubles()) {
    const { groupId: group, topic, clientId, times } = trouble;
    const parts = explain(trouble, nowMs);
    if (parts) yield createFinding({ ...parts, topics: [topic], group, clientId, time: times.at(-1)! });
  }
}
