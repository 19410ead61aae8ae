/**
 * Runs the test kit's share consumers: their joins, their heartbeats and their waits for records. Each step takes its turn
 * in the kit's queue of calls, and other calls run between the steps of a wait.
 */
import { groupBy } from '../admin/group-by.ts';
import { alterGroupSettings } from '../admin/local/settings.ts';
import { readSharePartition } from '../admin/local/share-progress.ts';
import { missingTopicClause, requireTopic } from '../admin/local/topics.ts';
import { compareNames, quoteIfNeeded } from '../admin/names.ts';
import { OutageError, type View } from '../cluster/view.ts';
import type { ShareGroup } from '../coordinator/group/share/group.ts';
import { realClock, type Timer } from '../host/clock.ts';
import { UserError } from '../host/errors.ts';
import { Pacer } from '../host/pacer.ts';
import { count } from '../host/wording.ts';
import { withText } from './user-records.ts';
import type { OffsetBaseline } from './offset-baseline.ts';
import type { ServiceUnderTest } from './service-under-test.ts';
import type { MemberHandle, Subscription, Take, TakenRecord } from './share-consumer.ts';
import { ShareMember } from './share-member.ts';
import { nameOf, ShareReasons } from './share-reasons.ts';
import { createTimeoutError, firstFew, timedOut, waitForSocketCloses } from './waits.ts';

const POLL_MS = 10;
/** A first join creates two internal topics, and with `strict` it also waits for `share.assignment.interval.ms`. */
const JOIN_TIMEOUT_MS = 30_000;

export interface RunningMember extends MemberHandle {
  take(take: Take, signal?: AbortSignal): Promise<TakenRecord[]>;
}

/** Forgets the fetched records whose locks have ended before the test took them. */
function dropUnlocked(member: ShareMember, view: View): void {
  const byPartition = groupBy(member.fetched, ({ topic, partition }) => `${topic}-${partition}`);
  member.fetched = [...byPartition.values()].flatMap((records) => {
    const topic = view.image.topic(records[0]!.topic);
    const progress =
      topic && readSharePartition(member.subscription.group, topic, records[0]!.partition, view);
    if (!progress || 'reason' in progress) return [];
    const held = progress.inFlight.filter((range) => range.memberId === member.memberId);
    return records.filter(({ offset }) =>
      held.some((each) => each.firstOffset <= offset && offset <= each.lastOffset),
    );
  });
}

/** Heartbeats and opens sessions. Returns the reason if an outage prevents that. */
async function keepUp(member: ShareMember, view: View): Promise<string | undefined> {
  let reason: string | undefined;
  try {
    await member.heartbeat(view);
  } catch (error) {
    if (!(error instanceof OutageError)) throw error;
    reason = error.message.replace(/^T/, 't').replace(/\.$/, '');
  }
  await member.openSessions(view);
  return reason;
}

export class ShareMembers {
  readonly #underTest: ServiceUnderTest;
  readonly #baseline: OffsetBaseline;
  /** The open members, each with the timer of its next heartbeat. */
  readonly #open = new Map<ShareMember, Timer>();

  constructor(underTest: ServiceUnderTest, baseline: OffsetBaseline) {
    this.#underTest = underTest;
    this.#baseline = baseline;
    void underTest.ended.then(() => this.#open.forEach((timer) => timer.cancel()));
    underTest.beforeCleanStop = async (view) => {
      for (const member of this.#open.keys()) await member.disconnect(view);
      await waitForSocketCloses();
    };
  }

  /** Resolves once the group will see every record that is produced from now on. */
  async join(subscription: Subscription): Promise<RunningMember> {
    const { group, topics, config } = subscription;
    const member = new ShareMember(subscription);
    await this.#underTest.use(async (_, view) => {
      for (const name of topics) requireTopic(name, view);
      if (Object.keys(config).length > 0) await alterGroupSettings(view, group, config);
    });
    try {
      const tryJoin = (): Promise<boolean> => this.#underTest.use((_, view) => this.#tryJoin(member, view));
      for (let waitedMs = 0; !(await tryJoin()); waitedMs += POLL_MS) {
        const why = `group ${quoteIfNeeded(group)} has assigned no partition to the member; the broker's log may say why`;
        if (waitedMs >= JOIN_TIMEOUT_MS) throw timedOut(createTimeoutError(), JOIN_TIMEOUT_MS, why);
        await new Pacer(realClock).sleep(POLL_MS);
      }
    } catch (error) {
      await this.#leave(member);
      throw error;
    }
    this.#scheduleHeartbeat(member);
    return {
      memberId: member.memberId,
      take: (take, signal) => this.#take(member, take, signal),
      acknowledge: (type, records) => this.#use(member, (view) => member.acknowledge(view, type, records)),
      close: () => this.#close(member),
    };
  }

  /** A restart or a failover has unloaded the members' partitions. With `latest`, they would skip the next records. */
  async beforeProduce(view: View): Promise<void> {
    for (const member of this.#open.keys()) await member.openSessions(view);
  }

  async #tryJoin(member: ShareMember, view: View): Promise<boolean> {
    const { group: groupId, topics } = member.subscription;
    const stored = (): ShareGroup['stored'] | undefined =>
      (view.stateMachineFor(groupId)?.get(groupId) as ShareGroup | undefined)?.stored;
    // A partition is assigned at the first heartbeat after its state was initialized.
    const isInitialized =
      member.epoch > 0 &&
      topics
        .map((name) => requireTopic(name, view))
        .every(
          ({ id, partitions }) => stored()?.statePartitions.initialized.get(id)?.length === partitions.length,
        );
    await member.heartbeat(view);
    if (!isInitialized || stored()?.groupEpoch !== member.epoch) return false;
    await member.openSessions(view);
    return true;
  }

  #use<T>(member: ShareMember, work: (view: View) => Promise<T>): Promise<T> {
    return this.#underTest.use((_, view) => {
      if (this.#open.has(member)) return work(view);
      throw new UserError('OTTLA_CLOSED', 'The share consumer is closed; await the call before close().');
    });
  }

  /** The member's next call reports a refusal, so a heartbeat in the background does not. */
  #scheduleHeartbeat(member: ShareMember): void {
    const beat = (): void =>
      void this.#use(member, (view) => keepUp(member, view))
        .catch(() => {})
        .then(() => this.#open.has(member) && this.#scheduleHeartbeat(member));
    if (!this.#underTest.hasEnded) this.#open.set(member, realClock.after(member.heartbeatIntervalMs, beat));
  }

  async #take(member: ShareMember, take: Take, signal?: AbortSignal): Promise<TakenRecord[]> {
    const deadlineMs = realClock.monotonicMs() + take.timeoutMs;
    for (; ; await new Pacer(realClock).sleep(POLL_MS)) {
      const taken = await this.#use(member, async (view) => {
        signal?.throwIfAborted();
        const outage = await keepUp(member, view);
        dropUnlocked(member, view);
        while (await member.fetch(view, take.max));
        if (member.fetched.length >= take.count) return member.fetched.splice(0, take.max);
        if (realClock.monotonicMs() < deadlineMs) return undefined;
        const reasons = [outage ?? [], firstFew(this.#explain(member, view))].flat();
        const held = member.fetched.length > 0 ? ', which it keeps for its next take()' : '';
        const progress = `the member has got ${member.fetched.length} of ${count(take.count, 'record')}${held}`;
        const why =
          reasons.length > 0
            ? reasons
            : ['the group has accepted or archived every record, if there are any'];
        throw timedOut(createTimeoutError(), take.timeoutMs, [progress, ...why].join('; '));
      });
      if (!taken) continue;
      taken.sort(
        (a, b) => compareNames(a.topic, b.topic) || a.partition - b.partition || a.offset - b.offset,
      );
      return take.encoding === 'buffer' ? taken : taken.map(withText);
    }
  }

  *#explain(member: ShareMember, view: View): Generator<string> {
    const { group, topics } = member.subscription;
    const reasons = new ShareReasons(group, view, this.#baseline);
    for (const name of topics) if (!view.image.topic(name)) yield missingTopicClause(name, view);
    yield* reasons.ofPartitions(topics, (progress) => reasons.skipped(progress));
    yield* member.problems;
    yield* reasons.ofPartitions(topics, (progress) => {
      const { topic, partition, settings, leader } = progress;
      const unfinished = reasons.unfinished(progress, member.memberId);
      if (unfinished && !member.isAssigned(topic, partition.index))
        return `${nameOf(progress)} has records left, but is assigned only to other members`;
      if (leader?.sharePartition && !leader.canAcquire(settings))
        return `${nameOf(progress)} has reached share.partition.max.record.locks (${settings.maxRecordLocks}), so acknowledge its oldest records first`;
      if (
        !unfinished &&
        settings.isolation === 'TXN_COMMITTED' &&
        partition.lastStableOffset < partition.highWatermark
      )
        return `an open transaction holds back ${nameOf(progress)} from offset ${partition.lastStableOffset}`;
      return unfinished;
    });
  }

  #close(member: ShareMember): Promise<void> {
    return this.#leave(member, () => (this.#open.get(member)?.cancel(), this.#open.delete(member)));
  }

  /** Does nothing once the broker is closed, so that the order of a test's clean-up does not matter. */
  async #leave(member: ShareMember, isOpen = (): boolean => true): Promise<void> {
    try {
      await this.#underTest.change((_, view) => (isOpen() ? member.close(view) : undefined));
    } catch (error) {
      if (!this.#underTest.hasEnded) throw error;
    }
  }
}
