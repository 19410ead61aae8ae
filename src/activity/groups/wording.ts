/** Puts rebalances into words, for the activity, the findings and the test kit's timeouts. */
import type { AwaitedStep, MemberStatus } from '../../coordinator/group/group.ts';
import { count, quote } from '../../host/wording.ts';
import type { Cause, Rebalance } from './timelines.ts';

const MAX_NAMED = 3;

const STEPS: Record<AwaitedStep, string> = {
  join: 'join again',
  sync: 'send the assignment, as the leader',
  revoke: 'give up partitions',
  heartbeat: 'take its assignment with a heartbeat',
};

/** Names a member by what its user has configured. A member id is random. */
export function memberName({
  clientId,
  groupInstanceId,
}: Pick<Cause, 'clientId' | 'groupInstanceId'>): string {
  const instance = groupInstanceId === null ? '' : ` (instance ${quote(groupInstanceId)})`;
  return `client ${quote(clientId ?? '')}${instance}`;
}

function action({ kind, timeoutMs, wasConnected }: Cause): string {
  const connection = wasConnected ? ', although it was connected' : ', after it had lost its connection';
  switch (kind) {
    case 'restarted':
      return 'came back as a static member';
    case 'rejoined':
      return 'asked for a rebalance';
    case 'subscription-changed':
      return 'changed its subscription';
    case 'session-timeout':
      return `sent no heartbeat for its session timeout of ${timeoutMs} ms${connection}`;
    case 'rebalance-timeout':
      return `did not follow a rebalance within its timeout of ${timeoutMs} ms${connection}`;
    case 'lost-connection':
      return 'lost its connection';
    case 'evicted':
      return 'was evicted';
    default:
      return kind;
  }
}

/** Returns a clause such as `client "billing" left (its reason: "the consumer is being closed")`. */
export function describeCause(cause: Cause): string {
  const { kind, reason, memberId } = cause;
  if (kind === 'topics-changed') return 'a subscribed topic was created or deleted, or got more partitions';
  if (kind === 'coordinator')
    return `the coordinator ${memberId === null ? 'started again' : `removed ${memberName(cause)}`}, since ${reason}`;
  return `${memberName(cause)} ${action(cause)}${reason ? ` (its reason: ${quote(reason)})` : ''}`;
}

export function describeCauses({ causes, moreCauses }: Readonly<Rebalance>): string {
  const otherCount = Math.max(0, causes.length - MAX_NAMED) + moreCauses;
  const others =
    otherCount > 0 ? [`there ${otherCount === 1 ? 'was' : 'were'} ${count(otherCount, 'more change')}`] : [];
  return [...causes.slice(0, MAX_NAMED).map(describeCause), ...others].join(', and then ');
}

export function describeRebalance(groupId: string, rebalance: Readonly<Rebalance>): string {
  const { outcome, durationMs, memberCount, generation } = rebalance;
  const group = `Group ${quote(groupId)}`;
  const why = describeCauses(rebalance);
  if (outcome === null) return `${group} is rebalancing, because ${why}.`;
  if (outcome === 'empty') return `${group} is empty, because ${why}.`;
  if (outcome === 'interrupted')
    return `${group} lost its coordinator ${durationMs} ms into a rebalance, which began because ${why}.`;
  return `${group} rebalanced in ${durationMs} ms to ${count(memberCount ?? 0, 'member')} in generation ${generation}, because ${why}.`;
}

/** Returns a clause such as `client "billing" to join again`, or undefined if the group waits for no member. */
export function describeAwaited(members: readonly MemberStatus[]): string | undefined {
  const awaited = members.filter(({ awaitedStep }) => awaitedStep);
  // The members without a connection come first, because they hold a rebalance up for longest.
  awaited.sort((a, b) => Number(a.isConnected) - Number(b.isConnected));
  const clauses = awaited.slice(0, MAX_NAMED).map((member) => {
    const state = member.isConnected ? '' : ', which has lost its connection,';
    return `${memberName(member)}${state} to ${STEPS[member.awaitedStep!]}`;
  });
  if (awaited.length > MAX_NAMED) clauses.push(count(awaited.length - MAX_NAMED, 'more member'));
  return clauses.length > 0 ? clauses.join(', and for ') : undefined;
}
