/**
 * Finds a group that started after the records that it was meant to read. A group without a committed offset starts at
 * the end by default, and a consumer that tails a topic does that on purpose. So skipped records alone are no finding.
 * One of two further signs must show a mistake:
 *
 * - The consumer came first. It had asked to join before any of the topic's records was written, and still missed some.
 * - All the topic's records were written just before the group started, nobody has read them, and the group has had
 *   nothing else.
 *
 * Neither sign counts if the app shows that it wants only new records: it seeks there itself, or its group id is made for
 * one run, so that it can never continue from a commit.
 */
import { committedOffset } from '../../admin/local/group-offsets.ts';
import { readCommitted } from '../../admin/local/records.ts';
import { isOwnCommand } from '../../client/client-ids.ts';
import { quote } from '../../host/wording.ts';
import type { Topic } from '../../metadata/image.ts';
import type { Partition } from '../../replica/partition.ts';
import { partitionName } from '../../storage/names.ts';
import { lastRecordBefore, type TopicStart } from '../groups/histories.ts';
import type { Finding, RecordWriter } from '../types.ts';
import { createFinding, type Sources } from './finding.ts';

/** An app that a test starts after writing its input has fetched within this time, even on the JVM. */
const JUST_BEFORE_MS = 30_000;
/** Matches a UUID, a date in milliseconds, and the group ids that Kafka's console consumer makes up. */
const GROUP_ID_OF_ONE_RUN = /[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}|\d{13}|^console-consumer-\d+$/i;
/** This is the default group of Kafka's console share consumer. */
const CONSOLE_SHARE_GROUP = 'console-share-consumer';

const WORDS = {
  consumer: {
    group: 'Group',
    offset: 'committed offset',
    fix: 'Read from the beginning (auto.offset.reset=earliest, or fromBeginning in kafkajs)',
  },
  share: {
    group: 'Share group',
    offset: 'start offset',
    fix: "Set share.auto.offset.reset=earliest in the group's settings on the broker, before its first member joins",
  },
};

interface Skip {
  readonly partition: Partition;
  readonly startOffset: number;
  /** The offset of the last record that the group skipped. */
  readonly lastOffset: number;
}

class GroupStart {
  readonly #groupId: string;
  readonly #topic: Topic;
  readonly #start: TopicStart;
  readonly #evidence: Sources;
  readonly #partitions: Partition[];

  constructor(groupId: string, topic: Topic, start: TopicStart, evidence: Sources) {
    this.#groupId = groupId;
    this.#topic = topic;
    this.#start = start;
    this.#evidence = evidence;
    this.#partitions = evidence.view.leaderReplicas(topic);
  }

  finding(type: keyof typeof WORDS): Finding | undefined {
    const skips = this.#skips();
    const [skip] = skips;
    if (!skip) return undefined;
    const cameFirst = this.#cameFirst();
    const isMissed =
      cameFirst ||
      (skips.every((each) => this.#isJustBefore(each)) &&
        !this.#hasLaterRecords() &&
        !this.#isReadByOthers(skip));
    if (!isMissed) return undefined;
    const name = partitionName({ topic: this.#topic.name, index: skip.partition.index });
    const sign = cameFirst
      ? 'which was written while the group was joining'
      : 'which had just been written. Nobody has read that record, and the group has received no records';
    return createFinding({
      code: 'group-started-late',
      evidence: `${WORDS[type].group} ${quote(this.#groupId)} had no ${WORDS[type].offset}, and started at offset ${skip.startOffset} of ${name}. It skipped the record at ${skip.lastOffset}, ${sign}.`,
      fix: `${WORDS[type].fix}, or write only after waitForGroup() has resolved.`,
      topics: [this.#topic.name],
      group: this.#groupId,
      time: this.#start.time,
    });
  }

  #skips(): Skip[] {
    return this.#partitions.flatMap((partition) => {
      const startOffset = this.#start.offsets.get(partition.index) ?? 0;
      const lastOffset = lastRecordBefore(partition, this.#firstOffset(partition), startOffset);
      // A commit below the start shows that the group's offsets have been reset since.
      const isReset = (this.#committed(this.#groupId, partition) ?? Infinity) < startOffset;
      return lastOffset === undefined || isReset ? [] : { partition, startOffset, lastOffset };
    });
  }

  #cameFirst(): boolean {
    const causes = this.#evidence.activity.groups.timelines
      .rebalances(this.#groupId)
      .flatMap((each) => each.causes);
    const subscribed = causes.findLast(
      ({ kind, time }) => time <= this.#start.time && (kind === 'joined' || kind === 'subscription-changed'),
    );
    return this.#partitions.every((partition) => {
      const [first] = readCommitted(partition, this.#firstOffset(partition));
      return !first || (this.#writer(partition, first.offset)?.time ?? 0) > (subscribed?.time ?? Infinity);
    });
  }

  /** Whether even the partition's first record had just been written. */
  #isJustBefore({ partition }: Skip): boolean {
    const [first] = readCommitted(partition, this.#firstOffset(partition));
    const writer = first && this.#writer(partition, first.offset);
    if (!writer || writer.source === 'start') return false;
    // The run of offsets may have begun with records that `clear()` has hidden.
    const writtenAt = writer.firstOffset === first.offset ? writer.time : writer.lastTime;
    return this.#start.time - writtenAt < JUST_BEFORE_MS;
  }

  #hasLaterRecords(): boolean {
    return this.#partitions.some((partition) => {
      const from = this.#start.offsets.get(partition.index) ?? this.#committed(this.#groupId, partition);
      return from !== null && !readCommitted(partition, from).next().done;
    });
  }

  #isReadByOthers({ partition, lastOffset }: Skip): boolean {
    const { view, activity } = this.#evidence;
    const hasPassed = (groupId: string): boolean =>
      groupId !== this.#groupId &&
      (this.#committed(groupId, partition) ?? 0) > lastOffset &&
      (activity.groups.consumers.histories
        .get(groupId)
        ?.starts.get(this.#topic.id)
        ?.offsets.get(partition.index) ?? 0) <= lastOffset;
    // Connections count their reads for a whole topic. After a clear(), those may be reads of earlier records.
    const isFetched =
      this.#firstOffset(partition) === 0 &&
      activity
        .connections()
        .some(
          ({ clientId, reads }) =>
            !isOwnCommand(clientId) &&
            reads.some(({ topic, records }) => topic === this.#topic.name && records > 0),
        );
    return isFetched || view.groupIds().some(hasPassed);
  }

  #firstOffset(partition: Partition): number {
    return this.#evidence.firstOffset(this.#topic, partition);
  }

  #committed(groupId: string, { index }: Partition): number | null {
    return committedOffset(groupId, this.#topic, index, this.#evidence.view);
  }

  #writer({ index }: Partition, offset: number): RecordWriter | undefined {
    const { activity, view } = this.#evidence;
    return activity.writerOf(this.#topic.name, index, offset, view);
  }
}

export function* lateStarts(evidence: Sources): Generator<Finding> {
  for (const { groupId, starts } of evidence.activity.groups.consumers.histories.all()) {
    if (GROUP_ID_OF_ONE_RUN.test(groupId)) continue;
    for (const [topicId, start] of starts) {
      if (!start.isCertain || start.isSought) continue;
      const topic = evidence.view.image.topicById(topicId);
      const finding = topic && new GroupStart(groupId, topic, start, evidence).finding('consumer');
      if (finding) yield finding;
    }
  }
}

export function* lateShareStarts(evidence: Sources): Generator<Finding> {
  const starts = new Map<string, { groupId: string; topic: Topic; start: TopicStart }>();
  for (const { groupId, topicId, partition, offset, time } of evidence.activity.shares.latestStarts()) {
    const topic = evidence.view.image.topicById(topicId);
    if (!topic || GROUP_ID_OF_ONE_RUN.test(groupId) || groupId === CONSOLE_SHARE_GROUP) continue;
    const key = `${topicId} ${groupId}`;
    if (!starts.has(key))
      starts.set(key, {
        groupId,
        topic,
        start: { time, offsets: new Map(), isCertain: true, isSought: false },
      });
    starts.get(key)!.start.offsets.set(partition, offset);
  }
  for (const { groupId, topic, start } of starts.values()) {
    const finding = new GroupStart(groupId, topic, start, evidence).finding('share');
    if (finding) yield finding;
  }
}
