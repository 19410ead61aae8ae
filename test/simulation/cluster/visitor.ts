import { ConsumerGroupHeartbeat } from '../../../src/protocol/messages/consumer-group-heartbeat.ts';
import { OFFSETS_TOPIC } from '../../../src/protocol/topic-name.ts';
import type { Client } from './client.ts';

const [JOIN_EPOCH, LEAVE_EPOCH] = [0, -1];

/** Joins and leaves a KIP-848 group, so that each coordinator has such a group to load, and timers for it. */
export class Visitor {
  readonly #client: Client;

  constructor(client: Client) {
    this.#client = client;
  }

  async act(): Promise<void> {
    await this.#heartbeat(JOIN_EPOCH, {
      rebalanceTimeoutMs: 1000,
      subscribedTopicNames: [],
      topicPartitions: [],
    });
    await this.#heartbeat(LEAVE_EPOCH);
  }

  async #heartbeat(memberEpoch: number, fields = {}): Promise<void> {
    const client = this.#client;
    const request = { groupId: client.name, memberId: 'visitor', memberEpoch, ...fields };
    await client.retryAtLeader(
      `heartbeat in epoch ${memberEpoch}`,
      client.coordinatorOf(OFFSETS_TOPIC, client.name),
      ({ leader }) => client.call(leader, ConsumerGroupHeartbeat, 1, request),
      // The first try may have left the group, and lost its reply.
      () => (memberEpoch === LEAVE_EPOCH ? ['UNKNOWN_MEMBER_ID'] : []),
    );
  }
}
