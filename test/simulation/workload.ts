/** The clients of the lone broker's simulation. Each action tells the model what it sent and what the response was. */
import assert from 'node:assert/strict';
import { errorNameOf } from '../../src/protocol/errors.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { DeleteRecords } from '../../src/protocol/messages/delete-records.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { type BatchOptions, buildBatch } from '../../src/protocol/records/builder.ts';
import { OFFSETS_TOPIC } from '../../src/protocol/topic-name.ts';
import type { Dice } from '../../compat/harness/dice.ts';
import type { BrokerProcess } from './broker-process.ts';
import { GROUPS, type Model, TopicModel } from './model.ts';
import type { PartitionModel, SentBatch } from './partition-model.ts';
import { topicSettings } from './settings.ts';

const NAMES = ['a', 'b', OFFSETS_TOPIC];
const DISK_ERRORS = [
  'KAFKA_STORAGE_ERROR',
  'NOT_LEADER_OR_FOLLOWER',
  'NOT_COORDINATOR',
  'COORDINATOR_LOAD_IN_PROGRESS',
];

export class Workload {
  readonly #broker: BrokerProcess;
  readonly #model: Model;
  readonly #dice: Dice;
  readonly #trace: ((line: string) => void) | undefined;

  constructor(broker: BrokerProcess, model: Model, dice: Dice, trace?: (line: string) => void) {
    this.#broker = broker;
    this.#model = model;
    this.#dice = dice;
    this.#trace = trace;
  }

  /** Runs the actions of a few clients concurrently. */
  async round(): Promise<void> {
    const [dice, { topics }] = [this.#dice, this.#model];
    const actions = NAMES.flatMap((name) => {
      const topic = topics.get(name);
      if (!topic) return this.#create(name);
      if (topic.isInDoubt || name === OFFSETS_TOPIC) return [];
      if (dice.oneIn(50)) return this.#delete(topic);
      return Array.from({ length: dice.between(0, 3) }, () => this.#use(topic));
    });
    await Promise.all(actions);
  }

  /** Writes once to every partition, and commits an offset for every topic. */
  async touchAll(): Promise<void> {
    for (const topic of this.#model.topics.values()) {
      if (topic.isInDoubt || topic.name === OFFSETS_TOPIC) continue;
      for (const index of topic.partitions.keys()) await this.#produce(topic, index, this.#batch());
      await this.#commit(topic);
    }
  }

  #use(topic: TopicModel): Promise<unknown> {
    const dice = this.#dice;
    const index = dice.between(0, topic.partitions.length - 1);
    if (dice.oneIn(4)) return this.#commit(topic);
    if (dice.oneIn(25) && topic.settings['cleanup.policy'] !== 'compact')
      return this.#deleteRecords(topic, index);
    if (dice.oneIn(2) && !topic.partitions[index]!.isProducerBusy)
      return this.#produceIdempotently(topic, index);
    return this.#produce(topic, index, this.#batch());
  }

  /** Classifies a response. `doubt` is a write that may be stored although it failed, as after a failed sync. */
  #outcome(what: string, answer: { errorCode: number } | undefined): 'done' | 'refused' | 'doubt' {
    const error = answer && errorNameOf(answer.errorCode);
    this.#trace?.(`${what}: ${error}`);
    if (error === 'NONE') return 'done';
    if (error === undefined) return 'doubt';
    assert(this.#broker.mayRefuse && DISK_ERRORS.includes(error), `${what} was refused with ${error}`);
    return this.#broker.disk.hasFailedSync ? 'doubt' : 'refused';
  }

  async #create(name: string): Promise<void> {
    const topic = new TopicModel(
      name,
      this.#dice.pick([1, 1, 1, 2]),
      topicSettings(name, this.#dice, this.#model),
    );
    this.#model.topics.set(name, topic);
    const configs = Object.entries(topic.settings).map(([key, value]) => ({ name: key, value }));
    const topics = [{ name, numPartitions: topic.partitions.length, replicationFactor: 1, configs }];
    const answer = (await this.#broker.call(CreateTopics, 7, { topics }))?.topics[0];
    const outcome = this.#outcome(`create ${name} ${JSON.stringify(topic.settings)}`, answer);
    if (outcome === 'refused') this.#model.topics.delete(name);
    if (outcome === 'done') Object.assign(topic, { id: answer!.topicId, isInDoubt: false });
  }

  async #delete(topic: TopicModel): Promise<void> {
    topic.isInDoubt = true;
    const reply = await this.#broker.call(DeleteTopics, 5, { topicNames: [topic.name] });
    const outcome = this.#outcome(`delete ${topic.name}`, reply?.responses[0]);
    if (outcome === 'refused') topic.isInDoubt = false;
    if (outcome === 'done') this.#model.topics.delete(topic.name);
  }

  #batch(producer?: Partial<BatchOptions>): SentBatch {
    const dice = this.#dice;
    const records = Array.from({ length: dice.between(1, 3) }, () => {
      const id = String(this.#model.unique());
      const value = dice.oneIn(6) ? null : id.padEnd(dice.between(1, 30), '.');
      const timestamp = this.#broker.clock.nowMs() - dice.between(0, 50);
      return { id, key: `k${dice.between(0, dice.oneIn(4) ? 20 : 3)}`, value, timestamp };
    });
    const contents = records.map(({ id, key, value, timestamp }) => ({
      key: Buffer.from(key),
      value: value === null ? null : Buffer.from(value),
      timestamp,
      headers: [{ key: 'id', value: Buffer.from(id) }],
    }));
    return { records, bytes: buildBatch(contents, { timestamp: 0, ...producer }).bytes };
  }

  /** Resolves to true if the batch was acknowledged. */
  async #produce({ name, partitions }: TopicModel, index: number, batch: SentBatch): Promise<boolean> {
    const partition = partitions[index]!;
    const isNew = batch.baseOffset === undefined && !partition.inDoubt.has(batch);
    if (isNew) partition.inDoubt.add(batch);
    const topicData = [{ name, partitionData: [{ index, records: batch.bytes }] }];
    const reply = await this.#broker.call(Produce, 9, { acks: this.#dice.pick([1, -1]), topicData });
    const answer = reply?.responses[0]?.partitionResponses[0];
    const ids = batch.records.map(({ id }) => id).join();
    const outcome = this.#outcome(`produce ${ids} to ${partition.name} at ${answer?.baseOffset}`, answer);
    if (outcome === 'refused' && isNew) partition.inDoubt.delete(batch);
    if (outcome !== 'done') return false;
    partition.noteStart(Number(answer!.logStartOffset), this.#broker.clock.nowMs());
    partition.acknowledge(batch, Number(answer!.baseOffset));
    return true;
  }

  /**
   * Produces as an idempotent producer, which retries a batch until it is acknowledged, and sometimes once more after
   * that.
   */
  async #produceIdempotently(topic: TopicModel, index: number): Promise<void> {
    const partition = topic.partitions[index]!;
    partition.isProducerBusy = true;
    const producer = (partition.producer ??= await this.#newProducer());
    if (producer) {
      if (!producer.last || (producer.isAnswered && !this.#dice.oneIn(4))) {
        producer.last = this.#batch({
          producerId: producer.id,
          producerEpoch: 0,
          baseSequence: producer.sequence,
        });
        producer.sequence += producer.last.records.length;
        producer.isAnswered = false;
      }
      if (await this.#produce(topic, index, producer.last)) producer.isAnswered = true;
    }
    partition.isProducerBusy = false;
  }

  async #newProducer(): Promise<PartitionModel['producer']> {
    const answer = await this.#broker.call(InitProducerId, 4, { transactionalId: null });
    if (this.#outcome(`producer id ${answer?.producerId}`, answer) !== 'done') return undefined;
    const id = answer!.producerId;
    assert(!this.#model.producerIds.has(id), `producer id ${id} was given twice`);
    this.#model.producerIds.add(id);
    return { id, sequence: 0, isAnswered: true };
  }

  async #commit({ name, commits }: TopicModel): Promise<void> {
    const offsetsTopic = this.#model.topics.get(OFFSETS_TOPIC);
    if (!offsetsTopic || offsetsTopic.isInDoubt) return;
    const groupId = this.#dice.pick(GROUPS);
    const [commit, offset] = [commits.get(groupId)!, this.#model.unique()];
    commit.send(offset);
    const topics = [{ name, partitions: [{ partitionIndex: 0, committedOffset: offset }] }];
    const reply = await this.#broker.call(OffsetCommit, 8, { groupId, topics });
    const outcome = this.#outcome(
      `commit ${offset} of ${groupId} in ${name}`,
      reply?.topics[0]?.partitions[0],
    );
    if (outcome === 'refused') commit.refuse(offset);
    if (outcome !== 'done') return;
    commit.acknowledge(offset);
    if (offsetsTopic.settings['flush.messages'] === '1') commit.markDurable(offset);
  }

  async #deleteRecords({ name, partitions }: TopicModel, partitionIndex: number): Promise<void> {
    const { start, endOffset } = partitions[partitionIndex]!;
    const offset = Math.max(0, endOffset - this.#dice.between(0, 12));
    start.asked = Math.max(start.asked, offset);
    const topics = [{ name, partitions: [{ partitionIndex, offset }] }];
    const answer = (await this.#broker.call(DeleteRecords, 2, { topics }))?.topics[0]?.partitions[0];
    if (this.#outcome(`delete ${name}-${partitionIndex} before ${offset}`, answer) === 'done')
      start.acknowledged = Math.max(start.acknowledged, offset);
  }
}
