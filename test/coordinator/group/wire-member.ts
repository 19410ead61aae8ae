/**
 * Acts as a consumer of `orders-0` with raw requests. Like a real consumer, it has one connection to its coordinator
 * and another for fetching.
 */
import { expect } from 'vitest';
import { encode } from '../../../src/protocol/codec/codec.ts';
import { ApiVersions } from '../../../src/protocol/messages/api-versions.ts';
import { ConsumerProtocolAssignment } from '../../../src/protocol/messages/consumer-assignment.ts';
import { ConsumerGroupDescribe } from '../../../src/protocol/messages/consumer-group-describe.ts';
import { ConsumerGroupHeartbeat } from '../../../src/protocol/messages/consumer-group-heartbeat.ts';
import { ConsumerProtocolSubscription } from '../../../src/protocol/messages/consumer-protocol.ts';
import { DescribeGroups } from '../../../src/protocol/messages/describe-groups.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { Heartbeat } from '../../../src/protocol/messages/heartbeat.ts';
import { JoinGroup } from '../../../src/protocol/messages/join-group.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { OffsetCommit } from '../../../src/protocol/messages/offset-commit.ts';
import { SyncGroup } from '../../../src/protocol/messages/sync-group.ts';
import { rawClient } from '../../support/broker.ts';

const embedded = (schema, value) => Buffer.concat([Buffer.alloc(2), encode(schema, 0, value)]);
const SUBSCRIPTION = embedded(ConsumerProtocolSubscription, { topics: ['orders'] });
const ASSIGNMENT = embedded(ConsumerProtocolAssignment, {
  assignedPartitions: [{ topic: 'orders', partitions: [0] }],
});

let memberCount = 0;

/** `address` may name any running broker. `protocol` is `classic` or `consumer`. */
export async function wireMember(address, options = {}) {
  const { protocol = 'classic', groupId = 'billing', instanceId = null } = options;
  const { assignor = 'range', protocolType = 'consumer' } = options;
  const [host, port] = address.split(':');
  const seed = await rawClient({ host, port: Number(port) });
  let epoch = 0;

  /**
   * Waits for several round trips, because a closed socket needs a few turns of the event loop to reach the
   * coordinator.
   */
  async function letClosesArrive() {
    for (let turn = 0; turn < 4; turn++) await seed.call(ApiVersions, 0, {});
  }

  const found = await seed.call(FindCoordinator, 3, { key: groupId });
  const { brokers, topics } = await seed.call(Metadata, 12, { topics: [{ name: 'orders' }] });
  const leaderId = topics[0].partitions[0].leaderId;
  const coordinator = await rawClient(found);
  const leader = await rawClient(brokers.find(({ nodeId }) => nodeId === leaderId));

  const member = {
    id: protocol === 'consumer' ? `member-${++memberCount}` : '',
    coordinatorId: found.nodeId,
    leaderId,
    coordinator,
    leader,

    /** Joins the group, waits for the assignment, and returns the error code. */
    async join() {
      if (protocol === 'consumer') {
        const fields = { rebalanceTimeoutMs: 60_000, subscribedTopicNames: ['orders'], topicPartitions: [] };
        return member.heartbeat(fields);
      }
      const joined = await coordinator.call(JoinGroup, instanceId ? 5 : 3, {
        groupId,
        groupInstanceId: instanceId,
        sessionTimeoutMs: 60_000,
        rebalanceTimeoutMs: 60_000,
        protocolType,
        protocols: [{ name: assignor, metadata: SUBSCRIPTION }],
      });
      [member.id, epoch] = [joined.memberId, joined.generationId];
      const assignments = [{ memberId: member.id, assignment: ASSIGNMENT }];
      const request = { groupId, memberId: member.id, generationId: epoch, assignments };
      return (await coordinator.call(SyncGroup, 2, request)).errorCode;
    },

    /** Continues with the id and the epoch of a disconnected member, as its client does after it reconnects. */
    async resume(earlier) {
      [member.id, epoch] = [earlier.id, earlier.epoch()];
      expect(await member.heartbeat()).toBe(0);
    },

    epoch: () => epoch,

    async heartbeat(fields = {}) {
      const identity = { groupId, memberId: member.id };
      if (protocol === 'classic')
        return (await coordinator.call(Heartbeat, 2, { ...identity, generationId: epoch })).errorCode;
      const request = { ...identity, instanceId, memberEpoch: epoch, ...fields };
      const reply = await coordinator.call(ConsumerGroupHeartbeat, 1, request);
      if (reply.errorCode === 0) epoch = reply.memberEpoch;
      return reply.errorCode;
    },

    async fetch(fetchOffset, { version = 11, partitionMaxBytes = 2 ** 20, ...fields } = {}) {
      const wanted = [{ topic: 'orders', partitions: [{ fetchOffset, partitionMaxBytes }] }];
      return (await leader.call(Fetch, version, { topics: wanted, ...fields })).responses[0].partitions[0];
    },

    async commit(committedOffset) {
      const offsets = [{ name: 'orders', partitions: [{ committedOffset }] }];
      const request = { groupId, memberId: member.id, generationIdOrMemberEpoch: epoch, topics: offsets };
      const reply = await coordinator.call(OffsetCommit, 9, request);
      expect(reply.topics[0].partitions[0].errorCode).toBe(0);
    },

    async close(connections = [coordinator, leader]) {
      for (const { socket } of connections) socket.destroy();
      await letClosesArrive();
    },

    /** Sends this member's join, and returns the group's member ids once the coordinator has received it. */
    async membersAfterJoin() {
      const joining = member.join();
      if (protocol === 'consumer') await joining;
      await letClosesArrive();
      const asker = await rawClient(found);
      const { groups } = await (protocol === 'consumer'
        ? asker.call(ConsumerGroupDescribe, 0, { groupIds: [groupId] })
        : asker.call(DescribeGroups, 5, { groups: [groupId] }));
      return { ids: groups[0].members.map(({ memberId }) => memberId), joining };
    },
  };
  return member;
}
