import type { Init } from '../../../../src/protocol/codec/schema.ts';
import { ConsumerGroupDescribe } from '../../../../src/protocol/messages/consumer-group-describe.ts';
import {
  ConsumerGroupHeartbeat,
  type ConsumerGroupHeartbeatRequest,
  type TopicPartitions,
} from '../../../../src/protocol/messages/consumer-group-heartbeat.ts';
import { type Fixture, GROUP, REBALANCE_MS, TestPeer } from '../fixture.ts';

type Fields = Init<ConsumerGroupHeartbeatRequest>;

export const DEV = { strict: false };

/**
 * A member that uses the consumer protocol. Each call returns its epoch and partitions, as in "3: orders-0", or an
 * error, as in "error 25".
 */
export class TestConsumer {
  peer = new TestPeer();
  epoch = 0;
  owned: TopicPartitions[] = [];
  /**
   * The partitions that the member may be reading. A revoked partition stays here until a heartbeat reports it as
   * revoked.
   */
  inUse = new Set<string>();
  intervalMs = 0;
  readonly #fixture: Fixture;
  readonly #fields: Fields;

  constructor(fixture: Fixture, memberId: string, fields: Fields = {}) {
    this.#fixture = fixture;
    this.#fields = { memberId, subscribedTopicNames: ['orders'], ...fields };
  }

  get partitions(): string[] {
    const nameOf = (id: string) => this.#fixture.image.topicById(id)?.name ?? id;
    return this.owned.flatMap(({ topicId, partitions }) =>
      partitions.map((each) => `${nameOf(topicId)}-${each}`),
    );
  }

  join(fields: Fields = {}) {
    this.owned = [];
    return this.beat({ memberEpoch: 0, rebalanceTimeoutMs: REBALANCE_MS, ...this.#fields, ...fields });
  }

  async beat(fields: Fields = {}) {
    const { memberId, instanceId } = this.#fields;
    const request = {
      groupId: GROUP,
      memberId,
      instanceId,
      memberEpoch: this.epoch,
      topicPartitions: this.owned,
    };
    const reply = await this.#fixture.call(
      ConsumerGroupHeartbeat,
      { ...request, ...fields },
      { peer: this.peer },
    );
    if (fields.topicPartitions !== null) this.inUse = new Set(this.#keys());
    if (reply.errorCode !== 0) return `error ${reply.errorCode}`;
    this.epoch = reply.memberEpoch;
    this.intervalMs = reply.heartbeatIntervalMs;
    this.owned = reply.memberEpoch < 0 ? [] : (reply.assignment?.topicPartitions ?? this.owned);
    this.inUse = new Set(this.epoch < 0 ? [] : [...this.inUse, ...this.#keys()]);
    return `${this.epoch}: ${this.partitions.sort().join(' ')}`.trim();
  }

  #keys() {
    return this.owned.flatMap(({ topicId, partitions }) => partitions.map((each) => topicId + each));
  }
}

export async function described(f: Fixture) {
  return (await f.call(ConsumerGroupDescribe, { groupIds: [GROUP] })).groups[0]!;
}

export async function memberIds(f: Fixture) {
  return (await described(f)).members.map(({ memberId }) => memberId).sort();
}

/** Creates two members that each own one partition of `orders` at epoch 3. */
export async function settledPair(f: Fixture, fields: Fields = {}) {
  const [a, b] = [new TestConsumer(f, 'a', fields), new TestConsumer(f, 'b')];
  await a.join();
  f.clock.advance(1000);
  await b.join();
  for (const member of [a, a, b]) await member.beat();
  return [a, b] as const;
}
