/**
 * Fills one broker with many partitions, connections and groups and with a long log, and sends it everyday requests.
 */
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { Dice } from '../compat/harness/dice.ts';
import { type Address, Wire, withWire } from '../compat/harness/wire.ts';
import { CreateTopics } from '../src/protocol/messages/create-topics.ts';
import { Fetch } from '../src/protocol/messages/fetch.ts';
import { FindCoordinator } from '../src/protocol/messages/find-coordinator.ts';
import { Heartbeat } from '../src/protocol/messages/heartbeat.ts';
import { JoinGroup } from '../src/protocol/messages/join-group.ts';
import { ListOffsets } from '../src/protocol/messages/list-offsets.ts';
import { Metadata } from '../src/protocol/messages/metadata.ts';
import { OffsetCommit } from '../src/protocol/messages/offset-commit.ts';
import { Produce } from '../src/protocol/messages/produce.ts';
import { SyncGroup } from '../src/protocol/messages/sync-group.ts';
import { batchOf, createTopic, fill, PARTITIONS } from './topics.ts';

export const LONG_TOPIC = 'long';
const PARTITIONS_PER_TOPIC = 10;
const RECORD_BYTES = 1000;
/** This is Kafka's highest session timeout, so that no member expires while others are measured. */
const SESSION_MS = 1_800_000;
const REQUESTS_AT_ONCE = 8;

export interface Size {
  readonly partitions: number;
  /** The number of groups. Each group has its own connection. */
  readonly groups: number;
  readonly logBytes: number;
}

interface Member {
  readonly wire: Wire;
  readonly identity: { groupId: string; memberId: string; generationId: number };
}

/** Sends one request as this member, and returns the response's error code. */
type Request = (member: Member) => Promise<number | undefined>;

export class Crowd {
  readonly #address: Address;
  readonly #topics: string[];
  readonly #members: Member[] = [];
  readonly #dice = new Dice(1);
  readonly #batch = batchOf([randomBytes(RECORD_BYTES)]);
  #longEndOffset = 0;

  constructor(address: Address, partitions: number) {
    this.#address = address;
    this.#topics = Array.from(
      { length: Math.ceil(partitions / PARTITIONS_PER_TOPIC) },
      (_, index) => `topic-${index}`,
    );
  }

  /** Writes a record to every partition, and adds a member to every group. */
  async gather({ groups, logBytes }: Size): Promise<void> {
    await createTopic(this.#address, LONG_TOPIC);
    const filling = { records: logBytes / RECORD_BYTES, recordBytes: RECORD_BYTES, recordsPerBatch: 16 };
    this.#longEndOffset = await fill(this.#address, LONG_TOPIC, filling);
    await withWire(this.#address, async (wire) => {
      const partitionData = Array.from({ length: PARTITIONS_PER_TOPIC }, (_, index) => ({
        index,
        records: this.#batch,
      }));
      for (const name of this.#topics) {
        await wire.call(CreateTopics, 5, {
          topics: [{ name, numPartitions: PARTITIONS_PER_TOPIC, replicationFactor: 1 }],
        });
        const { responses } = await wire.call(Produce, 9, { acks: -1, topicData: [{ name, partitionData }] });
        assert.ok(
          responses[0]?.partitionResponses.every(({ errorCode }) => errorCode === 0),
          `Could not fill ${name}`,
        );
      }
      await wire.call(FindCoordinator, 0, { key: '' });
    });
    for (let index = 0; index < groups; index++) this.#members.push(await this.#join(`group-${index}`));
  }

  async dispose(): Promise<void> {
    for (const { wire } of this.#members.splice(0)) wire.close();
  }

  /** Each request uses a random connection, and a random partition or offset. */
  readonly requests = {
    Produce: async ({ wire }) => {
      const { name, index } = this.#anyPartition();
      const topicData = [{ name, partitionData: [{ index, records: this.#batch }] }];
      return (await wire.call(Produce, 9, { acks: -1, topicData })).responses[0]?.partitionResponses[0]
        ?.errorCode;
    },
    Fetch: ({ wire }) => {
      const { name, index } = this.#anyPartition();
      return fetchOne(wire, name, index, 0);
    },
    'Fetch in the long log': ({ wire }) =>
      fetchOne(
        wire,
        LONG_TOPIC,
        this.#dice.between(0, PARTITIONS - 1),
        this.#dice.between(0, this.#longEndOffset - 1),
      ),
    ListOffsets: async ({ wire }) => {
      const { name, index } = this.#anyPartition();
      const topics = [{ name, partitions: [{ partitionIndex: index, timestamp: -1 }] }];
      return (await wire.call(ListOffsets, 5, { replicaId: -1, topics })).topics[0]?.partitions[0]?.errorCode;
    },
    Metadata: async ({ wire }) =>
      (await wire.call(Metadata, 9, { topics: [{ name: this.#anyPartition().name }] })).topics[0]?.errorCode,
    Heartbeat: async ({ wire, identity }) => (await wire.call(Heartbeat, 4, identity)).errorCode,
    OffsetCommit: async ({ wire, identity }) => {
      const { name, index } = this.#anyPartition(identity.groupId);
      const topics = [{ name, partitions: [{ partitionIndex: index, committedOffset: 1 }] }];
      const request = { ...identity, generationIdOrMemberEpoch: identity.generationId, topics };
      return (await wire.call(OffsetCommit, 8, request)).topics[0]?.partitions[0]?.errorCode;
    },
  } satisfies Record<string, Request>;

  async send(request: Request, count: number): Promise<void> {
    let left = count;
    const sender = async (): Promise<void> => {
      while (left-- > 0) assert.equal(await request(this.#dice.pick(this.#members)), 0);
    };
    await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, sender));
  }

  /** Picks a random partition. For a group, it is always a partition of that group's own topic. */
  #anyPartition(groupId?: string): { name: string; index: number } {
    const name = groupId ? groupId.replace('group', 'topic') : this.#dice.pick(this.#topics);
    return { name, index: this.#dice.between(0, PARTITIONS_PER_TOPIC - 1) };
  }

  async #join(groupId: string): Promise<Member> {
    const wire = new Wire(this.#address);
    const protocols = [{ name: 'any', metadata: Buffer.alloc(0) }];
    const terms = {
      sessionTimeoutMs: SESSION_MS,
      rebalanceTimeoutMs: SESSION_MS,
      protocolType: 'bench',
      protocols,
    };
    const { memberId, generationId } = await wire.call(JoinGroup, 3, { groupId, ...terms });
    const identity = { groupId, memberId, generationId };
    assert.equal((await wire.call(SyncGroup, 3, identity)).errorCode, 0, `Could not join ${groupId}`);
    return { wire, identity };
  }
}

/** Fetches exactly one batch, so that the response's size does not depend on what the partition holds. */
async function fetchOne(
  wire: Wire,
  topic: string,
  partition: number,
  fetchOffset: number,
): Promise<number | undefined> {
  const topics = [{ topic, partitions: [{ partition, fetchOffset, partitionMaxBytes: 1 }] }];
  const answer = (await wire.call(Fetch, 12, { topics })).responses[0]?.partitions[0];
  assert.ok(answer?.records?.length, `${topic}-${partition} gave no record at ${fetchOffset}`);
  return answer.errorCode;
}
