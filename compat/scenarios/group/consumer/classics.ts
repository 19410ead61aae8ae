/**
 * Consumers on the classic protocol. A coordinator parses their subscriptions once their group has moved to the
 * consumer protocol.
 */
import { decode, encode } from '../../../../src/protocol/codec/codec.ts';
import type { Init, Schema } from '../../../../src/protocol/codec/schema.ts';
import { ConsumerProtocolAssignment } from '../../../../src/protocol/messages/consumer-assignment.ts';
import { ConsumerProtocolSubscription } from '../../../../src/protocol/messages/consumer-protocol.ts';
import type { JoinGroupResponse } from '../../../../src/protocol/messages/join-group.ts';
import type { Topic } from '../../../harness/context.ts';
import { type JoinFields, Member } from '../members.ts';
import type { Group } from './consumers.ts';

function embed<T>(schema: Schema<T>, version: number, value: Init<NoInfer<T>>): Buffer {
  return Buffer.concat([Buffer.of(0, version), encode(schema, version, value)]);
}

export function subscribing({ name }: Topic, owned: number[] = [], version = 3): JoinFields {
  const ownedPartitions = [{ topic: name, partitions: owned }];
  const metadata = embed(ConsumerProtocolSubscription, version, { topics: [name], ownedPartitions });
  return { protocolType: 'consumer', protocols: [{ name: 'range', metadata }] };
}

export function assigning({ name }: Topic, partitions: number[], userData: Buffer | null = null): Buffer {
  return embed(ConsumerProtocolAssignment, 3, {
    assignedPartitions: [{ topic: name, partitions }],
    userData,
  });
}

/** A classic member. Its methods return text such as "3: 0 1" for a generation and an assignment, or "error 27". */
export class Classic extends Member {
  owned: number[] = [];
  readonly #group: Group;

  constructor(group: Group, label: string, fields: JoinFields = {}) {
    super(group.t, group.id, label, { ...subscribing(group.topic), ...fields });
    this.#group = group;
  }

  /** A KIP-848 group generates member ids in a form that the harness does not mask by itself. */
  override async tryJoin(fields?: JoinFields, version?: number): Promise<JoinGroupResponse> {
    const reply = await super.tryJoin(fields, version);
    if (reply.memberId.length === 22) this.#group.t.mask(reply.memberId, this.label);
    return reply;
  }

  /** Joins an empty group, and as its leader assigns to itself. */
  async lead(partitions: number[], assignment = assigning(this.#group.topic, partitions)): Promise<void> {
    this.owned = partitions;
    await this.join();
    await this.sync([], { assignments: [{ memberId: this.memberId, assignment }] });
  }

  /** Joins with the last assignment as its owned partitions, and then syncs. */
  async rejoin(version = 3): Promise<string> {
    const joined = await this.join(subscribing(this.#group.topic, this.owned, version));
    if (joined.errorCode !== 0) return `error ${joined.errorCode}`;
    const { errorCode, assignment } = await this.sync();
    if (errorCode !== 0) return `error ${errorCode}`;
    const { assignedPartitions } = decode(
      ConsumerProtocolAssignment,
      assignment.readInt16BE(),
      assignment.subarray(2),
    );
    this.owned = assignedPartitions.flatMap(({ partitions }) => partitions);
    return `${this.generationId}: ${this.owned.join(' ')}`.trim();
  }
}
