import { Kafka, logLevel } from 'kafkajs';
import { onTestFinished } from 'vitest';
import { encode } from '../../../src/protocol/codec/codec.ts';
import { ConsumerProtocolAssignment } from '../../../src/protocol/messages/consumer-assignment.ts';
import { ConsumerGroupHeartbeat } from '../../../src/protocol/messages/consumer-group-heartbeat.ts';
import { ConsumerProtocolSubscription } from '../../../src/protocol/messages/consumer-protocol.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { JoinGroup } from '../../../src/protocol/messages/join-group.ts';
import { SyncGroup } from '../../../src/protocol/messages/sync-group.ts';
import { rawClient } from '../../support/broker.ts';
import { apiClient } from '../../support/http.ts';
import { kitOn } from '../../testing/support.ts';

const embedded = (schema, value) => Buffer.concat([Buffer.alloc(2), encode(schema, 0, value)]);

/** Starts a broker with HTTP, and returns it with functions that make members of the group "billing". */
export async function groupsOn({ config, ...options } = {}, start) {
  const settings = { 'group.min.session.timeout.ms': 1, 'offsets.topic.num.partitions': 1, ...config };
  const kit = await kitOn({ http: true, topics: { orders: 2 }, config: settings, ...options }, start);
  const { broker } = kit;
  const api = apiClient(broker.url);
  const describe = (group = 'billing') => api.get(`/api/group-activity?group=${encodeURIComponent(group)}`);

  /** Starts a kafkajs consumer, and resolves once it has joined. */
  async function app(
    clientId,
    { groupId = 'billing', topics = ['orders'], fromBeginning, run, ...rest } = {},
  ) {
    const retry = { initialRetryTime: 10, maxRetryTime: 50, retries: 10 };
    const kafka = new Kafka({ clientId, brokers: broker.brokers, logLevel: logLevel.NOTHING, retry });
    const consumer = kafka.consumer({ groupId, retry, heartbeatInterval: 10, maxWaitTimeInMs: 10, ...rest });
    onTestFinished(() => consumer.disconnect());
    await consumer.connect();
    await consumer.subscribe({ topics, fromBeginning });
    await consumer.run({ eachMessage: async () => {}, ...run });
    return consumer;
  }

  const coordinator = async (key, clientId) =>
    rawClient({ ...(await (await kit.dial()).call(FindCoordinator, 3, { key })), clientId });

  /** A classic member that sends raw requests. Its instance id is `groupInstanceId`, and its client id is "test". */
  async function classic({ groupId = 'billing', ...fields } = {}) {
    const client = await coordinator(groupId);
    const member = {
      client,
      memberId: '',
      generationId: 0,
      async join({ topics = ['orders'], ...more } = {}) {
        const protocols = [{ name: 'range', metadata: embedded(ConsumerProtocolSubscription, { topics }) }];
        const timeouts = { sessionTimeoutMs: 60_000, rebalanceTimeoutMs: 60_000 };
        const request = {
          groupId,
          memberId: member.memberId,
          protocolType: 'consumer',
          protocols,
          ...timeouts,
        };
        const reply = await client.call(JoinGroup, 8, { ...request, ...fields, ...more });
        Object.assign(member, { memberId: reply.memberId, generationId: reply.generationId });
        return reply.errorCode === 79 ? member.join({ topics, ...more }) : reply.errorCode;
      },
      /** Assigns orders-0 to this member. */
      sync() {
        const { memberId, generationId } = member;
        const assignment = embedded(ConsumerProtocolAssignment, {
          assignedPartitions: [{ topic: 'orders', partitions: [0] }],
        });
        return client.call(SyncGroup, 2, {
          groupId,
          memberId,
          generationId,
          assignments: [{ memberId, assignment }],
        });
      },
      async settle(more) {
        await member.join(more);
        await member.sync();
        return member;
      },
    };
    return member;
  }

  /** Joins a member on the consumer protocol, which sends raw requests. */
  async function modern(memberId, { groupId = 'billing', clientId, ...fields } = {}) {
    const client = await coordinator(groupId, clientId);
    let [memberEpoch, topicPartitions] = [0, []];
    async function beat(more) {
      const request = { groupId, memberId, memberEpoch, topicPartitions, ...more };
      const reply = await client.call(ConsumerGroupHeartbeat, 1, request);
      memberEpoch = reply.memberEpoch;
      topicPartitions = reply.assignment?.topicPartitions ?? topicPartitions;
    }
    await beat({ rebalanceTimeoutMs: 60_000, subscribedTopicNames: ['orders'], ...fields });
    return { client, beat };
  }

  return {
    ...kit,
    api,
    app,
    classic,
    coordinator,
    modern,
    describe,
    /** Returns each rebalance as its causes and its outcome, such as "joined left: stable". */
    timeline: async () =>
      (await describe()).rebalances.map(
        ({ causes, outcome }) => `${causes.map(({ kind }) => kind).join(' ')}: ${outcome}`,
      ),
    positions: async (group) => (await describe(group)).positions.map(({ fetchOffset }) => fetchOffset),
    codes: async () => (await broker.findings()).map(({ code }) => code).sort(),
  };
}
