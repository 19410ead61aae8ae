/**
 * Reads one topic as a member of a consumer group. It uses the consumer protocol (KIP-848), in which the coordinator
 * assigns the partitions. Heartbeats, commits and fetches take turns in one loop, so the offsets of a partition are
 * always committed before the member gives it up.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterClient } from '../../client/cluster-client.ts';
import { throwIfError } from '../../client/errors.ts';
import { realRandom } from '../../host/random.ts';
import { quote } from '../../host/wording.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import {
  ConsumerGroupHeartbeat,
  type TopicPartitions,
} from '../../protocol/messages/consumer-group-heartbeat.ts';
import { OffsetCommit } from '../../protocol/messages/offset-commit.ts';
import { randomUuid } from '../../protocol/uuid.ts';
import { FETCH_MAX_WAIT_MS, fetchOnce, type FetchResults, type TopicReadOptions } from './consumer.ts';
import type { TopicRecord } from './fetched-records.ts';
import { fetchCommittedOffsets } from './group-offsets.ts';
import { IsolationLevel, resolvePosition } from './offsets.ts';

const JOIN_GROUP_MEMBER_EPOCH = 0;
const LEAVE_GROUP_MEMBER_EPOCH = -1;
const REBALANCE_TIMEOUT_MS = 300_000;

/** The coordinator has removed the member, as after a long wait for a reader of the output. */
const FENCED_ERRORS: readonly number[] = [ErrorCode.UNKNOWN_MEMBER_ID, ErrorCode.FENCED_MEMBER_EPOCH];

export class GroupMember {
  readonly #cluster: ClusterClient;
  readonly #groupId: string;
  readonly #options: TopicReadOptions;
  readonly #memberId = randomUuid(realRandom);
  #memberEpoch = JOIN_GROUP_MEMBER_EPOCH;
  #assignment: TopicPartitions[] = [];
  /** The fetch offset of each assigned partition. */
  #positions = new Map<number, number>();
  readonly #uncommitted = new Map<number, number>();
  #nextHeartbeatMs = 0;
  #isLeaving = false;

  /** `options.from` applies to the partitions in which the group has no valid offset. */
  constructor(cluster: ClusterClient, groupId: string, options: TopicReadOptions) {
    this.#cluster = cluster;
    this.#groupId = groupId;
    this.#options = options;
  }

  /** Joins the group, and yields records until `leave`. Only the records that the caller has taken are committed. */
  async *read(): FetchResults {
    while (!this.#isLeaving) {
      if (this.#positions.size === 0 || performance.now() >= this.#nextHeartbeatMs) await this.#heartbeat();
      if (this.#positions.size === 0) await sleep(FETCH_MAX_WAIT_MS);
      for await (const records of fetchOnce(this.#cluster, this.#options, this.#positions, FETCH_MAX_WAIT_MS))
        yield this.#tracked(records);
      await this.#commit();
    }
  }

  async leave(): Promise<void> {
    this.#isLeaving = true;
    await this.#commit();
    const coordinator = await this.#cluster.coordinator(this.#groupId);
    // If this fails, the coordinator removes the member after the session timeout.
    await coordinator.call(ConsumerGroupHeartbeat, {
      groupId: this.#groupId,
      memberId: this.#memberId,
      memberEpoch: LEAVE_GROUP_MEMBER_EPOCH,
    });
  }

  *#tracked(records: Iterable<TopicRecord>): Iterable<TopicRecord> {
    for (const record of records) {
      this.#uncommitted.set(record.partition, record.offset + 1);
      yield record;
    }
  }

  async #heartbeat(): Promise<void> {
    const response = await this.#cluster.withRetries(async () => {
      const coordinator = await this.#cluster.coordinator(this.#groupId);
      if (this.#isLeaving) return undefined;
      const reply = await coordinator.call(ConsumerGroupHeartbeat, {
        groupId: this.#groupId,
        memberId: this.#memberId,
        memberEpoch: this.#memberEpoch,
        rebalanceTimeoutMs: REBALANCE_TIMEOUT_MS,
        subscribedTopicNames: [this.#options.topic],
        topicPartitions: this.#assignment,
      });
      if (!FENCED_ERRORS.includes(reply.errorCode)) throwIfError(`join group ${quote(this.#groupId)}`, reply);
      return reply;
    });
    if (!response) return;
    const isFenced = response.errorCode !== ErrorCode.NONE;
    this.#memberEpoch = isFenced ? JOIN_GROUP_MEMBER_EPOCH : response.memberEpoch;
    this.#nextHeartbeatMs = performance.now() + response.heartbeatIntervalMs;
    const assignment = isFenced ? [] : response.assignment?.topicPartitions;
    if (assignment) await this.#assign(assignment);
  }

  async #assign(assignment: TopicPartitions[]): Promise<void> {
    const assigned = assignment.flatMap(({ partitions }) => partitions);
    const kept = [...this.#positions].filter(([partition]) => assigned.includes(partition));
    const added = assigned.filter((partition) => !this.#positions.has(partition));
    // The coordinator waits for the heartbeat that acknowledges a change.
    if (added.length > 0 || kept.length < this.#positions.size) this.#nextHeartbeatMs = 0;
    this.#positions = new Map([...kept, ...(added.length > 0 ? await this.#startOffsets(added) : [])]);
    this.#assignment = assignment;
  }

  async #startOffsets(partitions: number[]): Promise<Map<number, number>> {
    const [cluster, { topic, from, isolationLevel }] = [this.#cluster, this.#options];
    // The topic may have gained these partitions since its metadata was cached.
    await cluster.withRetries(() => cluster.metadata([topic]));
    const committed = (await fetchCommittedOffsets(cluster, this.#groupId)).get(topic);
    const resets = await resolvePosition(cluster, { topic, partitions, isolationLevel }, from);
    const offsets = new Map(resets.map(({ partition, offset }) => [partition, offset]));
    const wholeLog = { topic, partitions, isolationLevel: IsolationLevel.READ_UNCOMMITTED };
    for (const { partition, offset: start, end } of await resolvePosition(cluster, wholeLog, 'earliest')) {
      const offset = committed?.get(partition) ?? -1;
      if (offset >= start && offset <= end) offsets.set(partition, offset);
      // As in Kafka's consumer, the group keeps this position even if no record arrives.
      else this.#uncommitted.set(partition, offsets.get(partition)!);
    }
    return offsets;
  }

  async #commit(): Promise<void> {
    const partitions = [...this.#uncommitted].map(([partitionIndex, committedOffset]) => ({
      partitionIndex,
      committedOffset,
    }));
    this.#uncommitted.clear();
    if (partitions.length === 0) return;
    await this.#cluster.withRetries(async () => {
      const coordinator = await this.#cluster.coordinator(this.#groupId);
      const { topics } = await coordinator.call(OffsetCommit, {
        groupId: this.#groupId,
        memberId: this.#memberId,
        generationIdOrMemberEpoch: this.#memberEpoch,
        topics: [{ name: this.#options.topic, partitions }],
      });
      for (const result of topics.flatMap((each) => each.partitions)) {
        if (FENCED_ERRORS.includes(result.errorCode)) this.#nextHeartbeatMs = 0;
        else throwIfError(`commit the offsets of group ${quote(this.#groupId)}`, result);
      }
    });
  }
}
