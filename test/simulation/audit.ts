/** Reads everything back as a client, and compares it with the model. */
import assert from 'node:assert/strict';
import { errorNameOf } from '../../src/protocol/errors.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { ListOffsets } from '../../src/protocol/messages/list-offsets.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { OffsetFetch } from '../../src/protocol/messages/offset-fetch.ts';
import { batchesIn } from '../../src/protocol/records/batch.ts';
import { OFFSETS_TOPIC } from '../../src/protocol/topic-name.ts';
import type { Dice } from '../../compat/harness/dice.ts';
import type { BrokerProcess } from './broker-process.ts';
import { GROUP_TOPICS } from './groups/settings.ts';
import { GROUPS, type Model } from './model.ts';
import type { Observed } from './partition-model.ts';
import { TOPICS as TRANSACTIONAL_TOPICS } from './transactions/model.ts';

const EARLIEST = -2;

export async function audit(broker: BrokerProcess, model: Model, dice: Dice): Promise<void> {
  await auditTopics(broker, model);
  for (const { name, partitions } of model.topics.values()) {
    if (name === OFFSETS_TOPIC) continue;
    for (const [index, partition] of partitions.entries()) {
      const reader = new PartitionReader(broker, name, index);
      const observed = await reader.readAll();
      partition.reconcile(observed, model.wasPowerCut, broker.clock.nowMs());
      await reader.checkLookups(observed, dice);
    }
  }
  if (model.topics.has(OFFSETS_TOPIC)) await auditCommits(broker, model);
  model.wasPowerCut = false;
}

async function auditTopics(broker: BrokerProcess, { topics }: Model): Promise<void> {
  const listed = (await broker.call(Metadata, 12, { topics: null }))!.topics;
  for (const { name, topicId, partitions } of listed) {
    if (TRANSACTIONAL_TOPICS.includes(name!) || GROUP_TOPICS.includes(name!)) continue;
    const topic = topics.get(name!);
    assert(topic && (topic.id ??= topicId) === topicId, `topic ${name} is back, or was refused and is there`);
    assert.equal(partitions.length, topic.partitions.length, `topic ${name} has other partitions`);
  }
  for (const topic of topics.values()) {
    if (!listed.some(({ name }) => name === topic.name)) {
      assert(topic.isInDoubt, `topic ${topic.name} is lost`);
      topics.delete(topic.name);
    }
    topic.isInDoubt = false;
  }
}

async function auditCommits(broker: BrokerProcess, model: Model): Promise<void> {
  const topics = [...model.topics.values()].map(({ name, id }) => ({
    name,
    topicId: id,
    partitionIndexes: [0],
  }));
  const reply = await broker.call(OffsetFetch, 8, {
    groups: GROUPS.map((groupId) => ({ groupId, topics })),
  });
  for (const { groupId, errorCode, topics: answers } of reply!.groups) {
    assert.equal(errorNameOf(errorCode), 'NONE', `the offsets of ${groupId} cannot be read`);
    for (const [index, { name }] of topics.entries()) {
      const { partitions } = answers[index]!;
      const commit = model.topics.get(name)!.commits.get(groupId)!;
      commit.reconcile(`${groupId} in ${name}`, Number(partitions[0]!.committedOffset), model.wasPowerCut);
    }
  }
}

export class PartitionReader {
  readonly #broker: BrokerProcess;
  readonly #topic: string;
  readonly #index: number;

  constructor(broker: BrokerProcess, topic: string, index: number) {
    this.#broker = broker;
    this.#topic = topic;
    this.#index = index;
  }

  async readAll(): Promise<Observed> {
    const startOffset = await this.#offsetFor(EARLIEST);
    const records = [];
    for (let offset = startOffset; ;) {
      const fetched = await this.#fetch(offset, 1 << 20);
      records.push(...fetched.records);
      if (fetched.nextOffset === offset || fetched.nextOffset >= fetched.endOffset)
        return { startOffset, endOffset: fetched.endOffset, records };
      offset = fetched.nextOffset;
    }
  }

  /** Looks records up by offset and by time. These lookups use the indexes, which a read from the start does not. */
  async checkLookups({ records }: Observed, dice: Dice): Promise<void> {
    if (records.length === 0) return;
    const { offset, id } = dice.pick(records);
    const name = `${this.#topic}-${this.#index}`;
    assert.equal((await this.#fetch(offset, 1)).records[0]?.id, id, `${name} misses offset ${offset}`);
    const time = dice.pick(records).timestamp + dice.between(0, 1);
    const expected = records.find(({ timestamp }) => timestamp >= time)?.offset ?? -1;
    const found = await this.#offsetFor(time);
    assert(found === expected, `${name} finds time ${time} at ${found}, not ${expected}`);
  }

  async #offsetFor(timestamp: number): Promise<number> {
    const topics = [{ name: this.#topic, partitions: [{ partitionIndex: this.#index, timestamp }] }];
    const reply = await this.#broker.call(ListOffsets, 7, { replicaId: -1, topics });
    return Number(this.#succeeded(reply!.topics[0]!.partitions[0]!).offset);
  }

  async #fetch(fetchOffset: number, partitionMaxBytes: number) {
    const partitions = [{ partition: this.#index, fetchOffset, partitionMaxBytes }];
    const reply = await this.#broker.call(Fetch, 12, { topics: [{ topic: this.#topic, partitions }] });
    assert(reply, `${this.#topic}-${this.#index} cannot be read: the connection closed`);
    const answer = this.#succeeded(reply.responses[0]!.partitions[0]!);
    const records = [];
    let nextOffset = fetchOffset;
    for (const batch of batchesIn(answer.records!)) {
      assert(batch.isIntact(), `${this.#topic}-${this.#index} serves a damaged batch`);
      nextOffset = batch.lastOffset + 1;
      for (const { offset, key, value, timestamp, headers } of batch.records()) {
        if (offset < fetchOffset) continue;
        const id = String(headers[0]?.value);
        records.push({
          offset,
          id,
          key: String(key),
          value: value && String(value),
          timestamp: Number(timestamp),
        });
      }
    }
    return { records, nextOffset, endOffset: Number(answer.highWatermark) };
  }

  #succeeded<Answer extends { errorCode: number }>(answer: Answer): Answer {
    if (answer.errorCode !== 0)
      assert.fail(`${this.#topic}-${this.#index} cannot be read: ${errorNameOf(answer.errorCode)}`);
    return answer;
  }
}
