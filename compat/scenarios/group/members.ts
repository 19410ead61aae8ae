/** Raw members of a classic group, each on a connection of its own. */
import type { Init } from '../../../src/protocol/codec/schema.ts';
import { type DescribedGroup, DescribeGroups } from '../../../src/protocol/messages/describe-groups.ts';
import { Heartbeat, type HeartbeatRequest } from '../../../src/protocol/messages/heartbeat.ts';
import {
  JoinGroup,
  type JoinGroupRequest,
  type JoinGroupRequestProtocol,
  type JoinGroupResponse,
} from '../../../src/protocol/messages/join-group.ts';
import { LeaveGroup } from '../../../src/protocol/messages/leave-group.ts';
import { OffsetCommit, type OffsetCommitRequest } from '../../../src/protocol/messages/offset-commit.ts';
import {
  SyncGroup,
  type SyncGroupRequest,
  type SyncGroupResponse,
} from '../../../src/protocol/messages/sync-group.ts';
import { assert } from '../../harness/assert.ts';
import type { Connection } from '../../harness/connection.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { until } from '../../harness/wait.ts';

export type JoinFields = Init<JoinGroupRequest>;

/** The bytes follow no format, because a broker must not look into them. */
export function offer(label: string, ...names: string[]): JoinGroupRequestProtocol[] {
  return names.map((name) => ({ name, metadata: Buffer.from(`${label} for ${name}`) }));
}

export class Member {
  readonly label: string;
  readonly groupId: string;
  readonly connection: Connection;
  memberId = '';
  generationId = -1;
  readonly #fields: JoinFields;

  /** `fields` are sent in each of the member's JoinGroup requests. */
  constructor(t: Context, groupId: string, label: string, fields: JoinFields = {}) {
    this.label = label;
    this.groupId = groupId;
    this.connection = t.connect(label);
    this.#fields = fields;
  }

  get identity(): { groupId: string; memberId: string; groupInstanceId: string | null } {
    const { groupId, memberId } = this;
    return { groupId, memberId, groupInstanceId: this.#fields.groupInstanceId ?? null };
  }

  /** One JoinGroup call. */
  async tryJoin(fields: JoinFields = {}, version = 9): Promise<JoinGroupResponse> {
    const reply = await this.connection.call(JoinGroup, version, {
      ...this.identity,
      sessionTimeoutMs: 60_000,
      rebalanceTimeoutMs: 60_000,
      protocolType: 'test',
      protocols: offer(this.label, 'range'),
      ...this.#fields,
      ...fields,
    });
    if (reply.errorCode === 0 || reply.errorCode === 79) this.memberId = reply.memberId;
    if (reply.errorCode === 0) this.generationId = reply.generationId;
    return reply;
  }

  /** Joins as a client does, with a second request if the first gets MEMBER_ID_REQUIRED. */
  async join(fields: JoinFields = {}, version = 9): Promise<JoinGroupResponse> {
    const reply = await this.tryJoin(fields, version);
    return reply.errorCode === 79 ? this.tryJoin(fields, version) : reply;
  }

  /** Assigns "share of <label>" to each of `members`. */
  sync(members: Member[] = [], fields: Init<SyncGroupRequest> = {}, version = 4): Promise<SyncGroupResponse> {
    return this.connection.call(SyncGroup, version, {
      ...this.identity,
      generationId: this.generationId,
      assignments: members.map(({ memberId, label }) => ({
        memberId,
        assignment: Buffer.from(`share of ${label}`),
      })),
      ...fields,
    });
  }

  async heartbeat(fields: Init<HeartbeatRequest> = {}, version = 4): Promise<number> {
    const request = { ...this.identity, generationId: this.generationId, ...fields };
    return (await this.connection.call(Heartbeat, version, request)).errorCode;
  }

  /** Heartbeats until the error code is no longer `errorCode`, and returns the new code. */
  async heartbeatWhile(errorCode: number): Promise<number> {
    const request = { ...this.identity, generationId: this.generationId };
    const isOver = (reply: { errorCode: number }): boolean => reply.errorCode !== errorCode;
    return (await this.connection.callUntil(Heartbeat, 4, request, isOver)).errorCode;
  }

  async commit(
    topic: Topic,
    fields: Init<OffsetCommitRequest> = {},
    version = 8,
  ): Promise<number | undefined> {
    const { topics } = await this.connection.call(OffsetCommit, version, {
      ...this.identity,
      generationIdOrMemberEpoch: this.generationId,
      topics: [
        { name: topic.name, topicId: topic.id, partitions: [{ partitionIndex: 0, committedOffset: 1 }] },
      ],
      ...fields,
    });
    return topics[0]?.partitions[0]?.errorCode;
  }

  async leave(): Promise<number | undefined> {
    const request = { groupId: this.groupId, members: [this.identity] };
    return (await this.connection.call(LeaveGroup, 5, request)).members[0]?.errorCode;
  }
}

export async function describe(t: Context, groupId: string): Promise<DescribedGroup> {
  return (await t.call(DescribeGroups, 5, { groups: [groupId] })).groups[0]!;
}

/**
 * Waits for the group's state and size, which shows that a waiting request has reached the coordinator. The calls are
 * not recorded.
 */
export async function awaitGroup(t: Context, groupId: string, state: string, size: number): Promise<void> {
  await until(
    `a group of ${size} in the state ${state}`,
    () => t.call(DescribeGroups, 5, { groups: [groupId] }, { unrecorded: true }),
    ({ groups: [group] }) => group?.groupState === state && group.members.length === size,
  );
}

/**
 * Brings the members to generation 2, or a lone member to generation 1, where they wait for the leader's SyncGroup. The
 * leader joins first and alone, so that the result is the same with any initial rebalance delay.
 */
export async function gather(t: Context, leader: Member, ...followers: Member[]): Promise<JoinGroupResponse> {
  const first = await leader.join();
  assert.equal(first.errorCode, 0);
  if (followers.length === 0) return first;
  const joins = followers.map((follower) => follower.join());
  await awaitGroup(t, leader.groupId, 'PreparingRebalance', followers.length + 1);
  const reply = await leader.join();
  for (const each of [reply, ...(await Promise.all(joins))]) assert.equal(each.errorCode, 0);
  return reply;
}

export async function settle(t: Context, leader: Member, ...followers: Member[]): Promise<void> {
  await gather(t, leader, ...followers);
  assert.equal((await leader.sync([leader, ...followers])).errorCode, 0);
  for (const follower of followers) assert.equal((await follower.sync()).errorCode, 0);
}

/** Two members of a new group, who have not joined yet. */
export function pair(t: Context, a: JoinFields = {}, b: JoinFields = {}, label = ''): [Member, Member] {
  const groupId = t.name(`group${label}`);
  return [new Member(t, groupId, `a${label}`, a), new Member(t, groupId, `b${label}`, b)];
}
