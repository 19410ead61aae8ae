/**
 * Runs the group request handlers on one partition of `__consumer_offsets`. The test controls the clock and the
 * commits.
 */
import { expect, onTestFinished } from 'vitest';
import { groupHandlers } from '../../../src/api/group/index.ts';
import type { Node } from '../../../src/api/handler.ts';
import type { ConfigInput } from '../../../src/config/input.ts';
import { resolveConfig } from '../../../src/config/resolve.ts';
import { GroupCoordinator } from '../../../src/coordinator/group/coordinator.ts';
import { silentLogger } from '../../../src/host/logger.ts';
import { ManualClock } from '../../../src/host/manual-clock.ts';
import { realRandom } from '../../../src/host/random.ts';
import { MetadataImage, type Topic } from '../../../src/metadata/image.ts';
import type { MetadataRecord } from '../../../src/metadata/records.ts';
import type { Peer } from '../../../src/network/peer.ts';
import { decode, encode } from '../../../src/protocol/codec/codec.ts';
import type { Api, Init } from '../../../src/protocol/codec/schema.ts';
import { type ErrorName, KafkaError } from '../../../src/protocol/errors.ts';
import { DescribeGroups } from '../../../src/protocol/messages/describe-groups.ts';
import { Heartbeat } from '../../../src/protocol/messages/heartbeat.ts';
import { JoinGroup, type JoinGroupRequest } from '../../../src/protocol/messages/join-group.ts';
import { LeaveGroup } from '../../../src/protocol/messages/leave-group.ts';
import { OffsetCommit } from '../../../src/protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { SyncGroup } from '../../../src/protocol/messages/sync-group.ts';
import type { RecordBatch } from '../../../src/protocol/records/batch.ts';
import { buildBatch } from '../../../src/protocol/records/builder.ts';
import { OFFSETS_TOPIC } from '../../../src/protocol/topic-name.ts';
import { randomUuid } from '../../../src/protocol/uuid.ts';
import type { Partition } from '../../../src/replica/partition.ts';

export const GROUP = 'billing';
export const SESSION_MS = 30_000;
export const REBALANCE_MS = 60_000;

export class TestPeer implements Peer {
  listenerName = 'PLAINTEXT';
  localAddress = '127.0.0.1';
  remoteAddress = '127.0.0.1';
  isClosed = false;
  readonly listeners = new Set<() => void>();

  onClose(listener: () => void) {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  close() {
    this.isClosed = true;
    const listeners = [...this.listeners];
    this.listeners.clear();
    for (const listener of listeners) listener();
  }
}

/** Stands in for a replicated partition, whose appends can fail and whose commits can lag. */
class TestPartition {
  readonly index = 0;
  readonly stored: RecordBatch[] = [];
  readonly log = {
    config: { maxMessageBytes: 1_048_588 },
    endOffset: 0,
    batches: (fromOffset = 0) => this.stored.filter(({ lastOffset }) => lastOffset >= fromOffset),
  };
  failWith: ErrorName | undefined;
  #held: ((error: KafkaError | undefined) => void)[] | undefined;

  append(batch: RecordBatch) {
    if (this.failWith) throw new KafkaError(this.failWith);
    this.stored.push(batch);
    const baseOffset = this.log.endOffset;
    batch.stamp(baseOffset, 0);
    this.log.endOffset += [...batch.records()].length;
    return { baseOffset };
  }

  whenCommitted(_offset: number, settle: (error: KafkaError | undefined) => void) {
    if (this.#held) this.#held.push(settle);
    else settle(undefined);
  }

  holdCommits() {
    this.#held = [];
  }

  releaseCommits(errorName?: ErrorName) {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const settle of held) settle(errorName && new KafkaError(errorName));
  }
}

export class Fixture {
  readonly clock = new ManualClock();
  readonly image = new MetadataImage();
  readonly partition = new TestPartition();
  readonly warnings: string[] = [];
  handlers = groupHandlers;
  #node!: Node;

  constructor(input: ConfigInput = { strict: true }) {
    this.image.apply({ kind: 'FeatureLevelRecord', body: { name: 'group.version', featureLevel: 1 } });
    this.addTopic(OFFSETS_TOPIC, 1);
    this.addTopic('orders', 2);
    this.restart(input);
    onTestFinished(() => {
      this.groups.close();
      expect(this.clock.pendingTimers, 'timers left after close').toBe(0);
    });
  }

  get groups(): GroupCoordinator {
    return this.#node.groups;
  }

  /** Starts a new coordinator on the same log, and loads all of it. */
  restart(input?: ConfigInput) {
    this.beginRestart(input);
    while (this.groups.runtime.isLoading) this.clock.runNext();
  }

  /** Like `restart`, but only the first slice of the log is loaded. Each `clock.runNext()` loads one more. */
  beginRestart(input: ConfigInput = { strict: this.#node.config.strict }) {
    this.#node?.groups.close();
    const logger = {
      ...silentLogger,
      warn: (_: object, message: string) => void this.warnings.push(message),
    };
    const parts = { config: resolveConfig(input), clock: this.clock, image: this.image, logger };
    const groups = new GroupCoordinator({ ...parts, random: realRandom });
    this.#node = { ...parts, groups, controller: { metadataOffset: 0 } } as Node;
    this.elect();
  }

  elect() {
    this.groups.runtime.onElection(this.partition as unknown as Partition, {
      onLoaded() {},
      onFailed(error) {
        throw error;
      },
    });
  }

  addTopic(name: string, partitionCount: number): Topic {
    const topicId = randomUuid(realRandom);
    this.image.apply({ kind: 'TopicRecord', body: { name, topicId } });
    for (let partitionId = 0; partitionId < partitionCount; partitionId++)
      this.image.apply({
        kind: 'PartitionRecord',
        body: { topicId, partitionId, replicas: [1] },
      } as MetadataRecord);
    this.#node?.groups.topicsChanged([this.image.topic(name)!]);
    return this.image.topic(name)!;
  }

  deleteTopic(topic: Topic) {
    this.image.apply({ kind: 'RemoveTopicRecord', body: { topicId: topic.id } });
    this.groups.topicsChanged([topic]);
  }

  /** Calls a handler, at the newest version by default. The request and the response both pass through the codec. */
  async call<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    { peer = new TestPeer(), version = api.request.maxVersion, clientId = 'app' } = {},
  ): Promise<Response> {
    const decoded = decode(api.request, version, encode(api.request, version, request));
    const context = { node: this.#node, peer, version, clientId, sizeBytes: 0 };
    const reply = await this.handlers.find((each) => each.api === api)!.handle(decoded, context);
    return decode(api.response, version, encode(api.response, version, reply as Init<Response>));
  }

  async describe(groupId = GROUP) {
    return (await this.call(DescribeGroups, { groups: [groupId] }, { version: 5 })).groups[0]!;
  }

  /** Returns the group's state and its number of members, such as "Stable 2". */
  async status() {
    const { groupState, members } = await this.describe();
    return `${groupState} ${members.length}`;
  }

  /** Returns the group's committed offsets, such as `{ 'orders-0': 5n }`. */
  async offsets(groupId = GROUP) {
    const { topics } = await this.call(OffsetFetch, { groupId, topics: null }, { version: 7 });
    const entries = topics.flatMap(({ name, partitions }) =>
      partitions.map((each) => [`${name}-${each.partitionIndex}`, each.committedOffset]),
    );
    return Object.fromEntries(entries);
  }

  member(fields: Init<JoinGroupRequest> = {}) {
    return new TestMember(this, fields);
  }

  /**
   * Joins the members to a new group. It ends in generation 1, with the first member as the leader and no SyncGroup
   * yet.
   */
  async gather(...members: TestMember[]) {
    const joins = members.map((member) => member.join());
    this.clock.advance(this.#node.config.strict ? Math.min(members.length, 2) * 3000 : 0);
    await Promise.all(joins);
  }

  async settle(...members: TestMember[]) {
    await this.gather(...members);
    for (const member of members) expect((await member.sync(members)).errorCode).toBe(0);
  }
}

export class TestMember {
  peer = new TestPeer();
  memberId = '';
  generationId = -1;
  readonly #fixture: Fixture;
  readonly #fields: Init<JoinGroupRequest>;

  constructor(fixture: Fixture, fields: Init<JoinGroupRequest>) {
    this.#fixture = fixture;
    this.#fields = fields;
  }

  get #identity() {
    const { memberId, generationId } = this;
    const { groupId = GROUP, groupInstanceId } = this.#fields;
    return { groupId, groupInstanceId, memberId, generationId };
  }

  /**
   * Sends JoinGroup, by default at a version that needs no second request. The group has the request when this returns.
   */
  async join(version = this.#fields.groupInstanceId ? 9 : 3) {
    const request = {
      ...this.#identity,
      sessionTimeoutMs: SESSION_MS,
      rebalanceTimeoutMs: REBALANCE_MS,
      protocolType: 'consumer',
      protocols: [{ name: 'range', metadata: Buffer.from('subscription') }],
      ...this.#fields,
    };
    const reply = await this.#fixture.call(JoinGroup, request, { peer: this.peer, version });
    if (reply.errorCode === 0 || reply.errorCode === 79) this.memberId = reply.memberId;
    if (reply.errorCode === 0) this.generationId = reply.generationId;
    return reply;
  }

  /** Sends SyncGroup, which assigns "share 0", "share 1" and so on to the given members. */
  sync(members: TestMember[] = []) {
    const assignments = members.map(({ memberId }, i) => ({
      memberId,
      assignment: Buffer.from(`share ${i}`),
    }));
    return this.#fixture.call(SyncGroup, { ...this.#identity, assignments }, { peer: this.peer, version: 4 });
  }

  async heartbeat() {
    return (await this.#fixture.call(Heartbeat, this.#identity, { peer: this.peer })).errorCode;
  }

  async commit(committedOffset: number, name = 'orders', partitionIndex = 0) {
    const topics = [{ name, partitions: [{ partitionIndex, committedOffset }] }];
    const request = { ...this.#identity, generationIdOrMemberEpoch: this.generationId, topics };
    const reply = await this.#fixture.call(OffsetCommit, request, { peer: this.peer, version: 9 });
    return reply.topics[0]!.partitions[0]!.errorCode;
  }

  async leave() {
    return (await this.#fixture.call(LeaveGroup, this.#identity, { peer: this.peer, version: 2 })).errorCode;
  }
}

/**
 * Keeps each key's last record, as the log cleaner does. The cleaner keeps tombstones for a while, so both cases
 * occur.
 */
export function compact(f: Fixture, keepsTombstones: boolean) {
  const records = f.partition.stored.flatMap((batch) => [...batch.records()]);
  const last = new Map(records.map((record) => [record.key!.toString('hex'), record]));
  const kept = records.filter(
    (record) => last.get(record.key!.toString('hex')) === record && (keepsTombstones || record.value),
  );
  const batches = kept.map(({ key, value }) => buildBatch([{ key, value }], { timestamp: 0 }));
  f.partition.stored.splice(0, Infinity, ...batches);
}

/** Resolves to true if a call is still unanswered after all pending microtasks have run. */
export function isHeld(call: Promise<unknown>): Promise<boolean> {
  return Promise.race([
    call.then(() => false),
    new Promise<boolean>((resolve) => setImmediate(resolve, true)),
  ]);
}
