import { type Outage, refuseOutages, type View } from '../cluster/view.ts';
import { closestName, quote } from '../host/wording.ts';
import type { Topic } from '../metadata/image.ts';
import type { Partition } from '../replica/partition.ts';
import { partitionName } from '../storage/names.ts';
import type { Consumers } from './consumers.ts';
import { partitionOwners } from '../admin/groups.ts';
import { nonNegativeLag, partitionLag } from '../admin/lag.ts';
import { committedOffset, committedTopics } from '../admin/local/group-offsets.ts';
import { describeGroup, disconnectedMemberCount, type LocalGroupDescription } from '../admin/local/groups.ts';
import { readCommitted } from '../admin/local/records.ts';
import { listNames, quoteIfNeeded } from '../admin/names.ts';
import type { Horizon } from './records.ts';
import type { TopicMismatches } from './topic-mismatch.ts';
import type { GroupOffset, GroupWait } from './types.ts';

/** Each is a clause for a message. They are worked out one by one, since a check needs only the first. */
type Reasons = Generator<string>;

/** How far a group has come at this moment, and if it is not there yet, why. */
export class GroupProgress {
  readonly #groupId: string;
  readonly #name: string;
  readonly #view: View;
  readonly #consumers: Consumers;
  readonly #horizon: Horizon;
  readonly #mismatches: TopicMismatches;
  readonly #group: LocalGroupDescription | undefined;
  #owners: ReturnType<typeof partitionOwners> | undefined;

  constructor(
    groupId: string,
    view: View,
    consumers: Consumers,
    horizon: Horizon,
    mismatches: TopicMismatches,
  ) {
    this.#mismatches = mismatches;
    this.#groupId = groupId;
    this.#name = quoteIfNeeded(groupId);
    this.#view = view;
    this.#consumers = consumers;
    this.#horizon = horizon;
    this.#group = describeGroup(groupId, view);
  }

  offsets(): GroupOffset[] {
    const topicNames = [...this.#topicsRead(), ...this.#topicsCommitted()];
    refuseOutages(this.#outages(topicNames));
    return this.#partitionsOf(topicNames).map(({ topic, partition }) => {
      const { index, highWatermark: end, log } = partition;
      const committed = this.#committedIn(topic, partition);
      // Unlike Kafka's tool, the kit counts the whole log as lag until the group's first commit.
      const lag = partitionLag({ topic: topic.name, index }, committed ?? log.startOffset, end);
      return { topic: topic.name, partition: index, committed, end, lag: nonNegativeLag(lag) };
    });
  }

  /** None if the wait is over. */
  *shortfalls({ until, members: wanted }: GroupWait): Reasons {
    const found = this.#group;
    const group = `group ${this.#name}`;
    const outages = this.#outages(this.#topicsRead());
    if (outages.length > 0) return yield* outages.map(({ reason }) => reason);
    // Consumers that assign their own partitions commit without joining.
    const onlyCommits = found?.protocolType === '';
    if (!found || (onlyCommits && (until !== 'caught-up' || this.#seemsMistyped()))) {
      const others = this.#otherGroupIds();
      return yield `${group} never joined; groups seen: ${listNames(this.#groupId, others)}`;
    }
    const { state, protocolType, members } = found;
    if (protocolType !== 'consumer' && !onlyCommits)
      return yield `${group} is of type ${quoteIfNeeded(protocolType)}, and no group of consumers`;
    const count = `${members.length} member${members.length === 1 ? '' : 's'}`;
    if (wanted !== undefined && members.length !== wanted)
      return yield `${group} has ${count}, and not ${wanted}`;
    if (state === 'Empty' && until !== 'caught-up') return yield `${group} has no member now`;
    if (found.isInInitialDelay)
      return yield `${group} is waiting out group.initial.rebalance.delay.ms; lower that, or raise timeoutMs`;
    if (state !== 'Empty' && state !== 'Stable')
      return yield `${group} is still rebalancing (${state}) with ${count}; one may be busy, or gone without leaving`;
    if (state === 'Empty' && this.#partitionsOf(this.#topicsRead()).length === 0)
      return yield `${group} has no member now, and no commit that shows what it reads`;
    if (state === 'Stable' && members.every(({ partitions }) => partitions.length === 0))
      return yield this.#mismatch() ?? `${group} was assigned no partition; check that its topics exist`;
    if (until !== 'caught-up') return yield* this.#unfetched(found);
    yield* this.#unread();
    const mismatch = this.#mismatch();
    if (mismatch) yield mismatch;
  }

  /** For a wait that has timed out. A member without a connection may be what holds the group up. */
  *absences(): Reasons {
    const count = disconnectedMemberCount(this.#groupId, this.#view);
    if (count === 0) return;
    const [members, its] =
      count === 1 ? ['1 member', 'its process has'] : [`${count} members`, 'their processes have'];
    yield `group ${this.#name} keeps ${members} with no connection until the session times out; if ${its} ended, call evict(${quote(this.#groupId)})`;
  }

  /** For a wait on the records that this group's app may have been meant to write. */
  *suspicions(): Reasons {
    if (!this.#group?.members.length || this.#group.protocolType !== 'consumer') return;
    yield* this.absences();
    const mismatch = this.#mismatch();
    if (mismatch) yield mismatch;
    for (const { topic, partition } of this.#partitionsOf(this.#topicsRead())) {
      const reason = this.#skippedIn(topic, partition) ?? this.#behindIn(topic, partition);
      if (reason) yield reason;
    }
  }

  #otherGroupIds(): string[] {
    return this.#view.groupIds().filter((each) => each !== this.#groupId);
  }

  /** Its commits show no record read, as when a tool has made them, and there is a group of nearly the same name. */
  #seemsMistyped(): boolean {
    const partitions = this.#partitionsOf([...this.#topicsCommitted()]);
    if (partitions.some(({ topic, partition }) => this.#committedIn(topic, partition))) return false;
    return closestName(this.#groupId, this.#otherGroupIds()) !== undefined;
  }

  #mismatch(): string | undefined {
    const view = this.#view;
    const topicsOf = (groupId: string): string[] =>
      new GroupProgress(groupId, view, this.#consumers, this.#horizon, this.#mismatches).#topicsRead();
    const readByAnyone = (): Set<string> => new Set(view.groupIds().flatMap(topicsOf));
    return this.#mismatches.find(this.#name, this.#topicsRead(), readByAnyone, view);
  }

  *#unfetched({ members }: LocalGroupDescription): Reasons {
    for (const member of members) {
      const left = member.partitions.filter(
        (each) => !this.#consumers.hasFetched(this.#groupId, member, each),
      );
      if (left.length === 0) continue;
      const names = listNames('', left.map(partitionName));
      yield `client ${quoteIfNeeded(member.clientId)} of group ${this.#name} has not fetched ${names} since its assignment; it may be paused`;
    }
  }

  *#unread(): Reasons {
    // That default is longer than the default wait.
    let hint = '; a client may commit only every 5 s, unless auto.commit.interval.ms is lowered';
    const { downIds } = this.#view;
    if (downIds.length > 0)
      hint += `; if node ${downIds.join(' or ')} was its coordinator, kafkajs commits nothing for up to a minute, unless that is started again`;
    for (const { topic, partition } of this.#partitionsOf(this.#topicsRead())) {
      const behind = this.#behindIn(topic, partition);
      if (!behind) continue;
      const skipped = this.#committedIn(topic, partition) === null && this.#skippedIn(topic, partition);
      if (skipped) yield skipped;
      else if (this.#group?.state !== 'Stable' || this.#isUnassigned(topic, partition)) yield behind;
      else {
        yield behind + hint;
        hint = '';
      }
    }
  }

  #committedIn(topic: Topic, { index }: Partition): number | null {
    return committedOffset(this.#groupId, topic, index, this.#view);
  }

  /** Undefined unless a record lies at or after the commit. Markers and aborted records are none. */
  #behindIn(topic: Topic, partition: Partition): string | undefined {
    const committed = this.#committedIn(topic, partition);
    const [unread] = readCommitted(partition, Math.max(committed ?? 0, this.#horizon.of(topic, partition)));
    if (!unread) return undefined;
    const name = partitionName({ topic: topic.name, index: partition.index });
    if (this.#isUnassigned(topic, partition))
      return `${this.#name} has assigned ${name} to no member, so its clients may not know of it yet; create it before they join`;
    const has = committed === null ? 'nothing' : `offset ${committed}`;
    return `${this.#name} has committed ${has} in ${name}, which ends at ${partition.highWatermark}`;
  }

  #isUnassigned({ name }: Topic, { index }: Partition): boolean {
    if (this.#group?.state !== 'Stable') return false;
    this.#owners ??= partitionOwners(this.#group);
    return !this.#owners.get(name)?.has(index);
  }

  /** Undefined unless the group began in the partition after a record that it has never read. */
  #skippedIn(topic: Topic, partition: Partition): string | undefined {
    const name = partitionName({ topic: topic.name, index: partition.index });
    const start = this.#consumers.historyOf(this.#groupId)?.starts.get(name) ?? 0;
    const first = Math.max(this.#horizon.of(topic, partition), partition.log.startOffset);
    // From ever further back, since the record just before the start is usually the one.
    for (let reach = 1, from = start; from > first; reach *= 8) {
      from = Math.max(first, start - reach);
      let last;
      for (const { offset } of readCommitted(partition, from)) {
        if (offset >= start) break;
        last = offset;
      }
      if (last !== undefined)
        return `${this.#name} started at offset ${start} of ${name}, after the record at ${last}; read from the beginning or wait for 'consuming' first`;
    }
    return undefined;
  }

  /** Of its members, or else of those that it had last, or else those that it has committed in. */
  #topicsRead(): string[] {
    if (this.#group?.state === 'Stable') {
      const { members, subscribed } = this.#group;
      return [...subscribed, ...members.flatMap(({ partitions }) => partitions.map(({ topic }) => topic))];
    }
    return [...(this.#consumers.historyOf(this.#groupId)?.topics ?? this.#topicsCommitted())];
  }

  #topicsCommitted(): Iterable<string> {
    return committedTopics(this.#groupId, this.#view);
  }

  #outages(topicNames: readonly string[]): Outage[] {
    const own = this.#view.coordinatorOutage(this.#groupId);
    if (own)
      return [{ ...own, reason: `group ${this.#name} waits for its coordinator, since ${own.reason}` }];
    return this.#topicsOf(topicNames).flatMap((topic) => this.#view.outages(topic));
  }

  #topicsOf(names: readonly string[]): Topic[] {
    return [...new Set(this.#group ? names : [])]
      .sort()
      .flatMap((name) => this.#view.image.topic(name) ?? []);
  }

  #partitionsOf(topicNames: readonly string[]): { topic: Topic; partition: Partition }[] {
    return this.#topicsOf(topicNames).flatMap((topic) =>
      this.#view.partitionsOf(topic).map((partition) => ({ topic, partition })),
    );
  }
}
