/** A raw transactional producer that can go on with another broker, since each call is given its context. */
import assert from 'node:assert/strict';
import { errorNameOf } from '../../src/protocol/errors.ts';
import { AddOffsetsToTxn } from '../../src/protocol/messages/add-offsets-to-txn.ts';
import { AddPartitionsToTxn } from '../../src/protocol/messages/add-partitions-to-txn.ts';
import { DescribeTransactions } from '../../src/protocol/messages/describe-transactions.ts';
import { EndTxn } from '../../src/protocol/messages/end-txn.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { TxnOffsetCommit } from '../../src/protocol/messages/txn-offset-commit.ts';
import type { ProducerEpoch } from '../../src/protocol/records/control.ts';
import type { Context, Topic } from '../harness/context.ts';
import { batch, type Item } from '../scenarios/support/batches.ts';
import { only, produce } from '../scenarios/support/requests.ts';

const TRANSACTION_KEY_TYPE = 1;
/** This is the highest transaction timeout that a broker allows by default. */
const TIMEOUT_MS = 900_000;

const isDone = ({ errorCode }: { errorCode: number }): boolean => errorCode === 0;
const expectDone = ({ errorCode }: { errorCode: number }): void =>
  assert.equal(errorNameOf(errorCode), 'NONE');

export class Transactor {
  isOpen = false;
  readonly #version: 1 | 2;
  readonly #id: { transactionalId: string; producerId: bigint; producerEpoch: number };
  readonly #sequences = new Map<string, number>();

  static async start(
    t: Context,
    transactionalId: string,
    version: 1 | 2,
    transactionTimeoutMs = TIMEOUT_MS,
  ): Promise<Transactor> {
    await t.main.callUntil(
      FindCoordinator,
      1,
      { key: transactionalId, keyType: TRANSACTION_KEY_TYPE },
      isDone,
    );
    const producer = await t.main.callUntil(
      InitProducerId,
      4,
      { transactionalId, transactionTimeoutMs },
      isDone,
    );
    return new Transactor(transactionalId, version, producer);
  }

  private constructor(transactionalId: string, version: 1 | 2, { producerId, producerEpoch }: ProducerEpoch) {
    this.#version = version;
    this.#id = { transactionalId, producerId, producerEpoch };
  }

  /**
   * Returns the transaction's state as the coordinator names it, once the coordinator has loaded and has written all
   * markers.
   */
  async state(t: Context): Promise<string> {
    const request = { transactionalIds: [this.#id.transactionalId] };
    const reply = await t.main.callUntil(DescribeTransactions, 0, request, ({ transactionStates }) =>
      transactionStates.every((each) => isDone(each) && !each.transactionState.startsWith('Prepare')),
    );
    return only(reply.transactionStates).transactionState;
  }

  async send(t: Context, topic: Topic, items: (Item | string)[], partition = 0): Promise<void> {
    const { transactionalId, producerId, producerEpoch } = this.#id;
    if (this.#version === 1) {
      const { resultsByTopicV3AndBelow } = await t.call(AddPartitionsToTxn, 3, {
        v3AndBelowTransactionalId: transactionalId,
        v3AndBelowProducerId: producerId,
        v3AndBelowProducerEpoch: producerEpoch,
        v3AndBelowTopics: [{ name: topic.name, partitions: [partition] }],
      });
      assert.equal(only(only(resultsByTopicV3AndBelow).resultsByPartition).partitionErrorCode, 0);
    }
    const key = `${partition} ${topic.name}`;
    const baseSequence = this.#sequences.get(key) ?? 0;
    const records = batch(items, { ...this.#id, baseSequence, isTransactional: true });
    const version = this.#version === 1 ? 11 : 12;
    expectDone(await produce(t, topic, records, { version, transactionalId, partition }));
    this.#sequences.set(key, baseSequence + items.length);
    this.isOpen = true;
  }

  async stage(t: Context, groupId: string, { name }: Topic, committedOffset: number): Promise<void> {
    if (this.#version === 1) expectDone(await t.call(AddOffsetsToTxn, 3, { ...this.#id, groupId }));
    const topics = [{ name, partitions: [{ partitionIndex: 0, committedOffset }] }];
    const reply = await t.call(TxnOffsetCommit, this.#version === 1 ? 3 : 5, {
      ...this.#id,
      groupId,
      topics,
    });
    expectDone(only(only(reply.topics).partitions));
    this.isOpen = true;
  }

  /** Resolves once the markers are written. In version 2 they raise the epoch. */
  async end(t: Context, committed: boolean): Promise<void> {
    const reply = await t.call(EndTxn, this.#version === 1 ? 3 : 5, { ...this.#id, committed });
    expectDone(reply);
    if (this.#version === 2) {
      this.#id.producerEpoch = reply.producerEpoch;
      this.#sequences.clear();
    }
    assert.equal(await this.state(t), committed ? 'CompleteCommit' : 'CompleteAbort');
    this.isOpen = false;
  }
}
