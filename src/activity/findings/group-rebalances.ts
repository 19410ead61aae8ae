/** Findings from the groups' timelines of rebalances, and from joins that were refused. */
import { count, quote } from '../../host/wording.ts';
import type { Cause, Rebalance } from '../groups/timelines.ts';
import { describeCause, memberName } from '../groups/wording.ts';
import type { Finding } from '../types.ts';
import { createFinding, type Sources } from './finding.ts';

/** A member that is dropped this often is in a loop. The window holds three rounds at the default poll interval. */
const LOOP_STALLS = 3;
const STALL_WINDOW_MS = 20 * 60_000;
/**
 * Members ask for some rebalances by themselves: a cooperative assignor needs a second round, and Kafka Streams may need
 * a few. This many in a row are more than that.
 */
const LOOP_REJOINS = 5;
const REJOIN_WINDOW_MS = 60_000;

/** The reason in the Java client's LeaveGroup when `max.poll.interval.ms` has passed. */
const POLL_TIMEOUT_REASON = /poll timeout has expired/;

/** Whether a client that was alive and connected dropped out of its group, with no fault to explain it. */
function isStall({ kind, wasConnected, reason, followsFault }: Cause): boolean {
  return (
    !followsFault && (wasConnected === true || (kind === 'left' && POLL_TIMEOUT_REASON.test(reason ?? '')))
  );
}

function stallFix({ kind }: Cause): string {
  return kind === 'session-timeout'
    ? 'Finish each record or batch sooner, or raise the session timeout. kafkajs sends no heartbeat while a handler runs, unless the handler calls heartbeat().'
    : 'Finish each batch sooner, take fewer records at a time (max.poll.records), or raise max.poll.interval.ms, which is rebalanceTimeout in kafkajs.';
}

/** Returns each client's stalls, oldest first. A rebalance counts once, however many of the client's members it drops. */
function stallsByClient(rebalances: readonly Rebalance[]): Cause[][] {
  const stalls = new Map<string | null, Cause[]>();
  for (const { causes } of rebalances) {
    for (const [clientId, cause] of new Map(causes.filter(isStall).map((each) => [each.clientId, each])))
      stalls.set(clientId, [...(stalls.get(clientId) ?? []), cause]);
  }
  return [...stalls.values()];
}

export function* stalledMembers({ activity }: Sources): Generator<Finding> {
  for (const { groupId, rebalances } of activity.groups.timelines.all()) {
    for (const stalls of stallsByClient(rebalances)) {
      const last = stalls.at(-1)!;
      yield createFinding({
        code: 'slow-consumer',
        evidence: `Group ${quote(groupId)} dropped a member that was still running: ${describeCause(last)}. The records that it had not committed are delivered again.`,
        fix: stallFix(last),
        group: groupId,
        clientId: last.clientId,
        time: last.time,
      });
    }
  }
}

const isOnlyRejoin = ({ causes, moreCauses }: Rebalance): boolean =>
  moreCauses === 0 && causes.every(({ kind, followsFault }) => kind === 'rejoined' && !followsFault);

const seconds = (from: Cause, to: Cause): string => `${Math.ceil((to.time - from.time) / 1000)} s`;

/** Members that join, leave or are killed cause no loop, however often they do so. Their user has started them. */
export function* rebalanceLoops({ activity, view, nowMs }: Sources): Generator<Finding> {
  for (const { groupId, rebalances } of activity.groups.timelines.all()) {
    const loop = (last: Cause, evidence: string, fix: string): Finding =>
      createFinding({
        code: 'rebalance-loop',
        evidence: `Group ${quote(groupId)} is in a rebalance loop. ${evidence}`,
        fix,
        group: groupId,
        clientId: last.clientId,
        time: last.time,
      });
    for (const stalls of stallsByClient(rebalances)) {
      const recent = stalls.filter(({ time }) => nowMs - time < STALL_WINDOW_MS);
      if (recent.length < LOOP_STALLS) continue;
      const last = recent.at(-1)!;
      const evidence = `It dropped a running member ${count(recent.length, 'time')} in ${seconds(recent[0]!, last)}. The last time, ${describeCause(last)}.`;
      yield loop(last, evidence, stallFix(last));
    }

    // Other protocols, such as Kafka Connect's, rejoin whenever their work changes.
    if (view.stateMachineFor(groupId)?.get(groupId)?.protocolType !== 'consumer') continue;
    const recent = rebalances.filter(({ startedAt }) => nowMs - startedAt < REJOIN_WINDOW_MS);
    const rejoins = recent
      .slice(recent.findLastIndex((each) => !isOnlyRejoin(each)) + 1)
      .map(({ causes }) => causes[0]!);
    if (rejoins.length < LOOP_REJOINS) continue;
    const last = rejoins.at(-1)!;
    const reason = last.reason === null ? '' : `, with the reason ${quote(last.reason)}`;
    yield loop(
      last,
      `Its members asked for ${rejoins.length} rebalances in ${seconds(rejoins[0]!, last)}, although no member, subscription or topic had changed. The last was ${memberName(last)}${reason}.`,
      "Look in that client's log for why it joins again, and check its assignor and its calls of subscribe() and enforceRebalance().",
    );
  }
}

const SHARED_INSTANCE_ID_FIX = 'Give each running consumer a group.instance.id of its own.';

/** The fixes for the errors with which a consumer cannot join or stay, however often it tries. */
const REFUSAL_FIXES: Readonly<Record<string, string>> = {
  INCONSISTENT_GROUP_PROTOCOL:
    'Give each app a group id of its own, or give all members a common assignor. kafkajs names its assignor differently from other clients.',
  INVALID_SESSION_TIMEOUT: "Choose a session timeout in that range, or change the broker's limits.",
  GROUP_MAX_SIZE_REACHED: "Run fewer consumers, or raise the broker's limit.",
  FENCED_INSTANCE_ID: SHARED_INSTANCE_ID_FIX,
  UNRELEASED_INSTANCE_ID: `${SHARED_INSTANCE_ID_FIX} If the earlier process has ended, evict it.`,
  UNSUPPORTED_ASSIGNOR: 'Set group.remote.assignor to one of group.consumer.assignors.',
  STREAMS_INVALID_TOPOLOGY: 'Correct the topology.',
};

/** A heartbeat or a JoinGroup is refused with such a reason if a group of another type has its group id. */
const OTHER_TYPE_REASON = /is (not )?a (share|streams) group/;

export function* refusedMembers({ activity }: Sources): Generator<Finding> {
  const latest = new Map<string, Finding>();
  for (const { api, error, reason, group, clientId, isInjected, time } of activity.entries({
    errorsOnly: true,
  })) {
    const isOtherType = /Heartbeat$|^JoinGroup$/.test(api ?? '') && OTHER_TYPE_REASON.test(reason ?? '');
    const fix = isOtherType ? 'Give each app a group id of its own.' : REFUSAL_FIXES[error!];
    if (fix === undefined || group === null || isInjected) continue;
    const client = memberName({ clientId, groupInstanceId: null });
    const evidence = `Group ${quote(group)} refused ${client} with ${error}${reason ? `: ${reason.replace(/\.$/, '')}` : ''}.`;
    const finding = createFinding({ code: 'member-refused', evidence, fix, group, clientId, time });
    latest.set(JSON.stringify([group, clientId, error]), finding);
  }
  yield* latest.values();
}
