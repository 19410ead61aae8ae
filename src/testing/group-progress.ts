import { type Outage, throwOnOutage, type View } from '../cluster/view.ts';
import { closestName, count, quote } from '../host/wording.ts';
import type { Topic } from '../metadata/image.ts';
import type { Partition } from '../replica/partition.ts';
import { partitionName } from '../storage/names.ts';
import type { GroupActivity } from '../activity/groups/group-activity.ts';
import { lastRecordBefore } from '../activity/groups/histories.ts';
import { partitionOwners } from '../admin/groups.ts';
import { nonNegativeLag, partitionLag } from '../admin/lag.ts';
import { committedOffset, committedTopics } from '../admin/local/group-offsets.ts';
import { describeGroup, disconnectedMemberCount, type LocalGroupDescription } from '../admin/local/groups.ts';
import { readCommitted } from '../admin/local/records.ts';
import { shareTopics } from '../admin/local/share-progress.ts';
import { whyNotReady } from '../admin/local/streams-status.ts';
import { listNames, quoteIfNeeded } from '../admin/names.ts';
import { becauseOfLastRebalance, disconnectedMemberIds, waitsFor } from './member-reasons.ts';
import type { OffsetBaseline } from './offset-baseline.ts';
import { ShareReasons } from './share-reasons.ts';
import type { TopicMismatchDetector } from './topic-mismatch.ts';
import type { GroupOffset, GroupWait } from './types.ts';

/**
 * Each reason is a clause for an error message. Reasons are computed lazily, because the first one is enough to show
 * that a wait is not over.
 */
type Reasons = Generator<string>;

export interface ProgressSources {
  readonly groups: GroupActivity;
  readonly baseline: OffsetBaseline;
  readonly mismatches: TopicMismatchDetector;
  /** Checks the pending waits again, after a change that no request announces. */
  readonly recheck: () => void;
}

/** The protocol types of the groups whose members read records, unlike those of Kafka Connect. */
const READING_PROTOCOLS: ReadonlySet<string> = new Set(['consumer', 'share', 'streams']);

/**
 * Decides whether a group has reached the state that `waitForGroup` waits for, and explains why not. An
 * instance shows one moment, so a new one is created for each check.
 */
export class GroupProgress {
  readonly #groupId: string;
  readonly #name: string;
  readonly #view: View;
  readonly #groups: GroupActivity;
  readonly #baseline: OffsetBaseline;
  readonly #sources: ProgressSources;
  readonly #share: ShareReasons | undefined;
  readonly #group: LocalGroupDescription | undefined;
  #disconnected: ReadonlySet<string> | undefined;
  #owners: ReturnType<typeof partitionOwners> | undefined;

  constructor(groupId: string, view: View, sources: ProgressSources) {
    this.#groupId = groupId;
    this.#name = quoteIfNeeded(groupId);
    this.#view = view;
    this.#sources = sources;
    this.#groups = sources.groups;
    this.#baseline = sources.baseline;
    this.#group = describeGroup(groupId, view);
    this.#share =
      this.#group?.type === 'share' ? new ShareReasons(groupId, view, sources.baseline) : undefined;
  }

  offsets(): GroupOffset[] {
    const topicNames = [...this.#topicsRead(), ...this.#topicsCommitted()];
    throwOnOutage(this.#outages(topicNames));
    if (this.#share) return this.#share.offsets();
    return this.#leaderPartitions(topicNames).map(({ topic, partition }) => {
      const { index, highWatermark: end, log } = partition;
      const committed = this.#committedOffset(topic, partition);
      // Before the group's first commit, the test kit counts the whole log as lag, unlike kafka-consumer-groups.sh.
      const lag = partitionLag({ topic: topic.name, index }, Math.max(committed ?? 0, log.startOffset), end);
      return { topic: topic.name, partition: index, committed, end, lag: nonNegativeLag(lag) };
    });
  }

  /** Yields the reasons why the wait is not over. If it yields nothing, the wait is over. */
  *unmetConditions({ until, members: wanted }: GroupWait): Reasons {
    const found = this.#group;
    const group = `group ${this.#name}`;
    const outages = this.#outages(until === 'empty' ? [] : this.#topicsRead());
    if (outages.length > 0) return yield* outages.map(({ reason }) => reason);
    if (until === 'empty' && found) return yield* this.#remainingMemberReasons(found);
    // Consumers that assign partitions to themselves commit offsets without joining the group.
    const onlyCommits = found?.protocolType === '';
    if (!found || (onlyCommits && (until !== 'caught-up' || this.#seemsMistyped()))) {
      const others = this.#otherGroupIds();
      return yield `${group} never joined; groups seen: ${listNames(this.#groupId, others)}`;
    }
    const { state, protocolType, members } = found;
    if (!READING_PROTOCOLS.has(protocolType) && !onlyCommits)
      return yield `${group} has the protocol type ${quoteIfNeeded(protocolType)}, so it is not a group of consumers`;
    if (wanted !== undefined && members.length !== wanted)
      return yield `${group} has ${count(members.length, 'member')}, and not ${wanted}${waitsFor(this.#groupId, this.#view)}`;
    if (state === 'Empty' && until !== 'caught-up')
      return yield `${group} has no member now${becauseOfLastRebalance(this.#groupId, this.#groups.timelines)}`;
    const delay = `group.${found.type === 'streams' ? 'streams.' : ''}initial.rebalance.delay.ms`;
    if (found.isInInitialDelay && state !== 'NotReady')
      return yield `${group} is waiting out ${delay}; lower that, or raise timeoutMs`;
    if (state !== 'Empty' && state !== 'Stable') return yield this.#rebalancingReason(found);
    if (state === 'Empty' && this.#leaderPartitions(this.#topicsRead()).length === 0)
      return yield `${group} has no member now, and no commit that shows what it reads`;
    if (state === 'Stable' && members.every(({ partitions }) => partitions.length === 0))
      return yield (
        this.#mismatchReason() ?? `${group} was assigned no partition; check that its topics exist`
      );
    const { recheck } = this.#sources;
    if (until !== 'caught-up')
      return yield* this.#share?.notConsuming(found.subscribed, recheck) ?? this.#unfetchedReasons(found);
    yield* this.#share?.notCaughtUp(this.#topicsRead(), recheck) ?? this.#unreadReasons();
    const mismatch = this.#mismatchReason();
    if (mismatch) yield mismatch;
  }

  /** Explains a timeout: a member that has no connection may be what blocks the group. */
  *disconnectedMemberHints(): Reasons {
    const size = disconnectedMemberCount(this.#groupId, this.#view);
    if (size === 0) return;
    const its = size === 1 ? 'its process has' : 'their processes have';
    yield `group ${this.#name} keeps ${count(size, 'member')} with no connection until the session times out; if ${its} ended, call evict(${quote(this.#groupId)})`;
  }

  /**
   * Explains a timeout of `waitForRecords`. This group's app may be the one that should have written the
   * records, so this yields signs that the group has not processed its input.
   */
  *likelyCauses(): Reasons {
    if (!this.#group?.members.length || !READING_PROTOCOLS.has(this.#group.protocolType)) return;
    if (this.#group.state !== 'Stable') yield this.#rebalancingReason(this.#group);
    yield* this.disconnectedMemberHints();
    const mismatch = this.#mismatchReason();
    if (mismatch) yield mismatch;
    if (this.#share) return yield* this.#share.notCaughtUp(this.#topicsRead());
    for (const { topic, partition } of this.#leaderPartitions(this.#topicsRead())) {
      const reason = this.#skippedReason(topic, partition) ?? this.#behindReason(topic, partition);
      if (reason) yield reason + this.#retriesHint(topic, partition);
    }
  }

  #rebalancingReason({ state, members }: LocalGroupDescription): string {
    const notReady = whyNotReady(this.#groupId, this.#view);
    if (notReady) return `group ${this.#name} is not ready: ${notReady.replace(/\.$/, '')}`;
    const why = becauseOfLastRebalance(this.#groupId, this.#groups.timelines);
    return `group ${this.#name} is still rebalancing (${state}) with ${count(members.length, 'member')}${why}${waitsFor(this.#groupId, this.#view)}`;
  }

  #isDisconnected(memberId: string | undefined): boolean {
    this.#disconnected ??= disconnectedMemberIds(this.#groupId, this.#view);
    return memberId !== undefined && this.#disconnected.has(memberId);
  }

  #otherGroupIds(): string[] {
    return this.#view.groupIds().filter((each) => each !== this.#groupId);
  }

  /**
   * Whether the group id looks like a typing mistake. That is so if another group has nearly the same id, and this
   * group has committed no offset above 0, as when only a tool has set its offsets.
   */
  #seemsMistyped(): boolean {
    const partitions = this.#leaderPartitions([...this.#topicsCommitted()]);
    if (partitions.some(({ topic, partition }) => this.#committedOffset(topic, partition))) return false;
    return closestName(this.#groupId, this.#otherGroupIds()) !== undefined;
  }

  #mismatchReason(): string | undefined {
    const view = this.#view;
    const topicsReadBy = (groupId: string): string[] =>
      new GroupProgress(groupId, view, this.#sources).#topicsRead();
    const readByAnyone = (): Set<string> => new Set(view.groupIds().flatMap(topicsReadBy));
    return this.#sources.mismatches.find(this.#name, this.#topicsRead(), readByAnyone, view);
  }

  *#remainingMemberReasons({ members }: LocalGroupDescription): Reasons {
    if (members.length === 0) return;
    const clients = listNames('', [...new Set(members.map(({ clientId }) => clientId))]);
    yield `group ${this.#name} still has ${count(members.length, 'member')}, with the client id ${clients}`;
  }

  *#unfetchedReasons({ members }: LocalGroupDescription): Reasons {
    for (const member of members) {
      const left = member.partitions.filter(
        (each) => !this.#groups.consumers.hasFetched(this.#groupId, member, each),
      );
      if (left.length === 0) continue;
      const names = listNames('', left.map(partitionName));
      const client = `client ${quoteIfNeeded(member.clientId)} of group ${this.#name}`;
      yield this.#isDisconnected(member.memberId)
        ? `${client} has lost its connection, so it does not fetch ${names}`
        : `${client} has not fetched ${names} since its assignment; it may be paused`;
    }
  }

  *#unreadReasons(): Reasons {
    // Clients commit every 5 s by default, so the test kit's default timeout can expire before the next commit.
    let hint =
      '; a client may commit only every 5 s, unless you lower its interval (auto.commit.interval.ms in Java and librdkafka)';
    if (this.#group?.type === 'streams')
      hint = '; Kafka Streams may commit only every 30 s, unless commit.interval.ms is lowered';
    const { downNodeIds } = this.#view;
    if (downNodeIds.length > 0)
      hint += `; if node ${downNodeIds.join(' or ')} was its coordinator, kafkajs commits nothing for up to a minute, unless that node is started again`;
    for (const { topic, partition } of this.#leaderPartitions(this.#topicsRead())) {
      const behind = this.#behindReason(topic, partition);
      if (!behind) continue;
      const skipped =
        this.#committedOffset(topic, partition) === null && this.#skippedReason(topic, partition);
      const retries = this.#retriesHint(topic, partition);
      if (skipped) yield skipped;
      else if (this.#group?.state !== 'Stable' || this.#isUnassigned(topic, partition)) yield behind;
      else if (this.#isDisconnected(this.#owner(topic, partition)))
        yield `${behind}, and the member that reads it has lost its connection`;
      else if (retries) yield behind + retries;
      else {
        yield behind + hint;
        hint = '';
      }
    }
  }

  /** kafkajs fetches a record again when its handler has thrown. Any client may do so once, after a rebalance. */
  #retriesHint(topic: Topic, partition: Partition): string {
    const ownerId = this.#owner(topic, partition);
    const owner = this.#group?.members.find(({ memberId }) => memberId === ownerId);
    const place = { topic: topic.name, index: partition.index };
    const tries = owner ? this.#groups.consumers.fetchTries(this.#groupId, owner, place) : 0;
    return tries < 3
      ? ''
      : `; its client has fetched the same records ${tries} times, so its handler may be failing`;
  }

  #committedOffset(topic: Topic, { index }: Partition): number | null {
    return committedOffset(this.#groupId, topic, index, this.#view);
  }

  /**
   * Returns a reason if the partition has a record at or after the group's committed offset, and undefined
   * otherwise. Transaction markers and aborted records do not count.
   */
  #behindReason(topic: Topic, partition: Partition): string | undefined {
    const committed = this.#committedOffset(topic, partition);
    const [unread] = readCommitted(
      partition,
      Math.max(committed ?? 0, this.#baseline.startOffset(topic, partition)),
    );
    if (!unread) return undefined;
    const name = partitionName({ topic: topic.name, index: partition.index });
    if (this.#isUnassigned(topic, partition))
      return `${this.#name} has assigned ${name} to no member, so its clients may not know of it yet; create it before they join`;
    const has = committed === null ? 'nothing' : `offset ${committed}`;
    return `${this.#name} has committed ${has} in ${name}, which ends at ${partition.highWatermark}`;
  }

  #isUnassigned(topic: Topic, partition: Partition): boolean {
    return this.#group?.state === 'Stable' && this.#owner(topic, partition) === undefined;
  }

  /** Returns the id of the member to which the partition is assigned. */
  #owner({ name }: Topic, { index }: Partition): string | undefined {
    this.#owners ??= this.#group && partitionOwners(this.#group);
    return this.#owners?.get(name)?.get(index);
  }

  /**
   * Returns a reason if the group has skipped a record, because its first fetch in the partition was at a later offset.
   */
  #skippedReason(topic: Topic, partition: Partition): string | undefined {
    const name = partitionName({ topic: topic.name, index: partition.index });
    const { starts } = this.#groups.consumers.histories.get(this.#groupId) ?? {};
    const start = starts?.get(topic.id)?.offsets.get(partition.index) ?? 0;
    const last = lastRecordBefore(partition, this.#baseline.startOffset(topic, partition), start);
    if (last === undefined) return undefined;
    return `${this.#name} started at offset ${start} of ${name}, after the record at ${last}; read from the beginning or wait for 'consuming' first`;
  }

  /**
   * Returns the topics that the group reads. For a stable group these are its members' topics. Otherwise they
   * are the topics of its last assignments or, if it had none, the topics that it has committed in.
   */
  #topicsRead(): string[] {
    if (this.#share && this.#group?.state === 'Empty')
      return shareTopics(this.#groupId, this.#view).map(({ name }) => name);
    if (this.#group?.state === 'Stable') {
      const { members, subscribed } = this.#group;
      return [...subscribed, ...members.flatMap(({ partitions }) => partitions.map(({ topic }) => topic))];
    }
    return [...(this.#groups.consumers.histories.get(this.#groupId)?.topics ?? this.#topicsCommitted())];
  }

  #topicsCommitted(): Iterable<string> {
    return committedTopics(this.#groupId, this.#view);
  }

  #outages(topicNames: readonly string[]): Outage[] {
    const coordinatorOutage = this.#view.coordinatorOutage(this.#groupId);
    if (coordinatorOutage)
      return [
        {
          ...coordinatorOutage,
          reason: `group ${this.#name} waits for its coordinator, since ${coordinatorOutage.reason}`,
        },
      ];
    return this.#existingTopics(topicNames).flatMap((topic) => this.#view.outages(topic));
  }

  #existingTopics(names: readonly string[]): Topic[] {
    return [...new Set(this.#group ? names : [])]
      .sort()
      .flatMap((name) => this.#view.image.topic(name) ?? []);
  }

  #leaderPartitions(topicNames: readonly string[]): { topic: Topic; partition: Partition }[] {
    return this.#existingTopics(topicNames).flatMap((topic) =>
      this.#view.leaderReplicas(topic).map((partition) => ({ topic, partition })),
    );
  }
}
