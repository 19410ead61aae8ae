/**
 * A share consumer inside the broker's process. It sends ShareGroupHeartbeat, ShareFetch and ShareAcknowledge on
 * channels of its own, so the broker treats it as any member. No request waits for records, and the caller runs one
 * method at a time, while no broker starts or stops.
 */
import type { Node } from '../api/handler.ts';
import { AcquireMode } from '../api/share-fetch/reader.ts';
import { groupBy } from '../admin/group-by.ts';
import { findCoordinator } from '../admin/local/groups.ts';
import { throwIfRefused } from '../admin/local/requests.ts';
import { requireTopic } from '../admin/local/topics.ts';
import { quoteIfNeeded } from '../admin/names.ts';
import { OutageError, throwOnOutage, type View } from '../cluster/view.ts';
import { JOIN_GROUP_MEMBER_EPOCH, LEAVE_GROUP_MEMBER_EPOCH } from '../coordinator/group/modern/member.ts';
import { realRandom } from '../host/random.ts';
import type { Topic } from '../metadata/image.ts';
import type { Channel, LocalChannel } from '../network/channel.ts';
import { ErrorCode, errorNameOf } from '../protocol/errors.ts';
import { ShareAcknowledge } from '../protocol/messages/share-acknowledge.ts';
import { type PartitionData, ShareFetch } from '../protocol/messages/share-fetch.ts';
import { ShareGroupHeartbeat } from '../protocol/messages/share-group-heartbeat.ts';
import { completeBatches } from '../protocol/records/legacy.ts';
import { randomUuid, type Uuid } from '../protocol/uuid.ts';
import { AcknowledgeType } from '../share/acknowledgements.ts';
import type { OffsetRange } from '../share/in-flight.ts';
import type { SharePartitionLeader } from '../share/leader.ts';
import { SessionEpoch } from '../share/session.ts';
import type { Acknowledgement, Place, Subscription, TakenRecord } from './share-consumer.ts';
import { toUserRecord } from './user-records.ts';

const MAX_FETCH_BYTES = 8 * 2 ** 20;
const MAX_FETCH_RECORDS = 10_000;
const { GAP, ACCEPT, RELEASE, REJECT, RENEW } = AcknowledgeType;
const TYPES = { accept: ACCEPT, release: RELEASE, reject: REJECT, renew: RENEW };
const FENCED: ReadonlySet<number> = new Set([ErrorCode.UNKNOWN_MEMBER_ID, ErrorCode.FENCED_MEMBER_EPOCH]);
const COORDINATOR_IS_AWAY: ReadonlySet<number> = new Set([
  ErrorCode.NOT_COORDINATOR,
  ErrorCode.COORDINATOR_NOT_AVAILABLE,
  ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
]);

interface Target {
  readonly topic: Topic;
  readonly index: number;
}

/** The member's channel to one broker. `epoch` is the share session's next, or undefined if there is no session. */
interface Link {
  readonly channel: Channel;
  epoch: number | undefined;
}

/** Returns the acquired records, and the acquired offsets that have no record, such as a transaction's markers. */
function readAcquired(topic: string, data: PartitionData): { records: TakenRecord[]; gaps: OffsetRange[] } {
  const [records, gaps]: [TakenRecord[], OffsetRange[]] = [[], []];
  const batches = completeBatches(data.records).filter(({ isControl }) => !isControl);
  for (const { firstOffset, lastOffset, deliveryCount } of data.acquiredRecords) {
    const last = Number(lastOffset);
    let next = Number(firstOffset);
    for (const batch of batches) {
      if (batch.lastOffset < next || batch.baseOffset > last) continue;
      for (const record of batch.records()) {
        if (record.offset < next || record.offset > last) continue;
        if (record.offset > next) gaps.push({ firstOffset: next, lastOffset: record.offset - 1 });
        records.push({ ...toUserRecord(topic, data.partitionIndex, record, 'buffer'), deliveryCount });
        next = record.offset + 1;
      }
    }
    if (next <= last) gaps.push({ firstOffset: next, lastOffset: last });
  }
  return { records, gaps };
}

export class ShareMember {
  readonly memberId = randomUuid(realRandom);
  readonly subscription: Subscription;
  /** The records that are locked for this member, and that the test has not been given yet. */
  fetched: TakenRecord[] = [];
  epoch = JOIN_GROUP_MEMBER_EPOCH;
  heartbeatIntervalMs = 5000;
  /** The errors of the latest fetch, as clauses. */
  problems: string[] = [];
  #assignment: ReadonlyMap<Uuid, ReadonlySet<number>> = new Map();
  /** A broker that has restarted is a new `Node`, and so gets a new link. */
  readonly #links = new WeakMap<Node, Link>();

  constructor(subscription: Subscription) {
    this.subscription = subscription;
  }

  isAssigned({ id }: Topic, index: number): boolean {
    return this.#assignment.get(id)?.has(index) ?? false;
  }

  /** Joins the group, or stays in it and learns of a new assignment. Throws UserError. */
  async heartbeat(view: View): Promise<void> {
    const { group: groupId, topics } = this.subscription;
    const response = await this.#link(await findCoordinator(groupId, view)).channel.call(
      ShareGroupHeartbeat,
      {
        groupId,
        memberId: this.memberId,
        memberEpoch: this.epoch,
        subscribedTopicNames: [...topics],
      },
    );
    const { errorCode, assignment } = response;
    if (FENCED.has(errorCode) && this.epoch !== JOIN_GROUP_MEMBER_EPOCH) {
      this.epoch = JOIN_GROUP_MEMBER_EPOCH;
      return this.heartbeat(view);
    }
    const group = `group ${quoteIfNeeded(groupId)}`;
    if (COORDINATOR_IS_AWAY.has(errorCode))
      throw new OutageError({
        reason: `coordinator of ${group} answers ${errorNameOf(errorCode)}`,
        isPassing: true,
      });
    const isTooOld = errorCode === ErrorCode.UNSUPPORTED_VERSION && view.forwardingNode.config.kafkaVersion;
    const tooOld = 'Share groups are off; raise the kafkaVersion option to 4.2 or later, or leave it out';
    throwIfRefused(`join ${group}`, isTooOld ? { errorCode, errorMessage: tooOld } : response);
    [this.epoch, this.heartbeatIntervalMs] = [response.memberEpoch, response.heartbeatIntervalMs];
    if (assignment)
      this.#assignment = new Map(
        assignment.topicPartitions.map((each) => [each.topicId, new Set(each.partitions)]),
      );
  }

  /**
   * Has each leader load the group's state, which fixes the start offsets. A client's first fetch does the same. This one
   * names only the partitions that are not loaded, so it acquires nothing.
   */
  async openSessions(view: View): Promise<void> {
    for (const [node, targets] of this.#byLeader(view)) {
      const find = ({ topic, index }: Target): SharePartitionLeader | undefined =>
        node.sharePartitions.manager?.find(this.subscription.group, { topicId: topic.id, partition: index });
      const unloaded = targets.filter((target) => !find(target));
      if (unloaded.length > 0 || this.#link(node).epoch === undefined)
        await this.#fetchFrom(node, unloaded, 1);
      for (const leader of targets.map(find)) await leader?.whenLoaded;
    }
  }

  /** Acquires records until `fetched` has `max`. Returns false if nothing was acquired. */
  async fetch(view: View, max: number): Promise<boolean> {
    let hasAcquired = false;
    this.problems = [];
    for (const [node, targets] of this.#byLeader(view)) {
      const assigned = targets.filter(({ topic, index }) => this.isAssigned(topic, index));
      const maxRecords = Math.min(max - this.fetched.length, MAX_FETCH_RECORDS);
      if (maxRecords > 0 && assigned.length > 0 && (await this.#fetchFrom(node, assigned, maxRecords)))
        hasAcquired = true;
    }
    return hasAcquired;
  }

  /** The records of one partition are acknowledged together or not at all. Throws UserError. */
  async acknowledge(view: View, type: Acknowledgement, records: readonly Place[]): Promise<void> {
    const parts = [...groupBy(records, ({ topic, partition }) => `${topic}-${partition}`)].map(
      ([name, own]) => {
        const target = { topic: requireTopic(own[0]!.topic, view), index: own[0]!.partition };
        throwOnOutage([view.outage(target.topic, target.index)]);
        return { name, target, offsets: [...new Set(own.map(({ offset }) => offset))].sort((a, b) => a - b) };
      },
    );
    for (const { name, target, offsets } of parts) {
      const action = `${type} records of ${name}`;
      const node = view.leaderNode(target.topic, target.index);
      if (!node) return throwIfRefused(action, { errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION });
      const ranges = offsets.map((offset) => ({ firstOffset: offset, lastOffset: offset }));
      throwIfRefused(action, await this.#sendAcknowledgement(node, target, TYPES[type], ranges));
    }
  }

  /** Releases the member's records, and leaves the group. A broker that is out of reach times the member out instead. */
  async close(view: View): Promise<void> {
    const {
      memberId,
      subscription: { group: groupId },
    } = this;
    const byLeader = this.#byLeader(view);
    for (const node of view.nodes) {
      const link = this.#links.get(node);
      if (!link) continue;
      if (link.epoch !== undefined) {
        // Closing a session releases the records of the partitions that are in it.
        await this.#fetchFrom(node, byLeader.get(node) ?? [], 0);
        await link.channel.call(ShareAcknowledge, {
          groupId,
          memberId,
          shareSessionEpoch: SessionEpoch.FINAL,
        });
      }
    }
    const coordinator = view.nodes.find(({ groups }) => groups.stateMachineFor(groupId));
    if (coordinator)
      await this.#link(coordinator).channel.call(ShareGroupHeartbeat, {
        groupId,
        memberId,
        memberEpoch: LEAVE_GROUP_MEMBER_EPOCH,
      });
    for (const node of view.nodes) this.#links.get(node)?.channel.close();
  }

  /** Closes the member's channels without a goodbye. The brokers then release its records in the background. */
  async disconnect(view: View): Promise<void> {
    for (const [node, targets] of this.#byLeader(view))
      if (this.#links.get(node)?.epoch !== undefined) await this.#fetchFrom(node, targets, 0);
    for (const node of view.nodes) {
      this.#links.get(node)?.channel.close();
      this.#links.delete(node);
    }
  }

  #link(node: Node): Link {
    const link = this.#links.get(node) ?? {
      channel: (node.channelTo(node.nodeId) as LocalChannel).openAnother(this.subscription.clientId),
      epoch: undefined,
    };
    this.#links.set(node, link);
    return link;
  }

  /** Returns the partitions of the subscribed topics that can be read now. */
  #byLeader(view: View): Map<Node, Target[]> {
    const targets = this.subscription.topics
      .flatMap((name) => view.image.topic(name) ?? [])
      .flatMap((topic) => topic.partitions.map((_, index) => ({ topic, index })))
      .filter(({ topic, index }) => view.partition(topic, index) && !view.outage(topic, index));
    return groupBy(targets, ({ topic, index }) => view.leaderNode(topic, index)!);
  }

  /** Each fetch opens a new share session with its partitions. The member keeps its locks. */
  async #fetchFrom(node: Node, targets: readonly Target[], maxRecords: number): Promise<boolean> {
    const link = this.#link(node);
    const byTopic = groupBy(targets, ({ topic }) => topic.id);
    const response = await link.channel.call(ShareFetch, {
      groupId: this.subscription.group,
      memberId: this.memberId,
      shareSessionEpoch: SessionEpoch.INITIAL,
      maxWaitMs: 0,
      maxBytes: MAX_FETCH_BYTES,
      maxRecords,
      batchSize: maxRecords,
      shareAcquireMode: AcquireMode.RECORD_LIMIT,
      topics: Array.from(byTopic, ([topicId, own]) => ({
        topicId,
        partitions: own.map(({ index }) => ({ partitionIndex: index })),
      })),
    });
    throwIfRefused(`fetch for group ${quoteIfNeeded(this.subscription.group)}`, response);
    link.epoch = SessionEpoch.INITIAL + 1;
    let hasAcquired = false;
    for (const { topicId, partitions } of response.responses) {
      const { topic } = byTopic.get(topicId)![0]!;
      for (const data of partitions) {
        const { partitionIndex: index, errorCode, acquiredRecords } = data;
        if (errorCode)
          this.problems.push(`its fetch of ${topic.name}-${index} got ${errorNameOf(errorCode)}`);
        const { records, gaps } = readAcquired(topic.name, data);
        for (const record of records) this.fetched.push(record);
        if (gaps.length > 0) await this.#sendAcknowledgement(node, { topic, index }, GAP, gaps);
        hasAcquired ||= acquiredRecords.length > 0;
      }
    }
    return hasAcquired;
  }

  async #sendAcknowledgement(
    node: Node,
    { topic, index }: Target,
    type: number,
    ranges: readonly OffsetRange[],
  ): Promise<{ errorCode: number; errorMessage: string | null }> {
    const link = this.#link(node);
    if (link.epoch === undefined) await this.#fetchFrom(node, [], 0);
    const acknowledgementBatches = ranges.map((range) => ({ ...range, acknowledgeTypes: [type] }));
    const response = await link.channel.call(ShareAcknowledge, {
      groupId: this.subscription.group,
      memberId: this.memberId,
      shareSessionEpoch: link.epoch!++,
      isRenewAck: type === RENEW,
      topics: [{ topicId: topic.id, partitions: [{ partitionIndex: index, acknowledgementBatches }] }],
    });
    return response.responses[0]?.partitions[0] ?? response;
  }
}
